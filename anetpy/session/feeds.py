"""Keeps each peer up to date with variables, without ever queueing a stale value.

A feed holds only the names of what has changed. Values are read when the peer has taken the last
round, so a variable that was set a thousand times meanwhile is sent once. Large values are
announced, and then fetched in chunks on the background channel.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import field

from anetpy import limits
from anetpy.link import BACKGROUND, CONTROL, Checkpoint, Link
from anetpy.session import protocol as p
from anetpy.session.tables import Entry, Table

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer

_ROUND_INTERVAL = 0.05
_ROUNDS_IN_FLIGHT = 2
_SECONDS_QUEUED = 0.1
_LEAST_QUEUED, _MOST_QUEUED = limits.KIB, limits.MIB
_LARGEST_CHUNK = 64 * limits.KIB
_COST_PER_UPDATE = 16
_MOST_CHANGED = 16 * limits.VARIABLES_PER_OWNER


class Upload(p.Packed):
    """A large value on its way to a peer."""

    entry: Entry
    offset: int = 0
    replaced_another: bool = False
    fetched_again: bool = False


class Feed(p.Packed):
    """What one peer has yet to be told. Part of the freeze file's format."""

    changed: dict[tuple[int, str | int, bool], None] = field(default_factory=dict)
    offered: set[tuple[int, str | int]] = field(default_factory=set)
    """On-demand values that the peer may fetch, once."""
    uploads: dict[tuple[int, str | int], Upload] = field(default_factory=dict)
    rounds: list[Checkpoint] = field(default_factory=list)
    """Where on the control channel each unacknowledged round ends."""
    next_round: float = 0.0
    censuses: set[int] = field(default_factory=set)
    """The owners that have taken one."""

    @property
    def is_behind(self) -> bool:
        """Whether a round would have anything to say."""
        return bool(self.changed or self.censuses)


class Feeds:
    """Serves the feeds that have work."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.active: dict[Peer, None] = {}
        self.deadline = math.inf

    def mark(self, peers: list[Peer], owner: int, key: str | int, *, on_demand: bool) -> None:
        """Note that peers are to be told of a variable."""
        change = (owner, key, on_demand)
        for peer in peers:
            if not peer.feed.changed:
                self._activate(peer)
            peer.feed.changed[change] = None

    def mark_census(self, peers: list[Peer], owner: int) -> None:
        """Note that peers are to be sent an owner's census."""
        for peer in peers:
            self._activate(peer)
            peer.feed.censuses.add(owner)

    def _activate(self, peer: Peer) -> None:
        self.active[peer] = None
        self.deadline = min(self.deadline, peer.feed.next_round)

    def send_everything(self, peer: Peer, tables: Iterable[Table]) -> None:
        """Tell a peer of every public variable in some tables, at once."""
        for table in tables:
            if table.census.counter:
                peer.feed.censuses.add(table.owner)
            for key in table.public_keys():
                peer.feed.changed[table.owner, key, False] = None
        self._send_round(peer, math.inf)

    def flush(self) -> None:
        """Send every small change now, ahead of a log entry that would make it too late."""
        for peer in self.active:
            self._send_round(peer, math.inf)

    def serve(self, peer: Peer, fetch: p.Fetch) -> None:
        """Start sending a large value."""
        slot, feed = (fetch.owner, fetch.key), peer.feed
        table = self._core.variables.table(fetch.owner)
        entry = table.entries.get(fetch.key) if table else None
        if entry is None or not entry.is_large or (entry.on_demand and slot not in feed.offered):
            feed.offered.discard(slot)
            return
        upload = feed.uploads.get(slot)
        if upload and upload.replaced_another:
            # Let this one finish, or a value that keeps changing would never arrive at all.
            upload.fetched_again = True
            return
        feed.offered.discard(slot)
        feed.uploads[slot] = Upload(entry, replaced_another=upload is not None)
        self.active[peer] = None

    def discard(self, peer: Peer) -> None:
        """Forget a machine that has left."""
        self.active.pop(peer, None)

    def tick(self) -> None:
        """Send what each peer has room for. Acknowledgements make room, so this runs each poll."""
        self.deadline = math.inf
        for peer in list(self.active):
            feed = peer.feed
            if len(feed.changed) > _MOST_CHANGED:
                self._send_round(peer, math.inf)  # The link's budget bounds it from here.
                self._core.check_budget(peer)
            window = min(max(peer.link.rate * _SECONDS_QUEUED, _LEAST_QUEUED), _MOST_QUEUED)
            if feed.is_behind:
                self._pace(peer, window)
            while feed.uploads and peer.link.unsent(BACKGROUND) < window and not peer.ended:
                self._send_chunk(peer, min(int(window), _LARGEST_CHUNK))
            if peer.ended or not (feed.is_behind or feed.uploads):
                self.active.pop(peer, None)

    def _pace(self, peer: Peer, window: float) -> None:
        feed, link, now = peer.feed, peer.link, self._core.now
        feed.rounds = [end for end in feed.rounds if not link.has_delivered(end)]
        if len(feed.rounds) >= _ROUNDS_IN_FLIGHT:
            return
        if now >= feed.next_round:
            self._send_round(peer, window)
            feed.rounds.append(control_checkpoint(link))
            feed.next_round = now + _ROUND_INTERVAL
        if feed.is_behind:
            self.deadline = min(self.deadline, feed.next_round)

    def _send_round(self, peer: Peer, room: float) -> None:
        core, feed = self._core, peer.feed
        while feed.censuses:  # First, so that the peer has room for the deletions since.
            if table := core.variables.table(feed.censuses.pop()):
                peer.tell(table.census)
        updates = self._take_updates(feed, room)
        for start in range(0, len(updates), p.UPDATES_PER_NOTICE):
            peer.tell(p.Updates(core.roster.version, updates[start : start + p.UPDATES_PER_NOTICE]))

    def _take_updates(self, feed: Feed, room: float) -> list[p.Update]:
        table_of, pending = self._core.variables.table, self._core.seats.pending
        taken, updates = [], []
        for change in feed.changed:
            owner, key, on_demand = change
            if room <= 0:
                break
            if owner in pending:
                continue
            taken.append(change)
            table = table_of(owner)
            if update := table and table.update_for(key, on_demand=on_demand):
                updates.append(update)
                room -= _note(feed, update)
        if len(taken) == len(feed.changed):
            feed.changed.clear()  # Which, unlike deleting, gives the memory back.
        else:
            for change in taken:
                del feed.changed[change]
        return updates

    def _send_chunk(self, peer: Peer, size: int) -> None:
        uploads = peer.feed.uploads
        slot = next(iter(uploads))
        upload = uploads.pop(slot)
        entry, start = upload.entry, upload.offset
        if self._core.variables.table(slot[0]) is None:
            return
        upload.offset += size
        data, total = entry.encoded[start : upload.offset], len(entry.encoded)
        peer.tell(p.Chunk(*slot, entry.counter, entry.on_demand, total, start, data), BACKGROUND)
        if upload.offset < total:
            uploads[slot] = upload  # At the back, so that one huge value does not hold up the rest.
        elif upload.fetched_again:
            self.serve(peer, p.Fetch(*slot))


def control_checkpoint(link: Link) -> Checkpoint:
    """Mark what has been queued on the control channel, whatever else the link is busy with."""
    return {channel: end for channel, end in link.checkpoint().items() if channel == CONTROL}


def _note(feed: Feed, update: p.Update) -> int:
    """Record what an update means for the feed's large values, and return its size."""
    slot = (update.owner, update.key)
    if not isinstance(update.value, int):
        feed.uploads.pop(slot, None)
    elif update.on_demand:
        feed.offered.add(slot)
    return _COST_PER_UPDATE + (len(update.value) if isinstance(update.value, bytes) else 0)
