"""What only the host does: keeps the door, and makes the commands that depend on a clock.

Every machine has a referee and keeps its timers, so whichever becomes the host can carry on.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress

from anetpy import JoinRequest, NotJoined, Player, Session, kit
from t2net.notices import GameStarted, LevelRose
from t2net.rules import MAX_LEVEL, LevelUp, Settings
from t2net.table import messages as m
from t2net.table.state import Change, Ended, Played, State
from t2net.views import Phase

SPECTATORS = 8
LONGEST_INTERMISSION = 3.0
INTERMISSION_STEPS = 15
"""The pause between games, in bot steps: three seconds at a human pace, and none at full speed."""


def join_data(seats: int, *, bots: bool) -> object:
    """Return what a joiner tells the referee."""
    return {"seats": seats, "bots": bots} if seats else kit.OBSERVER


def new_series(settings: Settings) -> m.Start:
    return m.Start(settings.seed or secrets.randbits(63))


class Referee:
    def __init__(
        self, session: Session, replica: kit.Replica[State], send: Callable[[m.Command], None]
    ) -> None:
        self.observers = kit.Observers(
            session, limit=SPECTATORS, admit=self._admit_spectator, others=self._admit_players
        )
        self.roster = kit.Roster(session, observers=self.observers)
        self._session = session
        self._replica = replica
        self._send = send
        self._waited = 0.0
        """The seconds since the level rose or the last game ended."""

    def _admit_spectator(self, _: JoinRequest) -> str | None:
        allowed = self._replica.state.settings.spectators_allowed
        return None if allowed else "this table does not allow spectators"

    def _admit_players(self, request: JoinRequest) -> str | None:
        match request.data:
            case {"seats": int(seats), "bots": bool(bots)} if seats > 0:
                return self._replica.state.refusal(seats, bots=bots)
        return "this is a T2net table"

    def expel(self, player: Player, why: str) -> None:
        """Drop a guest that sent what no honest one would."""
        session = self._session
        if session.is_host and not player.is_local:
            with suppress(NotJoined):
                session.kick(player, why)

    def note(self, change: Change) -> None:
        rose = isinstance(change, Played) and any(isinstance(o, LevelRose) for o in change.outcomes)
        if rose or isinstance(change, GameStarted | Ended):
            self._waited = 0.0

    def watch(self, elapsed: float) -> None:
        state = self._replica.state
        if state.phase is not Phase.PAUSED:
            self._waited += elapsed
        if not self._session.is_host:
            return
        self._keep_lists(state)
        if command := self._due(state):
            self._waited = 0.0
            self._send(command)

    def _keep_lists(self, state: State) -> None:
        places = max(state.settings.seats + SPECTATORS, len(self._session.players))
        if self._session.info.max_players != places:
            self._session.update(max_players=places)
        for spectator in self.observers.members:
            if state.number_of(spectator.id):
                self.observers.remove(spectator)

    def _due(self, state: State) -> m.Command | None:
        settings = state.settings
        if state.phase is Phase.PLAYING and state.game and state.game.level < MAX_LEVEL:
            due = self._waited >= settings.level_seconds
            return m.Turn(state.serial, LevelUp()) if due else None
        if state.phase is Phase.LOBBY and state.series.running:
            pause = min(LONGEST_INTERMISSION, INTERMISSION_STEPS * settings.algo_delay_ms / 1000)
            return m.NextGame() if self._waited >= pause else None
        self.roster.minimum = settings.start_with
        if settings.start_with and not state.serial and self.roster.complete:
            return new_series(settings)
        return None
