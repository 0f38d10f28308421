"""When datagrams may leave, and how large they may be."""

import math

from anetpy.driver import Capabilities
from anetpy.link.congestion import Congestion

_BURST_SECONDS = 0.002
_QUANTUM_SECONDS = 0.001
_LONGEST_FRAME = 0.1
_MOST_DEBT = 4000.0

_SMALLEST_DATAGRAM = 75
_SMALLEST_FOR_SPEED = 300
_DATAGRAM_SECONDS = 0.08
_STRIKES = 5
_FIRST_RETRY_SECONDS = 4.0
_LAST_RETRY_SECONDS = 120.0


class Pacer:
    """A token bucket for a game that may poll only once a frame.

    While data waits, credit builds up for as long as the game stays away, so that each poll sends
    a frame's worth. An idle link saves only a small burst, and a line of known speed none.
    """

    __slots__ = ("_filled_at", "_rate", "blocked", "credit", "line")

    def __init__(self) -> None:
        self.credit = 0.0
        """A datagram may go while this is above zero."""
        self.line = math.inf
        """The line's speed, where it is known."""
        self.blocked = False
        """Whether data was left waiting."""
        self._rate = 1.0
        self._filled_at = -math.inf

    def refill(self, congestion: Congestion, now: float) -> None:
        """Add the credit earned since the last call."""
        rate = congestion.pace
        if self.line < math.inf:
            rate, limit = min(rate, self.line), self.line * _BURST_SECONDS
        else:
            limit = rate * _BURST_SECONDS + congestion.burst
        elapsed = now - self._filled_at
        if not elapsed:
            return
        if self.blocked:
            limit += rate * min(elapsed, _LONGEST_FRAME)
        credit = max(self.credit, -_MOST_DEBT) + rate * elapsed
        self.credit = credit if credit < limit else limit
        self._rate, self._filled_at = rate, now

    def ready_at(self, overdraft: float) -> float:
        """Return when there will be credit worth waking for."""
        if self.credit > 0:
            return self._filled_at
        return self._filled_at + max(0.0, -self.credit - overdraft) / self._rate + _QUANTUM_SECONDS


class Sizer:
    """Halves the datagram size while large ones vanish and small ones arrive.

    From time to time a packet of padding tries twice the size, so that a failure costs no data.
    """

    __slots__ = (
        "_largest",
        "_passing",
        "_retry_after",
        "_strikes",
        "_struck_at",
        "_trying",
        "retry_at",
        "size",
        "suspect",
    )

    def __init__(self, capabilities: Capabilities) -> None:
        self.size = self._largest = self._passing = capabilities.datagram_size
        self.retry_at = math.inf
        self.suspect = 0
        self._strikes = self._trying = 0
        self._struck_at = -math.inf
        self._retry_after = _FIRST_RETRY_SECONDS

    def on_loss(self, size: int, sent_at: float, largest_arrived: int, now: float) -> bool:
        """Note a lost datagram. Return True to have `largest_arrived` counted afresh."""
        self._grow(largest_arrived)
        is_telling = max(_SMALLEST_DATAGRAM, self.size // 8) < size <= self._passing
        if not is_telling or sent_at < self._struck_at:
            return False
        self._strikes = 1 if largest_arrived >= min(size, self.suspect) else self._strikes + 1
        self.suspect, self._struck_at = size, now
        if self._strikes >= _STRIKES and size <= self.size:
            self._strikes, self._trying = 1, 0
            self.size = self._passing = max(_SMALLEST_DATAGRAM, self.size // 2)
            self.retry_at = now + self._retry_after
        return True

    def fit(self, capacity: float) -> None:
        """On a slow path, keep datagrams short enough that a small message need not wait long."""
        quick = self._largest
        while quick >= 2 * _SMALLEST_FOR_SPEED and quick > capacity * _DATAGRAM_SECONDS:
            quick //= 2
        self.size = min(quick, self._passing)

    def retry(self, largest_arrived: int, patience: float, now: float) -> int:
        """Judge the last try, and return the size to try now, or zero."""
        self._grow(largest_arrived)
        if self._trying:
            self._retry_after = min(2 * self._retry_after, _LAST_RETRY_SECONDS)
            self._trying, self.retry_at = 0, now + self._retry_after
        elif self._passing < self._largest:
            self._trying, self.retry_at = min(2 * self._passing, self._largest), now + 2 * patience
        else:
            self.retry_at = math.inf
        return self._trying

    def _grow(self, largest_arrived: int) -> None:
        if 0 < self._trying <= largest_arrived:
            self.size = self._passing = self._trying
            self._trying = 0
