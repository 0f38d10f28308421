"""anetpy for asyncio: the same sessions, with `await` wherever the plain ones would wait.

A task keeps each session working, whether or not its events are being read. Open sessions and
browsers inside a running event loop, and use them from that loop.
"""

import asyncio
import functools
import math
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import Any, Concatenate, NoReturn, Self, overload

from anetpy import limits
from anetpy.aio.pump import Pump
from anetpy.config import Config
from anetpy.discovery import SessionInfo
from anetpy.errors import Reason
from anetpy.events import Event
from anetpy.files import FilePath
from anetpy.node import browser, connection, freezing, session
from anetpy.node.connection import Servers
from anetpy.node.node import Node
from anetpy.node.opening import Entrance
from anetpy.node.platform import REAL
from anetpy.node.survey import BOOTSERV, ServerInfo
from anetpy.session import checks

__all__ = [
    "Browser",
    "ServerConnection",
    "Session",
    "browse",
    "connect",
    "discover",
    "host",
    "join",
    "list_players",
    "list_servers",
    "thaw",
]

_MOST_UNREAD_EVENTS = 100_000

_plain = Entrance(lambda: REAL)


class _EventStream:
    """What sessions and browsers share: `await poll()`, `async for`, and `async with`."""

    is_open: Any

    def __init__(self, pump: Pump) -> None:
        self._pump = pump
        self._unread: deque[Event] = deque()

    def _gather(self) -> deque[Event]:
        """Move new events into `_unread`, and return it."""
        raise NotImplementedError

    async def poll(self, timeout: float | None = None) -> list[Event]:
        """Return what has happened, as soon as anything has, or after `timeout` seconds."""
        seconds = checks.seconds(timeout)
        if not (self._unread or self._gather() or self.is_open) and seconds < math.inf:
            await asyncio.sleep(seconds)  # A loop that is paced by `poll` must not start to spin.
        await self._pump.until(self._gather, seconds)
        events = list(self._gather())
        self._unread.clear()
        return events

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while not self._unread:
            if not (self._gather() or self.is_open):
                raise StopAsyncIteration
            await self._pump.until(self._gather)
        return self._unread.popleft()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return self

    def __enter__(self) -> NoReturn:
        raise TypeError("use `async with`")


class _NodeStream(_EventStream):
    """The events of a node's core. While too many are unread, the node rests."""

    def __init__(self, node: Node, pump: Pump) -> None:
        _EventStream.__init__(self, pump)
        self._node = node
        self._read_up_to = 0
        pump.start(node, self._is_full)

    def _gather(self) -> deque[Event]:
        core = self._node.core
        if not self._unread:
            if self._is_full():
                self._node.waiter.wake()
            self._read_up_to = core.endpoint.stats.bytes_received
            with self._node.lock:
                self._unread += core.take_events()
        return self._unread

    def _is_full(self) -> bool:
        core = self._node.core
        unread_bytes = core.endpoint.stats.bytes_received - self._read_up_to
        return len(core.events) > (0 if unread_bytes > limits.PEER_BUDGET else _MOST_UNREAD_EVENTS)


class Session(_NodeStream, session.Session):  # type: ignore[misc]
    """An `anetpy.Session` whose `poll`, `wait_joined`, `close` and `freeze` are awaited."""

    is_open = session.Session.is_open

    def __init__(self, node: Node, pump: Pump) -> None:
        session.Session.__init__(self, node)
        _NodeStream.__init__(self, node, pump)

    async def wait_joined(self, timeout: float | None = None) -> None:  # type: ignore[override]
        """Wait until joined, or raise `JoinRefused`. The events are left to be read."""
        await self._pump.until(lambda: self._core.was_joined, checks.seconds(timeout))
        if not self._core.was_joined:
            self._core.end(Reason.NO_ANSWER, f"the join took more than {timeout} seconds")
        session.Session.wait_joined(self, 0)

    async def close(self, reason: str = "") -> bool:  # type: ignore[override]
        """Leave, and return whether everything that was sent is known to have arrived."""
        was_open = self.is_open
        session.Session.close(self, reason, wait=False)
        await self._pump.until(lambda: False)
        if was_open:
            self._unread.clear()
        return session.Session.close(self, wait=False)

    async def freeze(self, path: FilePath) -> None:  # type: ignore[override]
        """Move the session into a file, for `thaw`; or raise `FreezeError` and carry on."""
        errand = freezing.start(self._node, path, report=False)
        await self._pump.until(errand.is_over)
        errand.check()

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()


class Browser(_EventStream, browser.Browser):  # type: ignore[misc]
    """An `anetpy.Browser` whose `poll` is awaited."""

    is_open = browser.Browser.is_open

    def __init__(
        self, game: str | None, at: str | Sequence[str] | None, config: Config | None
    ) -> None:
        _EventStream.__init__(self, Pump())
        browser.Browser.__init__(self, self._pump, game, at, config)
        self._pump.start(self, is_full=lambda: False)

    def _gather(self) -> deque[Event]:
        if not self._unread:
            self._unread += self._list.changes()
        return self._unread

    async def __aexit__(self, *_exception: object) -> None:
        self.close()


class ServerConnection(_NodeStream, connection.ServerConnection):  # type: ignore[misc]
    """An `anetpy.ServerConnection` on which calls, and whatever would wait, are awaited."""

    is_open = connection.ServerConnection.is_open

    def __init__(self, server: Servers, config: Config | None) -> None:
        pump = Pump()
        plain = Entrance(lambda: pump).connect(server, config=config)
        connection.ServerConnection.__init__(self, plain._node, plain._uplink)
        _NodeStream.__init__(self, plain._node, pump)

    async def wait_connected(self, timeout: float | None = None) -> None:  # type: ignore[override]
        """Wait for a server, or raise `ServerError` once each has been tried or time is up."""
        await self._pump.until(self._has_tried, checks.seconds(timeout))
        connection.ServerConnection.wait_connected(self, 0)

    async def close(self) -> None:  # type: ignore[override]
        """Disconnect, after giving unanswered calls `Config.close_timeout` to end."""
        await self._pump.until(self._is_settled, self._node.core.config.close_timeout)
        connection.ServerConnection.close(self, wait=False)
        self._unread.clear()

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()


def _pumped[**Arguments](
    opener: Callable[Concatenate[Entrance, Arguments], session.Session],
) -> Callable[Arguments, Session]:
    def open_session(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Session:
        pump = Pump()
        return Session(opener(Entrance(lambda: pump), *arguments, **keywords)._node, pump)

    # Bound to an entrance, so that `help` shows the signature without `self`.
    functools.update_wrapper(open_session, getattr(Entrance(Pump), opener.__name__))
    return open_session


host = _pumped(Entrance.host)
join = _pumped(Entrance.join)
thaw = _pumped(Entrance.thaw)


def connect(server: Servers, *, config: Config | None = None) -> ServerConnection:
    """Start connecting to a game server, or to the first of several that answers."""
    return ServerConnection(server, config)


@overload
def browse(
    game: str | None = None, *, server: Servers, config: Config | None = None
) -> ServerConnection: ...
@overload
def browse(
    game: str | None = None, *, at: str | Sequence[str] | None = None, config: Config | None = None
) -> Browser: ...
def browse(
    game: str | None = None,
    *,
    at: str | Sequence[str] | None = None,
    server: Servers | None = None,
    config: Config | None = None,
) -> Browser | ServerConnection:
    """Start a live list of the sessions on the local network, or on a server."""
    if server is None:
        return Browser(game, at, config)
    game = None if game is None else checks.text(game, "a game's name")
    watching = ServerConnection(server, config)
    watching.watch(game)
    return watching


async def discover(
    game: str | None = None,
    *,
    timeout: float = 1.0,
    at: str | Sequence[str] | None = None,
    server: Servers | None = None,
    config: Config | None = None,
) -> list[SessionInfo]:
    """List the sessions on a server, or those found on the local network in `timeout` seconds."""
    if server is not None:
        return await asyncio.to_thread(
            _plain.discover, game, timeout=timeout, server=server, config=config
        )
    async with Browser(game, at, config) as looking:
        await asyncio.sleep(checks.seconds(timeout))
        return looking.sessions


async def list_players(
    where: str | SessionInfo, *, timeout: float = 1.0, config: Config | None = None
) -> list[str]:
    """Return the names of the players in a session, without joining it."""
    return await asyncio.to_thread(_plain.list_players, where, timeout=timeout, config=config)


async def list_servers(
    servers: str | Sequence[str] = (),
    *,
    bootserv: FilePath | None = BOOTSERV,
    timeout: float = 1.0,
    config: Config | None = None,
) -> list[ServerInfo]:
    """Spend `timeout` seconds pinging game servers, and return them, best first."""
    return await asyncio.to_thread(
        _plain.list_servers, servers, bootserv=bootserv, timeout=timeout, config=config
    )
