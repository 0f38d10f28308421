"""What can be chosen about a game. The ranges are checked whenever settings are decoded."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_PLAYERS = 8
MAX_LEVEL = 20
MAX_INVENTORY = 20

Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]


class Rules(Struct, frozen=True, kw_only=True):
    """What the engine needs to know. The defaults are Classic 2."""

    width: Annotated[int, Meta(ge=6, le=20)] = 12
    height: Annotated[int, Meta(ge=10, le=30)] = 22
    specials: bool = True
    pentominoes: bool = False
    lines_per_special: Annotated[int, Meta(ge=1, le=20)] = 1
    start_level: Annotated[int, Meta(ge=1, le=MAX_LEVEL)] = 1
    sudden_death: Annotated[int, Meta(ge=0, le=100_000)] = 250
    """Pieces per player after which every field starts to rise; 0 for never."""

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def inventory_size(self) -> int:
        return min(MAX_INVENTORY, self.height)


KINDS = {
    "classic1": Rules(width=10, height=20, specials=False),
    "classic2": Rules(),
    "full": Rules(width=10, height=20, specials=False, pentominoes=True),
}
"""The named kinds of game. Any other `Rules` is a custom one."""


class Settings(Struct, frozen=True, kw_only=True):
    """Everything that whoever controls a table chooses for all of it."""

    rules: Rules = Rules()
    games: Annotated[int, Meta(ge=1, le=1000)] = 1
    """How many games one start plays in a row."""
    seed: Seed = 0
    """Repeats a series' pieces and luck; 0 for new ones each time."""
    level_seconds: Annotated[int, Meta(ge=1, le=3600)] = 30
    piece_delay_ms: Annotated[int, Meta(ge=0, le=5000)] = 0
    algo_delay_ms: Annotated[int, Meta(ge=0, le=5000)] = 200
    seats: Annotated[int, Meta(ge=1, le=MAX_PLAYERS)] = MAX_PLAYERS
    start_with: Annotated[int, Meta(ge=0, le=MAX_PLAYERS)] = 0
    """Starts the first game unasked once this many players are ready; 0 for never."""
    bots_allowed: bool = True
    spectators_allowed: bool = True


def fall_interval(level: int) -> float:
    """Return the seconds between a piece's steps down: 1 at level 1, and 0.05 at level 20."""
    return (MAX_LEVEL + 1 - level) / MAX_LEVEL
