"""Reads an operator's ini file, and the lists of lobbies and servers that it names."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from anetpy import files, limits
from anetpy.errors import ConfigError, InvalidArgument
from anetpy.node.known_servers import parse
from anetpy.node.survey import read_bootserv
from anetpy.server.accounts import Policy
from anetpy.server.settings import Lobby, Settings
from anetpy.session import checks

_SWITCHES = dict.fromkeys(["1", "on", "yes", "true"], True)
_SWITCHES |= dict.fromkeys(["0", "off", "no", "false"], False)
_SHORTEST_TIMEOUT = 5  # An idle client is silent for two.
_COMMENT = r"^\s*(?:#|//)|;|\s#(?:\s|$)"
_LOBBY = re.compile(r"(\S+)\s+(?:-v=\d+\s+)?(?:-l=(\d{1,9})\s+)?(?:-v=\d+\s+)?([^-\s].*)")


def read(path: Path | None) -> tuple[Settings, Policy]:
    """Return the settings in a file, or the defaults if there is none."""
    if path is None:
        return Settings(), Policy()
    sections = files.read_ini(path)
    if unknown := sections.keys() - {"server", "accounts"}:
        raise ConfigError(f"{path}: settings go under [server] or [accounts], not [{min(unknown)}]")
    return (
        Settings(**_values(path, sections.get("server", {}), Settings())),
        Policy(**_values(path, sections.get("accounts", {}), Policy())),
    )


def _values(path: Path, section: dict[str, str], defaults: Struct) -> dict[str, Any]:
    known, values = structs.asdict(defaults), {}
    for key, text in section.items():
        if key not in known:
            raise ConfigError(f"{path}: {key} is not one of the settings {', '.join(known)}")
        try:
            values[key] = _value(path.parent, key, text, known[key]) if text else known[key]
        except InvalidArgument as error:
            raise ConfigError(f"{path}: {key}: {error}") from None
    return values


def _value(folder: Path, key: str, text: str, default: Any) -> object:
    match key, default:
        case "lobbies", _:
            return _read_lobbies(folder / text)
        case "other_servers", _:
            listed = read_bootserv(folder / text)
            return tuple((str(address), name[: limits.NAME]) for address, name in listed)
        case "name", _:
            return checks.text(text, "a server's name")
        case "public_address", _:
            return parse(text).url
        case "timeout", _ if _positive(text, float) < _SHORTEST_TIMEOUT:
            raise InvalidArgument(f"must be at least {_SHORTEST_TIMEOUT} seconds")
        case _, bool():
            if text.lower() not in _SWITCHES:
                raise InvalidArgument(f"must be on or off, not {text!r}")
            return _SWITCHES[text.lower()]
        case _, int() | float():
            return _positive(text, type(default))
    return text


def _positive(text: str, kind: type[float]) -> float:
    try:
        if 0 < (number := kind(text)) < 1 << 53:
            return number
    except ValueError:
        pass
    raise InvalidArgument(f"must be a {'whole ' * (kind is int)}number above 0, not {text!r}")


def _read_lobbies(path: Path) -> tuple[Lobby, ...]:
    lobbies = []
    for number, typed in enumerate(files.read_text(path).split("\n"), 1):
        if not (line := re.split(_COMMENT, typed)[0].strip()):
            continue
        match = _LOBBY.fullmatch(line)
        if match is None or max(len(match[1]), len(match[3])) > limits.NAME:
            expected = f"GAME [-l=MOST] NAME, with names of up to {limits.NAME} characters"
            raise ConfigError(f"{path}, line {number}: expected {expected}")
        game, most, name = match.groups()
        lobbies.append(Lobby(game, name, int(most)) if most else Lobby(game, name))
    return tuple(lobbies)
