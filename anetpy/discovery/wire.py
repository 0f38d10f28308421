"""Discovery datagrams: STRAY, a version, a two-byte length, a MessagePack array, then padding.

They are not encrypted, and anyone can forge them, so every field is bounded. A query is padded
with zeros to the size of the largest answer that it wants.
"""

from struct import Struct as Layout
from typing import Annotated

from msgspec import DecodeError, Meta, Struct, msgpack

from anetpy import limits
from anetpy.link import STRAY

VERSION = 1
ROSTER_BYTES = 8 + limits.PLAYERS * (3 + 4 * limits.NAME)

type Name = Annotated[str, Meta(max_length=limits.NAME)]
type _Token = Annotated[bytes, Meta(max_length=8)]
type _Count = Annotated[int, Meta(ge=0, le=limits.PLAYERS)]
type _Offset = Annotated[int, Meta(ge=0, le=ROSTER_BYTES)]


class _Message(Struct, array_like=True, frozen=True):
    token: _Token
    """Chosen by the asker and echoed, which times the answer and shuts out blind forgeries."""


class AskSessions(_Message, tag=0, frozen=True):
    game: Name | None


class Listing(_Message, tag=1, frozen=True):
    id: Annotated[bytes, Meta(max_length=16)]
    key: Annotated[bytes, Meta(max_length=32)]
    game: Name
    name: Name
    player_count: _Count
    max_players: _Count
    has_password: bool
    data: Annotated[bytes, Meta(max_length=limits.SESSION_DATA)]


class AskPlayers(_Message, tag=2, frozen=True):
    offset: _Offset


class PlayersPart(_Message, tag=3, frozen=True):
    """A stretch of the MessagePack list of names. The checksum shows when the list has changed."""

    checksum: int
    size: _Offset
    offset: _Offset
    part: bytes


class PlayersHidden(_Message, tag=4, frozen=True):
    pass


type Message = AskSessions | Listing | AskPlayers | PlayersPart | PlayersHidden

_HEADER = Layout("!BBH")
_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message)


def encode(message: Message, *, pad_to: int = 0) -> bytes:
    body = msgpack.encode(message)
    return (_HEADER.pack(STRAY, VERSION, len(body)) + body).ljust(pad_to, b"\0")


def decode(datagram: bytes) -> Message | None:
    """Return None for anything that is not a well-formed message of this version."""
    if len(datagram) < _HEADER.size:
        return None
    first, version, size = _HEADER.unpack_from(datagram)
    if (first, version) != (STRAY, VERSION):
        return None
    try:
        return _decoder.decode(datagram[_HEADER.size : _HEADER.size + size])
    except DecodeError, UnicodeDecodeError, RecursionError:
        return None
