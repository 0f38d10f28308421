"""The end of a link.

The farewell is the one record of its own channel. It says where the other channels end, and the
peer acts on it once it has all of them, so closing takes no extra round trip.
"""

import msgspec

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link.wire import ProtocolError


class Farewell(msgspec.Struct, array_like=True):
    """Why a link is closing, and what was still on its way."""

    reason: Reason
    detail: str
    ends: dict[int, int]

    def encode(self) -> bytes:
        """Return the record's payload."""
        detail = self.detail[: limits.DETAIL].encode(errors="replace").decode()
        return msgspec.msgpack.encode(Farewell(self.reason, detail, self.ends))

    @classmethod
    def decode(cls, payload: bytes) -> "Farewell":
        """Read the record's payload."""
        if len(payload) > 16 * limits.KIB:
            raise ProtocolError("a farewell is too large")
        try:
            farewell = msgspec.msgpack.decode(payload, type=cls)
        except (ValueError, msgspec.DecodeError, RecursionError):
            raise ProtocolError("a farewell is malformed") from None
        farewell.detail = farewell.detail[: limits.DETAIL]
        return farewell
