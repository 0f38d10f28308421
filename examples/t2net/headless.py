"""Plays without a window: a series over the network, a match on this machine, or a replay."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.live import Live

from anetpy_games.command import explain
from t2net.notices import GameOver, Lost, Notice, SeriesOver
from t2net.replay import Playback, save_automatically
from t2net.table import Table
from t2net.terminal import Screen
from t2net.views import FieldView

FRAME = 1 / 20


class TableLost(Exception):
    """The series could not be played to its end. The message is for the user."""


def series(table: Table, replays: Path | None = None) -> Iterator[list[Notice]]:
    """Run a table until a series is over, and yield each frame's notices."""
    while True:
        notices = table.poll(FRAME)
        for count, notice in enumerate(notices, 1):
            if isinstance(notice, GameOver) and replays:
                save_automatically(notice.replay, replays)
            elif isinstance(notice, Lost):
                raise TableLost(explain(notice.reason, notice.detail))
            elif isinstance(notice, SeriesOver):
                yield notices[:count]
                return
        for seat in table.local_seats:
            if seat.refusal:
                raise TableLost(seat.refusal)
        yield notices


def step_through(replay: Playback, speed: float) -> Iterator[Sequence[Notice]]:
    while not replay.finished:
        yield replay.advance(FRAME * speed)


def show(
    frames: Iterable[Sequence[Notice]],
    fields: Callable[[], list[FieldView]],
    clock: Callable[[], float],
    console: Console,
) -> None:
    """Draw frames at the pace of their `clock`. A file or a pipe gets only the last, at once."""
    screen = Screen(console.width)
    with Live(console=console, auto_refresh=False) as live:
        offset, drawn = time.monotonic() - clock(), 0.0
        for notices in frames:
            if notices:
                screen.note(notices, fields())
            if console.is_terminal:
                time.sleep(max(0.0, offset + clock() - time.monotonic()))
                if time.monotonic() >= drawn + FRAME:
                    live.update(screen.draw(fields()), refresh=True)
                    drawn = time.monotonic()
        live.update(screen.draw(fields()))
    console.line()
