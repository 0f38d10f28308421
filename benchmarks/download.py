"""How fast 8 MiB cross a bottleneck, and how late the game's messages come meanwhile.

Libraries download one at a time, each time on a new connection. Each tries every one of its
tunings once, then repeats with the fastest until its time is used.
"""

import os
import time
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import NamedTuple

from anetpy.impair import Conditions
from benchmarks.delay import DRAIN, Ticker, percentiles
from benchmarks.figures import BEST_PEER, Figure, Settings, Target, Workload
from benchmarks.harness import MIB, connect, idle, milliseconds
from benchmarks.libraries import tunings
from benchmarks.libraries.end import End, Library
from benchmarks.relay import bottleneck, open_relay

SIZE = 8 * MIB
SECONDS = 11.0
CUT_OFF = 20.0


class Download(NamedTuple):
    library: Library
    seconds: float
    megabits_per_second: float
    delays: list[float]


def download(library: Library, conditions: Conditions, seed: int) -> Download:
    file = os.urandom(SIZE)
    with ExitStack() as stack:
        path = stack.enter_context(open_relay()).add_path(conditions, seed)
        host, (guest,) = connect(stack, library, via=path.route_to)
        idle([host, guest], 0.3)
        ticker = Ticker(host, channel=1)
        start = time.monotonic()
        host.send([file])
        arrived = None
        for now in milliseconds(CUT_OFF):
            ticker.tick(now)
            if arrived := step(host, guest, ticker):
                break
        seconds = time.monotonic() - start
        if arrived and arrived != file:
            raise RuntimeError("the download arrived changed")
        size = SIZE if arrived else guest.unfinished_bytes()
        for now in milliseconds(DRAIN):
            ticker.tick(now, timed=False)
            step(host, guest, ticker)
            if not ticker.on_the_way:
                break
        return Download(library, seconds, size * 8 / seconds / 1e6, ticker.delays())


def step(host: End, guest: End, ticker: Ticker) -> bytes | None:
    """Poll both ends, and return the file if it has just come."""
    host.poll()
    file = None
    for message in guest.poll():
        if len(message) == SIZE:
            file = message
        else:
            ticker.receive(message)
    return file


def best_downloads(name: str, conditions: Conditions, settings: Settings) -> list[Download]:
    trials = [download(library, conditions, settings.seed) for library in tunings(name)]
    runs = [max(trials, key=lambda trial: trial.megabits_per_second)]
    while sum(run.seconds for run in runs) + runs[-1].seconds / 2 < SECONDS * settings.effort:
        runs.append(download(runs[0].library, conditions, settings.seed + len(runs)))
    return runs


def measure(title: str, loss: float, times_best: float, settings: Settings) -> list[Figure]:
    runs = {name: best_downloads(name, bottleneck(loss), settings) for name in settings.libraries}
    goodput = {name: median(run.megabits_per_second for run in runs[name]) for name in runs}
    delays = {name: sorted(delay for run in runs[name] for delay in run.delays) for name in runs}
    tuned = [f"({name}: {tuning})" for name in runs if (tuning := runs[name][0].library.tuning)]
    figure = partial(Figure, " ".join([title, *tuned]))
    return [
        figure("goodput", "Mbit/s", goodput, [Target("≥", times_best, BEST_PEER)], True),
        figure("p50 delay meanwhile", "ms", percentiles(delays, 50), [Target("≤", 70)]),
        figure(
            "p99 delay meanwhile", "ms", percentiles(delays, 99), [Target("≤", 150)], samples=delays
        ),
    ]


WORKLOADS: dict[str, Workload] = {
    "download-clean": partial(measure, "No loss", 0.0, 1.0),
    "download-lossy": partial(measure, "1% loss", 0.01, 1.5),
}
