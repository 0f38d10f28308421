"""How discovery queries travel: by IPv4 broadcast, to a port that all hosts on a machine share.

Every socket on that port gets its own copy of a broadcast, so games are found whatever their own
ports are. Each subnet gets its own broadcast, so the default route plays no part.
"""

import socket
import sys
from contextlib import suppress

from anetpy.driver import MAX_DATAGRAM
from anetpy_drivers.udp.addresses import IP, LOOPBACK, SocketAddress
from anetpy_drivers.udp.interfaces import interfaces
from anetpy_drivers.udp.sockets import readiness

DISCOVERY_PORT = 21156

LOOPBACK_BROADCASTS = sys.platform in ("linux", "win32")
"""Elsewhere, the loopback interface has only multicast."""

_LOOPBACK_BROADCAST = "127.255.255.255"
_LOOPBACK_GROUP = "239.255.21.156"
_MOST_PER_RECEIVE = 64


class SharedPort:
    """Hears queries. Raises `OSError` if the port cannot be shared."""

    def __init__(self) -> None:
        self._socket = _bind_shared()
        self.is_readable = readiness(self._socket)
        self.fileno = self._socket.fileno
        self.close = self._socket.close

    def queries(self) -> list[tuple[bytes, SocketAddress]]:
        queries = []
        with suppress(OSError):
            for _ in range(_MOST_PER_RECEIVE):
                queries.append(self._socket.recvfrom(MAX_DATAGRAM))
        return queries


def _bind_shared() -> socket.socket:
    shared = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        shared.setblocking(False)
        shared.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if sys.platform not in ("linux", "win32"):
            shared.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        shared.bind(("", DISCOVERY_PORT))
        if not LOOPBACK_BROADCASTS:
            membership = socket.inet_aton(_LOOPBACK_GROUP) + LOOPBACK.packed
            shared.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
    except OSError:
        shared.close()
        raise
    return shared


def broadcast_options() -> list[tuple[int, int, int | bytes]]:
    """Return the socket options with which queries can be sent."""
    options: list[tuple[int, int, int | bytes]] = [(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)]
    if not LOOPBACK_BROADCASTS:
        options.append((socket.IPPROTO_IP, socket.IP_MULTICAST_IF, LOOPBACK.packed))
    return options


def broadcast_addresses(near: IP | None) -> list[str]:
    """Return where to ask: on the subnet of `near`, or on all of them."""
    loopback = [_LOOPBACK_BROADCAST if LOOPBACK_BROADCASTS else _LOOPBACK_GROUP]
    if near is not None and near.is_loopback:
        return loopback
    subnets = {interface.address.network for interface in interfaces()}
    others = sorted(
        str(subnet.broadcast_address)
        for subnet in subnets
        if subnet.version == 4 and subnet.prefixlen < 31 and not subnet.is_loopback
        if near is None or near in subnet
    )
    return others + loopback if near is None else others
