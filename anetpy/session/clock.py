"""The clock that all machines of a session share.

A guest asks the host the time every two seconds, or every fifteen on a cable. Queues and
polling only ever add delay, so the quickest trip in each direction is the truest, and the offset
lies midway between the two. A guest that polls once a frame would find every answer equally late,
so it asks the host to hold each for a different part of a frame.
"""

import math
from collections import deque
from typing import TYPE_CHECKING

from anetpy.session import protocol as p
from anetpy.session.authority import Authority

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer

_INTERVAL = 2.0
_FIRST_INTERVAL, _FIRST_SAMPLES = 0.11, 12
_SAMPLES_KEPT = 24
_INTERVAL_ON_A_LINE, _FIRST_SAMPLES_ON_A_LINE = 15.0, 3  # A cable has no jitter to see through.
_BYTES_PER_SAMPLE = 64
_LONGEST_HOLD = 0.034
_SPREAD = (5**0.5 - 1) / 2  # Multiples of it fall evenly over a frame, however few there are.
_MICROSECONDS = 1_000_000


class Clock:
    """Seconds since the session began."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._born = core.now
        self._samples: deque[tuple[float, float]] = deque(maxlen=_SAMPLES_KEPT)
        self._asked = 0
        self._ask_at = math.inf
        self._owed: dict[Peer, tuple[float, int, int]] = {}
        self._offset = -core.now
        self._latest = 0.0
        self.deadline = math.inf

    def read(self) -> float:
        """Return the time. After a correction backwards it stands still until it is right."""
        self._latest = max(self._latest, self._core.now + self._offset)
        return self._latest

    def microseconds(self) -> int:
        """Return the time as it travels on the wire."""
        return round(self.read() * _MICROSECONDS)

    def set(self, microseconds: int) -> None:
        """Start from a first, rough reading."""
        self._offset = microseconds / _MICROSECONDS - self._core.now
        self.ask_now()

    def freeze(self) -> tuple[float, float]:
        """Return the time, and when it was read on this machine's own clock."""
        return self.read(), self._core.now

    def thaw(self, reading: float, read_at: float) -> None:
        """Undo `freeze`. A machine's own clock is the same in each of its processes."""
        self._latest = reading
        self._offset = reading - min(read_at, self._core.now)
        self.ask_now()

    def tick(self) -> None:
        """Send the answers that are due, and ask the host if it is time."""
        now, leader = self._core.now, self._core.role.leader
        for peer in [peer for peer, (due, _, _) in self._owed.items() if due <= now]:
            _, asked, heard = self._owed.pop(peer)
            answer = (asked, heard, max(self.microseconds() - heard, 0))
            peer.link.send_unreliable(p.CLOCK, p.encode(answer))
        if leader and now >= self._ask_at:
            self._ask(leader)
        owed = [due for due, _, _ in self._owed.values()]
        self.deadline = min([self._ask_at if leader else math.inf, *owed])

    def ask_now(self) -> None:
        """Ask without waiting for the interval, as of a new host."""
        self._ask_at = self.deadline = self._core.now

    def _ask(self, leader: Peer) -> None:
        now = self._core.now
        self._ask_at = now + self._interval(leader)
        if not leader.link.paused:
            hold = round(self._asked * _SPREAD % 1 * _LONGEST_HOLD * _MICROSECONDS)
            asked = round((now - self._born) * _MICROSECONDS)
            leader.link.send_unreliable(p.CLOCK, p.encode((asked, None, hold)))
            self._asked += 1

    def _interval(self, leader: Peer) -> float:
        path = leader.link.path
        line = path and self._core.dispatch.path_capabilities(path).bytes_per_second
        wanted = _FIRST_SAMPLES_ON_A_LINE if line else _FIRST_SAMPLES
        if len(self._samples) < wanted and self._asked < 3 * wanted:
            return max(_FIRST_INTERVAL, 2 * _BYTES_PER_SAMPLE / (line or math.inf))
        return _INTERVAL_ON_A_LINE if line else _INTERVAL

    def take(self, peer: Peer, record: bytes) -> None:
        """Answer a guest, or take the host's answer."""
        core = self._core
        asked, heard, hold = p.decode_clock(record)
        if heard is None and isinstance(core.role, Authority):
            due = core.now + min(hold / _MICROSECONDS, _LONGEST_HOLD)
            self._owed[peer] = (due, asked, self.microseconds())
            self.deadline = min(self.deadline, due)
            core.role.check_address(peer)
        elif heard is not None and peer is core.role.leader:
            there = (heard - asked) / _MICROSECONDS - self._born
            self._samples.append((there, (heard + hold) / _MICROSECONDS - core.now))
            at_most = min(there for there, _ in self._samples)
            at_least = max(back for _, back in self._samples)
            self._offset = (at_most + at_least) / 2
