"""The Chat and Actions panels: lines of text that outlive their widgets.

A panel is a picture beside a scroll bar. A text box would lay all its text out again for each new
line, which takes longer than a whole frame should; here a row is drawn once, when it comes in view.
"""

from collections import deque
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct
from pygame import Rect, Surface
from pygame_gui.elements import UITextEntryLine, UIWindow

from anetpy_games import fonts
from t2net.notices import Chat
from t2net.table.messages import TEXT_LENGTH
from t2net.window.markup import Line, Span, styled
from t2net.window.skin import Skin
from t2net.window.typesetter import Row
from t2net.window.ui import FOOT, Ui

KEPT_LINES = 200
REFRESH_SECONDS = 0.1
ENTRY_HEIGHT = 32
BAR_WIDTH = 12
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
    """Shows the newest rows, unless it has been scrolled back and the mouse is still over it."""

    def __init__(self, ui: Ui, window: UIWindow, entries: Sequence[Entry], look: LogLook) -> None:
        self._ui = ui
        self._window = window
        self._entries = entries
        self._look = look
        self._typesetter = ui.typesetter(look.font, look.size)
        self._wait = 0.0
        self._unseen = self._top = 0
        self._build()

    @property
    def shown(self) -> list[Row]:
        """The rows in view."""
        return self._rows[self._top : self._top + self._room]

    @property
    def _place(self) -> Rect:
        width, height = self._window.get_container().get_size()
        return Rect(0, 0, width, max(1, height - self._look.foot))

    @property
    def _last_top(self) -> int:
        return max(0, len(self._rows) - self._room)

    def notice(self) -> None:
        """Hear that there is a new entry."""
        self._unseen = min(self._unseen + 1, KEPT_LINES)

    def update(self, seconds: float) -> None:
        self._wait -= seconds
        if (top := self._top_by_bar()) != self._top:
            self._scroll_to(top)
        if self._wait > 0:
            return
        if self._place != self._built_for:
            self._view.kill()
            self._build()
        elif self._unseen and not self._is_being_read():
            self._show_unseen()

    def _top_by_bar(self) -> int:
        bar, thumb = self._bar, self._bar.sliding_button
        travel = bar.scrollable_height - thumb.rect.height if thumb else 0
        return round(self._last_top * (bar.scroll_position / travel if travel > 0 else 1))

    def _is_being_read(self) -> bool:
        mouse = self._ui.manager.get_mouse_position()
        return self._top < self._last_top and self._window.get_abs_rect().collidepoint(mouse)

    def _build(self) -> None:
        place = self._built_for = self._place
        self._view = self._ui.group(place, self._window)
        self._width = max(1, place.width - BAR_WIDTH - 2 * PADDING)
        height = max(self._typesetter.row_height, place.height - PADDING)
        text = Rect(PADDING, PADDING // 2, self._width, height)
        self._picture = self._ui.picture(text, self._view)
        self._bar = self._ui.scroll_bar(
            text.move_to(left=text.right + PADDING // 2, width=BAR_WIDTH), self._view
        )
        self._room = height // self._typesetter.row_height
        self._rows: list[Row] = []
        self._drawn: dict[Row, Surface] = {}
        self._unseen = len(self._entries)
        self._show_unseen()

    def _show_unseen(self) -> None:
        rows: list[Row] = []
        for entry in islice(reversed(self._entries), self._unseen):
            if len(rows) < KEPT_LINES:
                rows[:0] = self._typesetter.rows(self._line(entry), self._width)
        self._rows = (self._rows + rows)[-KEPT_LINES:]
        self._unseen, self._wait = 0, REFRESH_SECONDS
        self._scroll_to(self._last_top)
        if self._last_top:
            self._bar.show()
            self._bar.set_visible_percentage(self._room / len(self._rows))
            self._bar.set_scroll_from_start_percentage(1)
        else:
            self._bar.hide()

    def _scroll_to(self, top: int) -> None:
        self._top = top
        skin, typesetter = self._ui.skin, self._typesetter
        self._drawn = {
            row: self._drawn.get(row) or typesetter.draw(row, self._width, skin.ink, skin.panel)
            for row in self.shown
        }
        page = Surface(self._picture.rect.size)
        page.fill(skin.panel)
        for index, row in enumerate(self.shown):
            page.blit(self._drawn[row], (0, index * typesetter.row_height))
        self._picture.set_image(page, image_is_alpha_premultiplied=True)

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
        # The line shows a thin space where a non-joiner was typed.
        return text.replace(fonts.THIN_SPACE, fonts.NON_JOINER)

    def offer(self, text: str) -> None:
        """Start the line for the player, unless they have."""
        if self.entry and not self.entry.get_text():
            self.entry.set_text(text)
