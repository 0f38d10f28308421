"""The Chat and Actions panels: lines of text that outlive their widgets.

Laying out text is slow, so a panel holds only the lines that it has room for, until the mouse
comes over it to scroll back.
"""

from collections import deque

import pygame
from pygame import Rect
from pygame_gui.elements import UITextBox, UITextEntryLine, UIWindow

from t2net.notices import Chat
from t2net.table.messages import TEXT_LENGTH
from t2net.window.markup import Line, Span, Typesetter, styled
from t2net.window.skin import Skin
from t2net.window.ui import FOOT, Ui

KEPT_LINES = 200
REFRESH_SECONDS = 0.1
ENTRY_HEIGHT = 32
LINE_HEIGHT = 1.5
"""A line of text is at most this many times as tall as its font's size."""


class Log:
    def __init__(self) -> None:
        self.entries: deque[Chat | str] = deque(maxlen=KEPT_LINES)
        """What people said, and what the game did."""
        self.box: UITextBox | None = None
        self._is_stale = False
        self._is_whole = False
        self._wait = 0.0

    def add(self, entry: Chat | str) -> None:
        self.entries.append(entry)
        self._is_stale = True

    def build(
        self, ui: Ui, window: UIWindow, font: str, size: int, *, foot: int = 0, styles: bool = True
    ) -> None:
        inside = window.get_container().get_rect()
        self.box = ui.text_box(Rect(0, 0, inside.width, max(1, inside.height - foot)), [], window)
        self._ui, self._size, self._styles = ui, size, styles
        self._typesetter: Typesetter = ui.typesetter(font, size)
        self._is_stale, self._wait = True, 0

    def update(self, seconds: float) -> None:
        self._wait -= seconds
        if not (self.box and self.box.alive()) or self._wait > 0:
            return
        rect = self.box.get_abs_rect()
        whole = bool(pygame.mouse.get_focused()) and rect.collidepoint(
            self._ui.manager.get_mouse_position()
        )
        if self._is_stale or whole != self._is_whole:
            self._is_stale, self._is_whole, self._wait = False, whole, REFRESH_SECONDS
            room = KEPT_LINES if whole else max(1, int(rect.height / self._size / LINE_HEIGHT))
            lines = (self._line(entry) for entry in list(self.entries)[-room:])
            self.box.set_text("<br>".join(map(self._typesetter.html, lines)))
            if self.box.scroll_bar:
                self.box.scroll_bar.set_scroll_from_start_percentage(1)

    def _line(self, entry: Chat | str) -> Line:
        skin = self._ui.skin
        if isinstance(entry, str):
            return [Span(entry, skin.dim)]
        return chat_line(entry, skin, styles=self._styles or entry.is_local)


def chat_line(chat: Chat, skin: Skin, *, styles: bool) -> Line:
    """Only the message is searched for style codes: a name is always shown as it is."""
    colour = skin.team_colour(chat.number) if chat.number else skin.dim
    audience = {"all": "", "team": "(team) ", "private": "(private) "}[chat.scope]
    if chat.scope == "private" and chat.is_local:
        audience = f"(to {chat.to}) "
    name = f"{chat.name} " if chat.emote else f"{chat.name}: "
    return [
        Span(audience, skin.dim, italic=True),
        Span(name, colour, bold=True, underline=chat.emote),
        *styled(Span(chat.text, underline=chat.emote), on_light=skin.is_light, obey=styles),
    ]


class ChatLine:
    """The line in which one types. What is half typed survives a change of layout."""

    def __init__(self) -> None:
        self.entry: UITextEntryLine | None = None
        self._wants_focus = False

    @property
    def is_focused(self) -> bool:
        return bool(self.entry and self.entry.alive() and self.entry.is_focused)

    def build(self, ui: Ui, window: UIWindow) -> None:
        width = window.get_container().get_rect().width
        rect = Rect(4, -ENTRY_HEIGHT - 4, width - 8, ENTRY_HEIGHT)
        text = self.entry.get_text() if self.entry else ""
        self.entry = ui.entry(
            rect, text, window, limit=TEXT_LENGTH, anchors=FOOT, hint="Say something, or type help"
        )

    def focus_soon(self) -> None:
        """Wait for the next frame, or the key that asked for the chat would be typed into it."""
        self._wants_focus = True

    def update(self, ui: Ui) -> None:
        if self._wants_focus and self.entry and self.entry.alive():
            ui.focus(self.entry)
            self.entry.edit_position = len(self.entry.get_text())
            self.entry.cursor_has_moved_recently = True
        self._wants_focus = False

    def take(self) -> str:
        text = self.entry.get_text().strip() if self.entry else ""
        if self.entry:
            self.entry.set_text("")
        return text

    def offer(self, text: str) -> None:
        """Start the line for the player, unless they have."""
        if self.entry and not self.entry.get_text():
            self.entry.set_text(text)
