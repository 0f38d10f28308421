"""A server's sessions as a game sees them: a page at a time, or as a live list."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from anetpy.discovery import SessionFound, SessionGone, SessionInfo, SessionUpdated
from anetpy.lobby.messages import Changes, Listing, ListSessions, Page, Unwatch, Watch

if TYPE_CHECKING:
    from anetpy.lobby.addresses import ServerAddress
    from anetpy.lobby.calls import Call, Caller

MOST_SESSIONS = 50_000


class SessionPage(Struct, frozen=True):
    """Part of a server's list, oldest first."""

    sessions: list[SessionInfo]
    next: int | None
    """What to pass as `after` for the next page; None on the last."""
    total: int


def session_info(listing: Listing, server: ServerAddress) -> SessionInfo:
    """Return a listing with an address that joins it through a server."""
    offer = listing.offer
    return SessionInfo(
        name=offer.name,
        game=offer.game,
        address=server.of_session(listing.code),
        player_count=offer.player_count,
        max_players=offer.max_players,
        has_password=offer.has_password,
        id=listing.id,
        key=listing.key,
        data=offer.data,
        locked=offer.locked,
        code=listing.code,
    )


class LiveList:
    """On each link it subscribes, and then reads every page, to learn what it has missed."""

    def __init__(self, caller: Caller, server: Callable[[], ServerAddress]) -> None:
        self._caller, self._server = caller, server
        self._watch: Watch | None = None
        self._unconfirmed: set[bytes] = set()
        self.sessions: dict[bytes, SessionInfo] = {}
        caller.on_push(Changes, self._take_changes)
        caller.on_connected.append(self._subscribe)

    def watch(self, game: str | None) -> None:
        """Follow one game's sessions, or all."""
        self._watch = Watch(game)
        for id in [id for id, info in self.sessions.items() if game not in (None, info.game)]:
            self._remove(id)
        if self._caller.greeting:
            self._subscribe()

    def unwatch(self) -> None:
        """Stop, and empty the list."""
        self._watch = None
        self.sessions.clear()
        if self._caller.greeting:
            self._caller.chore(Unwatch(), lambda _: None)

    def _subscribe(self) -> None:
        if watch := self._watch:
            self._unconfirmed = set(self.sessions)
            self._caller.chore(watch, lambda _: None)
            self._read_on(watch, 0)

    def _read_on(self, watch: Watch, after: int) -> None:
        self._caller.chore(ListSessions(watch.game, after), partial(self._take_page, watch))

    def _take_page(self, watch: Watch, call: Call[Page]) -> None:
        if watch is not self._watch or call.error:
            return
        page = call.result()
        self._take_changes(Changes(page.listings, []))
        if page.next is None:
            self._take_changes(Changes([], list(self._unconfirmed)))
        else:
            self._read_on(watch, page.next)

    def _take_changes(self, changes: Changes) -> None:
        for id in changes.gone:
            self._remove(id)
        for listing in changes.listings:
            if self._watch and self._watch.game in (None, listing.offer.game):
                self._put(session_info(listing, self._server()))

    def _put(self, info: SessionInfo) -> None:
        self._unconfirmed.discard(info.id)
        old = self.sessions.get(info.id)
        if old != info and (old or len(self.sessions) < MOST_SESSIONS):
            self.sessions[info.id] = info
            self._caller.report(SessionUpdated(info) if old else SessionFound(info))

    def _remove(self, id: bytes) -> None:
        self._unconfirmed.discard(id)
        if info := self.sessions.pop(id, None):
            self._caller.report(SessionGone(info))
