"""The reader of `.t2t` theme files.

File names are relative to the theme's folder, in any letter case, with either slash and with
wildcards. Whatever a theme leaves out comes from the default theme; whatever it gets wrong does
too, and is listed in `Theme.problems`.
"""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct

from anetpy import ConfigError
from anetpy.files import read_ini
from t2net.window import preferences

Colour = tuple[int, int, int]
Files = tuple[Path, ...]
"""Everything that one name matched; one is picked at random."""

BUILT_IN = Path(__file__).parent / "themes"
DEFAULT = BUILT_IN / "Midnight.t2t"
MAX_TEAM_BITMAPS = 64
# Or a name such as */../*/../* would match ever more folders, and ../*/*/* search the disk.
_MOST_PARTS, _MOST_FOLDERS = 12, 16
BITMAPS = ("background", "score", "invent", "game", "pieces", "blocks", "blockletters", "letters")
SOUNDS = (
    *("gamestart", "gameover", "gamewon", "piecedown", "pieceinplace", "bonus", "lines"),
    *("ok", "cancel", "chat", "midi"),
)
COLOURS = {"text": ("score", "text1", "text2", "letter"), "window": ("panel", "ink", "accent")}
CHANNELS = ("red", "green", "blue")


class Theme(Struct, frozen=True, kw_only=True):
    bitmaps: dict[str, Files] = {}
    wells: tuple[Files, ...] = ()
    """The field's bitmap for each team, used in rotation."""
    grid_width: int = 1
    grid_type: int = 0
    grid_colours: tuple[Colour, ...] = ((0, 0, 0),)
    """One for each of `wells`."""
    colours: dict[str, Colour] = {}
    sounds: dict[str, Files] = {}
    problems: tuple[str, ...] = ()


def installed() -> dict[str, Path]:
    """Return the built-in themes and those in the user's themes folder, by name."""
    folders = (BUILT_IN, preferences.folder() / "themes")
    files = (file for folder in folders for file in sorted(folder.rglob("*.[tT]2[tT]")))
    return {file.stem: file for file in files}


def default() -> Theme:
    return _Reader(DEFAULT, Theme()).theme()


def load(name_or_path: str) -> Theme:
    """Read a theme. One that cannot be read at all gives the default theme, and a problem."""
    path = installed().get(name_or_path, Path(name_or_path))
    return _Reader(path, default()).theme()


def find_files(folder: Path, name: str) -> Files:
    """Return the files that a name from a theme stands for."""
    places, parts = [folder], list(filter(None, re.split(r"[\\/]", name)))
    if len(parts) > _MOST_PARTS:
        return ()
    for part in parts:
        places = [place for place in places if os.path.isdir(place)][:_MOST_FOLDERS]
        if part in (".", ".."):
            places = [place / part for place in places]
        else:
            places = [entry for place in places for entry in _matches(place, part)]
    return tuple(place for place in places if os.path.isfile(place))


def _matches(folder: Path, part: str) -> list[Path]:
    # Only * and ? are wildcards: "tune[1].mid" is an ordinary name.
    pattern = _folded(part).replace("[", "[[]")
    found = [entry for entry in folder.glob("*") if fnmatchcase(_folded(entry.name), pattern)]
    return [entry for entry in found if entry.name == part] or sorted(found)


def _folded(name: str) -> str:
    return normalize("NFC", name.casefold())  # macOS stores accents apart from their letters.


class _Reader:
    """Takes each known key out of a theme file, so that those left over can be reported."""

    def __init__(self, path: Path, fallback: Theme) -> None:
        self._path = path
        self._fallback = fallback
        self._problems: list[str] = []
        try:
            self._sections = read_ini(path)
        except ConfigError as error:
            self._sections = {}
            self._problems.append(str(error))
        if not (self._sections or self._problems):
            self._problems.append(f"{path.name}: is empty")

    def theme(self) -> Theme:
        fallback = self._fallback
        has_own_well = bool(self._sections.get("bitmaps", {}).get("game"))
        bitmaps = {key: self._bitmap(key, fallback.bitmaps.get(key, ())) for key in BITMAPS}
        count = self._number("bitmaps", "bitmap_nb", MAX_TEAM_BITMAPS, 0)
        wells = tuple(self._bitmap(f"game{team}", bitmaps["game"]) for team in range(count))
        wells = wells or ((bitmaps["game"],) if has_own_well else fallback.wells)
        return Theme(
            bitmaps=bitmaps,
            wells=wells,
            grid_width=self._number("grid", "grid_width", 4, fallback.grid_width),
            grid_type=self._number("grid", "grid_type", 4, fallback.grid_type),
            grid_colours=self._grid_colours(len(wells)),
            colours={
                name: self._colour(section, name, fallback.colours.get(name, (0, 0, 0)))
                for section, names in COLOURS.items()
                for name in names
            },
            sounds={
                key: self._files("sounds", key, fallback.sounds.get(key, ())) for key in SOUNDS
            },
            problems=self._all_problems(),
        )

    def _take(self, section: str, key: str) -> str | None:
        return self._sections.get(section, {}).pop(key, None)

    def _complain(self, section: str, key: str, why: str) -> None:
        self._problems.append(f"{self._path.name}: [{section.title()}] {key}: {why}")

    def _files(self, section: str, key: str, fallback: Files) -> Files:
        """An empty value means no file, which silences a sound."""
        name = self._take(section, key)
        if name is None:
            return fallback
        files = find_files(self._path.parent, name)
        if name and not files:
            self._complain(section, key, f"there is no file {name}")
            return fallback
        return files

    def _bitmap(self, key: str, fallback: Files) -> Files:
        return self._files("bitmaps", key, fallback) or fallback

    def _number(self, section: str, key: str, highest: int, fallback: int) -> int:
        text = self._take(section, key)
        if not text:
            return fallback
        if re.fullmatch(r"\d{1,9}", text) and int(text) <= highest:
            return int(text)
        self._complain(section, key, f"{text} is not a whole number from 0 to {highest}")
        return fallback

    def _colour(self, section: str, name: str, fallback: Colour, suffix: str = "") -> Colour:
        """Read `name = #rrggbb`, or `name_red`, `name_green` and `name_blue`."""
        if text := self._take(section, name + suffix):
            if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
                fallback = (int(text[1:3], 16), int(text[3:5], 16), int(text[5:], 16))
            else:
                self._complain(section, name + suffix, f"{text} is not a colour like #ffcc00")
        red, green, blue = (
            self._number(section, f"{name}_{channel}{suffix}", 255, value)
            for channel, value in zip(CHANNELS, fallback, strict=True)
        )
        return red, green, blue

    def _grid_colours(self, count: int) -> tuple[Colour, ...]:
        known = self._fallback.grid_colours
        return tuple(
            self._colour("grid", "grid", known[team % len(known)], str(team))
            for team in range(count)
        )

    def _all_problems(self) -> tuple[str, ...]:
        for section, keys in self._sections.items():
            for key in keys:
                # Bitmaps and colours for more teams than bitmap_nb are spare, not wrong.
                if not re.fullmatch(r"(game|grid|grid_(red|green|blue))\d+", key):
                    self._complain(section, key, "there is no such setting")
        return tuple(self._problems)
