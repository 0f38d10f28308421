"""Checks on what games pass in, so that mistakes raise at the call and never reach the wire."""

import math

from anetpy import limits
from anetpy.errors import InvalidArgument, LimitExceeded


def text(value: object, what: str, limit: int = limits.NAME) -> str:
    """Return `value` if it is text of at most `limit` characters."""
    if not isinstance(value, str):
        raise InvalidArgument(f"{what} must be a str, not {type(value).__name__}")
    if len(value) > limit:
        raise LimitExceeded(f"{what} is limited to {limit} characters, and has {len(value)}")
    try:
        return str.encode(value).decode()
    except UnicodeEncodeError:
        raise InvalidArgument(f"{what} is not valid Unicode") from None


def binary(value: object, what: str, limit: int) -> bytes:
    """Return a copy of `value` if it is at most `limit` bytes."""
    if not isinstance(value, bytes | bytearray | memoryview):
        raise InvalidArgument(f"{what} must be bytes, not {type(value).__name__}")
    if (size := memoryview(value).nbytes) > limit:
        raise LimitExceeded(f"{what} is limited to {limit} bytes, and has {size}")
    return bytes(value)


def number(value: object, what: str, lowest: int, highest: int) -> int:
    """Return `value` if it is a whole number in the range."""
    if not isinstance(value, int) or isinstance(value, bool):
        raise InvalidArgument(f"{what} must be an int, not {type(value).__name__}")
    if not lowest <= value <= highest:
        raise LimitExceeded(f"{what} must be from {lowest} to {highest}, not {value}")
    return int(value)


def detail(value: object) -> str:
    """Return a reason for people to read, cut to fit: leaving must not fail over its wording."""
    return str(value)[: limits.DETAIL].encode(errors="replace").decode()


def seconds(value: object) -> float:
    """Return a length of time, which is endless for None."""
    if value is None:
        return math.inf
    if not isinstance(value, int | float) or math.isnan(value):
        raise InvalidArgument(f"a time must be a number of seconds, not {value!r}")
    return max(value, 0.0)
