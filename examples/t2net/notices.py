"""What `Table.poll` reports. Names and texts come from users: never read them as markup."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from anetpy import Reason
from t2net.replay import Replay
from t2net.rules import Attacked, Knockout, Landed, LevelRose, Outcome, Special
from t2net.views import FieldView

__all__ = [
    "SPECIAL_NAMES",
    "Attacked",
    "Chat",
    "GameOver",
    "GameStarted",
    "Info",
    "Knockout",
    "Landed",
    "LevelRose",
    "Lost",
    "Notice",
    "Paused",
    "Result",
    "Scope",
    "Seated",
    "SeriesOver",
    "describe",
]

type Scope = Literal["all", "private", "team"]

SPECIAL_NAMES = {
    Special.ADD_LINE: "Add line",
    Special.BLOCK_CLEAR: "Block clear",
    Special.CLEAR_LINE: "Clear line",
    Special.GRAVITY: "Gravity",
    Special.NEW_FIELD: "New field",
    Special.BOMB: "Block bomb",
    Special.QUAKE: "Quake",
    Special.RANDOM_CLEAR: "Random clear",
    Special.SWAP: "Swap",
}


class Seated(Struct, frozen=True):
    """This machine has joined and caught up. Always first."""


class Lost(Struct, frozen=True):
    """The join was refused, or the connection is over."""

    reason: Reason
    detail: str


class Info(Struct, frozen=True):
    """A line from the table itself, for the chat."""

    text: str


class Chat(Struct, frozen=True):
    """A line from a player, or from a spectator, whose `number` is 0."""

    number: int
    name: str
    text: str
    scope: Scope = "all"
    emote: bool = False
    is_local: bool = False
    to: int = 0
    """Whom a private line is for."""


class GameStarted(Struct, frozen=True):
    index: int
    of: int


class Paused(Struct, frozen=True):
    paused: bool


class Result(Struct, frozen=True):
    """How a game ended: names from first to last, their lines, and the winning team's numbers."""

    ranking: tuple[str, ...]
    lines: dict[str, int]
    winners: tuple[int, ...]


class GameOver(Struct, frozen=True):
    """A game ended, or was stopped, with no `result`. `last` if no other is due to follow."""

    result: Result | None
    replay: Replay
    last: bool


class SeriesOver(Struct, frozen=True):
    """All the games that one start set off have been played, or called off."""


type Notice = Seated | Lost | Info | Chat | GameStarted | Paused | GameOver | SeriesOver | Outcome


def describe(notice: Notice, fields: Iterable[FieldView]) -> str | None:
    """Return a notice's line in the log of actions, if it has one."""
    names = {view.number: view.name for view in fields}

    def name(number: int) -> str:
        return names.get(number, f"Player {number}")

    match notice:
        case Attacked(0):
            return "Sudden death: every field rises"
        case Attacked(source, targets, None, lines):
            count = "1 line" if lines == 1 else f"{lines} lines"
            return f"{name(source)} adds {count} to {', '.join(map(name, targets))}"
        case Attacked(source, (target,), Special() as special):
            whom = "their own field" if target == source else name(target)
            return f"{name(source)} plays {SPECIAL_NAMES[special]} on {whom}"
        case Knockout(number):
            return f"{name(number)} is out"
        case LevelRose(level):
            return f"Level {level}"
    return None
