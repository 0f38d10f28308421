"""A helper process, and the length-prefixed MessagePack that passes to and from it.

Threads do the waiting, so that a frame never does.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from msgspec import DecodeError, Struct, msgpack

GRACE_SECONDS = 2.0
"""How long a dismissed child has to finish what it was asked, such as saving what it learned."""
LENGTH_BYTES = 4


class Failed(Struct, tag=True):
    reason: str


class Child[Request: Struct, Reply: Struct]:
    """Runs `python -m module arguments`, which writes messages of the type `replies`."""

    def __init__(self, module: str, *arguments: str, replies: Any) -> None:
        self.replies: SimpleQueue[Reply | Failed] = SimpleQueue()
        """Always ends with a `Failed`, once the process has ended."""
        self._decoder = msgpack.Decoder(replies)
        self._requests: SimpleQueue[Request | None] = SimpleQueue()
        # -P keeps files in the working folder from hiding modules; -B keeps users' folders tidy.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-B", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        Thread(target=self._read, args=[self._process.stdout], daemon=True).start()

    def send(self, request: Request) -> None:
        self._requests.put(request)

    def dismiss(self, grace: float = GRACE_SECONDS) -> None:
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
                write(stream, request)

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for frame in frames(stream):
                try:
                    self.replies.put(self._decoder.decode(frame))
                except DecodeError as error:
                    self.replies.put(Failed(f"gave an answer that is not valid: {error}"))
        self.replies.put(Failed(obituary(self._process.wait())))


def obituary(status: int) -> str:
    if status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """In the child, move the pipes aside: users' code reads nothing, and prints to stderr."""
    # Ctrl-C reaches this process too, but it is for the parent to say when it ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def write(stream: IO[bytes], message: Struct) -> None:
    data = msgpack.encode(message)
    stream.write(len(data).to_bytes(LENGTH_BYTES) + data)
    stream.flush()


def frames(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each message's bytes, until the other side closes the stream."""
    while length := stream.read(LENGTH_BYTES):
        yield stream.read(int.from_bytes(length))
