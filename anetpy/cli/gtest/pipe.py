"""The shell behind a pipe, whose lines may be slow to come."""

import io
import queue
import sys
import threading
from collections.abc import Iterator

from anetpy.cli.gtest.state import TICK, Shell

_LINES_AHEAD = 64


def piped_lines(shell: Shell) -> Iterator[str]:
    """Yield the lines of standard input, and keep polling in between."""
    lines: queue.Queue[str | None] = queue.Queue(_LINES_AHEAD)

    def read() -> None:
        # Unbuffered: a thread that waits inside a buffer keeps the interpreter from exiting.
        for line in io.FileIO(sys.stdin.fileno(), closefd=False):
            lines.put(line.decode("utf-8-sig", "replace"))
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        while lines.empty():
            shell.poll(TICK)
        if (line := lines.get()) is None:
            return
        yield line
