"""The games that this user can launch by name.

Only the paths of their anet.inf files are stored, so a game that is updated needs no registering
again. A Python package can instead name the folder of its own under the entry point `anetpy.games`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json

from anetpy.errors import ConfigError
from anetpy.files import FilePath, read_text, write_atomically
from anetpy.launch.game import Game, LaunchError, locate

VERSION = 1


class _Stored(Struct):
    version: int
    games: list[str] = []


class Listing(Struct, frozen=True):
    """A known anet.inf: its `game`, or the `problem` that keeps it from being read."""

    path: Path
    game: Game | None
    problem: str | None


def register(path: FilePath) -> Game:
    """Remember an anet.inf, or the one in a folder. Doing so twice does no harm."""
    game = Game.read(path)
    game.command()
    with _editing() as paths:
        if str(game.path) not in paths:
            paths.append(str(game.path))
    return game


def unregister(name_or_path: FilePath) -> Path:
    """Forget a game, even one whose files are gone, and return the path of its anet.inf."""
    with _editing() as paths:
        place = locate(name_or_path)
        matches = [path for path in map(Path, paths) if place in (path, path.parent)]
        path = matches[0] if matches else _named(os.fspath(name_or_path), by_prefix=False).path
        if str(path) not in paths:
            raise LaunchError(f"{name_or_path} comes with a Python package, and goes with it")
        paths.remove(str(path))
    return path


def games() -> list[Listing]:
    """List the registered games, and then those that come with installed packages."""
    return [_listing(path) for path in dict.fromkeys([*map(Path, _load()), *_installed()])]


def find(name_or_path: FilePath) -> Game:
    """Return the game with a name that starts so, in any case; or the one at a path."""
    text = os.fspath(name_or_path)
    try:
        return _named(text, by_prefix=not os.path.exists(text))
    except LaunchError:
        if not os.path.exists(text):
            raise
    return Game.read(text)


def _named(name: str, *, by_prefix: bool) -> Game:
    known = [each.game for each in games() if each.game]
    wanted = name.casefold()
    matches = [game for game in known if game.name.casefold() == wanted]
    if by_prefix and wanted and not matches:
        matches = [game for game in known if game.name.casefold().startswith(wanted)]
    if not matches:
        raise LaunchError(f"no game is called {name!r}; `anet games` lists them")
    if len(matches) > 1:
        choices = " or ".join(f"{game.name} ({game.path})" for game in matches)
        raise LaunchError(f"{name!r} could be {choices}; give its path")
    return matches[0]


def _listing(path: Path) -> Listing:
    try:
        return Listing(path, Game.read(path), None)
    except ConfigError as error:
        return Listing(path, None, str(error))


def _installed() -> Iterator[Path]:
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    for entry in entry_points(group="anetpy.games"):
        with suppress(ImportError):
            spec = find_spec(entry.module)
            yield from map(locate, (spec and spec.submodule_search_locations) or ())


def _file() -> Path:
    from platformdirs import user_data_path

    return user_data_path("anetpy", appauthor=False) / "games.json"


def _load() -> list[str]:
    if not (file := _file()).exists():
        return []
    try:
        stored = json.decode(read_text(file), type=_Stored)
    except DecodeError as error:
        raise ConfigError(f"{file}: is damaged ({error}); mend it or delete it") from None
    if stored.version > VERSION:
        raise ConfigError(f"{file}: has format {stored.version}, from a newer anetpy")
    return stored.games


@contextmanager
def _editing() -> Iterator[list[str]]:
    from filelock import FileLock

    file = _file()
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock")):
        paths = _load()
        yield paths
        write_atomically(file, json.format(json.encode(_Stored(VERSION, paths))) + b"\n")
