"""The CPU time of every call that a game makes, at a usual size and at ten times that.

A scene is a generator that is run once at each size. It yields at the end of each step: a label and
the units of work done, or nothing if the step only prepared the next. A step counts all that it
causes, on every machine. Memory is the most that it allocates at once, from a second run.
"""

import gc
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable

from benchmarks import calls_real, calls_simulated
from benchmarks.calls_simulated import Scene

SCENES = {**calls_simulated.SCENES, **calls_real.SCENES}
HEADING = f"{'':<56}{'usual':>10}{'ten times':>11}{'growth':>8}{'memory':>9}{'growth':>8}"


def per_unit(scene: Scene, size: int, start: Callable[[], Callable[[], float]]) -> dict[str, float]:
    """`start` begins to measure a step, and returns what reads the result."""
    costs = {}
    read = start()
    for step in scene(size):
        if step:
            label, units = step
            costs[label] = read() / units
        read = start()
    return costs


def start_clock() -> Callable[[], float]:
    gc.collect()
    gc.freeze()  # Or one machine's step would pay for collecting every other machine's objects.
    began = time.process_time()
    return lambda: time.process_time() - began


def start_scales() -> Callable[[], float]:
    tracemalloc.stop()
    tracemalloc.start()
    return lambda: tracemalloc.get_traced_memory()[1]


def as_time(seconds: float) -> str:
    return f"{seconds * 1e3:.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"


def as_size(count: float) -> str:
    return f"{count / 1024:.0f} KiB" if count >= 10_240 else f"{count:.0f} B"


def report(scene: Scene, title: str, usual: int, *, weighed: bool) -> None:
    sizes = usual, 10 * usual
    small, large = (per_unit(scene, size, start_clock) for size in sizes)
    light, heavy = (per_unit(scene, size, start_scales) if weighed else {} for size in sizes)
    tracemalloc.stop()
    gc.unfreeze()
    print(f"{title}: {usual:,} and {10 * usual:,}")
    for label in small:
        line = f"  {label:<54}{as_time(small[label]):>10}{as_time(large[label]):>11}"
        line += f"{large[label] / small[label]:>8.1f}"
        if weighed:
            line += f"{as_size(heavy[label]):>9}{heavy[label] / light[label]:>8.1f}"
        print(line, flush=True)


def run(names: Iterable[str] = ()) -> None:
    print(HEADING)
    for scene, (title, usual) in SCENES.items():
        if not names or scene.__name__ in names:
            report(scene, title, usual, weighed=scene in calls_simulated.SCENES)
    if not names or "commands" in names:
        print("Starting a command")
        for label, seconds in calls_real.commands():
            print(f"  {label:<54}{as_time(seconds):>10}", flush=True)


if __name__ == "__main__":
    run(sys.argv[1:])
