r"""Styled text, and chat's codes for it.

`\b`, `\i` and `\u` switch bold, italic and underline; a colour's code switches that colour. Each
lasts until it is repeated or the message ends. `\\` is a backslash.
"""

import re

from msgspec import Struct
from msgspec.structs import replace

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
