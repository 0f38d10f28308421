"""What a node needs from the world around it. The simulator substitutes all of it."""

import contextlib
import math
import os
import selectors
import socket
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from random import Random
from typing import Protocol

from anetpy import files, impair
from anetpy.config import Config
from anetpy.driver import Driver
from anetpy.errors import AnetError, ConfigError
from anetpy.node import heartbeat, interrupts, registry

# poll() cannot wait on a serial port on macOS, and Windows has none.
if sys.platform == "linux":
    _Selector = selectors.PollSelector
else:
    _Selector = selectors.SelectSelector
_BLIND_WAIT = 0.002
_LOCK_SECONDS = 2.0
LONGEST_WAIT = 1.0  # Windows delivers Ctrl-C only between waits.


class Serviced(Protocol):
    """Something that works whenever the game polls it."""

    def service(self) -> None:
        """Receive, run timers and transmit, without waiting."""

    def handles(self) -> list[int]:
        """Return the descriptors that turn readable when `service` has work."""

    def next_deadline(self) -> float:
        """Return when `service` is next due, even if nothing arrives."""

    def beat(self) -> None:
        """Called twice a second from another thread, whether or not the game polls."""


class Waiter:
    """Sleeps until a driver has work, a time comes, or another thread calls `wake`."""

    def __init__(self) -> None:
        self._bell: tuple[socket.socket, socket.socket] | None = None
        self._woken = False

    def wake(self) -> None:
        """End the present wait, or the next."""
        self._woken = True
        if bell := self._bell:
            with contextlib.suppress(OSError):  # Full or closed: either way, nobody is asleep.
                bell[1].send(b"!")

    def wait(self, handles: Sequence[int], until: float) -> None:
        """Sleep until one of `handles` is readable, at most until the platform's clock says so."""
        bell = self._open_bell()
        # Another thread may close a handle at any moment; the caller then looks again.
        with _Selector() as selector, contextlib.suppress(OSError):
            try:
                for handle in {*handles, bell.fileno()}:
                    selector.register(handle, selectors.EVENT_READ)
                if not self._woken:
                    selector.select(min(until - time.perf_counter(), LONGEST_WAIT))
            except ValueError:  # Or `select` can't take so many, or so high a number: don't spin.
                time.sleep(_BLIND_WAIT)
            self._woken = False
            bell.recv(4096)

    def close(self) -> None:
        """End any wait, for good."""
        self.wake()
        for end in self._bell or ():
            end.close()

    def _open_bell(self) -> socket.socket:
        # Made on first use: a game that polls once a frame never waits.
        if self._bell is None:
            ends = socket.socketpair()
            for end in ends:
                end.setblocking(False)
            self._bell = ends
        return self._bell[0]


class Platform:
    """The real machine."""

    works_between_polls = False
    """Whether what is watched gets serviced without the game's polling, as in the simulator."""

    def __init__(self) -> None:
        self.now: Callable[[], float] = time.perf_counter
        self.entropy: Callable[[int], bytes] = os.urandom

    def absence(self, since: float) -> float:
        """Return how much of the time from `since` to now the game was kept from polling."""
        return self.now() - since

    def sleep(self, seconds: float) -> None:
        """Let time pass."""
        time.sleep(seconds)

    def until(self, is_done: Callable[[], object]) -> Awaitable[None]:
        """Return what a task awaits until something is so."""
        raise AnetError("only what anetpy.aio has opened can be awaited; use .result()")

    def memory_path(self, name: str) -> str:
        """Return where one of the user's own data files is."""
        import platformdirs

        return os.path.join(platformdirs.user_data_dir("anetpy", appauthor=False), name)

    def recall(self, name: str) -> str:
        """Return the text of such a file, which is empty if there is none."""
        path = self.memory_path(name)
        return files.read_text(path) if os.path.exists(path) else ""

    def remember(self, name: str, rewrite: Callable[[str], str]) -> None:
        """Change such a file, without undoing what another process has just written."""
        from filelock import FileLock

        path = self.memory_path(name)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with FileLock(f"{path}.lock", timeout=_LOCK_SECONDS):
                files.write_atomically(path, rewrite(self.recall(name)))
        except OSError as error:
            raise ConfigError(f"{path}: cannot be written: {error}") from error

    def default_config(self) -> Config:
        """Return the settings for a caller that gave none."""
        return Config.load()

    def driver_class(self, scheme: str) -> type[Driver]:
        """Return the driver for an address's scheme, or raise `DriverError`."""
        return registry.driver_class(scheme)

    def as_configured(self, driver: Driver, config: Config) -> Driver:
        """Return a driver behind the trouble that the settings simulate."""
        seed = self.entropy(8) if config.seed is None else config.seed
        return impair.as_configured(driver, config, Random(seed))

    def waiter(self) -> Waiter:
        """Return a new waiter, whose `wake` drivers are given."""
        return Waiter()

    def watch(self, serviced: Serviced) -> None:
        """Look after something between the game's polls."""
        heartbeat.watch(serviced)
        if lock := getattr(serviced, "lock", None):
            interrupts.guard(lock)

    def unwatch(self, serviced: Serviced) -> None:
        """Undo `watch`."""
        heartbeat.unwatch(serviced)
        if lock := getattr(serviced, "lock", None):
            interrupts.unguard(lock)

    def unattended(self) -> list[Serviced]:
        """Return what is watched, and gets nothing done unless the game polls it."""
        return [] if self.works_between_polls else heartbeat.watched()


def driver_handles(drivers: Sequence[Driver]) -> list[int]:
    """Return everything that `drivers` want waited on."""
    return [handle for driver in drivers for handle in driver.handles()]


def driver_deadline(drivers: Sequence[Driver]) -> float:
    """Return when the first of `drivers` must be called."""
    earliest = math.inf
    for driver in drivers:
        deadline = driver.next_deadline()
        if deadline is not None and deadline < earliest:
            earliest = deadline
    return earliest


REAL = Platform()
