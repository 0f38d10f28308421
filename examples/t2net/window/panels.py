"""The Teams, Actions and Chat panels of a table: which are open, and where."""

from collections.abc import Callable
from functools import partial

from pygame import Rect
from pygame_gui.elements import UIWindow

from t2net.table import Table
from t2net.views import Phase
from t2net.window.layout import tile_panels
from t2net.window.logs import ENTRY_HEIGHT, ChatLine, Log, LogBox, LogLook
from t2net.window.shell import Shell
from t2net.window.teams import TeamsPanel

NAMES = ("teams", "actions", "chat")


class SidePanels:
    def __init__(self, shell: Shell, table: Table, toggle: Callable[[str], None]) -> None:
        self.chat = Log()
        self.actions = Log()
        self.line = ChatLine()
        self.teams: TeamsPanel | None = None
        self.shown: list[str] = []
        self.teams_reopened = False
        """Whether the player has asked for Teams back during this game."""
        self._shell = shell
        self._table = table
        self._toggle = toggle
        self._windows: dict[str, tuple[UIWindow, Rect]] = {}
        """Each panel, and where tiling last put it."""

    def forget_places(self) -> None:
        self._windows = {}

    def _place(self, name: str, tiled: Rect) -> Rect:
        """With fixed tiling, a panel stays where the player has dragged it."""
        if name in self._windows and self._shell.preferences.tiling.fixed:
            window, before = self._windows[name]
            if window.get_abs_rect() != before:
                return Rect(window.get_abs_rect()).clamp(self._shell.ui.rect)
        return tiled

    def wanted(self) -> list[str]:
        chosen = self._shell.preferences.panels
        in_game = self._table.phase is not Phase.LOBBY
        closed = {
            "teams": chosen.close_teams_in_game and in_game and not self.teams_reopened,
            "actions": chosen.actions_in_chat,
        }
        return [name for name in NAMES if getattr(chosen, name) and not closed.get(name)]

    def build(self, area: Rect) -> Rect:
        """Make the open panels, and return the room that they leave."""
        ui, chosen = self._shell.ui, self._shell.preferences.panels
        self.shown = self.wanted()
        self.teams = self.chat.view = self.actions.view = None
        places, room = tile_panels(area, self.shown, self._shell.preferences.tiling)
        for name, place in places.items():
            window = ui.panel(
                self._place(name, place), name.capitalize(), partial(self._toggle, name)
            )
            self._windows[name] = window, place.copy()
            if name == "teams":
                self.teams = TeamsPanel(ui, window, self._table)
            elif name == "actions":
                self.actions.build(ui, window, LogLook(chosen.actions_font, chosen.actions_size))
            else:
                look = LogLook(
                    chosen.chat_font, chosen.chat_size, ENTRY_HEIGHT + 6, chosen.remote_styles
                )
                self.chat.build(ui, window, look)
                self.line.build(ui, window)
        return room

    def add_action(self, text: str) -> None:
        (self.chat if self._shell.preferences.panels.actions_in_chat else self.actions).add(text)

    @property
    def boxes(self) -> list[LogBox]:
        return [log.view for log in (self.chat, self.actions) if log.view]

    def update(self, seconds: float) -> None:
        for box in self.boxes:
            box.update(seconds)
        self.line.update(self._shell.ui)
        if self.teams and self.teams.update():
            self._remember_teams()

    def _remember_teams(self) -> None:
        teams = list(self._shell.preferences.teams)
        for member in self._shell.lineup.members:
            if member.seat and member.person is not None:
                teams[member.person] = member.seat.entrant.team
        self._shell.preferences.teams = (teams[0], teams[1])
