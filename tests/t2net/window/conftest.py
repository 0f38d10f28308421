"""A real window on SDL's dummy drivers, and a person who works it by keys and mouse alone."""

import gc
import time
import warnings

import platformdirs
import pygame
import pytest
from pygame_gui.elements import UIButton, UICheckBox, UILabel, UITextBox, UITextEntryLine

from anetpy.sim import Network
from t2net.table import Entrant, Table
from t2net.window import preferences
from t2net.window.app import App

FRAME = 1 / 60


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr(platformdirs, "user_config_path", lambda *_, **__: tmp_path / "config")
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.chdir(tmp_path)


class Person:
    def __init__(self, net):
        self.net = net
        self.app = None
        self.others = []
        self.heard = {}

    def open(self, chosen=None, **arguments):
        if chosen:
            preferences.save(chosen)
        self.app = App(net=self.net, **arguments)
        self.wait()
        return self

    def close(self):
        app, self.app = self.app, None
        if app:
            app.close()

    @property
    def ui(self):
        return self.app.shell.ui

    @property
    def screen(self):
        return self.app.screen

    @property
    def table(self):
        return self.screen.table

    @property
    def dialog(self):
        return self.ui.dialogs[-1]

    def host_elsewhere(self, name="Hal", **arguments):
        table = Table.host([Entrant(name)], net=self.net, **arguments)
        self.others.append(table)
        return table

    def guest(self, name, team="", **arguments):
        """Bring a player on another machine to this window's table."""
        table = Table.join(
            self.table.session.address, [Entrant(name, team)], net=self.net, **arguments
        )
        self.others.append(table)
        self.until(
            lambda: table.local_seats[0].number in [view.number for view in self.screen.views]
        )
        return table

    def wait(self, frames=1, step=FRAME):
        for _ in range(frames):
            self.net.run(step)
            for table in self.others:
                self.heard.setdefault(table, []).extend(table.poll())
            self.app.frame(step)

    def until(self, condition, pause=0):
        """Run up to 30 simulated seconds. A real `pause` each step lets a bot's process start."""
        for _ in range(300):
            if condition():
                return
            time.sleep(pause)
            self.wait(step=0.1)
        raise AssertionError(f"it never happened; the window says: {self.text()}")

    def post(self, kind, **attributes):
        pygame.event.post(pygame.Event(kind, attributes))

    def hold(self, name):
        self.post(pygame.KEYDOWN, key=pygame.key.key_code(name), mod=0, unicode="")

    def release(self, name):
        self.post(pygame.KEYUP, key=pygame.key.key_code(name), mod=0)

    def press(self, *names):
        for name in names:
            self.hold(name)
            self.release(name)
            self.wait()

    def type(self, text):
        self.post(pygame.TEXTINPUT, text=text)
        self.wait(2)

    def say(self, text):
        if not self.screen.panels.line.is_focused:
            self.press("return")
        self.type(text)
        self.press("return")
        self.wait(2, step=0.1)

    def widgets(self, kind):
        """List what can be seen, in reading order; with a dialog open, only what is in it."""
        floor = self.dialog.window.layer if self.ui.dialogs else 0
        found = [
            each
            for each in self.ui.manager.get_sprite_group().sprites()
            if isinstance(each, kind) and each.visible and each.layer >= floor
        ]
        return sorted(found, key=lambda each: (each.rect.top, each.rect.left))

    def button(self, text, nth=0):
        return [each for each in self.widgets((UIButton, UICheckBox)) if each.text == text][nth]

    def click(self, target, nth=0):
        widget = self.button(target, nth) if isinstance(target, str) else target
        for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self.post(kind, pos=widget.rect.center, button=1)
        self.wait(4)

    def beside(self, label, kind):
        rect = next(each.rect for each in self.widgets(UILabel) if each.text == label)
        return next(
            each for each in self.widgets(kind) if each.rect.colliderect(rect.move(rect.width, 0))
        )

    def fill(self, label, text):
        entry = self.beside(label, UITextEntryLine)
        self.click(entry)
        self.post(pygame.KEYDOWN, key=pygame.K_a, mod=pygame.KMOD_CTRL, unicode="")
        self.press("backspace")
        self.type(text)

    def choose(self, label, option):
        self.click(self.beside(label, UIButton))
        self.click(option, nth=-1)

    def log_rows(self):
        """List the rows in view in Chat and Actions, each as its typefaces and spans."""
        panels = getattr(self.screen, "panels", None)
        return [row for box in panels.boxes for row in box.shown] if panels else []

    def text(self):
        """Return what the text boxes and, with no dialog over them, the logs show."""
        rows = [row for box in self.widgets(UITextBox) for row in box.text_box_layout.layout_rows]
        lines = ["".join(getattr(item, "text", "") for item in row.items) for row in rows]
        if not self.ui.dialogs:
            lines += ["".join(span.text for _, span in row) for row in self.log_rows()]
        return " ".join(lines)

    def pixels(self, rect=None):
        window = self.app.window
        return pygame.image.tobytes(window.subsurface(rect or window.get_rect()), "RGB")

    def resize(self, size):
        pygame.display.set_mode(size, pygame.RESIZABLE)
        self.wait(2)


@pytest.fixture
def person(own_folders):
    someone = Person(Network(1, delay=0.01))
    with warnings.catch_warnings():
        # pygame_gui warns of clipped labels, missing fonts and unknown markup: each is a fault.
        warnings.simplefilter("error", UserWarning)
        yield someone
    someone.close()
    gc.collect()  # Widgets form cycles, and the collector cannot see how large their pictures are.


@pytest.fixture
def host(person):
    """A person who is hosting a game."""
    person.open(table=Table.host([Entrant("Player")], net=person.net))
    person.until(lambda: person.screen.views)
    return person
