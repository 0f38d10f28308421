"""Game networking for Python: encrypted sessions, players, groups and shared variables.

Start with `host` or `join`, and call `poll` on the session once a frame.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from anetpy.config import Conditions, Config
from anetpy.discovery import SessionFound, SessionGone, SessionInfo, SessionUpdated
from anetpy.errors import (
    AnetError,
    ConfigError,
    DriverError,
    FreezeError,
    InvalidArgument,
    JoinRefused,
    LimitExceeded,
    MessageTooLarge,
    NotJoined,
    NotPermitted,
    Problem,
    ReadOnlyValue,
    Reason,
    SendQueueFull,
    ServerError,
)
from anetpy.events import (
    BadMessage,
    Event,
    Frozen,
    GroupCreated,
    GroupRemoved,
    HostChanged,
    Joined,
    LinkChanged,
    MemberAdded,
    MemberRemoved,
    Message,
    PlayerChanged,
    PlayerJoined,
    PlayerLeft,
    PlayerQuiet,
    Pong,
    Published,
    ServerConnected,
    ServerEvent,
    ServerLost,
    SessionChanged,
    SessionLost,
    VarChanged,
)
from anetpy.node.browser import Browser
from anetpy.node.opening import ANY, Entrance
from anetpy.node.platform import REAL
from anetpy.node.registry import DriverInfo, list_drivers, list_ports
from anetpy.node.reports import Stats
from anetpy.node.session import Session
from anetpy.session.admission import JoinRequest
from anetpy.session.handles import ALL, HOST, Delivery, Group, Player, Target
from anetpy.session.vars_view import Vars

if TYPE_CHECKING:
    from anetpy.lobby.accounts import NewAccount
    from anetpy.lobby.calls import Call
    from anetpy.lobby.chatting import LobbyChat, LobbyEntered, LobbyLeft
    from anetpy.lobby.crashes import CrashReport
    from anetpy.lobby.messages import Account, LobbyInfo, LobbyMember
    from anetpy.lobby.scores import Score, Standing
    from anetpy.lobby.updates import Update
    from anetpy.lobby.watching import SessionPage
    from anetpy.node.connection import ServerCalls, ServerConnection
    from anetpy.node.crashes import CrashReports
    from anetpy.node.patches import Download, run_update
    from anetpy.node.survey import ServerInfo, Survey

# What only games with a server need loads on first use, to keep this import quick.
_ON_FIRST_USE = {
    "anetpy.lobby.accounts": ["NewAccount"],
    "anetpy.lobby.crashes": ["CrashReport"],
    "anetpy.lobby.scores": ["Score", "Standing"],
    "anetpy.lobby.updates": ["Update"],
    "anetpy.node.crashes": ["CrashReports"],
    "anetpy.node.patches": ["Download", "run_update"],
    "anetpy.lobby.calls": ["Call"],
    "anetpy.lobby.chatting": ["LobbyChat", "LobbyEntered", "LobbyLeft"],
    "anetpy.lobby.messages": ["Account", "LobbyInfo", "LobbyMember"],
    "anetpy.lobby.watching": ["SessionPage"],
    "anetpy.node.connection": ["ServerCalls", "ServerConnection"],
    "anetpy.node.survey": ["ServerInfo", "Survey"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _ON_FIRST_USE.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'anetpy' has no attribute {name!r}")


_entrance = Entrance(lambda: REAL)
host = _entrance.host
join = _entrance.join
thaw = _entrance.thaw
discover = _entrance.discover
browse = _entrance.browse
list_players = _entrance.list_players
connect = _entrance.connect
list_servers = _entrance.list_servers
survey_servers = _entrance.survey_servers
forget_server = _entrance.forget_server

__all__ = [
    "ALL",
    "ANY",
    "HOST",
    "Account",
    "AnetError",
    "BadMessage",
    "Browser",
    "Call",
    "Conditions",
    "Config",
    "ConfigError",
    "CrashReport",
    "CrashReports",
    "Delivery",
    "Download",
    "DriverError",
    "DriverInfo",
    "Event",
    "FreezeError",
    "Frozen",
    "Group",
    "GroupCreated",
    "GroupRemoved",
    "HostChanged",
    "InvalidArgument",
    "JoinRefused",
    "JoinRequest",
    "Joined",
    "LimitExceeded",
    "LinkChanged",
    "LobbyChat",
    "LobbyEntered",
    "LobbyInfo",
    "LobbyLeft",
    "LobbyMember",
    "MemberAdded",
    "MemberRemoved",
    "Message",
    "MessageTooLarge",
    "NewAccount",
    "NotJoined",
    "NotPermitted",
    "Player",
    "PlayerChanged",
    "PlayerJoined",
    "PlayerLeft",
    "PlayerQuiet",
    "Pong",
    "Problem",
    "Published",
    "ReadOnlyValue",
    "Reason",
    "Score",
    "SendQueueFull",
    "ServerCalls",
    "ServerConnected",
    "ServerConnection",
    "ServerError",
    "ServerEvent",
    "ServerInfo",
    "ServerLost",
    "Session",
    "SessionChanged",
    "SessionFound",
    "SessionGone",
    "SessionInfo",
    "SessionLost",
    "SessionPage",
    "SessionUpdated",
    "Standing",
    "Stats",
    "Survey",
    "Target",
    "Update",
    "VarChanged",
    "Vars",
    "browse",
    "connect",
    "discover",
    "forget_server",
    "host",
    "join",
    "list_drivers",
    "list_players",
    "list_ports",
    "list_servers",
    "run_update",
    "survey_servers",
    "thaw",
]
