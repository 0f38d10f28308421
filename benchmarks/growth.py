"""Whether anetpy's cost grows with work only: many guests, idle guests, a huge message, import.

Every end that is measured has a fresh process to itself. Memory is the resident set that Linux
reports, so it includes what C libraries allocate.
"""

import gc
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.cost import Ticks, play_guests, race
from benchmarks.figures import Figure, Settings, Target, Workload
from benchmarks.harness import (
    MIB,
    PATIENCE,
    companion,
    gather,
    idle,
    in_fresh_process,
    milliseconds,
    poll_until,
)
from benchmarks.libraries import ANETPY, library
from benchmarks.libraries.end import End
from benchmarks.relay import bottleneck, open_relay

FEW, MANY = 100, 1000
HUGE = 16 * MIB
IMPORT = "from time import perf_counter as now; t = now(); import anetpy; print(now() - t)"


def own(workload: str, measure: str, unit: str, value: float, most: float | None = None) -> Figure:
    return Figure(workload, measure, unit, {ANETPY: value}, [Target("≤", most)] if most else [])


def memory(field: str) -> int:
    """This process's resident bytes: now (VmRSS) or at their peak (VmHWM)."""
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024


def be_crowd(pipe: Connection, port: int, count: int) -> None:
    """Guests that stay idle but for a turn of a tick each time that the pipe asks."""
    gc.disable()  # A thousand rosters of a thousand players make collections very slow.
    guests = gather(ExitStack(), library(ANETPY), port, count)
    poll_until(guests, lambda: all(guest.connections() == count for guest in guests))
    pipe.send("joined")
    seen = 0
    while True:
        if pipe.poll(0.2):
            pipe.recv()
            pipe.send(seen + play_guests(guests))
            seen = 0
        else:
            seen += sum(len(guest.poll()) for guest in guests)


def ask_crowd(pipe: Connection) -> int:
    pipe.send("your turn")
    seen: int = pipe.recv()
    return seen


def host_crowd(stack: ExitStack, count: int, meanwhile: list[End]) -> tuple[End, Ticks]:
    host = stack.enter_context(library(ANETPY).host(count))
    pipe = stack.enter_context(companion(be_crowd, host.port, count))
    poll_until([host, *meanwhile], pipe.poll)
    pipe.recv()
    idle([host, *meanwhile], 2)
    return host, Ticks(host, partial(ask_crowd, pipe))


def timed_poll(end: End) -> tuple[list[bytes], float]:
    start = time.perf_counter()
    messages = end.poll()
    return messages, time.perf_counter() - start


def measure_crowds(settings: Settings) -> list[Figure]:
    with ExitStack() as stack:
        small_host, few = host_crowd(stack, FEW, [])
        before = memory("VmRSS")
        large_host, many = host_crowd(stack, MANY, [small_host])
        held = (memory("VmRSS") - before) / MANY
        # The median leaves out the polls in which a keep-alive happens to be due.
        idle_poll = median(timed_poll(large_host)[1] for _ in milliseconds(1))
        rates = race({FEW: few, MANY: many}, settings.effort)
    return [
        own("Host's tick", f"a guest, of {FEW}", "µs", 1e6 / rates[FEW]),
        own("Host's tick", f"a guest, of {MANY:,}", "µs", 1e6 / rates[MANY]),
        own("Host's tick", "the second over the first", "×", rates[FEW] / rates[MANY], 1.5),
        own(f"{MANY:,} idle guests", "host's poll", "µs", idle_poll * 1e6, 50),
        own(f"{MANY:,} idle guests", "host's memory a guest", "KiB", held / 1024, 32),
    ]


class Strain(NamedTuple):
    """The worst that one end saw of the huge message."""

    memory: int
    poll_seconds: float
    poll_cpu_seconds: float  # Far less than the above if the machine was busy with other work.


def be_sender(pipe: Connection) -> None:
    host = library(ANETPY).host(1)
    pipe.send(host.port)
    poll_until([host], host.connections)
    idle([host], 0.5)
    before = memory("VmRSS")
    message = os.urandom(HUGE)  # The game's own copy counts, and lives to the end.
    host.send([message])
    pipe.send(endure(host, before))


def be_receiver(pipe: Connection, port: int) -> None:
    (guest,) = gather(ExitStack(), library(ANETPY), port, 1)
    strain = endure(guest, memory("VmRSS"))
    guest.send([b"thanks"])
    pipe.send(strain)
    idle([guest], PATIENCE)


def endure(end: End, memory_before: int) -> Strain:
    """Poll until a message comes: the huge one, or the thanks for it."""
    longest = most_cpu = 0.0
    for _ in milliseconds(PATIENCE):
        cpu_before = time.thread_time()
        messages, seconds = timed_poll(end)
        most_cpu = max(most_cpu, time.thread_time() - cpu_before)
        longest = max(longest, seconds)
        if messages:
            return Strain(memory("VmHWM") - memory_before, longest, most_cpu)
    raise TimeoutError("the huge message never came")


def measure_huge(settings: Settings) -> list[Figure]:
    with open_relay() as relay, companion(be_sender) as sender:
        port = relay.add_path(bottleneck(), settings.seed).route_to(sender.recv())
        with companion(be_receiver, port) as receiver:
            strains: dict[str, Strain] = {"receiver": receiver.recv(), "sender": sender.recv()}
    figure = partial(own, "16 MiB message at 20 Mbit/s")
    return [
        row
        for end, strain in strains.items()
        for row in (
            figure(f"{end}'s memory", "× size", strain.memory / HUGE, 3),
            figure(f"{end}'s longest poll", "ms", strain.poll_seconds * 1e3, 5),
            figure(f"{end}'s most CPU time in a poll", "ms", strain.poll_cpu_seconds * 1e3),
        )
    ]


def measure_import(settings: Settings) -> list[Figure]:
    """The first run compiles the bytecode, which an installed package has from the start."""
    with TemporaryDirectory() as cache:
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", IMPORT]
        runs = [float(subprocess.check_output(command, env=env)) for _ in range(10)]
    return [own("import anetpy", "time", "ms", median(runs[1:]) * 1e3, 100)]


def if_anetpy_runs(workload: Workload, settings: Settings) -> list[Figure]:
    return workload(settings) if ANETPY in settings.libraries else []


WORKLOADS: dict[str, Workload] = {
    "crowd": partial(if_anetpy_runs, partial(in_fresh_process, measure_crowds)),
    "huge": partial(if_anetpy_runs, measure_huge),
    "import": partial(if_anetpy_runs, measure_import),
}
