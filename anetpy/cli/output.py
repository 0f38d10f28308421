"""How every command prints. What passes through here stays text: no markup, no control codes."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Option

from anetpy.errors import AnetError

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.table import Table

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Password = Annotated[str | None, Option(envvar="ANETPY_PASSWORD", help="The session's password.")]
Server = Annotated[
    str | None, Option(metavar="ADDRESS", help="A game server to use in place of the LAN.")
]

type Row = Mapping[str, Any]
type Columns = Mapping[str, str | Callable[[Row], object]]
"""For each heading, the key of a row to show, or a function of the row."""

_UNLIMITED_WIDTH = 10_000
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"  # Parts of emoji, and of Persian words.


class CommandError(AnetError):
    """A command cannot do what was asked. The message is for the user."""


def printable(value: object) -> str:
    """Blank out control characters, with which a name could rewrite the screen."""
    return "".join(each if each.isprintable() or each in _JOINERS else " " for each in str(value))


def say(line: object) -> None:
    """Print one line of results."""
    _write(printable(line), sys.stdout)


def tell(line: object) -> None:
    """Print one line that is not a result."""
    _write(printable(line), sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(f"{text}\n".encode(encoding, "replace").decode(encoding))
    stream.flush()


def say_json(value: object) -> None:
    """Print plain data on one line."""
    print(json.dumps(value), flush=True)


def listing(rows: Sequence[Row], columns: Columns, *, as_json: bool = False, empty: str) -> None:
    """Print rows whole as JSON, or some of their columns as a table. `empty` stands for none."""
    if as_json:
        say_json(rows)
    elif not rows:
        tell(empty)
    else:
        say_drawn(table(rows, columns))


def say_drawn(drawing: RenderableType) -> None:
    """Print something that rich lays out. Into a pipe, no line is wrapped."""
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as drawn:
        console.print(drawing)
    _write("\n".join(map(str.rstrip, drawn.get().splitlines())), sys.stdout)


def table(rows: Sequence[Row], columns: Columns) -> Table:
    """Lay rows out in columns."""
    from rich.table import Column, Table
    from rich.text import Text

    headings = [Column(heading, overflow="fold") for heading in columns]
    laid_out = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        cells = (row[cell] if isinstance(cell, str) else cell(row) for cell in columns.values())
        laid_out.add_row(*(Text(_cell(cell)) for cell in cells))
    return laid_out


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else printable(value)


def milliseconds(seconds: float | None) -> str:
    """Spell a round-trip time."""
    return "-" if seconds is None else f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def percent(share: float | None) -> str:
    """Spell a share."""
    return "-" if share is None else f"{share:.1%}"


def byte_count(count: float) -> str:
    """Spell a size, in powers of 1,000."""
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count:.0f} B"
