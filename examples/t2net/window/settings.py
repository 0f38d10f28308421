"""The Preferences dialog. Nothing changes until OK."""

from collections.abc import Callable
from functools import partial

import pygame
import pygame_gui
from pygame import Event, Rect
from pygame_gui.elements import UIButton

from anetpy_games import fonts
from t2net.rules import KINDS, Rules
from t2net.table import Table
from t2net.window import controls, theme
from t2net.window.dialog import Dialog, Mistake
from t2net.window.form import Draft, Form
from t2net.window.preferences import default_keys
from t2net.window.shell import Shell
from t2net.window.ui import light

PAGE = Rect(0, 44, 748, 380)
KIND_NAMES = {"Classic 1": "classic1", "Classic 2": "classic2", "Full T2net": "full"}
KIND_SETTINGS = ("width", "height", "specials", "pentominoes")
RESERVED_KEYS = (pygame.K_F1, pygame.K_F2, pygame.K_F3, pygame.K_F4, pygame.K_F5, pygame.K_F6)

# Each page is two columns of (label, setting). A label alone is a heading.
Column = list[tuple[str, str]]
PAGES: dict[str, tuple[Column, Column]] = {
    "Game": (
        [
            ("Field width", "game.rules.width"),
            ("Field height", "game.rules.height"),
            ("Special blocks", "game.rules.specials"),
            ("Extended blocks (pentominoes)", "game.rules.pentominoes"),
            ("Lines per new special", "game.rules.lines_per_special"),
            ("Start level", "game.rules.start_level"),
        ],
        [
            ("Number of games", "game.games"),
            ("Delay before a piece, ms", "game.piece_delay_ms"),
            ("Sudden death at piece", "game.rules.sudden_death"),
            ("Players allowed", "game.seats"),
            ("Auto-start with players", "game.start_with"),
            ("Bots may join", "game.bots_allowed"),
            ("Spectators may watch", "game.spectators_allowed"),
        ],
    ),
    "Fields": (
        [
            ("Pieces", "look.pieces"),
            ("Special blocks' letters", "look.letters"),
            ("Grid lines", "look.grid"),
            ("Ghost piece", "look.ghost"),
            ("Effects", "look.effects"),
        ],
        [
            ("Show the next piece", "look.next_piece"),
            ("Show lines made and sent", "look.lines"),
            ("Show these in a header, not on the field", "look.header"),
            ("A button on each field to hide it", "look.field_buttons"),
        ],
    ),
    "Chat": (
        [
            ("Answer a private message privately", "panels.auto_private"),
            ("Show other players' styles and colours", "panels.remote_styles"),
            ("Show actions in the chat", "panels.actions_in_chat"),
            ("Close Teams during a game", "panels.close_teams_in_game"),
        ],
        [
            ("Chat font", "panels.chat_font"),
            ("Chat font size", "panels.chat_size"),
            ("Actions font", "panels.actions_font"),
            ("Actions font size", "panels.actions_size"),
        ],
    ),
    "Tiling": (
        [
            ("Chat goes at the", "tiling.chat_side"),
            ("Actions go at the", "tiling.actions_side"),
            ("Chat, % of window", "tiling.chat_percent"),
            ("Actions, % of window", "tiling.actions_percent"),
            ("Cell width, % of height", "tiling.cell_ratio"),
        ],
        [
            ("Tile when players come or go", "tiling.automatic"),
            ("Shrink my field to make room for many", "tiling.shrink_local"),
            ("Fixed places for every seat", "tiling.fixed"),
            ("…with mine taking, %", "tiling.local_percent"),
            ("Remove the headers in a crowd", "tiling.drop_headers"),
            ("…of this many players", "tiling.drop_headers_at"),
        ],
    ),
    "Sound": (
        [
            ("Sounds in dialogs", "audio.dialogs"),
            ("Sounds in games", "audio.game"),
            ("Music in games", "audio.music"),
            ("One start sound for a series of games", "audio.single_start"),
        ],
        [("Volume", "audio.volume")],
    ),
    "Advanced": (
        [
            ("Game", ""),
            ("Random start (0: any)", "game.seed"),
            ("Bot delay, ms", "game.algo_delay_ms"),
            ("Seconds per level", "game.level_seconds"),
            ("This machine", ""),
            ("Folder of bots", "bot_folder"),
            ("Save a replay of each game", "save_replays"),
        ],
        [
            ("Held keys", ""),
            ("Repeat after, ms", "repeat.delay_ms"),
            ("Sideways every, ms", "repeat.interval_ms"),
            ("Down every, ms", "repeat.down_ms"),
        ],
    ),
}
TABS = ("Game", "Keys 1", "Keys 2", "Fields", "Chat", "Tiling", "Sound", "Advanced")


def kind_name(rules: Rules) -> str:
    for title, kind in KIND_NAMES.items():
        if all(getattr(rules, name) == getattr(KINDS[kind], name) for name in KIND_SETTINGS):
            return title
    return "Custom"


class PreferencesDialog(Dialog):
    def __init__(self, shell: Shell, table: Table | None = None) -> None:
        super().__init__(shell.ui, "Preferences", (PAGE.width, PAGE.bottom))
        self._shell = shell
        self._table = table
        self._draft = Draft(shell.preferences)
        if table:
            self._draft["game"] = table.settings
        self._key_buttons: dict[str, UIButton] = {}
        self._awaited: str | None = None
        """The setting that the next key press goes to."""
        width = PAGE.width // len(TABS)
        self._tabs = {
            name: self.ui.button(
                Rect(index * width, 0, width - 4, 30),
                name,
                partial(self.attempt, partial(self._turn_to, name)),
                self.body,
                "flat",
            )
            for index, name in enumerate(TABS)
        }
        self.buttons(("OK", self._accept))
        self._build("Game")

    @property
    def _may_configure(self) -> bool:
        return not self._table or self._table.has_control

    def _turn_to(self, tab: str, change: Callable[[], None] | None = None) -> None:
        self.form.commit()
        if change:
            change()
        self.ui.focus(None)
        self.form.page.kill()
        self._build(tab)

    def _build(self, tab: str) -> None:
        self._awaited = None
        self._key_buttons = {}
        self.remark("")
        for name, button in self._tabs.items():
            light(button, name == tab)
        self.form = Form(self, self._draft, PAGE, columns=2 if tab in PAGES else 3)
        if tab in PAGES:
            self._build_settings(tab)
        else:
            self._build_keys(int(tab[-1]) - 1)

    def _build_settings(self, tab: str) -> None:
        form = self.form
        if tab == "Game":
            self._build_kind()
        elif tab == "Fields":
            form.choice("Theme", "look.theme", list(theme.installed()))
        for column in PAGES[tab]:
            for label, path in column:
                if path:
                    form.setting(label, path)
                else:
                    form.heading(label)
            form.next_column()
        for path, widget in form.widgets.items():
            if path.startswith("game.") and not self._may_configure:
                widget.disable()
                self.remark("The game's settings are locked: whoever has control chooses them")

    def _build_kind(self) -> None:
        """The kind of game follows from four settings, and choosing one sets them."""
        options, kind = [*KIND_NAMES, "Custom"], kind_name(self._draft.result().game.rules)
        menu = self.ui.choice(self.form.labelled("Kind of game"), options, kind, self.form.page)

        def adopt() -> None:
            if kind := KIND_NAMES.get(menu.selected_option[1]):
                for name in KIND_SETTINGS:
                    self._draft[f"game.rules.{name}"] = getattr(KINDS[kind], name)

        def chosen(_: Event) -> None:
            if menu.selected_option[1] != "Custom":
                self.attempt(partial(self._turn_to, "Game", adopt))

        self.ui.listen(menu, pygame_gui.UI_DROP_DOWN_MENU_CHANGED, chosen)
        self.form.widgets["game.kind"] = menu

    def _build_keys(self, person: int) -> None:
        form = self.form
        columns = (
            (("First player", "Second player")[person], controls.BASIC_COMMANDS),
            (
                "Special, by number",
                {name: name.capitalize() for name in controls.ABSOLUTE_COMMANDS},
            ),
            ("Special, by side", {name: name.capitalize() for name in controls.RELATIVE_COMMANDS}),
        )
        for heading, commands in columns:
            form.heading(heading)
            for command, label in commands.items():
                path = f"keys.{person}.{command}"
                press = partial(self._await_key, path)
                self._key_buttons[path] = self.ui.button(
                    form.labelled(label, 0.42), "", press, form.page
                )
            if commands is controls.BASIC_COMMANDS:
                self.ui.button(
                    form.row(), "Restore all keys", self._restore_keys, form.page, "flat"
                )
            form.next_column()
        self._show_keys()

    def _show_keys(self) -> None:
        for path, button in self._key_buttons.items():
            bindings, _, command = path.rpartition(".")
            name = fonts.printable(self._draft[bindings].get(command, ""))
            button.set_text("Press a key" if path == self._awaited else name)
            light(button, path == self._awaited)

    def _await_key(self, path: str) -> None:
        self._awaited = path
        self._show_keys()
        self.remark("Press the key to use: Escape leaves it with none")

    def _restore_keys(self) -> None:
        self._draft["keys"] = default_keys()
        self._show_keys()

    def press(self, event: Event) -> bool:
        if not self._awaited:
            return super().press(event)
        if event.key in RESERVED_KEYS:
            self.remark("Press another key: F1 to F6 are the window's")
            return True
        name = "" if event.key == pygame.K_ESCAPE else controls.key_name(event.key)
        self.remark("")
        for bindings in self._draft["keys"]:
            for command, taken in bindings.items():
                if name and taken.casefold() == name.casefold():
                    bindings[command] = ""
                    self.remark(f"That key has moved: it was for {command}")
        self._draft[self._awaited] = name
        self._awaited = None
        self._show_keys()
        return True

    def _accept(self) -> None:
        self.form.commit()
        chosen = self._draft.result()
        for font in (chosen.panels.chat_font, chosen.panels.actions_font):
            if not fonts.named(font):
                raise Mistake(f"There is no font called {font}: leave it empty, or try mono")
        if self._table and self._may_configure and chosen.game != self._table.settings:
            self._table.configure(chosen.game)
        elif self._table:
            chosen.game = self._shell.preferences.game
        self._shell.adopt(chosen)
