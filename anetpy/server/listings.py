"""The list of sessions: its codes and its pages.

Each listing is encoded once, when it changes, and a page is those bytes joined. A page's cursor is
the serial number of its last listing, so what comes and goes meanwhile shifts nothing.
"""

from bisect import bisect_right
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from msgspec import Raw, Struct

from anetpy.lobby import envelope
from anetpy.lobby import messages as m
from anetpy.lobby.addresses import SHORTEST_CODE, longest_code
from anetpy.server.watchers import Watchers

if TYPE_CHECKING:
    from anetpy.server.clients import Client
    from anetpy.server.hub import Hub

_serial = attrgetter("serial")


class _Entry(Struct):
    serial: int
    listing: m.Listing
    encoded: Raw


def is_shown(listing: m.Listing) -> bool:
    """Tell whether a session is in the list, and not only to be found by its code."""
    return listing.offer.listed and not listing.offer.locked


class Listings:
    """Every session with a host on this server or its cluster. The shelf of None has all games."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._serials = count(1)
        self._listings: dict[bytes, m.Listing] = {}
        self._codes: dict[str, bytes] = {}
        self._shown: dict[bytes, _Entry] = {}
        self._shelves: dict[str | None, list[_Entry]] = {}
        self._watchers = Watchers(hub, self._changes)
        hub.handle(m.ListSessions, self._page)

    def all(self, game: str | None = None) -> list[m.Listing]:
        """Return the sessions that are shown, oldest first."""
        return [entry.listing for entry in self._shelves.get(game, ())]

    def get(self, session: bytes) -> m.Listing | None:
        """Return a session's listing, shown or not."""
        return self._listings.get(session)

    def with_code(self, code: str) -> m.Listing | None:
        """Return the listing that has a code."""
        return self._listings.get(self._codes.get(code, b""))

    def code_for(self, session: bytes) -> str:
        """Return a session's code: the one that it has, or the shortest that is free."""
        if listing := self._listings.get(session):
            return listing.code
        longest = longest_code(session)
        codes = (longest[:length] for length in range(SHORTEST_CODE, len(longest)))
        return next((code for code in codes if code not in self._codes), longest)

    def put(self, listing: m.Listing) -> None:
        """Add or change a listing."""
        old = self._listings.get(listing.id)
        if old == listing:
            return
        if old and (old.code, old.offer.game) != (listing.code, listing.offer.game):
            self.remove(listing.id)
        self._listings[listing.id] = listing
        self._codes.setdefault(listing.code, listing.id)
        if is_shown(listing):
            self._show(listing)
        else:
            self._hide(listing.id)

    def remove(self, session: bytes) -> None:
        """Drop a listing, if there is one."""
        if listing := self._listings.pop(session, None):
            if self._codes.get(listing.code) == session:
                del self._codes[listing.code]
            self._hide(session)

    def _show(self, listing: m.Listing) -> None:
        encoded = Raw(envelope.encode(listing))
        if entry := self._shown.get(listing.id):
            entry.listing, entry.encoded = listing, encoded
        else:
            entry = self._shown[listing.id] = _Entry(next(self._serials), listing, encoded)
            for game in (None, listing.offer.game):
                self._shelves.setdefault(game, []).append(entry)
        self._note_change(listing)

    def _hide(self, session: bytes) -> None:
        if entry := self._shown.pop(session, None):
            for game in (None, entry.listing.offer.game):
                shelf = self._shelves[game]
                del shelf[bisect_right(shelf, entry.serial, key=_serial) - 1]
                if not shelf:
                    del self._shelves[game]
            self._note_change(entry.listing)

    def _note_change(self, listing: m.Listing) -> None:
        self._hub.games = len(self._shown)
        self._watchers.note_change(listing)

    def _page(self, client: Client, request: m.ListSessions) -> m.Page:
        shelf = self._shelves.get(request.game, [])
        start = bisect_right(shelf, request.after, key=_serial)
        entries = shelf[start : start + request.limit]
        after = entries[-1].serial if start + request.limit < len(shelf) else None
        return m.Page(_encoded(entries), after, len(shelf))

    def _changes(self, ids: list[bytes]) -> m.Changes:
        shown = [self._shown[id] for id in ids if id in self._shown]
        return m.Changes(_encoded(shown), [id for id in ids if id not in self._shown])


def _encoded(entries: list[_Entry]) -> list[Any]:
    return [entry.encoded for entry in entries]
