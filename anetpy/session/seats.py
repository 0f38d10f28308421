"""This machine's own players: making them, changing them and seeing them out."""

from collections.abc import Mapping
from itertools import chain
from types import MappingProxyType
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import LimitExceeded, NotPermitted
from anetpy.session import protocol as p
from anetpy.session.handles import HOST, Player, check_belongs

if TYPE_CHECKING:
    from anetpy.link import Checkpoint
    from anetpy.session.core import Core


class Seats:
    """A new player can be used at once, and a removed one is gone at once, here.

    Other machines learn of either through the log.
    """

    def __init__(self, core: Core) -> None:
        self._core = core
        self._visible: Mapping[int, Player] | None = None
        self.pending: dict[int, Player] = {}
        """Made, and not yet in the log."""
        self.removed: set[int] = set()
        """Removed, and not yet out of the log."""
        self.draining: dict[int, dict[int, Checkpoint] | None] = {}
        """For each removed player, what other machines must have had before they are told."""

    def players(self) -> Mapping[int, Player]:
        """Return everyone as the game sees them. Later changes leave the mapping as it is."""
        if self._visible is None:
            everyone = {**self._core.roster.players, **self.pending}
            self._visible = MappingProxyType(
                {id: player for id, player in everyone.items() if id not in self.removed}
            )
        return self._visible

    def changed(self) -> None:
        """Note that `players` is out of date."""
        self._visible = None

    def first(self) -> Player | None:
        """Return this machine's oldest player."""
        core = self._core
        for player in chain(core.roster.players_on(core.machine), list(self.pending.values())):
            if player.id not in self.removed:
                return player
        return None

    def is_present(self, player: Player) -> bool:
        """Tell whether a player of this session is still in it."""
        id = player.id
        return (id in self._core.roster.players or id in self.pending) and id not in self.removed

    def speaker(self, sender: Player | None) -> Player:
        """Return who sends, given a game's `sender` argument."""
        if sender is not None and sender is not HOST:
            self.check_ours(sender, "send as")
            return sender
        if sender is None and (first := self.first()):
            return first
        if not self._core.is_host:
            raise NotPermitted("a guest sends as one of its players; see `create_player`")
        return HOST

    def check_ours(self, player: Player, verb: str) -> None:
        """Raise unless this machine may act for a player."""
        self._core.check_joined()
        check_belongs(self._core, player, Player)
        if not player.is_local:
            raise NotPermitted(f"cannot {verb} {player!r}, which is on another machine")
        if not self.is_present(player):
            raise NotPermitted(f"cannot {verb} {player!r}, which has left")

    def check_owns(self, id: int) -> None:
        """Raise unless this machine may write a player's variables."""
        self._core.check_joined()
        player = self._core.roster.players.get(id) or self.pending.get(id)
        if player is None or not player.is_local or id in self.removed:
            raise NotPermitted("only a player's own machine may write its variables")

    def create(self, name: str) -> Player:
        """Make a player. The host may yet refuse it, if others filled the session meanwhile."""
        core = self._core
        core.check_joined()
        if refusal := core.roster.no_room(core.machine, also=len(self.pending)):
            raise LimitExceeded(refusal)
        made = core.roster.machines[core.machine].players_made + len(self.pending)
        player = Player(core, core.machine + made * p.MACHINE_IDS, name)
        self.pending[player.id] = player
        self._note_change()
        core.requests.submit(p.AddPlayer(player.id, name))
        return player

    def relabel(self, player: Player, name: str, blob: bytes) -> None:
        """Change a player's name and blob."""
        self.check_ours(player, "change")
        player._name, player._blob = name, blob
        self._core.requests.submit(p.Relabel(player.id, name, blob))

    def remove(self, player: Player) -> None:
        """Take a player out, once everybody has what it sent."""
        self.check_ours(player, "remove")
        self.removed.add(player.id)
        self.draining[player.id] = None
        self._note_change()
        self.tick()

    def forget(self, player: Player) -> None:
        """Note that a player has left the log, or was refused a place in it."""
        self.removed.discard(player.id)

    def tick(self) -> None:
        """Announce the removals that have drained."""
        core = self._core
        if self.pending:  # Messages are being held, and have not even been queued.
            return
        for id, owed in list(self.draining.items()):
            if owed is None:
                owed = self.draining[id] = {m: q.link.checkpoint() for m, q in core.peers.items()}
            if all(self._has_had(machine, checkpoint) for machine, checkpoint in owed.items()):
                del self.draining[id]
                core.feeds.flush()
                core.requests.submit(p.DropPlayer(id))

    def _has_had(self, machine: int, checkpoint: Checkpoint) -> bool:
        peer = self._core.peers.get(machine)
        if peer is None or peer.ended:
            return True
        messages = {
            channel: end for channel, end in checkpoint.items() if channel < limits.CHANNELS
        }
        return peer.link.has_delivered(messages)

    def _note_change(self) -> None:
        self._core.outbox.forget_plan()
        self.changed()
