"""Names what a packet holds.

Only the game's own messages ever come with their payload. The session's records hold its secret
and joiners' data, and calls to a game server hold passwords; of those, only the size is kept.
"""

import struct

from anetpy import limits
from anetpy.link import BACKGROUND, CONTROL, wire
from anetpy.link.tapping import split_frames, stream_data
from anetpy.session import protocol as p
from anetpy.trace.records import Frame

_PLAIN_FRAMES = {
    wire.ACK: "ack",
    wire.ACK_WITH_GAPS: "ack",
    wire.PING: "ping",
    wire.CHALLENGE: "path",
    wire.RESPONSE: "path",
}
_OWN_CHANNELS = {CONTROL: "control", BACKGROUND: "variables", wire.FAREWELL: "close"}
_OWN_RECORDS = {p.CLOCK: "clock", p.TO_FORWARD: "forwarded", p.FORWARDED: "forwarded"}
_MARKERS = {
    wire.HANDSHAKE: "handshake",
    wire.SIGNAL: "signal",
    wire.RESET: "reset",
    wire.STRAY: "discovery",
}

_FIELDS_BEFORE_CHANNEL = 3
_SIZED_INTEGERS = range(0xCC, 0xD4)  # MessagePack's: 1, 2, 4 and 8 bytes, unsigned then signed.
_FRAGMENTED_KEPT = 16


def outside_links(datagram: bytes) -> Frame | None:
    """Name a datagram, unless it is a link's packet."""
    kind = _MARKERS.get(datagram[0]) if datagram else None
    return Frame(kind, len(datagram)) if kind else None


class Contents:
    """Reads one direction of one link."""

    def __init__(self, *, payloads: bool) -> None:
        self._payloads = payloads
        self._fragmented: dict[int, int] = {}
        """The channels of the last few messages that came in fragments: only the first tells."""

    def of(self, packet: bytes, *, in_session: bool) -> list[Frame]:
        """List a packet's frames. Never raises, whatever a peer has put there."""
        try:
            return [
                (self._name if in_session else _name_outside)(frame)
                for frame in split_frames(packet)
            ]
        except IndexError, struct.error, wire.ProtocolError:
            return [Frame("malformed", len(packet))]

    def _name(self, frame: bytes) -> Frame:
        code = frame[0]
        if code >= wire.STREAM or code == wire.TRAIN:
            channel, data = stream_data(frame)
            if channel < limits.CHANNELS:
                return self._message("reliable", frame, channel, data)
            return Frame(_OWN_CHANNELS.get(channel, "control"), len(frame))
        if code == wire.UNRELIABLE | p.POSTCARD:
            return self._message("unreliable", frame, _channel_of(frame[1:]), frame[1:])
        if code == wire.FRAGMENT | p.POSTCARD:
            return self._fragment(frame)
        if code & ~wire.KIND_MASK in (wire.UNRELIABLE, wire.FRAGMENT):
            return Frame(_OWN_RECORDS[code & wire.KIND_MASK], len(frame))
        return Frame(_PLAIN_FRAMES.get(code, "malformed"), len(frame))

    def _fragment(self, frame: bytes) -> Frame:
        _, serial, offset, _ = wire.FRAGMENT_HEAD.unpack_from(frame)
        data, channels = frame[wire.FRAGMENT_HEAD.size :], self._fragmented
        if offset == 0:
            channels[serial] = _channel_of(data)
            if len(channels) > _FRAGMENTED_KEPT:
                del channels[next(iter(channels))]
        return self._message("unreliable", frame, channels.get(serial), data)

    def _message(self, kind: str, frame: bytes, channel: int | None, data: bytes) -> Frame:
        return Frame(kind, len(frame), channel, data if self._payloads else None)


def _name_outside(frame: bytes) -> Frame:
    """Name a frame of a link to a game server, or to a joiner that has not been admitted."""
    code = frame[0]
    if code >= wire.STREAM or code == wire.TRAIN:
        return Frame(_OWN_CHANNELS.get(stream_data(frame)[0], "server"), len(frame))
    return Frame(_PLAIN_FRAMES.get(code, "forwarded"), len(frame))


def _channel_of(postcard: bytes) -> int:
    """Read the channel from the start of an unreliable record, which may be all there is of it."""
    at = 1
    for _ in range(_FIELDS_BEFORE_CHANNEL):
        at += 1 + (1 << (postcard[at] & 3) if postcard[at] in _SIZED_INTEGERS else 0)
    return postcard[at + (postcard[at] in _SIZED_INTEGERS)]
