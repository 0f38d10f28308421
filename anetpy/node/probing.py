"""Times the way to an address without joining what is there.

A probe is the first datagram of a handshake. Any host or game server answers it from anywhere,
whatever its game or password, and stores nothing for it.
"""

import math
from contextlib import ExitStack, closing

from anetpy.config import Config
from anetpy.driver import Status
from anetpy.errors import DriverError
from anetpy.link import handshake
from anetpy.link.wire import TOKEN, VERSION
from anetpy.node.platform import Platform, driver_deadline
from anetpy.node.registry import complete_address

_KNOCK = bytes([VERSION]).ljust(handshake.COOKIE_SIZE, b"\0")


class Prober:
    """An open way to one address. Close it."""

    def __init__(self, platform: Platform, address: str, config: Config) -> None:
        scheme, self.address = complete_address(address, config.port)
        self._platform = platform
        with ExitStack() as opened:
            self._waiter = opened.enter_context(closing(platform.waiter()))
            dialled = platform.driver_class(scheme).dial(self.address, self._waiter.wake)
            opened.enter_context(closing(dialled))
            self._driver = platform.as_configured(dialled, config)
            self._wait_until_ready(config.timeout)
            self.close = opened.pop_all().close

    def probe(self, timeout: float) -> float | None:
        """Return the seconds there and back, or None if no answer comes within `timeout`."""
        token, sent_at = self._platform.entropy(TOKEN), self._platform.now()
        knock = handshake.wrap(handshake.Step.KNOCK, token, _KNOCK)
        self._driver.send(self._driver.target, [knock], sent_at)
        while self._platform.now() < sent_at + timeout:
            self._wait(sent_at + timeout)
            for step, echoed, _ in filter(None, map(handshake.unwrap, self._receive())):
                if echoed == token and step != handshake.Step.KNOCK:
                    return self._platform.now() - sent_at
        return None

    def _wait_until_ready(self, timeout: float) -> None:
        give_up = self._platform.now() + timeout
        self._receive()
        while self._driver.status is not Status.READY or self._driver.target is None:
            # A modem gives up by itself, and may take longer.
            is_dialling = self._driver.status is Status.DIALLING
            if self._platform.now() >= give_up and not is_dialling:
                raise DriverError(f"{self.address} is still {self._driver.status.value}")
            self._wait(math.inf if is_dialling else give_up)
            self._receive()

    def _wait(self, until: float) -> None:
        self._waiter.wait(self._driver.handles(), min(until, driver_deadline([self._driver])))

    def _receive(self) -> list[bytes]:
        arrivals = self._driver.receive(self._platform.now())
        if self._driver.status is Status.FAILED and self._driver.error:
            raise self._driver.error
        return [datagram for _, datagrams in arrivals for datagram in datagrams]
