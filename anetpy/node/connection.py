"""What a game does with a server: over a connection of its own, or over a session's link."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from anetpy.discovery import SessionInfo
from anetpy.errors import InvalidArgument, Problem, Reason, ServerError
from anetpy.lobby import messages as m
from anetpy.lobby.addresses import read_code
from anetpy.lobby.calls import Call
from anetpy.lobby.envelope import Request
from anetpy.lobby.watching import SessionPage, session_info
from anetpy.node.account_calls import AccountCalls
from anetpy.node.known_servers import parse
from anetpy.node.session import Session
from anetpy.node.survey import ServerInfo
from anetpy.node.upkeep_calls import UpkeepCalls
from anetpy.node.uplink import Standing, Uplink
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.events import Event
    from anetpy.node.node import Node


class ServerCalls(AccountCalls, UpkeepCalls):
    """A game server. No method waits: each returns a `Call`, which polling brings to an end."""

    def __init__(self, node: Node, uplink: Uplink) -> None:
        self._node, self._uplink = node, uplink

    def __repr__(self) -> str:
        state = "connected to" if self.is_connected else "not connected to"
        return f"<{type(self).__name__} {state} {self._uplink.target.url or 'a server'}>"

    @property
    def is_connected(self) -> bool:
        """Whether a server has answered, and still does."""
        return self._uplink.caller.greeting is not None

    @property
    def address(self) -> str:
        """The present server's address, with its key; empty while there is none."""
        return str(self._uplink.target) if self.is_connected else ""

    @property
    def info(self) -> ServerInfo | None:
        """The present server, with its counts as they were on connecting."""
        with self._node.lock:
            greeting, link = self._uplink.caller.greeting, self._uplink.link
            if greeting is None or link is None:
                return None
            return ServerInfo(
                self.address, greeting.name, link.rtt, link.loss, greeting.users, greeting.games
            )

    @property
    def account(self) -> m.Account | None:
        """Who is logged in."""
        login = self._uplink.caller.login
        return login.account if login else None

    def call[Result](self, request: Request[Result]) -> Call[Result]:
        """Make any request that the server has a service for."""
        with self._node.acting():
            return self._uplink.caller.ask(request)

    def wait_connected(self, timeout: float | None = None) -> None:
        """Wait for a server, or raise `ServerError` once each has been tried or time is up."""
        uplink = self._uplink
        uplink.wait_until(self._has_tried, checks.seconds(timeout))
        if self._node.is_released:
            raise ServerError(Problem.CLOSED, "the connection to the server is closed")
        if not self.is_connected:
            raise uplink.failure or ServerError(Problem.NO_ANSWER, "no server has answered yet")

    def _has_tried(self) -> bool:
        return self.is_connected or self._uplink.failure is not None

    # Sessions.

    def list_sessions(
        self, game: str | None = None, *, after: int = 0, limit: int = 100
    ) -> Call[SessionPage]:
        """Ask for a page of the list. Sessions that come or go meanwhile do not shift the rest."""
        request = m.ListSessions(
            _game(game),
            checks.number(after, "after", 0, 1 << 62),
            checks.number(limit, "limit", 1, m.LARGEST_PAGE),
        )
        with self._node.lock:
            return self.call(request).then(self._as_page)

    def _as_page(self, page: m.Page) -> SessionPage:
        sessions = [session_info(listing, self._uplink.target) for listing in page.listings]
        return SessionPage(sessions, page.next, page.total)

    def list_players(self, session: str | SessionInfo) -> Call[list[str] | None]:
        """Ask who is in a session, given it or its code. None means that its host won't say."""
        code = session.code if isinstance(session, SessionInfo) else checks.text(session, "a code")
        return self.call(m.ListPlayers(read_code(code)))

    def watch(self, game: str | None = None) -> None:
        """Keep `sessions` up to date, with `SessionFound`, `SessionUpdated` and `SessionGone`."""
        with self._node.acting():
            self._uplink.sessions.watch(_game(game))

    def unwatch(self) -> None:
        """Undo `watch`."""
        with self._node.acting():
            self._uplink.sessions.unwatch()

    @property
    def sessions(self) -> list[SessionInfo]:
        """The watched sessions, oldest first."""
        with self._node.lock:
            return list(self._uplink.sessions.sessions.values())

    # Lobbies.

    def lobbies(self, game: str | None = None) -> Call[list[m.LobbyInfo]]:
        """Ask for the server's permanent chat rooms."""
        return self.call(m.ListLobbies(_game(game)))

    def enter_lobby(self, lobby: m.LobbyInfo, player: str = "") -> Call[m.LobbyMember]:
        """Enter a lobby, leaving any other. Whoever is logged in goes by the account's name."""
        if not isinstance(lobby, m.LobbyInfo):
            raise InvalidArgument(f"expected one of the server's `lobbies`, not {lobby!r}")
        request = m.EnterLobby(lobby.game, lobby.name, checks.text(player, "a player's name"))
        with self._node.acting():
            return self._uplink.chat.enter(request)

    def leave_lobby(self) -> Call[None]:
        """Be in no lobby."""
        with self._node.acting():
            return self._uplink.chat.leave()

    def say(self, text: str) -> Call[None]:
        """Say something in the lobby. Every member, this one too, gets a `LobbyChat`."""
        return self.call(m.Say(checks.text(text, "a line of chat", m.LONGEST_CHAT)))

    @property
    def lobby_members(self) -> list[m.LobbyMember]:
        """Who is in the lobby."""
        with self._node.lock:
            return list(self._uplink.chat.members.values())


class ServerConnection(ServerCalls):
    """A connection to a game server, from `connect`. Poll it as you would a session.

    It reconnects by itself, to any of its servers or their cluster's, until it is closed.
    """

    def __init__(self, node: Node, uplink: Uplink) -> None:
        super().__init__(node, uplink)
        self._polled = Session(node)
        uplink.speaks_unjoined = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        """True until `close`."""
        return not self._node.is_released

    def poll(self, timeout: float | None = 0) -> list[Event]:
        """Do the connection's work, and return what has happened, waiting up to `timeout`."""
        return self._polled.poll(timeout)

    def close(self, *, wait: bool = True) -> None:
        """Disconnect. With `wait`, unanswered calls first get `Config.close_timeout` to end."""
        node = self._node
        if wait:
            node.wait_until(self._is_settled, node.core.config.close_timeout)
        with node.lock:
            node.core.end(Reason.LEFT, "")
            node.core.events.clear()
            node.service()

    def _is_settled(self) -> bool:
        return not self._uplink.is_busy or self._uplink.failure is not None


type Servers = str | ServerInfo | Sequence[str | ServerInfo] | ServerCalls
"""An address, several, or a connection whose servers and login are taken over."""


def standing_of(server: Servers) -> Standing:
    """Read a `server` argument."""
    if isinstance(server, ServerCalls):
        with server._node.lock:
            return server._uplink.standing
    several = server if isinstance(server, Sequence) and not isinstance(server, str) else [server]
    if not several:
        raise InvalidArgument("no server was given, and anetpy has none of its own")
    return Standing(
        [parse(each.address if isinstance(each, ServerInfo) else each) for each in several]
    )


def _game(game: str | None) -> str | None:
    return None if game is None else checks.text(game, "a game's name")
