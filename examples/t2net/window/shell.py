"""What every screen shares: the preferences, the theme, the line-up, and which one is showing."""

from abc import ABC, abstractmethod
from typing import Any

from pygame import Event, Surface

from anetpy import ConfigError, ServerConnection, ServerLost
from t2net.table import Table
from t2net.window import preferences
from t2net.window.dialog import tell
from t2net.window.lineup import Lineup
from t2net.window.preferences import Preferences
from t2net.window.skin import Skin
from t2net.window.sound import Speaker
from t2net.window.ui import Ui


class Screen(ABC):
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    @abstractmethod
    def build(self) -> None:
        """Make the widgets afresh. This happens again whenever the size or the theme changes."""

    @abstractmethod
    def update(self, seconds: float) -> None: ...

    @abstractmethod
    def draw(self, window: Surface) -> None:
        """Draw what lies between the background and the widgets."""

    @abstractmethod
    def press(self, event: Event) -> bool:
        """Take a key press, or return False to leave it to the widgets."""

    def draw_above(self, window: Surface) -> None:  # noqa: B027
        """Draw what lies over the widgets, and under any dialog."""

    def release(self, key: int | None) -> None:  # noqa: B027
        """Hear that a key is up; None means all of them."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the screen holds."""

    def report(self, title: str, *lines: str) -> None:
        tell(self.shell.ui, title, *lines)


class Shell:
    def __init__(self, size: tuple[int, int], chosen: Preferences, net: Any) -> None:
        self.preferences = chosen
        self.net = net
        """`anetpy`, or a simulated network."""
        self.lineup = Lineup(lambda: self.preferences)
        self.screen: Screen | None = None
        """None asks for the first screen."""
        self.leaving: list[Table] = []
        """Tables that are still saying goodbye."""
        self.server: ServerConnection | None = None
        self.server_trouble = ""
        """Why the server was last out of reach."""
        self.is_open = True
        self.ui = self._new_ui(size)
        self._unsaved = False

    def _new_ui(self, size: tuple[int, int]) -> Ui:
        skin = Skin(self.preferences.look)
        return Ui(size, skin, Speaker(skin.theme, self.preferences.audio))

    @property
    def background(self) -> Surface:
        return self.ui.skin.background(self.ui.rect.size)

    def show(self, screen: Screen | None) -> None:
        self.ui.close_dialogs()
        if self.screen:
            self.screen.close()
        self.screen = screen
        self.rebuild()

    def rebuild(self) -> None:
        self.ui.clear()
        if self.screen:
            self.screen.build()

    def resize(self, size: tuple[int, int]) -> None:
        self.ui.resize(size)
        self.rebuild()

    def adopt(self, chosen: Preferences) -> None:
        """Put new preferences into effect, and save them."""
        self.preferences = chosen
        self.ui.close_dialogs()
        self.ui.clear()
        self.ui = self._new_ui(self.ui.rect.size)
        self.rebuild()
        self.save()

    def save(self) -> None:
        try:
            preferences.save(self.preferences)
        except ConfigError as error:
            if self.screen and not self._unsaved:
                self.screen.report("The preferences were not saved", str(error))
            self._unsaved = True

    def use_server(self, server: ServerConnection | None) -> None:
        if self.server:
            self.server.close(wait=False)
        self.server, self.server_trouble = server, ""

    def poll_server(self) -> None:
        for event in self.server.poll() if self.server else ():
            if isinstance(event, ServerLost):
                self.server_trouble = event.detail

    def quit(self) -> None:
        self.is_open = False
