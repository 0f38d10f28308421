"""The part of the window where the fields are, at a table and in a replay alike.

Tiling is automatic unless it is switched off or fixed. Then a player who leaves leaves a gap, and
a newcomer takes one; only if there is none does everything move, so that no field is out of view.
"""

from collections.abc import Collection, Sequence

from pygame import Rect, Surface

from anetpy_games import fonts
from t2net.notices import Attacked, Landed, Notice
from t2net.rules import MAX_PLAYERS, Rules
from t2net.views import FieldView
from t2net.window.cards import WINNER, CardPainter
from t2net.window.effects import Effects
from t2net.window.layout import Card, Shape, tile_fields
from t2net.window.preferences import Tiling
from t2net.window.skin import Skin


class Stage:
    def __init__(self, skin: Skin, tiling: Tiling, area: Rect, background: Surface) -> None:
        self.area = area
        self.effects = Effects(skin)
        self._skin = skin
        self._tiling = tiling
        self._background = background
        self._views: Sequence[FieldView] = ()
        self._tiled_for: object = None
        self._painters: dict[int, CardPainter] = {}
        self._gaps: list[CardPainter] = []
        self._banner: tuple[tuple[str, str], Surface] | None = None

    @property
    def cards(self) -> dict[int, Card]:
        return {number: painter.card for number, painter in self._painters.items()}

    def show(self, views: Sequence[FieldView], rules: Rules, seats: int = MAX_PLAYERS) -> None:
        """Set the fields to draw, and tile them if need be."""
        self._views = views
        tiling = self._tiling
        mine = [view.number for view in views if view.is_local and not view.is_bot]
        others = [view.number for view in views if view.number not in mine]
        crowded = tiling.drop_headers and len(views) >= tiling.drop_headers_at
        # A finished game stays in view while the rules for the next one are changed.
        shape = Shape(
            columns=max((len(view.field[0]) for view in views), default=rules.width),
            rows=max((len(view.field) for view in views), default=rules.height),
            inventory=rules.specials or any(view.inventory for view in views),
            header=self._skin.look.header and not crowded,
            ratio=tiling.cell_ratio,
        )
        wanted = (shape, mine, others if tiling.automatic and not tiling.fixed else None)
        if wanted != self._tiled_for or not self._fill_gaps(mine + others):
            self._tiled_for = wanted
            places = max(len(others), seats - len(mine)) if tiling.fixed and views else len(others)
            self._tile(shape, mine, others, places)

    def _tile(self, shape: Shape, mine: list[int], others: list[int], places: int) -> None:
        cards = tile_fields(self.area, shape, len(mine), places, self._tiling)
        self._painters = {}
        self._gaps = [
            CardPainter(self._skin, card, self._background, is_mine=index < len(mine))
            for index, card in enumerate(cards)
        ]
        self._fill_gaps(mine + others)

    def _fill_gaps(self, numbers: list[int]) -> bool:
        """Give every player a place without moving anyone, if that can be done."""
        for number in self._painters.keys() - numbers:
            self._gaps.insert(0, self._painters.pop(number))
        for number in numbers:
            if number not in self._painters and self._gaps:
                self._painters[number] = self._gaps.pop(0)
        return len(self._painters) == len(numbers)

    def animate(self, notice: Notice) -> None:
        if not self._skin.look.effects:
            return
        if isinstance(notice, Landed) and notice.number in self._painters:
            self.effects.landed(notice, self._painters[notice.number].card)
        elif isinstance(notice, Attacked):
            self.effects.attacked(notice, self.cards)

    def draw(self, window: Surface, winners: Collection[int] = ()) -> None:
        under_way = any(view.next_piece is not None for view in self._views)
        for view in self._views:
            stamp = WINNER if view.playing and view.number in winners else _stamp(view, under_way)
            self._painters[view.number].draw(window, view, stamp, self.effects.shake(view.number))
        self.effects.draw(window)

    def announce(self, window: Surface, title: str, detail: str) -> None:
        """Draw a banner in the middle."""
        if not self._banner or self._banner[0] != (title, detail):
            self._banner = (title, detail), self._draw_banner(title, detail)
        banner = self._banner[1]
        window.blit(banner, banner.get_rect(center=self.area.center))

    def _draw_banner(self, title: str, detail: str) -> Surface:
        skin, room = self._skin, self.area.width - 48
        first = fonts.render(title, 26 if room > 400 else 18, skin.ink, bold=True, width=room)
        second = fonts.render(detail, 15 if room > 400 else 12, skin.dim, width=room)
        size = (max(first.width, second.width) + 48, first.height + second.height + 30)
        banner = skin.plate(size, 14)
        banner.blit(first, first.get_rect(midtop=(size[0] // 2, 12)))
        banner.blit(second, second.get_rect(midtop=(size[0] // 2, 14 + first.height)))
        return banner


def _stamp(view: FieldView, under_way: bool) -> str:
    if not view.alive:
        return "OUT"
    if view.quiet:
        return "NO SIGNAL"
    return "NEXT GAME" if under_way and not view.playing else ""


def landing_sound(landed: Landed) -> str:
    if len(landed.rows) >= 2:
        return "bonus" if len(landed.rows) >= 4 else "lines"
    return "piecedown" if landed.dropped else "pieceinplace"
