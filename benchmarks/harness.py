"""Connecting ends, polling them on a beat, and running work in other processes."""

import gc
import io
import math
import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.libraries.end import End, Library

MIB = 1024 * 1024
PATIENCE = 300.0
SPAWN = multiprocessing.get_context("spawn")


def milliseconds(seconds: float) -> Iterator[float]:
    """Yield the time once a millisecond for that long, skipping beats that the caller misses."""
    end = time.monotonic() + seconds
    while (now := time.monotonic()) < end:
        yield now
        now = time.monotonic()
        time.sleep(max(math.ceil(now * 1000) / 1000 - now, 0))


def idle(ends: Sequence[End], seconds: float) -> None:
    for _ in milliseconds(seconds):
        for end in ends:
            end.poll()


def poll_until(ends: Sequence[End], condition: Callable[[], object]) -> None:
    for _ in milliseconds(PATIENCE):
        for end in ends:
            end.poll()
        if condition():
            return
    raise TimeoutError(f"the ends did not connect in {PATIENCE:.0f} seconds")


def gather(
    stack: ExitStack, library: Library, port: int, count: int, meanwhile: Sequence[End] = ()
) -> list[End]:
    """Join `count` guests to the host at `port`, a few at a time as a lobby fills."""
    guests: list[End] = []
    while missing := count - len(guests):
        guests.extend(stack.enter_context(library.join(port)) for _ in range(min(missing, 25)))
        poll_until([*meanwhile, *guests], lambda: all(guest.connections() for guest in guests))
    return guests


def connect(
    stack: ExitStack, library: Library, guests: int = 1, via: Callable[[int], int] | None = None
) -> tuple[End, list[End]]:
    """A host and its guests. `via` turns the host's port into the one that guests send to."""
    stack.callback(gc.collect)  # Closed ends must be gone before their ports are used again.
    host = stack.enter_context(library.host(guests))
    joined = gather(stack, library, via(host.port) if via else host.port, guests, meanwhile=[host])
    poll_until([host, *joined], lambda: host.connections() == guests)
    return host, joined


def printed_by(script: str) -> str:
    with redirect_stdout(io.StringIO()) as output:
        import_module(f"benchmarks.{script}").run()
    return output.getvalue().strip("\n")


def in_fresh_process[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(function, *arguments).result()


@contextmanager
def companion(function: Callable[..., None], *arguments: Any) -> Iterator[Connection]:
    """Run `function(pipe, *arguments)` in another process until the block ends."""
    ours, theirs = SPAWN.Pipe()
    process = SPAWN.Process(target=function, args=(theirs, *arguments), daemon=True)
    process.start()
    theirs.close()  # So that a read fails, rather than hangs, if the process dies.
    try:
        yield ours
    finally:
        process.kill()
        process.join()
        ours.close()
