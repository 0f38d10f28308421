"""Every way into a game: alone, hosting, by address, over a serial line or a modem, and again."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import pygame_gui
from msgspec.structs import replace
from pygame import Rect

import anetpy
from anetpy import AnetError, Reason, SessionInfo
from anetpy_games import command
from t2net.bots import BotError, open_bot
from t2net.notices import Lost
from t2net.table import SPECTATORS, Entrant, Table
from t2net.window.dialog import Dialog, Mistake, Row, tell
from t2net.window.form import ROW, Draft, Form
from t2net.window.preferences import Route
from t2net.window.shell import Shell
from t2net.window.table_screen import TableScreen

WIDTH = 520


def play_alone(shell: Shell, *, against_bot: bool = False) -> None:
    """Start a game at once, with the line-up and, if asked, a bot as well."""

    def open_table() -> Table:
        entrants = shell.lineup.entrants()
        if against_bot and not any(entrant.bot for entrant in entrants):
            entrants.append(Entrant("expert", bot=open_bot("expert")))
        if not entrants:
            raise BotError("Nobody is playing. Add someone under Players.")
        return Table.local(entrants, settings=shell.preferences.game, net=shell.net)

    if table := _opened(shell, open_table):
        shell.show(TableScreen(shell, table, on_lost=partial(explain, shell), start=True))


def listed(shell: Shell, info: SessionInfo, server: str = "") -> Row:
    """Return the row of a game that is on this network, or on a server."""

    def take(role: Literal["join", "watch"]) -> None:
        enter(shell, Route(role, info.address, info.has_password, server), info)

    facts = [
        f"{info.player_count} here, {max(info.max_players - SPECTATORS, 0)} seats",
        "password" if info.has_password else "",
        "" if info.rtt is None else f"{info.rtt * 1000:.0f} ms",
        info.code if server else info.address.partition("://")[2],
    ]
    key, detail = (info.address, info.key, info.has_password), " · ".join(filter(None, facts))
    return Row(
        key, info.name, detail, {"Watch": lambda: take("watch"), "Join": lambda: take("join")}
    )


def enter(shell: Shell, route: Route, listing: SessionInfo | None = None) -> None:
    """Take a route, after asking for its password if it has one."""
    if route.has_password:
        PasswordDialog(shell, route, listing)
    else:
        _take(shell, route, "", listing)


def _take(shell: Shell, route: Route, password: str, listing: SessionInfo | None = None) -> None:
    chosen = shell.preferences

    def open_table() -> Table:
        entrants = [] if route.role == "watch" else shell.lineup.entrants()
        name, net = shell.lineup.person_name(0), shell.net
        is_present_server = route.server and route.server == chosen.connection.server
        server = (shell.server if is_present_server else None) or route.server or None
        if route.role != "host":
            where = listing or route.address
            return Table.join(where, entrants, name=name, password=password, server=server, net=net)
        return Table.host(
            entrants,
            name=name,
            at=route.address,
            settings=chosen.game,
            password=password,
            welcome=chosen.connection.welcome,
            server=server,
            net=net,
        )

    def lost(why: Lost) -> None:
        if why.reason is Reason.WRONG_PASSWORD:
            dialog = PasswordDialog(shell, route, listing)
            dialog.remark("Wrong password" if password else "")
        else:
            explain(shell, why)

    if table := _opened(shell, open_table):
        chosen.quick = replace(route, has_password=bool(password))
        give_control = route.role == "host" and chosen.connection.give_control
        where = listing.name if listing and route.server else route.address
        shell.show(TableScreen(shell, table, on_lost=lost, where=where, give_control=give_control))
        shell.save()


def _opened(shell: Shell, open_table: Callable[[], Table]) -> Table | None:
    try:
        return open_table()
    except (AnetError, BotError) as error:
        tell(shell.ui, "The game cannot be opened", str(error))
        return None


def explain(shell: Shell, why: Lost) -> None:
    text = command.explain(why.reason, why.detail)
    tell(shell.ui, "Not connected", text[0].upper() + text[1:])


class ConnectionDialog(Dialog):
    """Stays open behind the message if the game cannot be opened, so that nothing is retyped."""

    def __init__(self, shell: Shell, title: str, rows: int) -> None:
        super().__init__(shell.ui, title, (WIDTH, rows * ROW))
        self.shell = shell
        self.form = Form(self, Draft(shell.preferences), Rect(0, 0, WIDTH, rows * ROW))

    def keep(self) -> None:
        self.form.commit()
        self.shell.preferences = self.form.draft.result()

    def go(self, route: Route, password: str, listing: SessionInfo | None = None) -> None:
        _take(self.shell, route, password, listing)
        if self in self.ui.dialogs:
            raise Mistake("")


class PasswordDialog(ConnectionDialog):
    def __init__(self, shell: Shell, route: Route, listing: SessionInfo | None) -> None:
        super().__init__(shell, "This game has a password", 1)
        password = self.form.password("Password")
        self.buttons(("Connect", lambda: self.go(route, password.get_text(), listing)))
        self.edit(password)


class HostDialog(ConnectionDialog):
    def __init__(self, shell: Shell, server: str = "") -> None:
        super().__init__(shell, "Host a game", 8 if server else 9)
        self._server = server
        form = self.form
        form.setting("Your name", "names.0")
        form.setting("Welcome message", "connection.welcome")
        self._password = form.password("Password, if any")
        if not server:
            form.setting("UDP port", "connection.port")
        form.setting("Players allowed", "game.seats")
        form.setting("Bots may join", "game.bots_allowed")
        form.setting("Spectators may watch", "game.spectators_allowed")
        form.setting("Give control of the game to the first guest", "connection.give_control")
        form.note("The kind of game is chosen under Preferences.")
        self.buttons(("Host", self._host))

    def _host(self) -> None:
        self.keep()
        port = 0 if self._server else self.shell.preferences.connection.port
        self.go(Route("host", f"udp://:{port}", server=self._server), self._password.get_text())


class JoinDialog(ConnectionDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Join by address", 4)
        self.form.setting("Address", "connection.address")
        self.form.setting("Your name", "names.0")
        self._password = self.form.password("Password, if any")
        self.form.note("A host name or IP address, with :port if it is not the usual one.")
        self.buttons(("Watch", partial(self._join, watch=True)), ("Join", self._join))
        self.edit(self.entries[0])

    def _join(self, *, watch: bool = False) -> None:
        self.keep()
        if not (address := self.shell.preferences.connection.address):
            raise Mistake("Address: ask the host for it")
        self.go(Route("watch" if watch else "join", address), self._password.get_text())


class LineDialog(ConnectionDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, "Serial line or modem", 8)
        form = self.form
        self._ports = {
            f"{device}  {port.description}".strip(): device
            for port in anetpy.list_ports("serial")
            for device in [port.address.partition("://")[2]]
        }
        form.draft["connection.device"] = form.draft["connection.device"] or next(
            iter(self._ports.values()), ""
        )
        prompt = "Choose one" if self._ports else "None: type its name below"
        found = self.ui.choice(
            form.labelled("Ports found"), [prompt, *self._ports], prompt, form.page
        )
        self.ui.listen(
            found,
            pygame_gui.UI_DROP_DOWN_MENU_CHANGED,
            lambda _: self._pick(found.selected_option[1]),
        )
        form.setting("Port", "connection.device")
        form.setting("Connected to a", "connection.line")
        form.setting("Baud", "connection.baud")
        form.setting("Number to dial", "connection.phone")
        form.setting("Your name", "names.0")
        self._password = form.password("Password, if any")
        form.note("One player hosts, and waits; the other joins.")
        self.buttons(("Host", partial(self._open, hosting=True)), ("Join", self._open))

    def _pick(self, option: str) -> None:
        if option in self._ports:
            self.entries[0].set_text(self._ports[option])

    def _open(self, *, hosting: bool = False) -> None:
        self.keep()
        line = self.shell.preferences.connection
        if not line.device:
            raise Mistake("Port: such as COM3 or /dev/ttyUSB0")
        address = f"{line.line}://{line.device}?baud={line.baud}"
        if line.line == "modem" and not hosting:
            if not line.phone:
                raise Mistake("Number to dial: the host's")
            address += f"&dial={line.phone}"
        self.go(Route("host" if hosting else "join", address), self._password.get_text())
