"""The strong built-in bot.

It prices every place for the current piece, keeps the best few that the piece can reach before
gravity lands it, and takes the one that leaves the best place for the next piece. It thinks again
whenever its field changes or a move is blocked.
"""

from math import inf
from operator import itemgetter

from t2net.bots.expert.grid import grid_of
from t2net.bots.expert.judge import Judge
from t2net.bots.expert.tactics import use_special
from t2net.bots.interface import Action, Bot, BotInfo, View
from t2net.bots.steering import Route, find_route
from t2net.rules import Field, Move, fall_interval

TETROMINO_SEARCH = 4, 40.0
PENTOMINO_SEARCH = 8, 150.0
"""How many places to look ahead from, and how much more than the best they may cost."""
ATTACK_BELOW = 0.4
"""While the stack is under this share of the field, rows are saved up to attack with."""


class Expert(Bot):
    info = BotInfo(
        "expert",
        author="anetpy",
        description="Looks at the next piece, saves up rows to attack with, and aims its specials.",
    )

    def start(self) -> None:
        setup = self.setup
        self._grid = grid_of(setup.width, setup.height)
        self._breadth, self._margin = PENTOMINO_SEARCH if setup.pentominoes else TETROMINO_SEARCH
        self._careful = Judge(self._grid)
        self._attacking = Judge(self._grid, shaft=True)
        # A stack that waits for one piece is too easily wrecked by specials or pentominoes.
        self._may_attack = len(setup.teams) > 1 and not setup.specials and not setup.pentominoes
        self._planned_for: tuple[int, Field] | None = None
        self._last_position: tuple[int, int] | None = None

    def act(self, view: View) -> Action:
        position = view.x, view.rotation
        if (view.serial, view.field) != self._planned_for or position == self._last_position:
            self._planned_for = view.serial, view.field
            self._route = self._plan(view)
        move = self._route.next_move(*position)
        # Specials wait until the piece is lined up, when they cannot cost it its place.
        if move is Move.DROP and view.inventory and (use := use_special(view, self.setup)):
            self._last_position = None
            return use
        self._last_position = position
        return move

    def _plan(self, view: View) -> Route:
        blocks = self._grid.read(view.field)
        judge = self._attacking if self._can_attack(blocks) else self._careful
        shortlist = self._shortlist(view, blocks, judge)
        if len(shortlist) < 2:
            return shortlist[0][2] if shortlist else Route(view.falling)

        def outlook(choice: tuple[float, int, Route]) -> float:
            cost, after, _ = choice
            return cost + min(judge.options(after, view.next_piece), default=(inf,))[0]

        return min(shortlist, key=outlook)[2]

    def _can_attack(self, blocks: int) -> bool:
        grid = self._grid
        return (
            self._may_attack
            and grid.stack_height(blocks) < ATTACK_BELOW * grid.height
            and grid.shadow(blocks) == blocks
        )

    def _shortlist(self, view: View, blocks: int, judge: Judge) -> list[tuple[float, int, Route]]:
        """List the best places that can be reached and survived: move's cost, blocks, route."""
        piece, doorway = view.falling, self._grid.spawns[view.next_piece]
        rows_per_move = self.setup.delay_ms / 1000 / fall_interval(view.level)
        options = sorted(judge.options(blocks, view.piece), key=itemgetter(0))
        shortlist: list[tuple[float, int, Route]] = []
        limit = inf
        for total, cost, after, corner, shape in options:
            if total > limit or len(shortlist) == self._breadth:
                break
            goal = self._grid.falling(view.piece, shape, corner)
            route = find_route(piece, goal, view.field, rows_per_move)
            if route and not after & doorway:
                shortlist.append((cost, after, route))
                limit = min(limit, total + self._margin)
        return shortlist
