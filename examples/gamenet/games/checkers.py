"""Chinese Checkers for two, on a star whose holes are numbered from 1 to 121, row by row.

A move is the number of hops, the hole that it starts from, and the hole that each hop lands in.
"""

from collections.abc import Iterator
from itertools import count, pairwise, takewhile
from random import Random

from gamenet.board import MOVE_BYTES, Board, IllegalMove, Outcome, Spot

ROWS = (1, 2, 3, 4, 13, 12, 11, 10, 9, 10, 11, 12, 13, 4, 3, 2, 1)
DIRECTIONS = ((2, 0), (-2, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))
HOMES = (range(1, 11), range(112, 122))
MOST_HOPS = MOVE_BYTES - 2
MOVES_EACH = 200

PLACES = dict(enumerate(((x, y) for y, n in enumerate(ROWS) for x in range(1 - n, n, 2)), 1))
"""Each hole's x, which is 0 down the middle, and y."""
HOLES = {place: hole for hole, place in PLACES.items()}
# The sides of the inner hexagon are 8 from the middle at its widest row, and 1 less each row away.
NEUTRAL = {hole for hole, (x, y) in PLACES.items() if abs(x) + abs(y - 8) > 8}


def _ray(x: int, y: int, dx: int, dy: int) -> tuple[int, ...]:
    return tuple(takewhile(bool, (HOLES.get((x + n * dx, y + n * dy), 0) for n in count(1))))


def _remoteness(x: int, rows_to_go: int) -> int:
    """Squared, so that the demo player brings up its stragglers, and keeps to the middle."""
    return 3 * rows_to_go**2 + x**2


RAYS = {
    hole: [ray for direction in DIRECTIONS if (ray := _ray(*place, *direction))]
    for hole, place in PLACES.items()
}
NEIGHBOURS = {hole: [ray[0] for ray in rays] for hole, rays in RAYS.items()}
REMOTENESS = (
    {hole: _remoteness(x, len(ROWS) - 1 - y) for hole, (x, y) in PLACES.items()},
    {hole: _remoteness(x, y) for hole, (x, y) in PLACES.items()},
)


def encode(path: tuple[int, ...]) -> bytes:
    """The move that takes a marble along `path`."""
    return bytes([len(path) - 1, *path])


def decode(move: bytes) -> tuple[int, ...]:
    """The holes that a move visits. A count of 0 means a step; bytes past the end are ignored."""
    hops = max(move[0], 1) if move else 1
    if hops > MOST_HOPS:
        raise IllegalMove(f"{hops} hops are more than the {MOST_HOPS} that a message holds")
    path = tuple(move[1 : hops + 2])
    if len(path) <= hops:
        raise IllegalMove(f"it has {len(move)} bytes, and needs {hops + 2}")
    if strays := [hole for hole in path if hole not in PLACES]:
        raise IllegalMove(f"there is no hole {strays[0]}")
    return path


def jumps(start: int, taken: set[int]) -> list[int]:
    """Where one jump can land: as far beyond the first marble in a line as that is from `start`."""
    landings = []
    for ray in RAYS[start]:
        for gap, hole in enumerate(ray):
            if hole in taken:
                if 2 * gap + 1 < len(ray) and taken.isdisjoint(ray[gap + 1 : 2 * gap + 2]):
                    landings.append(ray[2 * gap + 1])
                break
    return landings


class Checkers(Board):
    title = "Chinese Checkers"

    def __init__(self) -> None:
        self.marbles = (set(HOMES[0]), set(HOMES[1]))
        self._moves = 0
        self._last: tuple[int, ...] = ()
        self._finished: set[int] = set()

    def play(self, move: bytes) -> bytes:
        path = decode(move)
        self._check(path, may_jump=move[0] > 0)
        self.marbles[self.turn].remove(path[0])
        self.marbles[self.turn].add(path[-1])
        self._last = path
        self._moves += 1
        self.turn = 1 - self.turn
        self.outcome = self._judge()
        return encode(path)

    def paths(self) -> Iterator[tuple[int, ...]]:
        """Every legal move for `turn`: one shortest path from each marble to each destination."""
        everything = self.marbles[0] | self.marbles[1]
        for start in sorted(self.marbles[self.turn]):
            taken = everything - {start}
            for hole in NEIGHBOURS[start]:
                if hole not in taken and hole not in NEUTRAL:
                    yield start, hole
            seen = {start}
            chains: list[tuple[int, ...]] = [(start,)]
            for chain in chains:
                for hole in jumps(chain[-1], taken):
                    if hole not in seen:
                        seen.add(hole)
                        chains.append((*chain, hole))
                        if hole not in NEUTRAL:
                            yield chains[-1]

    def view(self) -> list[Spot]:
        owners = {hole: side for side in (0, 1) for hole in self.marbles[side]}
        return [
            Spot(x, y, owners.get(hole), hole in self._last, hole in NEUTRAL)
            for hole, (x, y) in PLACES.items()
        ]

    def suggest(self, luck: Random) -> bytes:
        """Take the move that gains the most ground, give or take a little."""
        far = REMOTENESS[self.turn]
        return encode(max(self.paths(), key=lambda p: far[p[0]] - far[p[-1]] + 16 * luck.random()))

    def _check(self, path: tuple[int, ...], *, may_jump: bool) -> None:
        start, end = path[0], path[-1]
        if start not in self.marbles[self.turn]:
            raise IllegalMove(f"it has no marble in hole {start}")
        if end == start:
            raise IllegalMove("the marble ends where it began")
        if end in NEUTRAL:
            raise IllegalMove(f"hole {end} is in a neutral corner")
        taken = (self.marbles[0] | self.marbles[1]) - {start}
        if end in taken:
            raise IllegalMove(f"hole {end} is taken")
        if len(path) == 2 and end in NEIGHBOURS[start]:
            return
        if not may_jump:
            raise IllegalMove(f"{start} to {end} is no step, and the move counts no jumps")
        for here, there in pairwise(path):
            if there not in jumps(here, taken):
                raise IllegalMove(f"{here} to {there} is no jump")

    def _judge(self) -> Outcome | None:
        self._finished.update(side for side in (0, 1) if self._has_arrived(side))
        is_stuck = next(self.paths(), None) is None
        if self._finished == {0} and self.turn == 1 and not is_stuck:
            return None  # The second side has had one move fewer, and may still draw.
        if len(self._finished) == 1:
            return Outcome.won_by(*self._finished)
        if self._finished or is_stuck or self._moves == 2 * MOVES_EACH:
            return Outcome.DRAW
        return None

    def _has_arrived(self, side: int) -> bool:
        """The opponent's marbles help to fill the target, so that staying home blocks nobody."""
        target, own, other = HOMES[1 - side], self.marbles[side], self.marbles[1 - side]
        return not own.isdisjoint(target) and (own | other).issuperset(target)
