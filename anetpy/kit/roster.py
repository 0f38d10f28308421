"""Waiting until the right players are there, and ready.

Readiness is a player's variable, so late joiners and a new host know it too.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anetpy.node.session import Session
    from anetpy.session.admission import JoinRequest
    from anetpy.session.handles import Player

_READY = "kit.ready"


class Roster:
    """Who a game is waiting for: at least `minimum` players, all of `names`, and all ready."""

    def __init__(
        self,
        session: Session,
        *,
        minimum: int = 1,
        names: Iterable[str] = (),
        observers: Container[Player] = (),
    ) -> None:
        self.minimum = minimum
        self.names = tuple(names)
        self._session = session
        self._observers = observers

    def admit(self, request: JoinRequest) -> str | None:
        """For `Session.admit`: where there are `names`, let in only those, and each once."""
        if not self.names or request.name in self.missing:
            return None
        if request.name in self.names:
            return f"{request.name} is already here"
        return "that name is not on the list of players"

    def set_ready(self, ready: bool = True, player: Player | None = None) -> None:
        """Say whether a local player, by default the first, is ready."""
        player = player or self._session.me
        if player and self.is_ready(player) != ready:
            player.vars[_READY] = ready

    def is_ready(self, player: Player) -> bool:
        return player.vars.get(_READY) is True

    @property
    def players(self) -> list[Player]:
        """Everyone but the observers."""
        return [each for each in self._session.players.values() if each not in self._observers]

    @property
    def ready(self) -> list[Player]:
        return [player for player in self.players if self.is_ready(player)]

    @property
    def missing(self) -> list[str]:
        """The names that have not joined."""
        present = {player.name for player in self.players}
        return [name for name in self.names if name not in present]

    @property
    def gathered(self) -> bool:
        """Whether enough players, and all the named ones, have joined."""
        return len(self.players) >= self.minimum and not self.missing

    @property
    def complete(self) -> bool:
        """Whether they have, and every one is ready."""
        return self.gathered and all(map(self.is_ready, self.players))
