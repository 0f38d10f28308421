"""The Teams panel: everyone's number, team and scores. A local player's team can be typed in."""

import pygame
from pygame import Rect, Surface
from pygame_gui.elements import UITextEntryLine, UIWindow

from anetpy_games import fonts
from t2net.table import LocalSeat, Table
from t2net.table.messages import NAME_LENGTH
from t2net.views import Standing
from t2net.window.dialog import SCROLL_BAR, scrolled
from t2net.window.ui import Ui

HEAD = 22
ROW = 26
SCORE = 40


class TeamsPanel:
    def __init__(self, ui: Ui, window: UIWindow, table: Table) -> None:
        self.entries: dict[LocalSeat, UITextEntryLine] = {}
        self._ui = ui
        self._window = window
        self._table = table
        self._shown: object = None
        self._typed: dict[LocalSeat, str] = {}
        self._view = ui.group(Rect(), window)

    def update(self) -> list[LocalSeat]:
        """Follow the table, and return the seats whose team has just been changed here."""
        if any(entry.is_focused for entry in self.entries.values()):
            return []
        changed = [
            seat for seat, entry in self.entries.items() if entry.get_text() != self._typed[seat]
        ]
        for seat in changed:
            self._typed[seat] = self.entries[seat].get_text()
            self._table.set_team(seat, self._typed[seat].strip())
        view = Rect((0, 0), self._window.get_container().get_size())
        standings = self._table.standings()
        if (view, standings) != self._shown:
            self._shown = (view, standings)
            self._build(view, standings)
        return changed

    def _build(self, view: Rect, standings: list[Standing]) -> None:
        self._view.kill()
        self._view = self._ui.group(view, self._window)
        height = HEAD + ROW * len(standings)
        size = (max(1, view.width - SCROLL_BAR * (height > view.height)), height)
        sheet = scrolled(self._ui, self._view, size)
        free = max(24, size[0] - 32 - 2 * SCORE)
        team = Rect(30 + free * 5 // 9, HEAD, free * 4 // 9, ROW)
        self._ui.picture(Rect((0, 0), size), sheet).set_image(self._draw(size, team, standings))
        seats = {seat.number: seat for seat in self._table.local_seats}
        self.entries = {
            seats[each.number]: self._ui.entry(
                team.move(0, row * ROW), each.team, sheet, limit=NAME_LENGTH
            )
            for row, each in enumerate(standings)
            if each.number in seats
        }
        self._typed = {seat: entry.get_text() for seat, entry in self.entries.items()}

    def _draw(self, size: tuple[int, int], team: Rect, standings: list[Standing]) -> Surface:
        skin, image = self._ui.skin, Surface(size, pygame.SRCALPHA)
        scores = team.right + SCORE // 2 + 2, team.right + SCORE * 3 // 2

        def put(text: Surface, y: int, *, left: int | None = None, middle: int = 0) -> None:
            image.blit(
                text, (middle - text.width // 2 if left is None else left, y - text.height // 2)
            )

        put(fonts.render("Player", 11, skin.dim, width=team.left - 26), HEAD // 2, left=30)
        put(fonts.render("Team", 11, skin.dim, width=team.width), HEAD // 2, left=team.left + 6)
        for title, middle in zip(("Score", "Team's"), scores, strict=True):
            put(fonts.render(title, 11, skin.dim), HEAD // 2, middle=middle)
        for row, each in enumerate(standings):
            y = team.centery + row * ROW
            put(
                fonts.render(str(each.number), 14, skin.number_colour(each.number), bold=True),
                y,
                middle=15,
            )
            put(
                fonts.render(each.name, 14, skin.ink, bold=each.is_local, width=team.left - 34),
                y,
                left=30,
            )
            if not each.is_local:
                put(
                    fonts.render(each.team, 14, skin.ink, width=team.width - 8),
                    y,
                    left=team.left + 6,
                )
            for score, middle in zip((each.score, each.team_score), scores, strict=True):
                put(fonts.render(str(score), 14, skin.ink, bold=True), y, middle=middle)
        return image
