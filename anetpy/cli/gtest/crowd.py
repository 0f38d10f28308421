"""Several shells in one session, each on a thread, to test against."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from threading import Event

from anetpy.cli.gtest import players, sessions
from anetpy.cli.gtest.interpreter import run_script
from anetpy.cli.gtest.language import Text
from anetpy.cli.gtest.state import TICK, Options, Shell
from anetpy.cli.output import say

_SPARE_PLACES = 16
_IDLE_SECONDS = 0.2


class Crowd:
    """The first shell hosts. With no script, only it tells what happens."""

    def __init__(self, count: int, options: Options, script: Sequence[str], source: str) -> None:
        self._shells = [Shell(options, label=f"user{number}| ") for number in range(count)]
        self._script, self._source = script, source
        self._gathered = Event()

    def run(self, name: str) -> int:
        """Run until every shell has quit, and return the worst exit status."""
        with ThreadPoolExecutor(len(self._shells)) as threads:
            try:
                running = self._gather(name, threads)
                while wait(running, _IDLE_SECONDS).not_done:  # Windows sees Ctrl-C only between.
                    pass
            finally:
                for shell in self._shells:
                    shell.is_stopped = True
        return max(each.result() for each in running)

    def _gather(self, name: str, threads: ThreadPoolExecutor) -> list[Future[int]]:
        host, count, running = self._shells[0], len(self._shells), []
        for number, shell in enumerate(self._shells):
            shell.is_silent = True
            if shell is host:
                sessions.host(host, name, count + _SPARE_PLACES)
            else:
                sessions.join(shell, Text(host.session.address))
            players.newplayer(shell, Text(f"user{number}"))
            running.append(threads.submit(self._run_one, shell))
        say(f"{name} is ready at {host.session.address}, with {count} players")
        for shell in self._shells if self._script else [host]:
            shell.is_silent = False
        self._gathered.set()
        return running

    def _run_one(self, shell: Shell) -> int:
        with closing(shell):
            return run_script(shell, self._lines(shell), self._source)

    def _lines(self, shell: Shell) -> Iterator[str]:
        while not self._gathered.is_set() or len(shell.confirmed) < len(self._shells):
            shell.poll(TICK)
        yield from self._script
        while shell.current:
            shell.poll(_IDLE_SECONDS)
