"""Threads for what must not hold up the packet loop, with a bound on what may wait for them."""

import logging
import threading
from bisect import insort
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count
from time import monotonic
from typing import TYPE_CHECKING, Any, Concatenate

from anetpy.errors import Problem, ServerError
from anetpy.server.store import Database, StoreError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from anetpy.server.hub import Hub

_log = logging.getLogger("anetpy.server")


_COMPLAINT_SECONDS = 10
_SLOW_FAILURE_SECONDS = 1


class Workers:
    """Each kind of work has its own, so that a flood of one kind cannot starve another.

    With no threads, as in the simulator, work is done on the spot.
    """

    def __init__(self, hub: Hub, database: Database, threads: int, most_waiting: int) -> None:
        self._hub, self._database = hub, database
        self._pool = ThreadPoolExecutor(threads, "anetpy-worker") if threads else None
        self._most_waiting = most_waiting
        self._line: list[tuple[int, int, Callable[[], object], Future[Any]]] = []
        self._lock = threading.Lock()
        self._arrivals = count()
        self._quiet_until = hub.now
        self._hopeless_until = 0.0

    @property
    def waiting(self) -> int:
        """How many jobs no thread has started on."""
        return len(self._line)

    async def do[Result](self, work: Callable[[], Result], *, rank: int | None = None) -> Result:
        """Return what `work` does. A full line sheds its last.

        Work goes in order of arrival, or given ranks, the lowest first. Of equal ranks the newest
        goes first, so that whoever comes after a flood does not wait behind it.
        """
        if self._pool is None:
            return work()
        outcome: Future[Result] = Future()
        arrival = next(self._arrivals)
        place = (0, arrival) if rank is None else (rank, -arrival)
        with self._lock:
            insort(self._line, (*place, work, outcome))
            if len(self._line) > self._most_waiting:
                busy = ServerError(Problem.BUSY, "the server is busy; try again shortly")
                self._line.pop()[3].set_exception(busy)
            else:
                self._pool.submit(self._do_next)
        return await self._hub.wait(outcome)

    def _do_next(self) -> None:
        with self._lock:
            _, _, work, outcome = self._line.pop(0)
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    async def query[**Arguments, Result](
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Return what a query does, once it is committed."""
        run = partial(self._database.run, query, *arguments, **keywords)
        try:
            return await self.do(partial(self._unless_hopeless, run))
        except StoreError as error:
            self._complain(error)
            raise ServerError(Problem.BUSY, "the server cannot reach its database") from None

    def _unless_hopeless[Result](self, run: Callable[[], Result]) -> Result:
        """After a time-out, fail at once for as long again, or the whole line would wait it out."""
        started = monotonic()
        if started < self._hopeless_until:
            raise StoreError(f"the database {self._database.name} does not answer")
        try:
            return run()
        except StoreError:
            if (waited := monotonic() - started) > _SLOW_FAILURE_SECONDS:
                self._hopeless_until = started + 2 * waited
            raise

    def close(self) -> None:
        """Finish what has been started, and drop the rest: its clients will ask again."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _complain(self, error: StoreError) -> None:
        self._hub.counters["database_errors"] += 1
        if self._hub.now >= self._quiet_until:
            self._quiet_until = self._hub.now + _COMPLAINT_SECONDS
            _log.error("%s", error)


def storable(text: str) -> str:
    """Return text from a client, unless it holds the one character that PostgreSQL cannot."""
    if "\0" in text:
        raise ServerError(Problem.BAD_REQUEST, "a name cannot hold a NUL")
    return text
