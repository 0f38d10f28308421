"""A room for each session: who is in it, who hosts, and who has knocked.

A client is in one room at most. Showing the session's pass makes it a member. Any member may offer
to host, but a host that still answers keeps its place, so a guest cannot take over a listing.
"""

import math
from typing import TYPE_CHECKING

from msgspec import Struct

from anetpy import limits
from anetpy.errors import Problem, Reason, ServerError
from anetpy.lobby import messages as m
from anetpy.server.quotas import Bucket, Buckets
from anetpy.session.outside import session_id

if TYPE_CHECKING:
    from anetpy.server.clients import Client
    from anetpy.server.hub import Hub
    from anetpy.server.listings import Listings

_SWEEP_SECONDS = 1.0
_VACANT_SECONDS = 5.0  # A listing waits this long for the next host, so that it does not flicker.
_SILENT_HOST_SECONDS = 3.0  # Clients send something every two.
_VISIT_SECONDS = 30.0
_VISIT_BYTES = 256 * limits.KIB
_MOST_VISITORS = 256


class Room(Struct, eq=False):
    id: bytes
    members: dict[bytes, Seat] = {}
    """By label, as are the visitors."""
    visitors: dict[bytes, Seat] = {}
    host: Seat | None = None
    listing: m.Listing | None = None
    names: list[str] | None = None

    def is_hosted(self, now: float) -> bool:
        """Tell whether it has a host that answers."""
        return self.host is not None and self.host.client.link.silence(now) < _SILENT_HOST_SECONDS


class Seat(Struct, eq=False):
    """A client's place in a room."""

    client: Client
    room: Room
    quota: Bucket
    visit_ends: float = math.inf
    """Finite for a visitor, who may reach only the host."""


class Rooms:
    """The rooms of this server. Those of the rest of a cluster are only listings here."""

    def __init__(self, hub: Hub, listings: Listings) -> None:
        self._hub, self._listings = hub, listings
        self.rooms: dict[bytes, Room] = {}
        self.seats: dict[Client, Seat] = {}
        self._hosted_elsewhere: dict[bytes, bytes] = {}
        """The keys of the hosts that answer another server of the cluster, by session."""
        self._quotas: dict[Client, Bucket] = {}
        self._visits: dict[Seat, None] = {}
        self._vacancies: dict[Room, float] = {}
        self._knock_rate = hub.settings.knocks_per_second
        self._knocks = Buckets(self._knock_rate, max(1, 60 * self._knock_rate))
        hub.handle(m.Enter, self._enter)
        hub.handle(m.Knock, self._knock)
        hub.handle(m.ListPlayers, self._list_players)
        hub.on_gone.append(self._forget)
        hub.every(_SWEEP_SECONDS, self._sweep)

    # Members.

    def _enter(self, client: Client, request: m.Enter) -> m.Room:
        id, seat = session_id(request.room_pass), self.seats.get(client)
        if seat is None or seat.room.id != id or seat.visit_ends < math.inf:
            seat = self._seat_member(client, id)
        room = seat.room
        if request.offer and self._may_host(seat):
            self._publish(seat, request.offer, request.names)
        elif room.host is seat:
            self._vacate(room)
        listing = self._listings.get(id)
        return m.Room(
            code=listing.code if listing else "",
            has_host=room.listing is not None,
            is_yours=room.host is seat,
            host_server=listing.server if listing else "",
            voucher=self._hub.notary.vouch(client.account, client.key, id),
        )

    def _seat_member(self, client: Client, id: bytes) -> Seat:
        self._unseat(client)
        room = self.rooms.setdefault(id, Room(id))
        if len(room.members) >= limits.MACHINES or client.label in room.members:
            raise ServerError(Problem.FULL, "the session's room is full")
        # The quota stays with the client, or changing rooms would refill it.
        rate = self._hub.settings.relay_rate
        quota = self._quotas.setdefault(client, Bucket(rate, rate, self._hub.now))
        seat = room.members[client.label] = self.seats[client] = Seat(client, room, quota)
        return seat

    def _may_host(self, seat: Seat) -> bool:
        room, key = seat.room, seat.client.key
        if room.host is seat:
            return True
        if room.host:
            room.host.client.link.ping()
        return not room.is_hosted(self._hub.now) and self._hosted_elsewhere.get(room.id, key) == key

    def _publish(self, seat: Seat, offer: m.Offer, names: list[str] | None) -> None:
        room = seat.room
        room.host, room.names = seat, names
        room.listing = m.Listing(room.id, self._listings.code_for(room.id), seat.client.key, offer)
        self._vacancies.pop(room, None)
        self._listings.put(room.listing)

    def _vacate(self, room: Room) -> None:
        room.host = None
        self._vacancies[room] = self._hub.now + _VACANT_SECONDS

    def yield_to_cluster(self, hosts: dict[bytes, bytes]) -> None:
        """Give up the listings of sessions whose host answers another server, and not this one."""
        self._hosted_elsewhere = hosts
        for id in hosts.keys() & self.rooms.keys():
            room = self.rooms[id]
            if room.listing and not room.is_hosted(self._hub.now):
                room.host = None
                self._withdraw(room)
                for seat in room.members.values():
                    seat.client.push(m.HostMovedAway())

    # Visitors.

    def _knock(self, client: Client, knock: m.Knock) -> m.Door:
        listing = self._find(client, knock.code) if knock.code else self._choose(client, knock)
        if not listing.server:
            self._seat_visitor(client, self.rooms[listing.id])
        return m.Door(listing, self._hub.notary.vouch(client.account, client.key, listing.id))

    def _list_players(self, client: Client, request: m.ListPlayers) -> list[str] | None:
        room = self.rooms.get(self._find(client, request.code).id)
        return room.names if room else None

    def _count_knock(self, client: Client) -> None:
        if not self._knocks.take(client.ip, self._hub.now):
            raise ServerError(Problem.BUSY, "too many games were tried from this address; wait")

    def _find(self, client: Client, code: str) -> m.Listing:
        self._count_knock(client)
        if listing := self._listings.with_code(code):
            return listing
        raise ServerError(Problem.NOT_FOUND, f"no game has the code {code}; it may have ended")

    def _choose(self, client: Client, knock: m.Knock) -> m.Listing:
        """Return the open session that is nearest to full, so that games get to start."""
        self._count_knock(client)
        fitting = (
            (free, listing)
            for listing in self._listings.all(knock.game)
            if listing.offer.message_types == knock.message_types
            and not listing.offer.has_password
            and (free := self._free_places(listing)) > 0
        )
        if best := min(
            fitting, key=lambda pair: (not pair[1].offer.player_count, pair[0]), default=None
        ):
            return best[1]
        raise ServerError(Problem.NOT_FOUND, "no open game has room")

    def _free_places(self, listing: m.Listing) -> int:
        free = listing.offer.max_players - listing.offer.player_count
        if listing.server:
            return free if listing.id in self._hosted_elsewhere else 0
        room = self.rooms[listing.id]
        return free - len(room.visitors) if room.is_hosted(self._hub.now) else 0

    def _seat_visitor(self, client: Client, room: Room) -> None:
        if (seat := self.seats.get(client)) and seat.room is room:
            return
        if room.host is None or len(room.visitors) >= _MOST_VISITORS:
            raise ServerError(Problem.BUSY, "the game cannot be joined at the moment")
        if client.label in room.members or client.label in room.visitors:
            raise ServerError(Problem.TAKEN, "another machine in that game has this one's label")
        self._unseat(client)
        now = self._hub.now
        seat = Seat(client, room, Bucket(0, _VISIT_BYTES, now), now + _VISIT_SECONDS)
        room.visitors[client.label] = self.seats[client] = seat
        self._visits[seat] = None

    # Going.

    def _forget(self, client: Client, reason: Reason) -> None:
        self._unseat(client, is_returning=reason is Reason.RESTARTED)
        self._quotas.pop(client, None)

    def _unseat(self, client: Client, *, is_returning: bool = False) -> None:
        if (seat := self.seats.pop(client, None)) is None:
            return
        room = seat.room
        del (room.visitors if seat in self._visits else room.members)[client.label]
        self._visits.pop(seat, None)
        if room.host is seat:
            self._vacate(room)
        if not room.members and not (is_returning and room.listing):
            self._withdraw(room)

    def _withdraw(self, room: Room) -> None:
        self._vacancies.pop(room, None)
        if room.listing:
            room.listing = room.names = None
            self._listings.remove(room.id)
        if not (room.members or room.visitors):
            del self.rooms[room.id]

    def _sweep(self) -> None:
        now = self._hub.now
        for seat in [seat for seat in self._visits if seat.visit_ends <= now]:
            self._unseat(seat.client)
        for room in [room for room, ends in self._vacancies.items() if ends <= now]:
            self._withdraw(room)
