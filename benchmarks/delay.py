"""How late a game's small reliable messages come on a bad network.

The libraries play at the same time, each over its own path through the relay, so that whatever
else the machine does delays them alike.
"""

import os
import struct
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from anetpy.impair import Conditions
from benchmarks.figures import BEST_PEER, Figure, Settings, Target, Workload, percentile
from benchmarks.harness import connect, milliseconds
from benchmarks.libraries import library
from benchmarks.libraries.end import End
from benchmarks.relay import ONE_WAY, Path, open_relay

RATE = 60
SIZE = 64
WARM_UP = 3.0
DRAIN = 5.0
NUMBER = struct.Struct("!I")


class Ticker:
    """Sends 64 bytes 60 times a second in one direction, and times each message's arrival."""

    def __init__(self, sender: End, channel: int = 0) -> None:
        self._sender = sender
        self._channel = channel
        self._due = 0.0
        self._count = 0
        self._delays: list[float] = []
        self.on_the_way: dict[int, float] = {}

    def tick(self, now: float, *, timed: bool = True) -> None:
        if now < self._due:
            return
        self._due = (now * RATE // 1 + 1) / RATE
        self._count += 1
        message = NUMBER.pack(self._count) + os.urandom(SIZE - NUMBER.size)
        if timed:
            self.on_the_way[self._count] = time.monotonic()
        self._sender.send([message], self._channel)

    def receive(self, message: bytes) -> None:
        if sent := self.on_the_way.pop(NUMBER.unpack_from(message)[0], None):
            self._delays.append((time.monotonic() - sent) * 1000)

    def delays(self) -> list[float]:
        """In milliseconds. A message that has not come counts with its wait so far."""
        now = time.monotonic()
        return self._delays + [(now - sent) * 1000 for sent in self.on_the_way.values()]


class Game:
    """One library's host and guest, ticking at each other."""

    def __init__(self, stack: ExitStack, name: str, path: Path) -> None:
        host, (guest,) = connect(stack, library(name), via=path.route_to)
        self.path = path
        self._directions = [(Ticker(host), guest), (Ticker(guest), host)]

    def step(self, now: float, *, timed: bool) -> None:
        for ticker, _ in self._directions:
            ticker.tick(now, timed=timed)
        for ticker, receiver in self._directions:
            for message in receiver.poll():
                ticker.receive(message)

    def undelivered(self) -> int:
        return sum(len(ticker.on_the_way) for ticker, _ in self._directions)

    def delays(self) -> list[float]:
        return sorted(delay for ticker, _ in self._directions for delay in ticker.delays())


def play(games: Sequence[Game], seconds: float, *, timed: bool) -> None:
    for now in milliseconds(seconds):
        for game in games:
            game.step(now, timed=timed)


class Scenario(NamedTuple):
    title: str
    conditions: Conditions
    p99: Sequence[Target]
    wire_bytes: Sequence[Target] = ()
    seconds: float = 45.0  # Under loss, a p99 rests on the few worst losses of the run.


def measure(scenario: Scenario, settings: Settings) -> list[Figure]:
    with ExitStack() as stack:
        relay = stack.enter_context(open_relay())
        games = {
            name: Game(stack, name, relay.add_path(scenario.conditions, settings.seed))
            for name in settings.libraries
        }
        everyone = list(games.values())
        play(everyone, WARM_UP, timed=False)
        before = {name: game.path.wire_bytes() for name, game in games.items()}
        play(everyone, scenario.seconds * settings.effort, timed=True)
        wire = {name: game.path.wire_bytes() - before[name] for name, game in games.items()}
        # The game goes on while the last messages land, or they alone would have no followers.
        for _ in range(round(DRAIN / 0.25)):
            if any(game.undelivered() for game in everyone):
                play(everyone, 0.25, timed=False)
        return summarise(scenario, games, wire)


def summarise(scenario: Scenario, games: dict[str, Game], wire: dict[str, int]) -> list[Figure]:
    delays = {name: game.delays() for name, game in games.items()}
    undelivered = {name: float(game.undelivered()) for name, game in games.items()}
    a_message = {name: wire[name] / max(len(delays[name]) - undelivered[name], 1) for name in games}
    figure = partial(Figure, scenario.title)
    figures = [
        figure("p99 delay", "ms", percentiles(delays, 99), scenario.p99, samples=delays),
        figure("wire bytes a message", "B", a_message, scenario.wire_bytes),
    ]
    if any(undelivered.values()):
        figures.append(figure("undelivered at the end", "msg", undelivered, [Target("≤", 0)]))
    return figures


def percentiles(delays: dict[str, list[float]], percent: float) -> dict[str, float]:
    return {name: percentile(ordered, percent) for name, ordered in delays.items()}


HALF_THE_BEST = [Target("≤", 0.5, BEST_PEER)]
NEAR_KCP = [Target("≤", 1.5, "KCP")]
SCENARIOS = {
    "clean": Scenario(
        "No loss", Conditions(delay=ONE_WAY), [Target("≤", 55)], [Target("≤", 1, "ENet")], 15.0
    ),
    "loss5": Scenario("5% loss", Conditions(delay=ONE_WAY, loss=0.05), HALF_THE_BEST, NEAR_KCP),
    "loss20": Scenario("20% loss", Conditions(delay=ONE_WAY, loss=0.2), HALF_THE_BEST, NEAR_KCP),
    "bursty": Scenario(
        "5% loss in bursts of 3",
        Conditions(delay=ONE_WAY, loss=0.05, burst=3),
        [Target("≤", 1, BEST_PEER)],
    ),
}
WORKLOADS: dict[str, Workload] = {
    name: partial(measure, scenario) for name, scenario in SCENARIOS.items()
}
