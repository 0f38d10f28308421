"""Playing through a game server: choosing one, its games, logging in, and the leaderboard.

The connection belongs to the shell, so a login lasts from one table to the next.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from pygame import Rect

from anetpy import AnetError, Call, Problem, ServerConnection, ServerInfo, Standing
from t2net.table import GAME
from t2net.table.messages import NAME_LENGTH
from t2net.window import connect
from t2net.window.connect import WIDTH, ConnectionDialog
from t2net.window.dialog import Dialog, Mistake, Pending, Row, Rows
from t2net.window.form import ROW
from t2net.window.preferences import Route
from t2net.window.shell import Shell
from t2net.window.ui import Command

MOST_LISTED = 50


def go_online(shell: Shell) -> None:
    """Show the present server, or else ask for one."""
    if shell.server:
        ServerDialog(shell, shell.server)
    else:
        ChoiceDialog(shell)


class ChoiceDialog(ConnectionDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Choose a game server", 7)
        self.form.setting("Address", "connection.server")
        self.form.heading("Known servers")
        last, self._survey = shell.preferences.connection.server, None
        empty = ("None yet", "Ask an operator for an address, or list some in bootserv.txt")
        try:
            self._survey = shell.net.survey_servers([last] if last else [])
        except AnetError as error:
            empty = ("They cannot be listed", str(error))
        self.servers = Rows(self.ui, Rect(0, 2 * ROW, WIDTH, 5 * ROW), self.form.page, empty)
        self.buttons(("Connect", self._connect))
        self.edit(self.entries[0])

    def update(self) -> None:
        self.servers.show(list(map(self._row, self._survey.poll() if self._survey else [])))

    def _row(self, info: ServerInfo) -> Row:
        facts = "no answer"
        if info.rtt is not None:
            facts = f"{info.rtt * 1000:.0f} ms · {info.loss:.0%} lost · {info.users} online"
        place = info.address.partition("#")[0].partition("://")[2]
        return Row(info.address, info.name, f"{facts} · {place}", {"Use": partial(self._use, info)})

    def _use(self, info: ServerInfo) -> None:
        self.entries[0].set_text(info.address)
        self._default()

    def _connect(self) -> None:
        shell = self.shell
        self.form.commit()
        if not (address := self.form.draft["connection.server"]):
            raise Mistake("Address: ask the server's operator for it")
        try:
            server = shell.net.connect(address)
        except AnetError as error:
            raise Mistake(f"Address: {error}") from None
        self.keep()
        shell.save()
        shell.use_server(server)
        server.watch(GAME)
        self.close()
        ServerDialog(shell, server)

    def close(self) -> None:
        if self._survey:
            self._survey.close()
        super().close()


class ServerDialog(Dialog):
    SIZE = (640, 360)

    def __init__(self, shell: Shell, server: ServerConnection) -> None:
        super().__init__(shell.ui, "Game server", self.SIZE)
        self._shell, self._server = shell, server
        width, height = self.SIZE
        self.heading = Rows(self.ui, Rect(0, 0, width, Rows.HEIGHT), self.body, ("", ""))
        commands: dict[str, Command] = {
            "Host a game": partial(connect.HostDialog, shell, self._address),
            "Join by code": partial(CodeDialog, shell),
            "Leaderboard": partial(LeaderboardDialog, shell, server),
        }
        step = (width + 8) // len(commands)
        for index, (text, command) in enumerate(commands.items()):
            self.ui.button(Rect(index * step, 58, step - 8, 34), text, command, self.body)
        self.ui.label(Rect(0, 104, width, 26), "Games on this server", self.body, "heading")
        empty = ("No games yet", "Host one, and give its code to your friends")
        self.games = Rows(self.ui, Rect(0, 132, width, height - 132), self.body, empty)
        self.buttons(("Disconnect", self._disconnect), ("Close", self.close), cancel=False)

    @property
    def _address(self) -> str:
        return self._shell.preferences.connection.server

    def update(self) -> None:
        self.heading.show([self._heading()])
        listed = self._server.sessions[:MOST_LISTED]
        self.games.show([connect.listed(self._shell, info, self._address) for info in listed])

    def _heading(self) -> Row:
        shell, server = self._shell, self._server
        if (info := server.info) is None:
            trouble = shell.server_trouble
            return Row(
                None, "Not connected" if trouble else "Connecting…", trouble or self._address
            )
        if account := server.account:
            return Row(None, info.name, f"Logged in as {account.name}", {"Log out": server.log_out})
        hint = "Scores count when everyone at the table is logged in"
        return Row(None, info.name, hint, {"Log in": partial(LoginDialog, shell, server)})

    def _disconnect(self) -> None:
        self._shell.use_server(None)
        self.close()
        ChoiceDialog(self._shell)


class CodeDialog(ConnectionDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Join by code", 3)
        self._code = self.form.entry("Code", "", 40)
        self.form.setting("Your name", "names.0")
        self._password = self.form.password("Password, if any")
        self.buttons(("Watch", partial(self._join, "watch")), ("Join", partial(self._join, "join")))
        self.edit(self._code)

    def _join(self, role: Literal["join", "watch"]) -> None:
        self.keep()
        # With anything but letters and digits, it would be taken for an address.
        if not (code := "".join(filter(str.isalnum, self._code.get_text()))):
            raise Mistake("Code: ask the host for it")
        route = Route(role, code, server=self.shell.preferences.connection.server)
        self.go(route, self._password.get_text())


class LoginDialog(ConnectionDialog):
    """Stays open until the server has said yes."""

    def __init__(self, shell: Shell, server: ServerConnection) -> None:
        super().__init__(shell, "Log in", 6)
        self._server = server
        self._call: Call[Any] | None = None
        self.form.setting("Account", "connection.account")
        self._password = self.form.password("Password")
        self.form.note("If the server asks for them, when your account is new:")
        self._email = self.form.entry("Mail address", "", 254)
        self._code = self.form.entry("Activation code", "", 20)
        self.buttons(
            ("Create account", partial(self._ask, self._create)),
            ("Log in", partial(self._ask, self._log_in)),
        )
        # Beside three buttons, there is no room for the server's reasons.
        self._remark = self.ui.picture(Rect(0, 5 * ROW - 6, WIDTH, ROW + 6), self.body)
        self.edit(self._password if self.entries[0].get_text() else self.entries[0])

    def _ask(self, request: Callable[[str, str], Call[Any]]) -> None:
        self.keep()
        name, password = self.shell.preferences.connection.account, self._password.get_text()
        if not (name and password):
            raise Mistake("Not logged in: give an account and its password")
        self._call = self._call or request(name, password)
        raise Pending("Asking the server…")

    def _create(self, name: str, password: str) -> Call[Any]:
        created = self._server.create_account(name, password, self._email.get_text())
        return created.then(lambda _: self._server.log_in(name, password))

    def _log_in(self, name: str, password: str) -> Call[Any]:
        if code := self._code.get_text().strip():
            return self._server.activate(name, code).then(
                lambda _: self._server.log_in(name, password)
            )
        return self._server.log_in(name, password)

    def update(self) -> None:
        if not (self._call and self._call.done):
            return
        error, self._call = self._call.error, None
        if error is None:
            chosen = self.shell.preferences
            name = chosen.names[0] or chosen.connection.account[:NAME_LENGTH]
            chosen.names = (name, chosen.names[1])
            self.shell.save()
            self.shell.rebuild()
            self.close()
            return
        self.remark(f"Not logged in: {error}")
        if error.problem is Problem.NOT_ACTIVATED:
            self.edit(self._code)


class LeaderboardDialog(Dialog):
    SIZE = (460, 7 * Rows.HEIGHT)

    def __init__(self, shell: Shell, server: ServerConnection) -> None:
        super().__init__(shell.ui, "Leaderboard", self.SIZE)
        self._call = server.leaderboard(GAME, limit=MOST_LISTED)
        empty = ("No scores yet", "A game counts when everyone at the table is logged in")
        self.lines = Rows(self.ui, Rect((0, 0), self.SIZE), self.body, empty)
        self.buttons(("Close", self.close), cancel=False)

    def update(self) -> None:
        if not self._call.done:
            self.lines.show([Row(None, "Asking the server…", "")])
        elif self._call.error:
            self.lines.show([Row(None, "There is no leaderboard", str(self._call.error))])
        else:
            self.lines.show(list(map(_standing, self._call.result())))


def _standing(line: Standing) -> Row:
    figures = f"Points: {line.points:,} · Wins: {line.wins:,} · Games: {line.games:,}"
    return Row(line.uid, f"{line.rank}. {line.name}", figures)
