"""Machines that the host lets in to watch.

Observers are the members of a group, so every machine knows them, in order with LOCKSTEP messages,
and a new host inherits them. The group is made when the first one comes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Final

from anetpy.errors import NotJoined
from anetpy.events import Event, PlayerJoined
from anetpy.session.admission import Admit, JoinRequest
from anetpy.session.handles import Group, Player

if TYPE_CHECKING:
    from anetpy.node.session import Session

OBSERVER: Final = "kit.observer"
"""The `data` with which a machine joins to watch."""

_GROUP = "kit.observers"


class Observers:
    """Takes over `Session.admit`: `admit` judges observers, and `others` everyone else."""

    def __init__(
        self,
        session: Session,
        *,
        limit: int = 8,
        admit: Admit | None = None,
        others: Admit | None = None,
    ) -> None:
        self.limit = limit
        self._session = session
        self._admit_observer = admit
        self._admit_other = others
        self._arriving: set[int] = set()
        session.admit = self._admit

    def __contains__(self, player: object) -> bool:
        if not isinstance(player, Player):
            return False
        return player in self.members or player.id in self._arriving

    @property
    def group(self) -> Group | None:
        """The observers as a group to send to, once there have been any."""
        return next((each for each in self._session.groups.values() if each.name == _GROUP), None)

    @property
    def members(self) -> list[Player]:
        group = self.group
        return group.members if group else []

    def add(self, player: Player) -> None:
        """On the host: make a player an observer."""
        (self.group or self._session.create_group(_GROUP)).add(player)

    def remove(self, player: Player) -> None:
        """On the host: let an observer become a player."""
        if (group := self.group) and player in group:
            group.remove(player)

    def process(self, events: Iterable[Event]) -> Iterator[Event]:
        """Pass every event on, and enrol the observers who were admitted as they arrive."""
        for event in events:
            if isinstance(event, PlayerJoined) and event.player.id in self._arriving:
                self._arriving.remove(event.player.id)
                if self._session.is_host:
                    with suppress(NotJoined):
                        self.add(event.player)
            yield event

    def _admit(self, request: JoinRequest) -> bool | str | None:
        self._arriving.discard(request.machine)
        if request.data != OBSERVER:
            return self._admit_other(request) if self._admit_other else None
        if request.name is None:
            return "an observer needs a name"
        if sum(player in self for player in self._session.players.values()) >= self.limit:
            return "there is no room for another observer"
        verdict = self._admit_observer(request) if self._admit_observer else None
        if verdict is None or (verdict and not isinstance(verdict, str)):
            self._arriving.add(request.machine)
        return verdict
