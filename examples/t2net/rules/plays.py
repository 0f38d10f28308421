"""What a player can do to a game, and what comes of it. Players are numbered from 1."""

from typing import Annotated

from msgspec import Meta, Struct

from t2net.rules.field import Cell, Field, Special
from t2net.rules.settings import MAX_PLAYERS

Coordinate = Annotated[int, Meta(ge=-8, le=32)]
Rotation = Annotated[int, Meta(ge=0, le=3)]
Number = Annotated[int, Meta(ge=1, le=MAX_PLAYERS)]


class IllegalPlay(ValueError):
    """A play that no honest player could have made, however out of date their view was."""


class Place(Struct, frozen=True, array_like=True, tag=0):
    """Lay the current piece here. If the field has changed meanwhile, it rises or falls to rest."""

    x: Coordinate
    y: Coordinate
    rotation: Rotation
    dropped: bool = False


class Use(Struct, frozen=True, array_like=True, tag=1):
    """Play the current special on a player, if it is still this one."""

    special: Special
    target: Number


class Discard(Struct, frozen=True, array_like=True, tag=2):
    """Throw the current special away."""


class Resign(Struct, frozen=True, array_like=True, tag=3):
    """Give up, or be gone."""


class LevelUp(Struct, frozen=True, array_like=True, tag=4):
    """Speed the game up. This is the table's play, made as player 0."""


type Play = Place | Use | Discard | Resign | LevelUp


class Landed(Struct, frozen=True):
    """A piece came to rest, and completed `rows` of `field`, which still shows them."""

    number: int
    cells: tuple[Cell, ...]
    dropped: bool
    rows: tuple[int, ...]
    field: Field


class Attacked(Struct, frozen=True):
    """A special was played, or else `lines` were added. Sudden death's `source` is 0."""

    source: int
    targets: tuple[int, ...]
    special: Special | None = None
    lines: int = 0


class Discarded(Struct, frozen=True):
    number: int


class Knockout(Struct, frozen=True):
    number: int


class LevelRose(Struct, frozen=True):
    level: int


type Outcome = Landed | Attacked | Discarded | Knockout | LevelRose
