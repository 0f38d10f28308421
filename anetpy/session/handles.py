"""The objects through which a game names senders and recipients."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Final

from anetpy import limits
from anetpy.errors import InvalidArgument
from anetpy.session import checks
from anetpy.session.protocol import FROM_HOST, MACHINE_IDS
from anetpy.session.vars_view import Vars

if TYPE_CHECKING:
    from anetpy.link import Link
    from anetpy.session.core import Core


class Delivery(Enum):
    """How a message travels."""

    RELIABLE = "reliable"
    """Once, and in order for each sender and channel."""
    UNRELIABLE = "unreliable"
    """At most once."""
    LATEST = "latest"
    """At most once, and never after a newer one from that sender on that channel."""
    LOCKSTEP = "lockstep"
    """Through the host: all, the sender too, see one order, joins and leaves included."""


class Target(Enum):
    """A recipient that is neither a player nor a group."""

    ALL = "all"

    def __repr__(self) -> str:
        return self.name


class Player:
    """Someone in the session. Each has one object for as long as it stays."""

    __slots__ = (
        "_blob",
        "_core",
        "_name",
        "_voucher",
        "id",
        "is_local",
        "machine",
        "quiet",
        "uid",
        "vars",
    )

    def __init__(self, core: Core, id: int, name: str, blob: bytes = b"") -> None:
        self._core = core
        self.id = id
        self._name = name
        self._blob = blob
        self.machine = id % MACHINE_IDS
        """The id of the machine that the player is on."""
        self.is_local = self.machine == core.machine
        self.quiet = False
        """Whether that machine has stopped answering."""
        self.uid: int | None = None
        """Its account on the game server, if it is its machine's first player and logged in."""
        self._voucher = b""  # The proof of that, which a score report needs even once it has left.
        self.vars = Vars(core, id)
        """The player's variables, which only its own machine may write."""

    def __repr__(self) -> str:
        return f"<Player {self.id} {self.name!r}>"

    @property
    def name(self) -> str:
        """What the player is called. `rename` changes it."""
        return self._name

    @property
    def blob(self) -> bytes:
        """The player's public bytes. `set_blob` changes them."""
        return self._blob

    @property
    def address(self) -> str | None:
        """Where the player's machine is; None if it is this one, or only the host knows."""
        with self._core.acting(sends=False):
            return None if self.is_local else self._core.peers.address_of(self.machine) or None

    @property
    def is_host(self) -> bool:
        """Whether the player is on the hosting machine."""
        return self.machine == self._core.roster.host

    @property
    def rtt(self) -> float | None:
        """Seconds there and back, or None until measured. Asking starts the measuring."""
        if self.is_local:
            return 0.0
        link = self._link()
        if (link is None or link.rtt is None) and self._core.pings.may_measure(self.machine):
            with self._core.acting():
                self._core.pings.measure(self.machine)
        return link.rtt if link else None

    @property
    def loss(self) -> float:
        """The share of datagrams lost on the way to the player, from 0 to 1."""
        link = self._link()
        return link.loss if link else 0.0

    @property
    def rate(self) -> float | None:
        """Bytes a second that the way to the player is thought to carry, once there is a link."""
        link = self._link()
        if link is None or link.path is None:
            return None
        return self._core.dispatch.path_capabilities(link.path).bytes_per_second or link.rate

    @property
    def queued(self) -> int:
        """Bytes of reliable data that the player's machine has not acknowledged."""
        with self._core.acting(sends=False):
            link = self._link()
            return link.queued if link else 0

    def rename(self, name: str) -> None:
        """Change a local player's name, everywhere."""
        with self._core.acting():
            self._core.seats.relabel(self, checks.text(name, "a name"), self.blob)

    def set_blob(self, blob: bytes) -> None:
        """Attach up to 256 public bytes to a local player."""
        with self._core.acting():
            blob = checks.binary(blob, "a blob", limits.PLAYER_BLOB)
            self._core.seats.relabel(self, self.name, blob)

    def _link(self) -> Link | None:
        peer = self._core.peers.get(self.machine)
        return peer.link if peer else None


class _Host(Player):
    """Stands for the hosting machine, whichever that is, in every session at once."""

    __slots__ = ()

    def __init__(self) -> None:
        self.id = self.machine = FROM_HOST
        self._name, self._blob = "host", b""
        self.is_local = self.quiet = False
        self.uid = None

    def __repr__(self) -> str:
        return "HOST"

    @property
    def is_host(self) -> bool:
        return True

    def __getattr__(self, name: str) -> object:
        if name in ("_core", "vars"):
            raise InvalidArgument("HOST is only an address; use session.host_player")
        raise AttributeError(name)


class Group:
    """A set of players that can be sent to as one. The host changes it."""

    __slots__ = ("_core", "_name", "id", "players")

    def __init__(self, core: Core, id: int, name: str) -> None:
        self._core = core
        self.id = id
        self._name = name
        self.players: dict[int, Player] = {}

    def __repr__(self) -> str:
        return f"<Group {self.id} {self.name!r}>"

    def __contains__(self, player: object) -> bool:
        return isinstance(player, Player) and self.players.get(player.id) is player

    @property
    def name(self) -> str:
        """What the host called the group."""
        return self._name

    @property
    def members(self) -> list[Player]:
        """The players in the group, in the order in which they were added."""
        return list(self.players.values())

    def add(self, player: Player) -> None:
        """Put a player in the group."""
        with self._core.acting():
            self._core.as_host("change groups").set_member(self, player, True)

    def remove(self, player: Player) -> None:
        """Take a player out of the group."""
        with self._core.acting():
            self._core.as_host("change groups").set_member(self, player, False)


def check_belongs(core: Core, handle: object, *kinds: type[Player | Group]) -> None:
    """Raise unless `handle` is one of `kinds`, and is or was part of this session."""
    if not isinstance(handle, kinds) or handle is HOST:
        names = " or ".join(kind.__name__ for kind in kinds)
        raise InvalidArgument(f"expected a {names}, not {handle!r}")
    if handle._core is not core:
        raise InvalidArgument(f"{handle!r} comes from another session; look it up by its id")


ALL: Final = Target.ALL
"""Every player but the sender."""

HOST: Final[Player] = _Host()
"""The hosting machine, whichever that is. Also the sender where the host has no player."""
