"""Puts a bot in a seat: shows it the game, and carries out its answers at the table's pace."""

from collections.abc import Callable
from functools import partial
from math import inf

from t2net import bots
from t2net.rules import Attacked, Discard, Falling, Move
from t2net.table.round import Round
from t2net.table.seat import LocalSeat
from t2net.table.state import Score, State

MOST_LEAD = 4
"""A bot waits when this many of its plays are on their way, so that it cannot flood a slow line."""
LONGEST_TURN = 1.0
"""The seconds for which a bot at full speed waits for another machine's bot to catch up."""
MOST_STEPS_A_FRAME = 40
MOST_CATCH_UP = 0.1
"""The seconds of missed steps that a bot makes up for, after a slow frame."""
SHORTEST_WAIT = 0.001
SECONDS_A_CHAT_LINE = 1.0
CHAT_BURST = 5


class Pilot:
    def __init__(
        self, seat: LocalSeat, runner: bots.Runner, say: Callable[[str], None], *, wait: bool
    ) -> None:
        """With `wait`, time stands still while the bot thinks, as it must on a simulator."""
        self.seat = seat
        self.runner = runner
        self._say = say
        self._wait = wait
        self._number = 0
        self._next_step = 0.0
        self._piece_began = 0.0
        self._placed = 0
        self._rivals: set[int] = set()
        self._asked_about = 0
        self._chat_credit = float(CHAT_BURST)

    @property
    def held_back(self) -> bool:
        round = self.seat.round
        return round is None or round.lead(self._number) >= MOST_LEAD or self._is_ahead(round)

    def _is_ahead(self, round: Round) -> bool:
        """With no delay, only the network sets the pace, and it favours the host. So bots on
        different machines keep level with each other."""
        laid = [board.placed for board in round.agreed.living if board.number in self._rivals]
        is_ahead = self._placed >= min(laid, default=inf) + MOST_LEAD
        return is_ahead and round.seconds < self._piece_began + LONGEST_TURN

    @property
    def due(self) -> float:
        """When, in the round's time, the bot next has something to do."""
        if self.held_back:
            return inf
        return min(self.seat.due, self._next_step) if self.seat.piece else self.seat.due

    def begin(self, state: State, round: Round) -> None:
        self._number = self.seat.number or 0
        self._next_step = self._piece_began = 0.0
        self._placed = 0
        self._chat_credit = CHAT_BURST
        game, rules = round.agreed, round.agreed.rules
        if self._number not in game.boards:
            return
        here = round.lineup[self._number].machine
        self._rivals = {
            number
            for number, seat in round.lineup.items()
            if seat.badge.is_bot and seat.machine != here and not state.settings.algo_delay_ms
        }
        teams: dict[int, tuple[int, ...]] = {}
        for number, board in game.boards.items():
            teams[board.team] = (*teams.get(board.team, ()), number)
        setup = bots.Setup(
            *(rules.width, rules.height, rules.specials, rules.pentominoes),
            teams=tuple(teams.values()),
            player=self._number,
            team=game.boards[self._number].team,
            delay_ms=state.settings.algo_delay_ms,
            names={number: seat.badge.name for number, seat in round.lineup.items()},
            seed=game.seed,
        )
        self.runner.start(setup)

    def end(self, state: State, round: Round) -> None:
        game, number, self._number = round.agreed, self._number, 0
        if number not in game.boards:
            return
        scores = {n: state.scores.get(seat.badge.name, Score()) for n, seat in round.lineup.items()}
        result = bots.Result(
            ranking=tuple(game.ranking()),
            team_ranking=tuple(game.team_ranking()),
            scores={n: score.points for n, score in scores.items()},
            team_scores={n: score.team_points for n, score in scores.items()},
            games={n: score.games for n, score in scores.items()},
            lines={n: board.lines for n, board in game.boards.items()},
            lines_added={n: board.lines_added for n, board in game.boards.items()},
        )
        self.runner.end(result, wait=self._wait)

    def saw(self, attack: Attacked) -> None:
        if attack.special:
            self.runner.saw(attack.source, attack.targets[0], attack.special)
        else:
            self.runner.saw(attack.source, 0, attack.lines)

    def fly(self, delay: float, lag: float, elapsed: float) -> str | None:
        """Let the bot act as often as is due. If it has failed, it resigns and this says why.

        A guest `lag` seconds from the host can lay only `MOST_LEAD` pieces in that time. No bot
        goes faster than that, or the host's would have the edge on a slow line.
        """
        self._chat_credit = min(CHAT_BURST, self._chat_credit + elapsed / SECONDS_A_CHAT_LINE)
        self._obey(self.runner.poll())
        if self.seat.round and not self.held_back:
            self.seat.fall()
            self._step(delay, lag / MOST_LEAD)
        if self.runner.error and self.seat.round:
            self.seat.resign()
            return self.runner.error
        return None

    def _step(self, delay: float, piece_time: float) -> None:
        """Take the steps that are due, but for one piece only: the frame must go on."""
        if (round := self.seat.round) is None:
            return
        now, board = round.seconds, round.game.boards[self._number]
        for _ in range(MOST_STEPS_A_FRAME):
            if board.placed != self._placed:
                self._placed = board.placed
                self._next_step = max(self._next_step, self._piece_began + piece_time)
                self._piece_began = max(now, self._next_step)
                return
            if self._next_step > now or self.seat.piece is None:
                return
            self._next_step = max(self._next_step, now - MOST_CATCH_UP) + delay
            action = self.runner.step(partial(self._look, round, self.seat.piece), wait=self._wait)
            if action is None:
                break
            self._obey(action)
        self._next_step = max(self._next_step, now + SHORTEST_WAIT)

    def _look(self, round: Round, piece: Falling) -> bots.View:
        game, board = round.game, round.game.boards[self._number]
        self._asked_about = board.placed
        return bots.View(
            *(board.field, piece.piece, game.piece(self._number, ahead=1)),
            *(piece.x, piece.y, piece.rotation),
            serial=board.placed,
            inventory=board.inventory,
            level=game.level,
            alive=tuple(other.number for other in game.living),
            fields={number: other.field for number, other in game.boards.items()},
        )

    def _obey(self, action: bots.Action | None) -> None:
        match action:
            case Move() if self.seat.round:
                # A slow bot's move was meant for a piece that may have landed since.
                if self.seat.round.game.boards[self._number].placed == self._asked_about:
                    self.seat.move(action)
            case bots.PlaySpecial(target):
                self.seat.use(target)
            case Discard():
                self.seat.discard()
            case bots.Say(text) if self._chat_credit >= 1:
                self._chat_credit -= 1
                self._say(text)
