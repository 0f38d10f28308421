"""A whole field as one integer, so that one operation examines every cell at once.

Rows run from the floor upwards, `stride` bits apart, and each is followed by one spare bit that
stands for both side walls. Within a row, the rightmost cell is the lowest bit.
"""

from functools import cache
from typing import NamedTuple

from t2net.rules import PIECES, Falling, Field, spawn

DIGITS = b"0" + b"1" * 255


class Shape(NamedTuple):
    """One rotation of a piece, with the lower right corner of its bounding box at bit 0."""

    rotation: int
    bits: int
    underside: tuple[int, ...]
    """The bit number of the lowest cell in each of its columns."""
    corners: int
    """Where that corner can be, with the whole shape inside the field."""
    middle: float
    """The height of its centre above its lowest row."""
    right: int
    bottom: int
    """Where the corner is, seen from the pivot."""


class Grid:
    """The masks and shapes for one size of field."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height, self.stride = width, height, width + 1
        self.floor = (1 << width) - 1
        self.right_column = self._box(1, height)
        self.cells = self._box(width, height)
        self.walls = self.right_column << width
        self.shapes = [
            [self._shape(rotation, cells) for rotation, cells in enumerate(piece.rotations)]
            for piece in PIECES
        ]
        self.spawns = [
            sum(1 << self._bit(x, y) for x, y in spawn(piece, width).cells())
            for piece in range(len(PIECES))
        ]

    def read(self, field: Field) -> int:
        return int(b"\0".join(field).translate(DIGITS), 2)

    def stack_height(self, blocks: int) -> int:
        return -(-blocks.bit_length() // self.stride)

    def shadow(self, blocks: int) -> int:
        """Return the blocks, and every cell that lies under one."""
        reach, size = self.stride, blocks.bit_length()
        while reach < size:
            blocks |= blocks >> reach
            reach *= 2
        return blocks

    def landings(self, shape: Shape, shadow: int) -> int:
        """Return the corners at which a shape comes to rest, when dropped in each column."""
        blocked = 0
        for bit in shape.underside:
            blocked |= shadow >> bit
        return ((blocked << self.stride | self.floor) ^ blocked) & shape.corners

    def without_rows(self, blocks: int, full: int) -> int:
        """Remove the rows whose wall bits are in `full`."""
        while full:
            above = full.bit_length()
            full ^= 1 << above - 1
            start = above - self.stride
            blocks = blocks >> above << start | blocks & (1 << start) - 1
        return blocks

    def falling(self, piece: int, shape: Shape, corner: int) -> Falling:
        row, column = divmod(corner, self.stride)
        x, y = self.width - 1 - column, self.height - 1 - row
        return Falling(piece, x - shape.right, y - shape.bottom, shape.rotation)

    def _bit(self, x: int, y: int) -> int:
        return (self.height - 1 - y) * self.stride + self.width - 1 - x

    def _box(self, width: int, height: int) -> int:
        return sum((1 << width) - 1 << row * self.stride for row in range(height))

    def _shape(self, rotation: int, cells: tuple[tuple[int, int], ...]) -> Shape:
        columns, rows = {x for x, _ in cells}, {y for _, y in cells}
        right, bottom = max(columns), max(rows)
        bits = {(x, y): (bottom - y) * self.stride + right - x for x, y in cells}
        return Shape(
            rotation,
            sum(1 << bit for bit in bits.values()),
            tuple(min(bit for (x, _), bit in bits.items() if x == column) for column in columns),
            self._box(self.width - len(columns) + 1, self.height - len(rows) + 1),
            (len(rows) - 1) / 2,
            right,
            bottom,
        )


grid_of = cache(Grid)
