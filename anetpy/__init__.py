"""Game networking for Python: encrypted sessions, players, groups and shared variables.

Start with `host` or `join`, and call `poll` on the session once a frame.
"""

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
    ReadOnlyValue,
    Reason,
    SendQueueFull,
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
    SessionChanged,
    SessionLost,
    VarChanged,
)
from anetpy.node.browser import Browser
from anetpy.node.opening import Entrance
from anetpy.node.platform import REAL
from anetpy.node.registry import DriverInfo, list_drivers, list_ports
from anetpy.node.reports import Stats
from anetpy.node.session import Session
from anetpy.session.admission import JoinRequest
from anetpy.session.handles import ALL, HOST, Delivery, Group, Player, Target
from anetpy.session.vars_view import Vars

_entrance = Entrance(lambda: REAL)
host = _entrance.host
join = _entrance.join
thaw = _entrance.thaw
discover = _entrance.discover
browse = _entrance.browse
list_players = _entrance.list_players

__all__ = [
    "ALL",
    "HOST",
    "AnetError",
    "BadMessage",
    "Browser",
    "Conditions",
    "Config",
    "ConfigError",
    "Delivery",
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
    "MemberAdded",
    "MemberRemoved",
    "Message",
    "MessageTooLarge",
    "NotJoined",
    "NotPermitted",
    "Player",
    "PlayerChanged",
    "PlayerJoined",
    "PlayerLeft",
    "PlayerQuiet",
    "Pong",
    "ReadOnlyValue",
    "Reason",
    "SendQueueFull",
    "Session",
    "SessionChanged",
    "SessionFound",
    "SessionGone",
    "SessionInfo",
    "SessionLost",
    "SessionUpdated",
    "Stats",
    "Target",
    "VarChanged",
    "Vars",
    "browse",
    "discover",
    "host",
    "join",
    "list_drivers",
    "list_players",
    "list_ports",
    "thaw",
]
