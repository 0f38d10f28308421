"""Draws fields in a terminal. What users wrote is shown as text, never as markup or escapes."""

from collections import deque
from collections.abc import Iterable, Sequence

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from anetpy_games.command import printable
from t2net import notices
from t2net.notices import Chat, GameOver, GameStarted, Info, Notice, Paused
from t2net.rules import EMPTY, RUBBLE
from t2net.views import FieldView

COLOURS = ("", "cyan", "yellow", "magenta", "green", "red", "blue", "dark_orange", "grey50")
LOG_LINES = 3


def headline(notice: Notice) -> str | None:
    """Return the line for a notice that is worth reading with no fields in view."""
    match notice:
        case Info(text):
            return text
        case Chat(name=name, text=text, emote=emote):
            return f"* {name} {text}" if emote else f"<{name}> {text}"
        case GameStarted(index, of):
            return f"Game {index} of {of} starts."
        case Paused(paused):
            return "Paused." if paused else "Resumed."
        case GameOver(result):
            return f"{result.ranking[0]} wins." if result else "The game was stopped."
    return None


class Screen:
    """The fields, side by side, over the last few things that happened."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._log: deque[str] = deque(maxlen=LOG_LINES)

    def note(self, happenings: Iterable[Notice], fields: Sequence[FieldView]) -> None:
        lines = (headline(each) or notices.describe(each, fields) for each in happenings)
        self._log.extend(printable(line) for line in lines if line)

    def draw(self, fields: Sequence[FieldView]) -> RenderableType:
        roomy = sum(2 * len(view.field[0]) + 3 for view in fields) <= self._width
        panels = Columns([_panel(view, 2 if roomy else 1) for view in fields])
        return Group(panels, *(Text(line, no_wrap=True, overflow="ellipsis") for line in self._log))


def _panel(view: FieldView, cell_width: int) -> Panel:
    falling = dict.fromkeys(view.piece.cells(), view.piece.colour) if view.piece else {}
    picture = Text(no_wrap=True)
    for y, row in enumerate(view.field):
        for x, cell in enumerate(row):
            glyph, style = _cell(falling.get((x, y), cell), cell_width)
            picture.append(glyph, style if view.alive else "dim")
        picture.append("\n")
    width = cell_width * len(view.field[0])
    picture.append("".join(special.letter for special in view.inventory)[:width], "bold")
    return Panel(
        picture,
        title=Text(printable(f"{view.number} {view.name}")),
        subtitle=Text(f"{view.lines} lines"),
        border_style="none" if view.alive else "red",
        width=width + 2,
        padding=0,
    )


def _cell(cell: int, width: int) -> tuple[str, str]:
    if cell == EMPTY:
        return " " * width, ""
    if cell <= RUBBLE:
        return "[]" if width == 2 else "#", f"{COLOURS[cell]} on {COLOURS[cell]}"
    return chr(cell).ljust(width), "bold black on white"


def scoreboard(games: Sequence[dict[str, dict[str, int]]], scores: dict[str, int]) -> Table:
    """Lay out what `Table.summary` returns."""
    board = Table("Player", box=None)
    board.add_column("Points", justify="right")
    board.add_column("Lines", justify="right")
    for name, points in sorted(scores.items(), key=lambda item: -item[1]):
        lines = sum(game["lines"].get(name, 0) for game in games)
        board.add_row(Text(printable(name)), str(points), str(lines))
    return board
