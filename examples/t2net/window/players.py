"""The Players dialog: the two people's names, and who plays from this machine."""

from functools import partial

from pygame import Rect

from t2net.bots import BotEntry, BotError, BotScan
from t2net.rules import MAX_PLAYERS
from t2net.window.dialog import Dialog, Mistake, Row, Rows, tell
from t2net.window.form import Draft, Form
from t2net.window.lineup import Member
from t2net.window.preferences import HUMANS
from t2net.window.shell import Shell
from t2net.window.ui import Command


class PlayersDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.ui, "Players and bots", (748, 400))
        self._shell = shell
        self._lineup = shell.lineup
        self._scan = BotScan(shell.preferences.bots)
        self._form = Form(self, Draft(shell.preferences), Rect(0, 0, 748, 70), columns=2)
        self._form.setting("First player's name", "names.0")
        self._form.heading("Available")
        self._form.next_column()
        self._form.setting("Second player's name", "names.1")
        self._form.heading("Playing from this machine")
        self.available = Rows(self.ui, Rect(0, 70, 360, 330), self.body, ("", ""))
        nobody = ("Nobody", "You will only watch")
        self.chosen = Rows(self.ui, Rect(388, 70, 360, 330), self.body, nobody)
        self.buttons(("Done", self._keep_names), cancel=False)
        self.remark(f"Your own bots go in: {shell.preferences.bots}")

    def update(self) -> None:
        playing = [member.source for member in self._lineup.members]
        people = [
            Row(source, source.capitalize(), self._keys(person), {"Add": self._adder(source)})
            for person, source in enumerate(HUMANS)
            if source not in playing
        ]
        self.available.show(people + [self._offer(entry) for entry in self._scan.poll()])
        self.chosen.show([self._seated(member) for member in self._lineup.members])

    def _keys(self, person: int) -> str:
        keys = self._shell.preferences.keys[person]
        commands = ("left", "right", "down", "rotate right", "drop")
        return "Keys: " + ", ".join(filter(None, map(keys.get, commands)))

    def _offer(self, entry: BotEntry) -> Row:
        about: dict[str, Command] = {"About": partial(self._describe, entry)}
        if not entry.info or entry.error:
            return Row(entry.source, "Cannot be loaded", entry.error or "", about)
        buttons = about | {"Add": self._adder(entry.source)}
        return Row(entry.source, entry.info.name, entry.info.description, buttons)

    def _describe(self, entry: BotEntry) -> None:
        lines = [entry.source, entry.error]
        if info := entry.info:
            lines[:1] = [
                f"{info.name} {info.version} {info.date}",
                f"{info.author} {info.email}".strip(),
                info.description,
                f"Uses special blocks: {'yes' if info.specials else 'no'}",
                f"Plays pentominoes: {'yes' if info.pentominoes else 'no'}",
            ]
        tell(self.ui, "About this bot", *filter(None, lines))

    def _seated(self, member: Member) -> Row:
        buttons: dict[str, Command] = {"Remove": partial(self._remove, member)}
        if member.person is not None:
            return Row(member, self._lineup.name(member), self._keys(member.person), buttons)
        try:
            bot = self._lineup.runner(member)
        except BotError as error:
            return Row(member, self._lineup.name(member), str(error), buttons)
        if bot and not member.seat:
            bot.poll()
        if bot and bot.info and bot.info.configurable:
            buttons = {"Param": partial(self._configure, member), **buttons}
        return Row(member, self._lineup.name(member), (bot and bot.error) or "Bot", buttons)

    def _adder(self, source: str) -> Command:
        return partial(self.attempt, partial(self._add, source))

    def _add(self, source: str) -> None:
        if len(self._lineup.members) == MAX_PLAYERS:
            raise Mistake(f"No room: a game has at most {MAX_PLAYERS} players")
        self._keep_names()
        try:
            self._lineup.add(source)
        except BotError as error:
            raise Mistake(f"That bot cannot play: {error}") from error

    def _remove(self, member: Member) -> None:
        if member in self._lineup.members:
            self._lineup.remove(member)

    def _configure(self, member: Member) -> None:
        if member.bot:
            member.bot.configure()
            self.remark(f"Param was sent to: {self._lineup.name(member)}")

    def _keep_names(self) -> None:
        self._form.commit()
        self._lineup.rename(self._form.draft.result().names)

    def close(self) -> None:
        if self in self.ui.dialogs:
            self._scan.close()
            super().close()
            self._shell.save()
            self._shell.rebuild()
