"""One shell's state, and the polling that goes on whenever it waits."""

import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

import anetpy
from anetpy.cli.gtest import narration, orders
from anetpy.cli.gtest.language import Failed, Quit, Result, number_in
from anetpy.cli.output import say

if TYPE_CHECKING:
    from anetpy.launch import Game
    from anetpy.launch.foreign import ForeignMessages

TICK = 0.02


class Options(Struct, kw_only=True):
    """What the command line chose."""

    at: str | None
    game: str
    password: str | None
    config: anetpy.Config
    server: str | None = None


class Shell:
    """Commands read and change this. Those that wait do so with `until`."""

    def __init__(self, options: Options, label: str = "") -> None:
        self.options, self.config = options, options.config
        self.label = label
        self.choose_game(options.game)
        self.current: anetpy.Session | None = None
        self.browser: anetpy.Browser | anetpy.ServerConnection | None = None
        self.server: anetpy.ServerConnection | None = None
        self.servers: list[anetpy.ServerInfo] = []
        self.survey: anetpy.Survey | None = None
        self.credentials: tuple[str, str] | None = None
        self.scores: dict[anetpy.Player, int] = {}
        self.settings = {"theVar": 0, "dwUser1": 0}
        self.error = Result.OK
        self.seen: Counter[type[anetpy.Event]] = Counter()
        self.shows_player_deltas = False
        self.ping_seconds = 1.0
        self.statistics_from: tuple[float, anetpy.Stats]
        self.confirmed: dict[int, bool] = {}
        """For each player that the session has told of, whether it is still there."""
        self.answers: dict[anetpy.Player, float | None] = {}
        """The last `Pong` from each player."""
        self.chores: dict[str, Callable[[], None]] = {}
        """What is done on every poll, by the name of the command that asked for it."""
        self.is_stopped = self.is_silent = False

    def say(self, line: object) -> None:
        if not self.is_silent:
            say(f"{self.label}{line}")

    def say_count(self, count: int, noun: str) -> None:
        self.say(f"{count} {noun}{'' if count == 1 else 's'}")

    def choose_game(self, game: str, app: Game | None = None) -> None:
        """Set the session type. Anet's are numbers, which can be written in many ways."""
        self.messages: ForeignMessages | None = app.messages() if app else None
        self.app = app
        self.game = game if app or (number := number_in(game)) is None else str(number)
        self.listed: list[anetpy.SessionInfo] = []

    @property
    def connection(self) -> anetpy.ServerCalls:
        """The game server that was set, or else the session's."""
        if server := self.server or (self.current and self.current.server):
            return server
        raise Failed("there is no game server; use setGameServer", Result.CLOSED)

    @property
    def session(self) -> anetpy.Session:
        if self.current is None:
            raise Failed("not in a session; use host, join or thaw", Result.CLOSED)
        return self.current

    def check_outside(self) -> None:
        if self.current:
            raise Failed("already in a session; use dpClose first", Result.ALREADY)

    def enter(self, session: anetpy.Session) -> None:
        """Make a joined session the current one."""
        self.current, self.confirmed, self.answers = session, {}, {}
        self.statistics_from = time.monotonic(), session.stats
        verb = "hosting" if session.is_host else "joined"
        self.say(f"{verb} {session.info.name} at {session.address}")
        self.poll()

    def leave(self) -> None:
        """Close the session, if there is one."""
        session, self.current = self.current, None
        if session:
            session.close()

    def close(self) -> None:
        """Let go of everything."""
        self.chores.clear()
        self.leave()
        self.stop_browsing()
        self.stop_survey()
        self.disconnect()

    def stop_browsing(self) -> None:
        browser, self.browser = self.browser, None
        if browser:
            browser.close()

    def stop_survey(self) -> None:
        self.chores.pop("gdeltas", None)
        if self.survey:
            self.survey.close()

    def disconnect(self) -> None:
        server, self.server = self.server, None
        if server:
            server.close()

    def speaker(self) -> anetpy.Player | None:
        """Return who sends for this shell. A guest that has no player gets one."""
        if self.session.me is None and not self.session.is_host:
            self.session.create_player("gtest")
        return self.session.me

    def until(self, is_done: Callable[[], object], seconds: float) -> bool:
        """Poll until something is so, and tell whether it was in time."""
        give_up = time.monotonic() + seconds
        while not is_done():
            if (left := give_up - time.monotonic()) <= 0:
                return False
            self.poll(min(left, TICK))
        return True

    def expect(self, is_done: Callable[[], object], otherwise: str) -> None:
        """Poll until the session shows something, or fail."""
        if not self.until(lambda: self.session and is_done(), self.config.timeout):
            raise Failed(otherwise, Result.HOST_NOT_RESPONDING)

    def result[T](self, call: anetpy.Call[T]) -> T:
        """Poll until a game server has answered. Calls time out by themselves."""
        self.until(lambda: call.done, math.inf)
        return call.result()

    def poll(self, timeout: float = 0) -> None:
        """Do the background work, and report what has happened. Raises `Quit` when told to."""
        for chore in list(self.chores.values()):
            chore()
        for event in self.browser.poll() if self.browser else ():
            self._mention(narration.session_delta(event))
        for event in self.server.poll(0 if self.current else timeout) if self.server else ():
            self._remember(event)
            self._mention(narration.of_server(event))
        if session := self.current:
            for event in session.poll(timeout):
                self._take(session, event)
            if not session.is_open:
                self.current = None
        elif not self.server:
            time.sleep(timeout)
        if self.is_stopped:
            raise Quit

    def _mention(self, line: str | None) -> None:
        if line:
            self.say(line)

    def _take(self, session: anetpy.Session, event: anetpy.Event) -> None:
        if isinstance(event, anetpy.Message):
            if order := orders.decode(event.data, event.channel):
                self._obey(session, event.sender, order)
                return
        elif self.shows_player_deltas:
            self._mention(narration.player_delta(event))
        self._remember(event)
        self._mention(narration.narrate(event))

    def _remember(self, event: anetpy.Event) -> None:
        self.seen[type(event)] += 1
        match event:
            case anetpy.PlayerJoined(player) | anetpy.PlayerLeft(player):
                self.confirmed[player.id] = isinstance(event, anetpy.PlayerJoined)
            case anetpy.Pong(player, rtt):
                self.answers[player] = rtt

    def _obey(self, session: anetpy.Session, sender: anetpy.Player, order: orders.Order) -> None:
        if not isinstance(order, orders.RemoteQuit):
            with suppress(anetpy.AnetError, KeyError):  # The guest sees that nothing comes of it.
                change_groups(session, order)
        elif not (session.is_host if sender is anetpy.HOST else sender.is_local):
            self.say(f"{narration.named(sender)} says to quit")
            self.is_stopped = True


def change_groups(session: anetpy.Session, order: orders.GroupOrder) -> None:
    """On the host, do what a group command asks."""
    match order:
        case orders.NewGroup(name):
            session.create_group(name)
        case orders.RemoveGroup(group):
            session.remove_group(session.groups[group])
        case orders.SetMember(group, player, True):
            session.groups[group].add(session.players[player])
        case orders.SetMember(group, player, False):
            session.groups[group].remove(session.players[player])
