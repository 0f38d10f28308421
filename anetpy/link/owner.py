"""What links need from the layer above, and what the links of one endpoint share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from anetpy.driver import Capabilities
from anetpy.errors import Reason

if TYPE_CHECKING:
    from anetpy.link.link import Link
    from anetpy.link.tapping import Tap

type Path = tuple[int, Hashable]
"""A driver's index and its name for the other machine, or `RELAY` and that machine's id."""
RELAY = -1

type Record = tuple[int, bytes]
"""A kind, from 0 to 3, and a payload."""
type Checkpoint = dict[int, int]
type Outgoing = list[tuple[Path, list[bytes]]]
type Entropy = Callable[[int], bytes]


class Owner(Protocol):
    """Called from inside `receive` and `transmit`. It may call anything but those two."""

    def path_capabilities(self, path: Path) -> Capabilities:
        """Return what a path can carry."""

    def path_busy_until(self, path: Path) -> float:
        """Return when a path will have room for more."""

    def link_wanted(self, link_id: int, now: float) -> Link | None:
        """A packet came for a pair that does not exist yet; make it, if it should."""

    def link_opened(self, link: Link, now: float) -> None:
        """A handshake is done, and the peer has shown that it holds the same keys."""

    def link_records(self, link: Link, channel: int, records: list[Record], now: float) -> None:
        """Reliable records arrived: once each, and in their channel's order."""

    def link_unreliable(self, link: Link, records: list[Record], now: float) -> None:
        """Unreliable records arrived: whole, and at most once each."""

    def link_quiet(self, link: Link, quiet: bool, now: float) -> None:
        """The peer stopped acknowledging, or started again."""

    def link_timed_out(self, link: Link, now: float) -> None:
        """The silence reached `link.timeout`. The link stays usable."""

    def link_closed(self, link: Link, reason: Reason, detail: str, now: float) -> None:
        """The link ended, other than by its own `close` or `abort`."""

    def stray_datagram(self, path: Path, datagram: bytes, now: float) -> None:
        """A datagram came whose first byte is `STRAY`."""


@dataclass(slots=True)  # Setting a field of a msgspec Struct takes four times as long.
class Stats:
    """Counters over all the links of an endpoint."""

    datagrams_sent: int = 0
    datagrams_received: int = 0
    bytes_sent: int = 0
    bytes_received: int = 0
    lost: int = 0
    """Datagrams sent and never acknowledged."""
    resent: int = 0
    """Reliable bytes sent again after a loss."""
    repeated: int = 0
    """Reliable bytes sent again in case of a loss."""
    unreliable_dropped: int = 0
    """Unreliable records that went stale, found the queue full, or arrived only in part."""
    dropped: dict[str, int] = field(default_factory=dict)
    """Incoming datagrams that were ignored, by reason."""

    def count_sent(self, out: Outgoing) -> None:
        """Count datagrams that are about to leave."""
        for _, datagrams in out:
            self.datagrams_sent += (count := len(datagrams))
            self.bytes_sent += sum(map(len, datagrams)) if count > 1 else len(datagrams[0])

    def drop(self, reason: str) -> None:
        """Count an incoming datagram as ignored."""
        self.dropped[reason] = self.dropped.get(reason, 0) + 1


class Shared:
    """The state that an endpoint's links have in common."""

    __slots__ = (
        "awake",
        "buffered",
        "entropy",
        "is_leaving",
        "links",
        "owner",
        "queued",
        "stats",
        "tap",
    )

    def __init__(self, owner: Owner, entropy: Entropy, tap: Tap | None = None) -> None:
        self.owner = owner
        self.tap = tap
        self.entropy = entropy
        self.stats = Stats()
        self.is_leaving = False
        self.links: dict[int, Link] = {}
        """The links that have not ended, by id."""
        self.awake: dict[Link, None] = {}
        """The links that the next `transmit` must visit, as an ordered set."""
        self.queued = 0
        """Reliable bytes held for sending."""
        self.buffered = 0
        """Reliable bytes received and not yet delivered."""
