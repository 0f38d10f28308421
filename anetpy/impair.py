"""A bad network on demand: the model, and a driver that applies it to any other.

The model reads no clock and draws only from the generator that it is given, so a seed repeats it.
A datagram meets, in order: the MTU, loss, the bottleneck and its queue, delay and jitter,
reordering, duplication.
"""

import heapq
import itertools
import math
from typing import TYPE_CHECKING

from anetpy.config import Conditions, Config
from anetpy.driver import Arrival, Driver, Remote
from anetpy.limits import MIB
from anetpy.wrappers import DriverWrapper, TracedDriver

if TYPE_CHECKING:
    from random import Random

__all__ = ["Conditions", "ImpairedDriver", "Impairment", "as_configured"]

_FULL_PACKET_BITS = 1500 * 8
_HELD_BACK_SECONDS = (0.005, 0.05)
_HELD_BYTES = 32 * MIB
_BOOKKEEPING_BYTES = 300


class Impairment:
    """One direction of one path. `conditions` may be replaced at any time."""

    def __init__(self, conditions: Conditions, rng: Random) -> None:
        self.conditions = conditions
        self._rng = rng
        self._losing = False
        self._line_free_at = -math.inf
        self._last_in_order = -math.inf

    def arrivals(self, size: int, now: float) -> tuple[float, ...]:
        """Return when a packet of `size` bytes, headers included, arrives: never, once or twice."""
        path, rng = self.conditions, self._rng
        if (path.mtu and size > path.mtu) or (path.loss and self._loses()):
            return ()
        time = now
        if path.bandwidth:
            start = max(now, self._line_free_at)
            # However slow the line, a real queue has room for one packet.
            if start - now > max(path.queue, _FULL_PACKET_BITS / path.bandwidth):
                return ()
            time = self._line_free_at = start + size * 8 / path.bandwidth
        time += path.delay
        if path.jitter:
            time = self._last_in_order = max(time + path.jitter * rng.random(), self._last_in_order)
        if path.reorder and rng.random() < path.reorder:
            time += rng.uniform(*_HELD_BACK_SECONDS)
        if path.duplicate and rng.random() < path.duplicate:
            return time, time + rng.uniform(*_HELD_BACK_SECONDS)
        return (time,)

    def _loses(self) -> bool:
        """Step a two-state chain whose losing share is `loss` and whose runs average `burst`."""
        loss, burst = self.conditions.loss, self.conditions.burst
        if burst * (1 - loss) <= 1:
            chance = loss  # Independent losses already come in runs that long.
        elif self._losing:
            chance = 1 - 1 / burst
        else:
            chance = loss / (burst * (1 - loss))
        self._losing = self._rng.random() < chance
        return self._losing


class ImpairedDriver(DriverWrapper):
    """A driver whose incoming datagrams cross an `Impairment`. It holds at most 32 MiB."""

    def __init__(self, driver: Driver, conditions: Conditions, rng: Random) -> None:
        super().__init__(driver)
        self.impairment = Impairment(conditions, rng)
        self._held: list[tuple[float, int, Remote, bytes]] = []
        self._held_bytes = 0
        self._order = itertools.count()

    def receive(self, now: float) -> list[Arrival]:
        for remote, datagrams in self.inner.receive(now):
            for datagram in datagrams:
                self._hold(remote, datagram, now)
        return self._release(now)

    def next_deadline(self) -> float | None:
        deadline = self.inner.next_deadline()
        if self._held and (deadline is None or self._held[0][0] < deadline):
            return self._held[0][0]
        return deadline

    def _hold(self, remote: Remote, datagram: bytes, now: float) -> None:
        for time in self.impairment.arrivals(len(datagram) + self.capabilities.overhead, now):
            if self._held_bytes < _HELD_BYTES:
                self._held_bytes += len(datagram) + _BOOKKEEPING_BYTES
                heapq.heappush(self._held, (time, next(self._order), remote, datagram))

    def _release(self, now: float) -> list[Arrival]:
        arrivals: list[Arrival] = []
        while self._held and self._held[0][0] <= now:
            _, _, remote, datagram = heapq.heappop(self._held)
            self._held_bytes -= len(datagram) + _BOOKKEEPING_BYTES
            if arrivals and arrivals[-1][0] == remote:
                arrivals[-1][1].append(datagram)
            else:
                arrivals.append((remote, [datagram]))
        return arrivals


def as_configured(driver: Driver, config: Config, rng: Random) -> Driver:
    """Return `driver` behind the simulated trouble and the tracing that `config` asks for."""
    if config.conditions:
        driver = ImpairedDriver(driver, config.conditions, rng)
    return TracedDriver(driver) if config.logging.datagrams else driver
