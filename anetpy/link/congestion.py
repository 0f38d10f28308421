"""How many bytes may be in flight.

The window follows the queue that it causes, as seen in the round-trip time: it grows while there is
none, and otherwise settles where a few packets wait at the bottleneck. Loss alone counts only when
it is well above what the path loses anyway.

Now and then the window dips, to empty the queue. That shows the path's own delay and loss, and
whether another flow keeps the queue full. Such a flow would starve a polite one, so against it the
window behaves as that flow's does: it grows until a packet is lost.
"""

import math

INITIAL_PACKETS = 32
_MIN_PACKETS = 2
_MAX_PACKETS = 8000
_FULL_BOOST = 1.0
_NOISE = 0.002
_MAX_GAP = 0.25
_BASE_SECONDS = 10.0
_DIP_SECONDS = 3.0
_FOREIGN_QUEUE = 0.015


class Congestion:
    """Turns acks and losses into a window and a pacing rate."""

    def __init__(self, packet_size: int, round_trip: float) -> None:
        self.packet_size = packet_size
        self.window = self._window = float(INITIAL_PACKETS * packet_size)
        self.pace = 2 * self.window / round_trip
        """Bytes a second."""
        self.rate = self.window / max(round_trip, 0.05)
        """The best guess at what the path delivers, in bytes a second."""
        self.limited = False
        """Set by the sender whenever it has more than it may send."""
        self.capacity = math.inf
        """What the path delivered when it was last full."""
        self.full_at = -math.inf

        self._base = self._next_base = math.inf
        self._base_expiry = 0.0
        self._gap = 0.0
        self._boost = _FULL_BOOST
        self._starting = True
        self._calm_for = self._crowded_for = 0.0
        self._contest = 0.0
        self._best_rate = 0.0

        self._dip_at = math.inf
        self._dip_began = self._dip_ends = 0.0
        self._dip_least = math.inf

        self._background_loss = 0.0
        self._tally_began = self._cut_at = -math.inf
        self._tally = self._tally_lost = 0
        self._learning = False

        self._began = self._acked_at = -math.inf
        self._acks = self._acked = self._lost = self._peak = 0
        self._least = math.inf
        self._widest_gap = 0.0

    def on_loss(self, count: int, size: int, sent_at: float) -> None:
        """Note that packets were lost."""
        self._lost += count * size
        if sent_at > self._cut_at:
            self._tally += count
            self._tally_lost += count

    def on_ack(
        self,
        count: int,
        size: int,
        in_flight: int,
        oldest: float,
        sample: float,
        round_trip: float,
        now: float,
    ) -> None:
        """Note an ack of `count` packets and `size` bytes, the first of them sent at `oldest`."""
        if sample < self._next_base:
            self._next_base = sample
            if sample < self._base:
                self._base = sample
        if sample < self._least:
            self._least = sample
        gap = now - self._acked_at
        lateness = now - oldest - self._base
        if oldest > self._acked_at and not self._acks:
            self._began = max(self._began, oldest)
        if lateness < gap:
            gap = lateness
        if gap > self._widest_gap:
            self._widest_gap = gap
        if in_flight > self._peak:
            self._peak = in_flight
        if oldest > self._cut_at:
            self._tally += count
        if self._dip_began and now - sample > self._dip_began:
            self._watch_dip(sample, now)
        self._acked_at = now
        self._acked += size
        self._acks += 1
        elapsed = now - self._began
        if self.limited:
            due = elapsed > round_trip or (elapsed > round_trip / 8 and self._acks > 2)
        else:
            due = self._acks > 3 and elapsed > 0.1
        if due and elapsed > 0 and self._least < math.inf:
            self._step(elapsed, round_trip, now)

    def _step(self, elapsed: float, round_trip: float, now: float) -> None:
        self._gap += (min(self._widest_gap, _MAX_GAP) - self._gap) / (
            2 if self._widest_gap > self._gap else 8
        )
        cycle = max(round_trip, self._least) + self._gap + 1e-4
        share = min(1.0, elapsed / cycle)
        flow = (self._acked + self._lost) / elapsed
        slack = _NOISE + self._gap
        queue = self._least - self._base - slack
        allowance = 1.2 * math.sqrt(self._window * self.packet_size)
        target = flow * (self._base + slack) + allowance
        if self.limited or self._acked / elapsed > self.rate:
            self.rate += (self._acked / elapsed - self.rate) * max(share, 0.25)
        self._best_rate = max(self._best_rate * math.exp(-elapsed / 10), self.limited * self.rate)

        if self._overflowing(cycle, now):
            self._cut(now)
        elif self._dip_began:
            pass
        elif flow * queue > allowance / 2:
            self._yield(target, queue, share, cycle, now)
        else:
            self._grow(allowance, share)
        if self._contest and self.limited:
            self._contest += share * allowance / 5
        if now > self._base_expiry:
            self._base, self._next_base = min(self._next_base, self._least), self._least
            self._base_expiry = now + max(_BASE_SECONDS, 20 * cycle)
        if now > self._dip_at and self.limited and not self._dip_began:
            self._dip_began, self._dip_ends, self._dip_least = now, now + cycle, math.inf
        self._publish(round_trip)

        self._began = now
        self._acks = self._acked = self._lost = self._peak = 0
        self._least, self._widest_gap = math.inf, 0.0
        self.limited = False

    def _grow(self, allowance: float, share: float) -> None:
        self._crowded_for = 0.0
        if not self.limited:
            return
        self._calm_for += share
        if self._calm_for > 3:
            self._boost = min(_FULL_BOOST, max(0.05, self._boost * 2**share))
        self._window += max(share * allowance / 2, self._boost * (self._acked + self._lost))

    def _yield(self, target: float, queue: float, share: float, cycle: float, now: float) -> None:
        if not self.limited:
            target, share = max(target, self._peak), 1.0
            if target > self._window or queue < 0.05:
                return
        if self._boost > 0.3:
            share = 1.0
        self._window += (target - self._window) * share
        self._note_full(now)
        self._crowded_for = self._crowded_for + share if target < 0.9 * self._window else 0.0
        wait = 0.0 if queue > 2 * _FOREIGN_QUEUE and not self._contest else math.inf
        due = self._dip_ends + max(_DIP_SECONDS, 16 * cycle) if self._dip_ends else now + 2
        self._dip_at = min(
            self._dip_at, due, max(now, self._dip_ends + 4 * cycle) + wait + 2 * cycle
        )

    def _note_full(self, now: float) -> None:
        self._boost = self._calm_for = 0.0
        self._starting = False
        self.capacity, self.full_at = self.rate, now

    def _overflowing(self, cycle: float, now: float) -> bool:
        count, lost, usual = self._tally, self._tally_lost, self._background_loss
        spread = 3 * math.sqrt(count * usual) + (0.5 if self._contest else 3 + count / 50)
        excessive = lost > count * usual + spread and not self._learning
        if excessive or (now - max(self._tally_began, self._cut_at + cycle) > cycle and count > 20):
            if self._learning:
                self._background_loss += (lost / count - usual) * count / (count + 10)
            elif not excessive and (lost < count * usual or not self.limited):
                self._background_loss += (lost / count - usual) * count / (count + 200)
            self._background_loss = min(self._background_loss, 0.5)
            self._tally = self._tally_lost = 0
            self._tally_began, self._learning = now, False
        return excessive and self.limited

    def _cut(self, now: float) -> None:
        self._cut_at = now
        if self._contest:
            self._contest *= 0.7
            return
        fitting = self.rate * (self._base + self._gap) / (1 - self._background_loss)
        self._window = max(self._window / 2, min(self._window, fitting) * 0.9)
        self._learning = True
        self._note_full(now)

    def _watch_dip(self, sample: float, now: float) -> None:
        self._dip_least = min(self._dip_least, sample)
        if now - sample < self._dip_ends:
            return
        foreign = self._dip_least - self._base - self._gap > _FOREIGN_QUEUE
        if not foreign:
            self._contest = 0.0
        elif not self._contest:
            self._contest = max(self._window, self._best_rate * self._dip_least / 2)
        self._dip_began, self._dip_at = 0.0, math.inf

    def _publish(self, round_trip: float) -> None:
        size = self.packet_size
        self._window = min(max(self._window, _MIN_PACKETS * size), _MAX_PACKETS * size)
        window = min(max(self._window, self._contest), _MAX_PACKETS * size)
        self.pace = (1.25 + self._boost) * window / (round_trip + 1e-4)
        if self._dip_began and self._acked_at < self._dip_ends:
            window = min(window, max(size, 0.8 * self.rate * self._base))
        self.window = window
