"""What the machines of a session say to each other, as records on their links.

Tags and field order are the wire format (docs/session-protocol.md). The annotations are enforced
by the decoders, so whatever gets past them is within the documented limits.
"""

from typing import Annotated

from msgspec import Meta, Struct, msgpack

from anetpy import limits
from anetpy.driver import MAX_DATAGRAM, MIN_DATAGRAM
from anetpy.errors import Reason

# Kinds of reliable record on a game's channel.
ONE, BATCH, ROUTE = 0, 1, 2
# Kinds of reliable record on the control and background channels.
NOTICE, ENTRY = 0, 1
# Kinds of unreliable record.
POSTCARD, CLOCK, TO_FORWARD, FORWARDED = 0, 1, 2, 3

MACHINE_IDS = 1 << 20
"""A player's id is its machine's, plus this much for each player that the machine had before."""

# A recipient on the wire is one of these, a player's id, or `TO_HOST` minus a group's id.
TO_ALL, TO_HOST = 0, -1
FROM_HOST = 0
SESSION_OWNER = 0

LARGEST_BATCH = 64 * limits.KIB
UPDATES_PER_NOTICE = 64
LONGEST_TAIL = 100_000
MOST_CANDIDATES = 8
KEY_FINGERPRINT = 8

type Count = Annotated[int, Meta(ge=0, le=1 << 62)]
type MachineId = Annotated[int, Meta(ge=1, lt=MACHINE_IDS)]
type Epoch = Annotated[int, Meta(ge=0, lt=1 << 20)]
type Channel = Annotated[int, Meta(ge=0, lt=limits.CHANNELS)]
type Name = Annotated[str, Meta(max_length=limits.NAME)]
type Text = Annotated[str, Meta(max_length=limits.DETAIL)]
type Blob = Annotated[bytes, Meta(max_length=limits.PLAYER_BLOB)]
type Secret = Annotated[bytes, Meta(min_length=32, max_length=32)]
type Voucher = Annotated[bytes, Meta(max_length=512)]
type DatagramSize = Annotated[int, Meta(ge=MIN_DATAGRAM, le=MAX_DATAGRAM)]
type Key = Name | Annotated[int, Meta(ge=-(1 << 63), le=(1 << 63) - 1)]
type Size = Annotated[int, Meta(gt=0, le=limits.VARIABLE + limits.MIB)]


class Violation(Exception):
    """A peer said something that no correct build would."""


class Packed(Struct, array_like=True):
    """Encoded as an array, with no field names."""


# The replicated state.


class Charter(Packed):
    """What is fixed when a session begins."""

    id: Annotated[bytes, Meta(min_length=16, max_length=16)]
    secret: Secret
    migrate: bool
    guest_messages: bool
    screened: bool
    local_only: bool
    listed: bool = True


class Description(Packed):
    """What the host may change."""

    name: Name
    max_players: Annotated[int, Meta(ge=1, le=limits.PLAYERS)]
    data: Annotated[bytes, Meta(max_length=limits.SESSION_DATA)]
    locked: bool
    players_per_machine: Count


class Machine(Packed):
    """A member of the session. `address` is empty where other guests cannot, or may not, use it.

    A first host that hands over has a bare scheme there, until its heir has seen where it is.
    """

    id: MachineId
    key: Secret
    address: Text
    datagram_size: DatagramSize
    line_speed: Annotated[int, Meta(gt=0, le=1 << 40)] | None = None
    """Bytes a second, where its way to the host is a line of known speed."""
    players_made: Count = 0
    last_request: Count = 0
    leaving: bool = False
    server: Text = ""
    """The game server whose relay reaches it, with its key."""
    voucher: Voucher = b""


class Snapshot(Packed):
    """The whole roster at one position of the log."""

    charter: Charter
    description: Description
    epoch: Epoch
    host: MachineId
    version: Count
    last_machine: Count
    last_group: Count
    machines: Annotated[list[Machine], Meta(max_length=limits.MACHINES)]
    players: Annotated[list[tuple[Count, Name, Blob]], Meta(max_length=limits.PLAYERS)]
    groups: Annotated[
        list[tuple[Count, Name, Annotated[list[Count], Meta(max_length=limits.PLAYERS)]]],
        Meta(max_length=limits.GROUPS),
    ]


# What a machine asks the host to put in the log.


class AddPlayer(Packed, tag=1):
    id: Count
    name: Name


class DropPlayer(Packed, tag=2):
    id: Count


class Relabel(Packed, tag=3):
    id: Count
    name: Name
    blob: Blob


class Lockstep(Packed, tag=4):
    sender: Count
    to: int
    channel: Channel
    data: Annotated[bytes, Meta(max_length=limits.RELIABLE_MESSAGE + 1)]


class Reachable(Packed, tag=5):
    """The asking machine's `server` and `voucher` have changed."""

    server: Text
    voucher: Voucher


type Request = AddPlayer | DropPlayer | Relabel | Lockstep | Reachable


# The entries of the log.


class Asked(Packed, tag=10):
    """A request. Numbered by its machine, so that one sent again to a new host counts once."""

    machine: MachineId
    number: Count
    request: Request


class MachineAdded(Packed, tag=11):
    machine: Machine
    player: Name | None


class MachineRemoved(Packed, tag=12):
    id: MachineId
    reason: Reason
    detail: Text


class MachineMoved(Packed, tag=13):
    id: MachineId
    address: Text


class HostMoved(Packed, tag=14):
    epoch: Epoch
    host: MachineId
    old_host_leaving: bool


class Described(Packed, tag=15):
    description: Description


class GroupAdded(Packed, tag=16):
    id: Count
    name: Name


class GroupDropped(Packed, tag=17):
    id: Count


class Membership(Packed, tag=18):
    group: Count
    player: Count
    is_member: bool


type Change = (
    Asked
    | MachineAdded
    | MachineRemoved
    | MachineMoved
    | HostMoved
    | Described
    | GroupAdded
    | GroupDropped
    | Membership
)


class Mark(Packed):
    """A position in the log, and a checksum of every entry up to it."""

    position: Count
    digest: Annotated[int, Meta(ge=0, lt=1 << 32)]


class Tail(Packed):
    """The entries after a mark."""

    start: Mark
    entries: Annotated[list[bytes], Meta(max_length=LONGEST_TAIL)]


# Notices: everything else that machines tell each other reliably.


class Hello(Packed, tag=20):
    """A joiner's first record."""

    game: Name
    message_types: Blob
    player: Name | None
    data: Annotated[bytes, Meta(max_length=limits.JOIN_DATA + 16)]
    voucher: Voucher = b""


class Welcome(Packed, tag=21):
    """The host's answer. The variables follow, and then `Ready`."""

    machine: MachineId
    snapshot: Snapshot
    mark: Mark
    microseconds: Count


class Ready(Packed, tag=22):
    """Ends the full exchange of variables that follows `Welcome` and `Following`."""


class Settled(Packed, tag=23):
    """Every guest has the log up to here, so nobody need keep it."""

    position: Count


class Quiet(Packed, tag=24):
    machine: MachineId
    quiet: bool


class Overrun(Packed, tag=25):
    """To the host: this guest has had to give up on a link to another that could not keep up."""

    machine: MachineId


class Ballot(Packed, tag=26):
    """To a successor: the host seems gone (`lost` makes this a vote), and here is my log."""

    epoch: Epoch
    lost: bool
    tail: Tail | None


class Claim(Packed, tag=27):
    """From a new host, to everyone."""

    epoch: Epoch


class Following(Packed, tag=28):
    """The answer to a claim: send me the log from here."""

    epoch: Epoch
    """The claim's. By a later term of the same host, the mark is out of date."""
    mark: Mark


class Update(Packed):
    """A variable's encoded value; or its size, if it must be fetched; or None, if deleted."""

    owner: Count
    key: Key
    counter: Count
    value: Annotated[bytes, Meta(max_length=2 * limits.SMALL_VARIABLE)] | Size | None
    on_demand: bool


class Updates(Packed, tag=29):
    version: Count
    updates: Annotated[list[Update], Meta(max_length=UPDATES_PER_NOTICE)]


class Fetch(Packed, tag=30):
    owner: Count
    key: Key


class Chunk(Packed, tag=31):
    owner: Count
    key: Key
    counter: Count
    on_demand: bool
    size: Size
    offset: Count
    data: bytes


class Ping(Packed, tag=32):
    is_reply: bool


class Abdicated(Packed, tag=33):
    """From a host that has handed over, to a guest that was not yet being sent its log."""

    epoch: Epoch
    successor: MachineId


class Census(Packed, tag=34):
    """Every key that an owner had at `counter`, as fingerprints. The rest had been deleted."""

    owner: Count
    counter: Count
    keys: Annotated[bytes, Meta(max_length=2 * limits.VARIABLES_PER_OWNER * KEY_FINGERPRINT)]


class Away(Packed, tag=35):
    """From the old host to the new: a guest has stalled or frozen, perhaps unknown to you."""

    machine: MachineId


class Candidates(Packed, tag=40):
    """Between machines on a game server: where the sender might be reached directly."""

    addresses: Annotated[list[Text], Meta(max_length=MOST_CANDIDATES)]
    wants_answer: bool


type Notice = (
    Asked
    | Candidates
    | Hello
    | Welcome
    | Ready
    | Settled
    | Quiet
    | Overrun
    | Ballot
    | Claim
    | Following
    | Updates
    | Fetch
    | Chunk
    | Ping
    | Abdicated
    | Census
    | Away
)


# Games' messages.

type Route = tuple[Count, Count, int]
"""The roster version that the next messages on a channel depend on, their sender and recipient."""

type Postcard = tuple[Count, Count, int, Channel, Count, bytes | list[bytes]]
"""Unreliable messages: a route, the channel, a serial number (0 unless LATEST) and the data."""

encode = msgpack.Encoder().encode
decode_change = msgpack.Decoder(Change).decode
decode_notice = msgpack.Decoder(Notice).decode
decode_route = msgpack.Decoder(Route).decode
decode_postcard = msgpack.Decoder(Postcard).decode
decode_batch = msgpack.Decoder(Annotated[list[bytes], Meta(max_length=LARGEST_BATCH)]).decode
decode_clock = msgpack.Decoder(tuple[Count, Count | None, Count]).decode
