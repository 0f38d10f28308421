"""Plain data as variables hold it: encoded with its types, and decoded into read-only values.

An encoding is a MessagePack outline, with long strings and bytes moved out behind it. Decoding
MessagePack can take 72 times its size in memory, and this way only the outline need be small.
"""

import struct
from typing import Any, NoReturn

from msgspec import DecodeError, msgpack

from anetpy import limits
from anetpy.errors import InvalidArgument, LimitExceeded, MessageTooLarge, ReadOnlyValue
from anetpy.session.protocol import Violation

_LONGEST_INLINE = 16
_COST_PER_ITEM = 80
_LENGTH = struct.Struct("!I")
_TUPLE, _BYTES, _TEXT = 0, 1, 2
_TUPLE_MARK = msgpack.Ext(_TUPLE, b"")
_TUPLE_START = object()
_ATOMS = frozenset({type(None), bool, int, float})
_SCALARS = _ATOMS | {str, bytes}


def _refuse(*_arguments: object, **_keywords: object) -> NoReturn:
    raise ReadOnlyValue("a variable cannot be changed in place; assign a changed copy instead")


class ReadOnlyList(list[Any]):
    """A list inside a variable. Its copies are ordinary lists."""

    __slots__ = ()
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class ReadOnlyDict(dict[Any, Any]):
    """A dict inside a variable. Its copies are ordinary dicts."""

    __slots__ = ()
    clear = pop = popitem = setdefault = update = _refuse
    __setitem__ = __delitem__ = __ior__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _Walk:
    """Counts items and depth, which bound the work and memory that a value costs."""

    def __init__(self) -> None:
        self.items = 0

    def enter(self, length: int, depth: int) -> None:
        self.items += length
        if depth >= limits.VARIABLE_DEPTH:
            raise LimitExceeded(f"plain data is limited to {limits.VARIABLE_DEPTH} levels")
        if self.items > limits.VARIABLE_ITEMS:
            raise LimitExceeded(
                f"plain data is limited to {limits.VARIABLE_ITEMS} items; use bytes for more"
            )


class _Writer(_Walk):
    def __init__(self, what: str, limit: int) -> None:
        super().__init__()
        self._what, self._limit = what, limit
        self.moved: list[bytes] = []
        self._size = 0

    def outline(self, value: object, depth: int = 0) -> object:
        if isinstance(value, (list, tuple)):
            self.enter(len(value), depth)
            items: list[object] = [_TUPLE_MARK] if isinstance(value, tuple) else []
            for item in value:
                items.append(item if type(item) in _ATOMS else self.outline(item, depth + 1))
            return items
        if isinstance(value, str):
            self._weigh(len(value))
            return self._move(_TEXT, str.encode(value))
        if isinstance(value, dict):
            self.enter(len(value), depth)
            return {
                self._key(key): item if type(item) in _ATOMS else self.outline(item, depth + 1)
                for key, item in value.items()
            }
        if isinstance(value, (bytes, bytearray, memoryview)):
            self._weigh(memoryview(value).nbytes)
            return self._move(_BYTES, bytes(value))
        return value if type(value) in _ATOMS else _number(value)

    def _key(self, key: object) -> object:
        for part in key if type(key) is tuple else (key,):
            self._weigh(len(part) if isinstance(part, (str, bytes)) else 1)
        return key if type(key) in _SCALARS else _key(key)

    def _weigh(self, size: int) -> None:
        """Refuse before copying: a small list can name one long string many times."""
        self._size += size
        self.check(self._size)

    def check(self, size: int) -> None:
        if size > self._limit:
            raise MessageTooLarge(f"{self._what} is limited to {self._limit} bytes")

    def _move(self, kind: int, data: bytes) -> object:
        if len(data) <= _LONGEST_INLINE:
            return data.decode() if kind == _TEXT else data
        self.moved.append(data)
        return msgpack.Ext(kind, _LENGTH.pack(len(data)))


def _number(value: object) -> int | float:
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    raise InvalidArgument(
        f"{type(value).__name__} is not plain data: use None, bool, int, float, str, bytes, "
        "and lists, tuples and dicts of them"
    )


def _key(key: object) -> object:
    if type(key) is tuple:
        return tuple(_scalar_key(part) for part in key)
    return _scalar_key(key)


def _scalar_key(key: object) -> object:
    if type(key) in _SCALARS:
        return key
    if isinstance(key, int | str):  # An enum's member, as it would be for a value.
        return int(key) if isinstance(key, int) else str.encode(key).decode()
    raise InvalidArgument(f"a {type(key).__name__} cannot be a key in plain data")


class _Reader(_Walk):
    def __init__(self, moved: memoryview) -> None:
        super().__init__()
        self._moved = moved

    def extension(self, code: int, data: memoryview) -> object:
        """Called by the decoder, in the order in which the writer moved things out."""
        if code == _TUPLE:
            return _TUPLE_START
        (length,) = _LENGTH.unpack(data)
        moved, self._moved = self._moved[:length], self._moved[length:]
        return str(moved, "utf-8") if code == _TEXT else bytes(moved)

    def value(self, outline: Any, depth: int = 0) -> Any:
        if type(outline) is list:
            is_tuple = bool(outline) and outline[0] is _TUPLE_START
            if is_tuple:
                del outline[0]
            self.enter(len(outline), depth)
            if not _SCALARS.issuperset(map(type, outline)):
                outline = [self.value(item, depth + 1) for item in outline]
            return tuple(outline) if is_tuple else ReadOnlyList(outline)
        if type(outline) is dict:
            self.enter(len(outline), depth)
            for key, item in outline.items():
                if type(key) not in _SCALARS or type(item) not in _SCALARS:
                    outline[_key(key)] = self.value(item, depth + 1)
            return ReadOnlyDict(outline)
        return _scalar_key(outline)


def encode(value: object, what: str = "a variable", limit: int = limits.VARIABLE) -> bytes:
    """Return the encoding of plain data, or raise if it is over the `limit` for `what`."""
    writer = _Writer(what, limit)
    try:
        outline = msgpack.encode(writer.outline(value))
    except (OverflowError, UnicodeEncodeError) as error:
        raise InvalidArgument(f"this value cannot be sent: {error}") from None
    if len(outline) > limits.VARIABLE_OUTLINE:
        raise LimitExceeded("the small items of plain data are limited to 1 MiB; use bytes")
    encoded = b"".join([_LENGTH.pack(len(outline)), outline, *writer.moved])
    is_one_string = writer.moved and not writer.items
    writer.check(len(writer.moved[0]) if is_one_string else len(encoded))
    return encoded


def decode(encoded: bytes) -> tuple[Any, int]:
    """Return a read-only value, and about how much memory it takes."""
    view = memoryview(encoded)
    try:
        end = _LENGTH.size + _LENGTH.unpack_from(view)[0]
        if end > _LENGTH.size + limits.VARIABLE_OUTLINE:
            raise Violation("a value's outline is too large")
        reader = _Reader(view[end:])
        value = reader.value(msgpack.decode(view[_LENGTH.size : end], ext_hook=reader.extension))
    except DecodeError, ValueError, TypeError, OverflowError, RecursionError, struct.error:
        raise Violation("a value is not plain data") from None
    return value, len(encoded) + _COST_PER_ITEM * (reader.items + 1)


def capture(value: object) -> tuple[bytes, Any, int]:
    """Return a variable's encoding, and all that `decode` would make of that."""
    encoded = encode(value)
    if type(value) in _SCALARS:  # It can't change, so it needs no copy.
        return encoded, value, len(encoded) + _COST_PER_ITEM
    return encoded, *decode(encoded)
