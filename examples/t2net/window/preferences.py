"""Everything that the window remembers, kept as versioned JSON in the user's config folder.

A setting that the file lacks takes its default. A file that cannot be read is never overwritten:
the next save moves it aside first.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import platformdirs
from msgspec import Meta, Struct, field

from anetpy import ConfigError
from anetpy.driver import DEFAULT_PORT
from anetpy.files import read_text, write_atomically
from t2net.rules import MAX_PLAYERS, Settings
from t2net.table.messages import NAME_LENGTH, TEXT_LENGTH

VERSION = 1
HUMANS = ("first player", "second player")
"""How the line-up names the two people at the keyboard. Its other entries are bots."""

Name = Annotated[str, Meta(max_length=NAME_LENGTH)]
Percent = Annotated[int, Meta(ge=0, le=100)]
FontSize = Annotated[int, Meta(ge=10, le=28)]
Share = Annotated[int, Meta(ge=10, le=50)]
Side = Literal["left", "bottom"]
Bindings = dict[str, str]
"""Key names, as SDL spells them, by command."""


def default_keys() -> tuple[Bindings, Bindings]:
    first = {
        "left": "Left",
        "right": "Right",
        "down": "Down",
        "drop": "Space",
        "rotate right": "Up",
        "rotate left": "Z",
        "chat": "Return",
        "oneself": "0",
        "discard": "Backspace",
        "opponent 1": "X",
        "opponent 2": "C",
        "friend 1": "V",
        **{f"player {number}": str(number) for number in range(1, MAX_PLAYERS + 1)},
    }
    second = {
        "left": "A",
        "right": "D",
        "down": "S",
        "drop": "E",
        "rotate right": "W",
        "rotate left": "Q",
        "oneself": "R",
        "discard": "T",
        "opponent 1": "F",
        "opponent 2": "G",
        "friend 1": "B",
    }
    return first, second


class Connection(Struct, kw_only=True):
    """What was last typed to get into a game. Passwords are not kept."""

    port: Annotated[int, Meta(ge=0, le=65535)] = DEFAULT_PORT
    welcome: Annotated[str, Meta(max_length=TEXT_LENGTH)] = ""
    give_control: bool = False
    address: str = ""
    line: Literal["serial", "modem"] = "serial"
    device: str = ""
    baud: Annotated[int, Meta(ge=9600, le=921_600)] = 57600
    phone: str = ""
    server: str = ""
    account: Annotated[str, Meta(max_length=64)] = ""


class Route(Struct, frozen=True):
    """A way into a game, which Quick connect takes again."""

    role: Literal["host", "join", "watch"]
    address: str
    has_password: bool = False
    server: str = ""
    """The game server that it goes through, if any."""


class Repeat(Struct, kw_only=True):
    delay_ms: Annotated[int, Meta(ge=0, le=500)] = 150
    interval_ms: Annotated[int, Meta(ge=0, le=200)] = 30
    down_ms: Annotated[int, Meta(ge=0, le=200)] = 30


class Audio(Struct, kw_only=True):
    dialogs: bool = True
    game: bool = True
    music: bool = True
    single_start: bool = False
    volume: Percent = 70


class Look(Struct, kw_only=True):
    theme: str = "Midnight"
    """The name of a theme, or the path of a .t2t file."""
    pieces: Literal["coloured blocks", "one bitmap", "plain colours"] = "coloured blocks"
    letters: Literal["bitmap", "font"] = "bitmap"
    grid: bool = True
    ghost: bool = True
    effects: bool = True
    next_piece: bool = True
    lines: bool = True
    header: bool = True
    field_buttons: bool = True


class Panels(Struct, kw_only=True):
    chat: bool = True
    teams: bool = True
    actions: bool = True
    network: bool = False
    close_teams_in_game: bool = False
    actions_in_chat: bool = False
    auto_private: bool = False
    remote_styles: bool = True
    chat_font: str = ""
    chat_size: FontSize = 14
    actions_font: str = ""
    actions_size: FontSize = 13


class Tiling(Struct, kw_only=True):
    chat_side: Side = "left"
    chat_percent: Share = 23
    actions_side: Side = "left"
    actions_percent: Share = 23
    automatic: bool = True
    fixed: bool = False
    local_percent: Annotated[int, Meta(ge=20, le=80)] = 40
    """With `fixed`, the share of the width that local fields get."""
    cell_ratio: Annotated[int, Meta(ge=50, le=200)] = 100
    shrink_local: bool = False
    drop_headers: bool = False
    drop_headers_at: Annotated[int, Meta(ge=1, le=MAX_PLAYERS)] = 5


class Preferences(Struct, kw_only=True):
    version: int = VERSION
    names: tuple[Name, Name] = ("", "")
    teams: tuple[Name, Name] = ("", "")
    lineup: Annotated[list[str], Meta(max_length=MAX_PLAYERS)] = field(
        default_factory=lambda: [HUMANS[0]]
    )
    keys: tuple[Bindings, Bindings] = field(default_factory=default_keys)
    repeat: Repeat = field(default_factory=Repeat)
    game: Settings = field(default_factory=Settings)
    connection: Connection = field(default_factory=Connection)
    quick: Route | None = None
    audio: Audio = field(default_factory=Audio)
    look: Look = field(default_factory=Look)
    panels: Panels = field(default_factory=Panels)
    tiling: Tiling = field(default_factory=Tiling)
    bot_folder: str = ""
    save_replays: bool = True
    size: tuple[Annotated[int, Meta(ge=1, le=16384)], Annotated[int, Meta(ge=1, le=16384)]] = (
        1280,
        720,
    )

    @property
    def bots(self) -> Path:
        """The folder where the user's own bots are looked for."""
        return Path(os.path.expanduser(self.bot_folder)) if self.bot_folder else folder() / "bots"


class _Stamp(Struct):
    version: int = VERSION


def folder() -> Path:
    return platformdirs.user_config_path("t2net", appauthor=False)


def path() -> Path:
    return folder() / "preferences.json"


def read() -> Preferences:
    """Return the saved preferences, or the defaults if there are none. Raises `ConfigError`."""
    if not path().exists():
        return Preferences()
    text = read_text(path())
    try:
        if msgspec.json.decode(text, type=_Stamp, strict=False).version > VERSION:
            raise ConfigError(f"{path()}: was saved by a newer T2net")
        return msgspec.json.decode(text, type=Preferences, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ConfigError(f"{path()}: {error}") from error


def load() -> Preferences:
    """Like `read`, with the defaults in place of an unreadable file."""
    with suppress(ConfigError):
        return read()
    return Preferences()


def save(preferences: Preferences) -> None:
    """Write the preferences. Raises `ConfigError`."""
    try:
        folder().mkdir(parents=True, exist_ok=True)
        _set_aside_if_unreadable()
    except OSError as error:
        raise ConfigError(f"{path()}: cannot be written: {error.strerror}") from error
    write_atomically(path(), msgspec.json.format(msgspec.json.encode(preferences)) + b"\n")


def _set_aside_if_unreadable() -> None:
    try:
        read()
    except ConfigError:
        path().rename(path().with_suffix(f".{path().stat().st_mtime_ns}.bak"))
