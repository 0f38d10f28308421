"""Tiling: where the panels and the fields go in a window of any size. Nothing here draws."""

from collections.abc import Collection
from math import ceil

from msgspec import Struct
from pygame import Rect

from t2net.window.preferences import Tiling

GAP = 8
LARGEST_CELL = 96
MIN_PANEL = (210, 110)
PANEL_WEIGHTS = {"teams": 5.8, "actions": 3, "chat": 5}


class Shape(Struct, frozen=True):
    """What a field's card holds, which gives its size for any height of cell."""

    columns: int
    rows: int
    inventory: bool = True
    header: bool = True
    ratio: int = 100

    def card(self, cell: int, x: int = 0, y: int = 0) -> Card:
        across = max(1, cell * self.ratio // 100)
        edge = cell // 4
        title = Rect(edge, 0, 0, min(3 * cell, max(20, cell * 3 // 2)))
        header = Rect(edge, title.bottom, 0, cell * 5 // 2 if self.header else 0)
        well = Rect(
            edge, header.bottom + edge * self.header, self.columns * across, self.rows * cell
        )
        inventory = Rect(well.right + edge, well.top, across * self.inventory, well.height)
        width = inventory.right + edge * self.inventory
        title.width = header.width = width - 2 * edge
        rect = Rect(x, y, width, well.bottom + edge)
        return Card(rect, (across, cell), title, header, well, inventory)


class Card(Struct, frozen=True):
    """A field's place in the window. Its parts are measured from its own corner."""

    rect: Rect
    cell: tuple[int, int]
    title: Rect
    header: Rect
    well: Rect
    inventory: Rect

    @property
    def well_in_window(self) -> Rect:
        return self.well.move(self.rect.topleft)

    @property
    def button(self) -> Rect:
        """Where, in the window, the button that hides the field goes."""
        side = min(22, self.title.height - 2)
        return Rect(0, 0, side, side).move_to(midright=self.title.move(self.rect.topleft).midright)

    def square(self, x: int, y: int) -> Rect:
        """Return where a cell of the field is in the window."""
        left, top = self.well_in_window.topleft
        return Rect((left + x * self.cell[0], top + y * self.cell[1]), self.cell)


def tile_panels(area: Rect, shown: Collection[str], tiling: Tiling) -> tuple[dict[str, Rect], Rect]:
    """Share out strips at the left and the bottom. Return the panels, and the room for fields."""
    wishes = {
        "teams": ("left", 0),
        "actions": (tiling.actions_side, tiling.actions_percent),
        "chat": (tiling.chat_side, tiling.chat_percent),
    }
    places: dict[str, Rect] = {}
    room = area.copy()
    for axis, side in enumerate(("left", "bottom")):
        names = [name for name in wishes if name in shown and wishes[name][0] == side]
        if not names:
            continue
        wanted = area.size[axis] * max(wishes[name][1] for name in names) // 100
        depth = min(max(wanted, MIN_PANEL[axis]), area.size[axis] // 2)
        if side == "left":
            strip = Rect(room.topleft, (depth, room.height))
            room = Rect(strip.right + GAP, room.top, room.width - depth - GAP, room.height)
        else:
            strip = Rect(room.left, room.bottom - depth, room.width, depth)
            room.height -= depth + GAP
        places |= _share(strip, names, axis=1 - axis)
    return places, room


def _share(strip: Rect, names: list[str], axis: int) -> dict[str, Rect]:
    unit = (strip.size[axis] + GAP) / sum(PANEL_WEIGHTS[name] for name in names)
    places, start = {}, float(strip[axis])
    for name in names:
        place = places[name] = strip.copy()
        end = start + unit * PANEL_WEIGHTS[name]
        place[axis], place[axis + 2] = round(start), round(end) - round(start) - GAP
        start = end
    return places


def tile_fields(area: Rect, shape: Shape, local: int, remote: int, tiling: Tiling) -> list[Card]:
    """Place the local players' cards, then the others, as large as they can be."""
    even = _grid(area, shape, local + remote)
    if not (local and remote):
        return even
    if tiling.fixed:
        width = area.width * tiling.local_percent // 100
        left, right = Rect(area.topleft, (width, area.height)), _beside(area, width)
        if _fit(left, shape, local)[0] and _fit(right, shape, remote)[0]:
            return _grid(left, shape, local) + _grid(right, shape, remote)
        return even
    # Local fields grow for as long as the others keep this much of their size.
    least = 0.7 if tiling.shrink_local else 0.4
    for cell in range(_fit(area, shape, local)[0], even[0].cell[1] * 9 // 8, -1):
        size = shape.card(cell).rect
        width = local * (size.width + GAP) - GAP
        rest = _beside(area, width)
        if size.height <= area.height and _fit(rest, shape, remote)[0] >= max(2, cell * least):
            mine = _grid(Rect(area.topleft, (width, area.height)), shape, local, cell)
            return _closed_up(mine + _grid(rest, shape, remote, cell), local)
    return even


def _beside(area: Rect, width: int) -> Rect:
    return Rect(area.left + width + GAP, area.top, area.width - width - GAP, area.height)


def _gap(cell: int) -> int:
    """The room between cards, which the tiniest cannot spare."""
    return min(GAP, 2 * cell)


def _fit(area: Rect, shape: Shape, count: int, largest: int = LARGEST_CELL) -> tuple[int, int]:
    """Return the largest cell at which `count` cards fit, or 0, and how many stand in a row."""
    for cell in range(min(largest, area.height // shape.rows), 0, -1):
        size, gap = shape.card(cell).rect, _gap(cell)
        across = min(count, (area.width + gap) // (size.width + gap))
        if across > 0 and (rows := ceil(count / across)) * (size.height + gap) - gap <= area.height:
            return cell, ceil(count / rows)
    return 0, count


def _grid(area: Rect, shape: Shape, count: int, largest: int = LARGEST_CELL) -> list[Card]:
    if not count:
        return []
    cell, across = _fit(area, shape, count, largest)
    cell = max(1, cell)
    gap = _gap(cell)
    width, height = shape.card(cell).rect.inflate(gap, gap).size
    left = area.centerx - (across * width - gap) // 2
    top = area.centery - (ceil(count / across) * height - gap) // 2
    return [
        shape.card(cell, left + index % across * width, top + index // across * height)
        for index in range(count)
    ]


def _closed_up(cards: list[Card], local: int) -> list[Card]:
    """Move the local cards up to the rest, which leaves the whole centred."""
    slack = cards[local].rect.left - max(card.rect.right for card in cards[:local]) - GAP
    for card in cards[:local]:
        card.rect.x += slack
    return cards
