"""The constants and number formats of the wire. docs/protocol.md describes each layout."""

from functools import lru_cache
from struct import Struct

from anetpy import limits

VERSION = 1

# A datagram's first byte is the top of a link id, or one of these.
FIRST_MARKER = 0xF0
PART = 0xFB
SIGNAL = 0xFC
RESET = 0xFD
HANDSHAKE = 0xFE
STRAY = 0xFF

PAIR_IDS = 1 << 20
LINK_IDS = FIRST_MARKER << 16

HEADER = 5
TAG = 16
PACKET_OVERHEAD = HEADER + TAG
RECORD_OVERHEAD = PACKET_OVERHEAD + 1

PART_HEAD = 6
"""PART, the link id, the low byte of the packet's number, and how many parts it has."""
MOST_PARTS = 54
"""As many full datagrams as Linux moves in one call."""

# A frame's first byte. Frames from TRAIN on run to the end of the packet, unless SIZED comes first.
ACK = 0x01
ACK_WITH_GAPS = 0x02
PING = 0x03
CHALLENGE = 0x04
RESPONSE = 0x05
TRAIN = 0x06
UNRELIABLE = 0x10
FRAGMENT = 0x14
SIZED = 0x40
STREAM = 0x80

KIND_MASK = 0x03
LONG_OFFSET = 0x40
ESCAPED_CHANNEL = 0x3F
SIZE_PREFIX = 2
LONGEST_SIZED = 0x3FFF
TOKEN = 8

ACK_HEAD = Struct(">BHB")
TRAIN_HEAD = Struct(">BHI")
FRAGMENT_HEAD = Struct(">BIII")

CONTROL = 256
BACKGROUND = 257
FAREWELL = 264
"""The link's own channel, whose one record says why it is closing."""

MAX_RECORD = limits.RELIABLE_MESSAGE + limits.MIB
MAX_UNRELIABLE = limits.UNRELIABLE_MESSAGE + 2 * limits.KIB


class ProtocolError(Exception):
    """The peer, who holds the keys, sent something that no anetpy would."""


@lru_cache(1024)  # A game repeats a few sizes, and a hit runs no Python.
def encode_varint(value: int) -> bytes:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    if value < 0x80:
        return value.to_bytes()
    if value < 0x4000:
        return ((value & 0x7F) << 8 | 0x8000 | value >> 7).to_bytes(2)
    return bytes((value & 0x7F | 0x80,)) + encode_varint(value >> 7)


def decode_varint(data: bytes, position: int) -> tuple[int, int]:
    """Return the value and the position after it. Raises IndexError if it is cut short."""
    value = data[position]
    if value < 0x80:
        return value, position + 1
    if (high := data[position + 1]) < 0x80:
        return value - 0x80 | high << 7, position + 2
    value &= 0x7F
    for index in (1, 2, 3):
        value |= (data[position + index] & 0x7F) << 7 * index
        if data[position + index] < 0x80:
            return value, position + index + 1
    raise ProtocolError("a number is too long")


def join_frames(frames: list[bytes]) -> bytes:
    """Put open-ended frames in one packet: all but the last need their size in front."""
    sized = [(SIZED << 8 | len(frame)).to_bytes(SIZE_PREFIX) + frame for frame in frames[:-1]]
    return b"".join([*sized, *frames[-1:]])
