"""The ways into a session. `anetpy` offers them on the real machine, the simulator on its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from anetpy import limits
from anetpy.config import Config
from anetpy.discovery import SessionInfo
from anetpy.errors import InvalidArgument, LimitExceeded
from anetpy.files import FilePath
from anetpy.node import browser, freezing
from anetpy.node.dialling import Dialling
from anetpy.node.node import Node
from anetpy.node.registry import complete_address
from anetpy.node.session import Session
from anetpy.session import checks, values
from anetpy.session import protocol as p
from anetpy.session.admission import Admit
from anetpy.session.codec import Codec

if TYPE_CHECKING:
    from anetpy.node.platform import Platform

MessageTypes: TypeAlias = Sequence[type[Struct]] | Codec | None

_LONGEST_PASSWORD = 1024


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
        config: Config | None = None,
        data: bytes = b"",
        guest_messages: bool = True,
    ) -> Session:
        """Start a session, and return at once.

        `at` is one address to listen on, or several. Only joiners that name the same `game`,
        `messages` and `password` get in, and then only if `admit` agrees. The session outlives
        this machine if `migrate` is true, as it is by default where there is a `player`. Without
        `guest_messages`, guests talk only to the host, and never learn each other's addresses.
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
            for address in [at] if isinstance(at, str) else at:
                scheme, url = complete_address(address, core.config.port)
                node.add_driver(node.platform.driver_class(scheme).listen(url, node.waiter.wake))
            charter = p.Charter(
                id=core.entropy(16),
                secret=core.entropy(32),
                migrate=bool(player is not None and guest_messages if migrate is None else migrate),
                guest_messages=bool(guest_messages),
                screened=admit is not None,
                local_only=all(driver.local_only for driver in node.drivers),
            )
            core.found(charter, description, player)
        return Session(node)

    def join(
        self,
        where: str | SessionInfo,
        *,
        game: str,
        player: str | None = None,
        password: str | None = None,
        data: object = None,
        messages: MessageTypes = None,
        config: Config | None = None,
        admit: Admit | None = None,
    ) -> Session:
        """Start joining a session, and return at once. `poll` gives `Joined` or `SessionLost`.

        `data` is bytes or plain data for the host's `admit`. This machine's own `admit` is used
        if it ever becomes the host.
        """
        node = self._node(game, password, admit, messages, config)
        core = node.core
        with node.starting():
            hello = p.Hello(game, core.codec.fingerprint, _player_name(player), _join_data(data))
            address, key = (
                (where.address, where.key) if isinstance(where, SessionInfo) else (where, b"")
            )
            scheme, url = complete_address(address, core.config.port)
            node.add_driver(node.platform.driver_class(scheme).dial(url, node.waiter.wake))
            node.errand = Dialling(node, hello, key or None)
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
        config: Config | None = None,
    ) -> list[SessionInfo]:
        """Spend `timeout` seconds looking for sessions on the local network, and list them."""
        return browser.discover(self._platform(), game, timeout, at, config)

    def browse(
        self,
        game: str | None = None,
        *,
        at: str | Sequence[str] | None = None,
        config: Config | None = None,
    ) -> browser.Browser:
        """Start a live list of the sessions on the local network, to poll from a game loop."""
        return browser.Browser(self._platform(), game, at, config)

    def list_players(
        self, where: str | SessionInfo, *, timeout: float = 1.0, config: Config | None = None
    ) -> list[str]:
        """Return the names of the players in a session, without joining it."""
        return browser.list_players(self._platform(), where, timeout, config)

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
            password = checks.text(password, "a password", _LONGEST_PASSWORD)
        platform = self._platform()
        node = Node(platform, config or platform.default_config(), game, codec)
        node.core.admit, node.core.endpoint.password = admit, password or None
        return node


def _player_name(player: str | None) -> str | None:
    return None if player is None else checks.text(player, "a player's name")


def _join_data(data: object) -> bytes:
    encoded, size = values.encode(data)
    if size > limits.JOIN_DATA:
        raise LimitExceeded(f"a joiner's data is limited to {limits.JOIN_DATA} bytes")
    return encoded
