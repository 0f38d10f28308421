"""An endpoint at rest. The fields are part of the freeze file's format."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from anetpy.link.keyring import FrozenKeyring
from anetpy.link.owner import Path
from anetpy.link.streams import FrozenReceiveStream, FrozenSendStream


class FrozenLink(Struct, kw_only=True):
    """An open link at rest."""

    id: int
    keyring: FrozenKeyring
    next_packet: int
    largest_received: int
    holds_sent: int
    holds_heard: int
    sending: dict[int, FrozenSendStream]
    receiving: dict[int, FrozenReceiveStream]
    farewell: bytes
    direct: Any
    proven: Any
    relay: Any
    offered: list[Any]
    timeout: float | None
    held_for: float
    eager: bool
    heard: bool
    heard_directly: bool
    receive_budget: int
    round_trip: float


class FrozenEndpoint(Struct, kw_only=True):
    """An endpoint at rest. It holds secret keys."""

    private_key: bytes
    accepting: bool
    password: str | None
    timeout: float
    paired: list[int]
    links: list[FrozenLink]


def thaw_path(stored: Any) -> Path:
    """Give a path back the tuples that MessagePack turned into lists."""
    path: Path = _tuples(stored)
    return path


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list | tuple) else value
