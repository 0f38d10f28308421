"""Lets an observer see a link's packets in the clear.

A tapped link has its own kind of sender and opener, so other links pay nothing for this.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from anetpy.link import wire
from anetpy.link.crypto import Opener, Sealer
from anetpy.link.sender import Sender

if TYPE_CHECKING:
    from anetpy.link.acks import Acks
    from anetpy.link.flight import Sent
    from anetpy.link.link import Link


class Tap(Protocol):
    """Told of every packet. It must not act on the link."""

    def sent(self, link: Link, number: int, frames: bytes) -> None:
        """A packet was made."""

    def received(self, link: Link, number: int, frames: bytes) -> None:
        """A genuine packet came, perhaps not for the first time."""

    def lost(self, link: Link, first: int, count: int) -> None:
        """Consecutive packets of ours were given up for lost."""


class TappedSender(Sender):
    def __init__(self, link: Link, acks: Acks, tap: Tap) -> None:
        super().__init__(link.shared, acks)
        self.sealer = _TappedSealer(link, tap)
        self._link, self._tap = link, tap

    def on_loss(self, sent: Sent, now: float) -> None:
        self._tap.lost(self._link, sent[0], sent[1])
        super().on_loss(sent, now)


class _TappedSealer(Sealer):
    def __init__(self, link: Link, tap: Tap) -> None:
        super().__init__()
        self._link, self._tap = link, tap

    def seal(self, frames: bytes) -> bytes:
        self._tap.sent(self._link, self.number, frames)
        return super().seal(frames)

    def seal_train(self, head: bytes, data: bytes, size: int) -> list[bytes]:
        return [self.seal(head + data[at : at + size]) for at in range(0, len(data), size)]


class TappedOpener(Opener):
    def __init__(self, secret: bytes, link: Link, tap: Tap) -> None:
        super().__init__(secret)
        self._link, self._tap = link, tap

    def open(self, number: int, datagram: bytes) -> bytes | None:
        if (frames := super().open(number, datagram)) is not None:
            self._tap.received(self._link, number, frames)
        return frames

    def open_run(self, first: int, datagrams: list[bytes]) -> list[bytes] | None:
        packets = super().open_run(first, datagrams)
        for number, frames in enumerate(packets or (), first):
            self._tap.received(self._link, number, frames)
        return packets


def split_frames(packet: bytes) -> Iterator[bytes]:
    """Cut a packet into its frames. Raises IndexError or ProtocolError if it is malformed."""
    at = 0
    while at < len(packet):
        code, start = packet[at], at
        if wire.SIZED <= code < wire.STREAM:
            start += wire.SIZE_PREFIX
            at = start + ((code - wire.SIZED) << 8 | packet[at + 1])
        elif code in (wire.ACK, wire.ACK_WITH_GAPS):
            span, at = wire.decode_varint(packet, at + wire.ACK_HEAD.size)
            at += (span + 7) // 8 if code == wire.ACK_WITH_GAPS else 0
        elif code in (wire.CHALLENGE, wire.RESPONSE):
            at += 1 + wire.TOKEN
        elif code == wire.PING:  # Padding is a run of them.
            at = len(packet) - len(packet[at:].lstrip(bytes((code,))))
        else:
            at = len(packet)
        yield packet[start:at]


def stream_data(frame: bytes) -> tuple[int, bytes]:
    """Return the channel and the data of a STREAM or TRAIN frame."""
    if frame[0] == wire.TRAIN:
        return int.from_bytes(frame[1:3]), frame[wire.TRAIN_HEAD.size :]
    channel, head = frame[0] & wire.ESCAPED_CHANNEL, 5 if frame[0] & wire.LONG_OFFSET else 3
    if channel == wire.ESCAPED_CHANNEL:
        return channel + frame[1], frame[head + 1 :]
    return channel, frame[head:]
