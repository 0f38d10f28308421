"""The commands that read traces: monitor and report."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import anetpy
from anetpy.cli.output import CommandError, Json, printable, say, say_drawn, say_json
from anetpy.files import write_atomically

_REDRAW_SECONDS = 0.5
_FINEST_STEP = 0.125
_MOST_SLOTS = 240
_HOW_TO_TRACE = "put trace=traces in the [Debug] section of the game's dp.ini"

Trace = Annotated[
    Path | None, Argument(help="A trace, or their folder: by default, the one that dp.ini names.")
]


def monitor(trace: Trace = None, as_json: Json = False) -> None:
    """Show a running game's links, live, until Ctrl-C.

    The game must be tracing: put trace=traces in the [Debug] section of its dp.ini. With --json, or
    into a pipe, this prints how things stand once.
    """
    from rich.console import Group
    from rich.live import Live
    from rich.text import Text

    from anetpy.cli.watching import Watcher, draw

    watcher = Watcher(_place(trace))
    if as_json or not sys.stdout.isatty():
        if not (snapshots := watcher.snapshots()):
            raise _no_trace(watcher.path)
        say_json(snapshots) if as_json else say_drawn(draw(snapshots, sys.maxsize))
        return
    waiting = Text(printable(f"Waiting for a trace in {watcher.path}."))
    hint = Text("Ctrl-C quits.", "dim")
    with suppress(KeyboardInterrupt), Live(screen=True, auto_refresh=False) as live:
        while True:
            with suppress(FileNotFoundError):  # Someone has just deleted a trace.
                snapshots = watcher.snapshots()
                drawn = draw(snapshots, live.console.width) if snapshots else waiting
                live.update(Group(drawn, hint))
            live.refresh()
            time.sleep(_REDRAW_SECONDS)


def report(
    trace: Trace = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Where to write it: by default, beside the trace."),
    ] = None,
) -> None:
    """Plot a trace's RTT, loss and bandwidth as an HTML page.

    Of a folder's traces, the latest is taken. The page's path is printed.
    """
    from anetpy.cli.page import render
    from anetpy.trace import TraceReader, find_traces
    from anetpy.trace.summary import Summary

    if not (found := find_traces(place := _place(trace))):
        raise _no_trace(place)
    reader, summary = TraceReader(found[-1]), Summary(_FINEST_STEP, _MOST_SLOTS, widen=True)
    page = output or reader.path.with_suffix(".html")
    if page.exists() and page.samefile(reader.path):
        raise CommandError(f"the page would replace the trace {reader.path}; choose --output")
    summary.add(reader)
    write_atomically(page, render(reader.header, summary))
    say(page)


def _place(trace: Path | None) -> Path:
    if (place := trace or anetpy.Config.load().trace) is None:
        raise CommandError(f"name a trace, or {_HOW_TO_TRACE} and run this in its folder")
    return Path(place)


def _no_trace(place: Path) -> CommandError:
    return CommandError(f"there is no trace at {place}; to make one, {_HOW_TO_TRACE}")
