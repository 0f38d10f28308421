"""Lets a launcher hold a session whose message types only the game has.

Machines compare a fingerprint of their types, so that is all that a launcher needs to host, join
and freeze. Typed messages that reach it stay packed, and the game decodes them when it thaws.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from anetpy.session.codec import Codec


class Undecoded(Struct, frozen=True):
    """In a launcher, the `data` of a message of one of the game's types."""

    packed: bytes


class ForeignMessages(Codec):
    """Stands for the message types that have this fingerprint."""

    def __init__(self, fingerprint: str) -> None:
        super().__init__(None)
        self.is_typed, self.fingerprint = True, bytes.fromhex(fingerprint)

    def pack(self, data: object) -> bytes:
        return data.packed if isinstance(data, Undecoded) else super().pack(data)

    def unpack(self, packed: bytes) -> Any:
        is_typed = any(packed[:1])
        return Undecoded(packed) if is_typed else super().unpack(packed)


def fingerprint(messages: Sequence[type[Struct]] | None) -> str:
    """Return what stands for these types in anet.inf: 16 hexadecimal digits, or none for bytes."""
    return Codec(messages).fingerprint.hex()
