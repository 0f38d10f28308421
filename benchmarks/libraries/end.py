"""What a workload needs of a library: a host and its guests, on loopback."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

LOOPBACK = "127.0.0.1"
SOCKET_BUFFER = 4 * 1024 * 1024
ETHERNET_DATAGRAM = 1452  # What 1,500 bytes leave after IPv6 and UDP headers.

Address = tuple[str, int]


class End(ABC):
    """A host or a guest. Calls take and give whole bursts, so that this layer costs little."""

    port: int

    @abstractmethod
    def connections(self) -> int:
        """How many other ends this one can send to."""

    @abstractmethod
    def send(self, messages: Sequence[bytes], channel: int = 0) -> None:
        """Send each reliably to the host, or from the host to its only guest, and flush."""

    @abstractmethod
    def broadcast(self, message: bytes) -> None:
        """Send unreliably to every guest, and flush."""

    @abstractmethod
    def poll(self) -> list[bytes]:
        """Do the work that is due, without waiting, and return the messages that came."""

    @abstractmethod
    def close(self) -> None:
        """Release the socket without waiting for the other ends."""

    def unfinished_bytes(self) -> int:
        """How much has come of messages not yet whole, where the library shows it."""
        return 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Library(NamedTuple):
    """`host` takes the number of guests to expect, and `join` a port on loopback."""

    host: Callable[[int], End]
    join: Callable[[int], End]
    tuning: str = ""


def enlarge_buffers(udp: socket.socket) -> None:
    """Keep the kernel from dropping bursts, which would count against a library."""
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SOCKET_BUFFER)
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)


def loopback_socket() -> socket.socket:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    enlarge_buffers(udp)
    udp.setblocking(False)
    udp.bind((LOOPBACK, 0))
    return udp


def waiting_datagrams(udp: socket.socket) -> Iterator[tuple[bytes, Address]]:
    try:
        while True:
            yield udp.recvfrom(2048)
    except BlockingIOError:
        return
