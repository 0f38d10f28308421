"""What a word stands for: a number, one of the shell's variables, a player or a group."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import anetpy
from anetpy import Group, Player, Target
from anetpy.cli.gtest.language import Failed, Fatal, Key, Result, number_in
from anetpy.cli.gtest.state import Shell

NOBODY = 64001
"""Anet's id for no player or group."""

Recipient = Player | Group | Target

_SWITCHES = {"on": True, "1": True, "yes": True, "off": False, "0": False, "no": False}


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def _players(shell: Shell) -> list[Player]:
    return list(shell.current.players.values()) if shell.current else []


def _groups(shell: Shell) -> list[Group]:
    return list(shell.current.groups.values()) if shell.current else []


def _first_id(things: Iterable[Player | Group]) -> int:
    return next((each.id for each in things), NOBODY)


VARIABLES: dict[str, Callable[[Shell], int]] = {
    "n_sessions": lambda shell: len(shell.listed),
    "n_players": lambda shell: len(_players(shell)),
    "n_groups": lambda shell: len(_groups(shell)),
    "n_members": lambda shell: sum(len(group.members) for group in _groups(shell)[-1:]),
    "n_messages": lambda shell: shell.seen[anetpy.Message],
    "n_leaves": lambda shell: shell.seen[anetpy.PlayerLeft],
    "thisPlayer": lambda shell: _first_id(p for p in reversed(_players(shell)) if p.is_local),
    "anyPlayer": lambda shell: _first_id(p for p in _players(shell) if not p.is_local),
    "thisGroup": lambda shell: _first_id(reversed(_groups(shell))),
    "anyGroup": lambda shell: _first_id(_groups(shell)),
    "isHost": lambda shell: int(bool(shell.current and shell.current.is_host)),
    "theError": lambda shell: int(shell.error),
    "theVar": lambda shell: shell.settings["theVar"],
    "dwUser1": lambda shell: shell.settings["dwUser1"],
}


def variable_named(word: str) -> str | None:
    """Return a variable's name as it is spelt in `VARIABLES`."""
    return next((name for name in VARIABLES if name.lower() == word.lower()), None)


def _value(shell: Shell, word: str) -> int | None:
    name = variable_named(word)
    return VARIABLES[name](shell) if name else number_in(word)


def number(shell: Shell, word: str) -> int:
    """Return the value of a number or a variable."""
    if (value := _value(shell, word)) is None:
        octal = "; one that starts with 0 is octal" if word.startswith("0") else ""
        raise Fatal(f"{word[:80]!r} is neither a whole number nor a variable{octal}")
    return value


def _seconds(shell: Shell, word: str) -> float:
    try:
        value = float(number(shell, word) if "." not in word else word)
    except ValueError:
        value = -1
    if not 0 <= value < math.inf:
        raise Fatal(f"{word[:80]!r} is not a number of seconds")
    return value


def _switch(_: Shell, word: str) -> bool:
    if word.lower() not in _SWITCHES:
        raise Fatal(f"{word[:80]!r} is neither on nor off")
    return _SWITCHES[word.lower()]


def by_name[T: _Named](things: Iterable[T], word: str) -> T | None:
    """Return what has this name, or else the first whose name starts so, in any case."""
    wanted = word.casefold()
    starting = [each for each in things if each.name.casefold().startswith(wanted)]
    exact = [each for each in starting if each.name.casefold() == wanted]
    return next(iter(exact or starting), None)


def _pick[T: _Named](shell: Shell, things: Mapping[int, T], word: str, kind: str) -> T:
    number = _value(shell, word)
    found = things.get(number) if number is not None else None
    if (found := found or by_name(things.values(), word)) is None:
        raise Failed(f"there is no {kind} {word}", Result.EMPTY)
    return found


def _player(shell: Shell, word: str) -> Player:
    return _pick(shell, shell.session.players, word, "player")


def _group(shell: Shell, word: str) -> Group:
    return _pick(shell, shell.session.groups, word, "group")


def _recipient(shell: Shell, word: str) -> Recipient:
    if word.lower() in ("0", "all"):
        return anetpy.ALL
    names_group = any(group.name.casefold() == word.casefold() for group in _groups(shell))
    if names_group or variable_named(word) in ("thisGroup", "anyGroup"):
        return _group(shell, word)
    return _player(shell, word)


def _key(_: Shell, word: str) -> str | int:
    return word if (key := number_in(word)) is None else key


_CONVERTERS: dict[object, Callable[[Shell, str], object]] = {
    int: number,
    float: _seconds,
    bool: _switch,
    Key: _key,
    Player: _player,
    Group: _group,
    Recipient: _recipient,
}


def convert(shell: Shell, kind: Any, word: str) -> object:
    """Turn a word into the argument that a command's parameter of this type wants."""
    return _CONVERTERS[kind](shell, word) if kind in _CONVERTERS else word
