"""Opens a link's packets and reads their frames."""

import struct
from itertools import groupby
from operator import itemgetter

from anetpy.link import wire
from anetpy.link.acks import HOLD_UNIT, HOLD_UNKNOWN, Acks
from anetpy.link.crypto import Opener
from anetpy.link.owner import Record, Shared
from anetpy.link.sender import Sender
from anetpy.link.streams import SHORT_REACH, ReceiveStream
from anetpy.link.unreliable import Reassembly
from anetpy.link.wire import (
    ACK,
    ACK_HEAD,
    ACK_WITH_GAPS,
    ESCAPED_CHANNEL,
    KIND_MASK,
    LONG_OFFSET,
    SIZED,
    STREAM,
    TRAIN,
    TRAIN_HEAD,
    ProtocolError,
    decode_varint,
)

UNRELIABLE_RECORDS = -1
PATH_FRAMES = -2
"""Stand-ins for a channel in what `Receiver.receive` returns."""

_LONG_STREAM = STREAM | LONG_OFFSET
_MAX_SPAN = 1 << 14
_ack_head, _ACK_HEAD_SIZE = ACK_HEAD.unpack_from, ACK_HEAD.size
_train_head = itemgetter(slice(TRAIN_HEAD.size))
_train_data = itemgetter(slice(TRAIN_HEAD.size, None))


class Receiver:
    """The receiving half of a link."""

    __slots__ = (
        "_at_once",
        "_found",
        "_owed",
        "_sender",
        "_shared",
        "acks",
        "buffered",
        "discarding",
        "opener",
        "reassembly",
        "streams",
        "was_newest",
    )

    def __init__(self, shared: Shared, acks: Acks, sender: Sender) -> None:
        self._shared = shared
        self._sender = sender
        self.acks = acks
        self.opener: Opener | None = None
        self.streams: dict[int, ReceiveStream] = {}
        self.reassembly = Reassembly(shared.stats)
        self.buffered = 0
        self.was_newest = False
        """Whether the last packets read were ahead of all before."""
        self.discarding = False
        """Whether data is acknowledged and thrown away, the peer's farewell aside."""
        self._found: list[tuple[int, list[Record]]] = []
        self._owed = 0
        self._at_once = False

    def receive(self, datagrams: list[bytes], now: float) -> list[tuple[int, list[Record]]] | None:
        """Read packets numbered in a row, and return the records by channel.

        Return None if they are not all genuine and new. Raises ProtocolError.
        """
        opener, acks, datagram = self.opener, self.acks, datagrams[0]
        if opener is None:
            return None
        ahead = datagram[3] * 256 + datagram[4] - acks.largest & 0xFFFF
        first = acks.largest + (ahead if ahead <= 0x8000 else ahead - 0x10000)
        self.was_newest = first > acks.largest
        self._found, self._owed = [], 0
        try:
            if len(datagrams) > 1:
                if not self._read_run(opener, first, datagrams, now):
                    return None
            elif first < 0 or (packet := opener.open(first, datagram)) is None:
                self._shared.stats.drop("bad tag")
                return None
            elif self.was_newest:
                self._at_once = acks.add(first, 1)
                self._read_frames(first, packet, now)
            elif acks.add_late(first):
                self._at_once = True
                self._read_frames(first, packet, now)
            else:
                self._shared.stats.drop("duplicate")
                return None
        except IndexError, struct.error:
            raise ProtocolError("a frame is cut short") from None
        if self._owed:
            queue = self._sender.flight.congestion.standing_queue
            acks.owe(self._owed, now, self.was_newest, self._at_once, queue)
        return self._found

    def has_reached(self, ends: dict[int, int]) -> bool:
        """Return whether each of these channels has been delivered up to its end."""
        streams = self.streams
        return all(each in streams and streams[each].position >= ends[each] for each in ends)

    def restore(self, channel: int, stream: ReceiveStream) -> None:
        """Take on a thawed stream."""
        self.streams[channel] = stream
        self.buffered += stream.buffered
        self._shared.buffered += stream.buffered

    def discard(self) -> None:
        """Drop what is half received, and all data from now on."""
        self.discarding = True
        self._shared.buffered -= self.buffered
        self.buffered = 0
        self.streams.clear()
        self.reassembly.partial.clear()

    def _read_run(self, opener: Opener, number: int, datagrams: list[bytes], now: float) -> bool:
        packets = opener.open_run(number, datagrams) if self.was_newest else None
        if packets is None:
            return False
        self._at_once = self.acks.add(number, len(packets))
        for head, group in groupby(packets, _train_head):
            if head and head[0] == TRAIN:
                parts = list(map(_train_data, group))
                self._read_train(number, head, len(parts[0]), b"".join(parts))
                number += len(parts)
            else:
                for packet in group:
                    self._read_frames(number, packet, now)
                    number += 1
        return True

    def _read_frames(self, number: int, packet: bytes, now: float) -> None:
        at, size = 0, len(packet)
        while at < size:
            code = packet[at]
            if code >= STREAM:
                self._read_stream(number, packet, at)
                return
            if ACK <= code <= ACK_WITH_GAPS:
                at = self._read_ack(packet, at, now)
            elif code >= SIZED:
                start = at + wire.SIZE_PREFIX
                at = start + ((code - SIZED) << 8 | packet[at + 1])
                self._read_data(number, packet[start:at], now)
            elif code >= TRAIN:
                self._read_data(number, packet[at:], now)
                return
            elif code == wire.PING:
                self._owed += 1
                self._at_once = True
                at += 1
            elif code in (wire.CHALLENGE, wire.RESPONSE):
                self._note(PATH_FRAMES, [(code, packet[at + 1 : at + 1 + wire.TOKEN])])
                at += 1 + wire.TOKEN
            else:
                raise ProtocolError("a frame is of an unknown type")

    def _read_data(self, number: int, frame: bytes, now: float) -> None:
        code = frame[0]
        if code & ~KIND_MASK == wire.UNRELIABLE:
            self._owed += len(frame)
            self._note(UNRELIABLE_RECORDS, [(code & KIND_MASK, frame[1:])])
        elif code >= STREAM:
            self._read_stream(number, frame, 0)
        elif code == TRAIN:
            data = _train_data(frame)
            self._read_train(number, frame, len(data), data)
        elif code & ~KIND_MASK == wire.FRAGMENT:
            self._owed += len(frame)
            if records := self.reassembly.add(frame, now):
                self._note(UNRELIABLE_RECORDS, records)
        else:
            raise ProtocolError("a frame is of an unknown type")

    def _read_ack(self, packet: bytes, at: int, now: float) -> int:
        code, low_bits, hold = _ack_head(packet, at)
        span, at = decode_varint(packet, at + _ACK_HEAD_SIZE)
        newest = self._sender.sealer.number - 1
        largest = newest - (newest - low_bits & 0xFFFF)
        if span > _MAX_SPAN or largest < 0:
            raise ProtocolError("an ack is impossible")
        absent = -1 << span
        if code == ACK_WITH_GAPS:
            start, at = at, at + (span + 7) // 8
            absent |= int.from_bytes(packet[start:at])
        # The short number in an ack that was long delayed could be mistaken for a recent one.
        if self.was_newest:
            held = None if hold == HOLD_UNKNOWN else hold * hold * HOLD_UNIT
            self._sender.flight.on_ack(largest, absent, held, now)
        return at

    def _read_stream(self, number: int, packet: bytes, at: int) -> None:
        self._owed += len(packet)
        code = packet[at]
        channel = code & ESCAPED_CHANNEL
        if channel == ESCAPED_CHANNEL:
            at += 1
            channel += packet[at]
        stream = self.streams.get(channel) or self._new_stream(channel)
        if stream is None:
            return
        if code >= _LONG_STREAM:
            offset = stream.place(int.from_bytes(packet[at + 1 : at + 5]))
            self._take(channel, stream, offset, packet, at + 5)
        elif number > stream.stale_until:
            ahead = packet[at + 1] * 256 + packet[at + 2] - stream.position & 0xFFFF
            offset = stream.position + (ahead if ahead < SHORT_REACH else ahead - 0x10000)
            self._take(channel, stream, offset, packet, at + 3)

    def _read_train(self, number: int, head: bytes, share: int, data: bytes) -> None:
        _, channel, anchor = TRAIN_HEAD.unpack_from(head)
        self._owed += len(data)
        if stream := self.streams.get(channel) or self._new_stream(channel):
            self._take(channel, stream, stream.place(anchor + number * share), data, 0)

    def _new_stream(self, channel: int) -> ReceiveStream | None:
        if channel > wire.FAREWELL:
            raise ProtocolError("a channel is out of range")
        if self.discarding and channel != wire.FAREWELL:
            return None
        return self.streams.setdefault(channel, ReceiveStream())

    def _take(self, channel: int, stream: ReceiveStream, offset: int, data: bytes, at: int) -> None:
        before = stream.buffered
        if records := stream.receive(offset, data, at, self.acks.largest):
            self._found.append((channel, records))
        if stream.buffered != before:
            self.buffered += stream.buffered - before
            self._shared.buffered += stream.buffered - before

    def _note(self, channel: int, records: list[Record]) -> None:
        found = self._found
        if found and found[-1][0] == channel:
            found[-1][1].extend(records)
        else:
            found.append((channel, records))
