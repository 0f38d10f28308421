"""The board and the table in a terminal. Names are given to rich as text, never as markup."""

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from anetpy_games.command import printable
from gamenet import report
from gamenet.board import Spot
from gamenet.match import Match
from gamenet.referee import Referee
from gamenet.tournament import SingleGame, Tournament

REFRESH_SECONDS = 0.2
PIECES = (("X", "bold red"), ("O", "bold blue"))


def attend(referee: Referee) -> None:
    """Play to the end, with a live view if standard error is a terminal."""
    console = Console(stderr=True)
    with Live(
        console=console, auto_refresh=False, transient=True, vertical_overflow="crop"
    ) as live:
        while not referee.tournament.is_over:
            referee.run(REFRESH_SECONDS)
            if console.is_terminal:
                live.update(_scene(referee, console.height - 5), refresh=True)


def print_outcome(tournament: Tournament) -> None:
    console = Console(soft_wrap=True)
    for result in tournament.results:
        if result.forfeit or isinstance(tournament, SingleGame):
            console.print(_plain(report.sentence(tournament, result)))
    if not isinstance(tournament, SingleGame):
        console.print(_standings(tournament, len(tournament.totals)))


def print_board(match: Match) -> None:
    Console().print(_board(match))


def _scene(referee: Referee, height: int) -> RenderableType:
    parts = [_board(referee.featured)] if referee.featured else []
    if not isinstance(referee.tournament, SingleGame):
        parts.append(_standings(referee.tournament, height))
    scene = Table.grid(padding=(0, 3))
    scene.add_row(*parts)
    return scene


def _board(match: Match) -> RenderableType:
    spots = match.board.view()
    left = min(spot.x for spot in spots)
    rows: dict[int, Text] = {}
    for spot in sorted(spots, key=lambda spot: (spot.y, spot.x)):
        row = rows.setdefault(spot.y, Text(no_wrap=True))
        row.pad_right(spot.x - left - len(row))
        row.append(*_glyph(spot))
    first, second = (
        _plain(f"{letter} {seat.entrant.name}", style)
        for (letter, style), seat in zip(PIECES, match.seats, strict=True)
    )
    return Group(first, *rows.values(), second)


def _glyph(spot: Spot) -> tuple[str, str]:
    if spot.piece is not None:
        return PIECES[spot.piece]
    return ("*", "yellow") if spot.marked else (".", "dim" if spot.faint else "")


def _standings(tournament: Tournament, most_rows: int) -> RenderableType:
    columns = {"#": "rank", "Name": "name", **report.COLUMNS}
    if report.has_stages(tournament):
        columns["Reached"] = "stage"
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for title, key in columns.items():
        table.add_column(title, justify="left" if key in ("name", "stage") else "right")
    for row in report.table(tournament)[:most_rows]:
        table.add_row(*(_plain(str(row[key])) for key in columns.values()))
    return Group(table, _plain(report.progress(tournament)))


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
