"""What acks say of a path: its own delay, its queue, and the rate that it delivers.

A game that polls once a frame delays acks without any queue. So the queue is judged by the least
round-trip time in an interval, and a delay as long as the usual gap between acks does not count.
Where each ack covers a frame's worth of packets, both ends may have waited, so the shortest
gap is excused a second time.
"""

from math import exp, inf

_NOISE = 0.002
_MAX_GAP = 0.25
_BATCH_BYTES = 4000
"""A peer that reads packets as they come acknowledges fewer bytes at a time."""
_MEMORY_SECONDS = 10.0


class Gauge:
    """Gathers acks over an interval, a fraction of a round trip, then updates its estimates."""

    __slots__ = (
        "_acked_at",
        "_base_expiry",
        "_gap_count",
        "_gaps",
        "_next_base",
        "_recent_bytes",
        "_recent_seconds",
        "_second_wait",
        "acked",
        "acks",
        "base",
        "began",
        "cycle",
        "deepest",
        "delivered",
        "least",
        "lost",
        "slack",
    )

    def __init__(self) -> None:
        self.base = self._next_base = self.least = inf
        """The least round-trip time of the last ten or twenty seconds."""
        self.slack = _NOISE
        """The delay beyond that which is no sign of a queue."""
        self.cycle = inf
        """How long a byte holds its place in the window."""
        self.delivered = 0.0
        """Bytes a second, over about a cycle."""
        self.deepest = 0.0
        """The longest queue of late, in seconds."""
        self._base_expiry = self._acked_at = -inf
        self.start_afresh(-inf)

    @property
    def quickest(self) -> float:
        """The least round-trip time, the current interval included."""
        return min(self.base, self.least)

    def start_afresh(self, now: float) -> None:
        """Begin an interval, and a new measure of the delivery rate."""
        self.base, self._next_base = self.quickest, min(self._next_base, self.least)
        self._recent_bytes = self._recent_seconds = 0.0
        self.begin(now)

    def begin(self, now: float) -> None:
        """Begin an interval."""
        self.began, self.least = now, inf
        self.acks = self.acked = self.lost = 0
        self._gaps, self._gap_count, self._second_wait = 0.0, 0, inf

    def add(self, size: int, oldest: float, sample: float, now: float) -> None:
        """Note an ack of `size` bytes, the first of them sent at `oldest`."""
        if oldest > self._acked_at and not self.acks:
            self.begin(oldest)
        gap = min(now - self._acked_at, now - oldest - self.base, _MAX_GAP)
        if gap > 0.0:
            self._gaps += gap
            self._gap_count += 1
            self._second_wait = min(self._second_wait, gap if size > _BATCH_BYTES else 0.0)
        self.least = min(self.least, sample)
        self._acked_at = now
        self.acked += size
        self.acks += 1

    def conclude(self, round_trip: float, packet_size: int, now: float) -> None:
        """Bring the interval into the estimates."""
        elapsed = now - self.began
        slack = _NOISE + (self._gaps / self._gap_count + self._second_wait if self._gaps else 0.0)
        rise = 3 if self._recent_seconds else 1  # A new transfer cannot wait for an average.
        self.slack += (slack - self.slack) / (rise if slack > self.slack else 6)
        self.cycle = max(round_trip, self.least) + self.slack
        self.base, self._next_base = min(self.base, self.least), min(self._next_base, self.least)
        if now > self._base_expiry:
            self.base, self._next_base = self._next_base, self.least
            self._base_expiry = now + max(_MEMORY_SECONDS, 25 * self.cycle)
        self.deepest = max(self.deepest * exp(-elapsed / _MEMORY_SECONDS), self.least - self.base)
        fading = exp(-min(elapsed / self.cycle, self.acked / packet_size / 8))
        self._recent_bytes = self._recent_bytes * fading + self.acked
        self._recent_seconds = self._recent_seconds * fading + elapsed
        self.delivered = self._recent_bytes / self._recent_seconds
