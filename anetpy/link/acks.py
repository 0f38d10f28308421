"""Which packets have arrived, and when to say so.

The record is the largest number and a bitmap of those missing below it, which is zero on a clean
path. An ack repeats what the last dozen or more said, so acks need no acks of their own.
"""

from math import inf, sqrt

from anetpy.link.wire import ACK, ACK_HEAD, ACK_WITH_GAPS, encode_varint

ACK_DELAY = 0.025
"""Longer than a frame at 60 Hz, so that a game's acks ride on its own messages."""
HOLD_UNIT = 16e-6
"""An ack's hold time is this many seconds times the square of its byte."""
HOLD_UNKNOWN = 255

_REPLAY_WINDOW = 8192
_WINDOW_MASK = (1 << _REPLAY_WINDOW) - 1
_ACK_EVERY_BYTES = 2200
_REST_SECONDS = 0.001
"""Acks cost as much as data to handle, so on a fast path they are this far apart."""
_MOST_UNACKED_BYTES = 150_000
_CROWDED_SECONDS = 0.15
"""With so long a queue, acks of small packets may be what fills it, so they wait longer."""
_LONGEST_DELAY = 0.5
_MIN_SPAN = 32
_ACKS_COVERED = 12


class Acks:
    """The receiving side's record of packet numbers."""

    __slots__ = (
        "_bytes",
        "_heard_at",
        "_missing",
        "_reported",
        "_rested_at",
        "_span",
        "_stalled_until",
        "due_at",
        "largest",
    )

    def __init__(self) -> None:
        self.largest = self._reported = -1
        self.due_at = inf
        """When an ack must go, even alone. Until then it rides on any packet."""
        self._missing = 0
        """Bit n is set if packet `largest - n` has not come."""
        self._heard_at = 0.0
        self._stalled_until = self._rested_at = -inf
        self._bytes = 0
        self._span = _MIN_SPAN

    def add(self, first: int, count: int) -> bool:
        """Note consecutive packets, all above `largest`. Return whether any were skipped."""
        skipped = first - self.largest - 1
        self.largest = first + count - 1
        if skipped or self._missing:
            gap = min(skipped, _REPLAY_WINDOW)
            self._missing = (((self._missing + 1 << gap) - 1) << count) & _WINDOW_MASK
        return skipped > 0

    def add_late(self, number: int) -> bool:
        """Note a packet that is not above `largest`. Return False if it may have come before."""
        age = self.largest - number
        if not self._missing >> age & 1:
            return False
        self._missing ^= 1 << age
        self._span = max(self._span, 2 * age)
        return True

    def skip_to(self, number: int) -> None:
        """Expect a packet number far ahead, taking all before it as missing."""
        self.largest = self._reported = number - 1
        self._missing = _WINDOW_MASK

    def hurry(self, now: float) -> None:
        """Send any ack that is owed without delay."""
        if self.due_at < inf:
            self.due_at = now

    def excuse(self, now: float) -> None:
        """Packets read at this time have waited out a stall, for nobody knows how long."""
        self._stalled_until = now

    def owe(self, size: int, now: float, newest: bool, at_once: bool, queue: float) -> None:
        """Note that packets which need an ack have come, over a path with so long a queue."""
        if newest:
            self._heard_at = now
        self._bytes += size
        if at_once or self._bytes >= _MOST_UNACKED_BYTES:
            due_at = now
        elif self._bytes >= _ACK_EVERY_BYTES:
            due_at = self._rested_at
        else:
            due_at = now + ACK_DELAY
        if queue > _CROWDED_SECONDS and self._bytes < _ACK_EVERY_BYTES:
            due_at += min(queue, _LONGEST_DELAY)
        if due_at < self.due_at:
            self.due_at = due_at

    def frame(self, now: float, size: int) -> bytes:
        """Return an ack, whose bitmap takes at most a quarter of a datagram of `size` bytes."""
        wanted = _ACKS_COVERED * (self.largest - self._reported)
        span = self._span
        if wanted > span or span > _MIN_SPAN:
            span = self._span = min(max(wanted, span * 15 // 16, _MIN_SPAN), _REPLAY_WINDOW)
        self._reported = self.largest
        self._bytes, self.due_at, self._rested_at = 0, inf, now + _REST_SECONDS
        hold = int(sqrt(abs(now - self._heard_at) / HOLD_UNIT))
        if hold > HOLD_UNKNOWN or self._heard_at <= self._stalled_until:
            hold = HOLD_UNKNOWN
        if not self._missing or not self._missing & (1 << span) - 1:
            return ACK_HEAD.pack(ACK, self.largest & 0xFFFF, hold) + encode_varint(span)
        span = min(span, 2 * size)
        bitmap = (self._missing & (1 << span) - 1).to_bytes((span + 7) // 8)
        head = ACK_HEAD.pack(ACK_WITH_GAPS, self.largest & 0xFFFF, hold)
        return head + encode_varint(span) + bitmap
