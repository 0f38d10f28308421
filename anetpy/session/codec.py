"""Turns what games send into bytes: bytes as they are, or typed messages behind a one-byte tag."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import msgspec

from anetpy import limits
from anetpy.errors import InvalidArgument, LimitExceeded, MessageTooLarge
from anetpy.limits import MESSAGE_CONTAINERS
from anetpy.session.handles import Group, Player, Target
from anetpy.session.nesting import has_more_containers

_PLAIN = b"\0"


class Codec:
    """The message types of one session. With none, messages are bytes and carry no tag."""

    def __init__(self, types: Sequence[type[msgspec.Struct]] | None) -> None:
        ordered = _checked(types or ())
        self.is_typed = bool(ordered)
        self.fingerprint = _fingerprint(ordered) if ordered else b""
        """Equal in two builds only if each can read all that the other sends."""
        self._tags: dict[type, bytes] = {kind: bytes([tag]) for tag, kind in enumerate(ordered, 1)}
        self._decoders: list[Callable[[bytes], Any]] = [
            bytes,
            *(msgspec.msgpack.Decoder(kind).decode for kind in ordered),
        ]
        self._encode = msgspec.msgpack.Encoder().encode

    def pack(self, data: object) -> bytes:
        """Capture a message as it is now."""
        if tag := self._tags.get(type(data)):
            try:
                encoded = self._encode(data)
            except (TypeError, OverflowError, ValueError, RecursionError) as error:
                raise InvalidArgument(f"this message cannot be sent: {error}") from None
            if len(encoded) > MESSAGE_CONTAINERS:
                _check_size(len(encoded))
                _check_containers(encoded)
            return tag + encoded
        if isinstance(data, bytes | bytearray | memoryview):
            _check_size(data.nbytes if isinstance(data, memoryview) else len(data))
            return _PLAIN + bytes(data) if self.is_typed else bytes(data)
        raise InvalidArgument(_why_not_a_message(data))

    def unpack(self, packed: bytes) -> Any:
        """Undo `pack`, or raise ValueError."""
        if not self.is_typed:
            return packed
        if not packed or packed[0] >= len(self._decoders):
            raise ValueError("unknown message type")
        if len(packed) > MESSAGE_CONTAINERS and packed[0]:
            _check_containers(packed[1:])
        try:
            return self._decoders[packed[0]](packed[1:])
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        except Exception as error:  # A game's __post_init__ may raise anything.
            raise ValueError(str(error)) from error


def _why_not_a_message(data: object) -> str:
    match data:
        case Player() | Group() | Target():
            return f"{data!r} is not a message; the recipient comes first, as in send(to, data)"
        case type():
            return f"the class {data.__name__} cannot be sent; send an instance of it"
        case str():
            hint = "call .encode() on it"
        case msgspec.Struct():
            hint = "list its type in `messages`"
        case _:
            hint = "send bytes, or a msgspec.Struct whose type is listed in `messages`"
    return f"a {type(data).__name__} cannot be sent; {hint}"


def _check_size(size: int) -> None:
    """Refuse before copying."""
    if size > limits.RELIABLE_MESSAGE:
        limit = limits.RELIABLE_MESSAGE
        raise MessageTooLarge(f"a message is limited to {limit} bytes, and has {size}")


def _check_containers(encoded: bytes) -> None:
    if has_more_containers(encoded, MESSAGE_CONTAINERS):
        limit = MESSAGE_CONTAINERS
        raise MessageTooLarge(f"a message is limited to {limit} lists, dicts and structs")


def _checked(types: Sequence[type[msgspec.Struct]]) -> list[type[msgspec.Struct]]:
    if not isinstance(types, Collection):
        raise InvalidArgument(f"`messages` takes a list of msgspec.Struct classes, not {types!r}")
    for kind in types:
        if not (isinstance(kind, type) and issubclass(kind, msgspec.Struct)):
            raise InvalidArgument(f"`messages` takes msgspec.Struct classes, not {kind!r}")
    if len(types) > limits.MESSAGE_TYPES:
        raise LimitExceeded(f"`messages` is limited to {limits.MESSAGE_TYPES} types")
    # By name, so that two builds may list them in any order.
    return sorted(dict.fromkeys(types), key=lambda kind: kind.__name__)


def _fingerprint(types: list[type[msgspec.Struct]]) -> bytes:
    from msgspec import inspect

    try:
        described = inspect.multi_type_info(types)
    except (TypeError, NameError) as error:
        raise InvalidArgument(f"a message type cannot be sent: {error}") from None
    words = [word for info in described for word in _shape(info, [])]
    return hashlib.blake2s(" ".join(words).encode(), digest_size=8).digest()


# Only these parts of msgspec's description count, so that upgrading msgspec, moving a class to
# another module or rewording its docstring does not make two builds strangers.
_LEAVES = ("encode_name", "array_like", "tag", "values")
_BRANCHES = ("fields", "type", "types", "item_type", "item_types", "key_type", "value_type")


def _shape(info: object, parents: list[object]) -> Iterator[str]:
    kind = getattr(info, "cls", None)
    yield getattr(kind, "__name__", type(info).__name__)
    if any(info is parent for parent in parents):
        return
    yield from (repr(getattr(info, name)) for name in _LEAVES if hasattr(info, name))
    yield from (repr(member.value) for member in getattr(kind, "__members__", {}).values())
    for name in _BRANCHES:
        branch = getattr(info, name, ())
        for child in branch if isinstance(branch, tuple) else (branch,):
            yield from ("(", *_shape(child, [*parents, info]), ")")
