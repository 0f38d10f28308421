"""Datagrams on a byte stream.

A frame is a datagram and its CRC-16, COBS-encoded so that it holds no zero, and then a zero.
Damage therefore costs the frames that it touches, and the next zero puts the reader back in step.
"""

from binascii import crc_hqx

from cobs import cobs

from anetpy.driver import MAX_DATAGRAM

DELIMITER = b"\0"
_CRC_SIZE = 2
_COBS_BLOCK = 254


def frame_overhead(datagram_size: int) -> int:
    """Return the most that framing adds to a datagram of this size."""
    return _CRC_SIZE + 1 + (datagram_size + _CRC_SIZE) // _COBS_BLOCK + len(DELIMITER)


_LONGEST_FRAME = MAX_DATAGRAM + frame_overhead(MAX_DATAGRAM)


class Framing:
    """Frames datagrams for one stream, and finds the intact ones in what it brings."""

    def __init__(self) -> None:
        self.has_seen_damage = False
        self._partial = b""
        self._paused_at = 0

    def encode(self, datagram: bytes) -> bytes:
        stuffed: bytes = cobs.encode(datagram + _checksum(datagram))
        return stuffed + DELIMITER

    def decode(self, data: bytes) -> list[bytes]:
        """Take the stream's next bytes, and return the datagrams that they complete."""
        *frames, rest = (self._partial + data).split(DELIMITER)
        if frames and self._paused_at and not _unframe(frames[0]):
            frames[0] = frames[0][self._paused_at :]
        overlong = len(rest) > _LONGEST_FRAME
        if frames or overlong:
            self._paused_at = 0
        self._partial = b"" if overlong else rest
        datagrams = list(filter(None, map(_unframe, filter(None, frames))))
        self.has_seen_damage |= overlong or len(datagrams) < len(frames)
        return datagrams

    def note_pause(self) -> None:
        """Note that the stream has gone quiet, so that a frame may start here.

        Otherwise noise on an idle line would cost the next frame, however much later it came.
        """
        self._paused_at = len(self._partial)


def _checksum(datagram: bytes) -> bytes:
    # Inverted, since a plain CRC stays right when zeros are added after it.
    return (crc_hqx(datagram, 0xFFFF) ^ 0xFFFF).to_bytes(_CRC_SIZE)


def _unframe(frame: bytes) -> bytes:
    """Return a frame's datagram, or nothing if it is damaged."""
    try:
        body: bytes = cobs.decode(frame)
    except cobs.DecodeError:
        return b""
    datagram = body[:-_CRC_SIZE]
    intact = len(datagram) <= MAX_DATAGRAM and body[-_CRC_SIZE:] == _checksum(datagram)
    return datagram if intact else b""
