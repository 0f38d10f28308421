"""What messages cost in CPU time, with both ends in this process and nothing in between.

Contestants take short rounds in turn, so that a change in the machine's load hits them alike, and
each reports its median round. Ends never sleep within a round, so on a quiet machine CPU time and
wall time agree.
"""

import gc
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import Protocol

from benchmarks.figures import Figure, Settings, Target, Workload
from benchmarks.harness import MIB, PATIENCE, connect, idle
from benchmarks.libraries import library
from benchmarks.libraries.end import End

ROUNDS = 15
ROUND_SECONDS = 0.08
GUESTS = 250
INPUT = [os.urandom(24)]
STATE = os.urandom(200)


class Contestant(Protocol):
    def play_round(self) -> float:
        """Work for about ROUND_SECONDS, and return the messages handled a CPU second."""


def race[Key](contestants: Mapping[Key, Contestant], effort: float) -> dict[Key, float]:
    """Each contestant's median rate, after a round to warm up."""
    gc.collect()
    gc.freeze()  # A collection in one's round must not pay for the objects of the others.
    try:
        rounds = [
            {key: contestant.play_round() for key, contestant in contestants.items()}
            for _ in range(1 + max(round(ROUNDS * effort), 3))
        ]
    finally:
        gc.unfreeze()
    return {key: median(rates[key] for rates in rounds[1:]) for key in contestants}


class Bursts:
    """A guest sends a burst and flushes; both ends poll until the host has read all of it."""

    def __init__(self, stack: ExitStack, name: str, burst: Sequence[bytes]) -> None:
        self._host, (self._guest,) = connect(stack, library(name))
        self._burst = burst

    def play_round(self) -> float:
        host, guest, burst = self._host, self._guest, self._burst
        sent = received = 0
        last: list[bytes] = []
        end = time.monotonic() + ROUND_SECONDS
        start = time.process_time()
        while (now := time.monotonic()) < end or received < sent:
            if now > end + PATIENCE:
                raise TimeoutError(f"{sent - received} messages never came")
            if received == sent:
                guest.send(burst)
                sent += len(burst)
            last = host.poll()
            guest.poll()
            received += len(last)
        spent = time.process_time() - start
        if last != burst[-len(last) :]:
            raise RuntimeError("messages arrived changed or out of order")
        # Acknowledgements left waiting for the next round would look like a slow path.
        idle([host, guest], 0.03)
        return received / spent


def play_guests(guests: Sequence[End]) -> int:
    """The guests' half of a tick. Returns how many of the host's broadcasts they read."""
    seen = 0
    for guest in guests:
        seen += len(guest.poll())
        guest.send(INPUT)
    return seen


class Ticks:
    """A host reads a message from each guest and broadcasts one. Only the host is timed."""

    def __init__(self, host: End, guests_turn: Callable[[], int]) -> None:
        self._host = host
        self._guests_turn = guests_turn
        self._guests = host.connections()
        self._broadcasts = self._seen = 0

    def play_round(self) -> float:
        spent, ticks = 0.0, 0
        end = time.monotonic() + ROUND_SECONDS
        while time.monotonic() < end:
            self._seen += self._guests_turn()
            spent += self._tick()
            ticks += 1
        return ticks * self._guests / spent

    def _tick(self) -> float:
        # Dropping broadcasts would be a cheap way to look fast. The latest may be on its way.
        if self._seen < 0.98 * (self._broadcasts - self._guests):
            raise RuntimeError(f"guests read {self._seen} of {self._broadcasts} broadcasts")
        give_up = time.monotonic() + 5
        start = time.process_time()
        received = 0
        while received < self._guests:
            if time.monotonic() > give_up:
                raise TimeoutError(f"the host read {received} of {self._guests} guests' messages")
            received += len(self._host.poll())
        self._host.broadcast(STATE)
        self._broadcasts += self._guests
        return time.process_time() - start


def targets(must_reach: float, aim: float) -> list[Target]:
    return [Target("≥", must_reach, "ENet", aim), Target("≥", 4, "aioquic")]


def measure_bursts(
    title: str, count: int, size: int, goals: list[Target], settings: Settings
) -> list[Figure]:
    burst = [os.urandom(size) for _ in range(count)]
    with ExitStack() as stack:
        contestants = {name: Bursts(stack, name, burst) for name in settings.libraries}
        rates = race(contestants, settings.effort)
    return [Figure(title, "", "MiB/s" if size == MIB else "msg/s", rates, goals, True)]


def measure_ticks(settings: Settings) -> list[Figure]:
    with ExitStack() as stack:
        contestants = {}
        for name in settings.libraries:
            host, guests = connect(stack, library(name), GUESTS)
            idle([host, *guests], 0.5)
            contestants[name] = Ticks(host, partial(play_guests, guests))
        rates = race(contestants, settings.effort)
    return [Figure(f"Host's tick, {GUESTS} guests", "", "guests/s", rates, targets(0.4, 1), True)]


WORKLOADS: dict[str, Workload] = {
    "burst256": partial(measure_bursts, "Bursts of 256 × 32 B", 256, 32, targets(1.25, 2)),
    "burst64": partial(measure_bursts, "Bursts of 64 × 32 B", 64, 32, targets(1, 2)),
    "burst32": partial(measure_bursts, "Bursts of 32 × 1,100 B", 32, 1100, targets(1, 2)),
    "single": partial(measure_bursts, "Single 32 B messages", 1, 32, targets(0.4, 1)),
    "mebibyte": partial(measure_bursts, "1 MiB messages", 1, MIB, targets(1.2, 2)),
    "tick": measure_ticks,
}
