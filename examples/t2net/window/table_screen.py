"""The screen at a table: it gives the table the keys, and shows and sounds what it reports."""

from collections.abc import Callable
from functools import partial

import pygame
from pygame import Event, Surface
from pygame_gui.elements import UIButton

from t2net import notices
from t2net.notices import Chat, GameOver, GameStarted, Info, Knockout, Landed, Lost, Notice, Seated
from t2net.replay import ReplayError, save_automatically
from t2net.table import LocalSeat, Table
from t2net.views import FieldView, Phase
from t2net.window import captions
from t2net.window.bars import Bars
from t2net.window.controls import Controls
from t2net.window.help import HelpDialog
from t2net.window.layout import Card
from t2net.window.network import ClientsDialog, Overlay
from t2net.window.panels import NAMES, SidePanels
from t2net.window.players import PlayersDialog
from t2net.window.settings import PreferencesDialog
from t2net.window.shell import Screen, Shell
from t2net.window.stage import Stage, landing_sound
from t2net.window.ui import Command, enable

SHORTCUTS = {
    pygame.K_F1: "Help",
    pygame.K_F2: "Start",
    pygame.K_F3: "Pause",
    pygame.K_F4: "Stop",
    pygame.K_F5: "Tile",
    pygame.K_F6: "Network",
}


class TableScreen(Screen):
    def __init__(
        self,
        shell: Shell,
        table: Table,
        *,
        on_lost: Callable[[Lost], None],
        where: str = "",
        start: bool = False,
        give_control: bool = False,
    ) -> None:
        """With `start`, a game begins at once. With `give_control`, the first guest gets it."""
        super().__init__(shell)
        self.table = table
        self.panels = SidePanels(shell, table, self._toggle)
        self.views: list[FieldView] = []
        self.hidden: set[int] = set()
        self._on_lost = on_lost
        self._where = where
        self._start = start
        self._give_control = give_control
        self._game: GameStarted | None = None
        self._result: notices.Result | None = None
        self._was_typing = False
        shell.lineup.sit_at(table)

    # Widgets

    def build(self) -> None:
        shell, chosen = self.shell, self.shell.preferences
        groups = self._commands()
        self._named = {name: command for group in groups for name, command in group.items()}
        self.bars = Bars(shell.ui, groups)
        room = self.panels.build(self.bars.between)
        self.stage = Stage(shell.ui.skin, chosen.tiling, room, shell.background)
        self.overlay = Overlay(self.table, shell.ui.skin) if chosen.panels.network else None
        self._controls = [Controls(keys, chosen.repeat) for keys in chosen.keys]
        self._crosses: list[UIButton] = []
        self._crossed: dict[int, Card] = {}
        if self._was_typing:
            self.panels.line.focus_soon()
        self._follow_table()

    def _commands(self) -> list[dict[str, Command]]:
        shell, table = self.shell, self.table
        return [
            {"Leave": partial(shell.show, None)},
            {
                "Start": table.start,
                "Pause": table.pause,
                "Stop": table.stop,
                "Reset scores": table.reset_scores,
            },
            {
                "Fields": self._toggle_fields,
                **{name.capitalize(): partial(self._toggle, name) for name in (*NAMES, "network")},
                "Tile": self._tile,
            },
            {
                "Players": self._opener(lambda: PlayersDialog(shell)),
                "Clients": self._opener(lambda: ClientsDialog(shell.ui, table)),
                "Preferences": self._opener(lambda: PreferencesDialog(shell, table)),
                "Help": self._opener(lambda: HelpDialog(shell)),
            },
        ]

    def _opener(self, dialog: Command) -> Command:
        """A dialog takes the keys, so it pauses a game that nobody else is in."""

        def open_dialog() -> None:
            if self.table.phase is Phase.PLAYING and len(self.table.clients()) == 1:
                self.table.pause()
            self.release(None)
            dialog()

        return open_dialog

    def _toggle(self, name: str) -> None:
        chosen = self.shell.preferences.panels
        shown = chosen.network if name == "network" else name in self.panels.shown
        setattr(chosen, name, not shown)
        if name == "teams":
            self.panels.teams_reopened = not shown
        elif name == "actions":
            chosen.actions_in_chat = False
        elif name == "network":
            self.overlay = None if shown else Overlay(self.table, self.shell.ui.skin)

    def _tile(self) -> None:
        self.panels.forget_places()
        self.shell.rebuild()

    def _toggle_fields(self) -> None:
        self.hidden = set() if self.hidden else {view.number for view in self.views}

    def _follow_table(self) -> None:
        table = self.table
        self.views = table.fields()
        self.hidden &= {view.number for view in self.views}
        shown = [view for view in self.views if view.number not in self.hidden]
        self.stage.show(shown, table.settings.rules, table.settings.seats)
        if self.shell.preferences.look.field_buttons and self.stage.cards != self._crossed:
            self._place_crosses()
        in_lobby = table.phase is Phase.LOBBY
        for text, possible in (
            ("Start", in_lobby),
            ("Pause", not in_lobby),
            ("Stop", not in_lobby),
            ("Reset scores", True),
        ):
            enable(self.bars.buttons[text], possible and table.has_control)
        lit = {name.capitalize(): name in self.panels.shown for name in NAMES}
        lit |= {
            "Fields": not self.hidden,
            "Network": bool(self.overlay),
            "Pause": table.phase is Phase.PAUSED,
        }
        for text, is_lit in lit.items():
            self.bars.light(text, is_lit)

    def _place_crosses(self) -> None:
        ui = self.shell.ui
        while self._crosses:
            self._crosses.pop().kill()
        self._crossed = self.stage.cards
        self._crosses = [
            ui.button(
                card.button,
                "\N{MULTIPLICATION SIGN}",
                partial(self._hide, number),
                ui.page,
                "cross",
            )
            for number, card in self._crossed.items()
            if card.button.height >= 16
        ]

    def _hide(self, number: int) -> None:
        self.hidden.add(number)

    # Keys

    def _people(self) -> list[tuple[int, LocalSeat]]:
        members = self.shell.lineup.members
        return [
            (each.person, each.seat) for each in members if each.seat and each.person is not None
        ]

    def press(self, event: Event) -> bool:
        if event.key in SHORTCUTS:
            self._named[SHORTCUTS[event.key]]()
        elif self.shell.ui.is_typing:
            return self._press_while_typing(event)
        elif any(controls.command(event.key) == "chat" for controls in self._controls):
            self.shell.preferences.panels.chat = True
            self.panels.line.focus_soon()
        else:
            for person, seat in self._people():
                self._controls[person].press(event.key, seat, self.views)
        return True

    def _press_while_typing(self, event: Event) -> bool:
        if event.key not in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_ESCAPE):
            return False
        text = (
            self.panels.line.take(self.shell.ui)
            if self.panels.line.is_focused and event.key != pygame.K_ESCAPE
            else ""
        )
        if text:
            self.table.say(text)
        if not text or self.table.phase is not Phase.LOBBY:
            self.shell.ui.focus(None)
        return True

    def release(self, key: int | None) -> None:
        for controls in self._controls:
            controls.release(key)

    # Each frame

    def update(self, seconds: float) -> None:
        for person, seat in self._people():
            self._controls[person].repeat(seconds, seat, self.views)
        for notice in self.table.poll():
            if isinstance(notice, Lost):
                self.shell.show(None)
                self._on_lost(notice)
                return
            self._hear(notice)
        self._hand_over_control()
        self._was_typing = self.panels.line.is_focused
        if self.panels.wanted() != self.panels.shown:
            self.shell.rebuild()
        self._follow_table()
        self.panels.update(seconds)
        self.stage.effects.advance(seconds)
        if self.overlay:
            self.overlay.update(seconds)
        self.shell.ui.speaker.music(self.table.phase is not Phase.LOBBY)

    def _hand_over_control(self) -> None:
        if not (self._give_control and self.table.session.is_host):
            return
        guests = [each for each in self.table.clients() if not (each.is_local or each.is_spectator)]
        if guests:
            self._give_control = False
            self.table.give_control(guests[0])

    def _hear(self, notice: Notice) -> None:
        speaker = self.shell.ui.speaker
        self.stage.animate(notice)
        if action := notices.describe(notice, self.views):
            self.panels.add_action(action)
        mine = [seat.number for _, seat in self._people()]
        match notice:
            case Seated() if self._start:
                self.table.start()
            case Info(text):
                self.panels.chat.add(text)
            case Chat():
                self._hear_chat(notice, mine)
            case GameStarted():
                self._begin(notice)
            case GameOver():
                self._end(notice, mine)
            case Landed(number) if number in mine:
                speaker.play(landing_sound(notice))
            case Knockout(number) if number in mine:
                speaker.play("gameover")

    def _hear_chat(self, chat: Chat, mine: list[int | None]) -> None:
        self.panels.chat.add(chat)
        if chat.is_local:
            return
        if any(view.number in mine and view.next_piece is not None for view in self.views):
            self.shell.ui.speaker.play("chat")
        if chat.scope == "private" and chat.number and self.shell.preferences.panels.auto_private:
            self.panels.line.offer(f":{chat.number} ")

    def _begin(self, game: GameStarted) -> None:
        ui = self.shell.ui
        self._game, self._result, self.panels.teams_reopened = game, None, False
        if not ui.dialogs:
            ui.focus(None)
        if game.index == 1 or not self.shell.preferences.audio.single_start:
            ui.speaker.play("gamestart")

    def _end(self, over: GameOver, mine: list[int | None]) -> None:
        self._result = over.result
        if not over.result:
            return
        if len(ranking := over.result.ranking) > 1:
            places = (f"{place}. {name}" for place, name in enumerate(ranking, 1))
            self.panels.chat.add(f"Result: {', '.join(places)}")
            if any(number in mine for number in over.result.winners):
                self.shell.ui.speaker.play("gamewon")
        if self.shell.preferences.save_replays:
            try:
                save_automatically(over.replay)
            except ReplayError as error:
                self.report("The replay was not saved", str(error))

    def draw(self, window: Surface) -> None:
        result = self._result
        self.stage.draw(window, result.winners if result and len(result.ranking) > 1 else ())
        hints = (
            captions.hint(view, self.shell.preferences.keys[person])
            for person, seat in self._people()
            for view in self.views
            if view.number == seat.number
        )
        self.bars.draw(window, captions.status(self.table, self._game), next(hints, ""))

    def draw_above(self, window: Surface) -> None:
        if banner := captions.banner(self.table, self.views, self._result, self._where):
            self.stage.announce(window, *banner)
        if self.overlay:
            self.overlay.draw(window, self.stage.area)

    def report(self, title: str, *lines: str) -> None:
        """A dialog would take the keys, so during a game the chat gets the news."""
        if self.table.phase is Phase.LOBBY:
            super().report(title, *lines)
        else:
            for line in lines:
                self.panels.chat.add(f"{title}: {line}")

    def close(self) -> None:
        self.shell.ui.speaker.music(False)
        self.table.close(wait=False)
        self.shell.leaving.append(self.table)
        self.shell.lineup.stand_up()
