"""How many bytes may be in flight, and how fast they may leave.

The window follows the queue that it causes. While there is none it grows, faster and faster.
Otherwise it settles where a few packets wait at the bottleneck: about the square root of the
window, so that a smaller flow gains on a larger one. Loss matters only as `Ceiling` and `Rivalry`
see fit.

The first flight is short, in case the path is narrow. Its acks are spaced by the bottleneck, and
where they come close together the second flight makes up for it.
"""

from math import exp, inf, sqrt

from anetpy.link.ceiling import Ceiling
from anetpy.link.gauge import Gauge
from anetpy.link.rivalry import Rivalry

_FIRST_PACKETS = 7
_FIRST_GROWTH = 10
_FIRST_QUEUE = 0.06
"""The longest queue that the second flight may be expected to cause."""
_GUESSED_PACKETS = 32
_MIN_PACKETS = 2
_MAX_PACKETS = 8000
_BURST_PACKETS = 10
_LEAST_BOOST = 0.02
_GAME_QUEUE = 0.02
_GAME_INTERVAL = 0.1
_IDLE_SECONDS = 2.0
_GAME_CROWDED_INTERVALS = 3
"""A sender that does not fill its window is blamed only for a queue that lasts this long."""


class Congestion:
    """Turns acks and losses into a window and a pace. Decides a few times each round trip."""

    __slots__ = (
        "_best_rate",
        "_boldness",
        "_boost",
        "_calm_for",
        "_ceiling",
        "_first_acked",
        "_first_queue",
        "_idle_until",
        "_rivalry",
        "_was_limited",
        "_window",
        "burst",
        "capacity",
        "crowded",
        "full_at",
        "gauge",
        "limited",
        "pace",
        "packet_size",
        "proven",
        "rate",
        "standing_queue",
        "window",
    )

    def __init__(self, packet_size: int, round_trip: float) -> None:
        self.packet_size = packet_size
        self.proven = float(_FIRST_PACKETS * packet_size)
        """The limit on the window, until the first flight has been acknowledged."""
        self.window = self.proven
        self._window = _FIRST_GROWTH * self.window
        self._first_acked, self._first_queue = 0, 1e-4
        self.pace = self._window / round_trip
        """Bytes a second."""
        self.burst = _BURST_PACKETS * packet_size
        """Bytes that may leave at once after a rest."""
        self.rate = _GUESSED_PACKETS * packet_size / max(round_trip, 0.05)
        """The best guess at what the path delivers, in bytes a second."""
        self.capacity = inf
        """What the path delivered when it was last full."""
        self.full_at = -inf
        self.standing_queue = 0.0
        self.crowded = 0
        """For how many intervals in a row there has been a clear queue."""
        self.limited = self._was_limited = False
        """Whether the sender had more than it could send, in this interval and the last."""

        self.gauge = Gauge()
        self._ceiling = Ceiling()
        self._rivalry = Rivalry()
        self._idle_until = -inf
        """With room to spare and no loss, only an unusual delay is worth a thought for a while."""
        self._boost = 1.0
        """How much the window grows for each byte acknowledged."""
        self._boldness = 1.0
        """The share of the usual queue to aim for; less after an overflow."""
        self._calm_for = self._best_rate = 0.0

    def on_limited(self, now: float) -> None:
        """Note that the sender has more than it may send."""
        if not (self.limited or self._was_limited):
            self.gauge.start_afresh(now)
            if not self._ceiling.trial_packets:
                self._ceiling.restart(now)
        self.limited, self._idle_until = True, -inf

    def on_gap(self, count: int, sent_at: float) -> None:
        """Note that an ack passed over packets. Unlike `on_loss`, this keeps step with `on_ack`."""
        self._idle_until = -inf
        if not self._rivalry.window:
            self._ceiling.on_loss(count, sent_at)

    def on_loss(self, size: int, sent_at: float, now: float) -> None:
        """Note that bytes were lost."""
        self.gauge.lost += size
        self._rivalry.on_loss(sent_at, now)

    def on_ack(self, count: int, size: int, oldest: float, sample: float, now: float) -> bool:
        """Note an ack of `size` bytes, some sent at `oldest`. Return whether to `decide`."""
        gauge = self.gauge
        if now < self._idle_until and gauge.base <= sample < gauge.base + _GAME_QUEUE:
            if gauge.acks or self.crowded:
                gauge.begin(now)
                self.crowded, self.standing_queue = 0, 0.0
            return False
        gauge.add(size, oldest, sample, now)
        self._ceiling.on_ack(count, size, oldest, now)
        if self._rivalry.dips_until and sample < inf:
            own = gauge.base + max(gauge.slack, 2 * self.packet_size / (self._best_rate + 1))
            self._rivalry.watch_dip(sample, own, self._best_rate / 2, now)
        elapsed = now - gauge.began
        if not self.limited:
            return gauge.acks > 3 and elapsed > _GAME_INTERVAL and gauge.least < inf
        if self.proven < inf:
            self._open_up(size, sample)
        elif self.window == self._window < _MAX_PACKETS * self.packet_size:
            self.window = self._window = self._window + self._boost * size
        return elapsed > 2 * gauge.least + 0.05 or (gauge.acks > 2 and elapsed > gauge.least / 8)

    def decide(self, round_trip: float, in_flight: int, now: float) -> None:
        """Adjust the window to the interval that has just ended."""
        gauge = self.gauge
        elapsed = now - gauge.began
        gauge.conclude(round_trip, self.packet_size, now)
        self._boldness = min(1.0, self._boldness + elapsed / 60)
        self._best_rate *= exp(-elapsed / 30)
        if self.limited or gauge.delivered > self.rate:
            self.rate, self._best_rate = gauge.delivered, max(self._best_rate, gauge.delivered)
        self.standing_queue = gauge.least - gauge.base
        self._follow_loss(round_trip, now)
        if not (self._ceiling.trial_packets or self._rivalry.dips_until):
            self._follow_queue(elapsed, in_flight, now)
        self._publish(round_trip, now)
        gauge.begin(now)
        is_busy = self.limited or self._ceiling.is_counting or self.crowded
        self._idle_until = -inf if is_busy else now + _IDLE_SECONDS
        self._was_limited, self.limited = self.limited, False

    def _open_up(self, size: int, sample: float) -> None:
        """Widen the first window to what the path carries, going by how fast it drains."""
        self._first_acked += size
        if sample < inf:
            trip = self.gauge.quickest
            self._first_queue = max(self._first_queue, sample - trip)
            growth = min((trip + _FIRST_QUEUE) / self._first_queue, _FIRST_GROWTH)
            self.proven = max(self.proven, growth * self._first_acked)
        self.window = min(self.proven, self._window)
        if self._first_acked > (_FIRST_PACKETS - 0.5) * self.packet_size:
            self._window, self.proven = self.window, inf
            if self._first_queue > _FIRST_QUEUE:
                self._boost = min(self._boost, 0.25)

    def _follow_loss(self, round_trip: float, now: float) -> None:
        gauge, ceiling, size = self.gauge, self._ceiling, self.packet_size
        # A queue cannot be overflowing while it holds no packet, or far less than it has held.
        queue = max(round_trip, gauge.least) - gauge.base
        may_be_full = self.limited and queue > max(1.2 * size / self.rate, gauge.deepest / 2)
        floor = size / gauge.cycle * (0.5 if may_be_full else _MIN_PACKETS)
        recent = self.rate if self.limited else 0.0
        if ceiling.review(gauge.cycle, floor, recent, may_be_full, now):
            # One overflow may have come of a burst. Two at the same rate show the path's limit.
            confirmed = 0.85 < ceiling.rate / self.capacity < 1.2
            self._boldness = max(0.2, self._boldness / 2)
            self._note_full(now, ceiling.rate, boost=0.0 if confirmed else 0.25)

    def _follow_queue(self, elapsed: float, in_flight: int, now: float) -> None:
        gauge, size = self.gauge, self.packet_size
        share = min(1.0, elapsed / gauge.cycle)
        flow = (gauge.acked + gauge.lost) / elapsed
        queue = self.standing_queue - gauge.slack
        allowance = (1.2 * sqrt(self._window * size) - 0.7 * size) * self._boldness
        target = flow * (gauge.base + gauge.slack) + allowance
        self.crowded = self.crowded + 1 if queue > _GAME_QUEUE else 0
        if not self.limited:
            if self.crowded >= _GAME_CROWDED_INTERVALS:
                self._window = min(self._window, max(target, in_flight))
                self.rate = gauge.delivered
                self._note_full(now, self.rate, boost=self._boost)
            return
        if flow * queue > allowance / 2:
            self._window += (target - self._window) * (1.0 if self._boost > 0.3 else share)
            self._note_full(now, self.rate, boost=0.0)
            if self._window > 4 * size:
                self._rivalry.on_queue(queue, share, gauge.cycle, now)
        else:
            self._window += share * allowance / 2
            self._gather_speed(min(share, gauge.acked / size / 8))
        self._rivalry.grow(share, gauge.cycle, size, self.rate)

    def _gather_speed(self, cycles: float) -> None:
        self._calm_for += cycles
        if self._calm_for > 3:
            self._boost = min(1.0, max(_LEAST_BOOST, self._boost * 2**cycles))
        self._ceiling.rate *= 1 + cycles * max(self._boost, _LEAST_BOOST / 2)
        if self._ceiling.rate > 4 * self.rate:
            self._ceiling.rate = inf

    def _note_full(self, now: float, capacity: float, boost: float) -> None:
        self._boost, self._calm_for = boost, 0.0
        self.capacity, self.full_at = capacity, now

    def _publish(self, round_trip: float, now: float) -> None:
        gauge, size = self.gauge, self.packet_size
        ceiling = inf if self._rivalry.window else self._ceiling.rate
        most = min(_MAX_PACKETS * size, 2 * ceiling * gauge.cycle + 4 * size)
        self._window = min(max(self._window, _MIN_PACKETS * size), most)
        self.window = min(max(self._window, self._rivalry.window), most)
        self.pace = min(ceiling, (1.25 + self._boost) * self.window / (round_trip + 1e-4))
        self.window = min(self.window, self.proven)
        self.burst = _BURST_PACKETS * size if ceiling == inf else 0
        if now < self._rivalry.dips_until:
            unqueued = self.rate * (gauge.base + gauge.slack) / (1 - self._ceiling.usual)
            self.window = min(self.window, max(size, 0.85 * unqueued))
