"""Several shells in one session, each on a thread, to test against."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing

from anetpy.cli.gtest import players, sessions
from anetpy.cli.gtest.interpreter import run_script
from anetpy.cli.gtest.language import Text
from anetpy.cli.gtest.state import TICK, Options, Shell
from anetpy.cli.output import say

_SPARE_PLACES = 16
_INTERRUPTIBLE_SECONDS = 0.5


def run_crowd(count: int, options: Options, name: str, script: Sequence[str], source: str) -> int:
    """Run shells until all have quit, and return the worst exit status."""
    shells = [Shell(options, label=f"user{number}| ") for number in range(count)]
    running: list[Future[int]] = []
    with ThreadPoolExecutor(count) as threads:
        try:
            address = ""
            for number, shell in enumerate(shells):
                shell.is_silent = True
                if address:
                    sessions.join(shell, Text(address))
                else:
                    sessions.host(shell, name, count + _SPARE_PLACES)
                    address = shell.session.address
                players.newplayer(shell, Text(f"user{number}"))
                running.append(threads.submit(_run, shell, count, script, source))
            say(f"{name} is ready at {address}, with {count} players")
            while wait(running, _INTERRUPTIBLE_SECONDS).not_done:
                pass
        finally:
            for shell in shells:
                shell.is_stopped = True
    return max(each.result() for each in running)


def _run(shell: Shell, count: int, script: Sequence[str], source: str) -> int:
    def lines() -> Iterator[str]:
        while len(shell.confirmed) < count:
            shell.poll(TICK)
        shell.is_silent = not script and not shell.session.is_host
        yield from script
        while shell.current:
            shell.poll(TICK * 5)

    with closing(shell):
        return run_script(shell, lines(), source)
