"""The threads that work a serial port, so that the game's thread never touches it.

Windows and RFC 2217 ports can only be used through blocking calls, and a modem is easiest to talk
to in them, so every port is worked that way. One thread opens, reads and reopens; a second writes.
The game's thread meets them at two bounded queues: `Line.inbox` and `Line.outbox`.
"""

import atexit
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from anetpy.driver import Status, Wake
from anetpy.errors import DriverError
from anetpy_drivers.framing import DELIMITER, Framing
from anetpy_drivers.serial_address import SerialAddress
from anetpy_drivers.serial_port import BITS_PER_BYTE, TICK, SerialPort, is_pseudo_terminal

REOPEN_INTERVAL = 0.25
_INBOX_DATAGRAMS = 2048
_SYSTEM_BUFFER_SECONDS = 0.05
_DRAIN_SECONDS = 1.0
_EXIT_SECONDS = 5.0
_END = b""

_running: set[Line] = set()


class Change(NamedTuple):
    """A new status, queued behind the datagrams that came before it."""

    status: Status
    error: DriverError | None = None


class Outbox:
    """Frames on their way to the port. Each counter has one writer, so there is no lock."""

    def __init__(self) -> None:
        self._frames: SimpleQueue[bytes] = SimpleQueue()
        self._added = self._taken = 0

    @property
    def size(self) -> int:
        return self._added - self._taken

    def add(self, frame: bytes) -> None:
        self._added += len(frame)
        self._frames.put(frame)

    def take(self) -> bytes:
        frame = self._frames.get()
        self._taken += len(frame)
        return frame


class Writer:
    """A thread that writes frames to a port, until it is finished or the port fails."""

    def __init__(self, port: SerialPort, outbox: Outbox) -> None:
        self._port = port
        self._outbox = outbox
        self._abandoned = Event()
        self._thread = Thread(target=self._run, name="anetpy serial writer", daemon=True)
        self._thread.start()

    def finish(self, *, drain: bool) -> None:
        self._outbox.add(_END)
        self._thread.join(_DRAIN_SECONDS if drain else 0)
        self._abandoned.set()
        self._thread.join(_DRAIN_SECONDS)

    def _run(self) -> None:
        with suppress(OSError):  # The reader meets the same fault, and reports it.
            self._write(DELIMITER)  # Ends any half of a frame that the other end is holding.
            for frame in iter(self._outbox.take, _END):
                self._write(frame)

    def _write(self, data: bytes) -> None:
        # What waits in the system's buffer is lag that the SDK can't see, so it is kept short.
        while data and not self._abandoned.is_set():
            excess = self._port.buffered_seconds() - _SYSTEM_BUFFER_SECONDS
            if excess > 0:
                self._abandoned.wait(max(excess, TICK / 10))
            else:
                data = data[self._port.write(data) :]


class Line:
    """Carries datagrams over a port, and reopens it whenever it goes away."""

    def __init__(self, address: SerialAddress, wake: Wake) -> None:
        self.address = address
        self.bytes_per_second = address.baud // BITS_PER_BYTE
        self.framing = Framing()
        self.inbox: deque[bytes | Change] = deque()
        self.outbox = Outbox()
        self._wake = wake
        self._status = Status.OPENING
        self._stopping = Event()
        self._keep_connection = False

    def start(self) -> Status:
        """Start work, and return the first status. A device that can't be opened raises here."""
        closing = [line for line in tuple(_running) if line._is_releasing(self.address.port)]
        port = None if closing or self.address.is_networked else SerialPort(self.address)
        status = self._status = self._status_when_open() if port else Status.OPENING
        self._thread = Thread(target=self._run, args=(port, closing), name="anetpy serial")
        self._thread.daemon = True
        _running.add(self)
        self._thread.start()
        return status

    def stop(self, *, wait: float, keep_connection: bool = False) -> None:
        """Have the port released. What takes more than `wait` seconds goes on behind."""
        if not self._stopping.is_set():
            self._keep_connection = keep_connection
            self._stopping.set()
            self._thread.join(wait)

    def _is_releasing(self, port: str) -> bool:
        return self.address.port == port and self._stopping.is_set()

    def _run(self, port: SerialPort | None, closing: Iterable[Line]) -> None:
        try:
            for line in closing:
                line._thread.join()
            port = port or SerialPort(self.address)
            while port:
                self._use_until_lost(port)
                port = self._reopen()
        except DriverError as error:
            self._report(Status.FAILED, error)
        except Exception as error:  # Or the game would wait on a thread that has gone.
            self._report(Status.FAILED, DriverError(f"{self.address.port} failed: {error!r}"))
        finally:
            _running.discard(self)

    def _use_until_lost(self, port: SerialPort) -> None:
        try:
            self._use(port)
        except OSError as cause:
            name = self.address.port
            advice = "check the port server" if self.address.is_networked else "plug it back in"
            error = DriverError(f"{name} was unplugged or closed: {advice}")
            if not self._may_reopen():
                raise error from cause
        else:
            return
        finally:
            port.close()
        self._report(Status.DOWN, error)

    def _reopen(self) -> SerialPort | None:
        while not self._stopping.wait(REOPEN_INTERVAL):
            try:
                return SerialPort(self.address)
            except DriverError:
                continue
        return None

    def _status_when_open(self) -> Status:
        return Status.READY

    def _may_reopen(self) -> bool:
        return not is_pseudo_terminal(self.address.port)

    def _use(self, port: SerialPort) -> None:
        """Work an open port until the line is stopped."""
        self._carry(port)

    def _read(self, port: SerialPort) -> bytes:
        return port.read()

    def _carry(self, port: SerialPort) -> None:
        """Pass frames both ways until the line is stopped, or `_read` raises."""
        if self._status is not Status.READY:
            self.outbox = Outbox()  # What was left from before an interruption is stale.
        writer = Writer(port, self.outbox)
        self._report(Status.READY)
        try:
            while not self._stopping.is_set():
                self._deliver(self._read(port))
        finally:
            writer.finish(drain=self._stopping.is_set())

    def _deliver(self, data: bytes) -> None:
        if not data:
            self.framing.note_pause()
        elif (datagrams := self.framing.decode(data)) and len(self.inbox) < _INBOX_DATAGRAMS:
            self._post(datagrams)

    def _report(self, status: Status, error: DriverError | None = None) -> None:
        if status is not self._status:
            self._status = status
            self._post([Change(status, error)])

    def _post(self, items: Iterable[bytes | Change]) -> None:
        if not self._stopping.is_set():
            self.inbox.extend(items)
            self._wake()


@atexit.register
def _finish_lines() -> None:
    """Let last frames out and modems hang up, which exit would otherwise cut short."""
    for line in tuple(_running):
        line.stop(wait=0)
    for line in tuple(_running):
        line._thread.join(_EXIT_SECONDS)
