"""The first screen: the ways into a game, and a live list of those on this network."""

import random
from collections.abc import Sequence
from functools import partial

import pygame
from pygame import Event, Rect, Surface

from anetpy import AnetError, Browser
from t2net.rules import PIECES
from t2net.table import GAME
from t2net.table.messages import NAME_LENGTH
from t2net.window import connect, online
from t2net.window.dialog import Rows
from t2net.window.help import HelpDialog
from t2net.window.lineup import UNNAMED
from t2net.window.players import PlayersDialog
from t2net.window.replays import ReplaysDialog
from t2net.window.settings import PreferencesDialog
from t2net.window.shell import Screen, Shell
from t2net.window.ui import Command, enable

# Each digit is a block of that colour.
LOGO = (
    "33333 1111 2  2 4444 55555",
    "  3      1 22 2 4      5  ",
    "  3   1111 2 22 444    5  ",
    "  3   1    2  2 4      5  ",
    "  3   1111 2  2 4444   5  ",
)
DRIFTERS = 12
MOST_LISTED = 50


class Home(Screen):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._seconds = 0.0
        self._browser: Browser | None = None
        self._empty = ("Looking for games…", "They appear here as soon as someone hosts one")
        try:
            self._browser = shell.net.browse(GAME)
        except AnetError as error:
            self._empty = ("This network cannot be searched", str(error))

    def build(self) -> None:
        ui = self.shell.ui
        block = max(4, min(ui.rect.width // 44, (ui.rect.height - 440) // 12, 34))
        size = (min(900, ui.rect.width - 24), min(440, ui.rect.height - 7 * block - 16))
        self._card = Rect((0, 0), size).move_to(center=ui.rect.center).move(0, block * 7 // 2)
        self._plate = ui.skin.plate(size, 18, alpha=238)
        self._logo = self._draw_logo(block)
        self._logo_at = self._logo.get_rect(
            midbottom=(ui.rect.centerx, self._card.top - block * 3 // 2)
        )
        self._drifters = [self._draw_drifter(index) for index in range(DRIFTERS)]

        inside = self._card.inflate(-self._card.width // 18, -self._card.height // 8)
        foot = (
            Rect(inside).move_to(height=min(32, inside.height // 7)).move_to(bottom=inside.bottom)
        )
        left = Rect(inside.topleft, (inside.width * 2 // 5 - 28, foot.top - inside.top - 10))
        right = Rect(left.right + 28, inside.top, inside.width - left.width - 28, left.height)
        self._build_ways_in(left)
        self._build_foot(foot)
        self._build_name(right.move_to(height=32))
        ui.label(right.move(0, 44).move_to(height=26), "Games on this network", ui.page, "heading")
        listing = Rect(right.left, right.top + 72, right.width, max(Rows.HEIGHT, right.height - 72))
        self.games = Rows(ui, listing, ui.page, self._empty)
        self.update(0)

    def _build_name(self, row: Rect) -> None:
        ui = self.shell.ui
        ui.label(row.move_to(width=90), "Your name", ui.page)
        place = Rect(row.left + 90, row.top, row.width - 90, row.height)
        name = self.shell.preferences.names[0]
        self._name = ui.entry(place, name, ui.page, limit=NAME_LENGTH, hint=UNNAMED[0])

    def _build_ways_in(self, area: Rect) -> None:
        shell, ui = self.shell, self.shell.ui
        crowd = len(shell.lineup.members)
        ways: Sequence[tuple[str, Command, str]] = (
            ("Play against a bot", partial(connect.play_alone, shell, against_bot=True), "hero"),
            (
                "Play alone" if crowd < 2 else f"Play with {crowd} here",
                partial(connect.play_alone, shell),
                "large",
            ),
            ("Host a game", partial(connect.HostDialog, shell), "large"),
            ("Join by address", partial(connect.JoinDialog, shell), "large"),
            ("Game server", partial(online.go_online, shell), "large"),
            ("Serial or modem", partial(connect.LineDialog, shell), "large"),
            ("Quick connect", self._quick_connect, "large"),
        )
        step = area.height // len(ways)
        for index, (text, command, kind) in enumerate(ways):
            rect = Rect(area.left, area.top + index * step, area.width, step - step // 6)
            button = ui.button(rect, text, command, ui.page, kind if area.width > 200 else "plain")
        enable(button, shell.preferences.quick is not None)

    def _build_foot(self, area: Rect) -> None:
        shell = self.shell
        commands: dict[str, Command] = {
            "Players": partial(PlayersDialog, shell),
            "Preferences": partial(PreferencesDialog, shell),
            "Replays": partial(ReplaysDialog, shell),
            "Help": partial(HelpDialog, shell),
            "Quit": shell.quit,
        }
        width = area.width // len(commands)
        for index, (text, command) in enumerate(commands.items()):
            rect = area.move_to(left=area.left + index * width, width=width)
            shell.ui.button(rect, text, command, shell.ui.page, "flat")

    def _draw_logo(self, block: int) -> Surface:
        logo = Surface((len(LOGO[0]) * block, len(LOGO) * block), pygame.SRCALPHA)
        logo.fblits(
            (self.shell.ui.skin.block(int(mark), (block, block)), (x * block, y * block))
            for y, row in enumerate(LOGO)
            for x, mark in enumerate(row)
            if mark != " "
        )
        return logo

    def _draw_drifter(self, index: int) -> Surface:
        """Draw one of the faint pieces that sink behind the menu."""
        piece, side = PIECES[index % 7], 14 + index * 7 % 16
        image = Surface((5 * side, 5 * side), pygame.SRCALPHA)
        block = self.shell.ui.skin.block(piece.colour, (side, side))
        image.fblits(
            (block, ((x + 2) * side, (y + 2) * side)) for x, y in random.choice(piece.rotations)
        )
        image.set_alpha(30 + side * 2)
        return image

    def _quick_connect(self) -> None:
        if route := self.shell.preferences.quick:
            connect.enter(self.shell, route)

    def update(self, seconds: float) -> None:
        self._seconds += seconds
        if self._name.is_focused:
            chosen = self.shell.preferences
            chosen.names = (self._name.get_text().strip(), chosen.names[1])
        if self._browser:
            self._browser.poll()
        listed = self._browser.sessions[:MOST_LISTED] if self._browser else []
        self.games.show([connect.listed(self.shell, info) for info in listed])

    def draw(self, window: Surface) -> None:
        if self.shell.preferences.look.effects:
            for index, image in enumerate(self._drifters):
                sunk = self._seconds * image.height / 5 + index * 397
                x = window.width * index // DRIFTERS
                window.blit(image, (x, sunk % (window.height + image.height) - image.height))
        window.blit(self._logo, self._logo_at)
        window.blit(self._plate, self._card)

    def press(self, event: Event) -> bool:
        if event.key == pygame.K_F1:
            HelpDialog(self.shell)
        elif event.key == pygame.K_RETURN and self._name.is_focused:
            self.shell.ui.focus(None)
        elif event.key in (pygame.K_F2, pygame.K_RETURN):
            connect.play_alone(self.shell, against_bot=True)
        else:
            return False
        return True

    def close(self) -> None:
        if self._browser:
            self._browser.close()
