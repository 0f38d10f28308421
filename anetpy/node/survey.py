"""Choosing a server: which there are, how far away, and how busy.

The servers are those that the game gives, those in bootserv.txt, and those that any of them has
told of before. Pings need no link, so the counts in their answers are not authenticated.
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from anetpy import files
from anetpy.driver import Driver, Status
from anetpy.errors import ConfigError, DriverError, InvalidArgument
from anetpy.lobby import census
from anetpy.lobby.addresses import ServerAddress
from anetpy.lobby.messages import MOST_SERVERS, Census
from anetpy.node.known_servers import KnownServers, parse
from anetpy.node.platform import Platform, driver_deadline, driver_handles
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.config import Config

BOOTSERV = "bootserv.txt"

_QUICK_PINGS, _QUICK_INTERVAL, _INTERVAL = 10, 0.05, 1.0
_PINGS_KEPT = 20
_LEAST_PATIENCE = 0.25
# A key follows its address with no space, and "//" is in every URL.
_COMMENT = r";|(?:^|\s)#|(?<!:)//|#(?:\s|$)"
_WORD = r""""([^"]*)"|([^\s,"]+)"""


class ServerInfo(Struct, frozen=True):
    """A game server. Pass it as `server`. Its name is whatever its operator chose."""

    address: str
    name: str
    rtt: float | None = None
    """None if it has not answered."""
    loss: float = 1.0
    users: int = 0
    games: int = 0


def read_bootserv(path: files.FilePath) -> list[tuple[ServerAddress, str]]:
    """Return the addresses and names in a file that has one of each on a line."""
    servers: list[tuple[ServerAddress, str]] = []
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        words = [a or b for a, b in re.findall(_WORD, re.split(_COMMENT, line)[0]) if a or b]
        if not servers and files.is_address_header(" ".join(words)):
            continue
        if len(words) >= 2 or (words and re.search(r"[.:]\w|:]|^localhost", words[0], re.I)):
            try:
                address = parse(words[0])
            except InvalidArgument as error:
                raise ConfigError(f"{path}, line {number}: {error}") from None
            servers.append((address, words[1] if words[1:] else _place(address)))
    return servers


def _place(address: ServerAddress) -> str:
    return address.url.removeprefix("udp://")


class _Pinged:
    """One server, and the fate of the last pings."""

    def __init__(self, address: ServerAddress, name: str, driver: Driver | None) -> None:
        self.address, self.driver = address, driver
        self.answer = Census(b"", name=name)
        self._pings: dict[bytes, tuple[float, float | None]] = {}
        self._count = 0
        self.due = -math.inf if driver else math.inf

    def service(self, platform: Platform) -> None:
        driver, now = self.driver, platform.now()
        if driver is None:
            return
        for _, datagrams in driver.receive(now):
            for answer in filter(None, map(census.decode, datagrams)):
                sent_at, rtt = self._pings.get(answer.token, (0.0, 0.0))
                if answer.is_answer and rtt is None:
                    self._pings[answer.token], self.answer = (sent_at, now - sent_at), answer
        if now >= self.due:
            self.due = now + (_QUICK_INTERVAL if self._count < _QUICK_PINGS else _INTERVAL)
            if driver.status is Status.READY:
                self._ping(driver, platform.entropy(8), now)

    def _ping(self, driver: Driver, token: bytes, now: float) -> None:
        driver.send(driver.target, [census.encode(Census(token))], now)
        self._pings[token] = (now, None)
        self._count += 1
        if len(self._pings) > _PINGS_KEPT:
            del self._pings[next(iter(self._pings))]

    def info(self, now: float) -> ServerInfo:
        rtts = [rtt for _, rtt in self._pings.values() if rtt is not None]
        if not rtts:
            return ServerInfo(str(self.address), self.answer.name)
        overdue = now - max(_LEAST_PATIENCE, 2 * min(rtts))
        lost = sum(rtt is None and sent_at < overdue for sent_at, rtt in self._pings.values())
        answer, loss = self.answer, lost / (lost + len(rtts))
        return ServerInfo(
            str(self.address), answer.name, min(rtts), loss, answer.users, answer.games
        )


class Survey:
    """A live list of servers. Poll it from a game loop, read `servers`, and close it."""

    def __init__(
        self,
        platform: Platform,
        given: str | Sequence[str],
        bootserv: files.FilePath | None,
        config: Config | None,
    ) -> None:
        self._platform, self._config = platform, config or platform.default_config()
        wanted = _everyone(platform, [given] if isinstance(given, str) else given, bootserv)
        self._waiter = platform.waiter()
        self._pinged = [_Pinged(address, name, self._dial(address)) for address, name in wanted]
        self._drivers = [each.driver for each in self._pinged if each.driver]
        self.is_open = True
        platform.watch(self)

    def _dial(self, address: ServerAddress) -> Driver | None:
        with suppress(DriverError):
            driver = self._platform.driver_class("udp").dial(address.url, self._waiter.wake)
            return self._platform.as_configured(driver, self._config)
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def servers(self) -> list[ServerInfo]:
        """The best first: by round trip, with loss counted against it. The silent come last."""
        found = [each.info(self._platform.now()) for each in self._pinged]
        return sorted(
            found, key=lambda info: math.inf if info.rtt is None else info.rtt + info.loss
        )

    def poll(self, timeout: float = 0) -> list[ServerInfo]:
        """Keep pinging for `timeout` seconds, and return `servers`."""
        until = self._platform.now() + checks.seconds(timeout)
        self.service()
        while self._drivers and self._platform.now() < until:
            self._waiter.wait(self.handles(), min(until, self.next_deadline()))
            self.service()
        return self.servers

    def close(self) -> None:
        """Stop pinging. `servers` keeps its last value."""
        self.is_open = False
        self._platform.unwatch(self)
        while self._drivers:
            self._drivers.pop().close()
        self._waiter.close()

    def service(self) -> None:
        """Read answers and ping again if it is time, without waiting."""
        for each in self._pinged if self.is_open else ():
            each.service(self._platform)

    def handles(self) -> list[int]:
        """Return the descriptors that turn readable when `service` has work."""
        return driver_handles(self._drivers)

    def next_deadline(self) -> float:
        """Return when `service` is next due, even if nothing arrives."""
        pings = (each.due for each in self._pinged if self.is_open)
        return min([driver_deadline(self._drivers), *pings])

    def beat(self) -> None:
        """Nobody waits for a survey, so it has nothing to do between polls."""


def _everyone(
    platform: Platform, given: Sequence[str], bootserv: files.FilePath | None
) -> list[tuple[ServerAddress, str]]:
    known = KnownServers(platform)
    waiting = [(address, _place(address)) for address in map(parse, given)]
    if bootserv is not None and (bootserv != BOOTSERV or os.path.exists(bootserv)):
        waiting += read_bootserv(bootserv)
    found: dict[str, tuple[ServerAddress, str]] = {}
    while waiting and len(found) < MOST_SERVERS:
        address, name = waiting.pop(0)
        if address.url not in found:
            found[address.url] = (known.pinned(address), name)
            waiting += known.told_of(address.url)
    return list(found.values())
