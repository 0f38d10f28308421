"""One game, as the referee runs it: seat two players, pass their moves on, and send them away.

A result stands only once both machines have reported their processes gone. So a machine that has
vanished stops the tournament, and is never taken for a player who ran out of time.
"""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import anetpy
from anetpy import kit
from gamenet.board import Board, IllegalMove, Outcome
from gamenet.entrants import Entrant
from gamenet.machines import Machine, News
from gamenet.protocol import Broke, Exited, Finish, Moved, Seated, Start, ToSeat, Turn, Verdict
from gamenet.tournament import Fixture, Result

SEATING_SECONDS = 60.0


class Phase(Enum):
    SEATING = auto()
    PLAYING = auto()
    CONFIRMING = auto()
    LEAVING = auto()


@dataclass(eq=False)
class Seat:
    entrant: Entrant
    machine: Machine
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    player: anetpy.Player | None = None
    unseen: bytes = b""
    """The opponent's last move, until this player has been sent it."""
    is_done: bool = False
    has_exited: bool = False


class Match:
    def __init__(
        self, fixture: Fixture, board: Board, seats: Sequence[Seat], clock: float, seed: str
    ) -> None:
        self.fixture = fixture
        self.board = board
        self.seats = seats
        self.result: Result | None = None
        self.mishap = ""
        """Why the game does not count, and must be played again."""
        self._clock = clock
        self._moves: list[bytes] = []
        self._phase = Phase.SEATING
        self._since = time.monotonic()
        self._is_asking = False
        for side, seat in enumerate(seats):
            seat.machine.start(Start(seat.key, seat.entrant.path, f"{seed}/{side}"))

    @property
    def is_over(self) -> bool:
        return all(seat.has_exited for seat in self.seats)

    def advance(self, pace: float) -> None:
        """Ask for the next move, once the last has been on show for `pace` seconds."""
        waited = time.monotonic() - self._since
        if self._phase is Phase.PLAYING and not self._is_asking and waited >= pace:
            self._is_asking = True
            self._ask(self.seats[self.board.turn], Turn)
        elif self._phase is Phase.SEATING and waited > SEATING_SECONDS:
            self.abandon("a player's process did not join")

    def abandon(self, mishap: str) -> None:
        if self._phase in (Phase.SEATING, Phase.PLAYING):
            self.mishap = mishap
            self._dismiss()

    def hear(self, seat: Seat, news: News) -> None:
        if isinstance(news, Exited):
            seat.has_exited = True
        match self._phase, news:
            case Phase.SEATING, Seated(_, player):
                seat.player = seat.machine.session.players.get(player)
                if all(each.player for each in self.seats):
                    self._phase = Phase.PLAYING
            case Phase.SEATING, Exited(_, how):
                self.abandon(f"on {seat.machine.name}, {seat.entrant.path} {how}")
            case Phase.PLAYING, kit.Answered(reply=Moved(move)):
                self._play(seat, move)
            case Phase.PLAYING, _:
                self._forfeit(seat, self._offence(news))
            case Phase.CONFIRMING, _:
                self._confirm(seat, news)

    def _ask(self, seat: Seat, question: type[ToSeat]) -> None:
        assert seat.player is not None
        seat.machine.requests.ask(seat.player, question(seat.key, seat.unseen), timeout=self._clock)
        seat.unseen = b""

    def _play(self, seat: Seat, move: bytes) -> None:
        try:
            move = self.board.play(move)
        except IllegalMove as error:
            self._forfeit(seat, f"made an illegal move: {error}")
            return
        self._moves.append(move)
        self.seats[1 - self.seats.index(seat)].unseen = move
        self._is_asking, self._since = False, time.monotonic()
        if self.board.outcome:
            self.result = Result(self.fixture, self.board.outcome, self._moves)
            self._phase = Phase.CONFIRMING
            for each in self.seats:
                self._ask(each, Finish)

    def _offence(self, news: News) -> str:
        match news:
            case Exited(_, how) | kit.Answered(reply=Broke(how)):
                return how
            case kit.Unanswered(reason=anetpy.Reason.NO_ANSWER):
                return f"did not move within {self._clock:g} seconds"
        return "left the game"

    def _forfeit(self, seat: Seat, offence: str) -> None:
        outcome = Outcome.won_by(1 - self.seats.index(seat))
        self.result = Result(self.fixture, outcome, self._moves, forfeit=offence)
        self._dismiss()

    def _confirm(self, seat: Seat, news: News) -> None:
        assert self.result is not None
        match news:
            case kit.Answered(reply=Verdict(self.result.outcome)):
                self.result.confirmations += 1
        seat.is_done = True
        if all(each.is_done for each in self.seats):
            self._dismiss()

    def _dismiss(self) -> None:
        self._phase = Phase.LEAVING
        for seat in self.seats:
            if not seat.has_exited:
                seat.machine.stop(seat.key)
