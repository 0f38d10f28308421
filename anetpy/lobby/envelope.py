"""How calls, replies and pushes travel between a client and a server (docs/server-protocol.md).

A request or a push goes by its class's name, with its fields as an array. Fields may be added at
the end, with defaults, and old and new builds still understand each other.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, get_args

from msgspec import DecodeError, Raw, Struct, msgpack

from anetpy import limits
from anetpy.session.protocol import Count, Name, Packed, Text

__all__ = ["Packed", "Push", "Request", "Value"]

# Kinds of reliable record.
CALL, REPLY, PUSH = 0, 1, 2
# Kinds of unreliable record. Each starts with a label.
RELAYED, VISITING, STALLED = 0, 1, 2
LABEL = 8
"""The relay knows a machine by this many bytes of its static key."""

MAIN, BULK = 0, 1
LARGEST_REQUEST = 96 * limits.KIB
CALLS_IN_FLIGHT = 16

MALFORMED = (DecodeError, UnicodeDecodeError, RecursionError)


class Value(Struct, array_like=True, frozen=True):
    """Part of a message that games get to keep, and so is immutable."""


class Request[Result](Packed):
    """What a client asks. It may arrive twice, so asking again must do no harm."""

    channel: ClassVar[int] = MAIN
    insists: ClassVar[bool] = False
    """Whether the client asks again for as long as the server is busy."""


class Push(Packed):
    """What a server says unasked."""


class Asking(Packed):
    id: Count
    name: Name
    request: Raw


class Reply(Packed):
    id: Count
    result: Raw
    problem: Name = ""
    detail: Text = ""


class Telling(Packed):
    name: Name
    push: Raw


encode = msgpack.Encoder().encode
NOTHING = Raw(encode(None))


@cache
def decoder(kind: Any) -> Callable[[Any], Any]:
    """Return the function that decodes and checks a type."""
    return msgpack.Decoder(kind).decode


def result_type(request: Request[Any]) -> Any:
    """Return the parameter with which a request's class was declared."""
    return get_args(request.__orig_bases__[0])[0]  # type: ignore[attr-defined]


def encode_push(push: Push) -> bytes:
    """Return a push as a record, which can go to any number of clients."""
    return encode(Telling(type(push).__name__, Raw(encode(push))))
