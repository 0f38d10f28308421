"""The loopback driver: a UDP socket on 127.0.0.1, found by name instead of by port.

A machine without a name, such as a guest or the host after a migration, is `loopback://:port`.
"""

import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from anetpy.driver import Arrival, Capabilities, Driver, Port, Remote, Status, Wake
from anetpy.errors import DriverError, Reason
from anetpy.limits import NAME
from anetpy_drivers.loopback import names
from anetpy_drivers.udp.addresses import SocketAddress
from anetpy_drivers.udp.sockets import DatagramSocket

_IP = "127.0.0.1"
_PREFIX = "loopback://"
_PATIENCE_SECONDS = 3.0  # Programs that are started together come up in any order.
_RETRY_SECONDS = 0.02


class LoopbackDriver(Driver):
    """Between programs on one machine, by name."""

    scheme = "loopback"
    capabilities = Capabilities(overhead=28, broadcast=True, mesh=True)
    silence_hint = "check the name, and that the game is being hosted on this machine"
    local_only = True

    def __init__(self, port: int = 0) -> None:
        try:
            self._socket = DatagramSocket(socket.AF_INET, (_IP, port))
        except OSError as error:
            raise DriverError(f"cannot open a loopback socket: {error}") from error
        self._name = f":{self._socket.port}"
        self._claim: names.Claim | None = None
        self._known: dict[int, str] = {}
        self._wanted = ""
        self._give_up_at: float | None = None
        self._retry_at = 0.0

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        name = _name_in(address)
        driver = cls(_port_in(name) or 0)
        try:
            driver._take(name or driver._name)
        except OSError as error:
            driver.close()
            taken = isinstance(error, FileExistsError)
            cause = "the name is in use by a running program" if taken else error
            raise DriverError(f"cannot open {address}: {cause}") from error
        return driver

    def _take(self, name: str) -> None:
        self._claim = names.Claim(name, self._socket.port)
        self._name = name

    @classmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        name = _name_in(address)
        if not name:
            raise DriverError(f"{address} names no game to join", Reason.UNKNOWN_ADDRESS)
        driver = cls()
        driver._wanted, driver.status = name, Status.OPENING
        driver._find_host()
        return driver

    def _find_host(self) -> None:
        with suppress(OSError):
            if port := _port_in(self._wanted) or names.port_of(self._wanted):
                self._known[port] = self._wanted
                self.status, self.target = Status.READY, (_IP, port)

    def _keep_looking(self, now: float) -> None:
        if self._give_up_at is None:
            self._give_up_at = now + _PATIENCE_SECONDS
        self._retry_at = now + _RETRY_SECONDS
        self._find_host()
        if self.target is None and now >= self._give_up_at:
            message = f"nothing is hosted at {_PREFIX}{self._wanted}"
            self.status, self.error = Status.FAILED, DriverError(message, Reason.NO_ANSWER)

    @classmethod
    def ports(cls) -> list[Port]:
        return [Port(_PREFIX + name, "in use") for name in sorted(_everyone().values())]

    def addresses(self) -> list[str]:
        return [_PREFIX + self._name]

    def describe(self, remote: SocketAddress) -> str:
        return _PREFIX + self._known.get(remote[1], f":{remote[1]}")

    def locate(self, address: str, told_by: Remote) -> Remote | None:
        port = _port_in(address.removeprefix(_PREFIX)) if address.startswith(_PREFIX) else None
        return (_IP, port) if port else None

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        self._socket.send(remote, datagrams)

    def receive(self, now: float) -> list[Arrival]:
        if self.status is Status.OPENING and now >= self._retry_at:
            self._keep_looking(now)
        return self._socket.receive()

    def handles(self) -> Sequence[int]:
        return (self._socket.fileno(),)

    def next_deadline(self) -> float | None:
        return self._retry_at if self.status is Status.OPENING else None

    def close(self) -> None:
        self._socket.close()
        if self._claim:
            self._claim.release()

    def serve(self, *, local_only: bool) -> None:
        if self._claim is None:
            with suppress(OSError):  # The game goes on, only unlisted.
                self._take(self._name)

    @classmethod
    def browse(cls, address: str, wake: Wake) -> Self:
        return cls()

    def broadcast(self, datagram: bytes, now: float) -> None:
        self._known = _everyone()
        for port in self._known:
            self._socket.send((_IP, port), [datagram])

    def detach(self) -> Any:
        self.close()
        return [self._socket.port, self._name if self._claim else None, self.target]

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        port, name, target = state
        try:
            driver = cls(port)
        except DriverError:
            driver = cls()  # Peers follow a machine to its new port.
        driver.target = tuple(target) if target else None
        if name:
            with suppress(OSError):  # If the name was taken meanwhile, the port stands in for it.
                driver._take(driver._name if _port_in(name) else name)
            driver.serve(local_only=True)
        return driver


def _name_in(address: str) -> str:
    name = address.partition("://")[2].rstrip("/")
    if len(name) > NAME or not name.isprintable() or (name.startswith(":") and not _port_in(name)):
        raise DriverError(
            f"{address!r} is not a loopback address: write loopback://name, "
            f"with a name of up to {NAME} characters",
            Reason.UNKNOWN_ADDRESS,
        )
    return name


def _port_in(name: str) -> int | None:
    return int(name[1:]) if re.fullmatch(r":[0-9]{1,5}", name) and int(name[1:]) < 65536 else None


def _everyone() -> dict[int, str]:
    with suppress(OSError):
        return names.everyone()
    return {}
