"""All that GameNet knows of a game: a validator and a board view.

Two sides move in turn. Side 0 moves first.
"""

from abc import ABC, abstractmethod
from enum import StrEnum
from random import Random
from typing import ClassVar, NamedTuple

MOVE_BYTES = 56


class IllegalMove(Exception):
    """The message says which rule the move breaks."""


class Outcome(StrEnum):
    FIRST = "first"
    SECOND = "second"
    DRAW = "draw"

    @staticmethod
    def won_by(side: int) -> Outcome:
        return Outcome.SECOND if side else Outcome.FIRST


class Spot(NamedTuple):
    """A place on the board. Neighbours in a row are 2 apart in `x`, and rows 1 apart in `y`."""

    x: int
    y: int
    piece: int | None = None
    """The side whose piece stands here."""
    marked: bool = False
    """Part of the last move."""
    faint: bool = False


class Board(ABC):
    """One game, from its first position on."""

    title: ClassVar[str]
    turn = 0
    outcome: Outcome | None = None

    @abstractmethod
    def play(self, move: bytes) -> bytes:
        """Make a move for `turn`, and update `turn` and `outcome`; or raise `IllegalMove`.

        A C program's move fills all 56 bytes, so return it cut to what the opponent should get.
        """

    @abstractmethod
    def view(self) -> list[Spot]:
        """What the window and the terminal draw. Side 0 is named above it, and side 1 below."""

    @abstractmethod
    def suggest(self, luck: Random) -> bytes:
        """The demo player's move."""
