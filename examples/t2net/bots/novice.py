"""A weak bot, for a first opponent."""

from random import Random

from t2net.bots.interface import Action, Bot, BotInfo, PlaySpecial, View
from t2net.bots.steering import Route
from t2net.rules import EMPTY, PIECES, Falling, Field, Special

HELPFUL = (Special.CLEAR_LINE, Special.GRAVITY, Special.NEW_FIELD)
GAP_COST = 6
SLOPPINESS = 5
"""The most that chance adds to a place's merit, where a row lower is worth about 4."""


class Novice(Bot):
    info = BotInfo(
        "novice",
        author="anetpy",
        description="Lays each piece low, makes mistakes, and plays specials as they come.",
    )

    def start(self) -> None:
        self._luck = Random(f"{self.setup.seed} {self.setup.player}")
        self._serial = -1

    def act(self, view: View) -> Action:
        if view.serial != self._serial:
            self._serial = view.serial
            self._route = Route(self._choose(view))
        if view.inventory:
            return PlaySpecial(self._target(view))
        return self._route.next_move(view.x, view.rotation)

    def _choose(self, view: View) -> Falling:
        starts = [
            Falling(view.piece, x, view.y, rotation)
            for rotation in range(len(PIECES[view.piece].rotations))
            for x in range(self.setup.width)
        ]
        return max(
            (start.dropped(view.field) for start in starts if start.fits(view.field)),
            key=lambda place: _merit(place, view.field) + self._luck.uniform(0, SLOPPINESS),
            default=view.falling,
        )

    def _target(self, view: View) -> int:
        opponents = [player for player in view.alive if player not in self.setup.friends]
        if view.inventory[0] in HELPFUL or not opponents:
            return self.setup.player
        return self._luck.choice(opponents)


def _merit(place: Falling, field: Field) -> int:
    cells = place.cells()
    below = [(x, y + 1) for x, y in cells if (x, y + 1) not in cells and 0 <= y + 1 < len(field)]
    return sum(y for _, y in cells) - GAP_COST * sum(field[y][x] == EMPTY for x, y in below)
