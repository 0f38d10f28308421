"""Plays a tournament's games, several at a time, on the machines that it is given."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence

from anetpy import kit
from gamenet.board import Board
from gamenet.errors import GameNetError
from gamenet.machines import Machine, News
from gamenet.match import Match, Seat
from gamenet.protocol import ToSeat
from gamenet.tournament import Fixture, Result, Tournament

ATTEMPTS = 3
STALL_SECONDS = 5.0
WAIT_SECONDS = 0.005
"""Only one session can be waited on at a time, and the end of a process wakes none."""


class Referee:
    def __init__(
        self,
        tournament: Tournament,
        game: type[Board],
        machines: Sequence[Machine],
        parallel: int,
        keep: Callable[[Result], None],
    ) -> None:
        self.tournament = tournament
        self.game = game
        self.pace = 0.0
        """The least time between two moves of a game, so that people can follow it."""
        self.featured: Match | None = None
        """The game to show."""
        self._machines = machines
        self._keep = keep
        self._tables: list[Match | None] = [None] * parallel
        self._seats: dict[str, tuple[Match, Seat]] = {}
        self._waiting: deque[Fixture] = deque()
        self._mishaps: Counter[Fixture] = Counter()
        self._polled = time.monotonic()

    def run(self, seconds: float, *, paused: bool = False) -> None:
        """Work for about this long. While paused, no move is asked for."""
        until = time.monotonic() + seconds
        while not self.tournament.is_over and time.monotonic() < until:
            if not paused:
                self._advance()
            for machine in dict.fromkeys(self._machines):
                arrived = list(machine.poll(WAIT_SECONDS / len(self._machines)))
                self._notice_stall()
                for news in arrived:
                    self._pass_on(news)

    def _advance(self) -> None:
        if not self._waiting and not any(self._tables):
            self._waiting.extend(self.tournament.unplayed())
        for number, match in enumerate(self._tables):
            if match:
                match.advance(self.pace)
            elif self._waiting:
                self._tables[number] = self._open(number, self._waiting.popleft())
        if self.featured not in self._tables or self.featured is None:
            self.featured = next(filter(None, self._tables), self.featured)

    def _open(self, table: int, fixture: Fixture) -> Match:
        plan, machines = self.tournament.plan, self._machines
        seats = [
            Seat(plan.entrants[entrant], machines[(2 * table + side) % len(machines)])
            for side, entrant in enumerate([fixture.first, fixture.second])
        ]
        seed = f"{plan.seed}/{fixture.round}/{fixture.first}/{fixture.second}"
        match = Match(fixture, self.game(), seats, plan.clock, seed)
        self._seats.update({seat.key: (match, seat) for seat in seats})
        return match

    def _notice_stall(self) -> None:
        """Players time out, or give up, while the referee is suspended. They are not to blame."""
        before, self._polled = self._polled, time.monotonic()
        if self._polled - before > STALL_SECONDS:
            self._mishaps.clear()
            for match in filter(None, self._tables):
                match.abandon("the referee was held up")

    def _pass_on(self, news: News) -> None:
        about = news.request if isinstance(news, kit.Answered | kit.Unanswered) else news
        if isinstance(about, kit.Request) and not isinstance(about, ToSeat):
            return
        if found := self._seats.get(about.seat):
            match, seat = found
            match.hear(seat, news)
            if match.is_over:
                self._close(match)

    def _close(self, match: Match) -> None:
        self._tables[self._tables.index(match)] = None
        for seat in match.seats:
            del self._seats[seat.key]
        if match.result:
            self._keep(match.result)
            self.tournament.add(match.result)
            return
        self._mishaps[match.fixture] += 1
        if self._mishaps[match.fixture] == ATTEMPTS:
            raise GameNetError(f"a game could not start: {match.mishap}")
        self._waiting.appendleft(match.fixture)
