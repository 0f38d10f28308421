"""A playing field: immutable rows of cells, top row first, read as `field[y][x]`.

A cell is `EMPTY`, a piece's colour from 1 to 7, `RUBBLE`, or a `Special`.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum

type Field = tuple[bytes, ...]
type Cell = tuple[int, int]
"""A position, as (x, y)."""

EMPTY = 0
RUBBLE = 8
"""A plain block that came from no piece."""


class Special(IntEnum):
    """A special block. Its value is the code of its letter."""

    ADD_LINE = ord("A")
    BLOCK_CLEAR = ord("B")
    CLEAR_LINE = ord("C")
    GRAVITY = ord("G")
    NEW_FIELD = ord("N")
    BOMB = ord("O")
    QUAKE = ord("Q")
    RANDOM_CLEAR = ord("R")
    SWAP = ord("S")

    @property
    def letter(self) -> str:
        return chr(self)


CELLS = frozenset([*range(RUBBLE + 1), *Special])


def empty_field(width: int, height: int) -> Field:
    return (bytes(width),) * height


def stack_height(field: Field) -> int:
    """Count the rows from the floor to the highest block."""
    return next((len(field) - y for y, row in enumerate(field) if any(row)), 0)


def painted(field: Field, cells: Mapping[Cell, int]) -> Field:
    """Return the field with some cells replaced."""
    rows = list(field)
    for (x, y), value in cells.items():
        rows[y] = rows[y][:x] + bytes([value]) + rows[y][x + 1 :]
    return tuple(rows)


def find(field: Field, values: range) -> list[Cell]:
    return [(x, y) for y, row in enumerate(field) for x, cell in enumerate(row) if cell in values]


def full_rows(field: Field) -> tuple[int, ...]:
    return tuple(y for y, row in enumerate(field) if EMPTY not in row)


def without_rows(field: Field, rows: Iterable[int]) -> Field:
    """Remove rows, and let those above them fall."""
    gone = set(rows)
    kept = tuple(row for y, row in enumerate(field) if y not in gone)
    return empty_field(len(field[0]), len(gone)) + kept
