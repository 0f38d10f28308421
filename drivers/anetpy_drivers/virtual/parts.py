"""What virtual hardware is built from: sockets to plug into, wires, and a thread to run them."""

import os
import select
import sys
import time
import tty
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from threading import Event, Lock, Thread
from typing import Self

from anetpy_drivers.serial_port import BITS_PER_BYTE

_BUSY_TICK = 0.002
_IDLE_TICK = 0.02
_UART_BUFFER = 4096


class Jack:
    """A pseudo-terminal that a game opens as its port, by a name that survives unplugging."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.in_use = False
        self.master: int | None = None
        self.plug_in()

    def plug_in(self) -> None:
        if sys.platform == "win32":
            raise NotImplementedError
        if self.master is None:
            self.master, slave = os.openpty()
            tty.setraw(slave)
            self.path.symlink_to(os.ttyname(slave))
            os.close(slave)
            os.set_blocking(self.master, False)

    def unplug(self) -> None:
        if self.master is not None:
            self.path.unlink()
            os.close(self.master)
            self.master, self.in_use = None, False

    def read(self) -> bytes:
        if self.master is None:
            return b""
        try:
            data = os.read(self.master, _UART_BUFFER)
        except OSError as error:
            self.in_use = isinstance(error, BlockingIOError)
            return b""
        self.in_use = bool(data)
        return data

    def write(self, data: bytes) -> None:
        """Hand bytes to the game. Like a UART, lose what nobody is there to take."""
        if data and self.in_use and self.master is not None:
            with suppress(OSError):
                os.write(self.master, data)


class Wire:
    """One direction of a line: it carries bytes at a baud rate, and corrupts a share of them."""

    def __init__(self, baud: int, noise: float, seed: str) -> None:
        self.carried = 0
        self.queued = b""
        self._seconds_per_byte = BITS_PER_BYTE / baud
        self._noise = noise
        self._random = Random(seed)
        self._next_byte_starts = 0.0

    @property
    def is_full(self) -> bool:
        return len(self.queued) >= _UART_BUFFER

    def put(self, data: bytes, now: float) -> None:
        if not self.queued:
            self._next_byte_starts = now
        self.queued += data

    def take(self, now: float) -> bytes:
        """Return the bytes that have reached the far end."""
        count = int((now - self._next_byte_starts) / self._seconds_per_byte)
        data, self.queued = self.queued[:count], self.queued[count:]
        self._next_byte_starts += len(data) * self._seconds_per_byte
        self.carried += len(data)
        return bytes(map(self._expose, data)) if self._noise else data

    def _expose(self, byte: int) -> int:
        hit = self._random.random() < self._noise
        return byte ^ self._random.randrange(1, 256) if hit else byte


class Hardware(ABC):
    """Two jacks and two wires, run by a thread for the length of a `with` block."""

    def __init__(self, baud: int, noise: float, seed: int) -> None:
        self.baud = baud
        self._folder = TemporaryDirectory(prefix="anetpy-")
        self._jacks = [Jack(Path(self._folder.name, name)) for name in "ab"]
        self._wires = [Wire(baud, noise, f"{seed}{name}") for name in "ab"]
        self._lock = Lock()
        self._closing = Event()
        self._thread = Thread(target=self._run, name="anetpy virtual hardware", daemon=True)

    @property
    def ports(self) -> list[str]:
        """The two ends' device names."""
        return [str(jack.path) for jack in self._jacks]

    @property
    def carried(self) -> list[int]:
        """How many bytes have crossed from each end."""
        return [wire.carried for wire in self._wires]

    def unplug_adapter(self, end: int) -> None:
        """Make the device at end 0 or 1 vanish, as a USB adapter does."""
        with self._lock:
            self._jacks[end].unplug()

    def plug_in_adapter(self, end: int) -> None:
        with self._lock:
            self._jacks[end].plug_in()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._thread.join()
        for jack in self._jacks:
            jack.unplug()
        self._folder.cleanup()

    @abstractmethod
    def _step(self, typed: list[bytes], now: float) -> None:
        """Act on what each end has written, and on the passing of time."""

    def _run(self) -> None:
        ends = list(zip(self._jacks, self._wires, strict=True))
        while not self._closing.is_set():
            with self._lock:
                typed = [b"" if wire.is_full else jack.read() for jack, wire in ends]
                self._step(typed, time.monotonic())
            self._wait(jack for jack, wire in ends if jack.in_use and not wire.is_full)

    def _wait(self, jacks: Iterable[Jack]) -> None:
        tick = _BUSY_TICK if any(wire.queued for wire in self._wires) else _IDLE_TICK
        masters = [master for jack in jacks if (master := jack.master) is not None]
        with suppress(OSError):  # One has just been unplugged.
            select.select(masters, [], [], tick)
