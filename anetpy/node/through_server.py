"""Opening things by way of a game server. Loaded only when a game first names one."""

import math
from typing import TYPE_CHECKING

from anetpy.discovery import SessionInfo
from anetpy.errors import InvalidArgument, NotPermitted, Problem, Reason, ServerError
from anetpy.lobby import addresses, relay
from anetpy.lobby.messages import LARGEST_PAGE, Door, Knock
from anetpy.lobby.watching import MOST_SESSIONS
from anetpy.node.connection import ServerConnection, Servers, standing_of
from anetpy.node.known_servers import parse
from anetpy.node.uplink import Standing, Uplink
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.lobby.calls import Call
    from anetpy.node.node import Node
    from anetpy.session.protocol import Hello

_ANY_PORT = "udp://:0"
_KNOCK_AGAIN_SECONDS = 0.5
_CLUSTER_LAG = 3.0


def attach(node: Node, server: Servers) -> None:
    """Give a session that has its drivers a server."""
    Uplink(node, standing_of(server))


def follow_host(node: Node) -> None:
    """Give a guest that was told of no server the one that its host is on."""
    Uplink(node, Standing([]))


def connect(node: Node, server: Servers) -> ServerConnection:
    """Make a connection of a node that will never be in a session."""
    with node.starting():
        connection = ServerConnection(node, _open(node, standing_of(server)))
        node.service()
    return connection


def _open(node: Node, standing: Standing) -> Uplink:
    node.add_driver(node.platform.driver_class("udp").listen(_ANY_PORT, node.waiter.wake))
    return Uplink(node, standing)


# Looking.


def discover(connection: ServerConnection, game: str | None, timeout: float) -> list[SessionInfo]:
    """Read every page, and close the connection."""
    patience = max(checks.seconds(timeout), connection._node.core.config.join_timeout)
    sessions: list[SessionInfo] = []
    after: int | None = 0
    try:
        connection.wait_connected()
        while after is not None and len(sessions) < MOST_SESSIONS:
            page = connection.list_sessions(game, after=after, limit=LARGEST_PAGE).result(patience)
            sessions += page.sessions
            after = page.next if page.sessions else None
    finally:
        connection.close(wait=False)
    return sessions


def list_players(node: Node, address: str, timeout: float) -> list[str]:
    """Ask the server in a session's address who is in it."""
    server, code = addresses.split_session_address(address)
    connection = connect(node, server)
    try:
        connection.wait_connected()
        patience = max(checks.seconds(timeout), node.core.config.join_timeout)
        names = connection.list_players(code).result(patience)
    finally:
        connection.close(wait=False)
    if names is None:
        raise NotPermitted(f"the game {code} shows its players only to those whom it has admitted")
    return names


# Joining.


def join(node: Node, hello: Hello, where: str | None, server: Servers | None) -> None:
    """Start joining a session's address, a code, or with None, any session."""
    if where is not None and "://" in where:
        host_server, code = addresses.split_session_address(where)
        standing = standing_of(host_server if server is None else server)
        standing.first = parse(host_server)
        node.errand = Knocking(node, _open(node, standing), hello, code)
    elif server is None:
        raise InvalidArgument("joining ANY needs a `server`")
    else:
        wanted = None if where is None else addresses.read_code(where)
        node.errand = Knocking(node, _open(node, standing_of(server)), hello, wanted)


class Knocking:
    """The errand that gets a server to open a way to a host, and then starts the handshake."""

    def __init__(self, node: Node, uplink: Uplink, hello: Hello, code: str | None) -> None:
        self._core, self._uplink, self._hello = node.core, uplink, hello
        self._knock = Knock(code, hello.game, hello.message_types)
        self._first_knock = math.inf
        self._is_done = False
        self.deadline = math.inf
        uplink.caller.on_connected.append(self._ask)

    def tick(self) -> bool:
        """Knock again if it is time, or give up if there is no server."""
        if failure := self._uplink.failure:
            self._give_up(failure)
        elif self._core.now >= self.deadline:
            self._ask()
        return self._is_done

    def _ask(self) -> None:
        self.deadline = math.inf
        if not self._is_done and self._uplink.caller.greeting:
            self._first_knock = min(self._first_knock, self._core.uptime)
            self._uplink.caller.chore(self._knock, self._take_answer)

    def _take_answer(self, call: Call[Door]) -> None:
        if call.error:
            self._wait_or_give_up(call.error)
        elif not (listing := call.result().listing).server:
            self._shake_hands(call.result())
        else:
            self._knock.code = listing.code
            self._wait_or_give_up(ServerError(Problem.BUSY, "the host's server cannot be reached"))
            self._uplink.move_within_cluster(listing.server)

    def _wait_or_give_up(self, error: ServerError) -> None:
        core, greeting = self._core, self._uplink.caller.greeting
        patience = 0.0
        if error.problem is Problem.BUSY:
            patience = core.config.join_timeout
        elif error.problem is Problem.NOT_FOUND and greeting and greeting.cluster:
            patience = _CLUSTER_LAG
        if core.uptime < self._first_knock + patience:
            self.deadline = core.now + _KNOCK_AGAIN_SECONDS
        else:
            self._give_up(error)

    def _give_up(self, error: ServerError) -> None:
        reasons = {
            Problem.NOT_FOUND: Reason.NOT_LISTED,
            Problem.WRONG_KEY: Reason.WRONG_HOST,
            Problem.FULL: Reason.FULL,
        }
        self._core.end(reasons.get(error.problem, Reason.NO_ANSWER), str(error))

    def _shake_hands(self, door: Door) -> None:
        core, listing = self._core, door.listing
        self._is_done, self._hello.voucher = True, door.voucher
        self._uplink.member.code = listing.code
        silence = f"the host of {listing.code} does not answer; it may have crashed"
        path = relay.path_to(listing.key)
        core.apply_at(path, self._hello, listing.key, core.config.join_timeout, silence)
