"""What is known of a session from outside, and the events of a live list of sessions."""

from msgspec import Struct

from anetpy.events import ListEvent


class SessionInfo(Struct, frozen=True, kw_only=True):
    """A session's description. Pass it to `join`. Its texts are whatever the host chose."""

    name: str
    game: str
    address: str = ""
    player_count: int = 0
    max_players: int = 0
    has_password: bool = False
    rtt: float | None = None
    id: bytes = b""
    """Names the session for its whole life, whoever hosts it."""
    key: bytes = b""
    """The host's public key, which `join` checks."""
    data: bytes = b""
    """Up to 256 bytes of the game's own, such as the name of the map."""
    locked: bool = False
    code: str = ""
    """What joins it on its game server, if it has one."""


class SessionFound(ListEvent, frozen=True):
    """A session entered the list."""

    info: SessionInfo


class SessionUpdated(ListEvent, frozen=True):
    """A listed session's description, host or ping changed."""

    info: SessionInfo


class SessionGone(ListEvent, frozen=True):
    """A session left the list: it closed, was locked or stopped answering."""

    info: SessionInfo
