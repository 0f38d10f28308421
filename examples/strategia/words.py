"""Between text and messages: what a person types, and what they are told."""

import re

from anetpy import kit
from strategia import protocol as p
from strategia.player import Seat
from strategia.rules import PRICES, Building, Forbidden, Jobs, Land, Place, Report

USAGE = {
    "move": "move a1 b1 [SOLDIERS]   march to the next field; all of them, unless you say",
    "field": "field b1                scout a field next to your land",
    "work": "work FARM MINE DRILL    share out your people, such as: work 2 2 2",
    "build": "build b1 BUILDING       "
    + ", ".join(f"{building.value} ({price} gold)" for building, price in PRICES.items()),
}
HELP = (
    "Take the other castles, or hold the most land and buildings after the last turn.",
    *USAGE.values(),
    "status   pause   resume   end (if all agree)   quit (at once)   yes   no",
)
_BARE: dict[str, p.FromPlayer] = {
    "status": p.Status(),
    "pause": p.Pause(),
    "resume": p.Resume(),
    "end": p.End(),
    "quit": p.Quit(),
}


def parse(line: str, vote: int | None, report: Report | None = None) -> p.FromPlayer:
    """Read a command that is not empty, or raise `Forbidden` with advice."""
    word, *rest = line.lower().replace(",", " ").split() or [""]
    verb = next((each for each in USAGE if each.startswith(word)), word)
    if verb in _BARE and not rest:
        return _BARE[verb]
    if verb in ("yes", "y", "no", "n") and not rest:
        if vote is None:
            raise Forbidden("nobody has asked you anything")
        return p.Ballot(vote, verb.startswith("y"))
    if verb not in USAGE:
        raise Forbidden("that is not a command; try help")
    try:
        return _order([verb, *rest], report)
    except ValueError, LookupError:
        raise Forbidden(f"write it as: {USAGE[verb]}") from None


def _order(words: list[str], report: Report | None) -> p.FromPlayer:
    match words:
        case ["move", start, end, soldiers]:
            return p.Move(_place(start), _place(end), _number(soldiers))
        case ["move", start, end] if report:
            return p.Move(_place(start), _place(end), report.lands[_place(start)].army or 0)
        case ["field", place]:
            return p.Field(_place(place))
        case ["work", farm, mine, drill]:
            return p.Work(Jobs(_number(farm), _number(mine), _number(drill)))
        case ["build", place, building]:
            return p.Build(_place(place), Building(building))
    raise ValueError(words)


def _place(word: str) -> Place:
    if not re.fullmatch(r"[a-z][0-9]", word):
        raise ValueError(word)
    return ord(word[0]) - ord("a"), int(word[1]) - 1


def _number(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", word):
        raise ValueError(word)
    return int(word)


def name_of(place: Place) -> str:
    return f"{chr(ord('a') + place[0])}{place[1] + 1}"


def describe(news: p.Notice | kit.Answered | kit.Unanswered, seat: Seat) -> str | None:
    """Return the line for what a player has heard, if it is worth one."""
    match news:
        case kit.Answered(_, question, answer):
            return _describe_answer(question, answer, seat.report)
        case kit.Unanswered(_, question, reason) if not seat.is_done:
            return f"The kernel did not answer your {type(question).__name__.lower()}: {reason}."
        case p.Paused(by, vote) if vote and vote == seat.vote:
            return f"{by} asks for a pause. Answer yes or no."
        case p.Paused(by):
            return "Asking the others for a pause." if by else "The kernel has paused the game."
        case p.EndAsk(by, vote) if vote == seat.vote:
            return f"{by} asks to end the game. Answer yes or no."
        case p.EndAsk():
            return "Asking the others to end the game."
        case p.Resumed():
            return "The game goes on."
        case p.Quitted(name):
            return f"{name} has quit, and is defeated."
    return None


def _describe_answer(question: kit.Request, answer: kit.Reply, report: Report | None) -> str | None:
    match question, answer:
        case p.Open(), p.OpenAck(names):
            return f"The game between {' and '.join(names)} begins. Type help for the commands."
        case _, p.Refusal(reason) if not isinstance(question, p.Open):
            return f"Refused: {reason}."
        case p.Field(place) | p.Move(_, place), p.FieldAck(land) | p.MoveAck(land) if report:
            return f"{name_of(place)}: {_describe_land(land, report)}."
        case p.Build(place, building), _:
            return f"A {building.value} stands at {name_of(place)}."
        case p.Work(), _:
            return "Your people get to work."
        case p.Pause(), _:
            return "Paused. Anyone can type resume."
    return None


def _describe_land(land: Land, report: Report) -> str:
    owners = dict(enumerate(f"{name}'s" for name in report.names)) | {report.seat: "your"}
    owner = "nobody's" if land.owner is None else owners.get(land.owner)
    return f"{owner} {(land.building or land.terrain).value}, with an army of {land.army}"


def describe_result(result: p.Result) -> list[str]:
    how = {
        "decided": "The game is over.",
        "agreed": "The game ends by agreement.",
        "stopped": "The kernel has stopped the game.",
        "abandoned": "Everyone has quit.",
    }
    return [
        f"{how[result.ending]} {result.winner or 'Nobody'} wins.",
        *(f"{each.score:4}  {each.name}{' (fallen)' * each.fallen}" for each in result.standings),
    ]
