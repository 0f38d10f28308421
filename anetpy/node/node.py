"""Runs a core: reads the clock for it, and moves its datagrams to and from the drivers."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from anetpy import discovery, limits, logs
from anetpy.config import Config
from anetpy.driver import MAX_DATAGRAM, Driver
from anetpy.errors import AnetError
from anetpy.link import RELAY, Path
from anetpy.node import reports
from anetpy.node.carriers import Drivers
from anetpy.node.platform import LONGEST_WAIT, Platform, driver_deadline, driver_handles
from anetpy.session.codec import Codec
from anetpy.session.core import Core

if TYPE_CHECKING:
    from anetpy.node.uplink import Uplink

_log = logging.getLogger("anetpy")

_STALL = 0.5  # A longer gap between polls is this machine's fault, not its peers'.
_LAST_WORD_REPEATS = 3
_SECOND_WAITER_SECONDS = 0.002


class Errand(Protocol):
    """A job of the node's own that takes several polls, such as dialling or freezing."""

    deadline: float

    def tick(self) -> bool:
        """Take the next step, and tell whether the job is over."""


class _Closing:
    """The errand for a `close` that came in the middle of a poll."""

    deadline = -math.inf

    def __init__(self, node: Node, detail: str) -> None:
        self._node, self._detail = node, detail

    def tick(self) -> bool:
        self._node.core.depart(self._detail)
        return True


class Node:
    """Everything is done under `lock`, which is let go only while waiting."""

    def __init__(self, platform: Platform, config: Config, game: str, codec: Codec) -> None:
        logs.configure(config)
        if config.fault:
            from anetpy.node.crashes import fail_on_purpose

            fail_on_purpose()
        self.platform = platform
        self.lock = threading.RLock()
        self.waiter = platform.waiter()
        self._tracer = None
        if config.trace:
            from anetpy.node.tracing import Tracer

            self._tracer = Tracer(self, config.trace, game, payloads=config.trace_payloads)
        self.drivers = Drivers(config, self._tracer)
        self.errand: Errand | None = None
        self.uplink: Uplink | None = None
        self.is_buffered = False
        self.is_released = False
        self.thread = threading.get_ident()
        self.started = self._last_poll = platform.now()
        self._accounted_until = self.started + _STALL
        self.is_servicing = self._is_waiting = False
        self.core = Core(
            self.drivers,
            acting=self.acting,
            take_stray=self._answer_query,
            game=game,
            codec=codec,
            config=config,
            entropy=platform.entropy,
            now=self.started,
            tap=self._tracer,
        )
        self.core.find_server = self._follow_host_to_server

    def _follow_host_to_server(self) -> None:
        if any(driver.scheme == "udp" for driver in self.drivers):
            from anetpy.node import through_server

            through_server.follow_host(self)

    def add_driver(self, driver: Driver) -> None:
        """Take on an open driver."""
        self.drivers.add(driver)
        sizes = (driver.capabilities.datagram_size for driver in self.drivers)
        self.core.datagram_size = min(sizes, default=MAX_DATAGRAM)

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Surround the opening of drivers, so that a failure leaves none open."""
        try:
            yield
        except BaseException:
            self.release()
            raise
        self.platform.watch(self)
        self.wake_poll()

    # Polling.

    def service(self) -> None:
        """Receive, run timers and transmit, without waiting."""
        with self.lock:
            # Whoever may sleep next seals: a send wakes the sleeper only if it starts a new run.
            self.core.outbox.seal()
            self.work()

    def work(self) -> None:
        """Do `service` for the game's own poll, which holds the lock."""
        if self.is_released:
            return
        if self.is_servicing:
            raise AnetError("a session cannot be polled from inside its own `admit`")
        core = self.core
        self.is_servicing = True
        try:
            now = self._last_poll = self._advance()
            self._accounted_until = now + _STALL
            if core.outbox.run.messages:
                core.outbox.drain(self.is_buffered)
            self._receive(now)
            core.tick()
            if self.uplink or self.errand:
                self._run_errands()
            if core.is_open:
                for (index, remote), datagrams in core.transmit():
                    self.drivers[index].send(remote, datagrams, now)
            if not (core.is_open or self.is_released):
                self._finish()
        finally:
            self.is_servicing = False

    def _receive(self, now: float) -> None:
        drivers = self.drivers
        for index, driver in enumerate(drivers):
            for remote, datagrams in driver.receive(now):
                self.core.endpoint.receive((index, remote), datagrams, now)
            if driver.status is not drivers.statuses[index] and (
                error := drivers.note_status(index)
            ):
                self.core.end(error.reason, str(error))

    def _run_errands(self) -> None:
        core = self.core
        if self.uplink and core.is_open:
            self.uplink.tick()
        if (errand := self.errand) and core.is_open and errand.tick() and self.errand is errand:
            self.errand = None

    @property
    def is_busy(self) -> bool:
        """Whether some thread is in the middle of polling."""
        return self.is_servicing or self._is_waiting

    def depart(self, detail: str) -> bool:
        """Start closing. Return False if that has to wait, because it has interrupted a poll."""
        with self.lock:
            if self.is_servicing:  # From `admit`, or a signal handler.
                self.errand = _Closing(self, detail)
                self.waiter.wake()
                return False
            self.errand = None
            self.core.depart(detail)
            self.service()
            self.wake_poll()
            return True

    def wait_until(self, is_done: Callable[[], object], timeout: float) -> None:
        """Keep servicing until something is so, the session ends, or time is up."""
        give_up = self.platform.now() + timeout
        while not (is_done() or self.is_released) and self.platform.now() < give_up:
            self._wait(is_done, give_up)
            self.service()

    def _wait(self, is_done: Callable[[], object], give_up: float) -> None:
        with self.lock:
            is_second, self._is_waiting = self._is_waiting, True
            self.core.outbox.seal()
            handles, until = self.handles(), min(give_up, self.next_deadline())
            self._accounted_until = min(until, self._advance() + LONGEST_WAIT) + _STALL
            if is_done():  # Another thread's doing.
                until = self.core.now
        if is_second:  # The waiter has room for one, as when a thread closes what another polls.
            self.waiter.wake()
            self.platform.sleep(_SECOND_WAITER_SECONDS)
            return
        try:
            self.waiter.wait(handles, until)
        finally:
            self._is_waiting = False

    def handles(self) -> list[int]:
        """Return the descriptors that turn readable when `service` has work."""
        return [] if self.is_released else driver_handles(self.drivers)

    def next_deadline(self) -> float:
        """Return when `service` is next due, even if nothing arrives."""
        if self.is_released:
            return math.inf
        errand = self.errand.deadline if self.errand else math.inf
        if self.uplink:
            errand = min(errand, self.uplink.deadline)
        return min(self.core.next_deadline(), driver_deadline(self.drivers), errand)

    def _advance(self) -> float:
        now = self.core.now = self.platform.now()
        if now > self._accounted_until:
            absence = self.platform.absence(self._accounted_until)
            self._accounted_until = now
            if absence > 0:
                self.core.excuse(absence)
        return now

    # Between polls.

    @contextmanager
    def acting(self, *, sends: bool = True) -> Iterator[None]:
        """Surround something that the game does, and send what comes of it as `send` would."""
        with self.lock:
            if not self.is_servicing:
                self._advance()
            self.core.outbox.seal()
            yield
            if sends:
                self.push()

    def push(self) -> None:
        """Transmit now, unless the game has taken to flushing."""
        if self.is_buffered:
            self.wake_poll()
        else:
            self.transmit()

    def transmit(self) -> None:
        """Send what is ready, without receiving."""
        if self.is_servicing or self.is_released:
            return
        core, drivers = self.core, self.drivers
        now = self._advance()
        core.outbox.drain(self.is_buffered)
        if core.feeds.active and self.is_buffered:
            core.feeds.tick()
        for (index, remote), datagrams in core.transmit():
            drivers[index].send(remote, datagrams, now)
        self.wake_poll()

    def wake_poll(self) -> None:
        """Make whoever is waiting look again at events and deadlines."""
        if self._is_waiting or self.platform.works_between_polls:
            self.waiter.wake()

    def beat(self) -> None:
        """Tell the peers to be patient, if the game is too busy to poll."""
        if self._is_waiting or self.core.departure or not self.lock.acquire(blocking=False):
            return
        try:
            now = self.platform.now()
            if _STALL <= now - self._last_poll < limits.PAUSE_SECONDS and not self.is_released:
                for (index, remote), datagrams in self.core.endpoint.stall_heartbeats(now):
                    if index != RELAY:
                        self.drivers[index].send(remote, datagrams, now)
        finally:
            self.lock.release()

    # Discovery.

    def _answer_query(self, path: Path, datagram: bytes) -> None:
        core, driver = self.core, self.drivers[path[0]]
        is_listed = core.is_host and not (core.roster.description.locked or core.departure)
        if is_listed and driver.is_neighbour(path[1]):
            info = reports.session_info(core, address="")
            if reply := discovery.answer(datagram, info, reports.public_names(core)):
                driver.send(path[1], [reply], core.now)

    # Ending.

    def _finish(self) -> None:
        # Nothing will be sent again if these are lost, and the other end is waiting for them.
        outgoing = self.core.transmit()
        if self.uplink:
            self.uplink.close()
            outgoing += self.core.transmit()
        for (index, remote), datagrams in outgoing:
            self.drivers[index].send(remote, datagrams * _LAST_WORD_REPEATS, self.core.now)
        self.release()
        _log.info("%s", reports.bandwidth(self.core, self.core.now - self.started))

    def release(self) -> None:
        """Let go of the drivers and everything else outside the core."""
        self.is_released = True
        self.core.is_open = self.core.is_joined = False
        self.core.outbox.forget_plan()
        self.platform.unwatch(self)
        if self.uplink:
            self.uplink.close()
        if self._tracer:
            self._tracer.close()
        self.drivers.close()
        self.waiter.close()
