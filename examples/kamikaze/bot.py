"""A bot. It sees only a world, so it can hold a seat on the host or play from a client."""

from collections.abc import Collection, Iterator
from random import Random

from kamikaze.world import Action, Cell, Tile, Verb, World, distance, neighbours

THINK_SECONDS = 0.2
LONGEST_ESCAPE = 6
DAWDLING = 0.15
"""The share of turns in which it does nothing, which gives people a chance."""


class Bot:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._next_turn = 0.0

    def act(self, world: World, seat: int, at: Cell, now: float) -> Action | None:
        if now < self._next_turn:
            return None
        self._next_turn = now + THINK_SECONDS
        if self._rng.random() < DAWDLING:
            return None
        survey = _Survey(world, seat, at, now, self._rng)
        if survey.is_worth_a_bomb():
            return Action(Verb.BOMB_PLACED, 0, at)
        step = survey.best_step()
        return None if step == at else Action(Verb.PLAYER_MOVE, seat, step)


class _Survey:
    """One look around."""

    def __init__(self, world: World, seat: int, at: Cell, now: float, rng: Random) -> None:
        self._world, self._seat, self._at, self._now, self._rng = world, seat, at, now, rng
        self._rivals = {world.seats[other].at for other in world.survivors if other != seat}
        self._danger = {cell for cell, tile in world.tiles.items() if tile is Tile.CRACKED}
        self._is_crumbling = bool(self._danger)
        for bomb in world.fuses:
            self._danger.update(world.blast(bomb, world.items[bomb].reach))

    def is_worth_a_bomb(self) -> bool:
        world = self._world
        if not world.can_bomb(self._seat, self._at):
            return False
        burnt = set(world.blast(self._at, world.seats[self._seat].reach))
        breaks_wood = any(world.tile(cell) is Tile.WOOD for cell in burnt - self._danger)
        if not (burnt & self._rivals or (breaks_wood and self._at not in self._danger)):
            return False
        unsafe = self._danger | burnt
        return any(c not in unsafe for c, _, steps in self._walk(()) if steps <= LONGEST_ESCAPE)

    def best_step(self) -> Cell:
        if self._at in self._danger:
            ways_out = (first for cell, first, _ in self._walk(()) if cell not in self._danger)
            return next(ways_out, self._at)
        return min(self._walk(self._danger), key=lambda way: self._cost(way[0], way[2]))[1]

    def _cost(self, cell: Cell, steps: int) -> float:
        world = self._world
        if self._is_crumbling:
            return distance(cell, (world.width // 2, world.height // 2)) + steps / 10
        if cell in world.items:
            return steps - 20
        if steps and any(world.tile(each) is Tile.WOOD for each in neighbours(cell)):
            return steps
        to_rival = min((distance(cell, rival) for rival in self._rivals), default=0)
        return steps / 2 + 3 * to_rival

    def _walk(self, avoid: Collection[Cell]) -> Iterator[tuple[Cell, Cell, int]]:
        """Yield each cell within reach, nearest first, with the first step and the distance."""
        world = self._world
        seen = {self._at, *avoid, *world.fuses, *self._rivals}
        frontier = [(self._at, self._at, 0)]
        for cell, first, steps in frontier:
            yield cell, first, steps
            for following in neighbours(cell) if steps else self._rng.sample(neighbours(cell), 4):
                is_ground = world.tile(following) in (Tile.FLOOR, Tile.CRACKED)
                if is_ground and not (following in seen or world.is_burning(following, self._now)):
                    seen.add(following)
                    frontier.append((following, first if steps else following, steps + 1))
