"""Reliable channels. Each is a stream of length-prefixed records that may be cut anywhere.

A frame gives the low 32 bits of its offset, or only the low 16 while the sender holds no more than
`SHORT_REACH` bytes of that channel.
"""

from bisect import bisect_right
from heapq import heappop, heappush
from io import BytesIO

from msgspec import Struct

from anetpy.link.owner import Record
from anetpy.link.ranges import Ranges
from anetpy.link.wire import (
    ESCAPED_CHANNEL,
    KIND_MASK,
    LONG_OFFSET,
    MAX_RECORD,
    STREAM,
    ProtocolError,
    decode_varint,
    encode_varint,
)

SHORT_REACH = 1 << 14
LONGEST_HEAD = 6
"""The most that a STREAM frame adds to its bytes."""

_COPY_LIMIT = 4096
_PIECE_COST = 128
"""What Python spends on holding an early piece, beyond its bytes."""

type Piece = tuple[SendStream, int, int]
"""A stream, and the start and end of some of its bytes."""


class FrozenSendStream(Struct):
    """A `SendStream` at rest."""

    base: int
    sent: int
    unacknowledged: bytes


class FrozenReceiveStream(Struct):
    """A `ReceiveStream` at rest."""

    position: int
    unfinished: bytes
    early: list[tuple[int, bytes]]


class SendStream:
    """The bytes of one channel that the peer has yet to acknowledge."""

    __slots__ = (
        "_acked",
        "_chunks",
        "_ends",
        "_long_head",
        "_short_head",
        "base",
        "channel",
        "end",
        "kept_from",
        "lost",
        "queue",
        "sent",
    )

    def __init__(self, channel: int) -> None:
        self.channel = channel
        self.kept_from = 0
        """Where the bytes in memory start: a large record is kept until all of it has arrived."""
        self.base = 0
        """Everything before this has been acknowledged."""
        self.sent = 0
        """Everything before this has been sent."""
        self.end = 0
        self.lost = Ranges()
        self.queue: list[SendStream] | None = None
        """The sender's queue in which this stream waits."""
        self._acked = Ranges()
        self._chunks: list[bytes] = []
        self._ends: list[int] = []
        code = min(channel, ESCAPED_CHANNEL)
        escape = bytes((channel - code,)) if code == ESCAPED_CHANNEL else b""
        self._short_head = bytes((STREAM | code,)) + escape
        self._long_head = bytes((STREAM | LONG_OFFSET | code,)) + escape

    def write(self, kind: int, payload: bytes) -> int:
        """Add a record, and return its size on the stream."""
        size, start = len(payload), self.end
        prefix = encode_varint(size << 2 | kind)
        self.end = end = start + len(prefix) + size
        if size > _COPY_LIMIT:
            self._chunks += prefix, payload
            self._ends += end - size, end
        elif self.sent < start and len(self._chunks[-1]) < _COPY_LIMIT:
            self._chunks[-1] += prefix + payload
            self._ends[-1] = end
        else:
            self._chunks.append(prefix + payload)
            self._ends.append(end)
        return end - start

    def backlog(self) -> int:
        """Return how many bytes wait to be sent, or at least a good many of them."""
        lost = self.lost
        return self.end - self.sent + (sum(lost[1:64:2]) - sum(lost[:64:2]) if lost else 0)

    def waiting(self) -> int:
        """Return how many bytes the next `take` could give."""
        return self.lost[1] - self.lost[0] if self.lost else self.end - self.sent

    def take(self, limit: int) -> Piece:
        """Return the next bytes to send: lost ones first."""
        if self.lost:
            start = self.lost[0]
            end = min(self.lost[1], start + limit)
            self.lost.exclude(start, end)
        else:
            start, end = self.sent, self.end
            if end - start > limit:
                end = start + limit
            self.sent = end
        return self, start, end

    def read(self, start: int, end: int, head: bytes = b"") -> bytes:
        """Return `head`, and then bytes that are not before `base`."""
        ends, chunks = self._ends, self._chunks
        if end == self.end and end - start == len(chunks[-1]):
            return head + chunks[-1]
        index = bisect_right(ends, start)
        rest = memoryview(chunks[index])[start - ends[index] :]
        if end <= ends[index]:
            return head + rest[: end - start]
        last = bisect_right(ends, end - 1, index)
        tail = memoryview(chunks[last])[: end - ends[last - 1]]
        return b"".join([head, rest, *chunks[index + 1 : last], tail])

    def frame(self, start: int, end: int) -> bytes:
        """Return a STREAM frame of bytes that are not before `base`."""
        if self.end - self.base <= SHORT_REACH:
            return self.read(start, end, self._short_head + (start & 0xFFFF).to_bytes(2))
        return self.read(start, end, self._long_head + (start & 0xFFFFFFFF).to_bytes(4))

    def unacknowledged(self, start: int, end: int) -> list[tuple[int, int]]:
        """Return the parts of a range that are not known to have arrived."""
        return self._acked.gaps(max(start, self.base), end)

    def acknowledge(self, start: int, end: int) -> int:
        """Note that bytes have arrived, and return how many that frees."""
        if end <= self.base:
            return 0
        if self.lost:
            self.lost.exclude(start, end)
        if self._acked or start > self.base:
            self._acked.include(start, end)
            if start > self.base:
                return 0
            end = self._acked[1]
            del self._acked[:2]
        self.base = end
        count = bisect_right(self._ends, end)
        if not count:
            return 0
        freed = self._ends[count - 1] - self.kept_from
        self.kept_from += freed
        del self._chunks[:count], self._ends[:count]
        return freed

    def lose(self, start: int, end: int) -> int:
        """Queue again what has not arrived some other way, and return how much that is."""
        gaps = self.unacknowledged(start, end)
        for gap in gaps:
            self.lost.include(*gap)
        return sum(high - low for low, high in gaps)

    def freeze(self) -> FrozenSendStream:
        """Return the stream as plain data."""
        data = self.read(self.base, self.end) if self.base < self.end else b""
        return FrozenSendStream(self.base, self.sent, data)

    @classmethod
    def thaw(cls, channel: int, frozen: FrozenSendStream) -> SendStream:
        """Restore a stream, taking whatever was in flight as lost."""
        stream = cls(channel)
        stream.kept_from = stream.base = frozen.base
        stream.sent = frozen.sent
        stream.end = frozen.base + len(frozen.unacknowledged)
        stream._chunks, stream._ends = [frozen.unacknowledged], [stream.end]
        stream.lose(stream.base, stream.sent)
        return stream


class ReceiveStream:
    """Puts one channel's bytes in order, and cuts them into records."""

    __slots__ = (
        "_body",
        "_boundary",
        "_crossed_at",
        "_early",
        "_kind",
        "_left",
        "_prefix",
        "buffered",
        "position",
        "stale_until",
    )

    def __init__(self) -> None:
        self.position = 0
        """Everything before this has arrived."""
        self.buffered = 0
        self.stale_until = -1
        """A packet up to this number is too old for its short offset to be placed.

        It was sent before the stream moved on by a whole `SHORT_REACH`, so it holds nothing new.
        """
        self._crossed_at = -1
        self._boundary = SHORT_REACH
        self._early: list[tuple[int, bytes]] = []
        self._prefix = b""
        self._body: BytesIO | None = None
        self._kind = self._left = 0

    def place(self, low_bits: int) -> int:
        """Return the offset that is nearest to the position and ends in these 32 bits."""
        lowest = self.position - (1 << 31)
        return lowest + (low_bits - lowest) % (1 << 32)

    def receive(self, offset: int, data: bytes, at: int, newest_packet: int) -> list[Record]:
        """Take `data[at:]` as the stream from `offset`; return the records that it completes."""
        records: list[Record] = []
        position = self.position
        if offset > position:
            heappush(self._early, (offset, data[at:]))
            self.buffered += len(data) - at + _PIECE_COST
            return records
        offset -= at
        while True:
            end = offset + len(data)
            if end > position:
                self._cut(data, position - offset, records)
                self.position = position = end
            if not self._early or self._early[0][0] > position:
                break
            offset, data = heappop(self._early)
            self.buffered -= len(data) + _PIECE_COST
        if position >= self._boundary:
            leapt = position >= self._boundary + SHORT_REACH
            self.stale_until = newest_packet if leapt else self._crossed_at
            self._crossed_at = newest_packet
            self._boundary = (position // SHORT_REACH + 1) * SHORT_REACH
        return records

    def _cut(self, data: bytes, at: int, records: list[Record]) -> None:
        if self._body is not None:
            at = self._continue_record(self._body, data, at, records)
        elif self._prefix:
            data, at, self._prefix = self._prefix + data[at:], 0, b""
        size = len(data)
        while at < size:
            try:
                value, at = decode_varint(data, at)
            except IndexError:
                self._prefix = data[at:]
                return
            end = at + (value >> 2)
            if end <= size:
                records.append((value & KIND_MASK, data[at:end]))
            elif end - at > MAX_RECORD:
                raise ProtocolError("a record is too large")
            else:
                self._kind, self._left, self._body = value & KIND_MASK, end - at, BytesIO()
                self._continue_record(self._body, data, at, records)
            at = end

    def _continue_record(self, body: BytesIO, data: bytes, at: int, records: list[Record]) -> int:
        taken = body.write(memoryview(data)[at : at + self._left])
        self._left -= taken
        self.buffered += taken
        if not self._left:
            self.buffered -= body.tell()
            records.append((self._kind, body.getvalue()))  # Hands over its buffer without a copy.
            self._body = None
        return at + taken

    def freeze(self) -> FrozenReceiveStream:
        """Return the stream as plain data."""
        unfinished = self._prefix
        if self._body is not None:
            size = self._body.tell() + self._left
            unfinished = encode_varint(size << 2 | self._kind) + self._body.getvalue()
        return FrozenReceiveStream(self.position, unfinished, list(self._early))

    @classmethod
    def thaw(cls, frozen: FrozenReceiveStream) -> ReceiveStream:
        """Restore a stream. The keys change too, so no old packet can reach it."""
        stream = cls()
        stream.position = frozen.position
        stream._boundary = (frozen.position // SHORT_REACH + 1) * SHORT_REACH
        stream._cut(frozen.unfinished, 0, [])
        for offset, data in frozen.early:
            stream.receive(offset, data, 0, -1)
        return stream
