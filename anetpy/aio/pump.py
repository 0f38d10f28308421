"""Keeps a session or browser working from a task, and lets other tasks wait for what it does."""

import asyncio
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from anetpy.node.platform import Platform, Waiter

_LONGEST_IDLE = 0.25  # A node takes a gap of half a second for a stall of its own.


class Pumped(Protocol):
    def service(self) -> None: ...

    def handles(self) -> list[int]: ...

    def next_deadline(self) -> float: ...


class _LoopWaiter(Waiter):
    """Waits in the event loop, or in a thread if the loop cannot watch sockets, as on Windows."""

    def __init__(self) -> None:
        super().__init__()
        self.is_closed = False
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self._alarm = asyncio.Event()
        self._watched: list[int] = []
        self._helper: ThreadPoolExecutor | None = None

    def wake(self) -> None:
        if self._helper:
            super().wake()
        elif threading.get_ident() == self._loop_thread:
            self._alarm.set()
        else:
            with suppress(RuntimeError):  # The loop has ended.
                self._loop.call_soon_threadsafe(self._alarm.set)

    def close(self) -> None:
        self.is_closed = True
        self._unwatch()  # At once, before another socket takes over a descriptor.
        super().close()
        if self._helper:
            self._helper.shutdown(wait=False)

    async def sleep(self, handles: Sequence[int], until: float, now: float) -> None:
        if self._helper:
            await self._loop.run_in_executor(self._helper, self.wait, handles, until)
        elif self._alarm.is_set() or until <= now:
            await asyncio.sleep(0)
        else:
            await self._watch(handles, until - now)
        self._alarm.clear()

    async def _watch(self, handles: Sequence[int], seconds: float) -> None:
        # Handles are watched afresh each time: one number may stand for a new socket by now.
        timer = self._loop.call_later(seconds, self._alarm.set)
        try:
            for handle in handles:
                self._loop.add_reader(handle, self._alarm.set)
                self._watched.append(handle)
            await self._alarm.wait()
        except NotImplementedError:
            self._helper = ThreadPoolExecutor(1, "anetpy waiter")
        finally:
            timer.cancel()
            self._unwatch()

    def _unwatch(self) -> None:
        while self._watched:
            self._loop.remove_reader(self._watched.pop())


class Pump(Platform):
    """The platform of one session or browser. It must be made inside a running event loop."""

    works_between_polls = True

    def __init__(self) -> None:
        super().__init__()
        self._waiter = _LoopWaiter()
        self._awaited: dict[asyncio.Future[None], Callable[[], object]] = {}
        self._error: Exception | None = None

    def waiter(self) -> Waiter:
        return self._waiter

    def start(self, pumped: Pumped, is_full: Callable[[], bool]) -> None:
        """Service `pumped` until it closes, but rest while it is full and nobody waits for it."""
        self._task = asyncio.create_task(self._run(pumped, is_full), name="anetpy")

    async def _run(self, pumped: Pumped, is_full: Callable[[], bool]) -> None:
        while not self._waiter.is_closed:
            if self._error or (is_full() and not self._awaited):
                handles, deadline = [], math.inf
            else:
                try:
                    pumped.service()
                except Exception as error:  # Raised in the game's task, where someone will see it.
                    self._error = error
                handles, deadline = pumped.handles(), pumped.next_deadline()
            self._notify()
            if not self._waiter.is_closed:
                now = self.now()
                await self._waiter.sleep(handles, min(deadline, now + _LONGEST_IDLE), now)
        self._notify()

    def _notify(self) -> None:
        for future, is_done in self._awaited.items():
            if not future.done() and (is_done() or self._error or self._waiter.is_closed):
                future.set_result(None)

    async def until(self, is_done: Callable[[], object], timeout: float = math.inf) -> None:
        """Wait until something is so, the session ends, or time is up."""
        if not (is_done() or self._error or self._waiter.is_closed):
            future = asyncio.get_running_loop().create_future()
            self._awaited[future] = is_done
            try:
                await (future if timeout == math.inf else asyncio.wait([future], timeout=timeout))
            finally:
                del self._awaited[future]
        if error := self._error:
            self._error = None
            self._waiter.wake()
            raise error
