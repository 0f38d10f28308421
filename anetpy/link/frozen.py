"""Links at rest. The fields are part of the freeze file's format."""

from typing import Any

from msgspec import Struct

from anetpy.link.crypto import KEY, KeyPair
from anetpy.link.keyring import FrozenKeyring, Keyring
from anetpy.link.lifecycle import Farewell
from anetpy.link.link import Link
from anetpy.link.owner import Shared
from anetpy.link.streams import FrozenReceiveStream, FrozenSendStream, ReceiveStream, SendStream


class FrozenLink(Struct, kw_only=True):
    """An open link."""

    id: int
    keyring: FrozenKeyring
    next_packet: int
    largest_received: int
    holds_sent: int
    holds_heard: int
    sending: dict[int, FrozenSendStream]
    receiving: dict[int, FrozenReceiveStream]
    farewell: Farewell | None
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
    """An endpoint. It holds secret keys."""

    private_key: bytes
    accepting: bool
    password: str | None
    timeout: float
    paired: list[int]
    links: list[FrozenLink]


def freeze_link(link: Link, now: float) -> FrozenLink:
    """Return an open link as plain data."""
    return FrozenLink(
        id=link.id,
        keyring=link.signals.keyring.freeze(),
        next_packet=link.sender.sealer.number,
        largest_received=link.receiver.acks.largest,
        holds_sent=link.signals.sent,
        holds_heard=link.signals.heard,
        sending={channel: each.freeze() for channel, each in link.sender.channels.streams.items()},
        receiving={channel: each.freeze() for channel, each in link.receiver.streams.items()},
        farewell=link.lifecycle.farewell,
        direct=link.paths.direct,
        proven=link.paths.proven,
        relay=link.paths.relay,
        offered=list(link.paths.offered),
        timeout=link.timeout,
        held_for=max(0.0, link.liveness.held_until - now),
        eager=link.liveness.eager,
        heard=link.heard,
        heard_directly=link.heard_directly,
        receive_budget=link.receive_budget,
        round_trip=link.sender.flight.round_trip.smoothed,
    )


def thaw_link(shared: Shared, frozen: FrozenLink, now: float) -> Link:
    """Restore a link. It sends no packet until the peer has accepted its new key."""
    link = Link(shared, frozen.id, frozen.timeout, now)
    link.install(Keyring.thaw(frozen.keyring, KeyPair(shared.entropy(KEY))), frozen.round_trip)
    link.heard, link.heard_directly = frozen.heard, frozen.heard_directly
    link.receive_budget = frozen.receive_budget
    link.signals.sent, link.signals.heard = frozen.holds_sent, frozen.holds_heard
    link.sender.sealer.number = frozen.next_packet
    link.receiver.acks.largest = frozen.largest_received
    for channel, sending in frozen.sending.items():
        link.sender.channels.restore(SendStream.thaw(channel, sending))
    for channel, receiving in frozen.receiving.items():
        link.receiver.restore(channel, ReceiveStream.thaw(receiving))
    link.lifecycle.farewell, link.lifecycle.is_ending = frozen.farewell, bool(frozen.farewell)
    link.paths.direct, link.paths.proven = as_tuples(frozen.direct), as_tuples(frozen.proven)
    link.paths.offer(as_tuples(frozen.offered), as_tuples(frozen.relay))
    link.liveness.eager = frozen.eager
    if frozen.held_for:
        link.hold(frozen.held_for, now)
    link.signals.request_hold(0)  # Outranks any hold from before the freeze that is still about.
    link.lifecycle.open()
    return link


def as_tuples(value: Any) -> Any:
    """Give a path back the tuples that MessagePack turned into lists."""
    return tuple(map(as_tuples, value)) if isinstance(value, list | tuple) else value
