"""The frame of every dialog, and lists whose rows carry buttons.

A dialog blocks what is under it. Enter presses its last button, Escape closes it, Tab moves between
its text entries, and its body scrolls where the window is too small for it.
"""

from collections.abc import Callable, Sequence
from functools import partial

import pygame
from msgspec import Struct
from pygame import Event, Rect
from pygame_gui.core import UIContainer
from pygame_gui.elements import UIImage, UIScrollingContainer, UITextEntryLine, UIWindow

from anetpy_games import fonts
from t2net.window.markup import Span
from t2net.window.ui import Command, Parent, Ui

MARGIN = 18
TITLE_HEIGHT = 34
FOOTER_HEIGHT = 54
SCROLL_BAR = 20


class Mistake(Exception):
    """Something entered cannot be used. The dialog stays open, and shows the message."""


class Pending(Mistake):
    """The command has yet to succeed, though nothing is wrong with what was entered."""


class Dialog:
    def __init__(self, ui: Ui, title: str, size: tuple[int, int]) -> None:
        """Open a dialog whose `body` has room for `size`."""
        self.ui = ui
        self.entries: list[UITextEntryLine] = []
        self._default: Command = self.close
        inside = Rect(0, 0, size[0] + 2 * MARGIN, size[1] + MARGIN)
        frame = inside.inflate(2, TITLE_HEIGHT + FOOTER_HEIGHT + 2)
        frame.width += SCROLL_BAR * (frame.height > ui.rect.height)
        frame = frame.move_to(center=ui.rect.center).clip(ui.rect)
        self.window = UIWindow(frame, ui.manager, title, object_id="#dialog", always_on_top=True)
        self.window.set_blocking(True)
        self._footer = Rect(
            0, frame.height - TITLE_HEIGHT - FOOTER_HEIGHT, frame.width - 2, FOOTER_HEIGHT
        )
        view = Rect(0, 0, self._footer.width, self._footer.top)
        sheet = scrolled(ui, ui.group(view, self.window), inside.size)
        self.body = ui.group(Rect((MARGIN, MARGIN), size), sheet)
        self._remark: UIImage | None = None
        ui.on_close(self.window, self.cancel)
        ui.focus(None)
        ui.dialogs.append(self)

    def buttons(self, *commands: tuple[str, Command], cancel: bool = True) -> None:
        """Fill the footer. A command closes the dialog, unless it raises `Mistake`."""
        actions: list[tuple[str, Command]] = [("Cancel", self.cancel)] * cancel
        actions += [(text, partial(self._finish, command)) for text, command in commands]
        self._default = actions[-1][1]
        right = self._footer.right - MARGIN
        for text, action in reversed(actions):
            width = max(88, fonts.render(text, 14, self.ui.skin.ink, bold=True).width + 28)
            rect = Rect(right - width, self._footer.top + 8, width, 32)
            self.ui.button(
                rect, text, action, self.window, "primary" if action is self._default else "plain"
            )
            right = rect.left - 8
        room = Rect(MARGIN, self._footer.top + 4, max(1, right - MARGIN), 40)
        self._remark = self.ui.picture(room, self.window)

    def attempt(self, command: Command) -> bool:
        """Run a command, and show its `Mistake` if it raises one."""
        try:
            command()
        except Mistake as mistake:
            self.ui.speaker.play("ok" if isinstance(mistake, Pending) else "cancel")
            self.remark(str(mistake))
            return False
        return True

    def remark(self, text: str) -> None:
        """Show "what: why" in two lines beside the buttons."""
        if self._remark:
            what, _, why = text.partition(": ")
            self.ui.caption(self._remark, what, why)

    def _finish(self, command: Command) -> None:
        if self.attempt(command):
            self.ui.speaker.play("ok")
            self.close()

    def cancel(self) -> None:
        if self in self.ui.dialogs:
            self.ui.speaker.play("cancel")
            self.close()

    def close(self) -> None:
        if self in self.ui.dialogs:
            self.ui.dialogs.remove(self)
            self.ui.focus(None)
            self.window.kill()

    def update(self) -> None:
        """Called every frame."""

    def press(self, event: Event) -> bool:
        """Take a key press, or return False to leave it to the widgets."""
        if event.key == pygame.K_ESCAPE:
            self.cancel()
        elif event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self._default()
        elif event.key == pygame.K_TAB:
            self._focus_next(-1 if event.mod & pygame.KMOD_SHIFT else 1)
        else:
            return False
        return True

    def _focus_next(self, step: int) -> None:
        entries = [entry for entry in self.entries if entry.alive() and entry.is_enabled]
        at = next((index for index, entry in enumerate(entries) if entry.is_focused), -1)
        if entries:
            self.edit(entries[(at + step) % len(entries)])

    def edit(self, entry: UITextEntryLine) -> None:
        """Focus an entry with its text selected, so that typing replaces it."""
        self.ui.focus(entry)
        entry.edit_position = len(entry.get_text())
        entry.select_range = [0, entry.edit_position]


def tell(ui: Ui, title: str, *paragraphs: str) -> Dialog:
    size = (480, min(300, 24 + sum(22 * (1 + len(text) // 56) for text in paragraphs)))
    dialog = Dialog(ui, title, size)
    ui.text_box(Rect((0, 0), size), [[Span(text[:600])] for text in paragraphs[:30]], dialog.body)
    dialog.buttons(("OK", dialog.close), cancel=False)
    return dialog


def scrolled(ui: Ui, view: UIContainer, size: tuple[int, int]) -> Parent:
    """Return a parent with room for `size`, which scrolls inside `view` if it does not fit."""
    rect = Rect((0, 0), view.get_size())
    if rect.contains((0, 0), size):
        return view
    sheet = UIScrollingContainer(
        rect, ui.manager, container=view, allow_scroll_x=size[0] > rect.width
    )
    sheet.set_scrollable_area_dimensions(size)
    return sheet


class Row(Struct, frozen=True):
    key: object
    """What the row is about. Its buttons are remade only when this or their names change."""
    title: str
    detail: str
    buttons: dict[str, Callable[[], object]] = {}


class Rows:
    """A list that can be refreshed every frame without disturbing a click."""

    HEIGHT = 50

    def __init__(self, ui: Ui, rect: Rect, parent: Parent, empty: tuple[str, str]) -> None:
        self._ui = ui
        self._rect = rect
        self._parent = parent
        self._view = ui.group(rect, parent)
        self._empty = Row(None, *empty)
        self._pictures: list[UIImage] = []
        self.rows: list[Row] = []

    def show(self, rows: Sequence[Row]) -> None:
        before, self.rows = self.rows, list(rows) or [self._empty]
        if _outline(before) != _outline(self.rows):
            self._build()
            before = [Row(None, "", "")] * len(self.rows)
        for picture, old, row in zip(self._pictures, before, self.rows, strict=True):
            if (old.title, old.detail) != (row.title, row.detail):
                self._ui.caption(picture, row.title, row.detail)

    def _build(self) -> None:
        self._view.kill()
        self._view = self._ui.group(self._rect, self._parent)
        height = len(self.rows) * self.HEIGHT
        width = self._rect.width - (SCROLL_BAR + 4) * (height > self._rect.height)
        sheet = scrolled(self._ui, self._view, (width, height))
        self._pictures = [self._build_row(index, width, sheet) for index in range(len(self.rows))]

    def _build_row(self, index: int, right: int, sheet: Parent) -> UIImage:
        top = index * self.HEIGHT
        for text in reversed(self.rows[index].buttons):
            width = max(60, fonts.render(text, 14, self._ui.skin.ink).width + 20)
            rect = Rect(right - width, top + 8, width, 30)
            self._ui.button(rect, text, self.rows[index].buttons[text], sheet)
            right = rect.left - 6
        return self._ui.picture(Rect(0, top, max(1, right), self.HEIGHT - 4), sheet)


def _outline(rows: list[Row]) -> list[tuple[object, list[str]]]:
    return [(row.key, list(row.buttons)) for row in rows]
