"""The Chat and Actions panels: lines of text that outlive their widgets.

Laying out text is slow, so a panel holds only its latest lines. The mouse wheel brings back the
rest, and the panel then stands still until it is scrolled to its end or the mouse leaves it.
"""

from collections import deque
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct
from pygame import Rect
from pygame_gui.elements import UITextEntryLine, UIWindow

from t2net.notices import Chat
from t2net.table.messages import TEXT_LENGTH
from t2net.window.markup import Line, Span, styled
from t2net.window.skin import Skin
from t2net.window.ui import FOOT, Ui

KEPT_LINES = 200
SCREENFULS = 3
"""How much a panel may hold before it starts again from one."""
REFRESH_SECONDS = 0.1
SCROLL_SECONDS = 1.0
ENTRY_HEIGHT = 32
ROW_HEIGHT = 1.45
"""A row of text is about this many times as tall as its font's size."""
PADDING = 8


Entry = Chat | str
"""What someone said, or what the game did."""


class LogLook(Struct, frozen=True):
    font: str
    size: int
    foot: int = 0
    """Height to leave free at the bottom of the panel."""
    styles: bool = True
    """Whether other players' style codes are obeyed."""


class LogBox:
    def __init__(self, ui: Ui, window: UIWindow, entries: Sequence[Entry], look: LogLook) -> None:
        self._ui = ui
        self._window = window
        self._entries = entries
        self._look = look
        self._typesetter = ui.typesetter(look.font, look.size)
        self._unseen = self._held = 0
        self._is_scrolled_back = False
        self._wait = 0.0
        self.box = ui.text_box(self._place, [], window)
        self._show_last(self._room)

    @property
    def _place(self) -> Rect:
        width, height = self._window.get_container().get_size()
        return Rect(0, 0, width, max(1, height - self._look.foot))

    @property
    def _room(self) -> int:
        return max(1, int((self.box.rect.height - PADDING) / self._look.size / ROW_HEIGHT))

    @property
    def _has_mouse(self) -> bool:
        return self.box.get_abs_rect().collidepoint(self._ui.manager.get_mouse_position())

    def notice(self) -> None:
        """Hear that there is a new entry."""
        self._unseen = min(self._unseen + 1, KEPT_LINES)

    def scroll_back(self) -> None:
        if self._has_mouse and not self._is_scrolled_back:
            self._show_last(KEPT_LINES)
            self._is_scrolled_back, self._wait = True, SCROLL_SECONDS

    def update(self, seconds: float) -> None:
        self._wait -= seconds
        if self._wait > 0:
            return
        if self._place.size != self.box.rect.size:
            self.box.kill()
            self.box = self._ui.text_box(self._place, [], self._window)
            self._show_last(self._room)
        elif self._unseen and not self._is_being_read():
            self._show_unseen()

    def _is_being_read(self) -> bool:
        bar = self.box.scroll_bar
        if not (bar and self._is_scrolled_back and self._has_mouse):
            return False
        return bool(bar.start_percentage + bar.visible_percentage < 0.99)

    def _show_unseen(self) -> None:
        most = SCREENFULS * self._room
        rows = self._last_rows(most, self._unseen)
        if self._held and self._held + len(rows) <= most:
            self.box.append_html_text("<br>" + "<br>".join(rows))
            self._settle(self._held + len(rows))
        else:
            self._show_last(max(self._room, len(rows)))

    def _show_last(self, count: int) -> None:
        rows = self._last_rows(count, KEPT_LINES)
        self.box.set_text("<br>".join(rows))
        self._settle(len(rows))

    def _settle(self, held: int) -> None:
        self._held, self._unseen, self._is_scrolled_back = held, 0, False
        self._wait = REFRESH_SECONDS
        if self.box.scroll_bar:
            self.box.scroll_bar.set_scroll_from_start_percentage(1)

    def _last_rows(self, count: int, entries: int) -> list[str]:
        rows: list[str] = []
        for entry in islice(reversed(self._entries), entries):
            if len(rows) >= count:
                break
            rows[:0] = self._typesetter.rows(self._line(entry), int(self.box.rect.width))
        return rows[-count:]

    def _line(self, entry: Entry) -> Line:
        if isinstance(entry, str):
            return [Span(entry, self._ui.skin.dim)]
        return chat_line(entry, self._ui.skin, styles=self._look.styles or entry.is_local)


class Log:
    def __init__(self) -> None:
        self.entries: deque[Entry] = deque(maxlen=KEPT_LINES)
        self.view: LogBox | None = None

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        if self.view:
            self.view.notice()

    def build(self, ui: Ui, window: UIWindow, look: LogLook) -> None:
        self.view = LogBox(ui, window, self.entries, look)


def chat_line(chat: Chat, skin: Skin, *, styles: bool) -> Line:
    """Only the message is searched for style codes: a name is always shown as it is."""
    colour = skin.number_colour(chat.number) if chat.number else skin.dim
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

    def take(self, ui: Ui) -> str:
        text = self.entry.get_text().strip() if self.entry else ""
        if self.entry:
            self.entry.set_text("")
            ui.match_font(self.entry)
        return text

    def offer(self, text: str) -> None:
        """Start the line for the player, unless they have."""
        if self.entry and not self.entry.get_text():
            self.entry.set_text(text)
