"""The ways into a session. `anetpy` offers them on the real machine, the simulator on its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Final, overload

from msgspec import Struct

from anetpy import limits
from anetpy.config import Config
from anetpy.discovery import SessionInfo
from anetpy.errors import InvalidArgument
from anetpy.files import FilePath
from anetpy.node import browser, freezing
from anetpy.node.dialling import Dialling
from anetpy.node.node import Node
from anetpy.node.registry import complete_address, complete_addresses
from anetpy.node.session import Session
from anetpy.session import checks, values
from anetpy.session import protocol as p
from anetpy.session.admission import Admit
from anetpy.session.codec import Codec
from anetpy.session.outside import room_pass, session_id

if TYPE_CHECKING:
    from anetpy.node.connection import ServerConnection, Servers
    from anetpy.node.platform import Platform
    from anetpy.node.survey import ServerInfo, Survey

type MessageTypes = Sequence[type[Struct]] | Codec | None


class Wanted(Enum):
    """A session to join that is not named."""

    ANY = "any"

    def __repr__(self) -> str:
        return self.name


ANY: Final = Wanted.ANY
"""Whichever open session a game server chooses."""


class Entrance:
    """Opens sessions and browsers, each on the platform that `platform` then returns."""

    def __init__(self, platform: Callable[[], Platform]) -> None:
        self._platform = platform

    def host(
        self,
        name: str,
        *,
        game: str,
        player: str | None = None,
        at: str | Sequence[str] = "udp://",
        max_players: int = 16,
        password: str | None = None,
        admit: Admit | None = None,
        migrate: bool | None = None,
        messages: MessageTypes = None,
        server: Servers | None = None,
        config: Config | None = None,
        data: bytes = b"",
        guest_messages: bool = True,
        listed: bool = True,
    ) -> Session:
        """Start a session, and return at once.

        `at` is one address to listen on, or several. Only joiners that name the same `game`,
        `messages` and `password` get in, and then only if `admit` agrees. The session outlives
        this machine if `migrate` is true, as it is by default where there is a `player`. Without
        `guest_messages`, guests talk only to the host, and never learn each other's addresses.
        A `server` publishes the session: in its list, or if not `listed`, only by its code.
        """
        if migrate and not guest_messages:
            raise InvalidArgument("host migration needs guests to reach each other")
        node = self._node(game, password, admit, messages, config)
        core = node.core
        with node.starting():
            description = p.Description(
                checks.text(name, "a session's name"),
                checks.number(max_players, "max_players", 1, limits.PLAYERS),
                checks.binary(data, "a session's data", limits.SESSION_DATA),
                locked=False,
                players_per_machine=core.config.players_per_machine,
            )
            player = _player_name(player)
            for scheme, url in complete_addresses(at, core.config.port):
                node.add_driver(node.platform.driver_class(scheme).listen(url, node.waiter.wake))
            if server is not None:
                from anetpy.node import through_server

                through_server.attach(node, server)
            secret = core.entropy(32)
            charter = p.Charter(
                id=session_id(room_pass(secret)),
                secret=secret,
                migrate=bool(player is not None and guest_messages if migrate is None else migrate),
                guest_messages=bool(guest_messages),
                screened=admit is not None,
                local_only=all(driver.local_only for driver in node.drivers),
                listed=bool(listed),
            )
            core.found(charter, description, player)
        return Session(node)

    def join(
        self,
        where: str | SessionInfo | Wanted,
        *,
        game: str,
        player: str | None = None,
        password: str | None = None,
        data: object = None,
        messages: MessageTypes = None,
        config: Config | None = None,
        admit: Admit | None = None,
        server: Servers | None = None,
    ) -> Session:
        """Start joining a session, and return at once. `poll` gives `Joined` or `SessionLost`.

        `data` is bytes or plain data for the host's `admit`. This machine's own `admit` is used
        if it ever becomes the host. With a `server`, `where` may also be a code, or `ANY`.
        """
        node = self._node(game, password, admit, messages, config)
        core = node.core
        with node.starting():
            encoded = values.encode(data, "a joiner's data", limits.JOIN_DATA)
            hello = p.Hello(game, core.codec.fingerprint, _player_name(player), encoded)
            _set_out(node, hello, where, server)
            node.service()
        return Session(node)

    def thaw(
        self,
        path: FilePath,
        *,
        messages: MessageTypes = None,
        config: Config | None = None,
        admit: Admit | None = None,
    ) -> Session:
        """Carry on a session that `Session.freeze` wrote, and use up the file.

        The first events are `Joined` and a `PlayerJoined` for everyone, as after `join`.
        """
        frozen = freezing.read(path)
        node = self._node(frozen.core.game, None, admit, messages, config)
        with node.starting():
            freezing.thaw(node, frozen, path)
        return Session(node)

    def discover(
        self,
        game: str | None = None,
        *,
        timeout: float = 1.0,
        at: str | Sequence[str] | None = None,
        server: Servers | None = None,
        config: Config | None = None,
    ) -> list[SessionInfo]:
        """Spend `timeout` seconds looking for sessions on the local network, and list them.

        With a `server`, return its list instead, as soon as that has come, or raise `ServerError`.
        """
        if server is not None:
            from anetpy.node import through_server

            return through_server.discover(self.connect(server, config=config), game, timeout)
        return browser.discover(self._platform(), game, timeout, at, config)

    @overload
    def browse(
        self, game: str | None = None, *, server: Servers, config: Config | None = None
    ) -> ServerConnection: ...
    @overload
    def browse(
        self,
        game: str | None = None,
        *,
        at: str | Sequence[str] | None = None,
        config: Config | None = None,
    ) -> browser.Browser: ...
    def browse(
        self,
        game: str | None = None,
        *,
        at: str | Sequence[str] | None = None,
        server: Servers | None = None,
        config: Config | None = None,
    ) -> browser.Browser | ServerConnection:
        """Start a live list of the sessions on the local network, or a server's, to poll."""
        if server is not None:
            game = None if game is None else checks.text(game, "a game's name")
            connection = self.connect(server, config=config)
            connection.watch(game)
            return connection
        return browser.Browser(self._platform(), game, at, config)

    def list_players(
        self, where: str | SessionInfo, *, timeout: float = 1.0, config: Config | None = None
    ) -> list[str]:
        """Return the names of the players in a session, without joining it."""
        address = where.address if isinstance(where, SessionInfo) else where
        if _is_on_server(address):
            from anetpy.node import through_server

            node = self._node("", None, None, None, config)
            return through_server.list_players(node, address, timeout)
        return browser.list_players(self._platform(), where, timeout, config)

    def connect(self, server: Servers, *, config: Config | None = None) -> ServerConnection:
        """Start connecting to a game server, or to the first of several that answers."""
        from anetpy.node import through_server

        return through_server.connect(self._node("", None, None, None, config), server)

    def survey_servers(
        self,
        servers: str | Sequence[str] = (),
        *,
        bootserv: FilePath | None = "bootserv.txt",
        config: Config | None = None,
    ) -> Survey:
        """Start pinging `servers`, those in the `bootserv` file, and those that they told of."""
        from anetpy.node.survey import Survey

        return Survey(self._platform(), servers, bootserv, config)

    def list_servers(
        self,
        servers: str | Sequence[str] = (),
        *,
        bootserv: FilePath | None = "bootserv.txt",
        timeout: float = 1.0,
        config: Config | None = None,
    ) -> list[ServerInfo]:
        """Spend `timeout` seconds on `survey_servers`, and return the servers, best first."""
        with self.survey_servers(servers, bootserv=bootserv, config=config) as survey:
            return survey.poll(timeout)

    def forget_server(self, address: str) -> None:
        """Drop a server's remembered key, so that whichever it has now is accepted."""
        from anetpy.node import known_servers

        known_servers.KnownServers(self._platform()).forget(known_servers.parse(address).url)

    def _node(
        self,
        game: str,
        password: str | None,
        admit: Admit | None,
        messages: MessageTypes,
        config: Config | None,
    ) -> Node:
        if not (config is None or isinstance(config, Config)):
            raise InvalidArgument(f"config must be a Config, not {config!r}")
        if not (admit is None or callable(admit)):
            raise InvalidArgument(f"admit must be a function, not {admit!r}")
        game = checks.text(game, "a game's name")
        codec = messages if isinstance(messages, Codec) else Codec(messages)  # As a launcher's is.
        if password is not None:
            password = checks.text(password, "a password", limits.PASSWORD)
        platform = self._platform()
        node = Node(platform, config or platform.default_config(), game, codec)
        node.core.admit, node.core.endpoint.password = admit, password or None
        return node


def _set_out(
    node: Node, hello: p.Hello, where: str | SessionInfo | Wanted, server: Servers | None
) -> None:
    """Start on the way to a host: straight there, or through a server."""
    address, key = (where.address, where.key) if isinstance(where, SessionInfo) else (where, b"")
    if address is ANY or _is_on_server(address) or (server is not None and _is_code(address)):
        from anetpy.node import through_server

        through_server.join(node, hello, None if address is ANY else address, server)
        return
    scheme, url = complete_address(address, node.core.config.port)
    node.add_driver(node.platform.driver_class(scheme).dial(url, node.waiter.wake))
    node.errand = Dialling(node, hello, key or None)
    if server is not None:
        from anetpy.node import through_server

        through_server.attach(node, server)


def _is_on_server(address: object) -> bool:
    return isinstance(address, str) and address.strip().lower().startswith("anet://")


def _is_code(where: object) -> bool:
    return isinstance(where, str) and not ({".", ":"} & set(where) or where.strip() == "localhost")


def _player_name(player: str | None) -> str | None:
    return None if player is None else checks.text(player, "a player's name")
