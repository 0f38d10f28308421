"""Text in any language: each character is drawn in the first typeface that has it.

pygame_gui brings Latin, Greek, Cyrillic, Chinese, Japanese, Korean, Arabic, Hebrew and Georgian.
Other scripts, and emoji, come from the system's fonts.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

import pygame
import pygame.freetype
import pygame_gui
from msgspec import Struct

Colour = tuple[int, int, int]

BUNDLED_FOLDER = Path(pygame_gui.__file__).parent / "data"
WIDE_SYSTEM_FONTS = (
    *("dejavusans", "segoeui", "nirmalaui", "leelawadeeui", "segoeuisymbol", "notoemoji"),
    *("arialunicodems", "freeserif", "droidsansfallback"),
)
# ISO 15924 codes of the scripts whose letters join or change order, by their Unicode names.
SHAPED_SCRIPTS = {
    **{name.upper(): name[:4] for name in ("Arabic", "Hebrew", "Devanagari", "Bengali", "Thai")},
    **{name.upper(): name[:4] for name in ("Gujarati", "Telugu", "Sinhala", "Thaana")},
    "TAMIL": "Taml",
    "KANNADA": "Knda",
    "MALAYALAM": "Mlym",
    "GURMUKHI": "Guru",
    "KHMER": "Khmr",
    "MYANMAR": "Mymr",
    "TIBETAN": "Tibt",
    "SYRIAC": "Syrc",
}
# Unicode's default-ignorable characters, and the hair space: alone, SDL refuses to draw them.
INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u17b4\u17b5\u180b-\u180f\u200a-\u200f\u202a-\u202e\u2060-\u206f"
    "\ufe00-\ufe0f\ufeff\ufff0-\ufffc\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
NON_JOINER, THIN_SPACE = "\u200c", "\u2009"


class Face(Struct, frozen=True):
    """A typeface's files, and how its text is shaped."""

    files: tuple[str, str, str, str]
    """Regular, bold, italic and bold italic."""
    script: str = "Latn"
    direction: int = pygame.DIRECTION_LTR

    @property
    def name(self) -> str:
        stem = "".join(filter(str.isalnum, Path(self.files[0]).stem))
        return f"{stem}_{self.script}_{self.direction}".lower()


Run = tuple[Face, str]


def _bundled(family: str, *styles: str, suffix: str = "ttf") -> Face:
    regular, bold, italic, both = (
        str(BUNDLED_FOLDER / f"{family}-{style}.{suffix}")
        for style in styles or ("Regular", "Bold") * 2
    )
    return Face((regular, bold, italic, both))


SANS = _bundled("NotoSans", "Regular", "Bold", "Italic", "BoldItalic")
MONO = _bundled("FiraCode", *["Regular"] * 4)
BUNDLED = (
    SANS,
    *(_bundled(f"NotoSans{script}") for script in ("Arabic", "Hebrew", "Georgian")),
    *(_bundled(f"NotoSans{script}", suffix="otf") for script in ("SC", "JP")),
    _bundled("NotoSansKR"),
    MONO,
)


@lru_cache(maxsize=256)
def named(name: str) -> Face | None:
    """Return the system font with a name. No name means the default, and "mono" is built in."""
    if name.lower() in ("", "mono"):
        return MONO if name else SANS
    regular = pygame.font.match_font(name)
    if not regular:
        return None
    bold, italic, both = (
        pygame.font.match_font(name, *style) or regular
        for style in ((True, False), (False, True), (True, True))
    )
    return Face((regular, bold, italic, both))


def printable(text: str) -> str:
    """Turn control characters into spaces, and drop what would hide or reorder its neighbours."""
    # Persian parts letters inside a word with a non-joiner; a thin space reads the same.
    text = unicodedata.normalize("NFC", text).replace(NON_JOINER, THIN_SPACE)
    return INVISIBLE.sub("", CONTROL.sub(" ", text))


def runs(text: str, preferred: Face = SANS) -> list[Run]:
    """Cut printable text where its typeface changes."""
    found: list[Run] = []
    for character in text:
        if found and (character in f" {THIN_SPACE}" or unicodedata.category(character) == "Mn"):
            face = found[-1][0]
        else:
            face = _face_for(character, preferred)
        if found and found[-1][0] == face:
            found[-1] = (face, found[-1][1] + character)
        else:
            found.append((face, character))
    return [piece for run in found for piece in _space_after(run, preferred)]


def _space_after(run: Run, preferred: Face) -> list[Run]:
    """A space that ends a right-to-left run would be drawn at its left, so it gets its own."""
    face, text = run
    if face.direction == pygame.DIRECTION_RTL and text.endswith(" "):
        return [(face, text.rstrip(" ")), (preferred, " ")]
    return [run]


def seen_order(row: Sequence[Run]) -> list[tuple[int, str]]:
    """Return each run's index and text from left to right.

    A right-to-left phrase is turned round whole, with the punctuation and numbers inside it.
    """
    kinds = "".join(
        "R"
        if face.direction == pygame.DIRECTION_RTL
        else "L"
        if any(map(str.isalpha, text))
        else "-"
        for face, text in row
    )
    seen = [(index, text) for index, (_, text) in enumerate(row)]
    for phrase in re.finditer("R[R-]*R", kinds):
        seen[slice(*phrase.span())] = [
            (index, text if kinds[index] == "R" else "".join(re.findall(r"\d+|.", text)[::-1]))
            for index, text in reversed(seen[slice(*phrase.span())])
        ]
    return seen


@lru_cache(maxsize=8192)
def _face_for(character: str, preferred: Face) -> Face:
    script = unicodedata.name(character, "?").split()[0]
    faces = _candidates(script, preferred)
    face = next((face for face in faces if _has(face, character)), preferred)
    leftwards = unicodedata.bidirectional(character) in ("R", "AL")
    direction = pygame.DIRECTION_RTL if leftwards else pygame.DIRECTION_LTR
    return Face(face.files, SHAPED_SCRIPTS.get(script, "Latn"), direction)


def _candidates(script: str, preferred: Face) -> Iterator[Face]:
    yield preferred
    yield from BUNDLED
    yield from filter(None, map(named, (f"notosans{script.lower()}", *WIDE_SYSTEM_FONTS)))


def _has(face: Face, character: str) -> bool:
    return _glyph_table(face.files[0]).get_metrics(character)[0] is not None


@cache
def _glyph_table(file: str) -> pygame.freetype.Font:
    pygame.freetype.init()
    return pygame.freetype.Font(file, 12)


@lru_cache(maxsize=64)
def load(face: Face, size: int, bold: bool = False, italic: bool = False) -> pygame.Font:
    font = pygame.Font(face.files[bold + 2 * italic], size)
    font.set_script(face.script)
    font.set_direction(face.direction)
    return font


@lru_cache(maxsize=512)
def render(
    text: str, size: int, colour: Colour, *, bold: bool = False, width: int = 4096
) -> pygame.Surface:
    """Draw one line, cut short with an ellipsis if it is wider than `width`. Do not draw on it."""
    size = max(size, 4)
    parts = _fitted(printable(text[:200]), size, bold, width)
    sans = load(SANS, size, bold)
    images = [(font, font.render(run, True, colour)) for font, run in parts]
    line = pygame.Surface(
        (sum(image.width for _, image in images), sans.get_height()), pygame.SRCALPHA
    )
    x = 0
    for font, image in images:
        line.blit(image, (x, sans.get_ascent() - font.get_ascent()))
        x += image.width
    return line


def _fitted(text: str, size: int, bold: bool, width: int) -> list[tuple[pygame.Font, str]]:
    shown = text
    while True:
        row = runs(shown)
        parts = [(load(row[index][0], size, bold), run) for index, run in seen_order(row)]
        needed = sum(font.size(run)[0] for font, run in parts)
        if needed <= max(width, 0) or not text:
            return parts
        text = text[: min(len(text) - 1, len(text) * max(width, 0) // needed)]
        shown = text.rstrip() + "…"
