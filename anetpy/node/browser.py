"""Looking at sessions from outside: the live list, a one-off search, and a session's players."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Self

from anetpy import logs
from anetpy.config import Config
from anetpy.discovery import SessionInfo, wire
from anetpy.discovery.browsing import SessionList
from anetpy.discovery.players import PlayerListing
from anetpy.driver import Driver, Remote, Status
from anetpy.errors import DriverError, NotPermitted, Reason
from anetpy.events import Event
from anetpy.node.platform import Platform, Waiter, driver_deadline, driver_handles
from anetpy.node.registry import complete_address, complete_addresses
from anetpy.session import checks

_ASK_AGAIN_SECONDS = 0.1


class Browser:
    """A live list of the sessions nearby. Poll it as you would a session, and close it."""

    def __init__(
        self,
        platform: Platform,
        game: str | None,
        at: str | Sequence[str] | None,
        config: Config | None,
    ) -> None:
        game = None if game is None else checks.text(game, "game")
        config = _settled(platform, config)
        places = complete_addresses(at if isinstance(at, str) or at else config.lan, config.port)
        self._platform = platform
        self._list = SessionList(game, _describe, platform.entropy)
        with ExitStack() as opened:
            self._waiter = opened.enter_context(closing(platform.waiter()))
            self._drivers = [
                opened.enter_context(closing(self._open(*place, config))) for place in places
            ]
            self._opened = opened.pop_all()
        platform.watch(self)

    def _open(self, scheme: str, url: str, config: Config) -> Driver:
        driver = self._platform.driver_class(scheme).browse(url, self._waiter.wake)
        return self._platform.as_configured(driver, config)

    @property
    def sessions(self) -> list[SessionInfo]:
        """The sessions that are listed now, oldest first."""
        return self._list.sessions

    @property
    def is_open(self) -> bool:
        return bool(self._drivers)

    def poll(self, timeout: float | None = 0) -> list[Event]:
        """Return how the list has changed, waiting up to `timeout` for it to. None waits on."""
        until = self._platform.now() + checks.seconds(timeout)
        while True:
            self.service()
            events = self._list.changes()
            if events or not self.is_open or self._platform.now() >= until:
                return events
            self._waiter.wait(self.handles(), min(until, self.next_deadline()))

    def close(self) -> None:
        """Stop looking. `sessions` keeps its last value."""
        self._platform.unwatch(self)
        self._drivers = []
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def service(self) -> None:
        """Read answers and ask again if it is time, without waiting."""
        now = self._platform.now()
        for driver in self._drivers:
            for remote, datagrams in driver.receive(now):
                for datagram in datagrams:
                    self._list.receive((driver, remote), datagram, now)
        if self.is_open and now >= self._list.next_round_at:
            query = self._list.start_round(now)
            for driver in self._drivers:
                driver.broadcast(wire.encode(query, pad_to=driver.capabilities.datagram_size), now)

    def handles(self) -> list[int]:
        """Return the descriptors that turn readable when `service` has work."""
        return driver_handles(self._drivers)

    def next_deadline(self) -> float:
        """Return when `service` is next due, even if nothing arrives."""
        if not self.is_open:
            return math.inf
        return min(self._list.next_round_at, driver_deadline(self._drivers))

    def beat(self) -> None:
        """Nobody waits for a browser, so it has nothing to do between polls."""


def discover(
    platform: Platform,
    game: str | None,
    timeout: float,
    at: str | Sequence[str] | None,
    config: Config | None,
) -> list[SessionInfo]:
    """Look for `timeout` seconds, and return the sessions that were found."""
    until = platform.now() + checks.seconds(timeout)
    with Browser(platform, game, at, config) as browser:
        while (now := platform.now()) < until:
            browser.poll(until - now)
        return browser.sessions


def list_players(
    platform: Platform, where: str | SessionInfo, timeout: float, config: Config | None
) -> list[str]:
    """Return the names of a session's players. Give up after `timeout` without progress."""
    config = _settled(platform, config)
    address = where.address if isinstance(where, SessionInfo) else where
    scheme, url = complete_address(address, config.port)
    with (
        closing(platform.waiter()) as waiter,
        closing(platform.driver_class(scheme).dial(url, waiter.wake)) as dialled,
    ):
        driver = platform.as_configured(dialled, config)
        listing = PlayerListing(platform.entropy(8))
        while _fetch_more(
            platform, waiter, driver, listing, platform.now() + checks.seconds(timeout)
        ):
            if listing.is_hidden:
                raise NotPermitted(f"{url} shows its players only to those whom it has admitted")
            if listing.names is not None:
                return listing.names
    raise DriverError(
        f"{url} did not list its players: it may be gone, locked or on another network",
        Reason.NO_ANSWER,
    )


def _fetch_more(
    platform: Platform, waiter: Waiter, driver: Driver, listing: PlayerListing, until: float
) -> bool:
    """Keep asking, and return whether the listing got any further in time."""
    size, speed = driver.capabilities.datagram_size, driver.capabilities.bytes_per_second
    interval = _ASK_AGAIN_SECONDS + (2 * size / speed if speed else 0)
    furthest, ask_at = listing.furthest, -math.inf
    while True:
        now = platform.now()
        for _, datagrams in driver.receive(now):
            for datagram in datagrams:
                listing.receive(datagram)
        if listing.furthest > furthest or listing.is_hidden or listing.names is not None:
            return True
        if driver.status is Status.FAILED and driver.error:
            raise driver.error
        if now >= until:
            return False
        if now >= ask_at:
            ask_at = now + interval
            if driver.status is Status.READY:
                driver.send(driver.target, [wire.encode(listing.query(), pad_to=size)], now)
        waiter.wait(driver.handles(), min(until, ask_at, driver_deadline([driver])))


def _describe(source: tuple[Driver, Remote]) -> str:
    driver, remote = source
    return driver.describe(remote)


def _settled(platform: Platform, config: Config | None) -> Config:
    config = config or platform.default_config()
    logs.configure(config)
    return config
