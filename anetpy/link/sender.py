"""Decides what goes into a link's packets, and when.

Urgent data (channels with little waiting, unreliable records, repeats) goes first, and may overdraw
the window and the pacer a little. Bulk takes the rest, in trains of equal packets; it is promised a
quarter, so that it cannot be starved. Where the path is fast and clean, long packets take the
place of trains.
"""

from math import ceil, inf

from anetpy.driver import Capabilities
from anetpy.link.acks import Acks
from anetpy.link.channels import Channels, fill
from anetpy.link.crypto import Sealer
from anetpy.link.flight import Flight, Sent
from anetpy.link.owner import Shared
from anetpy.link.pacing import Pacer, Sizer
from anetpy.link.redundancy import Redundancy
from anetpy.link.runs import cut
from anetpy.link.sounding import SOUNDING_SIZE
from anetpy.link.streams import Piece, SendStream
from anetpy.link.unreliable import UnreliableQueue
from anetpy.link.wire import PACKET_OVERHEAD, PART_HEAD, PING, TRAIN, TRAIN_HEAD, join_frames

_URGENT_PACKETS = 2
_URGENT_PER_BULK = 3
_MOST_OWED_TO_BULK = 32_000
_TRAIN_PACKETS = 108
_BATCH_PACKETS = 216
"""More at once would outgrow the processor's cache, and make the allocator map fresh pages."""
_MOST_BATCHES = 5
_BATCH_SECONDS = 0.003
_MAX_OUTSTANDING = 4096
_LEAST_PACKET_COST = 120
_PROBE_BYTES = 200
_STALE_SECONDS = 0.25
_LINE_ADVANCE = 0.04
_SURELY_WIDE = 4000
"""A path that has delivered so many bytes a second needs no sounding."""
_PING = bytes((PING,))


class Sender:
    """The sending half of a link."""

    __slots__ = (
        "_acks",
        "_advance",
        "_bulk_at",
        "_overdraft",
        "_overhead",
        "_owed_to_bulk",
        "_seeks_size",
        "channels",
        "flight",
        "has_work",
        "pacer",
        "ping_wanted",
        "redundancy",
        "sealer",
        "sizer",
        "unreliable",
        "wake_at",
    )

    def __init__(self, shared: Shared, acks: Acks) -> None:
        self._acks = acks
        self.channels = Channels(shared)
        self.unreliable = UnreliableQueue(shared.stats)
        self.sealer = Sealer()
        self.pacer = Pacer()
        self.flight = Flight(shared.stats, self.channels, self.on_loss)
        self.redundancy = Redundancy(shared.stats)
        self.ping_wanted = False
        self.has_work = False
        """Whether an ack could let something more be sent."""
        self.wake_at = inf
        """When `transmit` could send what it had to leave, unless that waits for an ack."""
        self._owed_to_bulk = 0
        self._bulk_at = -inf
        self.use_path(Capabilities(), 0.0, is_forwarded=False)

    def use_path(self, capabilities: Capabilities, round_trip: float, is_forwarded: bool) -> None:
        """Start on a path of which nothing is known yet."""
        self._overhead = capabilities.overhead
        self.sizer = Sizer(capabilities)
        # Noise on a line and a relay's quota also spare short packets. But a line's driver knows
        # the best size, and the link that forwards a packet cuts it to fit.
        self._seeks_size = not (capabilities.bytes_per_second or is_forwarded)
        self.pacer.line = capabilities.bytes_per_second or inf
        self.flight.start_afresh(self.sizer.size + self._overhead, round_trip)
        self._follow_size()

    def discard(self) -> None:
        """Forget all that is queued or in flight."""
        self.flight.abandon()
        self.channels.discard()
        self.unreliable.clear()
        self.redundancy.waiting.clear()
        self.ping_wanted = False

    def resend_all(self) -> None:
        """Queue again all that is in flight, because the peer cannot have read it."""
        for sent in self.flight.abandon():
            for piece in sent[4]:
                self.channels.requeue(*piece)

    def stand_by(self, until: float, now: float) -> float:
        """Nothing can be sent until then. Return when to come back."""
        self._expire(now)
        return until

    def transmit(self, now: float) -> list[bytes]:
        """Return the packets that may go now."""
        out: list[bytes] = []
        self.wake_at = inf
        urgent, unreliable, bulk = self.channels.urgent, self.unreliable.frames, self.channels.bulk
        if self.has_work:
            self._resume(now)
        while (urgent or unreliable) and self._may_hurry(now):
            # One loss must not take more unreliable records with it than a datagram holds.
            size, parts = self.sizer.size, 0 if unreliable else self.flight.parts
            packet = self._packet(urgent, parts * (size - PART_HEAD) if parts else size, now, True)
            out += cut(packet, size) if len(packet) > size else (packet,)
            if bulk:
                self._owed_to_bulk += len(packet)
        if bulk:
            self._send_bulk(out, now)
        if urgent or unreliable or bulk:
            self._block(now)
        if self.redundancy.is_on:
            self._send_repeats(out, now)
        if self.ping_wanted:
            out.append(self._packet([], self.sizer.size, now, False))
        elif (ack_at := self._acks.due_at) <= now:
            out.append(self.seal_alone(self._acks.frame(now, self.sizer.size)))
        elif ack_at < self.wake_at:
            self.wake_at = ack_at
        return out

    def probe(self, now: float) -> bytes:
        """Return a packet that asks for an ack at once, with the oldest of what awaits one."""
        flight, channels = self.flight, self.channels
        flight.probes += 1
        self.ping_wanted = True
        if len(flight.sent) > _MAX_OUTSTANDING + 64:
            self.resend_all()
        if flight.probes % 2 == 0:  # Bare, in case it is size that the path objects to.
            return self._packet([], self.sizer.size, now, False)
        for stream, start, end in flight.sent[0][4] if flight.sent else ():
            channels.requeue(stream, start, min(end, start + _PROBE_BYTES))
        size = min(self.sizer.size, 2 * _PROBE_BYTES)
        return self._packet(channels.urgent or channels.bulk, size, now, False)

    def retry_size(self, now: float) -> bytes | None:
        """Return a packet of padding, if it is time to try a larger size."""
        flight = self.flight
        arrived = flight.largest_size - self._overhead
        size = self.sizer.retry(arrived, flight.round_trip.patience, now)
        return self._padding(size, now) if size else None

    def seal_alone(self, frames: bytes) -> bytes:
        """Return a packet whose loss need not be noticed."""
        packet, pacer = self.sealer.seal(frames), self.pacer
        if pacer.line < inf:  # Only there is it sure to be in the way of data.
            pacer.credit = max(pacer.credit - len(packet) - self._overhead, -self._overdraft)
        return packet

    def on_loss(self, sent: Sent, now: float) -> None:
        """Send again what a lost packet carried, and learn from the loss."""
        _, _, sent_at, size, pieces = sent
        for piece in pieces:
            self.channels.requeue(*piece)
        self.has_work = self.redundancy.is_on = True
        if self._seeks_size:
            arrived = self.flight.largest_size - self._overhead
            if self.sizer.on_loss(size - self._overhead, sent_at, arrived, now):
                self.flight.largest_size = 0

    def _follow_size(self) -> None:
        self.channels.urgent_limit = _URGENT_PACKETS * self.sizer.size
        self._overdraft = float(self.channels.urgent_limit)
        self._advance = min(self._overdraft, self.pacer.line * _LINE_ADVANCE)
        self.flight.congestion.packet_size = self.sizer.size + self._overhead

    def _expire(self, now: float) -> None:
        if self.unreliable.frames:
            patience = self.flight.round_trip.smoothed + 2 * self.sizer.size / self.pacer.line
            self.unreliable.expire(now, _STALE_SECONDS + patience)

    def _resume(self, now: float) -> None:
        self._expire(now)
        self.pacer.refill(self.flight.congestion, now)
        self.has_work = self.pacer.blocked = False

    def _block(self, now: float) -> None:
        congestion, pacer = self.flight.congestion, self.pacer
        # Credit saved during the first flight would let the whole second one leave at once.
        self.has_work, pacer.blocked = True, congestion.proven == inf
        if not self._is_gathering(now):
            congestion.on_limited(now)
        self._expire(now)
        is_bulk_next = self._is_bulk_owed() or not (self.channels.urgent or self.unreliable.frames)
        if is_bulk_next and self._bulk_space() > 0:
            self.wake_at = pacer.ready_at(0.0)
        elif not is_bulk_next and self._has_urgent_space(now):
            self.wake_at = pacer.ready_at(self._advance)
        if congestion.capacity < inf and pacer.line == inf:
            self.sizer.fit(max(congestion.capacity, congestion.rate))
            self._follow_size()

    def _is_bulk_owed(self) -> bool:
        return self._owed_to_bulk > _MOST_OWED_TO_BULK and bool(self.channels.bulk)

    def _bulk_space(self) -> float:
        return self.flight.congestion.window - self.flight.bytes - self.sizer.size / 2

    def _has_urgent_space(self, now: float) -> bool:
        flight = self.flight
        window, count = flight.congestion.window, len(flight.sent)
        if flight.bytes >= window * 1.125 + self._overdraft:
            return False
        # On a narrow path, messages that wait a little share a packet, and its ack.
        if now < flight.choked_until and self._is_gathering(now):
            return False
        return count < 4 or (count * _LEAST_PACKET_COST < window and count < _MAX_OUTSTANDING)

    def _is_gathering(self, now: float) -> bool:
        """On a choked path, new data waits for an ack or for enough to fill a packet."""
        flight, urgent = self.flight, self.channels.urgent
        if now >= flight.choked_until or len(flight.sent) < 2 or self.channels.bulk:
            return False
        if now - flight.sent_at > flight.round_trip.smoothed:  # The two may have been lost.
            return False
        waiting = sum(stream.backlog() for stream in urgent) + self.unreliable.size
        return waiting < self.sizer.size and not any(stream.lost for stream in urgent)

    def _may_hurry(self, now: float) -> bool:
        if self._owed_to_bulk and self._is_bulk_owed():
            return False
        if self.pacer.credit <= 0.0:
            self.pacer.refill(self.flight.congestion, now)
            if self.pacer.credit <= -self._advance:
                return False
        return not self.flight.bytes or self._has_urgent_space(now)

    def _send_bulk(self, out: list[bytes], now: float) -> None:
        channels, pacer, size = self.channels, self.pacer, self.sizer.size
        share, cost = size - PACKET_OVERHEAD - TRAIN_HEAD.size, size + self._overhead
        pacer.refill(self.flight.congestion, now)
        away, self._bulk_at = now - self._bulk_at, now
        most = _BATCH_PACKETS * min(max(away / _BATCH_SECONDS, 1), _MOST_BATCHES)
        while channels.bulk and len(out) < most:
            allowed = min(self._bulk_space(), pacer.credit)
            if allowed <= 0:
                break
            stream = channels.bulk[0]
            count = min(stream.waiting() // share, ceil(allowed / cost), _TRAIN_PACKETS)
            if count and self.flight.parts:
                count = min(count + 1, self.flight.parts)
                out += cut(
                    self._packet(channels.bulk, count * (size - PART_HEAD), now, False), size
                )
            elif count < 2 or self._acks.due_at < inf or self.ping_wanted:
                count = 1
                out.append(self._packet(channels.bulk, size, now, False))
            else:
                out += self._train(stream, count, share, now)
            if self._owed_to_bulk:
                self._owed_to_bulk = max(0, self._owed_to_bulk - _URGENT_PER_BULK * count * size)
            if len(channels.bulk) > 1 or not stream.waiting():
                channels.end_turn(stream)

    def _train(self, stream: SendStream, count: int, share: int, now: float) -> list[bytes]:
        _, start, end = piece = stream.take(count * share)
        first, cost = self.sealer.number, self.sizer.size + self._overhead
        head = TRAIN_HEAD.pack(TRAIN, stream.channel, start - first * share & 0xFFFFFFFF)
        self.flight.add((first, count, now, cost, (piece,)))
        self.pacer.credit -= count * cost
        return self.sealer.seal_train(head, stream.read(start, end), share)

    def _send_repeats(self, out: list[bytes], now: float) -> None:
        redundancy, flight = self.redundancy, self.flight
        if now >= redundancy.review_at:
            redundancy.review(flight.loss, flight.congestion, self.pacer.line, now)
            if redundancy.depth and self.pacer.line == inf:
                self._sound(out, now)
        if now < flight.choked_until:
            redundancy.suspend()
        while redundancy.waiting and (due_at := redundancy.due_at()) < inf:
            if due_at > now:
                self.wake_at = min(self.wake_at, due_at)
                return
            if self.channels.urgent or not self._may_hurry(now):
                redundancy.waiting.clear()
            else:
                out.append(self._packet([], self.sizer.size, now, True))

    def _sound(self, out: list[bytes], now: float) -> None:
        """Hold back the repeats of a game that sends little, unless the path has room for them."""
        flight, sounding = self.flight, self.flight.sounding
        if flight.congestion.gauge.delivered > _SURELY_WIDE:
            return
        if now >= sounding.due_at:
            sounding.on_sent(self.sealer.number, flight.round_trip.patience, now)
            out.append(self._padding(min(SOUNDING_SIZE, self.sizer.size), now))
        if now < sounding.forbids_until:
            self.redundancy.suspend()

    def _padding(self, size: int, now: float) -> bytes:
        self.flight.add((self.sealer.number, 1, now, size + self._overhead, ()))
        return self.sealer.seal(_PING * (size - PACKET_OVERHEAD))

    def _packet(self, queue: list[SendStream], size: int, now: float, urgent: bool) -> bytes:
        """Fill a packet with any ack that is owed, then from the streams in `queue`."""
        head = self._acks.frame(now, size) if self._acks.due_at < inf else b""
        pinged = self.ping_wanted
        if pinged:
            self.ping_wanted = False
            head += _PING
        frames: list[bytes] = []
        pieces: list[Piece] = []
        room = size - PACKET_OVERHEAD - len(head)
        if queue:
            room = fill(queue, frames, pieces, room)
        if urgent:
            if self.unreliable.frames:
                room = self.unreliable.fill(frames, room, size - PACKET_OVERHEAD)
            if self.redundancy.is_on:
                self.redundancy.extend(frames, pieces, room, size - room + self._overhead, now)
        sealer = self.sealer
        body = frames[0] if len(frames) == 1 else join_frames(frames)
        packet = sealer.seal(head + (body if frames or pinged else _PING))
        cost = len(packet) + self._overhead
        self.flight.add((sealer.number - 1, 1, now, cost, pieces))
        self.pacer.credit -= cost
        return packet
