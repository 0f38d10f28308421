"""The three roles at a terminal: a player, the kernel's operator, and a debugger."""

from collections.abc import Callable

from anetpy_games.command import printable
from strategia import chart, debugger, words
from strategia import protocol as p
from strategia.chart import Styled
from strategia.debugger import Debugger
from strategia.kernel import Kernel
from strategia.player import Seat
from strategia.rules import Forbidden
from strategia.terminal import Desk, say


class PlayerDesk(Desk):
    """`meanwhile` is called every step, to keep a kernel and bots in this process going."""

    def __init__(self, seat: Seat, meanwhile: Callable[[], None] | None = None) -> None:
        self._seat = seat
        self._meanwhile = meanwhile

    def step(self) -> bool:
        if self._meanwhile:
            self._meanwhile()
        say(*filter(None, (words.describe(news, self._seat) for news in self._seat.poll())))
        return not self._seat.is_done

    def obey(self, line: str) -> None:
        seat = self._seat
        if line.lower() in ("help", "h", "?"):
            say(*words.HELP)
            return
        message = seat.say(words.parse(line, seat.vote, seat.report))
        if isinstance(message, p.Status):
            say(*"".join(text for _, text in self.heading()).splitlines())

    def heading(self) -> Styled:
        seat = self._seat
        if seat.report:
            return chart.draw(seat.report, is_paused=seat.is_paused)
        return [("", "Waiting for the other players.\n" if seat.session.me else "Connecting.\n")]

    def is_listening(self) -> bool:
        return self._seat.report is not None and not self._seat.is_waiting


class KernelDesk(Desk):
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._commands = {"pause": kernel.pause, "resume": kernel.resume, "quit": kernel.stop}

    def step(self) -> bool:
        self._kernel.poll()
        return not self._kernel.result

    def obey(self, line: str) -> None:
        if line.lower() not in self._commands:
            raise Forbidden("the commands are pause, resume and quit")
        self._commands[line.lower()]()

    def heading(self) -> Styled:
        kernel, board = self._kernel, self._kernel.board
        if board:
            scores = ", ".join(f"{each.name} {each.score}" for each in board.standings())
            state = f"Turn {board.turn}{', paused' * bool(kernel.paused)}: {scores}"
        else:
            state = f"Waiting for {', '.join(kernel.roster.missing) or 'a player'}"
        return [("", f"{printable(state)}. Commands: pause, resume, quit.\n")]


class DebuggerDesk(Desk):
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger

    def step(self) -> bool:
        say(*map(debugger.describe, self._debugger.poll()))
        return self._debugger.session.is_open

    def obey(self, line: str) -> None:
        name, _, order = line.rpartition(":")
        if not (name and order.strip()):
            raise Forbidden("write a name, a colon and a player's command")
        self._debugger.inject(name.strip(), words.parse(order, self._debugger.vote))

    def heading(self) -> Styled:
        return [("", "Speak for a player, such as:  Ada: move a1 b1 3\n")]
