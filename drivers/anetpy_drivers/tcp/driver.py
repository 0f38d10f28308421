"""The TCP driver. It frames datagrams as the serial driver does, on one connection a guest.

A connection is only a way through: when it breaks, the guest makes another, and the session above
sees nothing but loss. That is also how either end comes back from a freeze.
"""

import errno
import os
import socket
from collections.abc import Sequence
from typing import Any, Self

from anetpy.driver import (
    MAX_DATAGRAM,
    Arrival,
    Capabilities,
    Driver,
    Port,
    Remote,
    Status,
    Wake,
)
from anetpy.errors import DriverError, Reason
from anetpy_drivers.framing import frame_overhead
from anetpy_drivers.tcp.connections import GREETING, TOKEN_SIZE, Connection, Connections
from anetpy_drivers.tcp.dialler import ADVICE, Dialler
from anetpy_drivers.udp.addresses import ip_of, parse_ip, split_url
from anetpy_drivers.udp.interfaces import interfaces

_HOST = "host"
_IP_AND_TCP_HEADERS = 52


class TcpDriver(Driver):
    """TCP, for networks that block UDP."""

    scheme = "tcp"
    capabilities = Capabilities(overhead=_IP_AND_TCP_HEADERS + frame_overhead(MAX_DATAGRAM))
    silence_hint = ADVICE

    def __init__(self, host: str, port: int, wake: Wake, token: bytes | None) -> None:
        """Listen, or with the `token` that names a guest, prepare to connect."""
        self._host, self._port, self._wake, self._token = host, port, wake, token
        self._dialler: Dialler | None = None
        self._is_closed = False
        listener = None if token else _listen(host, port)
        self._connections = Connections(listener)
        if listener:
            self._ip, self._port = ip_of(listener.getsockname()), listener.getsockname()[1]
            self.local_only = self._ip.is_loopback
        else:
            self.status, self.target = Status.OPENING, _HOST

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        return cls(*_split(address), wake, token=None)

    @classmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        host, port = _split(address)
        if port == 0:
            raise DriverError(f"{address} names no port to join", Reason.UNKNOWN_ADDRESS)
        # As localhost, ::1 would be tried first, and Windows takes seconds to report a refusal.
        host = str(parse_ip(host or "localhost") or host)
        driver = cls(host, port, wake, os.urandom(TOKEN_SIZE))
        driver._connect(again=False)
        return driver

    @classmethod
    def ports(cls) -> list[Port]:
        return [Port(_url(ip), name) for ip, name in _own_ips(versions=(4, 6))]

    def addresses(self) -> list[str]:
        if self._token:
            return []
        if not self._ip.is_unspecified:
            return [_url(str(self._ip), self._port)]
        ips = [ip for ip, _ in _own_ips(versions=(4, self._ip.version))]
        return [_url(ip, self._port) for ip in ips or ["127.0.0.1"]]

    def describe(self, remote: Remote) -> str:
        return _url(remote[0]) if isinstance(remote, tuple) else _url(self._host, self._port)

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        self._connections.send(remote, datagrams, now)

    def receive(self, now: float) -> list[Arrival]:
        if self._is_closed:
            return []
        if self._dialler and (result := self._dialler.result()):
            self._finish_connecting(result, now)
        arrivals = self._connections.receive(now)
        if self._token and self.status is Status.READY and _HOST not in self._connections:
            self.status = Status.DOWN
            self.error = DriverError(f"the connection to {self.describe(_HOST)} broke")
            self._connect(again=True)
        return arrivals

    def handles(self) -> Sequence[int]:
        return self._connections.handles()

    def next_deadline(self) -> float | None:
        return self._connections.next_deadline()

    def busy_until(self, remote: Remote) -> float:
        return self._connections.busy_until(remote)

    def close(self) -> None:
        self._is_closed = True
        if self._dialler:
            self._dialler.cancel()
        self._connections.close()

    def detach(self) -> Any:
        self.close()
        return {"host": self._host, "port": self._port, "token": self._token}

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        driver = cls(state["host"], state["port"], wake, state["token"])
        if driver._token:
            driver._connect(again=True)
        return driver

    def _connect(self, *, again: bool) -> None:
        self._dialler = Dialler(self._host, self._port, self._wake, again=again)

    def _finish_connecting(self, result: socket.socket | DriverError, now: float) -> None:
        self._dialler = None
        if isinstance(result, DriverError):
            self.status, self.error = Status.FAILED, result
        elif self._token:
            self.status, self.error = Status.READY, None
            self._connections.add(Connection(result, self._host, _HOST))
            self.send(_HOST, [GREETING + self._token], now)


def _split(address: str) -> tuple[str, int]:
    try:
        return split_url(address)
    except DriverError:
        raise DriverError(
            f"{address!r} is not a TCP address: write tcp://host:port, with a port up to 65535 "
            "and an IPv6 address in [brackets]",
            Reason.UNKNOWN_ADDRESS,
        ) from None


def _url(host: str, port: int | None = None) -> str:
    place = f"[{host}]" if ":" in host else host
    return f"tcp://{place}" if port is None else f"tcp://{place}:{port}"


def _own_ips(versions: tuple[int, int]) -> list[tuple[str, str]]:
    return [
        (str(interface.address.ip), interface.name)
        for interface in interfaces()
        if interface.address.version in versions and not interface.address.is_link_local
    ]


def _listen(host: str, port: int) -> socket.socket:
    dual = host in ("", "::") and socket.has_dualstack_ipv6()
    ip = parse_ip(host or ("::" if dual else "0.0.0.0"))
    if ip is None:
        raise DriverError(
            f"cannot host at the name {host!r}: give one of this machine's IP addresses, "
            f"or tcp://:{port} for all of them"
        )
    family = socket.AF_INET if ip.version == 4 else socket.AF_INET6
    try:
        listener = socket.create_server((str(ip), port), family=family, dualstack_ipv6=dual)
    except OSError as error:
        in_use = "the port is in use; close the other program, or pick another (0 picks any)"
        cause = in_use if error.errno == errno.EADDRINUSE else error
        raise DriverError(f"cannot open {_url(host, port)}: {cause}") from error
    listener.setblocking(False)
    return listener
