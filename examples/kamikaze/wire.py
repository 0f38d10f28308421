"""Messages as bytes: the opcode, and then the fields in order.

A number is 32 bits, signed and big-endian. A string is its length, counting a final NUL, and UTF-8.
A grid is its width, height and rows. A list is its length, then its members; of records, all their
first fields come first, then all their second fields, and so on.
"""

import struct
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from typing import Any, get_args, get_origin

from msgspec import Struct, structs

from kamikaze.maps import TALLEST, WIDEST
from kamikaze.protocol import MESSAGES, ProtocolError
from kamikaze.world import Cell, Grid, Tile

LONGEST = WIDEST * TALLEST
"""Of a list or a string."""
_NUMBER = struct.Struct(">i")


def encode(message: Struct) -> bytes:
    parts = [_NUMBER.pack(MESSAGES.index(type(message)))]
    for name, kind in _fields(type(message)):
        parts += _write(getattr(message, name), kind)
    return b"".join(parts)


def decode(data: bytes) -> Struct:
    stream = BytesIO(data)
    try:
        opcode = _read(stream, int)
        if not 0 <= opcode < len(MESSAGES):
            raise ProtocolError(f"unknown opcode {opcode}")
        record = MESSAGES[opcode]
        message: Struct = record(*(_read(stream, kind) for _, kind in _fields(record)))
    except (struct.error, ValueError) as error:
        raise ProtocolError(f"a malformed message ({error})") from None
    if stream.read(1):
        raise ProtocolError("a malformed message (it is too long)")
    return message


@cache
def _fields(record: type[Struct]) -> list[tuple[str, Any]]:
    return [(field.name, field.type) for field in structs.fields(record)]


def _write(value: Any, kind: Any) -> Iterator[bytes]:
    if kind is str:
        text = value.encode(errors="replace") + b"\0"
        yield _NUMBER.pack(len(text)) + text
    elif kind == Cell:
        yield from map(_NUMBER.pack, value)
    elif kind == Grid:
        tiles = (tile for row in value for tile in row)
        yield from map(_NUMBER.pack, (len(value[0]), len(value), *tiles))
    elif get_origin(kind) is list:
        yield _NUMBER.pack(len(value))
        yield from _write_members(value, *get_args(kind))
    else:
        yield _NUMBER.pack(value)


def _write_members(members: list[Any], kind: Any) -> Iterator[bytes]:
    if issubclass(kind, Struct):
        column = [(getattr(each, name), field) for name, field in _fields(kind) for each in members]
    else:
        column = [(each, kind) for each in members]
    for value, field in column:
        yield from _write(value, field)


def _read(stream: BytesIO, kind: Any) -> Any:
    if kind is str:
        length = _count(stream, 1, LONGEST)
        return struct.unpack(f"{length - 1}sx", stream.read(length))[0].decode()
    if kind == Cell:
        return _read(stream, int), _read(stream, int)
    if kind == Grid:
        width, height = _count(stream, 1, WIDEST), _count(stream, 1, TALLEST)
        return [_read_members(stream, width, Tile) for _ in range(height)]
    if get_origin(kind) is list:
        return _read_members(stream, _count(stream, 0, LONGEST), *get_args(kind))
    return kind(*_NUMBER.unpack(stream.read(_NUMBER.size)))


def _read_members(stream: BytesIO, count: int, kind: Any) -> list[Any]:
    if not issubclass(kind, Struct):
        return [_read(stream, kind) for _ in range(count)]
    columns = [[_read(stream, field) for _ in range(count)] for _, field in _fields(kind)]
    return [kind(*fields) for fields in zip(*columns, strict=True)]


def _count(stream: BytesIO, least: int, most: int) -> int:
    count: int = _read(stream, int)
    if not least <= count <= most:
        raise ValueError(f"a length of {count}")
    return count
