"""Everything that T2net sends. anetpy checks each message against these types as it arrives."""

from typing import Annotated, get_args

from msgspec import Meta, Struct

from anetpy import kit
from t2net.notices import Scope
from t2net.rules import MAX_PLAYERS, Play, Settings
from t2net.rules.plays import Number
from t2net.rules.settings import Seed
from t2net.views import Pose

NAME_LENGTH = 32
TEXT_LENGTH = 500
Name = Annotated[str, Meta(max_length=NAME_LENGTH)]
Text = Annotated[str, Meta(max_length=TEXT_LENGTH)]


def tidy(text: str, length: int) -> str:
    """Fit what a user typed into a message. A command line can hold bytes that are not text."""
    return text.strip().encode(errors="replace").decode()[:length]


class Wire(Struct, array_like=True):
    """Sent without field names, which would be most of each message."""


# Commands are LOCKSTEP: every machine applies them to its `State` in the same order.


class Sit(Wire):
    """Take a seat or, if the sender has one, change teams."""

    name: Name
    team: Name
    is_bot: bool
    is_back: bool = False


class Stand(Wire):
    away: Text | None = None


class Turn(Wire):
    """A play in the game with this serial number."""

    serial: int
    play: Play


class Configure(Wire):
    settings: Settings


class Start(Wire):
    seed: Seed


class NextGame(Wire):
    pass


class Pause(Wire):
    paused: bool


class Stop(Wire):
    pass


class ResetScores(Wire):
    pass


class GiveControl(Wire):
    machine: int | None


Control = Configure | Start | NextGame | Pause | Stop | ResetScores
Command = Sit | Stand | Turn | GiveControl | Control


# The rest changes no state, so it goes straight to the other machines.


class Say(Wire):
    """RELIABLE, and only to those who may read it."""

    text: Text
    scope: Scope = "all"
    emote: bool = False


class Hover(Wire):
    """LATEST: where the sending machine's pieces are now."""

    poses: Annotated[dict[Number, Pose], Meta(max_length=MAX_PLAYERS)]


CHAT_CHANNEL = 1
HOVER_CHANNEL = 2

MESSAGES = [*get_args(Command), Say, Hover, *kit.MESSAGES]
