r"""Chat's style codes, and the only way in which text reaches one of pygame_gui's HTML boxes.

`\b`, `\i` and `\u` switch bold, italic and underline; a colour's code switches that colour. Each
lasts until it is repeated or the message ends. `\\` is a backslash.
"""

import html
import re

import pygame
from msgspec import Struct
from msgspec.structs import replace
from pygame_gui.core.interfaces import IGUIFontInterface, IUIFontDictionaryInterface

from t2net.window import fonts
from t2net.window.theme import Colour

SWITCHES = {"b": "bold", "i": "italic", "u": "underline"}
COLOURS: dict[str, tuple[Colour, Colour]] = {
    # On a dark panel, then on a light one. A capital is the brighter shade.
    "r": ((214, 104, 104), (150, 24, 32)),
    "R": ((255, 84, 96), (226, 32, 44)),
    "g": ((96, 176, 112), (24, 104, 48)),
    "G": ((92, 240, 128), (16, 150, 56)),
    "B": ((108, 160, 255), (32, 84, 220)),
    "y": ((198, 176, 84), (128, 104, 8)),
    "Y": ((255, 228, 84), (184, 134, 0)),
    "t": ((76, 176, 176), (8, 108, 112)),
    "T": ((80, 236, 228), (0, 148, 156)),
    "p": ((168, 124, 208), (104, 40, 144)),
    "P": ((228, 132, 255), (172, 44, 208)),
}
CODE = re.compile(rf"\\([{''.join([*SWITCHES, *COLOURS])}\\])")


class Span(Struct, frozen=True):
    """Text in one style. The text is always literal."""

    text: str
    colour: Colour | None = None
    bold: bool = False
    italic: bool = False
    underline: bool = False


Line = list[Span]


def styled(message: Span, *, on_light: bool, obey: bool = True) -> Line:
    """Cut a message at its style codes, which are only removed unless `obey`."""
    first, *rest = CODE.split(message.text)
    spans = [replace(message, text=first)]
    for code, text in zip(rest[::2], rest[1::2], strict=True):
        span = replace(spans[-1], text=code + text if code == "\\" else text)
        if obey and code in SWITCHES:
            span = replace(span, **{SWITCHES[code]: not getattr(span, SWITCHES[code])})
        elif obey and code in COLOURS:
            colour = COLOURS[code][on_light]
            span = replace(span, colour=message.colour if span.colour == colour else colour)
        spans.append(span)
    return [span for span in spans if span.text]


class Typesetter:
    """Writes lines as HTML for a text box, and loads the fonts that they need."""

    def __init__(self, library: IUIFontDictionaryInterface, face: fonts.Face, size: int) -> None:
        self._library = library
        self._face = face
        self._size = size

    def html(self, line: Line) -> str:
        return "".join(
            self._run(span, face, text)
            for span in line
            for face, text in fonts.runs(fonts.printable(span.text), self._face)
        )

    def _run(self, span: Span, face: fonts.Face, text: str) -> str:
        self.font(face, bold=span.bold, italic=span.italic)
        markup = html.escape(text)
        for tag, style in SWITCHES.items():
            if getattr(span, style):
                markup = f"<{tag}>{markup}</{tag}>"
        colour = f' color="{pygame.Color(span.colour).hex}"' if span.colour else ""
        return f'<font face="{face.name}" pixel_size="{self._size}"{colour}>{markup}</font>'

    def font(
        self, face: fonts.Face, *, bold: bool = False, italic: bool = False
    ) -> IGUIFontInterface:
        """Return pygame_gui's font for a typeface, loading it on first use."""
        library, style = self._library, (self._size, face.name, bold, italic)
        if not library.check_font_preloaded(library.create_font_id(*style)):
            library.add_font_path(face.name, *face.files)
            library.preload_font(*style, True, script=face.script, direction=face.direction)
        return library.find_font(*style)
