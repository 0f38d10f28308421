"""The live list of sessions.

A browser asks in rounds, and counts silence in rounds too, so its own stalls expire nothing. A
session is listed once, under its id, at the first address that answered for it; another takes over
only when that one falls silent. The more a session has been missed before, the longer it is kept.
"""

from collections import deque
from collections.abc import Callable, Hashable

from msgspec import structs

from anetpy.discovery import wire
from anetpy.discovery.info import SessionFound, SessionGone, SessionInfo, SessionUpdated
from anetpy.events import Event

MOST_SESSIONS = 4096

_QUICK_ROUNDS = 8
_QUICK_INTERVAL = 0.1
_INTERVAL = 0.5
_OPEN_ROUNDS = 16
_ROUNDS_TO_SWITCH = 3
_ROUNDS_TO_EXPIRE = 10
_MOST_ROUNDS_TO_EXPIRE = 40
_RTT_SAMPLES = 5


class _Entry[Source: Hashable]:
    def __init__(self, source: Source, info: SessionInfo, answered: int) -> None:
        self.source = source
        self.info = info
        self.answered = answered
        self.longest_gap = 0
        self.rtts: deque[float] = deque(maxlen=_RTT_SAMPLES)

    def rounds_to_expire(self) -> int:
        return min(_ROUNDS_TO_EXPIRE + 5 * self.longest_gap, _MOST_ROUNDS_TO_EXPIRE)


class SessionList[Source: Hashable]:
    """Makes the queries and reads the answers. `describe` turns an answer's source into a URL."""

    def __init__(
        self, game: str | None, describe: Callable[[Source], str], entropy: Callable[[int], bytes]
    ) -> None:
        self.next_round_at = float("-inf")
        self._game = game
        self._describe = describe
        self._entropy = entropy
        self._round = 0
        self._open_rounds: dict[bytes, tuple[int, float]] = {}
        self._entries: dict[bytes, _Entry[Source]] = {}
        self._ids: dict[Source, bytes] = {}
        self._reported: dict[bytes, SessionInfo] = {}
        self._touched: dict[bytes, None] = {}

    @property
    def sessions(self) -> list[SessionInfo]:
        """In the order in which they were found."""
        return [entry.info for entry in self._entries.values()]

    def start_round(self, now: float) -> wire.AskSessions:
        """Expire the silent, and return the next query."""
        for entry in list(self._entries.values()):
            if self._round - entry.answered >= entry.rounds_to_expire():
                self._remove(entry)
        self._round += 1
        self.next_round_at = now + (_QUICK_INTERVAL if self._round < _QUICK_ROUNDS else _INTERVAL)
        token = self._entropy(8)
        self._open_rounds[token] = self._round, now
        if len(self._open_rounds) > _OPEN_ROUNDS:
            del self._open_rounds[next(iter(self._open_rounds))]
        return wire.AskSessions(token, self._game)

    def receive(self, source: Source, datagram: bytes, now: float) -> None:
        listing = wire.decode(datagram)
        if not isinstance(listing, wire.Listing) or listing.token not in self._open_rounds:
            return
        answered, asked_at = self._open_rounds[listing.token]
        if self._game in (None, listing.game) and (entry := self._entry(source, listing, answered)):
            entry.longest_gap = max(entry.longest_gap, answered - entry.answered - 1)
            entry.answered = answered
            entry.rtts.append(now - asked_at)
            # The least, because every sample includes the wait for both games to poll.
            entry.info = _info(listing, entry.info.address, min(entry.rtts))
            self._touched[listing.id] = None

    def _entry(self, source: Source, listing: wire.Listing, answered: int) -> _Entry[Source] | None:
        """Return the entry that this answer speaks for, unless it is stale or a second voice."""
        if here := self._entries.get(self._ids[source]) if source in self._ids else None:
            if answered < here.answered:
                return None
            if here.info.id == listing.id:
                return here
            self._remove(here)  # Another session is hosted at that address now.
        if elsewhere := self._entries.get(listing.id):
            if answered - elsewhere.answered < _ROUNDS_TO_SWITCH:
                return None
            del self._ids[elsewhere.source]
        elif len(self._entries) >= MOST_SESSIONS:
            return None
        # Rounds missed before the first answer hint at loss too, if it was there from the start.
        since = 0 if answered <= _QUICK_ROUNDS else answered
        entry = _Entry(source, _info(listing, self._describe(source), None), since)
        self._entries[listing.id], self._ids[source] = entry, listing.id
        return entry

    def _remove(self, entry: _Entry[Source]) -> None:
        session = entry.info.id
        del self._entries[session], self._ids[entry.source]
        if session in self._reported:
            self._touched[session] = None
        else:
            self._touched.pop(session, None)

    def changes(self) -> list[Event]:
        """Return how the list differs from when this was last called."""
        events: list[Event] = []
        for session in self._touched:
            entry, reported = self._entries.get(session), self._reported.get(session)
            if entry is None:
                events.append(SessionGone(self._reported.pop(session)))
            elif reported is None or _differs(reported, entry.info):
                self._reported[session] = entry.info
                events.append(SessionUpdated(entry.info) if reported else SessionFound(entry.info))
        self._touched.clear()
        return events


def _info(listing: wire.Listing, address: str, rtt: float | None) -> SessionInfo:
    described = structs.asdict(listing)
    del described["token"]
    return SessionInfo(address=address, rtt=rtt, **described)


def _differs(old: SessionInfo, new: SessionInfo) -> bool:
    """Whether a player would see a difference: a ping that merely wobbles is none."""
    before, after = old.rtt or 0.0, new.rtt or 0.0
    return abs(after - before) > max(0.02, before / 4) or structs.replace(old, rtt=new.rtt) != new
