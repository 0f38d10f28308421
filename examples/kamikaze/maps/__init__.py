"""Maps are text: a row a line, and a character a cell. Empty lines and `;` comments are skipped."""

from pathlib import Path
from random import Random

from msgspec import Struct

from anetpy import ConfigError, files
from kamikaze.world import MOST_SEATS, Cell, Grid, Item, ItemKind, Tile, World

WIDEST, TALLEST = 40, 30
TILES = {"#": Tile.STONE, ".": Tile.FLOOR, "+": Tile.WOOD, "O": Tile.HOLE}
ITEMS = {"B": ItemKind.BOMB, "L": ItemKind.LIFE}
STARTS = [str(seat + 1) for seat in range(MOST_SEATS)]
LEGEND = "# stone, . floor, + wood, O hole, B bomb, L life, or a start from 1 to 8"
UNDER_WOOD = {ItemKind.BOMB: 0.22, ItemKind.LIFE: 0.03, None: 0.75}


class Map(Struct, frozen=True):
    name: str
    grid: Grid
    starts: list[Cell]
    items: list[Item]

    def build(self, rng: Random) -> World:
        """Make a world with nobody in it, and hide items under some of its wood."""
        world = World(self.grid)
        wood = [cell for cell, tile in world.tiles.items() if tile is Tile.WOOD]
        kinds = rng.choices(list(UNDER_WOOD), list(UNDER_WOOD.values()), k=len(wood))
        hidden = [Item(kind, at) for kind, at in zip(kinds, wood, strict=True) if kind is not None]
        world.items = {item.at: item for item in self.items + hidden}
        return world


def built_in() -> list[Map]:
    return [load(path) for path in sorted(Path(__file__).parent.glob("*.txt"))]


def load(path: Path) -> Map:
    text = files.read_text(path)
    try:
        return parse(path.stem, text)
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None


def parse(name: str, text: str) -> Map:
    rows = _rows(text)
    marks = [(mark, (x, y)) for y, row in enumerate(rows) for x, mark in enumerate(row)]
    starts = sorted((mark, cell) for mark, cell in marks if mark in STARTS)
    if len(starts) < 2 or len(dict(starts)) < len(starts):
        raise ValueError("a map needs two or more starts, marked 1 to 8, and each number once")
    return Map(
        name,
        [[TILES.get(mark, Tile.FLOOR) for mark in row] for row in rows],
        [cell for _, cell in starts],
        [Item(ITEMS[mark], cell) for mark, cell in marks if mark in ITEMS],
    )


def _rows(text: str) -> list[str]:
    rows: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (row := line.partition(";")[0].strip().upper()):
            continue
        if len(row) > WIDEST or len(rows) == TALLEST:
            raise ValueError(f"line {number}: a map is at most {WIDEST} wide and {TALLEST} tall")
        if strange := [mark for mark in row if mark not in (*TILES, *ITEMS, *STARTS)]:
            raise ValueError(
                f"line {number}: {strange[0]!r} is not one of {LEGEND}; a comment starts with ;"
            )
        if rows and len(row) != len(rows[0]):
            raise ValueError(f"line {number}: has {len(row)} cells; the first has {len(rows[0])}")
        rows.append(row)
    return rows
