"""The window and its loop. A frame takes input, updates and draws, so a key shows at once."""

from functools import partial
from pathlib import Path
from typing import Any, Self

import pygame
from pygame import Event

import anetpy
from t2net.replay import SUFFIX
from t2net.table import Table
from t2net.window import connect, preferences, replays
from t2net.window.home import Home
from t2net.window.shell import Screen, Shell
from t2net.window.table_screen import TableScreen

FRAMES_PER_SECOND = 60
LONGEST_FRAME = 0.1
SMALLEST_LAYOUT = (400, 300)


class App:
    def __init__(
        self, table: Table | None = None, replay: Path | None = None, net: Any = anetpy
    ) -> None:
        """Open the window. `net` may be an `anetpy.sim.Network`."""
        chosen, trouble = preferences.Preferences(), ""
        try:
            chosen = preferences.read()
        except anetpy.ConfigError as error:
            trouble = str(error)
        self.window = _open_window(chosen.size)
        self.shell = shell = Shell(self._layout_size(), chosen, net)
        pygame.display.set_icon(shell.ui.skin.block(3, (64, 64)))
        if table:
            shell.show(TableScreen(shell, table, on_lost=partial(connect.explain, shell)))
        elif replay:
            replays.watch(shell, replay)
        if trouble:
            kept = "The defaults are in use, and the file will be kept beside the new one."
            self.screen.report("The preferences cannot be read", trouble, kept)

    @property
    def screen(self) -> Screen:
        if self.shell.screen is None:
            self.shell.screen = Home(self.shell)
            self.shell.rebuild()
        return self.shell.screen

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self) -> None:
        clock = pygame.Clock()
        while self.shell.is_open:
            self.frame(min(clock.tick(FRAMES_PER_SECOND) / 1000, LONGEST_FRAME))

    def frame(self, seconds: float) -> None:
        for event in pygame.event.get():
            self._handle(event)
        self._update(seconds)
        self.window.blit(self.shell.background)
        self.screen.draw(self.window)
        self.shell.ui.draw(self.window, self.screen.draw_above)
        pygame.display.flip()

    def _handle(self, event: Event) -> None:
        ui = self.shell.ui
        match event.type:
            case pygame.QUIT:
                self.shell.quit()
            case pygame.KEYDOWN if (ui.dialogs[-1] if ui.dialogs else self.screen).press(event):
                return
            case pygame.KEYUP:
                self.screen.release(event.key)
            case pygame.WINDOWFOCUSLOST:
                self.screen.release(None)
            case pygame.DROPFILE:
                self._open_file(Path(event.file))
        ui.handle(event)

    def _open_file(self, path: Path) -> None:
        shell = self.shell
        if path.suffix.lower() == ".t2t":
            shell.preferences.look.theme = str(path)
            shell.adopt(shell.preferences)
        elif path.suffix.lower() == SUFFIX and isinstance(self.screen, TableScreen):
            self.screen.report("The replay was not opened", "Leave the table first.")
        elif path.suffix.lower() == SUFFIX:
            replays.watch(shell, path)

    def _update(self, seconds: float) -> None:
        shell = self.shell
        if self._layout_size() != shell.ui.rect.size:
            shell.resize(self._layout_size())
        shell.poll_server()
        self.screen.update(seconds)
        for table in shell.leaving:
            table.poll()
        shell.leaving = [table for table in shell.leaving if table.session.is_open]
        skin, speaker = shell.ui.skin, shell.ui.speaker
        if problems := skin.problems + speaker.problems:
            skin.problems, speaker.problems = [], []
            self.screen.report("Part of the theme is missing", *problems)
        shell.ui.update(seconds)

    def _layout_size(self) -> tuple[int, int]:
        width, height = map(max, self.window.size, SMALLEST_LAYOUT)
        return width, height

    def close(self) -> None:
        shell = self.shell
        shell.preferences.size = self.window.size
        shell.save()
        shell.show(None)
        shell.use_server(None)
        shell.lineup.stand_up()
        pygame.event.get()  # An event that is never taken keeps its widgets in memory for good.
        # The window goes first, so that it is not seen to hang while goodbyes are delivered.
        pygame.mixer.quit()
        pygame.display.quit()
        for table in shell.leaving:
            table.close()


def _open_window(size: tuple[int, int]) -> pygame.Surface:
    pygame.display.init()
    pygame.font.init()
    pygame.display.set_caption("T2net")
    if pygame.display.get_driver() != "dummy":
        width, height = map(min, size, pygame.display.get_desktop_sizes()[0])
        size = width, height
    return pygame.display.set_mode(size, pygame.RESIZABLE)
