"""Decides what goes into a link's packets, and when.

Urgent data (channels with little waiting, unreliable records, repeats) goes first, and may overdraw
the window and the pacer a little. Bulk takes the rest, a channel at a time, in trains of equal
packets; it is promised a quarter, so that it cannot be starved.
"""

from __future__ import annotations

import math

from anetpy.driver import Capabilities
from anetpy.link.acks import Acks
from anetpy.link.crypto import Sealer
from anetpy.link.flight import Flight, Sent
from anetpy.link.owner import Shared
from anetpy.link.pacing import Pacer, Sizer
from anetpy.link.redundancy import Redundancy
from anetpy.link.streams import Piece, SendStream
from anetpy.link.unreliable import UnreliableQueue
from anetpy.link.wire import (
    BACKGROUND,
    CONTROL,
    PACKET_OVERHEAD,
    PING,
    SIZE_PREFIX,
    TRAIN,
    TRAIN_HEAD,
    join_frames,
)

_URGENT_PACKETS = 2
_URGENT_PER_BULK = 3
_TRAIN_PACKETS = 216
_MAX_BURST = 1024
_MAX_OUTSTANDING = 4096
_PROBE_BYTES = 200
_STALE_SECONDS = 0.25
_LINE_ADVANCE = 0.04
_PING = bytes((PING,))


class Sender:
    """The sending half of a link."""

    __slots__ = (
        "_acks",
        "_background",
        "_bulk",
        "_bulk_owed",
        "_overhead",
        "_shared",
        "_urgent",
        "flight",
        "pacer",
        "ping_wanted",
        "queued",
        "redundancy",
        "sealer",
        "sizer",
        "streams",
        "unreliable",
        "wake_at",
    )

    def __init__(self, shared: Shared, acks: Acks) -> None:
        self._shared = shared
        self._acks = acks
        self.streams: dict[int, SendStream] = {}
        self.unreliable = UnreliableQueue(shared.stats)
        self.sealer = Sealer()
        self.pacer = Pacer()
        self.sizer = Sizer(Capabilities())
        self.flight = Flight(shared, self, self.sizer.size)
        self.redundancy = Redundancy(shared.stats)
        self.queued = 0
        self.ping_wanted = False
        self.wake_at = math.inf
        """When `transmit` could send what it had to leave, unless that waits for an ack."""
        self._urgent: list[SendStream] = []
        self._bulk: list[SendStream] = []
        self._background: list[SendStream] = []
        self._bulk_owed = 0
        self._overhead = 0

    def use_path(self, capabilities: Capabilities, round_trip: float) -> None:
        """Start on a path of which nothing is known yet."""
        self._overhead = capabilities.overhead
        self.sizer = Sizer(capabilities)
        self.pacer.line = capabilities.bytes_per_second or math.inf
        self.flight.start_afresh(self.sizer.size + self._overhead, round_trip)

    def write(self, channel: int, kind: int, payload: bytes) -> None:
        """Queue a reliable record."""
        stream = self.streams.get(channel)
        if stream is None:
            stream = self.streams[channel] = SendStream(channel)
        size = stream.write(kind, payload)
        self.queued += size
        self._shared.queued += size
        self.schedule(stream)

    def restore(self, stream: SendStream) -> None:
        """Take on a thawed stream."""
        self.streams[stream.channel] = stream
        self.queued += stream.end - stream.base
        self._shared.queued += stream.end - stream.base
        self.schedule(stream)

    def schedule(self, stream: SendStream) -> None:
        """Put a stream that has something to send in the queue that suits it."""
        if stream.channel == BACKGROUND:
            queue = self._background
        elif stream.backlog() > _URGENT_PACKETS * self.sizer.size:
            queue = self._bulk
        else:
            queue = self._urgent
        if stream.queue is not queue:
            if stream.queue is not None:
                stream.queue.remove(stream)
            stream.queue = queue
            queue.insert(0 if stream.channel == CONTROL else len(queue), stream)

    def discard(self) -> None:
        """Forget all that is queued or in flight."""
        self._shared.queued -= self.queued
        self.queued = 0
        self.flight.abandon()
        self.unreliable.clear()
        for queue in (self.streams, self._urgent, self._bulk, self._background):
            queue.clear()
        self.redundancy.waiting.clear()
        self.ping_wanted = False

    def resend_all(self) -> None:
        """Queue again all that is in flight, because the peer cannot have read it."""
        for sent in self.flight.abandon():
            self._requeue(sent)

    def on_loss(self, sent: Sent, now: float) -> None:
        """Send again what a lost packet carried, and learn from the loss."""
        self._requeue(sent)
        # Noise on a line also spares short packets, but its driver knows the best size.
        if self.pacer.line == math.inf and self.sizer.on_loss(
            sent[3] - self._overhead, sent[2], self._largest_arrived(), now
        ):
            self.flight.largest_size = 0
        if self.redundancy.review_at == math.inf:
            self.redundancy.review_at = now

    def stand_by(self, until: float, now: float) -> float:
        """Nothing can be sent until then. Return when to come back."""
        if self.unreliable.frames:
            self._expire(now)
        return until

    def _expire(self, now: float) -> None:
        line_time = 2 * self.sizer.size / self.pacer.line
        self.unreliable.expire(now, _STALE_SECONDS + self.flight.round_trip.smoothed + line_time)

    def transmit(self, now: float) -> list[bytes]:
        """Return the packets that may go now."""
        out: list[bytes] = []
        self.wake_at = math.inf
        redundancy = self.redundancy
        if now >= redundancy.review_at:
            redundancy.review(self.flight.loss, self.flight.congestion, self.pacer, now)
        if self._urgent or self.unreliable.frames or self._bulk or self._background:
            self._send_data(out, now)
        if redundancy.waiting:
            self._send_repeats(out, now)
        if self.ping_wanted:
            out.append(self._packet([], self.sizer.size, now, urgent=False))
        elif self._acks.due_at <= now:
            out.append(self.seal_alone(self._acks.frame(now, self.sizer.size // 2)))
        elif self._acks.due_at < self.wake_at:
            self.wake_at = self._acks.due_at
        return out

    def probe(self, now: float) -> bytes:
        """Return a packet that asks for an ack at once, with the oldest of what awaits one."""
        self.flight.probes += 1
        self.ping_wanted = True
        if len(self.flight.sent) > _MAX_OUTSTANDING + 64:
            self.resend_all()
        for stream, start, end in self.flight.sent[0][4] if self.flight.sent else ():
            if stream.lose(start, min(end, start + _PROBE_BYTES)):
                self.schedule(stream)
        queue = self._urgent or self._bulk or self._background
        size = min(self.sizer.size, 2 * _PROBE_BYTES)
        # Every other probe is bare, in case it is size that the path objects to.
        return self._packet(queue if self.flight.probes % 2 else [], size, now, urgent=False)

    def seal_alone(self, frames: bytes) -> bytes:
        """Return a packet whose loss need not be noticed."""
        packet = self.sealer.seal(frames)
        self.pacer.credit -= len(packet) + self._overhead
        return packet

    def _largest_arrived(self) -> int:
        return self.flight.largest_size - self._overhead

    def _requeue(self, sent: Sent) -> None:
        for stream, start, end in sent[4]:
            if size := stream.lose(start, end):
                self._shared.stats.resent += size
                self.schedule(stream)

    def _send_data(self, out: list[bytes], now: float) -> None:
        flight, pacer, size = self.flight, self.pacer, self.sizer.size
        congestion = flight.congestion
        if pacer.blocked and self.unreliable.frames:
            self._expire(now)
        pacer.refill(congestion.pace, congestion.burst, now)
        overdraft = _URGENT_PACKETS * size
        advance = min(overdraft, pacer.line * _LINE_ADVANCE)
        while True:
            bulk = self._bulk or self._background
            if (self._urgent or self.unreliable.frames) and not (
                bulk and self._bulk_owed > _TRAIN_PACKETS * size // 8
            ):
                space = congestion.window * 1.125 - flight.bytes + overdraft
                if space <= 0 or pacer.credit + advance <= 0:
                    break
                if len(flight.sent) >= _MAX_OUTSTANDING:
                    space = 0
                    break
                out.append(packet := self._packet(self._urgent, size, now, urgent=True))
                self._bulk_owed = self._bulk_owed + len(packet) if bulk else 0
            elif bulk:
                space = congestion.window - flight.bytes - size / 2
                if space <= 0 or pacer.credit <= 0 or len(out) >= _MAX_BURST:
                    advance = 0
                    break
                self._send_bulk(bulk, min(space, pacer.credit), out, now)
            else:
                pacer.blocked = False
                return
        pacer.blocked = True
        congestion.on_limited(now)
        if congestion.capacity < math.inf and pacer.line == math.inf:
            self.sizer.fit(max(congestion.capacity, congestion.rate))
            congestion.packet_size = self.sizer.size + self._overhead
        if space > 0:
            self.wake_at = pacer.ready_at(advance)
        if self.unreliable.frames:
            self._expire(now)

    def _send_bulk(
        self, queue: list[SendStream], allowed: float, out: list[bytes], now: float
    ) -> None:
        stream, size = queue[0], self.sizer.size
        share = size - PACKET_OVERHEAD - TRAIN_HEAD.size
        cost = size + self._overhead
        count = min(stream.waiting() // share, math.ceil(allowed / cost), _TRAIN_PACKETS)
        if count < 2 or self._acks.due_at < math.inf or self.ping_wanted:
            count = 1
            out.append(self._packet(queue, size, now, urgent=False))
        else:
            _, start, end = piece = stream.take(count * share)
            first = self.sealer.number
            head = TRAIN_HEAD.pack(TRAIN, stream.channel, start - first * share & 0xFFFFFFFF)
            out += self.sealer.seal_train(head, stream.read(start, end), share)
            self.flight.add((first, count, now, cost, (piece,)))
            self.pacer.credit -= count * cost
        self._bulk_owed = max(0, self._bulk_owed - _URGENT_PER_BULK * count * size)
        if stream.queue is queue:
            queue.remove(stream)
            stream.queue = None
            if stream.waiting():
                self.schedule(stream)

    def _send_repeats(self, out: list[bytes], now: float) -> None:
        congestion, size = self.flight.congestion, self.sizer.size
        while (due_at := self.redundancy.due_at()) <= now:
            self.pacer.refill(congestion.pace, congestion.burst, now)
            overdraft = _URGENT_PACKETS * size
            crowded = self.flight.bytes > congestion.window * 1.125 + overdraft
            if (
                crowded
                or self._urgent
                or self.pacer.credit + min(overdraft, self.pacer.line * _LINE_ADVANCE) <= 0
            ):
                self.redundancy.waiting.clear()
                return
            out.append(self._packet([], size, now, urgent=True))
        self.wake_at = min(self.wake_at, due_at)

    def _packet(self, queue: list[SendStream], size: int, now: float, *, urgent: bool) -> bytes:
        """Fill a packet with any ack that is owed, then from the streams in `queue`."""
        head = self._acks.frame(now, size // 4) if self._acks.due_at < math.inf else b""
        pinged, self.ping_wanted = self.ping_wanted, False
        if pinged:
            head += _PING
        room = size - PACKET_OVERHEAD - len(head)
        pieces: list[Piece] = []
        while queue:
            stream = queue[0]
            if stream.lost or stream.sent < stream.end:
                limit = room - stream.head_size()
                if limit <= 0:
                    break
                pieces.append(piece := stream.take(limit))
                room = limit - piece[2] + piece[1] - SIZE_PREFIX
            else:
                queue.pop(0).queue = None
        frames: list[bytes] = []
        if urgent:
            if self.unreliable.frames:
                room = self.unreliable.fill(frames, room, size - PACKET_OVERHEAD)
            redundancy = self.redundancy
            if frames or pieces:
                redundancy.offered += size - room + self._overhead
            if redundancy.depth or redundancy.waiting:
                pieces = redundancy.extend(pieces, room, now)
        for stream, start, end in pieces:
            frames.append(stream.frame(start, end))
        if not frames and not pinged:
            head += _PING
        number = self.sealer.number
        packet = self.sealer.seal(head + (frames[0] if len(frames) == 1 else join_frames(frames)))
        cost = len(packet) + self._overhead
        self.flight.add((number, 1, now, cost, pieces))
        self.pacer.credit -= cost
        return packet
