"""The shell on standard input: a file, or a pipe whose lines may be slow to come."""

import io
import os
import queue
import stat
import sys
import threading
from collections.abc import Iterator

from anetpy.cli.gtest.state import TICK, Shell
from anetpy.files import MAX_TEXT_BYTES, decode_text

SOURCE = "input"
_LINES_AHEAD = 64


def input_lines(shell: Shell) -> Iterator[str]:
    """Yield the lines of standard input, and keep polling in between."""
    is_file = stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    for data in [sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)] if is_file else _piped(shell):
        yield from decode_text(data, SOURCE).removesuffix("\n").split("\n")


def _piped(shell: Shell) -> Iterator[bytes]:
    lines: queue.Queue[bytes | None] = queue.Queue(_LINES_AHEAD)

    def read() -> None:
        # Unbuffered: a thread that waits inside a buffer keeps the interpreter from exiting.
        for line in io.FileIO(sys.stdin.fileno(), closefd=False):
            lines.put(line)
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        while lines.empty():
            shell.poll(TICK)
        if (line := lines.get()) is None:
            return
        yield line
