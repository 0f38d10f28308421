"""A session's paths through its server, and the hole punching that makes them unnecessary.

Two machines first reach each other through the relay, end-to-end encrypted. On that link each says
where it might be found, and both start probing, which opens their NATs. The link takes the first
path that answers.
"""

from typing import TYPE_CHECKING

from anetpy.driver import MAX_DATAGRAM, Capabilities
from anetpy.link import RECORD_OVERHEAD, RELAY
from anetpy.lobby.envelope import LABEL, RELAYED, STALLED, VISITING
from anetpy.session.protocol import MOST_CANDIDATES, Candidates

if TYPE_CHECKING:
    from anetpy.link import Path, Record
    from anetpy.lobby.calls import Caller
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer

_MOST_VISITORS = 1024
_STALL_SECONDS = 1.0
_UDP_OVERHEAD = 28
_THIS_MACHINE = ("udp://127.", "udp://[::1]")


def path_to(key: bytes) -> Path:
    """Return the relayed path to the machine with a static key."""
    return RELAY, key[:LABEL]


class Relay:
    """Wraps and unwraps datagrams, and chooses the paths of the session's links."""

    capabilities = Capabilities(
        datagram_size=MAX_DATAGRAM - RECORD_OVERHEAD - LABEL,
        overhead=_UDP_OVERHEAD + RECORD_OVERHEAD + LABEL,
        mesh=True,
    )

    def __init__(self, core: Core, caller: Caller) -> None:
        self._core, self._caller = core, caller
        self._visitors: dict[bytes, str] = {}
        self._ours: list[str] = []
        self._theirs: dict[int, list[Path]] = {}
        self._told: set[int] = set()

    # Datagrams.

    def send(self, label: bytes, datagrams: list[bytes]) -> None:
        """Pass datagrams to the server. Without one they are lost, and the links send again."""
        if link := self._caller.link:
            for datagram in datagrams:
                link.send_unreliable(RELAYED, label + datagram)

    def take(self, records: list[Record]) -> None:
        """Keep what the server has relayed until the endpoint is free to take it."""
        arrived = self._core.forwarding.arrived
        for kind, record in records:
            if kind == RELAYED:
                arrived.append((record[:LABEL], record[LABEL:]))
            elif kind == VISITING:
                address, _, datagram = record[LABEL:].partition(b"\0")
                self._note_visitor(record[:LABEL], address)
                arrived.append((record[:LABEL], datagram))
            elif kind == STALLED:
                self._wait_for(record)

    def describe(self, label: bytes) -> str:
        """Return where the server sees a joiner."""
        return self._visitors.get(label, "")

    def _note_visitor(self, label: bytes, address: bytes) -> None:
        self._visitors[label] = address[:100].decode("ascii", "replace")
        if len(self._visitors) > _MOST_VISITORS:
            del self._visitors[next(iter(self._visitors))]

    def _wait_for(self, label: bytes) -> None:
        # A stalled game's heartbeats reach only the server, which speaks for it.
        for peer in self._core.peers.values():
            if peer.link.path == (RELAY, label) and not peer.link.paused:
                peer.link.hold(_STALL_SECONDS, self._core.now)

    # Paths.

    def reroute(self, own_addresses: list[str]) -> None:
        """Choose every link's paths afresh, because the server has come or gone."""
        greeting = self._caller.greeting
        ours = [greeting.seen_at, *own_addresses] if greeting else []
        if ours and ours[0].startswith(_THIS_MACHINE):
            del ours[
                1:
            ]  # To others, that already means the server's machine, wherever they see it.
        self._ours = list(dict.fromkeys(ours))[:MOST_CANDIDATES]
        self._told.clear()
        self._core.peers.route_all()

    def route(self, peer: Peer, direct: list[Path], forwarded: Path | None) -> None:
        """Give a link its paths. The server outlives a host, so it is the better go-between."""
        machine, relay = self._core.roster.machines[peer.machine], forwarded
        if self._ours and machine.server:
            relay = path_to(machine.key)
            self._offer_candidates(peer)
        elif forwarded is None and not peer.link.heard_directly:
            relay = path_to(machine.key)
        offered = dict.fromkeys([*direct, *self._theirs.get(peer.machine, ())])
        peer.link.set_paths(list(offered), relay)

    def _offer_candidates(self, peer: Peer) -> None:
        if peer.machine not in self._told and not peer.ended:
            self._told.add(peer.machine)
            peer.tell(Candidates(self._ours, wants_answer=peer.machine not in self._theirs))

    def take_candidates(self, peer: Peer, candidates: Candidates) -> None:
        """Start probing where a peer says that it is."""
        core, link = self._core, self._caller.link
        if link and link.path and peer.machine in core.roster.machines:
            paths = (core.carriers.locate(each, link.path) for each in candidates.addresses)
            self._theirs[peer.machine] = [path for path in paths if path]
            if candidates.wants_answer:
                self._told.discard(peer.machine)
            core.peers.route(peer)

    def forget_leavers(self) -> None:
        """Drop what is known of machines that are out of the roster."""
        machines = self._core.roster.machines
        for machine in [id for id in self._theirs if id not in machines]:
            del self._theirs[machine]
        self._told.intersection_update(machines)
