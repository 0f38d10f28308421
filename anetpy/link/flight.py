"""The packets in flight, and what acks say of them.

A packet is never sent twice; what a lost one carried is queued again. It is lost once a later one
has been acknowledged and it is overdue by more than the reordering seen on this path. When acks
stop altogether, probes ask for one.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from math import inf

from anetpy.link.channels import Channels
from anetpy.link.congestion import Congestion
from anetpy.link.measures import LossMeter, RoundTrip
from anetpy.link.owner import Stats
from anetpy.link.sounding import Sounding
from anetpy.link.streams import Piece
from anetpy.link.wire import MOST_PARTS

type Sent = tuple[int, int, float, int, Sequence[Piece]]
"""Consecutive packets: the first number, the count, the time, each one's size, and the contents.

A train of several has one piece, in equal shares.
"""

_WRITTEN_OFF_MEMORY = 4096
_OUTAGE_SECONDS = 0.5
_LONG_PACKET_SECONDS = 0.0005
_FEWEST_PARTS = 8
"""So long packets start at about 150 Mbit/s. Below that, the processor has time to spare."""
_CLEAN = 1e-4
_CHOKED_QUEUE, _CHOKED_TRIP, _CHOKED_LOSS = 0.3, 1.0, 0.05
_CHOKED_TRIPS = 8


def _part(sent: Sent, skip: int, count: int) -> Sent:
    first, total, time, size, pieces = sent
    if count == total:
        return sent
    stream, start, end = pieces[0]
    share = (end - start) // total
    start += skip * share
    return first + skip, count, time, size, ((stream, start, start + count * share),)


def _runs(bits: int, count: int) -> Iterator[tuple[int, int, bool]]:
    """Yield the place, length and value of each run of equal bits, from the top."""
    left = count
    while left:
        is_set = bool(bits >> left - 1 & 1)
        rest = ((~bits if is_set else bits) & (1 << left) - 1).bit_length()
        yield count - left, left - rest, is_set
        left = rest


class Flight:
    """Matches acks to packets, and feeds the estimates and the congestion control."""

    __slots__ = (
        "_channels",
        "_lost_at",
        "_on_loss",
        "_reordering",
        "_stats",
        "_suspects",
        "_untimed_until",
        "_written_off",
        "bytes",
        "choked_until",
        "congestion",
        "largest_acked",
        "largest_size",
        "loss",
        "overdue_at",
        "parts",
        "probes",
        "progress_at",
        "round_trip",
        "sent",
        "sent_at",
        "sounding",
    )

    def __init__(
        self, stats: Stats, channels: Channels, on_loss: Callable[[Sent, float], None]
    ) -> None:
        self._stats = stats
        self._channels = channels
        self._on_loss = on_loss
        self.sent: deque[Sent] = deque()
        self.bytes = 0
        self.largest_acked = -1
        self.largest_size = 0
        """The largest packet acknowledged since this was last cleared."""
        self.sent_at = 0.0
        self.progress_at = inf
        """Since when an ack has been awaited."""
        self.overdue_at = inf
        """When a packet will count as lost, or the wait for an ack as long."""
        self.probes = 0
        """Probes sent since then."""
        self._untimed_until = -inf
        """Packets sent by this time may have waited out a stall, so their acks are not timed."""
        self._suspects: list[Sent] = []
        self._lost_at = inf
        self._written_off = 0
        """Bit n is set if packet `largest_acked - n` was taken as lost."""

    def start_afresh(self, packet_size: int, round_trip: float) -> None:
        """Forget what was learned of the path."""
        self.round_trip = RoundTrip(round_trip)
        self.loss = LossMeter()
        self.congestion = Congestion(packet_size, self.round_trip.smoothed)
        self.sounding = Sounding()
        self._reordering = 0.0
        self.choked_until = -inf
        """Until when the path is so overloaded that even headers and acks must be saved."""
        self.parts = 0
        """How many datagrams a long packet may take, or zero if the path is not fit for them."""

    def add(self, sent: Sent) -> None:
        """Note packets that need an ack."""
        _, count, self.sent_at, size, _ = sent
        if not self.bytes:
            self.progress_at = self.sent_at
            self.overdue_at = self.sent_at + self.round_trip.patience
        self.sent.append(sent)
        self.bytes += count * size

    def watch(self, now: float) -> bool:
        """Set `overdue_at`, and return whether an ack is overdue already."""
        late_at = self.progress_at + self.round_trip.patience
        self.overdue_at = min(self._lost_at, late_at if late_at > now else inf)
        return late_at <= now

    def excuse(self, seconds: float, now: float) -> None:
        """Don't count time in which either end did not run."""
        if self.bytes:
            self.progress_at = min(now, self.progress_at + seconds)
        self.sent_at = self._untimed_until = now

    def forget_timing(self) -> None:
        """What is in flight went another way, and says nothing of the path now in use."""
        self._untimed_until, self.probes, self.parts = self.sent_at, 0, 0

    def on_ack(self, largest: int, absent: int, hold: float | None, now: float) -> None:
        """Take an ack. Bit n of `absent`, however high, is set unless `largest - n` has come."""
        if largest < self.largest_acked:
            return
        if self._written_off:
            self._review_losses(largest - self.largest_acked, absent)
            if largest == self.sounding.number and hold is not None:
                self.sounding.on_ack(hold, self.congestion, now)
        self.largest_acked = largest
        arrived: list[Sent] = []
        late = doubted = 0
        if self._suspects:
            self._review_suspects(largest, absent, arrived)
            late, doubted = len(arrived), len(self._suspects)
        waiting = self.sent
        while waiting and waiting[0][0] <= largest:
            sent = waiting.popleft()
            covered = largest - sent[0] + 1
            if covered < sent[1] or absent & (1 << covered) - 1:
                self._sort(sent, largest, absent, arrived)
            else:
                arrived.append(sent)
        if self._suspects and len(self._suspects) > doubted:
            self._note_gaps(self._suspects[doubted:], now)
        if arrived:
            self._settle(arrived, hold if len(arrived) > late else None, now)
        self.detect_losses(now)

    def detect_losses(self, now: float) -> None:
        """Give up on the packets that an ack left out, once they are overdue."""
        self._lost_at = self._write_off_overdue(now) if self._suspects else inf
        if not self.bytes:
            self.progress_at = inf
        late_at = self.progress_at + self.round_trip.patience
        self.overdue_at = late_at if late_at < self._lost_at else self._lost_at

    def _write_off_overdue(self, now: float) -> float:
        trip, suspects = self.round_trip, self._suspects
        wait = max(trip.latest, trip.smoothed) * 1.06 + 0.001 + self._reordering
        while suspects and suspects[0][2] + wait <= now:
            first, count, sent_at, size, _ = sent = suspects.pop(0)
            self.bytes -= count * size
            self._stats.lost += count
            self.parts = 0
            if sent_at > self._untimed_until:
                self.loss.lose(first, count)
                self.congestion.on_loss(count * size, sent_at, now)
                age = self.largest_acked - first - count + 1
                if age < _WRITTEN_OFF_MEMORY:
                    self._written_off |= (1 << count) - 1 << age
            self._on_loss(sent, now)
        return suspects[0][2] + wait if suspects else inf

    def abandon(self) -> list[Sent]:
        """Stop waiting for every packet, and return them."""
        abandoned = [*self._suspects, *self.sent]
        self._suspects.clear()
        self.sent.clear()
        self.bytes = self.probes = 0
        self._lost_at = self.overdue_at = self.progress_at = inf
        return abandoned

    def _review_suspects(self, largest: int, absent: int, arrived: list[Sent]) -> None:
        suspects, self._suspects = self._suspects, []
        for sent in suspects:
            self._sort(sent, largest, absent, arrived)

    def _note_gaps(self, gaps: list[Sent], now: float) -> None:
        if now - self.progress_at > max(_OUTAGE_SECONDS, 4 * self.round_trip.patience):
            # What an outage took says nothing of the path once it is back.
            self._untimed_until = max(self._untimed_until, gaps[-1][2])
        for _, count, sent_at, _, _ in gaps:
            if sent_at > self._untimed_until:
                self.congestion.on_gap(count, sent_at)

    def _sort(self, sent: Sent, largest: int, absent: int, arrived: list[Sent]) -> None:
        count = min(sent[1], largest - sent[0] + 1)
        if count < sent[1]:
            self.sent.appendleft(_part(sent, count, sent[1] - count))
            sent = _part(sent, 0, count)
        bits = absent >> largest - sent[0] - count + 1
        if count == 1:
            (self._suspects if bits & 1 else arrived).append(sent)
            return
        for skip, length, missing in _runs(bits, count):
            (self._suspects if missing else arrived).append(_part(sent, skip, length))

    def _settle(self, arrived: list[Sent], hold: float | None, now: float) -> None:
        packets = total = 0
        carried: list[Piece] = []
        for _, count, _, size, pieces in arrived:
            packets += count
            total += count * size
            carried += pieces
            if size > self.largest_size:
                self.largest_size = size
        if carried:
            self._channels.acknowledge(carried)
        self.loss.arrived += packets
        self.progress_at = now
        self.probes = 0
        oldest = arrived[0][2]
        sample = inf
        if hold is not None and arrived[-1][2] > self._untimed_until:
            sample = now - arrived[-1][2] - hold
            if sample < 0:
                sample = 0.0
            self.round_trip.add(sample, hold)
        if self.congestion.on_ack(packets, total, oldest, sample, now):
            self._decide(now)
        self.bytes -= total

    def _decide(self, now: float) -> None:
        congestion = self.congestion
        congestion.decide(self.round_trip.smoothed, self.bytes, now)
        # A queue that never empties comes to look like the path itself, but it overflows.
        is_swamped = self.round_trip.smoothed > _CHOKED_TRIP and self.loss.rate > _CHOKED_LOSS
        if is_swamped or (congestion.standing_queue > _CHOKED_QUEUE and congestion.crowded > 1):
            self.choked_until = now + _CHOKED_TRIPS * self.round_trip.smoothed
        parts = int(
            min(congestion.pace * _LONG_PACKET_SECONDS / congestion.packet_size, MOST_PARTS)
        )
        self.parts = parts if parts >= _FEWEST_PARTS and self.loss.rate < _CLEAN else 0

    def _review_losses(self, advance: int, absent: int) -> None:
        """If packets taken as lost were only late, wait longer from now on."""
        written_off = self._written_off << advance & (1 << _WRITTEN_OFF_MEMORY) - 1
        self._written_off = written_off & absent
        if late := (written_off ^ self._written_off).bit_count():
            self.loss.forgive(late)
            limit = self.round_trip.patience
            self._reordering = min(limit, 1.25 * self._reordering + limit / 16)
