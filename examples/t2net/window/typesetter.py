"""Sets styled text in rows, as pictures or for one of pygame_gui's HTML boxes.

Text is given a typeface that has its script, and cut into rows here, because pygame_gui's own
wrapping raises an error on some words that are wider than the box. No other module makes HTML.
"""

import html
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, starmap

import pygame
from msgspec.structs import replace
from pygame import Surface
from pygame_gui.core.interfaces import IGUIFontInterface, IUIFontDictionaryInterface

from anetpy_games import fonts
from anetpy_games.fonts import Face
from t2net.window.markup import SWITCHES, Line, Span
from t2net.window.theme import Colour

BOX_MARGINS = 48
"""The width that a text box keeps for its padding, its scroll bar and its cursor."""
MOST_RUNS = 100
"""Each change of style or script is drawn by itself, so a line is cut after this many."""

Piece = tuple[Face, Span]
Row = tuple[Piece, ...]
"""What is seen on one row, from left to right."""


class Typesetter:
    def __init__(self, library: IUIFontDictionaryInterface, face: Face, size: int) -> None:
        self._library = library
        self._face = face
        self._size = size

    @property
    def row_height(self) -> int:
        return fonts.load(self._face, self._size).get_linesize()

    def rows(self, line: Line, width: int) -> list[Row]:
        return [_as_seen(pieces) for pieces in self._wrap(line, width)]

    def html(self, lines: Iterable[Line], box_width: int) -> str:
        rows = (row for line in lines for row in self.rows(line, box_width - BOX_MARGINS))
        return "<br>".join("".join(starmap(self._markup, row)) for row in rows)

    def draw(self, row: Row, width: int, ink: Colour, paper: Colour) -> Surface:
        picture = Surface((width, self.row_height))
        picture.fill(paper)
        left, baseline = 0, fonts.load(self._face, self._size).get_ascent()
        for face, span in row:
            font, colour = fonts.load(face, self._size, span.bold, span.italic), span.colour or ink
            image = font.render(span.text, True, colour)
            picture.blit(image, (left, baseline - font.get_ascent()))
            if span.underline:
                picture.fill(colour, (left, baseline + 2, image.width, 1))
            left += image.width
        return picture

    def font(self, face: Face, *, bold: bool = False, italic: bool = False) -> IGUIFontInterface:
        """Return pygame_gui's font for a typeface, loading it on first use."""
        library, style = self._library, (self._size, face.name, bold, italic)
        if not library.check_font_preloaded(library.create_font_id(*style)):
            library.add_font_path(face.name, *face.files)
            library.preload_font(*style, True, script=face.script, direction=face.direction)
        return library.find_font(*style)

    def _pieces(self, line: Line) -> Iterator[Piece]:
        for style, spans in groupby(line, lambda span: replace(span, text="")):
            text = fonts.printable("".join(span.text for span in spans))
            for face, run in fonts.runs(text, self._face):
                yield face, replace(style, text=run)

    def _wrap(self, line: Line, width: int) -> list[list[Piece]]:
        rows: list[list[Piece]] = [[]]
        room = width
        for face, span in islice(self._pieces(line), MOST_RUNS):
            font, text = fonts.load(face, self._size, span.bold, span.italic), span.text
            while text:
                end = _break_at(text, font, room, width)
                if needed := font.size(text[:end])[0]:
                    rows[-1].append((face, replace(span, text=text[:end])))
                    room -= needed
                # A character that is wider than a whole row is left out.
                text = text[end if rows[-1] else max(end, 1) :].lstrip(" ")
                if text and rows[-1]:
                    rows.append([])
                    room = width
        return rows

    def _markup(self, face: Face, span: Span) -> str:
        self.font(face, bold=span.bold, italic=span.italic)
        markup = html.escape(span.text)
        for tag, style in SWITCHES.items():
            if getattr(span, style):
                markup = f"<{tag}>{markup}</{tag}>"
        colour = f' color="{pygame.Color(span.colour).hex}"' if span.colour else ""
        return f'<font face="{face.name}" pixel_size="{self._size}"{colour}>{markup}</font>'


def _as_seen(pieces: list[Piece]) -> Row:
    seen = fonts.seen_order([(face, span.text) for face, span in pieces])
    return tuple((pieces[index][0], replace(pieces[index][1], text=text)) for index, text in seen)


def _break_at(text: str, font: pygame.Font, room: int, width: int) -> int:
    """Count the characters that go on this row. Only a word that no row could hold is cut."""
    if font.size(text)[0] <= room:
        return len(text)
    fitting = bisect_right(range(1, len(text)), room, key=lambda end: font.size(text[:end])[0])
    if (space := text.rfind(" ", 0, fitting + 1)) > 0:
        return space
    return 0 if room < width and font.size(text.split(" ")[0])[0] <= width else fitting
