"""A game as its anet.inf describes it. Only that file ever says what runs."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct, json

from anetpy import limits
from anetpy.errors import AnetError, ConfigError
from anetpy.files import FilePath, read_ini
from anetpy.launch.foreign import ForeignMessages
from anetpy.node.opening import Entrance, Wanted
from anetpy.node.platform import REAL

if TYPE_CHECKING:
    from anetpy.discovery import SessionInfo
    from anetpy.node.session import Session

FILE_NAME = "anet.inf"
ENTRANCE = Entrance(lambda: REAL)

_FINGERPRINT = r"[0-9a-fA-F]{16}"
_IMPORT_PATH = r"[\w.]+:[\w.]+"
_PYTHON = r"python3?w?(\.exe)?"
_IMPORT_SECONDS = 60
_PRINT_FINGERPRINT = (
    "import pkgutil, sys; from anetpy.launch import fingerprint; "
    "print('', fingerprint(pkgutil.resolve_name(sys.argv[1])) or '-')"
)


class LaunchError(AnetError):
    """A game cannot be found or started."""

    session: Session | None = None
    """From `run`, if the game failed to start after the freeze: the session, thawed again."""


class Game(Struct, frozen=True, kw_only=True):
    """The [ActiveNet] section of an anet.inf."""

    path: Path
    name: str
    run: str
    session_type: str
    """What `host` and `join` call `game`."""
    arguments: tuple[str, ...] = ()
    new_console: bool = False
    version: tuple[int, int] | None = None
    platform: int | None = None
    language: int | None = None
    publisher: str = ""
    message_types: str = ""
    join_data: Any = None

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Read an anet.inf, or the one in a folder. Raises `ConfigError`."""
        file = locate(path)
        sections = read_ini(file, verbatim=["Cmdline", "JoinData"], own=["ActiveNet"])
        if (written := sections.get("activenet")) is None:
            raise ConfigError(f"{file}: has no [ActiveNet] section")
        fields: dict[str, Any] = {}
        for key, (name, parse, allowed) in _KEYS.items():
            if text := written.get(key.lower()):
                try:
                    fields[name] = parse(text)
                except ValueError, RecursionError:
                    raise ConfigError(
                        f"{file}: {key} must be {allowed}, not {text!r:.80}"
                    ) from None
            elif key in _REQUIRED:
                raise ConfigError(f"{file}: [ActiveNet] needs {key}=, which is {allowed}")
        return cls(path=file, **fields)

    @property
    def folder(self) -> Path:
        """Where the game runs."""
        return self.path.parent

    def command(self) -> list[str]:
        """Return the program and its arguments, or raise `LaunchError` if it cannot be run."""
        program = self.folder / self.run.replace("\\", "/")
        if not program.is_file():
            if re.fullmatch(_PYTHON, self.run, re.IGNORECASE):
                return [sys.executable, *self.arguments]
            cause = "is a folder, not the program in it" if program.is_dir() else "does not exist"
            raise LaunchError(f"{self.path}: Run names {program}, which {cause}")
        if program.suffix.lower() in (".py", ".pyw", ".pyz"):
            return [sys.executable, str(program), *self.arguments]
        if program.name.lower().rstrip(". ").endswith((".bat", ".cmd")):  # As Windows reads it.
            raise LaunchError(f"{self.path}: Run names a batch file, which would need a shell")
        if not os.access(program, os.X_OK):
            raise LaunchError(f"{self.path}: Run names {program}, which is not executable")
        return [str(program), *self.arguments]

    def host(self, name: str, **options: Any) -> Session:
        """Host a session that this game can take over. The options are those of `anetpy.host`."""
        return ENTRANCE.host(name, game=self.session_type, messages=self.messages(), **options)

    def join(self, where: str | SessionInfo | Wanted, **options: Any) -> Session:
        """Start joining one. The options are those of `anetpy.join`."""
        options = {"data": self.join_data} | options
        return ENTRANCE.join(where, game=self.session_type, messages=self.messages(), **options)

    def messages(self) -> ForeignMessages | None:
        """Return what a launcher passes to `host` or `join` as `messages`."""
        found = self.message_types
        if re.fullmatch(_IMPORT_PATH, found):
            found = fingerprint_of(found, self.folder)
        return ForeignMessages(found) if found else None


def fingerprint_of(import_path: str, folder: FilePath) -> str:
    """Import `module:NAME` in a process of its own, and return the fingerprint of those types."""
    import subprocess

    try:
        done = subprocess.run(
            [sys.executable, "-c", _PRINT_FINGERPRINT, import_path],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_IMPORT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LaunchError(f"importing {import_path} does not end; does it run the game?") from None
    # Importing may print, as pygame does.
    if found := re.search(rf" (?:({_FINGERPRINT})|-)\s*\Z", done.stdout):
        return found[1] or ""
    cause = done.stderr.strip().rpartition("\n")[2] or "importing it ended the program"
    raise LaunchError(f"cannot load the message types {import_path}: {cause}")


def locate(path: FilePath) -> Path:
    """Return the absolute path of an anet.inf, given it or its folder."""
    place = Path(os.path.abspath(path))
    if not place.is_dir():
        return place
    named = (each for each in sorted(place.iterdir()) if each.name.lower() == FILE_NAME)
    return next(named, place / FILE_NAME)


def _matching(pattern: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text, re.IGNORECASE):
            raise ValueError
        return text

    return parse


def _arguments(text: str) -> tuple[str, ...]:
    """Split as Windows does, on every platform: backslashes and apostrophes are plain text."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    return tuple(words)


def _version(text: str) -> tuple[int, int]:
    major, minor = map(int, re.split("[.,]", text))
    if not (0 <= major <= 255 and 0 <= minor <= 255):
        raise ValueError
    return major, minor


def _is_new_console(text: str) -> bool:
    return "new" in _matching("/?(new|old)console")(text).lower()


_REQUIRED = ("Name", "Run", "SessionType")
_KEYS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "Name": ("name", str, "the game's title"),
    "Run": ("run", str, "the program to start"),
    "SessionType": (
        "session_type",
        _matching(f".{{1,{limits.NAME}}}"),
        f"the game's name for `host` and `join`, of up to {limits.NAME} characters",
    ),
    "Cmdline": ("arguments", _arguments, "arguments whose double quotes come in pairs"),
    "ShellOpts": ("new_console", _is_new_console, "/NEWCONSOLE or /OLDCONSOLE"),
    "Version": ("version", _version, "major.minor, each from 0 to 255"),
    "Platform": ("platform", int, "a whole number"),
    "Language": ("language", int, "a whole number"),
    "Publisher": ("publisher", str, "the key that signs updates"),
    "Messages": (
        "message_types",
        _matching(f"{_FINGERPRINT}|{_IMPORT_PATH}"),
        "module:NAME, or what `anet fingerprint` prints",
    ),
    "JoinData": ("join_data", json.decode, "JSON, with no comment after it"),
}
