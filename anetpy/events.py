"""What `Session.poll` reports. Events are immutable and made for `match`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from anetpy.errors import Problem, Reason

if TYPE_CHECKING:
    from anetpy.session.handles import Delivery, Group, Player, Target


class Event(Struct, frozen=True):
    """The base of every event."""


class Joined(Event, frozen=True):
    """This machine is in the session. Always first, and followed by `PlayerJoined` for everyone."""


class SessionLost(Event, frozen=True):
    """The join was refused or the session is over. Always last."""

    reason: Reason
    detail: str


class SessionChanged(Event, frozen=True):
    """The host changed the name, player limit, user data or lock; see `Session.info`."""


class HostChanged(Event, frozen=True):
    """Another machine now hosts. `player` is its first player, if it has one."""

    player: Player | None


class PlayerJoined(Event, frozen=True):
    """A player entered, on this machine or another."""

    player: Player


class PlayerLeft(Event, frozen=True):
    """A player is gone. Nothing more comes from it."""

    player: Player
    reason: Reason
    detail: str


class PlayerChanged(Event, frozen=True):
    """A player's name or blob changed."""

    player: Player


class PlayerQuiet(Event, frozen=True):
    """A player's machine stopped answering, or answers again."""

    player: Player
    quiet: bool


class Message(Event, frozen=True):
    """Data from a player, or from `HOST` where the host has no player."""

    sender: Player
    data: Any
    to: Player | Group | Target
    channel: int
    delivery: Delivery


class BadMessage(Event, frozen=True):
    """A message that is none of the session's message types."""

    sender: Player
    error: str
    channel: int


class VarChanged(Event, frozen=True):
    """A variable was set, or deleted (`value` is None). `player` is None for `Session.vars`."""

    player: Player | None
    key: str | int
    value: Any


class GroupCreated(Event, frozen=True):
    """The host made a group."""

    group: Group


class GroupRemoved(Event, frozen=True):
    """The host removed a group."""

    group: Group


class MemberAdded(Event, frozen=True):
    """A player was put in a group."""

    group: Group
    player: Player


class MemberRemoved(Event, frozen=True):
    """A player was taken out of a group, or is about to leave the session."""

    group: Group
    player: Player


class Pong(Event, frozen=True):
    """The answer to `Session.ping`. `rtt` is None if none came within three seconds."""

    player: Player
    rtt: float | None
    loss: float


class LinkChanged(Event, frozen=True):
    """A link to another machine opened or closed. Reported after `Session.watch_links`."""

    machine: int
    address: str
    is_open: bool
    link_count: int


class Frozen(Event, frozen=True):
    """The end of `freeze(path, wait=False)`: the file is written, or `error` says why not."""

    path: str
    error: str | None


class ListEvent(Event, frozen=True):
    """The base of the events of a live list of sessions."""


class ServerEvent(Event, frozen=True):
    """The base of the events that concern a game server. A freeze does not keep them."""


class ServerConnected(ServerEvent, frozen=True):
    """A game server has answered: the first, the same one again, or another."""

    address: str


class ServerLost(ServerEvent, frozen=True):
    """The server is gone, or none can be reached. Attempts go on, and so does the session."""

    problem: Problem
    detail: str


class Published(ServerEvent, frozen=True):
    """The server has listed the session that this machine hosts, and `code` now joins it."""

    code: str
