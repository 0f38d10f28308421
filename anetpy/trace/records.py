"""The trace format: one JSON object a line, a `Header` first. Times count from its `started`."""

from typing import Annotated

from msgspec import Meta, Struct

VERSION = 1
SUFFIX = ".trace"

type Seconds = Annotated[float, Meta(ge=0, le=1e10)]
type Count = Annotated[int, Meta(ge=0, le=1 << 62)]


class Header(Struct, frozen=True, tag="anetpy trace"):
    version: int
    game: str = ""
    started: Seconds = 0
    """Seconds since 1970."""


class Frame(Struct, frozen=True, omit_defaults=True):
    """One part of a packet."""

    kind: str
    size: Count
    channel: int | None = None
    """The game's channel, for its own messages."""
    payload: bytes | None = None


class Packet(Struct, frozen=True, omit_defaults=True):
    """A datagram. Those of handshakes, signals and discovery have no link, number or `rtt`."""

    time: Seconds
    size: Count
    frames: list[Frame]
    link: int | None = None
    number: int | None = None
    rtt: Seconds | None = None


class Sent(Packet, frozen=True, tag="sent"):
    pass


class Received(Packet, frozen=True, tag="received"):
    pass


class Lost(Struct, frozen=True, tag="lost"):
    """Packets that this machine sent, from `number` on, were given up for lost."""

    time: Seconds
    link: int
    number: int
    count: Count


class LinkState(Struct, frozen=True, tag="link"):
    """Whom a link leads to, and how it is doing."""

    time: Seconds
    link: int
    machine: int
    players: list[str]
    address: str
    state: str
    rtt: Seconds | None
    loss: Annotated[float, Meta(ge=0, le=1)]
    queued: Count


class End(Struct, frozen=True, tag="end"):
    time: Seconds
    why: str


type Record = Sent | Received | Lost | LinkState | End
