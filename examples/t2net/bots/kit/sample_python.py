"""A T2net bot in Python. Try it with `t2net rate sample_python.py`."""

from itertools import pairwise

from t2net.bots import Action, Bot, BotInfo, Discard, Move, PlaySpecial, Result, Say, Special, View
from t2net.rules import EMPTY, PIECES, Falling, Field, stack_height

HELPFUL = (Special.CLEAR_LINE, Special.GRAVITY, Special.NEW_FIELD)


class Sample(Bot):
    info = BotInfo(
        "Sample Python",
        author="anetpy",
        description="Keeps its stack low and flat. Param turns its chat off or on.",
        version="1.0",
    )
    chatty = True

    def configure(self) -> None:
        self.chatty = not self.chatty

    def start(self) -> None:
        self.planned_for = -1

    def act(self, view: View) -> Action:
        if view.inventory:
            return self.use_special(view)
        if view.serial != self.planned_for:
            self.planned_for = view.serial
            self.goal = min(
                landings(view), key=lambda piece: cost(piece, view.field), default=view.falling
            )
        if view.rotation != self.goal.rotation:
            return Move.ROTATE_RIGHT
        if view.x != self.goal.x:
            return Move.LEFT if self.goal.x < view.x else Move.RIGHT
        return Move.DROP

    def use_special(self, view: View) -> Action:
        """Helpful specials are for itself, and the rest for the opponent closest to losing."""
        if view.inventory[0] in HELPFUL:
            return PlaySpecial(self.setup.player)
        opponents = [player for player in view.alive if player not in self.setup.friends]
        if not opponents:
            return Discard()
        return PlaySpecial(max(opponents, key=lambda player: stack_height(view.fields[player])))

    def end(self, result: Result) -> Say | None:
        lines = result.lines[self.setup.player]
        return Say(f"Good game! I cleared {lines} lines.") if self.chatty else None


def landings(view: View) -> list[Falling]:
    """List where the piece would land, from each column and in each rotation."""
    starts = [
        Falling(view.piece, x, view.y, rotation)
        for rotation in range(len(PIECES[view.piece].rotations))
        for x in range(len(view.field[0]))
    ]
    return [start.dropped(view.field) for start in starts if start.fits(view.field)]


def cost(piece: Falling, field: Field) -> int:
    """Say how bad it is to lay a piece here: high up, over holes, or beside a cliff."""
    columns = [bytearray(column) for column in zip(*field, strict=True)]
    for x, y in piece.cells():
        columns[x][max(0, y)] = piece.colour
    stacks = [column.lstrip(bytes([EMPTY])) for column in columns]
    altitude = sum(len(field) - y for _, y in piece.cells())
    cliffs = sum(abs(len(left) - len(right)) for left, right in pairwise(stacks))
    return altitude + cliffs + 8 * sum(stack.count(EMPTY) for stack in stacks)
