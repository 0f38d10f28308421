"""Reports each game's points to the table's game server, if it has one.

Every machine works out the same report. The host sends it, and a new host sends it again, in case
the old one died first: the server counts a round only once.
"""

from collections.abc import Callable
from functools import partial

from anetpy import Call, Player, Score, Session
from t2net.notices import GameStarted, Result
from t2net.rules import points
from t2net.table.state import Change, Ended, State

Report = Callable[[], Call[None]]


class Scorer:
    def __init__(self, session: Session, tell: Callable[[str], None]) -> None:
        self._session, self._tell = session, tell
        self._players: dict[int, Player] = {}
        """By seat, and kept from the start of the game, so that leaving does not undo a loss."""
        self._report: Report | None = None

    def note(self, state: State, change: Change) -> None:
        match change:
            case GameStarted():
                here, seats = self._session.players, state.lineup.items()
                self._players = {n: here[seat.player] for n, seat in seats if seat.player in here}
            case Ended(Result() as result) if len(result.ranking) > 1:
                self._report = self._prepare(state, result)
                if self._report and self._session.is_host:
                    self._report().when_done(self._mention)

    def take_over(self) -> None:
        if self._report and self._session.is_host:
            self._report()

    def _prepare(self, state: State, result: Result) -> Report | None:
        server, game = self._session.server, state.game
        if not (server and game):
            return None
        ranking = game.ranking()
        scores = {
            self._players[number]: Score(points(place, len(ranking)), number in result.winners)
            for place, number in enumerate(ranking)
            if number in self._players
        }
        # A launched game that is started again counts from 1, in the same session.
        name = f"{state.serial}/{game.seed}"
        return partial(server.report_scores, scores, round=name)

    def _mention(self, call: Call[None]) -> None:
        self._tell(f"Leaderboard: {call.error or 'the scores are recorded'}.")
