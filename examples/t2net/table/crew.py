"""The players on this machine, people and bots, each of which is an anetpy player."""

from collections.abc import Callable

from t2net.notices import Chat, Info
from t2net.rules import Attacked, Outcome
from t2net.table.pilot import SHORTEST_WAIT, Pilot
from t2net.table.round import Round
from t2net.table.seat import Entrant, LocalSeat
from t2net.table.state import State
from t2net.table.talk import audience
from t2net.views import Pose

LONGEST_WAIT = 0.05


class Crew:
    def __init__(self, say: Callable[[str, LocalSeat], None], *, wait_for_bots: bool) -> None:
        self.seats: list[LocalSeat] = []
        self._pilots: dict[LocalSeat, Pilot] = {}
        self._say = say
        self._wait_for_bots = wait_for_bots

    def add(self, entrant: Entrant) -> LocalSeat:
        seat = LocalSeat(entrant)
        self.seats.append(seat)
        if entrant.bot:
            self._pilots[seat] = Pilot(
                seat, entrant.bot, lambda text: self._say(text, seat), wait=self._wait_for_bots
            )
        return seat

    def remove(self, seat: LocalSeat) -> None:
        self.seats.remove(seat)
        seat.reset()
        seat.number = None
        if pilot := self._pilots.pop(seat, None):
            pilot.runner.close()

    def begin(self, state: State, round: Round) -> None:
        for seat in self.seats:
            seat.enter(state, round)
        for pilot in self._pilots.values():
            pilot.begin(state, round)

    def end(self, state: State, round: Round) -> None:
        for pilot in self._pilots.values():
            pilot.end(state, round)

    def play(self, state: State, lag: float, elapsed: float) -> list[Info]:
        """Run gravity and the bots for one frame, and report the bots that failed."""
        failures = []
        for seat in self.seats:
            seat.update(state)
            if (pilot := self._pilots.get(seat)) is None:
                seat.fall()
            elif error := pilot.fly(state.settings.algo_delay_ms / 1000, lag, elapsed):
                failures.append(Info(f"{seat.entrant.name} gives up: {error}"))
        return failures

    def idle_time(self, round: Round | None) -> float:
        """Return how long nothing here needs a frame."""
        dues = [self._pilots.get(seat, seat).due for seat in self.seats if seat.round]
        wait = min(dues) - round.seconds if round and dues else LONGEST_WAIT
        return 0.0 if wait <= 0 else min(LONGEST_WAIT, max(SHORTEST_WAIT, wait))

    def poses(self) -> dict[int, Pose]:
        """Return where the pieces are that have moved since they appeared."""
        return {
            seat.number: seat.pose(seat.round, seat.piece)
            for seat in self.seats
            if seat.round and seat.piece and seat.number
            if seat.piece != seat.round.game.spawn(seat.number)
        }

    def saw(self, outcome: Outcome) -> None:
        if isinstance(outcome, Attacked):
            for pilot in self._pilots.values():
                pilot.saw(outcome)

    def heard(self, state: State, chat: Chat) -> None:
        readers = audience(state, chat.number, chat.scope, chat.to)
        for seat, pilot in self._pilots.items():
            if seat.number in readers and seat.number != chat.number:
                pilot.runner.heard(chat.number, chat.text)
