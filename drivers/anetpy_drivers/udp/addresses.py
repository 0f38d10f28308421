"""Between URLs, IP addresses and the tuples that sockets take. Only `look_up` uses the resolver."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from anetpy.driver import DEFAULT_PORT
from anetpy.errors import DriverError, Reason

type IP = IPv4Address | IPv6Address

type SocketAddress = Any
"""`(ip, port)` on an IPv4 socket and `(ip, port, 0, scope)` on a dual-stack one, as they come."""

LOOPBACK = IPv4Address("127.0.0.1")


def split_url(address: str) -> tuple[str, int]:
    """Return the host, which may be empty, and the port."""
    try:
        url = urlsplit(address)
        if url.path.strip("/") or url.query or url.fragment or url.username is not None:
            raise ValueError
        return url.hostname or "", DEFAULT_PORT if url.port is None else url.port
    except ValueError:
        raise DriverError(
            f"{address!r} is not a UDP address: write udp://host:port, with a port up to 65535 "
            "and an IPv6 address in [brackets]",
            Reason.UNKNOWN_ADDRESS,
        ) from None


def join_url(ip: IP, port: int) -> str:
    return f"udp://{ip}:{port}" if ip.version == 4 else f"udp://[{ip}]:{port}"


def parse_ip(host: str) -> IP | None:
    """Return the address that `host` spells out, or None if it is a name."""
    # IPv4, because it reaches a host on 127.0.0.1 as well as one on every interface.
    if host == "localhost":
        return LOOPBACK
    try:
        return _unmapped(ip_address(host))
    except ValueError:
        return None


def ip_of(address: SocketAddress) -> IP:
    scope = f"%{address[3]}" if len(address) == 4 and address[3] else ""
    return _unmapped(ip_address(address[0].partition("%")[0] + scope))


def is_loopback(address: SocketAddress) -> bool:
    host: str = address[0]
    return host.startswith(("127.", "::ffff:127.")) or host == "::1"


def socket_address(ip: IP, port: int, family: int) -> SocketAddress | None:
    """Spell an address just as a socket of that family reports it; None if it cannot reach it."""
    if family == socket.AF_INET:
        return (str(ip), port) if ip.version == 4 else None
    if isinstance(ip, IPv4Address):
        return f"::ffff:{ip}", port, 0, 0
    try:
        scope = ip.scope_id if ip.is_link_local and ip.scope_id else "0"
        index = int(scope) if scope.isdecimal() else socket.if_nametoindex(scope)
    except OSError, ValueError:
        return None
    return (socket.inet_ntop(family, ip.packed), port, 0, index) if index < 2**32 else None


def look_up(host: str, port: int) -> IP:
    """Ask the resolver, which blocks. Of the addresses with a route, IPv4 ones come first."""
    try:
        answers = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    except (OSError, ValueError) as error:
        message = f"the name {host!r} cannot be looked up: {error}"
        raise DriverError(message, Reason.UNKNOWN_ADDRESS) from error
    # There is one try, and more hosts can be reached over IPv4 than over IPv6.
    answers.sort(key=lambda answer: (not _has_route(answer[0], answer[4]), answer[0]))
    return ip_of(answers[0][4])


def _has_route(family: int, address: SocketAddress) -> bool:
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect(address)  # Sends nothing.
        return True
    return False


def _unmapped(ip: IP) -> IP:
    return (isinstance(ip, IPv6Address) and ip.ipv4_mapped) or ip
