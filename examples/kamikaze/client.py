"""A player's side of the dialogue: a copy of the host's world, and moves that run ahead of it.

It does no I/O, and leaves what to send in `outbox`. The host answers each move with one, so the
player's place is the host's, plus those unanswered moves that the host can be expected to allow.
"""

import math
from collections import deque
from typing import Any

from msgspec import Struct

from kamikaze import protocol as p
from kamikaze.protocol import Phase
from kamikaze.world import NOBODY, STEP_SECONDS, Action, Cell, Tile, Verb, World

MOST_STEPS_AHEAD = 8
FRAME_SLACK = 0.03
"""A step that is this late does not delay the next, so the pace is the same at any frame rate."""


class Outcome(Struct, frozen=True):
    """A finished game: its world as this client last saw it, and the winning seat, if any."""

    world: World
    winner: int | None

    def summary(self) -> dict[str, Any]:
        seats = self.world.seats
        return {
            "winner": None if self.winner is None else seats[self.winner].name,
            "players": [{"name": each.name, "lives": each.lives, "at": each.at} for each in seats],
            "wood_left": list(self.world.tiles.values()).count(Tile.WOOD),
        }


class Client:
    def __init__(self) -> None:
        self.outbox: list[Struct] = []
        self.player: int | None = None
        self.clock = 0.0
        self.state = p.State()
        self.world = World([[Tile.FLOOR]])
        self.outcome: Outcome | None = None
        """The last game's."""
        self._unanswered: deque[Cell] = deque()
        self._next_step = -math.inf

    @property
    def now(self) -> float:
        return self.state.elapsed(self.clock)

    @property
    def seat(self) -> int | None:
        return None if self.player is None else self.world.seat_of(self.player)

    @property
    def is_choosing(self) -> bool:
        return self.state.phase is Phase.MAP and self.state.chooser == self.player

    @property
    def can_act(self) -> bool:
        is_on = self.state.phase is Phase.PLAYING and self.now >= 0
        return is_on and self.seat in self.world.survivors

    def place(self, seat: int) -> Cell:
        """Where to show a player."""
        at = self.world.seats[seat].at
        if seat == self.seat and self.can_act:
            for step in self._unanswered:
                if self.world.can_step(seat, at, step):
                    at = step
        return at

    def choose(self, map: int, bots: int, intent: p.Intent) -> None:
        self.outbox.append(p.Choice(map, bots, intent))

    def move(self, to: Cell) -> bool:
        """Step to a cell, if it is time for a step and the way looks free."""
        seat = self.seat
        if seat is None or not self.can_act or self.clock < self._next_step:
            return False
        is_free = self.world.can_step(seat, self.place(seat), to)
        if not is_free or len(self._unanswered) >= MOST_STEPS_AHEAD:
            return False
        self._next_step = max(self._next_step, self.clock - FRAME_SLACK) + STEP_SECONDS
        self._unanswered.append(to)
        self.outbox.append(Action(Verb.PLAYER_MOVE, seat, to))
        return True

    def bomb(self) -> None:
        if self.seat is not None and self.can_act:
            self.outbox.append(Action(Verb.BOMB_PLACED, 0, self.place(self.seat)))

    def receive(self, message: Struct) -> None:
        """Raises ProtocolError if the host is to be listened to no more."""
        match message:
            case p.Table(grid):
                self.world = World(grid)
                self._unanswered.clear()
            case p.Players(seats) if self.world.can_seat(seats):
                self.world.seats = seats
            case p.Items(items) if all(item.at in self.world.tiles for item in items):
                for item in items:
                    self.world.put(item, self.now)
            case p.AskReady():
                self.outbox.append(p.Ready())
            case Action():
                self._apply(message)
            case p.GameOver(winner) if NOBODY <= winner < len(self.world.seats):
                self.outcome = Outcome(self.world, None if winner == NOBODY else winner)
            case p.State() if 0 <= message.map < len(message.maps):
                self.state = message
            case _:
                raise p.ProtocolError(f"an impossible {type(message).__name__} message")

    def _apply(self, action: Action) -> None:
        try:
            self.world.apply(action, self.now)
        except LookupError:
            raise p.ProtocolError(f"an impossible {action}") from None
        if action.verb is Verb.PLAYER_MOVE and action.op == self.seat and self._unanswered:
            self._unanswered.popleft()


def glide(shown: tuple[float, float], target: Cell, seconds: float) -> tuple[float, float]:
    """Move a figure towards its place: at walking pace, or faster if it was shown far off."""
    gap = math.dist(shown, target)
    share = min(1.0, max(1.0, gap) * seconds / STEP_SECONDS / gap) if gap else 1.0
    return shown[0] + (target[0] - shown[0]) * share, shown[1] + (target[1] - shown[1]) * share
