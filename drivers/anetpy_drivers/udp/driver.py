"""The UDP driver. One socket carries a machine's links and its answers to discovery.

A remote is the address tuple that the socket reports, so nothing is converted per datagram.
"""

import errno
import logging
import socket
import threading
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address
from typing import Any, Self

from anetpy.driver import Arrival, Capabilities, Driver, Port, Remote, Status, Wake
from anetpy.errors import DriverError, Reason
from anetpy_drivers.udp import lan
from anetpy_drivers.udp.addresses import (
    IP,
    LOOPBACK,
    SocketAddress,
    ip_of,
    is_loopback,
    join_url,
    look_up,
    parse_ip,
    socket_address,
    split_url,
)
from anetpy_drivers.udp.interfaces import interfaces, on_own_subnet
from anetpy_drivers.udp.sockets import DatagramSocket

log = logging.getLogger("anetpy.udp")

_EVERY_ADDRESS = IPv6Address("::")
_EVERY_IPV4_ADDRESS = IPv4Address("0.0.0.0")
_EVERYONE = IPv4Address("255.255.255.255")


class UdpDriver(Driver):
    """UDP over IPv4 and IPv6, with discovery on the LAN."""

    scheme = "udp"
    capabilities = Capabilities(overhead=28, broadcast=True, mesh=True)
    silence_hint = "check the address and port, that the game is hosted, and the host's firewall"

    def __init__(self, ip: IP, port: int) -> None:
        self._socket = _open(ip, port)
        self.status = Status.READY
        self._ip = ip_of(self._socket.address)
        self.local_only = self._ip.is_loopback
        self._screens_strangers = False
        self._serving = False
        self._shared: lan.SharedPort | None = None
        self._browsed: IP | None = None
        self._looked_up: tuple[IP | DriverError, int] | None = None

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        host, port = split_url(address)
        ip = parse_ip(host) if host else _EVERY_ADDRESS
        if ip is None:
            raise DriverError(
                f"cannot host at the name {host!r}: give one of this machine's IP addresses, "
                f"or udp://:{port} for all of them"
            )
        return cls(ip, port)

    @classmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        host, port = split_url(address)
        if port == 0:
            raise DriverError(f"{address} names no port to join", Reason.UNKNOWN_ADDRESS)
        driver = cls(_EVERY_ADDRESS, 0)
        if ip := parse_ip(host or "localhost"):
            driver._aim(ip, port)
        else:
            driver.status = Status.OPENING
            threading.Thread(
                target=driver._look_up, args=(host, port, wake), name="anetpy look-up", daemon=True
            ).start()
        return driver

    def _look_up(self, host: str, port: int, wake: Wake) -> None:
        try:
            self._looked_up = look_up(host, port), port
        except DriverError as error:
            self._looked_up = error, port
        if self.status is Status.OPENING:
            wake()

    def _aim(self, ip: IP | DriverError, port: int) -> None:
        if isinstance(ip, DriverError):
            self.status, self.error = Status.FAILED, ip
        elif target := self._remote(LOOPBACK if ip.is_unspecified else ip, port):
            self.status, self.target = Status.READY, target
        else:
            message = f"{ip} is not the address of one machine that this one can reach"
            self._aim(DriverError(message, Reason.UNKNOWN_ADDRESS), port)

    def _remote(self, ip: IP, port: int) -> SocketAddress | None:
        if ip.is_multicast or ip.is_unspecified or ip == _EVERYONE or port == 0:
            return None
        return socket_address(ip, port, self._socket.family)

    @classmethod
    def ports(cls) -> list[Port]:
        return [
            Port(join_url(interface.address.ip, 0).removesuffix(":0"), interface.name)
            for interface in interfaces()
            if not (interface.address.version == 6 and interface.address.is_link_local)
        ]

    def addresses(self) -> list[str]:
        ips = [self._ip]
        if self._ip.is_unspecified:
            own = [] if self.local_only else [interface.address.ip for interface in interfaces()]
            # An IPv6 link-local address means nothing without the other machine's interface name.
            usable = [
                ip
                for ip in own
                if ip.version == 4 or (self._ip.version == 6 and not ip.is_link_local)
            ]
            ips = usable or [LOOPBACK]
        return [join_url(ip, self._socket.port) for ip in ips]

    def describe(self, remote: SocketAddress) -> str:
        return join_url(ip_of(remote), remote[1])

    def locate(self, address: str, told_by: SocketAddress) -> Remote | None:
        try:
            host, port = split_url(address)
        except DriverError:
            return None
        ip = parse_ip(host) if address.startswith("udp://") else None
        if ip is None or (self.local_only and not ip.is_loopback):
            return None
        teller = ip_of(told_by)
        if ip.is_loopback and not teller.is_loopback:
            ip = teller
        elif isinstance(ip, IPv6Address) and ip.is_link_local:
            # The host named its own interface; ours is the one that leads to the host.
            scope = getattr(teller, "scope_id", None)
            ip = IPv6Address(f"{IPv6Address(ip.packed)}%{scope}") if scope else ip
        return self._remote(ip, port)

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        if len(datagrams) == 1:
            self._socket.send_one(remote, datagrams[0])
        else:
            self._socket.send(remote, datagrams)

    def receive(self, now: float) -> list[Arrival]:
        if self._looked_up:
            self._aim(*self._looked_up)
            self._looked_up = None
        arrivals = self._socket.receive()
        if self._screens_strangers:
            arrivals = [arrival for arrival in arrivals if is_loopback(arrival[0])]
        if self._shared and self._shared.is_readable(0):
            arrivals += self._queries(self._shared)
        return arrivals

    def handles(self) -> Sequence[int]:
        return [opened.fileno() for opened in (self._socket, self._shared) if opened]

    def close(self) -> None:
        self.status = Status.FAILED
        self._socket.close()
        if self._shared:
            self._shared.close()
            self._shared = None

    def serve(self, *, local_only: bool) -> None:
        self.local_only = local_only or self._ip.is_loopback
        self._screens_strangers = local_only and not self._ip.is_loopback
        if self._serving:
            return
        self._serving = True
        if self._ip.is_unspecified:
            self._socket.answer_from_dialled_address()
        try:
            self._shared = lan.SharedPort()
        except OSError as error:
            log.warning("the game cannot be discovered: port %d: %s", lan.DISCOVERY_PORT, error)

    def is_neighbour(self, remote: SocketAddress) -> bool:
        if is_loopback(remote):
            return self._ip.is_loopback or self._ip.is_unspecified
        own = None if self._ip.is_unspecified else self._ip
        return not self.local_only and on_own_subnet(ip_of(remote), of=own)

    def _queries(self, shared: lan.SharedPort) -> list[Arrival]:
        return [
            (remote, [query])
            for query, asker in shared.queries()
            if self.is_neighbour(asker) and (remote := self._remote(ip_of(asker), asker[1]))
        ]

    @classmethod
    def browse(cls, address: str, wake: Wake) -> Self:
        host, _ = split_url(address)
        ip = parse_ip(host) if host else _EVERY_IPV4_ADDRESS
        near = None if ip is None or ip.is_unspecified else ip
        if ip is None or not lan.broadcast_addresses(near):
            raise DriverError(
                f"cannot look for games at {address}: give udp:// for every network, "
                "or an IPv4 address on one of this machine's networks"
            )
        driver = cls(LOOPBACK if ip.is_loopback else _EVERY_IPV4_ADDRESS, 0)
        driver._browsed = near
        for option in lan.broadcast_options():
            driver._socket.set_option(*option)
        return driver

    def broadcast(self, datagram: bytes, now: float) -> None:
        for address in lan.broadcast_addresses(self._browsed):
            self._socket.send((address, lan.DISCOVERY_PORT), [datagram])

    def detach(self) -> Any:
        self.close()
        return [str(self._ip), self._socket.port, self.target, self.local_only, self._serving]

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        host, port, target, local_only, serving = state
        ip = parse_ip(host) or _EVERY_ADDRESS
        try:
            driver = cls(ip, port)
        except DriverError:
            driver = cls(ip, 0)  # Peers follow a machine to its new port.
        driver.target = tuple(target) if target else None
        if serving:
            driver.serve(local_only=local_only)
        return driver


def _open(ip: IP, port: int) -> DatagramSocket:
    family = socket.AF_INET if ip.version == 4 else socket.AF_INET6
    try:
        return DatagramSocket(family, socket_address(ip, port, family) or (str(ip), port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = "the port is in use; close the other program, or pick another (0 picks any)"
        elif ip == _EVERY_ADDRESS:
            return _open(_EVERY_IPV4_ADDRESS, port)  # This machine has no IPv6.
        elif error.errno == errno.EADDRNOTAVAIL:
            cause = "this machine has no such address"
        else:
            cause = str(error)
        where = f"udp://:{port}" if ip.is_unspecified else join_url(ip, port)
        raise DriverError(f"cannot open {where}: {cause}") from error
