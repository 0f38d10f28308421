"""The bad network: a process that forwards UDP on loopback through anetpy's impairment model.

A path is a pair of impairments, one each way. A route is a port that leads over a path to a host.
Routes on one path share its bottleneck.
"""

import heapq
import itertools
import select
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from random import Random
from typing import Any, NamedTuple

from anetpy.impair import Conditions, Impairment
from benchmarks.harness import companion
from benchmarks.libraries.end import LOOPBACK, Address, loopback_socket, waiting_datagrams

ONE_WAY = 0.05
IP_AND_UDP_HEADERS = 28


def bottleneck(loss: float = 0.0) -> Conditions:
    return Conditions(delay=ONE_WAY, bandwidth=20_000_000, queue=0.1, loss=loss)


@dataclass
class Direction:
    impairment: Impairment
    wire_bytes: int = 0  # As sent, so what is then lost counts too.


@dataclass(eq=False)
class Side:
    """The socket by which a route talks to one of its ends."""

    udp: socket.socket
    inbound: Direction
    end: Address | None


class Forwarder:
    """The relay's own process. Its public methods are what the pipe can ask for."""

    def __init__(self) -> None:
        self._paths: list[tuple[Direction, Direction]] = []
        self._sides: dict[socket.socket, tuple[Side, Side]] = {}
        self._held: list[tuple[float, int, Side, bytes]] = []
        self._order = itertools.count()

    def add_path(self, conditions: Conditions, seed: int) -> int:
        up, down = (Direction(Impairment(conditions, Random(f"{seed}{way}"))) for way in "↑↓")
        self._paths.append((up, down))
        return len(self._paths) - 1

    def add_route(self, path: int, host_port: int) -> int:
        up, down = self._paths[path]
        guest = Side(loopback_socket(), up, None)
        host = Side(loopback_socket(), down, (LOOPBACK, host_port))
        self._sides |= {guest.udp: (guest, host), host.udp: (host, guest)}
        port: int = guest.udp.getsockname()[1]
        return port

    def wire_bytes(self, path: int) -> int:
        return sum(direction.wire_bytes for direction in self._paths[path])

    def serve(self, pipe: Connection) -> None:
        while True:
            wait = max(self._held[0][0] - time.monotonic(), 0) if self._held else None
            readers: list[Any] = [pipe, *self._sides]
            # select times out in microseconds, where epoll would round up to a millisecond.
            for ready in select.select(readers, [], [], wait)[0]:
                if ready is pipe:
                    method, arguments = pipe.recv()
                    pipe.send(getattr(self, method)(*arguments))
                else:
                    self._hold(*self._sides[ready])
            self._release()

    def _hold(self, source: Side, destination: Side) -> None:
        for datagram, sender in waiting_datagrams(source.udp):
            source.end = source.end or sender
            if sender != source.end:
                continue  # Meant for an earlier owner of this port.
            size = len(datagram) + IP_AND_UDP_HEADERS
            source.inbound.wire_bytes += size
            for arrival in source.inbound.impairment.arrivals(size, time.monotonic()):
                heapq.heappush(self._held, (arrival, next(self._order), destination, datagram))

    def _release(self) -> None:
        while self._held and self._held[0][0] <= time.monotonic():
            _, _, side, datagram = heapq.heappop(self._held)
            if side.end:
                side.udp.sendto(datagram, side.end)


class Relay(NamedTuple):
    pipe: Connection

    def ask(self, method: str, *arguments: Any) -> int:
        self.pipe.send((method, arguments))
        answer: int = self.pipe.recv()
        return answer

    def add_path(self, conditions: Conditions, seed: int) -> Path:
        return Path(self, self.ask("add_path", conditions, seed))


class Path(NamedTuple):
    relay: Relay
    number: int

    def route_to(self, host_port: int) -> int:
        """Open a port for one guest, which leads over this path to the host."""
        return self.relay.ask("add_route", self.number, host_port)

    def wire_bytes(self) -> int:
        """All bytes sent so far, both ways, with IP and UDP headers."""
        return self.relay.ask("wire_bytes", self.number)


def _forward(pipe: Connection) -> None:
    Forwarder().serve(pipe)


@contextmanager
def open_relay() -> Iterator[Relay]:
    with companion(_forward) as pipe:
        yield Relay(pipe)
