"""The process that starts and ends players' processes: `python -m gamenet.nursery GAME`.

Every game gets fresh processes, so that nothing a program did outlasts it. On Linux they are
forked from this one, which has already imported all that they need, and holds no session. It never
runs a player's code, so it can always end them, and does so when its parent goes.
"""

import gc
import math
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import IO, Any

from msgspec import Struct, msgpack

import anetpy
from anetpy_games import child
from gamenet import games, player
from gamenet.protocol import GAME, LOCALLY, MESSAGES, Exited, Start, Stop

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

LEAVING_SECONDS = 0.5
"""How long a stopped player has to go by itself."""


class Launch(Struct, tag=True):
    order: Start
    address: str
    password: str | None


class Nursery:
    def __init__(self, game: str, reports: IO[bytes]) -> None:
        self._game = game
        self._reports = reports
        self._config = anetpy.Config.load()
        self._context: Any = multiprocessing.get_context(
            "fork" if sys.platform == "linux" else "spawn"
        )
        self._processes: dict[str, BaseProcess] = {}
        self._deadlines: dict[str, float] = {}

    def serve(self, orders: Connection) -> None:
        try:
            while True:
                sentinels = [process.sentinel for process in self._processes.values()]
                ready = wait([orders, *sentinels], LEAVING_SECONDS / 5 if self._deadlines else None)
                self._reap(ready)
                if orders in ready:
                    if not (frame := orders.recv_bytes()):
                        return
                    self._obey(msgpack.decode(frame, type=Launch | Stop))
        finally:
            for process in self._processes.values():
                _end(process)

    def _obey(self, order: Launch | Stop) -> None:
        if isinstance(order, Launch):
            process = self._context.Process(target=_live, args=[order, self._game, self._config])
            process.start()
            self._processes[order.order.seat] = process
        elif order.seat in self._processes:
            self._deadlines.setdefault(order.seat, time.monotonic() + LEAVING_SECONDS)

    def _reap(self, ready: list[Any]) -> None:
        now = time.monotonic()
        for seat, process in list(self._processes.items()):
            if process.sentinel in ready or self._deadlines.get(seat, math.inf) <= now:
                del self._processes[seat]
                self._deadlines.pop(seat, None)
                child.write(self._reports, Exited(seat, child.obituary(_end(process))))


def _live(launch: Launch, game: str, config: anetpy.Config) -> None:
    _lead_a_group()
    player.attend(launch.order, games.find(game)(), launch.address, launch.password, config)


def _lead_a_group() -> None:
    if sys.platform != "win32":
        os.setsid()


def _end(process: BaseProcess) -> int:
    """End a process and whatever it started, and return its status."""
    process.kill()
    if sys.platform != "win32" and process.pid:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.join()
    return process.exitcode or 0


def _forward(stream: IO[bytes], to: Connection) -> None:
    """Windows can wait on a `Connection` and processes together, but not on standard input."""
    for frame in child.frames(stream):
        to.send_bytes(frame)
    to.send_bytes(b"")


def _warm_up() -> None:
    """Load what anetpy loads on first use, once for all the processes that are forked."""
    with anetpy.host("", game=GAME, at=LOCALLY, messages=MESSAGES, config=anetpy.Config()):
        pass
    gc.freeze()


def main(game: str) -> None:
    _lead_a_group()  # A terminal that closes must not end this before it has ended the players.
    incoming, outgoing = child.take_pipes()
    _warm_up()
    orders, forwarded = multiprocessing.Pipe(duplex=False)
    Thread(target=_forward, args=[incoming, forwarded], daemon=True).start()
    with suppress(BrokenPipeError):
        Nursery(game, outgoing).serve(orders)


if __name__ == "__main__":
    main(sys.argv[1])
