"""How a line is cut into words, and how a function becomes a command.

A command's parameters are its usage: each word is converted to its parameter's type, and one of
type `Text` takes the rest of the line.
"""

import inspect
import re
from collections.abc import Callable
from enum import IntEnum
from types import NoneType
from typing import Any, NewType, get_args, get_type_hints

from anetpy.errors import AnetError

Text = NewType("Text", str)
Key = NewType("Key", str)
"""Names a player's variable: a number if it reads as one."""

_WORD = re.compile(r'["“]([^"“”]*)["”](?!\S)|\S+')  # Some editors curl quotes as they are typed.
_COMMENT_MARKS = ("#", ";", "//")
_NUMBER = re.compile(r"[-+]?(?:(0x[0-9a-f]{1,16})|(0[0-7]{0,22})|([1-9][0-9]{0,19}))", re.I)


class Status(IntEnum):
    """The shell's exit statuses."""

    SUCCESS = 0
    USAGE = 1
    DRIVER_FAILURE = 2
    FAILED_ASSERTION = 3


class Result(IntEnum):
    """The values of `theError`, which are Anet's."""

    OK = 0
    EMPTY = 2
    FULL = 3
    BAD = 5
    ALREADY = 7
    HOST_NOT_RESPONDING = 16
    CLOSED = 18
    ACCESS = 31
    NOT_YET = 32


class Failed(AnetError):
    """A command did not work. A script carries on, and can look at `theError`."""

    def __init__(self, message: str, result: Result = Result.BAD) -> None:
        super().__init__(message)
        self.result = result


class Fatal(Exception):
    """Something that ends a script. At the prompt it is only printed."""

    def __init__(self, message: str, status: Status = Status.USAGE) -> None:
        super().__init__(message)
        self.status = status


class Quit(Exception):
    """Ends the shell."""

    def __init__(self, status: int = Status.SUCCESS) -> None:
        super().__init__(status)
        self.status = status


def split(line: str) -> list[re.Match[str]]:
    """Return a line's words, up to any comment."""
    words: list[re.Match[str]] = []
    for word in _WORD.finditer(line):
        if word[0] == "#" or (word[0].startswith(_COMMENT_MARKS) and not words):
            break
        words.append(word)
    return words


def comment_hint(line: str) -> str:
    """Return advice for a line that was refused, if it seems to end in a comment."""
    has_remark = any(mark in word[0] for word in split(line) for mark in "#;")
    return "; a comment starts with a # that stands alone" * has_remark


def number_in(word: str) -> int | None:
    """Read a decimal, hexadecimal or octal number, written as in C."""
    found = _NUMBER.fullmatch(word)
    return int(word, 16 if found[1] else 8 if found[2] else 10) if found else None


class Command:
    """A function whose first parameter is the shell."""

    def __init__(self, name: str, function: Callable[..., None], *, sets_error: bool) -> None:
        self.name, self.function, self.sets_error = name, function, sets_error
        self.summary = (function.__doc__ or "").partition("\n")[0]
        self._parameters = list(inspect.signature(function).parameters.values())[1:]

    @property
    def usage(self) -> str:
        words = [self.name]
        for each in self._parameters:
            word = "on/off" if each.annotation in (bool, "bool") else each.name.upper()
            words.append(word if each.default is each.empty else f"[{word}]")
        return " ".join(words)

    def types(self) -> list[Any]:
        """Return the type that each word is converted to."""
        hints = get_type_hints(self.function)
        return [_without_none(hints[each.name]) for each in self._parameters]

    def arguments(self, words: list[re.Match[str]]) -> list[tuple[Any, str]]:
        """Pair the words after the command's own with their types, or raise `Fatal`."""
        types = self.types()
        texts = [word[0] if word[1] is None else word[1] for word in words]
        if len(words) > len(types) > 0 and types[-1] is Text:
            last = len(types) - 1
            texts[last:] = [words[0].string[words[last].start() : words[-1].end()]]
        required = sum(each.default is each.empty for each in self._parameters)
        if not required <= len(texts) <= len(types):
            raise Fatal(f"usage: {self.usage}")
        return list(zip(types, texts, strict=False))


def _without_none(hint: Any) -> Any:
    choices = get_args(hint)
    return choices[0] if NoneType in choices else hint


class Commands(list[Command]):
    """Commands in the order in which a prefix picks them. Call it to decorate one more."""

    def __call__[Function: Callable[..., None]](
        self, name: str | None = None, *, sets_error: bool = True
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self.append(Command(name or function.__name__, function, sets_error=sets_error))
            return function

        return add

    def find(self, word: str) -> Command:
        """Return the command with this name, or else the first that starts with it."""
        wanted = word.lower().removeprefix("/")
        starting = [each for each in self if wanted and each.name.lower().startswith(wanted)]
        if not starting:
            raise Fatal(f"unknown command {word[:80]!r}; `help` lists them")
        return next((each for each in starting if each.name.lower() == wanted), starting[0])
