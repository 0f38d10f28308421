"""Reads what was typed into the chat: a line to say, or a command."""

import re

from msgspec import Struct

from anetpy.kit.votes import Needs
from t2net.table.messages import TEXT_LENGTH, Say, tidy

TEAM = 9
TOPICS: dict[str, Needs] = {"pause": "all", "resume": "all", "stop": "all"}

HELP = (
    "A  Add line: a line with holes rises from the bottom",
    "B  Block clear: special blocks turn into plain ones",
    "C  Clear line: the bottom line goes",
    "G  Gravity: blocks fall into the holes under them",
    "N  New field: every block goes",
    "O  Block bomb: each O on the field scatters its neighbours",
    "Q  Quake: the lines shift left and right",
    "R  Random clear: ten cells are emptied",
    "S  Swap: two fields change places",
    ":3 text speaks to player 3 alone, and :9 text to your team",
    "/me text acts; /away text leaves your seat, and /away comes back",
    "/vote pause, resume or stop asks the players, who answer /yes or /no",
    r"\b bold, \i italic, \u underline; colours: \r \g \B \y \t \p, or \R \G \Y \T \P",
)


class Speak(Struct, frozen=True):
    say: Say
    to: int = 0


class Away(Struct, frozen=True):
    note: str


class Propose(Struct, frozen=True):
    topic: str


class Answer(Struct, frozen=True):
    yes: bool


class Reply(Struct, frozen=True):
    """Lines for the typist alone."""

    lines: tuple[str, ...]


type Typed = Speak | Away | Propose | Answer | Reply


def parse(typed: str) -> Typed:
    text = tidy(typed, TEXT_LENGTH)
    word, rest = _first_word(text)
    if addressed := re.fullmatch(r":([1-9])\s*(.*)", text, re.DOTALL):
        return _speak(addressed[2], int(addressed[1]))
    match word, rest.lower():
        case ("help", "") | ("/help", _):
            return Reply(HELP)
        case "/away", _:
            return Away(rest)
        case "/vote", topic:
            return Propose(topic) if topic in TOPICS else Reply(("Vote on pause, resume or stop.",))
        case "/yes" | "/no", _:
            return Answer(word == "/yes")
    return _speak(text, 0)


def _speak(text: str, to: int) -> Typed:
    word, rest = _first_word(text)
    text = rest if word == "/me" else text
    if not text:
        return Reply(())
    say = Say(text, "team" if to == TEAM else "private" if to else "all", emote=word == "/me")
    return Speak(say, 0 if to == TEAM else to)


def _first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = *text.split(maxsplit=1), "", ""
    return word.lower(), rest
