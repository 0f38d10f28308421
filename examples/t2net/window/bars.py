"""The row of buttons above a game, and the line of status below it."""

from collections.abc import Sequence

import pygame
from pygame import Rect, Surface
from pygame_gui.elements import UIButton

from anetpy_games import fonts
from t2net.window.layout import GAP
from t2net.window.ui import Command, Ui, light

BUTTON_HEIGHT = 30
STATUS_HEIGHT = 24


class Bars:
    def __init__(self, ui: Ui, groups: Sequence[dict[str, Command]]) -> None:
        """Lay out groups of buttons, on more rows than one if the window is narrow."""
        self.buttons: dict[str, UIButton] = {}
        self._ui = ui
        self._rules: list[Rect] = []
        place = Rect(GAP, 5, 0, BUTTON_HEIGHT)
        for group in groups:
            for text, command in group.items():
                place.width = max(48, fonts.render(text, 14, ui.skin.ink).width + 20)
                if place.right > ui.rect.right - GAP:
                    place.topleft = (GAP, place.bottom + 2)
                self.buttons[text] = ui.button(place.copy(), text, command, ui.page, "flat")
                place.left = place.right + 2
            self._rules.append(Rect(place.left + 4, place.top + 7, 1, 16))
            place.left += 11
        self.rest = place.move_to(width=ui.rect.right - GAP - place.left)
        """What the buttons leave free of their last row."""
        self._top = Rect(0, 0, ui.rect.width, place.bottom + 5)
        self._status = Rect(0, ui.rect.bottom - STATUS_HEIGHT, ui.rect.width, STATUS_HEIGHT)
        height = self._status.top - self._top.bottom - 2 * GAP
        self.between = Rect(GAP, self._top.bottom + GAP, ui.rect.width - 2 * GAP, max(1, height))

    def light(self, text: str, lit: bool) -> None:
        light(self.buttons[text], lit)

    def draw(self, window: Surface, status: str, hint: str) -> None:
        skin = self._ui.skin
        window.fill(skin.panel, self._top)
        window.fill(skin.panel, self._status)
        for rule in self._rules[:-1]:
            pygame.draw.rect(window, skin.dim, rule)
        line = self._status.inflate(-3 * GAP, 0)
        left = fonts.render(status, 13, skin.ink, width=line.width)
        window.blit(left, left.get_rect(midleft=line.midleft))
        if (room := line.width - left.width - 24) > 60:
            right = fonts.render(hint, 13, skin.dim, width=room)
            window.blit(right, right.get_rect(midright=line.midright))
