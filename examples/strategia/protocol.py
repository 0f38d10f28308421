"""The dialogue's messages, who may send which, and which are stale.

A player's questions get one answer each: an `Ack`, or a `Refusal`. Notices get none.
"""

from typing import Literal, get_args

from msgspec import Struct, structs

from anetpy import kit
from strategia.rules import Building, Jobs, Land, Place, Report, Standing

GAME = "strategia"
VOTE_SECONDS = 30


class Question(kit.Request, frozen=True, kw_only=True, tag=True):
    counter: int = 0


class Answer(kit.Reply, frozen=True, kw_only=True, tag=True):
    counter: int = 0


class Notice(Struct, frozen=True, kw_only=True, tag=True):
    counter: int = 0


class Refusal(Answer, frozen=True):
    reason: str


# fmt: off
class Open(Question, frozen=True):
    others: list[str]
class OpenAck(Answer, frozen=True):
    names: list[str]
class NoOpenAck(Refusal, frozen=True): ...

class Status(Question, frozen=True): ...
class StatusAck(Answer, frozen=True):
    report: Report
class NoStatusAck(Refusal, frozen=True): ...

class Field(Question, frozen=True):
    place: Place
class FieldAck(Answer, frozen=True):
    land: Land
class NoFieldAck(Refusal, frozen=True): ...

class Move(Question, frozen=True):
    start: Place
    end: Place
    soldiers: int
class MoveAck(Answer, frozen=True):
    land: Land
class NoMoveAck(Refusal, frozen=True): ...

class Work(Question, frozen=True):
    jobs: Jobs
class WorkAck(Answer, frozen=True): ...
class NoWorkAck(Refusal, frozen=True): ...

class Build(Question, frozen=True):
    place: Place
    building: Building
class BuildAck(Answer, frozen=True): ...
class NoBuildAck(Refusal, frozen=True): ...

class Pause(Question, frozen=True): ...
class PauseAck(Answer, frozen=True): ...
class NoPauseAck(Refusal, frozen=True): ...

class Resume(Question, frozen=True): ...
class ResumeAck(Answer, frozen=True): ...
class NoResumeAck(Refusal, frozen=True): ...

class End(Question, frozen=True): ...
class EndAck(Answer, frozen=True): ...
class NoEndAck(Refusal, frozen=True): ...
# fmt: on


class Ballot(Notice, frozen=True):
    """A player's answer to `EndAsk`, or to a `Paused` that has a vote."""

    vote: int
    yes: bool


class Quit(Notice, frozen=True):
    pass


class NewTurn(Notice, frozen=True):
    turn: int


class Paused(Notice, frozen=True):
    """From the kernel itself, or else `by` a player, and then put to a `vote`."""

    by: str | None = None
    vote: int | None = None


class Resumed(Notice, frozen=True):
    pass


class EndAsk(Notice, frozen=True):
    by: str
    vote: int


class Quitted(Notice, frozen=True):
    name: str


type Ending = Literal["decided", "agreed", "stopped", "abandoned"]


class Result(Struct, frozen=True):
    ending: Ending
    winner: str | None
    standings: list[Standing]


class QuitNow(Notice, frozen=True):
    result: Result


REFUSALS: dict[type[Question], type[Refusal]] = {
    Open: NoOpenAck,
    Status: NoStatusAck,
    Field: NoFieldAck,
    Move: NoMoveAck,
    Work: NoWorkAck,
    Build: NoBuildAck,
    Pause: NoPauseAck,
    Resume: NoResumeAck,
    End: NoEndAck,
}

# fmt: off
FromPlayer = (
    Open | Status | Field | Move | Work | Build | Pause | Resume | End | Ballot | Quit
)
ToPlayer = (
    OpenAck | StatusAck | FieldAck | MoveAck | WorkAck | BuildAck | PauseAck | ResumeAck | EndAck
    | NoOpenAck | NoStatusAck | NoFieldAck | NoMoveAck | NoWorkAck | NoBuildAck | NoPauseAck
    | NoResumeAck | NoEndAck | NewTurn | Paused | Resumed | EndAsk | Quitted | QuitNow
)
# fmt: on


class Inject(Notice, frozen=True):
    """From a debugger: the kernel is to take `message` as coming from a player."""

    name: str
    message: FromPlayer


class Trace(Notice, frozen=True):
    """To a debugger: a message between the kernel and a player, and what was odd about it."""

    name: str
    to_kernel: bool
    message: FromPlayer | ToPlayer
    remark: str | None = None


MESSAGES = [*get_args(FromPlayer), *get_args(ToPlayer), Inject, Trace]

type Numbered = Question | Answer | Notice


class Line:
    """One end of a dialogue. It numbers what goes out, and screens what comes in."""

    def __init__(self, says: object, hears: object) -> None:
        """Each is a message type, or a union of them."""
        self._says, self._hears = (get_args(kinds) or (kinds,) for kinds in (says, hears))
        self._sent = 0
        self._last: tuple[int, type | None] = (0, None)

    def number[SomeMessage: Numbered](self, message: SomeMessage) -> SomeMessage:
        if type(message) not in self._says:
            raise TypeError(f"{type(message).__name__} is not for this role to send")
        self._sent += 1
        return structs.replace(message, counter=self._sent)

    def objection(self, message: Numbered) -> str | None:
        """Say why a message is to be ignored, or take it as the latest."""
        if type(message) not in self._hears:
            return "not for that role to send"
        if message.counter < self._last[0] or (message.counter, type(message)) == self._last:
            return "stale"
        self._last = message.counter, type(message)
        return None
