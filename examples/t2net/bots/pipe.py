"""What T2net and a bot's process say to each other.

The process first sends `Loaded`, then one `Answered` for each request, in order. `Failed` can take
the place of either, and is its last word.
"""

from msgspec import Struct

from anetpy_games.child import Failed
from t2net.bots.interface import Action, BotInfo, Result, Setup, View


class Start(Struct, tag=True):
    setup: Setup


class Act(Struct, tag=True):
    view: View


class End(Struct, tag=True):
    result: Result


class Configure(Struct, tag=True):
    pass


class Loaded(Struct, tag=True):
    info: BotInfo


class Answered(Struct, tag=True):
    action: Action | None


type Request = Start | Act | End | Configure
type Reply = Loaded | Answered | Failed
