"""The requests and pushes of greeting, listings, rooms and lobbies."""

from typing import Annotated

from msgspec import Meta

from anetpy import limits
from anetpy.lobby.envelope import Packed, Push, Request, Value
from anetpy.session.protocol import Count, Name, Secret, Text, Voucher

LARGEST_PAGE = 200
MOST_SERVERS = 64
MOST_NAMES = 128
LONGEST_CHAT = 500

type SessionId = Annotated[bytes, Meta(min_length=16, max_length=16)]
type Token = Annotated[bytes, Meta(max_length=512)]
type Headcount = Annotated[int, Meta(ge=0, le=limits.PLAYERS)]


# Greeting.


class Account(Value, frozen=True):
    """Who a server knows a client to be."""

    uid: Count
    name: Name


class Greeting(Packed):
    name: Name
    seen_at: Text
    """The client's address, as the server sees it."""
    signing_key: Secret
    account: Account | None
    users: Count
    games: Count
    cluster: Annotated[list[tuple[Text, Name]], Meta(max_length=MOST_SERVERS)]
    """The addresses and names of the servers that share this one's key and data."""
    others: Annotated[list[tuple[Text, Name]], Meta(max_length=MOST_SERVERS)]
    is_login_in_doubt: bool = False
    """The token could not be checked, and `LoginChanged` will follow."""


class Greet(Request[Greeting]):
    """A client's first call. It makes no other until this is answered."""

    login_token: Token = b""


class LoginChanged(Push):
    """The client's login has ended, or the token that it brought has turned out to be good."""

    account: Account | None


class SeenAt(Push):
    """The client's public address has changed, as when its NAT has given it another port."""

    address: Text


class Census(Packed):
    """The answer to a ping from outside any link, and with its defaults, the ping itself."""

    token: Annotated[bytes, Meta(max_length=8)]
    is_answer: bool = False
    name: Name = ""
    users: Count = 0
    games: Count = 0


# Listings.


class Offer(Packed):
    """What a host says of its session."""

    game: Name
    name: Name
    player_count: Headcount
    max_players: Headcount
    has_password: bool
    data: Annotated[bytes, Meta(max_length=limits.SESSION_DATA)]
    locked: bool
    listed: bool
    message_types: Annotated[bytes, Meta(max_length=32)]


class Listing(Packed):
    """An offer, with what the server adds."""

    id: SessionId
    code: Name
    key: Secret
    offer: Offer
    server: Text = ""
    """Where the host is, if that is another server of the cluster."""


class Page(Packed):
    listings: Annotated[list[Listing], Meta(max_length=LARGEST_PAGE)]
    next: Count | None
    total: Count


class ListSessions(Request[Page]):
    game: Name | None
    after: Count = 0
    limit: Annotated[int, Meta(ge=1, le=LARGEST_PAGE)] = LARGEST_PAGE


class Watch(Request[None]):
    """Start getting `Changes` for a game, or for all, in place of any other."""

    game: Name | None


class Unwatch(Request[None]):
    pass


class Changes(Push):
    listings: Annotated[list[Listing], Meta(max_length=LARGEST_PAGE)]
    gone: Annotated[list[SessionId], Meta(max_length=LARGEST_PAGE)]


class ListPlayers(Request[list[Name] | None]):
    """The answer is None if the host does not show them."""

    code: Name


# Rooms.


class Room(Packed):
    code: Name
    has_host: bool
    is_yours: bool
    """The offer was taken. It is not while another host of the session still answers."""
    host_server: Text
    """Where the host is, if that is another server of the cluster."""
    voucher: Voucher


class Enter(Request[Room]):
    """Be in a session's room, and with an offer, be its host."""

    room_pass: Secret
    offer: Offer | None = None
    names: Annotated[list[Name], Meta(max_length=MOST_NAMES)] | None = None


class HostMovedAway(Push):
    """The room's host is now on another server of the cluster; `Enter` tells which."""


class Door(Packed):
    listing: Listing
    voucher: Voucher


class Knock(Request[Door]):
    """Ask for a way to the host with this code, or with none, of any session that has room."""

    code: Name | None
    game: Name
    message_types: Annotated[bytes, Meta(max_length=32)]


# Lobbies.


class LobbyInfo(Value, frozen=True):
    """A permanent chat room."""

    game: Name
    name: Name
    member_count: Count
    max_members: Count


class LobbyMember(Value, frozen=True):
    """Someone in a lobby. With a `uid`, the name is that of the account."""

    id: Count
    name: Name
    uid: Count | None


class ListLobbies(Request[list[LobbyInfo]]):
    game: Name | None


class EnterLobby(Request[Annotated[list[LobbyMember], Meta(min_length=1)]]):
    """The answer ends with the caller."""

    game: Name
    lobby: Name
    player: Name


class LeaveLobby(Request[None]):
    pass


class Say(Request[None]):
    text: Annotated[str, Meta(max_length=LONGEST_CHAT)]


class Came(Push):
    member: LobbyMember


class Went(Push):
    id: Count


class Said(Push):
    id: Count
    text: Annotated[str, Meta(max_length=LONGEST_CHAT)]
