"""How many bytes may be in flight, and how fast they may leave.

The window follows the queue that it causes, as seen in the round-trip time. While there is none it
grows, faster and faster. Otherwise it settles where a few packets wait at the bottleneck: about the
square root of the window, so that a smaller flow gains on a larger one.

A game that polls once a frame delays acks without any queue. So the queue is judged by the least
round-trip time of several, and a delay as long as the gaps between acks does not count.
"""

import math

from anetpy.link.ceiling import Ceiling
from anetpy.link.rivalry import Rivalry

_INITIAL_PACKETS = 32
_MIN_PACKETS = 2
_MAX_PACKETS = 8000
_BURST_PACKETS = 10
_NOISE = 0.002
_MAX_GAP = 0.25
_BASE_SECONDS = 10.0
_GAME_QUEUE = 0.02
"""The least queue that counts against a sender that does not fill its window."""
_LEAST_BOOST = 0.02


class Congestion:
    """Turns acks and losses into a window and a pace. Decides a few times each round trip."""

    __slots__ = (
        "_acked",
        "_acked_at",
        "_acks",
        "_base",
        "_base_expiry",
        "_began",
        "_best_rate",
        "_boldness",
        "_boost",
        "_calm_for",
        "_ceiling",
        "_deepest",
        "_gap",
        "_gaps",
        "_gaps_squared",
        "_is_idle",
        "_least",
        "_lost",
        "_next_base",
        "_recent_bytes",
        "_recent_seconds",
        "_rivalry",
        "_was_limited",
        "_window",
        "burst",
        "capacity",
        "full_at",
        "limited",
        "pace",
        "packet_size",
        "rate",
        "standing_queue",
        "window",
    )

    def __init__(self, packet_size: int, round_trip: float) -> None:
        self.packet_size = packet_size
        self.window = self._window = float(_INITIAL_PACKETS * packet_size)
        self.pace = 2 * self.window / round_trip
        """Bytes a second."""
        self.burst = _BURST_PACKETS * packet_size
        """Bytes that may leave at once after a rest."""
        self.rate = self.window / max(round_trip, 0.05)
        """The best guess at what the path delivers, in bytes a second."""
        self.limited = self._was_limited = False
        self._is_idle = False
        """With room to spare and no loss, only an unusual delay is worth a thought."""
        self.capacity = math.inf
        """What the path delivered when it was last full."""
        self.full_at = -math.inf
        self.standing_queue = 0.0
        """The seconds that every recent round trip took beyond the least."""

        self._ceiling = Ceiling()
        self._rivalry = Rivalry()
        self._base = self._next_base = math.inf
        """The least round-trip time of late."""
        self._base_expiry = 0.0
        self._gap = 0.0
        self._boost = 1.0
        """How much the window grows for each byte acknowledged."""
        self._calm_for = self._deepest = 0.0
        self._boldness = 1.0
        self._best_rate = 0.0
        self._recent_bytes = self._recent_seconds = 0.0

        # Since the last decision:
        self._began = self._acked_at = -math.inf
        self._acks = self._acked = self._lost = 0
        self._least = math.inf
        self._gaps = self._gaps_squared = 0.0

    def on_loss(self, count: int, size: int, sent_at: float, now: float) -> None:
        """Note that `count` packets of `size` bytes were lost."""
        self._lost += count * size
        if self._rivalry.window:
            self._rivalry.on_loss(sent_at, now)

    def on_gap(self, count: int, sent_at: float) -> None:
        """Note that an ack passed over packets. Unlike `on_loss`, this keeps step with `on_ack`."""
        self._is_idle = False
        if not self._rivalry.window:
            self._ceiling.on_loss(count, sent_at)

    def on_ack(self, count: int, size: int, oldest: float, sample: float, now: float) -> bool:
        """Note an ack of `size` bytes, some sent at `oldest`. Return whether to `decide`."""
        if self._is_idle and self._base <= sample < self._base + _GAME_QUEUE:
            self._acks, self._least, self.standing_queue = 0, math.inf, 0.0
            return False
        if sample < self._least:
            self._least = sample
        gap = now - (
            self._acked_at if self._acked_at > oldest + self._base else oldest + self._base
        )
        if gap > 0.0:
            gap = gap if gap < _MAX_GAP else _MAX_GAP
            self._gaps += gap
            self._gaps_squared += gap * gap
        if oldest > self._acked_at and not self._acks:
            self._began, self._acked = oldest, 0
        if self._rivalry.dips_until and sample < math.inf:
            own = self._base + self._gap + 2 * self.packet_size / (self._best_rate + 1)
            self._rivalry.watch_dip(sample, own, self._best_rate / 2, now)
        self._ceiling.on_ack(count, size, oldest, now)
        self._acked_at = now
        self._acked += size
        self._acks += 1
        elapsed = now - self._began
        if not self.limited:
            return self._acks > 3 and elapsed > 0.1
        if self._boost and self.window == self._window < _MAX_PACKETS * self.packet_size:
            self.window = self._window = self._window + self._boost * size
        return elapsed > 2 * self._least + 0.05 or (self._acks > 2 and elapsed > self._least / 8)

    def decide(self, round_trip: float, in_flight: int, now: float) -> None:
        """Adjust the window to what was seen since the last decision."""
        elapsed = now - self._began
        if elapsed <= 0 or self._least == math.inf:
            return
        cycle = self._measure(elapsed, max(round_trip, self._least), now)
        share = min(1.0, elapsed / cycle)
        self._follow_loss(elapsed, round_trip, cycle, now)
        if not (self._ceiling.trial_packets or self._rivalry.dips_until):
            self._follow_queue((self._acked + self._lost) / elapsed, in_flight, share, cycle, now)
        self._publish(round_trip, now)
        self._begin(now)
        self._is_idle = not (self.limited or self._ceiling.is_counting)
        self._was_limited, self.limited = self.limited, False

    def on_limited(self, now: float) -> None:
        """Note that the sender has more than it may send."""
        if not (self.limited or self._was_limited):
            self._begin(now)
            self._recent_bytes = self._recent_seconds = 0.0
            if not self._ceiling.trial_packets:
                self._ceiling.restart(now)
        self.limited, self._is_idle = True, False

    def _begin(self, now: float) -> None:
        self._began = now
        self._acks = self._acked = self._lost = 0
        self._least, self._gaps, self._gaps_squared = math.inf, 0.0, 0.0

    def _measure(self, elapsed: float, round_trip: float, now: float) -> float:
        """Update the estimates, and return how long a byte holds its place in the window."""
        gap = self._gaps_squared / self._gaps if self._gaps else 0.0
        self._gap += (gap - self._gap) / (3 if gap > self._gap else 6)
        cycle = round_trip + self._gap + 1e-4
        self._base = min(self._base, self._least)
        self._next_base = min(self._next_base, self._least)
        if now > self._base_expiry:
            self._base, self._next_base = self._next_base, self._least
            self._base_expiry = now + max(_BASE_SECONDS, 25 * cycle)
        fading = math.exp(-min(elapsed / cycle, self._acked / self.packet_size / 8))
        self._recent_bytes = self._recent_bytes * fading + self._acked
        self._recent_seconds = self._recent_seconds * fading + elapsed
        delivered = self._recent_bytes / self._recent_seconds
        self._boldness = min(1.0, self._boldness + elapsed / 60)
        self._best_rate *= math.exp(-elapsed / 3 / _BASE_SECONDS)
        if self.limited or delivered > self.rate:
            self.rate = delivered
            self._best_rate = max(self._best_rate, delivered)
        return cycle

    def _follow_loss(self, elapsed: float, round_trip: float, cycle: float, now: float) -> None:
        ceiling, size = self._ceiling, self.packet_size
        # A queue cannot be overflowing while it holds no packet, or far less than it has held.
        self.standing_queue = self._least - self._base
        deepest = self._deepest * math.exp(-elapsed / _BASE_SECONDS)
        self._deepest = max(deepest, self.standing_queue)
        queue = max(round_trip, self._least) - self._base
        may_be_full = self.limited and queue > max(1.2 * size / self.rate, self._deepest / 2)
        floor = size / cycle * (0.5 if may_be_full else _MIN_PACKETS)
        if ceiling.review(cycle, floor, self.rate if self.limited else 0.0, may_be_full, now):
            # One overflow may have come of a burst. Two at the same rate show the path's limit.
            confirmed = 0.85 < ceiling.rate / self.capacity < 1.2
            self._boldness = max(0.2, self._boldness / 2)
            self._note_full(now, ceiling.rate, boost=0.0 if confirmed else 0.25)

    def _follow_queue(
        self, flow: float, in_flight: int, share: float, cycle: float, now: float
    ) -> None:
        slack = _NOISE + self._gap
        queue = self._least - self._base - slack
        allowance = 1.2 * math.sqrt(self._window * self.packet_size) - 0.7 * self.packet_size
        allowance *= self._boldness
        target = flow * (self._base + slack) + allowance
        if not self.limited:
            if queue > _GAME_QUEUE:
                self._window = min(self._window, max(target, in_flight))
                self._note_full(now, self._acked / (now - self._began), boost=self._boost)
            return
        if flow * queue > allowance / 2:
            self._window += (target - self._window) * (1.0 if self._boost > 0.3 else share)
            self._note_full(now, self.rate, boost=0.0)
            if self._window > 4 * self.packet_size:
                self._rivalry.on_queue(queue, share, cycle, now)
        else:
            self._grow(allowance, share)
        self._rivalry.grow(share, cycle, self.packet_size, self.rate)

    def _grow(self, allowance: float, share: float) -> None:
        self._window += share * allowance / 2
        share = min(share, self._acked / self.packet_size / 8)
        self._calm_for += share
        if self._calm_for > 3:
            self._boost = min(1.0, max(_LEAST_BOOST, self._boost * 2**share))
        self._ceiling.rate *= 1 + share * max(self._boost, _LEAST_BOOST / 2)
        if self._ceiling.rate > 4 * self.rate:
            self._ceiling.rate = math.inf

    def _note_full(self, now: float, capacity: float, boost: float) -> None:
        self._boost, self._calm_for = boost, 0.0
        self.capacity, self.full_at = capacity, now

    def _publish(self, round_trip: float, now: float) -> None:
        size, ceiling = self.packet_size, math.inf if self._rivalry.window else self._ceiling.rate
        most = min(_MAX_PACKETS * size, 2 * ceiling * (round_trip + self._gap) + 4 * size)
        self._window = min(max(self._window, _MIN_PACKETS * size), most)
        window = min(max(self._window, self._rivalry.window), most)
        self.pace = min(ceiling, (1.25 + self._boost) * window / (round_trip + 1e-4))
        self.burst = _BURST_PACKETS * size if ceiling == math.inf else 0
        if now < self._rivalry.dips_until:
            window = min(
                window, max(size, 0.85 * self.rate * self._base / (1 - self._ceiling.usual))
            )
        self.window = window
