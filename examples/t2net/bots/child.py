"""A bot's process, seen from T2net. Threads do the waiting, so that a frame never does."""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO

from msgspec import DecodeError, msgpack

from t2net.bots import pipe


class Child:
    def __init__(self, path: Path) -> None:
        self.replies: SimpleQueue[pipe.Reply] = SimpleQueue()
        """Always ends with a `Failed`, once the process has ended."""
        self._requests: SimpleQueue[pipe.Request | None] = SimpleQueue()
        # -P keeps files in the working folder from hiding modules; -B keeps the bot's folder tidy.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-B", "-m", "t2net.bots.worker", path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        Thread(target=self._read, args=[self._process.stdout], daemon=True).start()

    def send(self, request: pipe.Request) -> None:
        self._requests.put(request)

    def dismiss(self, grace: float = pipe.GRACE_SECONDS) -> None:
        """End the process, by force after `grace` seconds. The program's exit waits for that."""
        self._requests.put(None)
        Thread(target=self._reap, args=[grace], daemon=False).start()

    def _reap(self, grace: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        self._process.kill()

    def _write(self, stream: IO[bytes]) -> None:
        # A broken pipe means that the process has ended, which `_read` reports.
        with suppress(OSError), stream:
            while (request := self._requests.get()) is not None:
                pipe.write(stream, request)

    def _read(self, stream: IO[bytes]) -> None:
        decoder = msgpack.Decoder(pipe.Reply)
        with stream:
            for frame in pipe.frames(stream):
                try:
                    self.replies.put(decoder.decode(frame))
                except DecodeError as error:
                    self.replies.put(pipe.Failed(f"gave an answer that is not valid: {error}"))
        self.replies.put(pipe.Failed(_obituary(self._process.wait())))


def _obituary(status: int) -> str:
    if status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    return f"exited with status {status}"
