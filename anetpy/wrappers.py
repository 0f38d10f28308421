"""Drivers that stand in front of another: the base that passes everything on, and a tracer."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, Self

from anetpy.driver import Arrival, Driver, Remote, Wake
from anetpy.errors import DriverError
from anetpy.logs import datagram_log


def _passed_on(name: str) -> Any:
    return property(attrgetter(f"inner.{name}"))


class DriverWrapper(Driver):
    """Behaves as the open driver `inner` does. To thaw one, resume `inner` and wrap it again."""

    def __init__(self, inner: Driver) -> None:
        self.inner = inner

    scheme = _passed_on("scheme")
    capabilities = _passed_on("capabilities")
    silence_hint = _passed_on("silence_hint")
    status = _passed_on("status")
    error = _passed_on("error")
    target = _passed_on("target")
    local_only = _passed_on("local_only")

    addresses = _passed_on("addresses")
    describe = _passed_on("describe")
    close = _passed_on("close")
    handles = _passed_on("handles")
    busy_until = _passed_on("busy_until")
    locate = _passed_on("locate")
    serve = _passed_on("serve")
    is_neighbour = _passed_on("is_neighbour")
    broadcast = _passed_on("broadcast")
    detach = _passed_on("detach")

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        raise DriverError(f"{cls.__name__} wraps a driver that is already open")

    @classmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        return cls.listen(address, wake)

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        self.inner.send(remote, datagrams, now)

    def receive(self, now: float) -> list[Arrival]:
        return self.inner.receive(now)

    def next_deadline(self) -> float | None:
        return self.inner.next_deadline()


class TracedDriver(DriverWrapper):
    """Logs every datagram as it is on the wire, so a session's traffic stays encrypted."""

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        self._trace("to", remote, datagrams)
        super().send(remote, datagrams, now)

    def receive(self, now: float) -> list[Arrival]:
        arrivals = super().receive(now)
        for remote, datagrams in arrivals:
            self._trace("from", remote, datagrams)
        return arrivals

    def _trace(self, direction: str, remote: Remote, datagrams: Sequence[bytes]) -> None:
        address = self.inner.describe(remote)
        for datagram in datagrams:
            datagram_log.debug(
                "%d bytes %s %s: %s", len(datagram), direction, address, datagram.hex()
            )
