"""Writes a node's trace, a few times a second. If that fails, the game goes on without it."""

import itertools
import logging
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

from msgspec import Struct, json

from anetpy import limits
from anetpy.driver import Arrival, Driver, Remote
from anetpy.errors import ConfigError
from anetpy.link import RELAY, Link
from anetpy.link.lifecycle import State
from anetpy.link.wire import PACKET_OVERHEAD
from anetpy.session.peers import Peer
from anetpy.trace import records
from anetpy.trace.contents import Contents, outside_links
from anetpy.wrappers import DriverWrapper

if TYPE_CHECKING:
    from anetpy.files import FilePath
    from anetpy.node.node import Node
    from anetpy.session.core import Core

_log = logging.getLogger("anetpy")

LARGEST_TRACE = 1024 * limits.MIB
_WRITE_SECONDS = 0.25
_MOST_PENDING = 4096
_MOST_OUTSIDE_LINKS = 256
"""Between two writes. Anyone can send such datagrams, and must not be able to fill the disk."""


class _Watched(Struct):
    """What is kept about a link. The session lets go of a peer before its link is over."""

    number: int
    sending: Contents
    receiving: Contents
    machine: int = 0
    players: list[str] = []
    address: str = ""
    in_session: bool = False
    is_active: bool = False


class Tracer:
    """The tap on a node's links."""

    def __init__(self, node: Node, folder: FilePath, game: str, *, payloads: bool) -> None:
        self._node = node
        self._payloads = payloads
        self._links: dict[Link, _Watched] = {}
        self._numbers = itertools.count(1)
        self._pending: list[records.Record | records.Header] = []
        self._outside_links = 0
        self._encode = json.Encoder().encode_lines
        self.write_at: float | None = None
        try:
            self._file = _create(folder, game)
        except OSError as error:
            raise ConfigError(f"{folder}: cannot hold traces: {error.strerror}") from error
        self._pending.append(records.Header(records.VERSION, game, time.time()))
        self._flush()

    @property
    def _core(self) -> Core:
        return self._node.core

    def watch(self, driver: Driver) -> Driver:
        """Return a driver that also records what belongs to no link, and keeps the file fresh."""
        return _WatchedDriver(driver, self)

    def sent(self, link: Link, number: int, frames: bytes) -> None:
        watched, size = self._watched(link), len(frames) + PACKET_OVERHEAD
        parts = watched.sending.of(frames, in_session=watched.in_session)
        self._add(records.Sent(self._time(), size, parts, watched.number, number, _rtt(link)))

    def received(self, link: Link, number: int, frames: bytes) -> None:
        watched, size = self._watched(link), len(frames) + PACKET_OVERHEAD
        parts = watched.receiving.of(frames, in_session=watched.in_session)
        self._add(records.Received(self._time(), size, parts, watched.number, number, _rtt(link)))

    def lost(self, link: Link, first: int, count: int) -> None:
        self._add(records.Lost(self._time(), self._watched(link).number, first, count))

    def note(self, kind: type[records.Sent | records.Received], datagrams: Sequence[bytes]) -> None:
        """Record those datagrams that are no link's packets."""
        for frame in filter(None, map(outside_links, datagrams)):
            self._outside_links += 1
            if self._outside_links <= _MOST_OUTSIDE_LINKS:
                self._add(kind(self._time(), frame.size, [frame]))

    def write(self) -> None:
        """Write what has been recorded, and the state of each link that has been in use."""
        for link, watched in list(self._links.items()):
            is_over = link.lifecycle.state is State.FORGOTTEN
            if watched.is_active or is_over:
                self._pending.append(self._state(link, watched))
                watched.is_active = False
            if is_over:
                del self._links[link]
        self.write_at, self._outside_links = None, 0
        self._flush()
        if not self._file.closed and self._file.tell() >= LARGEST_TRACE:
            _log.warning("the trace %s is full, and ends here", self._file.name)
            self._end("the trace is full")

    def close(self) -> None:
        """End the trace, because the session has closed or frozen."""
        self.write()
        unfinished = "frozen" if self._core.was_joined else "never opened"
        self._end(str(self._core.ending.reason) if self._core.ending else unfinished)

    def _end(self, why: str) -> None:
        self._pending.append(records.End(self._time(), why))
        self._flush()
        self._file.close()

    def _time(self) -> float:
        return round(self._core.now - self._node.started, 6)

    def _watched(self, link: Link) -> _Watched:
        if (watched := self._links.get(link)) is None:
            directions = Contents(payloads=self._payloads), Contents(payloads=self._payloads)
            watched = self._links[link] = _Watched(next(self._numbers), *directions)
        if not (watched.is_active and watched.players):
            watched.is_active = True
            self._identify(link, watched)
        return watched

    def _identify(self, link: Link, watched: _Watched) -> None:
        if isinstance(peer := link.context, Peer):
            watched.machine, watched.in_session = peer.machine, True
            players = self._core.roster.players_on(peer.machine)
            watched.players = [player.name for player in players] or watched.players
        if link.path and not link.is_closed:
            is_direct = link.path[0] != RELAY
            watched.address = self._core.carriers.describe(link.path) if is_direct else "forwarded"

    def _state(self, link: Link, watched: _Watched) -> records.LinkState:
        state = "quiet" if self._core.presence.is_quiet(watched.machine) else "open"
        return records.LinkState(
            time=self._time(),
            link=watched.number,
            machine=watched.machine,
            players=watched.players,
            address=watched.address,
            state="closed" if link.is_closed else "paused" if link.paused else state,
            rtt=_rtt(link),
            loss=round(min(link.loss, 1), 4),
            queued=link.queued,
        )

    def _add(self, record: records.Record) -> None:
        self._pending.append(record)
        if self.write_at is None:
            self.write_at = self._core.now + _WRITE_SECONDS
        elif len(self._pending) >= _MOST_PENDING:
            self._flush()

    def _flush(self) -> None:
        pending, self._pending = self._pending, []
        if self._file.closed:
            return
        try:
            self._file.write(self._encode(pending))
            self._file.flush()
        except OSError as error:
            _log.warning("the trace %s ends here: %s", self._file.name, error.strerror)
            with suppress(OSError):
                self._file.close()


class _WatchedDriver(DriverWrapper):
    def __init__(self, inner: Driver, tracer: Tracer) -> None:
        super().__init__(inner)
        self._tracer = tracer

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        self._tracer.note(records.Sent, datagrams)
        super().send(remote, datagrams, now)

    def receive(self, now: float) -> list[Arrival]:
        tracer = self._tracer
        if tracer.write_at is not None and now >= tracer.write_at:
            tracer.write()
        arrivals = super().receive(now)
        for _, datagrams in arrivals:
            tracer.note(records.Received, datagrams)
        return arrivals

    def next_deadline(self) -> float | None:
        deadlines = (super().next_deadline(), self._tracer.write_at)
        return min((each for each in deadlines if each is not None), default=None)


def _rtt(link: Link) -> float | None:
    return None if (rtt := link.rtt) is None else round(rtt, 6)


def _create(folder: FilePath, game: str) -> BinaryIO:
    """Open a new file that only its owner can read, whoever else is tracing to this folder."""
    os.makedirs(folder, exist_ok=True)
    stem = "-".join([*re.findall(r"[A-Za-z0-9]+", game), time.strftime("%Y%m%d-%H%M%S")])
    numbers = itertools.count(1)
    while True:
        path = os.path.join(folder, f"{stem}-{next(numbers)}{records.SUFFIX}")
        with suppress(FileExistsError):
            return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))
