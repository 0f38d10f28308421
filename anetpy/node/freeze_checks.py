"""Checks that what a freeze file holds makes sense together, before any of it is acted on.

The checksum finds accidents. This is for a file that another program has written or edited: a
thaw must refuse it, and not give a session that fails in some later `poll`.
"""

from typing import TYPE_CHECKING, Any

from anetpy import limits
from anetpy.link import BACKGROUND, MAX_UNRELIABLE, RELAY
from anetpy.link.wire import FAREWELL, LINK_IDS
from anetpy.session.handles import Delivery
from anetpy.session.protocol import MACHINE_IDS

if TYPE_CHECKING:
    from collections.abc import Iterable

    from anetpy.link.frozen import FrozenLink
    from anetpy.node.carriers import Drivers
    from anetpy.session.frozen import FrozenCore, FrozenTable
    from anetpy.session.peers import Peer

# Past anything that a peer can bring about, and still with room to count on in 64 bits.
_MOST = 1 << 63
_LONGEST_CLOCK = 1e13
_SHORTEST_TIMEOUT, _LONGEST_WAIT = 1e-6, 1e9


def check(frozen: FrozenCore, drivers: Drivers) -> None:
    """Raise ValueError, or whatever a driver makes of an address that is not one of its own."""
    _check_roster(frozen)
    _check_own_state(frozen)
    _within("a time-out", [frozen.endpoint.timeout], _SHORTEST_TIMEOUT, float("inf"))
    _distinct("a link", [link.id for link in frozen.endpoint.links])
    for link in frozen.endpoint.links:
        _check_link(link)
        for path in (link.direct, link.proven, *link.offered):
            _check_direct_path(path, drivers)
        _require("a path", None not in link.offered and _is_relayed(link.relay))
    _check_direct_path(frozen.viewpoint, drivers)
    for peer in frozen.peers:
        _check_peer(peer)
    for table in frozen.tables.values():
        _check_table(table)


def _check_roster(frozen: FrozenCore) -> None:
    host, listed = frozen.snapshot.host, {machine.id for machine in frozen.snapshot.machines}
    others = [peer.machine for peer in frozen.peers]
    _distinct("a machine", [frozen.machine, *others])
    _distinct("a link", [peer.link for peer in frozen.peers])
    _require("the roster", {frozen.machine, host, *others} <= listed)
    if frozen.follower:
        _within("the epoch", [frozen.follower.epoch])
    else:
        _require("the host", host == frozen.machine)


def _check_own_state(frozen: FrozenCore) -> None:
    reading, read_at = frozen.clock
    _within("the clock", [reading, abs(read_at) * 10], 0, _LONGEST_CLOCK)
    own = [*(id for id, _, _ in frozen.pending_players), *frozen.draining_players]
    _within("a count", [frozen.request_count, frozen.serial, *own])
    _require("a player", all(id % MACHINE_IDS == frozen.machine for id in own))
    _within("a channel", (held.channel for held in frozen.held), 0, limits.CHANNELS - 1)
    postcards = (held for held in frozen.held if held.delivery is not Delivery.RELIABLE)
    _within("a message's size", (len(held.data) for held in postcards), 0, MAX_UNRELIABLE)


def _check_link(link: FrozenLink) -> None:
    keyring = link.keyring
    _within("a link's id", [link.id, keyring.remote_id], 0, LINK_IDS - 1)
    _within("a key's number", [keyring.confirmed], 0, len(keyring.lineage) - 1)
    _within("a packet's number", [link.next_packet, min(link.largest_received + 1, _MOST)])
    _within("a hold's number", [link.holds_sent], 0, 1 << 31)
    _within("a time", [link.held_for, link.round_trip], 0, _LONGEST_WAIT)
    if link.timeout is not None:
        _within("a time-out", [link.timeout], _SHORTEST_TIMEOUT, float("inf"))
    _within("a channel", [*link.sending, *link.receiving], 0, FAREWELL)
    for stream in link.sending.values():
        _within("a stream", [stream.base])
        _within("a stream", [stream.sent], stream.base, stream.base + len(stream.unacknowledged))


def _check_direct_path(path: Any, drivers: Drivers) -> None:
    if path is not None:
        carrier, remote = path
        _require("a path", type(carrier) is int and 0 <= carrier < len(drivers))
        remote = tuple(remote) if isinstance(remote, list) else remote
        _require("a path", not isinstance(remote, dict))
        drivers.describe((carrier, remote))


def _is_relayed(path: Any) -> bool:
    match path:
        case [int(carrier), int(machine)]:
            return carrier == RELAY and 0 <= machine < MACHINE_IDS
        case [int(carrier), bytes()]:
            return carrier == RELAY
    return path is None


def _check_peer(peer: Peer) -> None:
    _within("a channel", peer.waiting, -1, BACKGROUND)
    _within("the epoch", [peer.claim])
    for upload in peer.feed.uploads.values():
        _within("an upload", [upload.entry.counter, upload.offset])


def _check_table(table: FrozenTable) -> None:
    counters = [entry.counter for entry in table.entries.values()]
    _within("a variable's counter", [table.counter, *counters, *table.deleted.values()])


def _within(what: str, numbers: Iterable[float], least: float = 0, most: float = _MOST) -> None:
    _require(what, all(least <= number <= most for number in numbers))


def _distinct(what: str, ids: list[Any]) -> None:
    _require(what, len(set(ids)) == len(ids))


def _require(what: str, is_so: bool) -> None:
    if not is_so:
        raise ValueError(f"{what} is impossible")
