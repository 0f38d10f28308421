"""Forms that edit preferences. A setting's type chooses its widget and gives its limits."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import msgspec
import pygame_gui
from msgspec import inspect
from pygame import Rect
from pygame_gui.core import UIElement
from pygame_gui.elements import UIDropDownMenu, UITextEntryLine

from t2net.window.dialog import Dialog, Mistake
from t2net.window.preferences import Preferences

ROW = 34
GUTTER = 28
LONGEST_TEXT = 1024
LONGEST_SLIDER = 100


class Draft:
    """A copy of the preferences, whose settings are named by paths like "game.rules.width"."""

    def __init__(self, preferences: Preferences) -> None:
        self._values = _plain(preferences)

    def __getitem__(self, path: str) -> Any:
        holder, key = self._find(path)
        return holder[key]

    def __setitem__(self, path: str, value: object) -> None:
        holder, key = self._find(path)
        holder[key] = _plain(value)

    def _find(self, path: str) -> tuple[Any, str | int]:
        *parents, last = (int(step) if step.isdigit() else step for step in path.split("."))
        holder = self._values
        for step in parents:
            holder = holder[step]
        return holder, last

    def result(self) -> Preferences:
        return msgspec.convert(self._values, Preferences)


def _plain(value: object) -> Any:
    """Copy a value as lists and dicts, which can be edited in place."""
    return msgspec.json.decode(msgspec.json.encode(value))


@cache
def type_at(path: str) -> inspect.Type:
    kind = inspect.type_info(Preferences)
    for step in path.split("."):
        if isinstance(kind, inspect.TupleType):
            kind = kind.item_types[int(step)]
        elif isinstance(kind, inspect.StructType):
            kind = next(field.type for field in kind.fields if field.name == step)
    return kind


class Form:
    """Lays rows down the columns of a dialog. `commit` copies what they hold into the draft."""

    def __init__(self, dialog: Dialog, draft: Draft, rect: Rect, columns: int = 1) -> None:
        self.draft = draft
        self.page = dialog.ui.group(rect, dialog.body)
        self.widgets: dict[str, UIElement] = {}
        self._dialog = dialog
        self._ui = dialog.ui
        self._next = Rect(0, 0, (rect.width + GUTTER) // columns - GUTTER, ROW - 4)
        self._readers: dict[str, Callable[[], object]] = {}

    def commit(self) -> None:
        """Raises `Mistake`."""
        for path, read in self._readers.items():
            self.draft[path] = read()

    def next_column(self) -> None:
        self._next.topleft = (self._next.right + GUTTER, 0)

    def row(self) -> Rect:
        rect = self._next.copy()
        self._next.y += ROW
        return rect

    def heading(self, text: str) -> None:
        self._ui.label(self.row(), text, self.page, "heading")

    def note(self, text: str) -> None:
        self._ui.label(self.row(), text, self.page, "dim")

    def labelled(self, label: str, share: float | None = None) -> Rect:
        """Start a row with a label, and return the `share` of it that is left for a widget."""
        rect = self.row()
        share = share or (0.5 if rect.width < 400 else 0.66)
        room = rect.move_to(width=round(rect.width * share)).move_to(right=rect.right)
        self._ui.label(rect.move_to(width=rect.width - room.width), label, self.page)
        return room

    def setting(self, label: str, path: str) -> None:
        kind = type_at(path)
        if isinstance(kind, inspect.BoolType):
            box = self._ui.check_box(self.row(), label, self.draft[path], self.page)
            self._bind(path, box, box.get_state)
        elif isinstance(kind, inspect.LiteralType):
            self.choice(label, path, [str(value) for value in kind.values])
        elif isinstance(kind, inspect.IntType):
            low, high = kind.ge or 0, kind.le or 0
            (self._slider if high - low <= LONGEST_SLIDER else self._number)(label, path, low, high)
        elif isinstance(kind, inspect.StrType):
            entry = self.entry(label, self.draft[path], kind.max_length or LONGEST_TEXT)
            self._bind(path, entry, lambda: entry.get_text().strip())

    def choice(self, label: str, path: str, options: Sequence[str]) -> UIDropDownMenu:
        chosen = self.draft[path]
        options = list(dict.fromkeys([*options, chosen]))
        menu = self._ui.choice(self.labelled(label), options, chosen, self.page)
        self._bind(path, menu, lambda: menu.selected_option[1])
        return menu

    def entry(self, label: str, text: str, limit: int) -> UITextEntryLine:
        entry = self._ui.entry(self.labelled(label), text, self.page, limit=limit)
        self._dialog.entries.append(entry)
        return entry

    def password(self, label: str) -> UITextEntryLine:
        entry = self.entry(label, "", 128)
        entry.set_text_hidden(True)
        return entry

    def _bind(self, path: str, widget: UIElement, read: Callable[[], object]) -> None:
        self.widgets[path], self._readers[path] = widget, read

    def _number(self, label: str, path: str, low: int, high: int) -> None:
        entry = self.entry(label, str(self.draft[path]), 20)

        def read() -> int:
            text = entry.get_text().strip()
            if not text.isdecimal() or not low <= int(text) <= high:
                raise Mistake(f"{label}: must be a whole number from {low} to {high}")
            return int(text)

        self._bind(path, entry, read)

    def _slider(self, label: str, path: str, low: int, high: int) -> None:
        room = self.labelled(label)
        value = self.draft[path]
        slider = self._ui.slider(room.move_to(width=room.width - 38), value, low, high, self.page)
        figure = self._ui.label(
            room.move_to(width=30).move_to(right=room.right), str(value), self.page
        )
        moved = pygame_gui.UI_HORIZONTAL_SLIDER_MOVED
        self._ui.listen(slider, moved, lambda event: figure.set_text(str(event.value)))
        self._bind(path, slider, lambda: int(slider.get_current_value()))
