"""A non-blocking UDP socket that moves datagrams in batches, and never raises once it is open.

On Linux, a run of equal datagrams crosses the kernel in one call (UDP_SEGMENT, UDP_GRO). A host on
every interface answers from the address that was dialled, as firewalls demand, wherever Python has
`recvmsg`. Everything else is plain `sendto` and `recvfrom`, and the wire looks the same.
"""

import errno
import select
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from struct import Struct
from typing import Any

from anetpy.driver import MAX_DATAGRAM, Arrival
from anetpy_drivers.udp.addresses import SocketAddress

type Ancillary = list[tuple[int, int, bytes]]

OFFLOAD = sys.platform == "linux"
ANCILLARY = hasattr(socket.socket, "recvmsg")

_UDP = 17
_UDP_SEGMENT = 103
_UDP_GRO = 104
_IP_PKTINFO = getattr(socket, "IP_PKTINFO", 26)
_IPV6_RECVPKTINFO = getattr(socket, "IPV6_RECVPKTINFO", 61)

_segment_size = Struct("H").pack

_LONGEST_RUN = 54
_BUFFER_SIZES = (4 << 20, 1 << 20, 256 << 10)  # macOS refuses what is too large; Linux caps it.
_MOST_PER_RECEIVE = 4096
_MOST_ERRORS = 256
_MOST_SOURCES = 8192
_CONGESTED = (errno.EAGAIN, errno.ENOBUFS, errno.ENOMEM)


def readiness(opened: socket.socket) -> Callable[[int], object]:
    """Return a test, to call with 0, that is false when there is surely nothing to read.

    It costs a third of a read that fails, and most polls find nothing.
    """
    if sys.platform == "win32" or not hasattr(select, "poll"):
        return lambda timeout: True
    poller = select.poll()
    poller.register(opened, select.POLLIN)
    return poller.poll


class DatagramSocket:
    """Bound at once; raises `OSError` if it cannot be."""

    def __init__(self, family: int, address: SocketAddress) -> None:
        self.family = family
        self._socket: Any = _bind(family, address)
        self.address: SocketAddress = self._socket.getsockname()
        self.port: int = self.address[1]
        self._is_readable = readiness(self._socket)
        self._segments = OFFLOAD and ANCILLARY and self.set_option(_UDP, _UDP_SEGMENT, 0)
        self._with_ancillary = OFFLOAD and ANCILLARY and self.set_option(_UDP, _UDP_GRO)
        self._dialled: dict[SocketAddress, bytes] = {}
        self._reply_from: dict[SocketAddress, Ancillary] = {}

    def fileno(self) -> int:
        return int(self._socket.fileno())

    def close(self) -> None:
        self._socket.close()

    def answer_from_dialled_address(self) -> None:
        option: tuple[int, int] = (socket.IPPROTO_IP, _IP_PKTINFO)
        if self.family == socket.AF_INET6:
            option = (socket.IPPROTO_IPV6, _IPV6_RECVPKTINFO)
        if ANCILLARY and self.set_option(*option):
            self._with_ancillary = True

    def set_option(self, level: int, option: int, value: int | bytes = 1) -> bool:
        """Return whether the system has the option."""
        with suppress(OSError):
            self._socket.setsockopt(level, option, value)
            return True
        return False

    def send(self, remote: SocketAddress, datagrams: Sequence[bytes]) -> None:
        start, count = 0, len(datagrams)
        while start < count:
            if start + 1 == count or not self._segments:
                self.send_one(remote, datagrams[start])
                start += 1
            else:
                run, data = _leading_run(datagrams[start : start + _LONGEST_RUN])
                self._send_run(remote, run, data)
                start += len(run)

    def send_one(self, remote: SocketAddress, datagram: bytes) -> bool:
        """Return whether the system took it."""
        if source := self._reply_from.get(remote):
            try:
                self._socket.sendmsg((datagram,), source, 0, remote)
                return True
            except OSError as error:  # If this machine has lost that address, any will do.
                if error.errno in _CONGESTED:
                    return False
        try:
            self._socket.sendto(datagram, remote)
        except OSError:
            return False
        return True

    def _send_run(self, remote: SocketAddress, run: Sequence[bytes], data: bytes) -> None:
        if len(run) == 1:
            self.send_one(remote, data)
            return
        segment = (_UDP, _UDP_SEGMENT, _segment_size(len(run[0])))
        try:
            self._socket.sendmsg((data,), [segment, *self._reply_from.get(remote, ())], 0, remote)
        except OSError as error:
            if error.errno not in _CONGESTED:
                # If they pass one by one, it is the adapter that cannot segment.
                passed = [self.send_one(remote, datagram) for datagram in run]
                self._segments = not all(passed)

    def receive(self) -> list[Arrival]:
        """Return what is waiting, up to a limit. Datagrams over `MAX_DATAGRAM` are dropped."""
        if not self._is_readable(0):
            return []
        arrivals: list[Arrival] = []
        previous = None
        batch: list[bytes] = []
        room, errors = _MOST_PER_RECEIVE, 0
        while room > 0 and errors < _MOST_ERRORS:
            try:
                if self._with_ancillary:
                    data, ancillary, _, remote = self._socket.recvmsg(65535, 96)
                    datagrams = self._unpack(data, ancillary, remote) if ancillary else [data]
                else:
                    data, remote = self._socket.recvfrom(MAX_DATAGRAM + 1)
                    datagrams = [data]
            except BlockingIOError:
                break
            except OSError:  # Windows reports here that an earlier send reached nobody.
                errors += 1
                continue
            room -= len(datagrams)
            if len(datagrams[0]) > MAX_DATAGRAM:
                continue
            if remote == previous:
                batch += datagrams
            else:
                previous, batch = remote, datagrams
                arrivals.append((remote, batch))
                # One read often takes all there is; after a second, more are likely.
                if len(arrivals) == 1 and not self._is_readable(0):
                    break
        return arrivals

    def _unpack(self, data: bytes, ancillary: Ancillary, remote: SocketAddress) -> list[bytes]:
        datagrams = [data]
        for level, kind, value in ancillary:
            if level == _UDP:
                datagrams = list(_splitter(len(data), value)(data))
            elif self._dialled.get(remote) != value:
                self._remember_source(remote, level, kind, value)
        return datagrams

    def _remember_source(self, remote: SocketAddress, level: int, kind: int, info: bytes) -> None:
        if len(self._dialled) >= _MOST_SOURCES:  # Real peers are back with their next datagram.
            self._dialled.clear()
            self._reply_from.clear()
        self._dialled[remote] = info
        # Only the address is kept: the interface is left to the routing table.
        if level == socket.IPPROTO_IPV6:
            source = info[:16] + bytes(4)
        else:
            source = bytes(4) + info[8:12] + bytes(4)
        self._reply_from[remote] = [(level, kind, source)]


def _leading_run(datagrams: Sequence[bytes]) -> tuple[Sequence[bytes], bytes]:
    """Return the first datagrams of one size, with perhaps a shorter one after, and their bytes."""
    size = len(datagrams[0])
    if size == MAX_DATAGRAM == len(datagrams[-2]):  # None is larger, so the total tells all.
        data = b"".join(datagrams)  # One buffer is quicker than many, here and in the kernel.
        if len(data) - size * (len(datagrams) - 1) == len(datagrams[-1]) > 0:
            return datagrams, data
    end = 1
    while end < len(datagrams) and 0 < len(datagrams[end]) <= size == len(datagrams[end - 1]):
        end += 1
    return datagrams[:end], b"".join(datagrams[:end])


@lru_cache(64)
def _splitter(total: int, segment: bytes) -> Callable[[bytes], tuple[bytes, ...]]:
    """Return what cuts `total` bytes into datagrams, with no Python run for each."""
    size = int.from_bytes(segment, sys.byteorder)
    whole, rest = divmod(total, size)
    return Struct(f"{size}s" * whole + (f"{rest}s" if rest else "")).unpack


def _bind(family: int, address: SocketAddress) -> socket.socket:
    opened = socket.socket(family, socket.SOCK_DGRAM)
    try:
        opened.setblocking(False)
        if family == socket.AF_INET6:
            opened.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        if sys.platform == "win32":
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        opened.bind(address)
    except OSError:
        opened.close()
        raise
    for buffer in (socket.SO_RCVBUF, socket.SO_SNDBUF):
        for size in _BUFFER_SIZES:
            with suppress(OSError):
                opened.setsockopt(socket.SOL_SOCKET, buffer, size)
                break
    return opened
