"""The list of saved games, and the screen that plays one back."""

from datetime import datetime
from functools import partial
from pathlib import Path

import pygame
import pygame_gui
from pygame import Event, Rect, Surface

from t2net.notices import Landed, describe
from t2net.replay import SUFFIX, Playback, Replay, ReplayError, replay_folder
from t2net.window.bars import Bars
from t2net.window.dialog import Dialog, Row, Rows, tell
from t2net.window.shell import Screen, Shell
from t2net.window.stage import Stage, landing_sound

MOST_LISTED = 50
SPEEDS = {"Half speed": 0.5, "Normal": 1, "Double": 2, "Quadruple": 4}
SKIP_SECONDS = 5
SLIDER_STEPS = 1000


def watch(shell: Shell, path: Path) -> None:
    try:
        shell.show(ReplayScreen(shell, Playback(Replay.load(path))))
    except ReplayError as error:
        tell(shell.ui, "The replay cannot be shown", str(error))


class ReplaysDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.ui, "Replays", (600, 350))
        empty = ("No replays yet", "Each game that you finish is saved here")
        self.replays = Rows(self.ui, Rect(0, 0, 600, 350), self.body, empty)
        paths = sorted(replay_folder().glob(f"*{SUFFIX}"), reverse=True)[:MOST_LISTED]
        self.replays.show(
            [Row(path, *_label(path), {"Watch": partial(watch, shell, path)}) for path in paths]
        )
        self.buttons(("Done", self.close), cancel=False)
        self.remark(f"Drop any {SUFFIX} file on the window to watch it: {replay_folder()}")


def _label(path: Path) -> tuple[str, str]:
    try:
        return f"{datetime.fromtimestamp(path.stat().st_mtime):%A %d %B %Y, %H:%M}", path.name
    except OSError as error:
        return path.name, str(error)


class ReplayScreen(Screen):
    def __init__(self, shell: Shell, playback: Playback) -> None:
        super().__init__(shell)
        self.playback = playback
        self.speed = 1.0
        self.is_paused = False
        self._action = ""

    def build(self) -> None:
        shell, ui = self.shell, self.shell.ui
        self.bars = Bars(
            ui,
            [
                {"Leave": partial(shell.show, None)},
                {"Restart": partial(self.playback.seek, 0), "Pause": self._pause},
                {text: partial(self._set_speed, speed) for text, speed in SPEEDS.items()},
            ],
        )
        area = self.bars.between
        track = Rect(area.left, area.bottom - 18, area.width, 18)
        self.slider = ui.slider(track, 0, 0, SLIDER_STEPS, ui.page)
        ui.listen(self.slider, pygame_gui.UI_HORIZONTAL_SLIDER_MOVED, self._slide)
        room = area.move_to(height=area.height - 24)
        self.stage = Stage(ui.skin, shell.preferences.tiling, room, shell.background)

    def _pause(self) -> None:
        self.is_paused = not self.is_paused

    def _set_speed(self, speed: float) -> None:
        self.speed = speed

    def _slide(self, event: Event) -> None:
        self.playback.seek(self.playback.duration * event.value / SLIDER_STEPS)

    def press(self, event: Event) -> bool:
        if event.key == pygame.K_ESCAPE:
            self.shell.show(None)
        elif event.key in (pygame.K_SPACE, pygame.K_F3):
            self._pause()
        elif event.key in (pygame.K_LEFT, pygame.K_RIGHT):
            step = SKIP_SECONDS if event.key == pygame.K_RIGHT else -SKIP_SECONDS
            self.playback.seek(self.playback.position + step)
        return True

    def update(self, seconds: float) -> None:
        playback = self.playback
        held = self.slider.grabbed_slider
        outcomes = [] if self.is_paused or held else playback.advance(seconds * self.speed)
        views = playback.fields()
        self.stage.show(views, playback.rules, len(views))
        self.stage.effects.advance(seconds)
        for outcome in outcomes:
            self.stage.animate(outcome)
            self._action = describe(outcome, views) or self._action
            if isinstance(outcome, Landed) and len(outcome.rows) > 1:
                self.shell.ui.speaker.play(landing_sound(outcome))
        if not held and playback.duration:
            self.slider.set_current_value(
                round(SLIDER_STEPS * playback.position / playback.duration)
            )
        self.bars.light("Pause", self.is_paused)
        for text, speed in SPEEDS.items():
            self.bars.light(text, speed == self.speed)

    def draw(self, window: Surface) -> None:
        playback = self.playback
        survivors = [board.number for board in playback.game.living]
        self.stage.draw(window, survivors if playback.game.over else ())
        status = (
            f"{_clock(playback.position)} of {_clock(playback.duration)}  ·  Level {playback.level}"
        )
        hint = "Space pauses  ·  Left and Right skip"
        self.bars.draw(window, f"Replay  ·  {status}", self._action or hint)


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"
