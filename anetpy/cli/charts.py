"""Plots against time, as SVG. Every name that reaches the page is escaped here."""

import math
from collections.abc import Callable, Iterator, Mapping
from html import escape
from itertools import groupby

from anetpy.cli.output import printable

type Series = list[float | None]
"""A value for each slot of time, or None where there is none."""
type Spelling = Callable[[float], str]

COLOURS = (
    *("#2f7ed8", "#e8833a", "#2aa876", "#cc5c9b", "#8a6ad1"),
    *("#c9a400", "#d64545", "#38b2c4", "#8c6d4f", "#8a94a0"),
)
_WIDTH, _HEIGHT = 960, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 84, 936, 10, 194


def text(value: object) -> str:
    """Make anything safe to put in HTML."""
    return escape(printable(value))


class Plot:
    """Axes for `duration` seconds, in slots of `step`. `colours` has one for each series."""

    def __init__(self, step: float, duration: float, colours: Mapping[str, str]) -> None:
        self._step, self._duration, self._colours = step, max(duration, step), colours

    def lines(self, series: Mapping[str, Series], spell: Spelling, *, least: float) -> str:
        """Draw a line for each series, on a scale that reaches at least `least`."""
        ticks = _ticks(max([least, *(v or 0 for values in series.values() for v in values)]))
        shapes = [
            f'<path class="line" stroke="{self._colours[name]}" '
            f'd="{self._trail(values, ticks[-1])}"><title>{text(name)}</title></path>'
            for name, values in series.items()
        ]
        return self._figure(shapes, ticks, spell, series)

    def stack(self, series: Mapping[str, Series], spell: Spelling, *, least: float) -> str:
        """Draw the series on top of each other."""
        slots = zip(*series.values(), strict=True)
        ticks = _ticks(max([least, *(sum(filter(None, values)) for values in slots)]))
        shapes, floor = [], [0.0] * max(map(len, series.values()), default=0)
        for name, values in series.items():
            roof = [under + (value or 0) for under, value in zip(floor, values, strict=True)]
            outline = [*self._steps(roof, ticks[-1]), *[*self._steps(floor, ticks[-1])][::-1]]
            shapes.append(
                f'<polygon fill="{self._colours[name]}" points="{" ".join(outline)}">'
                f"<title>{text(name)}</title></polygon>"
            )
            floor = roof
        return self._figure(shapes, ticks, spell, series)

    def _x(self, seconds: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * min(seconds / self._duration, 1), 1)

    def _trail(self, values: Series, top: float) -> str:
        points = [
            f"{self._x((slot + 0.5) * self._step)},{_y(value, top)}"
            for slot, value in enumerate(values)
            if value is not None
        ]
        # The first point comes twice, so that a lone one shows as a dot.
        return "M" + " ".join([points[0], *points]) if points else ""

    def _steps(self, values: list[float], top: float) -> Iterator[str]:
        slot = 0
        for y, run in groupby(_y(value, top) for value in values):
            yield f"{self._x(slot * self._step)},{y}"
            slot += len(list(run))
            yield f"{self._x(slot * self._step)},{y}"

    def _figure(
        self, shapes: list[str], ticks: list[float], spell: Spelling, names: Mapping[str, Series]
    ) -> str:
        axes = [
            f'<path class="grid" d="M{_LEFT},{(y := _y(tick, ticks[-1]))}H{_RIGHT}"/>'
            f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{spell(tick)}</text>'
            for tick in ticks
        ]
        axes += [
            f'<text x="{self._x(tick)}" y="{_HEIGHT - 8}" text-anchor="middle">{tick:g} s</text>'
            for tick in _ticks(self._duration, count=10)
            if tick <= self._duration
        ]
        legend = "".join(
            f'<li><i style="background:{self._colours[name]}"></i>{text(name)}</li>'
            for name in names
        )
        drawing = "\n".join([*axes, *shapes])
        return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{drawing}</svg><ul>{legend}</ul>'


def _y(value: float, top: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * value / top, 1)


def _ticks(highest: float, count: int = 5) -> list[float]:
    """Return round values from zero to at least `highest`."""
    power = 10.0 ** math.floor(math.log10(highest / count))
    gap = next(power * digit for digit in (1, 2, 5, 10, 20) if power * digit * count >= highest)
    return [round(gap * index, 9) for index in range(math.ceil(highest / gap) + 1)]
