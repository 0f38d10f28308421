"""The arena, and what each of the six actions does to it.

Nothing else changes a world, so the host's and each client's stay equal. Times are seconds since
the game began; they are the one thing that differs, by the way from the host.
"""

from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

MOST_SEATS = 8
NOBODY = -1
_MOST_COUNTED = 1_000_000
STEP_SECONDS = 0.15
FUSE_SECONDS = 3.0
FLAME_SECONDS = 0.5
SHIELD_SECONDS = 1.5
"""How long flames spare a player who has just lost a life."""

Cell = tuple[int, int]
DIRECTIONS = UP, DOWN, LEFT, RIGHT = (0, -1), (0, 1), (-1, 0), (1, 0)


class Tile(IntEnum):
    FLOOR = 0
    STONE = 1
    WOOD = 2
    HOLE = 3
    CRACKED = 4


Grid = list[list[Tile]]

DAMAGED = {Tile.WOOD: Tile.FLOOR, Tile.FLOOR: Tile.CRACKED, Tile.CRACKED: Tile.HOLE}
WALLS = (Tile.STONE, Tile.WOOD)


class ItemKind(IntEnum):
    BOMB = 0
    LIFE = 1


class Item(Struct, frozen=True):
    """Something on the ground, or under wood. A bomb with a `reach` is lit."""

    kind: ItemKind
    at: Cell
    reach: int = 0
    seat: int = NOBODY


class SeatKind(IntEnum):
    PERSON = 0
    BOT = 1


class Seat(Struct):
    kind: SeatKind
    at: Cell
    name: str
    player: int = NOBODY
    lives: int = 1
    bombs: int = 3
    reach: int = 1


class Verb(IntEnum):
    BOMB_PLACED = 0
    BOMB_EXPLODED = 1
    PLAYER_MOVE = 2
    PLAYER_DAMAGE = 3
    ITEM_ERASE = 4
    GROUND_DAMAGE = 5


class Action(Struct, frozen=True):
    verb: Verb
    op: int
    """The seat, for a move or a lost life; otherwise 0."""
    at: Cell


def beside(cell: Cell, direction: Cell) -> Cell:
    return cell[0] + direction[0], cell[1] + direction[1]


def neighbours(cell: Cell) -> list[Cell]:
    return [beside(cell, direction) for direction in DIRECTIONS]


def distance(one: Cell, other: Cell) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


class World:
    def __init__(self, grid: Grid) -> None:
        self.width, self.height = len(grid[0]), len(grid)
        self.tiles = {(x, y): tile for y, row in enumerate(grid) for x, tile in enumerate(row)}
        self.seats: list[Seat] = []
        self.items: dict[Cell, Item] = {}
        # Until when each of these lasts:
        self.fuses: dict[Cell, float] = {}
        self.flames: dict[Cell, float] = {}
        self.shields: dict[int, float] = {}

    @property
    def grid(self) -> Grid:
        return [[self.tiles[x, y] for x in range(self.width)] for y in range(self.height)]

    @property
    def survivors(self) -> list[int]:
        return [number for number, seat in enumerate(self.seats) if seat.lives]

    def tile(self, cell: Cell) -> Tile:
        return self.tiles.get(cell, Tile.STONE)

    def seat_of(self, player: int) -> int | None:
        return next((n for n, seat in enumerate(self.seats) if seat.player == player), None)

    def occupant(self, cell: Cell) -> int | None:
        return next((n for n in self.survivors if self.seats[n].at == cell), None)

    def is_burning(self, cell: Cell, now: float) -> bool:
        return cell in self.flames and now < self.flames[cell]

    def can_step(self, seat: int, start: Cell, end: Cell) -> bool:
        """Walls, lit bombs and other players are in the way. A hole is not."""
        return (
            distance(start, end) == 1
            and self.tile(end) not in WALLS
            and end not in self.fuses
            and self.occupant(end) in (None, seat)
        )

    def can_seat(self, seats: list[Seat]) -> bool:
        """Whether a list from the host could be this world's: its seats are laid only once."""
        count_fits = len(seats) == len(self.seats) if self.seats else len(seats) <= MOST_SEATS
        return count_fits and all(
            seat.at in self.tiles
            and all(0 <= each <= _MOST_COUNTED for each in (seat.lives, seat.bombs, seat.reach))
            for seat in seats
        )

    def can_bomb(self, seat: int, cell: Cell) -> bool:
        lit = sum(item.seat == seat for item in self.items.values())
        return cell not in self.items and lit < self.seats[seat].bombs

    def blast(self, centre: Cell, reach: int) -> Iterator[Cell]:
        """The cross that a bomb burns. Stone stops it, and so does the first wood that it takes."""
        yield centre
        for direction in DIRECTIONS:
            cell = centre
            for _ in range(reach):
                cell = beside(cell, direction)
                if self.tile(cell) is not Tile.STONE:
                    yield cell
                if self.tile(cell) in WALLS:
                    break

    def put(self, item: Item, now: float) -> None:
        self.items[item.at] = item
        if item.reach:
            self.fuses[item.at] = now + FUSE_SECONDS

    def apply(self, action: Action, now: float) -> None:
        """Carry an action out. Raises LookupError if it names something that is not there."""
        at = action.at
        if at not in self.tiles:
            raise LookupError(at)
        if action.verb in (Verb.PLAYER_MOVE, Verb.PLAYER_DAMAGE) and action.op < 0:
            raise LookupError(action.op)
        match action.verb:
            case Verb.BOMB_PLACED:
                if (seat := self.occupant(at)) is None:
                    raise LookupError(at)
                self.put(Item(ItemKind.BOMB, at, self.seats[seat].reach, seat), now)
            case Verb.BOMB_EXPLODED:
                del self.fuses[at]
                burnt = self.blast(at, self.items.pop(at).reach)
                self.flames.update(dict.fromkeys(burnt, now + FLAME_SECONDS))
            case Verb.PLAYER_MOVE:
                self.seats[action.op].at = at
            case Verb.PLAYER_DAMAGE:
                self.seats[action.op].at = at
                self.seats[action.op].lives -= 1
                self.shields[action.op] = now + SHIELD_SECONDS
            case Verb.ITEM_ERASE:
                self.fuses.pop(at, None)
                self._take(self.items.pop(at))
            case Verb.GROUND_DAMAGE:
                self.tiles[at] = DAMAGED[self.tiles[at]]

    def _take(self, item: Item) -> None:
        """An item that goes from under a player's feet was picked up."""
        if (number := self.occupant(item.at)) is None:
            return
        seat = self.seats[number]
        if item.kind is ItemKind.LIFE:
            seat.lives += 1
        else:
            seat.bombs += 1
            seat.reach += 1
