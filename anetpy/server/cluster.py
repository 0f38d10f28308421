"""Shares the session list among the servers of a cluster, through their database.

Once a second each server stores a report of its own listings and reads the others'. Nothing else
is shared, so a server that dies leaves nothing to clean up: its report just goes stale.
"""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from anetpy.lobby import envelope
from anetpy.lobby.messages import Listing

if TYPE_CHECKING:
    from anetpy.server.hub import Hub
    from anetpy.server.listings import Listings
    from anetpy.server.rooms import Rooms

_log = logging.getLogger("anetpy.server")

_EXCHANGE_SECONDS = 1.0
STALE_SECONDS = 10.0

type _Shared = list[tuple[Listing, bool]]
"""Each listing, and whether its host answers."""


class Report(Struct, frozen=True):
    """One server's state, as the others see it."""

    id: bytes
    address: str
    name: str
    users: int
    games: int
    listings: bytes


type Exchange = Callable[[Report], Future[list[Report]]]
"""Stores this server's report, and returns the other servers' that are fresh."""


class Cluster:
    """Without an exchange, the server is on its own."""

    def __init__(
        self, hub: Hub, listings: Listings, rooms: Rooms, exchange: Exchange | None
    ) -> None:
        self._hub, self._listings, self._rooms = hub, listings, rooms
        self._is_exchanging = self._is_failing = False
        self._heard_at = hub.now
        self._encoded = b""
        self._decoded: dict[tuple[str, bytes], _Shared] = {}
        self._borrowed: set[bytes] = set()
        self._since: dict[tuple[str, bytes], float] = {}
        self.id = hub.platform.entropy(8)
        self.others: list[Report] = []
        if exchange:
            hub.every(_EXCHANGE_SECONDS, lambda: self._tick(exchange))

    def _tick(self, exchange: Exchange) -> None:
        if self.others and self._hub.now - self._heard_at > STALE_SECONDS:
            self._adopt([])
        if not self._is_exchanging:
            self._hub.spawn(self._exchange(exchange))

    async def _exchange(self, exchange: Exchange) -> None:
        self._is_exchanging = True
        try:
            others = await self._hub.wait(exchange(self._report()))
        except Exception as error:
            if not self._is_failing:
                _log.warning("the session list cannot be shared for now: %s", error)
            self._is_failing = True
        else:
            self._is_failing, self._heard_at = False, self._hub.now
            self._adopt(others)
        finally:
            self._is_exchanging = False

    def _report(self) -> Report:
        hub, rooms = self._hub, self._rooms.rooms.values()
        own = [(room.listing, room.is_hosted(hub.now)) for room in rooms if room.listing]
        if (encoded := envelope.encode(own)) != self._encoded:
            self._encoded = encoded
        return Report(
            self.id, hub.url, hub.settings.name, len(hub.clients), len(own), self._encoded
        )

    def _adopt(self, others: list[Report]) -> None:
        # A report with our own address is what this server left behind before it restarted.
        own_url = self._hub.url
        self.others = sorted((o for o in others if o.address != own_url), key=lambda o: o.address)
        self._hub.siblings = [(other.address, other.name) for other in self.others]
        self._decoded = {(o.address, o.listings): self._decode(o) for o in self.others}
        shared = [each for listings in self._decoded.values() for each in listings]
        self._rooms.yield_to_cluster({each.id: each.key for each, answers in shared if answers})
        theirs = self._newest(shared)
        for id in self._borrowed - theirs.keys():
            if not self._is_ours(id):
                self._listings.remove(id)
        for id, listing in theirs.items():
            if not self._is_ours(id):
                self._listings.put(listing)
        self._borrowed = set(theirs)

    def _newest(self, shared: _Shared) -> dict[bytes, Listing]:
        """Where two servers have a session, prefer a host that answers, and then the later one."""
        places = ((listing.server, listing.id) for listing, _ in shared)
        since = self._since = {place: self._since.get(place, self._hub.now) for place in places}
        ranked = sorted(shared, key=lambda each: (each[1], since[each[0].server, each[0].id]))
        return {listing.id: listing for listing, _ in ranked}

    def _is_ours(self, session: bytes) -> bool:
        room = self._rooms.rooms.get(session)
        return bool(room and room.listing)

    def _decode(self, report: Report) -> _Shared:
        if (known := self._decoded.get((report.address, report.listings))) is not None:
            return known
        try:
            shared: _Shared = envelope.decoder(_Shared)(report.listings)
        except envelope.MALFORMED:
            _log.warning("the listings of %s cannot be read", report.address)
            return []
        return [(structs.replace(each, server=report.address), answers) for each, answers in shared]
