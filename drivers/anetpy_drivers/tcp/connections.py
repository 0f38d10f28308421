"""A driver's TCP connections: framed, never blocking, and bounded in number and in memory.

A guest's first frame is a greeting with a random token. The host knows it by that and its IP
address, so it is the same remote when it connects again.
"""

import selectors
import socket
from collections.abc import Collection, Sequence
from contextlib import suppress
from operator import attrgetter

from anetpy.driver import Arrival, Remote
from anetpy.limits import KIB, PLAYERS
from anetpy_drivers.framing import Framing
from anetpy_drivers.udp.addresses import ip_of

GREETING = b"anetpy tcp 1 "
TOKEN_SIZE = 8

_READ_SIZE = 64 * KIB
_MOST_PER_RECEIVE = 4096
_MOST_UNSENT = 256 * KIB
_SYSTEM_UNSENT = 64 * KIB
_MOST_STRANGERS = 64
_MOST_GREETED = 2 * PLAYERS
_MOST_SELECTED = 400
"""Greeted ones on Windows, whose `select` fails on 513 sockets: strangers' and others' included."""
_RETRY_RANGE = (0.001, 0.05)
_heard_at = attrgetter("heard_at")


class Connection:
    """One socket, and what it has not taken yet."""

    def __init__(self, opened: socket.socket, ip: str, remote: Remote | None) -> None:
        self.socket, self.ip, self.remote = opened, ip, remote
        self.framing = Framing()
        self.is_over = False
        self.unsent = bytearray()
        self.heard_at = self._moved_at = 0.0
        self.retry_at = 0.0
        opened.setblocking(False)
        with suppress(OSError):  # It may be dead already, which the first read shows.
            opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            if hasattr(socket, "TCP_NOTSENT_LOWAT"):  # A long queue in the kernel is only lag.
                opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _SYSTEM_UNSENT)

    def read(self, room: int) -> list[bytes]:
        """Return the datagrams that have come, stopping soon after `room` of them."""
        datagrams: list[bytes] = []
        while len(datagrams) < room and not self.is_over:
            try:
                data = self.socket.recv(_READ_SIZE)
            except BlockingIOError:
                break
            except OSError:
                data = b""
            datagrams += self.framing.decode(data)
            # TCP damages nothing, so a bad frame means that this is some other protocol.
            self.is_over = not data or self.framing.has_seen_damage
        return datagrams

    def write(self, datagrams: Sequence[bytes], now: float) -> None:
        if not self.unsent:
            self._moved_at = now
        for datagram in datagrams:
            if len(self.unsent) >= _MOST_UNSENT and not self._flush(now):
                break
            self.unsent += self.framing.encode(datagram)
        self._flush(now)
        # The longer a connection has been stuck, the less often it is tried.
        soonest, latest = _RETRY_RANGE
        self.retry_at = now + min(max(soonest, (now - self._moved_at) / 4), latest)

    def _flush(self, now: float) -> bool:
        try:
            del self.unsent[: self.socket.send(self.unsent)]
        except OSError:  # Full, or over, which the next read shows.
            return False
        self._moved_at = now
        return True


class Connections:
    """Every connection of one driver, and the socket that accepts more."""

    def __init__(self, listener: socket.socket | None) -> None:
        self._listener = listener
        self._selector = selectors.DefaultSelector()
        self._most_greeted = _MOST_GREETED if hasattr(self._selector, "fileno") else _MOST_SELECTED
        self._greeted: dict[Remote, Connection] = {}
        self._strangers: dict[Connection, None] = {}  # Oldest first.
        self._backed_up: set[Connection] = set()
        self._accept_again_at: float | None = None
        if listener:
            self._selector.register(listener, selectors.EVENT_READ)

    def __contains__(self, remote: Remote) -> bool:
        return remote in self._greeted

    def add(self, connection: Connection) -> None:
        self._selector.register(connection.socket, selectors.EVENT_READ, connection)
        if connection.remote is None:
            self._strangers[connection] = None
        else:
            self._greeted[connection.remote] = connection

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        if connection := self._greeted.get(remote):
            self._write(connection, datagrams, now)

    def receive(self, now: float) -> list[Arrival]:
        for connection in tuple(self._backed_up):
            self._write(connection, (), now)
        self._resume_accepting(now)
        arrivals: list[Arrival] = []
        room = _MOST_PER_RECEIVE
        ready = [key.data for key, _ in self._selector.select(0)] if self.handles() else []
        # Whoever has waited longest goes first, so that a flood cannot starve the others.
        for connection in sorted(filter(None, ready), key=_heard_at):
            if room > 0 and (datagrams := self._read(connection, room, now)):
                arrivals.append((connection.remote, datagrams))
                room -= len(datagrams)
        if self._listener and None in ready:
            self._accept(self._listener, now)
        return arrivals

    def handles(self) -> Sequence[int]:
        if hasattr(self._selector, "fileno") and self._selector.get_map():
            return (self._selector.fileno(),)
        return [key.fd for key in (self._selector.get_map() or {}).values()]

    def next_deadline(self) -> float | None:
        retries = [connection.retry_at for connection in self._backed_up]
        return min(filter(None, [*retries, self._accept_again_at]), default=None)

    def busy_until(self, remote: Remote) -> float:
        connection = self._greeted.get(remote)
        return connection.retry_at if connection and connection.unsent else 0.0

    def close(self) -> None:
        for connection in (*self._greeted.values(), *self._strangers):
            # Closing on unread data would discard what is still to be sent.
            connection.read(_MOST_PER_RECEIVE)
            self._drop(connection)
        if self._listener:
            self._listener.close()
        self._accept_again_at = None
        self._selector.close()

    def _write(self, connection: Connection, datagrams: Sequence[bytes], now: float) -> None:
        connection.write(datagrams, now)
        if connection.unsent:
            self._backed_up.add(connection)
        else:
            self._backed_up.discard(connection)

    def _read(self, connection: Connection, room: int, now: float) -> list[bytes]:
        datagrams = connection.read(room)
        connection.heard_at = now
        if (
            datagrams
            and connection.remote is None
            and not self._greet(connection, datagrams.pop(0))
        ):
            connection.is_over, datagrams = True, []
        if connection.is_over:
            self._drop(connection)
        return datagrams

    def _greet(self, connection: Connection, first: bytes) -> bool:
        if first[:-TOKEN_SIZE] != GREETING:
            return False
        remote = (connection.ip, first[-TOKEN_SIZE:].hex())
        if remote in self._greeted:
            self._drop(self._greeted[remote])
        elif len(self._greeted) >= self._most_greeted:
            self._make_room(self._greeted.values())
        del self._strangers[connection]
        connection.remote = remote
        self._greeted[remote] = connection
        return True

    def _accept(self, listener: socket.socket, now: float) -> None:
        try:
            opened, address = listener.accept()
        except BlockingIOError, ConnectionError:
            return
        except OSError:  # Out of descriptors. The listener stays readable, so it has to rest.
            self._make_room([*self._strangers, *self._greeted.values()])
            self._selector.unregister(listener)
            self._accept_again_at = now + _RETRY_RANGE[1]
            return
        if len(self._strangers) >= _MOST_STRANGERS:
            self._drop(next(iter(self._strangers)))
        self.add(Connection(opened, str(ip_of(address)), None))

    def _resume_accepting(self, now: float) -> None:
        if self._listener and self._accept_again_at is not None and now >= self._accept_again_at:
            self._selector.register(self._listener, selectors.EVENT_READ)
            self._accept_again_at = None

    def _make_room(self, among: Collection[Connection]) -> None:
        """Drop the connection that has been silent longest. A live guest simply comes back."""
        if among:
            self._drop(min(among, key=_heard_at))

    def _drop(self, connection: Connection) -> None:
        if connection.socket.fileno() < 0:
            return
        self._selector.unregister(connection.socket)
        connection.socket.close()
        self._backed_up.discard(connection)
        self._strangers.pop(connection, None)
        self._greeted.pop(connection.remote, None)
