"""The host's side of the rules: it checks what players ask for, and does what time brings.

Every change goes through `World.apply` and into `actions`, for the host to send.
"""

import math
from collections import deque

from kamikaze.world import STEP_SECONDS, Action, Cell, Tile, Verb, World, distance

CRUMBLING_SHARE = 1 / 3
"""For this last part of a game the ground gives way, from the edge in, so that it must end."""
CRACK_SECONDS = 1.5
BURST_SECONDS = 0.75
"""Steps that the network held up may come in a bunch: at most this many seconds' worth."""


class Referee:
    def __init__(self, world: World, seconds: int) -> None:
        self.world = world
        self.actions: list[Action] = []
        self._now = 0.0
        self._stepped: dict[int, float] = {}
        self._crumbling = _crumbling(world, seconds)

    @property
    def is_over(self) -> bool:
        return len(self.world.survivors) <= 1

    def request(self, seat: int, action: Action, now: float) -> bool:
        """Carry out a player's action, if it is allowed."""
        self._now = now
        if now < 0 or not self.world.seats[seat].lives or not self._allows(seat, action):
            return False
        self._do(action.verb, action.at, seat if action.verb is Verb.PLAYER_MOVE else 0)
        self._settle(seat)
        return True

    def advance(self, now: float) -> None:
        self._now = now
        for cell, time in list(self.world.fuses.items()):
            if time <= now:
                self._explode(cell)
        while self._crumbling and self._crumbling[0][0] <= now:
            self._crumble(*self._crumbling.popleft()[1:])
        for seat in self.world.survivors:
            self._settle(seat)

    def _allows(self, seat: int, action: Action) -> bool:
        at = self.world.seats[seat].at
        if action.verb is Verb.BOMB_PLACED:
            return action.at == at and self.world.can_bomb(seat, at)
        return (
            action.verb is Verb.PLAYER_MOVE
            and action.op == seat
            and self.world.can_step(seat, at, action.at)
            and self._spend_step(seat)
        )

    def _spend_step(self, seat: int) -> bool:
        start = max(self._stepped.get(seat, -math.inf), self._now - BURST_SECONDS)
        if start > self._now:
            return False
        self._stepped[seat] = start + STEP_SECONDS
        return True

    def _do(self, verb: Verb, at: Cell, op: int = 0) -> None:
        self.actions.append(Action(verb, op, at))
        self.world.apply(self.actions[-1], self._now)

    def _explode(self, first: Cell) -> None:
        world, chain = self.world, [first]
        for bomb in chain:
            if bomb not in world.fuses:
                continue
            burnt = list(world.blast(bomb, world.items[bomb].reach))
            self._do(Verb.BOMB_EXPLODED, bomb)
            for cell in burnt:
                if cell in world.fuses:
                    chain.append(cell)
                elif world.tile(cell) is Tile.WOOD:
                    self._do(Verb.GROUND_DAMAGE, cell)
                elif cell in world.items:
                    self._do(Verb.ITEM_ERASE, cell)

    def _crumble(self, cell: Cell, into: Tile) -> None:
        while self.world.tile(cell) not in (into, Tile.HOLE):
            self._do(Verb.GROUND_DAMAGE, cell)
        if into is Tile.HOLE and cell in self.world.items and cell not in self.world.fuses:
            self._do(Verb.ITEM_ERASE, cell)

    def _settle(self, seat: int) -> None:
        """Do to a player what the cell under them does."""
        world, now = self.world, self._now
        at = world.seats[seat].at
        if at in world.items and at not in world.fuses:
            self._do(Verb.ITEM_ERASE, at)
        if world.tile(at) is Tile.HOLE:
            climbs_out = world.seats[seat].lives > 1
            self._do(Verb.PLAYER_DAMAGE, self._nearest_floor(at) if climbs_out else at, seat)
        elif world.is_burning(at, now) and world.shields.get(seat, now) <= now:
            self._do(Verb.PLAYER_DAMAGE, at, seat)

    def _nearest_floor(self, hole: Cell) -> Cell:
        world = self.world
        free = (
            cell
            for cell, tile in world.tiles.items()
            if tile is Tile.FLOOR and cell not in world.items and world.occupant(cell) is None
        )
        return min(free, key=lambda cell: distance(cell, hole), default=hole)


def _crumbling(world: World, seconds: int) -> deque[tuple[float, Cell, Tile]]:
    """When each cell cracks, and when it falls: in a spiral, from the edge."""

    def place_in_spiral(cell: Cell) -> tuple[int, float]:
        x, y = cell
        ring = min(x, y, world.width - 1 - x, world.height - 1 - y)
        return ring, math.atan2(y - world.height / 2, x - world.width / 2)

    ground = [cell for cell, tile in world.tiles.items() if tile is not Tile.STONE]
    start = seconds * (1 - CRUMBLING_SHARE)
    pace = (seconds - CRACK_SECONDS - start) / max(1, len(ground))
    return deque(
        sorted(
            (start + index * pace + delay, cell, into)
            for index, cell in enumerate(sorted(ground, key=place_in_spiral))
            for delay, into in ((0, Tile.CRACKED), (CRACK_SECONDS, Tile.HOLE))
        )
    )
