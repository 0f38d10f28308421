"""Makes pygame_gui's widgets and passes their events to plain callbacks.

Labels and buttons take only the game's own words. Users' text goes through `Ui.caption`, which
draws any language, or through a `Typesetter`.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import i18n  # type: ignore[import-untyped]
import pygame
import pygame_gui
from pygame import Event, Rect, Surface
from pygame_gui.core import IContainerLikeInterface, ObjectID, UIContainer, UIElement
from pygame_gui.elements import (
    UIButton,
    UICheckBox,
    UIDropDownMenu,
    UIHorizontalSlider,
    UIImage,
    UILabel,
    UITextBox,
    UITextEntryLine,
    UIVerticalScrollBar,
    UIWindow,
)

from anetpy_games import fonts
from t2net.window import style
from t2net.window.markup import Line
from t2net.window.skin import Skin
from t2net.window.sound import Speaker
from t2net.window.typesetter import Typesetter

if TYPE_CHECKING:
    from t2net.window.dialog import Dialog

Parent = IContainerLikeInterface | None
Command = Callable[[], object]
Anchors = dict[str, Any]

FOOT: Anchors = {"left": "left", "right": "right", "top": "bottom", "bottom": "bottom"}
PAGE_LAYERS = 20
VEIL = (120, 120, 130)
"""What is behind a dialog is multiplied by this."""


class Ui:
    def __init__(self, size: tuple[int, int], skin: Skin, speaker: Speaker) -> None:
        self.skin = skin
        self.speaker = speaker
        self.manager = pygame_gui.UIManager(size, style.widget_theme(skin), False)
        # pygame_gui looks up every text as a translation key, which would rewrite a player's words.
        i18n.load_path.clear()
        # Windows are stacked above the layers in use when they open, so those are reserved.
        UIContainer(Rect(), self.manager, starting_height=PAGE_LAYERS)
        self.dialogs: list[Dialog] = []
        self.page = self.group(self.rect)
        """Holds the screen's widgets."""
        self._takes_text: bool | None = None
        self._panels: list[UIWindow] = []
        self._listeners: dict[tuple[UIElement, int], Callable[[Event], object]] = {}

    @property
    def rect(self) -> Rect:
        return Rect((0, 0), self.manager.window_resolution)

    @property
    def is_typing(self) -> bool:
        focused = self.manager.get_focus_set() or ()
        return any(isinstance(e, UITextEntryLine) and e.is_focused and e.alive() for e in focused)

    def handle(self, event: Event) -> None:
        if event.type == pygame.TEXTINPUT:
            event = Event(event.type, text=fonts.printable(event.text))
        self.manager.process_events(event)
        element = getattr(event, "ui_element", None)
        if element is not None and (listener := self._listeners.get((element, event.type))):
            listener(event)

    def update(self, seconds: float) -> None:
        for dialog in list(self.dialogs):
            dialog.update()
        self.manager.update(seconds)
        # While text input is on, an input method may swallow the keys that move pieces.
        if self.is_typing != self._takes_text:
            self._takes_text = self.is_typing
            (pygame.key.start_text_input if self._takes_text else pygame.key.stop_text_input)()

    def draw(self, window: Surface, above_panels: Callable[[Surface], None]) -> None:
        """Draw the screen's widgets, then `above_panels`, then the top dialog over a veil."""
        floor = self.dialogs[-1].window.layer if self.dialogs else math.inf
        shown: list[Any] = [
            each
            for each in self.manager.get_sprite_group().sprites()
            if each.visible and each.image
        ]
        window.blits([each.blit_data for each in shown if each.layer < floor], False)
        above_panels(window)
        if self.dialogs:
            window.fill(VEIL, special_flags=pygame.BLEND_MULT)
            window.blits([each.blit_data for each in shown if each.layer >= floor], False)

    def clear(self) -> None:
        """Remove the screen's widgets, and leave the dialogs."""
        if not self.dialogs:
            self.focus(None)
        while self._panels:
            self._panels.pop().kill()
        self.page.kill()
        self.page = self.group(self.rect)

    def close_dialogs(self) -> None:
        while self.dialogs:
            self.dialogs[-1].close()

    def resize(self, size: tuple[int, int]) -> None:
        self.manager.set_window_resolution(size)
        for dialog in self.dialogs:
            frame = dialog.window.get_abs_rect().move_to(center=self.rect.center)
            dialog.window.set_position((max(frame.left, 0), max(frame.top, 0)))

    def listen(self, element: UIElement, kind: int, listener: Callable[[Event], object]) -> None:
        self._listeners = {key: kept for key, kept in self._listeners.items() if key[0].alive()}
        self._listeners[element, kind] = listener

    def focus(self, element: UIElement | None) -> None:
        self.manager.set_focus_set(element)

    def group(self, rect: Rect, parent: Parent = None) -> UIContainer:
        return UIContainer(rect, self.manager, container=parent)

    def panel(self, rect: Rect, title: str, on_close: Command) -> UIWindow:
        """Make a window that can be moved, resized and closed."""
        window = UIWindow(rect, self.manager, title, resizable=True)
        window.set_minimum_dimensions((min(rect.width, 140), min(rect.height, 90)))
        window.set_dimensions(rect.size)  # It was made at least 100 square.
        self.on_close(window, on_close)
        self._panels.append(window)
        return window

    def on_close(self, window: UIWindow, command: Command) -> None:
        """Have a window's close button run a command, in place of removing the window."""
        if window.close_window_button:
            window.close_window_button.bind(pygame_gui.UI_BUTTON_PRESSED, lambda: command())

    def button(
        self, rect: Rect, text: str, command: Command, parent: Parent, kind: str = "plain"
    ) -> UIButton:
        button = UIButton(rect, text, self.manager, parent, object_id=ObjectID(None, f"@{kind}"))
        self.listen(button, pygame_gui.UI_BUTTON_PRESSED, lambda _: button.alive() and command())
        return button

    def label(self, rect: Rect, text: str, parent: Parent, kind: str = "plain") -> UILabel:
        return UILabel(rect, text, self.manager, parent, object_id=ObjectID(None, f"@{kind}"))

    def picture(self, rect: Rect, parent: Parent) -> UIImage:
        return UIImage(rect, Surface(rect.size, pygame.SRCALPHA), self.manager, container=parent)

    def caption(self, picture: UIImage, title: str, detail: str) -> None:
        """Fill a picture with a line of text, and a quieter one below it."""
        image = Surface(picture.get_abs_rect().size, pygame.SRCALPHA)
        image.blit(fonts.render(title, 15, self.skin.ink, bold=True, width=image.width), (0, 3))
        image.blit(fonts.render(detail, 13, self.skin.dim, width=image.width), (0, 23))
        picture.set_image(image)

    def text_box(self, rect: Rect, lines: Sequence[Line], parent: Parent) -> UITextBox:
        html = self.typesetter().html(lines, rect.width)
        return UITextBox(html, rect, self.manager, container=parent)

    def scroll_bar(self, rect: Rect, view: UIContainer) -> UIVerticalScrollBar:
        """Make a bar that the mouse wheel moves from anywhere in its group."""
        bar = UIVerticalScrollBar(rect, 1.0, self.manager, view)
        bar.set_container_to_check_hover_for_mousewheel_events(view)
        return bar

    def typesetter(self, font: str = "", size: int = 14) -> Typesetter:
        library = self.manager.get_theme().get_font_dictionary()
        return Typesetter(library, fonts.named(font) or fonts.SANS, size)

    def entry(
        self,
        rect: Rect,
        text: str,
        parent: Parent,
        *,
        limit: int,
        anchors: Anchors | None = None,
        hint: str = "",
    ) -> UITextEntryLine:
        entry = UITextEntryLine(rect, self.manager, parent, anchors=anchors, placeholder_text=hint)
        entry.set_text_length_limit(limit)
        entry.set_forbidden_characters(_undrawable())
        entry.set_text(fonts.printable(text)[:limit])
        self.match_font(entry)
        self.listen(entry, pygame_gui.UI_TEXT_ENTRY_CHANGED, lambda _: self.match_font(entry))
        return entry

    def match_font(self, entry: UITextEntryLine) -> None:
        """An entry has one typeface, so it takes that of the last other script typed into it."""
        faces = [face for face, _ in fonts.runs(entry.get_text()) if face != fonts.SANS]
        font = self.typesetter().font(faces[-1] if faces else fonts.SANS)
        if entry.font is not font and not entry.is_text_hidden:
            entry.font = font
            entry.rebuild()

    def check_box(self, rect: Rect, text: str, checked: bool, parent: Parent) -> UICheckBox:
        box = Rect(0, 0, 20, 20).move_to(midleft=rect.midleft)
        return UICheckBox(box, text, self.manager, parent, initial_state=checked)

    def choice(
        self, rect: Rect, options: Sequence[str], chosen: str, parent: Parent
    ) -> UIDropDownMenu:
        """Make a drop-down menu. `selected_option[1]` is the option as it was given."""
        pairs: list[str | tuple[str, str]] = [(fonts.printable(text), text) for text in options]
        selected = (fonts.printable(chosen), chosen)
        return UIDropDownMenu(
            pairs, selected, rect, self.manager, parent, expansion_height_limit=160
        )

    def slider(
        self, rect: Rect, value: int, low: int, high: int, parent: Parent
    ) -> UIHorizontalSlider:
        track = Rect(rect.left, rect.centery - 7, rect.width, 14)
        return UIHorizontalSlider(track, value, (low, high), self.manager, parent)


@cache
def _undrawable() -> list[str]:
    characters = "".join(map(chr, (*range(0x10000), *range(0xE0000, 0xE01F0))))
    return fonts.CONTROL.findall(characters) + fonts.INVISIBLE.findall(characters)


def enable(element: UIElement, enabled: bool) -> None:
    if enabled and not element.is_enabled:
        element.enable()
    elif element.is_enabled and not enabled:
        element.disable()


def light(button: UIButton, lit: bool) -> None:
    if lit and not button.is_selected:
        button.select()
    elif button.is_selected and not lit:
        button.unselect()
