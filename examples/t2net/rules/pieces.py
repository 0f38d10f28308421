"""The 7 tetrominoes and 18 one-sided pentominoes, and how a falling piece moves.

The space above the field is free, so that a new piece can turn at once.
"""

from enum import Enum

from msgspec import Struct

from t2net.rules.field import Cell, Field

TETROMINOES = 7
KICKS = (0, 1, -1, 2, -2)
"""The sideways shifts tried, in order, when a turn would cross a side wall."""

# Rows are parted by "/", and "@" is the cell that the piece turns about.
DRAWINGS = {
    "I": "##@#",
    "O": "#@/##",
    "T": "#@#/.#.",
    "S": ".@#/##.",
    "Z": "#@./.##",
    "J": "#@#/..#",
    "L": "#@#/#..",
    "I5": "##@##",
    "F5": ".##/#@./.#.",
    "F5'": "##./.@#/.#.",
    "L5": "##@#/#...",
    "L5'": "##@#/...#",
    "N5": ".#@#/##..",
    "N5'": "##@./..##",
    "P5": "#@#/.##",
    "P5'": "#@#/##.",
    "T5": "###/.@./.#.",
    "U5": "#@#/#.#",
    "V5": "#@#/#../#..",
    "W5": "#../#@./.##",
    "X5": ".#./#@#/.#.",
    "Y5": "##@#/..#.",
    "Y5'": "##@#/.#..",
    "Z5": "##./.@./.##",
    "Z5'": ".##/.@./##.",
}


class Piece(Struct, frozen=True):
    name: str
    colour: int
    rotations: tuple[tuple[Cell, ...], ...]
    """The cells of each distinct orientation, clockwise, as offsets from the pivot."""


def _rotations(drawing: str) -> tuple[tuple[Cell, ...], ...]:
    marks = {(x, y): mark for y, row in enumerate(drawing.split("/")) for x, mark in enumerate(row)}
    pivot_x, pivot_y = next(cell for cell, mark in marks.items() if mark == "@")
    cells = sorted((x - pivot_x, y - pivot_y) for (x, y), mark in marks.items() if mark != ".")
    distinct: dict[tuple[Cell, ...], tuple[Cell, ...]] = {}
    for _ in range(4):
        first_x, first_y = cells[0]
        distinct.setdefault(tuple((x - first_x, y - first_y) for x, y in cells), tuple(cells))
        cells = sorted((-y, x) for x, y in cells)
    return tuple(distinct.values())


PIECES = tuple(
    Piece(name, index % TETROMINOES + 1, _rotations(drawing))
    for index, (name, drawing) in enumerate(DRAWINGS.items())
)


class Move(Enum):
    LEFT = "left"
    RIGHT = "right"
    ROTATE_LEFT = "rotate left"
    ROTATE_RIGHT = "rotate right"
    DOWN = "down"
    DROP = "drop"


class Falling(Struct, frozen=True):
    """A piece in the air: its index in `PIECES`, where its pivot is, and how it is turned."""

    piece: int
    x: int
    y: int
    rotation: int = 0

    @property
    def colour(self) -> int:
        return PIECES[self.piece].colour

    def cells(self) -> list[Cell]:
        return [(self.x + x, self.y + y) for x, y in PIECES[self.piece].rotations[self.rotation]]

    def is_possible(self, field: Field) -> bool:
        """Whether the piece has such a rotation, and is between the side walls."""
        if self.rotation >= len(PIECES[self.piece].rotations):
            return False
        return all(0 <= x < len(field[0]) for x, _ in self.cells())

    def fits(self, field: Field) -> bool:
        width, height = len(field[0]), len(field)
        for x, y in self.cells():
            if not 0 <= x < width or y >= height or (y >= 0 and field[y][x]):
                return False
        return True

    def moved(self, move: Move, field: Field) -> Falling:
        """Return the piece after a move, or as it is if something is in the way."""
        match move:
            case Move.DROP:
                return self.dropped(field)
            case Move.LEFT:
                after = self._shifted(-1, 0)
            case Move.RIGHT:
                after = self._shifted(1, 0)
            case Move.DOWN:
                after = self._shifted(0, 1)
            case _:
                after = self._turned(1 if move is Move.ROTATE_RIGHT else -1, field)
        return after if after.fits(field) else self

    def dropped(self, field: Field) -> Falling:
        """Return the piece where it would land."""
        piece = self
        while (lower := piece._shifted(0, 1)).fits(field):
            piece = lower
        return piece

    def lifted(self, field: Field) -> Falling:
        """Return the piece raised clear of any blocks that have moved into it."""
        piece = self
        while not piece.fits(field):
            piece = piece._shifted(0, -1)
        return piece

    def _shifted(self, right: int, down: int) -> Falling:
        return Falling(self.piece, self.x + right, self.y + down, self.rotation)

    def _turned(self, turns: int, field: Field) -> Falling:
        rotation = (self.rotation + turns) % len(PIECES[self.piece].rotations)
        kicked = (Falling(self.piece, self.x + kick, self.y, rotation) for kick in KICKS)
        return next((piece for piece in kicked if piece.is_possible(field)), self)


def spawn(piece: int, width: int) -> Falling:
    """Return a new piece: in the middle, and touching the top row."""
    return Falling(piece, width // 2, -min(y for _, y in PIECES[piece].rotations[0]))
