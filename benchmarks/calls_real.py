"""The scenes of `benchmarks.calls` that use real drivers, on this machine alone."""

import asyncio
import os
import resource
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

import anetpy
import anetpy_drivers
from anetpy import ALL, aio
from anetpy.cli import COMMANDS
from anetpy_drivers.virtual import Cable, ModemPair
from benchmarks.calls_simulated import GAME, Scene, Steps

LOCAL = "127.0.0.1:0"
ECHOES = 200
ECHOES_ON_A_LINE = 10
BAUD = 921_600
PATIENCE = 60


def poll_until(sessions: list[anetpy.Session], is_done: Callable[[], object]) -> None:
    give_up = time.monotonic() + PATIENCE
    while not is_done():
        if time.monotonic() > give_up:
            raise TimeoutError("a step of the benchmark did not end")
        for session in sessions:
            session.poll(0.005)


def pass_over(sender: anetpy.Session, receiver: anetpy.Session, data: bytes) -> None:
    sender.send(ALL, data)
    give_up = time.monotonic() + PATIENCE
    while not any(isinstance(event, anetpy.Message) for event in receiver.poll(0.005)):
        if time.monotonic() > give_up:
            raise TimeoutError("a message did not arrive")
        sender.poll()


def over(name: str, at: str, size: int, echoes: int, dial: str = "") -> Steps:
    anetpy.list_drivers()  # So that no step pays for an import.
    yield None
    with (
        anetpy.host("Calls", game=GAME, player="Host", at=at) as host,
        anetpy.join(dial or host.address, game=GAME, player="Guest") as guest,
    ):
        poll_until([host, guest], lambda: guest.me)
        yield f"{name}: host and join", 1
        for _ in range(echoes):
            pass_over(guest, host, bytes(size))
            pass_over(host, guest, bytes(size))
        yield f"{name}: send, and wait for it in poll", 2 * echoes


def compile_sample(folder: str) -> str:
    sources, library = Path(anetpy_drivers.__file__).parent / "c", Path(folder, "sample.so")
    command = ["cc", "-O2", "-shared", "-fPIC", "-o", str(library), f"{sources}/sample_driver.c"]
    subprocess.run(command, check=True)
    return f"native://{library}?{LOCAL}"


def drivers(size: int) -> Steps:
    yield from over("udp", f"udp://{LOCAL}", size, ECHOES)
    yield from over("loopback", f"loopback://{uuid.uuid4().hex[:8]}", size, ECHOES)
    yield from over("tcp", f"tcp://{LOCAL}", size, ECHOES)
    with TemporaryDirectory() as folder:
        yield from over("native", compile_sample(folder), size, ECHOES)
    for name, hardware in (("serial", Cable), ("modem", ModemPair)):
        with hardware(BAUD) as line:  # Its thread's time is counted too.
            here, there = line.addresses
            yield from over(name, here, size, ECHOES_ON_A_LINE, dial=there)
    yield from over_asyncio(size)


def over_asyncio(size: int) -> Steps:
    async def connect() -> list[aio.Session]:
        host = aio.host("Calls", game=GAME, player="Host", at=LOCAL)
        guest = aio.join(host.address, game=GAME, player="Guest")
        await guest.wait_joined()
        return [guest, host]

    async def echo(ends: list[aio.Session]) -> None:
        for turn in range(2 * ECHOES):
            ends[turn % 2].send(ALL, bytes(size))
            async for event in ends[1 - turn % 2]:
                if isinstance(event, anetpy.Message):
                    break

    with asyncio.Runner() as runner, ExitStack() as stack:
        yield None
        ends = runner.run(connect())
        for end in ends:
            stack.callback(runner.run, end.close())
        yield "asyncio: host and join", 1
        runner.run(asyncio.wait_for(echo(ends), PATIENCE))
        yield "asyncio: send, and await it", 2 * ECHOES


def seconds_to_run(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def commands() -> Iterator[tuple[str, float]]:
    """Yield the best of two starts, for one `anet` command from each module and for every game."""
    programs = {"python alone": ["-c", ""], "import anetpy": ["-c", "import anetpy"]}
    for script in distribution("anetpy").entry_points.select(group="console_scripts"):
        program = f"from {script.module} import {script.attr} as main; main()"
        firsts = {module: name for name, module in reversed(COMMANDS.items())}.values()
        for words in [[name] for name in sorted(firsts)] if script.name == "anet" else [[]]:
            programs[" ".join([script.name, *words, "--help"])] = ["-c", program, *words, "--help"]
    for label, arguments in programs.items():
        yield label, min(seconds_to_run(*arguments) for _ in range(2))


SCENES: dict[Scene, tuple[str, int]] = {drivers: ("Bytes in a message, on each driver", 100)}
