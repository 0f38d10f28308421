"""Carries datagrams between guests that cannot reach each other, through the host.

They stay encrypted with the two guests' own keys, so the host cannot read or alter them.
"""

from typing import TYPE_CHECKING, cast

from anetpy.driver import MIN_DATAGRAM, Capabilities
from anetpy.link import RECORD_OVERHEAD, RELAY, Path
from anetpy.session.protocol import FORWARDED, TO_FORWARD

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer

_ID_SIZE = 3
_LINE_FRAMING = 4
OVERHEAD = RECORD_OVERHEAD + _ID_SIZE


class Forwarding:
    """Both halves: a guest's wrapping and unwrapping, and the host's passing on."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.arrived: list[tuple[int | bytes, bytes]] = []
        """Datagrams by source: a machine's id, or its label on the game server's relay."""

    def capabilities(self, path: Path) -> Capabilities:
        """Describe a forwarded path, whose datagrams must fit those of both its legs."""
        if self._core.server and isinstance(path[1], bytes):
            return self._core.server.relay.capabilities
        machines = self._core.roster.machines
        ends = (machines.get(self._core.machine), machines.get(cast(int, path[1])))
        size = min(end.datagram_size if end else MIN_DATAGRAM for end in ends)
        speeds = [end.line_speed for end in ends if end and end.line_speed]
        return Capabilities(
            datagram_size=size - OVERHEAD,
            overhead=OVERHEAD + _LINE_FRAMING,
            bytes_per_second=min(speeds, default=None),
            mesh=True,
        )

    def wrap(self, outgoing: list[tuple[Path, list[bytes]]]) -> list[tuple[Path, list[bytes]]]:
        """Put forwarded datagrams on the link to the host or server, and return the others."""
        leader, server = self._core.role.leader, self._core.server
        for (carrier, machine), datagrams in outgoing:
            if carrier == RELAY and server and isinstance(machine, bytes):
                server.relay.send(machine, datagrams)
            elif carrier == RELAY and leader and leader.machine != machine:
                label = cast(int, machine).to_bytes(_ID_SIZE)
                for datagram in datagrams:
                    leader.link.send_unreliable(TO_FORWARD, label + datagram)
        return [batch for batch in outgoing if batch[0][0] != RELAY]

    def pass_on(self, source: Peer, record: bytes) -> None:
        """On the host: hand a guest's datagram to the guest that it names."""
        core = self._core
        target = core.peers.get(int.from_bytes(record[:_ID_SIZE]))
        if target and core.is_host and core.roster.charter.guest_messages:
            label = source.machine.to_bytes(_ID_SIZE)
            target.link.send_unreliable(FORWARDED, label + record[_ID_SIZE:])

    def accept(self, source: Peer, record: bytes) -> None:
        """Keep a datagram from the host until the endpoint is free to take it."""
        if source is self._core.role.leader:
            self.arrived.append((int.from_bytes(record[:_ID_SIZE]), record[_ID_SIZE:]))

    def unwrap(self) -> None:
        """Give the endpoint what `accept` kept."""
        arrived, self.arrived = self.arrived, []
        for machine, datagram in arrived:
            self._core.endpoint.receive((RELAY, machine), [datagram], self._core.now)
