"""Threads for what must not hold up the packet loop, with a bound on what may wait for them."""

from __future__ import annotations

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from anetpy.errors import Problem, ServerError
from anetpy.server.store import Database, StoreError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from anetpy.server.hub import Hub

_log = logging.getLogger("anetpy.server")

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_COMPLAINT_SECONDS = 10


class Workers:
    """Each kind of work has its own, so that a flood of one kind cannot starve another.

    With no threads, as in the simulator, work is done on the spot.
    """

    def __init__(self, hub: Hub, database: Database, threads: int, most_waiting: int) -> None:
        self._hub, self._database = hub, database
        self._pool = ThreadPoolExecutor(threads, "anetpy-worker") if threads else None
        self._most_waiting = most_waiting
        self._quiet_until = hub.now
        self.waiting = 0

    async def do(self, work: Callable[[], _Result], *, is_favoured: bool = False) -> _Result:
        """Return what `work` does. Favoured work may wait in a queue twice as long."""
        if self._pool is None:
            return work()
        if self.waiting >= self._most_waiting * (2 if is_favoured else 1):
            raise ServerError(Problem.BUSY, "the server is busy; try again shortly")
        self.waiting += 1
        try:
            return await self._hub.wait(self._pool.submit(work))
        finally:
            self.waiting -= 1

    async def query(
        self,
        query: Callable[Concatenate[Connection, _Arguments], _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Return what a query does, once it is committed."""
        try:
            return await self.do(lambda: self._database.run(query, *arguments, **keywords))
        except StoreError as error:
            self._complain(error)
            raise ServerError(Problem.BUSY, "the server cannot reach its database") from None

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
