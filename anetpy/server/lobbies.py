"""The permanent chat rooms that the settings name. Each server of a cluster has its own."""

from itertools import count
from typing import TYPE_CHECKING

from anetpy.errors import Problem, ServerError
from anetpy.lobby import envelope
from anetpy.lobby import messages as m
from anetpy.server.quotas import Buckets

if TYPE_CHECKING:
    from anetpy.server.clients import Client
    from anetpy.server.hub import Hub
    from anetpy.server.settings import Lobby

_LINES_PER_SECOND, _LINES_AT_ONCE = 2, 10


class Lobbies:
    """A client is in one at most. Coming and going count as lines, since everyone is told."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._ids = count(1)
        self._members: dict[tuple[str, str], dict[Client, m.LobbyMember]] = {}
        self._places: dict[Client, tuple[str, str]] = {}
        self._lines = Buckets(_LINES_PER_SECOND, _LINES_AT_ONCE)
        hub.handle(m.ListLobbies, lambda _, request: self.all(request.game))
        hub.handle(m.EnterLobby, self._enter)
        hub.handle(m.LeaveLobby, self._leave)
        hub.handle(m.Say, self._say)
        hub.on_gone.append(self._leave)

    def all(self, game: str | None = None) -> list[m.LobbyInfo]:
        """Describe one game's lobbies, or all."""
        return [
            m.LobbyInfo(lobby.game, lobby.name, self._headcount(lobby), lobby.max_members)
            for lobby in self._hub.settings.lobbies
            if game in (None, lobby.game)
        ]

    def _headcount(self, lobby: Lobby) -> int:
        return len(self._members.get((lobby.game, lobby.name), ()))

    def _enter(self, client: Client, request: m.EnterLobby) -> list[m.LobbyMember]:
        place = (request.game, request.lobby)
        lobby = next((each for each in self.all(request.game) if each.name == request.lobby), None)
        if lobby is None:
            raise ServerError(Problem.NOT_FOUND, f"there is no lobby called {request.lobby!r}")
        if lobby.member_count - (self._places.get(client) == place) >= lobby.max_members:
            raise ServerError(Problem.FULL, f"the lobby is limited to {lobby.max_members} members")
        account = client.account
        if not (account or request.player.strip()):
            raise ServerError(Problem.BAD_REQUEST, "give a player's name, or log in")
        self._count_line(client)
        self._leave(client, request)
        name, uid = (account.name, account.uid) if account else (request.player, None)
        member = m.LobbyMember(next(self._ids), name, uid)
        self._tell(place, m.Came(member))
        self._places[client] = place
        self._members.setdefault(place, {})[client] = member
        return list(self._members[place].values())

    def _leave(self, client: Client, _why: object) -> None:
        if place := self._places.pop(client, None):
            self._tell(place, m.Went(self._members[place].pop(client).id))

    def _say(self, client: Client, request: m.Say) -> None:
        if (place := self._places.get(client)) is None:
            raise ServerError(Problem.BAD_REQUEST, "enter a lobby first")
        self._count_line(client)
        self._tell(place, m.Said(self._members[place][client].id, request.text))

    def _count_line(self, client: Client) -> None:
        if not self._lines.take(client.key, self._hub.now):
            raise ServerError(Problem.BUSY, "too much was said at once; wait a moment")

    def _tell(self, place: tuple[str, str], push: envelope.Push) -> None:
        record = envelope.encode_push(push)
        for client in self._members.get(place, ()):
            client.send(envelope.MAIN, envelope.PUSH, record)
