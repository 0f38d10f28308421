"""One game: every player's board, and what each play does to them.

A play that is merely out of date (its player or target is out, or its special is gone) does
nothing, since a player cannot know what others did a moment ago. A swap exchanges two fields in
one step, so no order of plays can duplicate or lose one.
"""

from collections.abc import Mapping
from copy import copy
from math import isqrt
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from t2net.rules import specials
from t2net.rules.dice import Dice
from t2net.rules.field import CELLS, Field, Special, empty_field, full_rows, painted, without_rows
from t2net.rules.pieces import PIECES, TETROMINOES, Falling, spawn
from t2net.rules.plays import (
    Attacked,
    Discard,
    Discarded,
    IllegalPlay,
    Knockout,
    Landed,
    LevelRose,
    LevelUp,
    Number,
    Outcome,
    Place,
    Play,
    Resign,
    Use,
)
from t2net.rules.settings import MAX_INVENTORY, MAX_LEVEL, MAX_PLAYERS, Count, Rules

LINES_ADDED = {2: 1, 3: 2, 4: 4, 5: 5}
_MOST_ROWS = 30


class Board(Struct):
    """One player's part of a game."""

    number: Number
    team: Number
    field: Annotated[Field, Meta(max_length=_MOST_ROWS)]
    inventory: Annotated[tuple[Special, ...], Meta(max_length=MAX_INVENTORY)] = ()
    """The current special comes first."""
    alive: bool = True
    placed: Count = 0
    lines: Count = 0
    lines_added: Count = 0
    hits: Count = 0
    """How often the field was attacked, which names the dice for the next time."""


class Game(Struct):
    rules: Rules
    seed: int
    boards: dict[Number, Board]
    level: Annotated[int, Meta(ge=1, le=MAX_LEVEL)]
    out: Annotated[tuple[int, ...], Meta(max_length=MAX_PLAYERS)] = ()
    """The players who have lost, earliest first."""
    risen: Count = 0
    """The lines that sudden death has added."""

    @classmethod
    def new(cls, rules: Rules, seed: int, teams: Mapping[int, int]) -> Game:
        """Start a game. `teams` gives each player's team by the player's number."""
        field = empty_field(rules.width, rules.height)
        boards = {number: Board(number, teams[number], field) for number in sorted(teams)}
        return cls(rules, seed, boards, rules.start_level)

    def copy(self) -> Game:
        return replace(self, boards={number: copy(board) for number, board in self.boards.items()})

    def piece(self, number: int, ahead: int = 0) -> int:
        """Return a player's current piece, or a later one. All get the same sequence."""
        dice = Dice(self.seed, "piece", self.boards[number].placed + ahead)
        return dice.below(len(PIECES) if self.rules.pentominoes else TETROMINOES)

    def spawn(self, number: int) -> Falling:
        return spawn(self.piece(number), self.rules.width)

    @property
    def is_well_formed(self) -> bool:
        """Whether a game that was read from outside is one that the rules can go on with."""
        lost = sorted(number for number, board in self.boards.items() if not board.alive)
        if not self.boards or sorted(self.out) != lost:
            return False
        return all(
            board.number == number
            and len(board.inventory) <= self.rules.inventory_size
            and [len(row) for row in board.field] == [self.rules.width] * self.rules.height
            and all(cell in CELLS for row in board.field for cell in row)
            for number, board in self.boards.items()
        )

    @property
    def living(self) -> list[Board]:
        return [board for board in self.boards.values() if board.alive]

    @property
    def over(self) -> bool:
        """Whether one team is left, or none if there was only ever one."""
        entered = {board.team for board in self.boards.values()}
        return len({board.team for board in self.living}) < min(2, len(entered))

    def ranking(self) -> list[int]:
        """List the players, winner first. Those still in are ranked by their lines."""
        living = sorted(self.living, key=lambda board: -board.lines)
        return [board.number for board in living] + list(reversed(self.out))

    def team_ranking(self) -> list[int]:
        return list(dict.fromkeys(self.boards[number].team for number in self.ranking()))

    def apply(self, number: int, play: Play) -> list[Outcome]:
        """Make a play, or raise `IllegalPlay`. With no outcome, nothing has changed."""
        board = self.boards.get(number)
        if self.over:
            return []
        if isinstance(play, LevelUp):
            return self._level_up()
        if board is None or not board.alive:
            return []
        match play:
            case Place():
                return self._place(board, play)
            case Use():
                return self._use(board, play)
            case Discard():
                held, board.inventory = board.inventory, board.inventory[1:]
                return [Discarded(number)] if held else []
            case Resign():
                return self._knock_out(board)

    def _level_up(self) -> list[Outcome]:
        if self.level == MAX_LEVEL:
            return []
        self.level += 1
        return [LevelRose(self.level)]

    def _place(self, board: Board, place: Place) -> list[Outcome]:
        piece = Falling(self.piece(board.number), place.x, place.y, place.rotation)
        if not piece.is_possible(board.field):
            raise IllegalPlay("a piece was placed outside the field")
        cells = piece.lifted(board.field).dropped(board.field).cells()
        field = painted(board.field, {(x, y): piece.colour for x, y in cells if y >= 0})
        rows = full_rows(field)
        board.placed += 1
        board.field = without_rows(field, rows)
        outcomes: list[Outcome] = [Landed(board.number, tuple(cells), place.dropped, rows, field)]
        if rows:
            outcomes += self._reward(board, [field[y] for y in rows])
        sticks_out = any(y < 0 for _, y in cells) and not rows
        if sticks_out or not self.spawn(board.number).fits(board.field):
            outcomes += self._knock_out(board)
        return outcomes + self._sudden_death()

    def _reward(self, board: Board, rows: list[bytes]) -> list[Outcome]:
        if self.rules.specials:
            self._earn_specials(board, rows)
        board.lines += len(rows)
        added = LINES_ADDED.get(len(rows), 0)
        opponents = [other for other in self.living if other.team != board.team]
        if not added or not opponents:
            return []
        board.lines_added += added
        return self._add_lines(board.number, opponents, added)

    def _earn_specials(self, board: Board, rows: list[bytes]) -> None:
        dice = Dice(self.seed, "earn", board.number, board.placed)
        inventory = list(board.inventory)
        found = [Special(cell) for row in rows for cell in row if cell in specials.SPECIALS]
        for special in (found * len(rows))[: self.rules.inventory_size - len(inventory)]:
            inventory.insert(dice.below(len(inventory) + 1), special)
        board.inventory = tuple(inventory)
        rate = self.rules.lines_per_special
        for _ in range((board.lines + len(rows)) // rate - board.lines // rate):
            board.field = specials.plant_special(board.field, dice)

    def _use(self, board: Board, use: Use) -> list[Outcome]:
        target = self.boards.get(use.target)
        if target is None or not target.alive or board.inventory[:1] != (use.special,):
            return []
        board.inventory = board.inventory[1:]
        outcomes: list[Outcome] = [Attacked(board.number, (target.number,), use.special)]
        if use.special is Special.ADD_LINE:
            outcomes += self._raise(target, ragged=True)
        elif use.special is not Special.SWAP:
            target.field = specials.affected(target.field, use.special, self._hit(target))
        elif target is not board:
            board.field, target.field = map(specials.with_headroom, (target.field, board.field))
        return outcomes

    def _sudden_death(self) -> list[Outcome]:
        """Raise every field, ever faster, so that even flawless players' game ends."""
        if not self.rules.sudden_death or self.over:
            return []
        living = self.living
        overtime = sum(board.placed for board in living) // len(living) - self.rules.sudden_death
        if overtime < isqrt(100 * self.risen):
            return []
        self.risen += 1
        # If the line would finish several players, the one who has done least goes first.
        return self._add_lines(0, sorted(living, key=lambda board: board.lines), 1)

    def _add_lines(self, source: int, targets: list[Board], lines: int) -> list[Outcome]:
        outcomes: list[Outcome] = [Attacked(source, tuple(t.number for t in targets), None, lines)]
        for target in targets:
            for _ in range(lines):
                outcomes += self._raise(target)
        return outcomes

    def _raise(self, board: Board, *, ragged: bool = False) -> list[Outcome]:
        if any(board.field[0]):
            return self._knock_out(board)
        line = specials.added_line(self.rules.width, self._hit(board), ragged=ragged)
        board.field = (*board.field[1:], line)
        return []

    def _hit(self, board: Board) -> Dice:
        board.hits += 1
        return Dice(self.seed, "hit", board.number, board.hits)

    def _knock_out(self, board: Board) -> list[Outcome]:
        if not board.alive or self.over:
            return []
        board.alive = False
        self.out += (board.number,)
        return [Knockout(board.number)]
