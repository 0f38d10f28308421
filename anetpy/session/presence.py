"""How other machines are doing: who has gone quiet, and pings."""

import math
from typing import TYPE_CHECKING

from anetpy.events import PlayerQuiet, Pong
from anetpy.session import protocol as p

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.handles import Player
    from anetpy.session.peers import Peer

_PING_PATIENCE = 3.0


class Presence:
    """A machine is quiet if our own link to it says so, or the host does."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._on_link: set[int] = set()
        self._per_host: set[int] = set()

    def link_says(self, machine: int, quiet: bool) -> None:
        """Take our link's word, and pass it on if we host."""
        self._note(self._on_link, machine, quiet)
        if self._core.is_host:
            for peer in self._core.role.audience():
                if peer.machine != machine:
                    peer.tell(p.Quiet(machine, quiet))

    def host_says(self, machine: int, quiet: bool) -> None:
        """Take the host's word."""
        if machine in self._core.roster.machines and machine != self._core.machine:
            self._note(self._per_host, machine, quiet)

    def is_quiet(self, machine: int) -> bool:
        """Tell whether a machine has stopped answering."""
        return machine in self._on_link or machine in self._per_host

    def host_moved(self) -> None:
        """Forget what the old host said, since it will never take it back."""
        for machine in list(self._per_host):
            self._note(self._per_host, machine, False)

    def forget(self, machine: int) -> None:
        """Forget a machine that has left."""
        self._on_link.discard(machine)
        self._per_host.discard(machine)

    def _note(self, machines: set[int], machine: int, quiet: bool) -> None:
        if quiet:
            machines.add(machine)
        else:
            machines.discard(machine)
        quiet = self.is_quiet(machine)
        for player in self._core.roster.players_on(machine):
            if player.quiet != quiet:
                player.quiet = quiet
                self._core.events.append(PlayerQuiet(player, quiet))


class Pings:
    """Pings on demand and at intervals. A machine has at most one outstanding."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._outstanding: dict[int, float] = {}
        self._wanted: dict[int, dict[Player, None]] = {}
        self._give_up: dict[int, float] = {}
        self._interval = self._next_round = math.inf
        self.deadline = math.inf

    def may_measure(self, machine: int) -> bool:
        """Tell whether `measure` would do anything."""
        core = self._core
        return core.is_joined and machine not in self._outstanding and core.peers.may_reach(machine)

    def measure(self, machine: int) -> None:
        """Make a link carry something that will be answered, opening it if need be."""
        core = self._core
        if self.may_measure(machine):
            self._outstanding[machine] = core.now
            core.peers.open(machine).tell(p.Ping(is_reply=False))

    def ping(self, player: Player) -> None:
        """Report a `Pong` for a player, soon."""
        core = self._core
        if player.is_local:
            core.events.append(Pong(player, 0.0, 0.0))
            return
        self.measure(player.machine)
        self._wanted.setdefault(player.machine, {})[player] = None
        give_up = self._give_up.setdefault(player.machine, core.now + _PING_PATIENCE)
        self.deadline = min(self.deadline, give_up)

    def repeat(self, interval: float | None) -> None:
        """Ping every other player at an interval, or stop."""
        self._interval = interval or math.inf
        self._next_round = self._core.now if interval else math.inf
        self.deadline = min(self.deadline, self._next_round)

    def take(self, peer: Peer, ping: p.Ping) -> None:
        """Answer a ping, or take an answer."""
        if not ping.is_reply:
            peer.tell(p.Ping(is_reply=True))
        elif (sent := self._outstanding.pop(peer.machine, None)) is not None:
            link = peer.link
            self._report(peer.machine, link.rtt or self._core.now - sent, link.loss)

    def tick(self) -> None:
        """Give up on pings that are overdue, and start a round if one is due."""
        core = self._core
        for machine in [m for m, give_up in self._give_up.items() if give_up <= core.now]:
            self._report(machine, None, 1.0)
        if self._next_round <= core.now:
            self._next_round = core.now + self._interval
            for player in core.roster.players.values():
                if not player.is_local and core.peers.may_reach(player.machine):
                    self.ping(player)
        self.deadline = min([self._next_round, *self._give_up.values()])

    def forget(self, machine: int) -> None:
        """Forget a machine that has left."""
        self._outstanding.pop(machine, None)

    def _report(self, machine: int, rtt: float | None, loss: float) -> None:
        self._give_up.pop(machine, None)
        for player in self._wanted.pop(machine, ()):
            if player.id in self._core.roster.players:
                self._core.events.append(Pong(player, rtt, loss))
