"""Two virtual Hayes modems on one telephone exchange.

They have the habits that a driver must survive: echo, numeric and silenced results, an escape
with no guard time (`S12=0`), swallowing XON and XOFF (`&K4`), and hanging up when DTR drops.
"""

import re
import sys
import termios
from enum import Enum, auto

from anetpy_drivers.virtual.parts import Hardware, Jack, Wire

NUMBER = "5550100"
FAILING_NUMBERS = {
    "5550101": "BUSY",
    "5550102": "NO ANSWER",
    "5550103": "NO DIALTONE",
    "5550104": "NO CARRIER",
}
"""Numbers that always fail. Any other rings the other modem."""

_RING_SECONDS = 1.0
_CODES = {"OK": 0, "RING": 2, "NO CARRIER": 3, "ERROR": 4, "NO DIALTONE": 6, "BUSY": 7}
_CODES["NO ANSWER"] = 8
_FACTORY = {"E": 1, "Q": 0, "V": 1, "&D": 2, "&K": 0, "S0=": 0, "S7=": 50, "S12=": 50}
_COMMAND = re.compile(r"(D)(.*)|(S\d+=|&[CDFK]|[AEHLMOQVWXZ])(\d{0,3})")


class State(Enum):
    ON_HOOK = auto()
    CALLING = auto()
    ONLINE = auto()
    ESCAPED = auto()
    """In a call, and taking commands."""


class Modem:
    """One of the pair."""

    other: Modem

    def __init__(self, jack: Jack, wire: Wire, baud: int) -> None:
        self.state = State.ON_HOOK
        self.history: list[str] = []
        self._jack, self._wire, self._baud = jack, wire, baud
        self._settings = dict(_FACTORY)
        self._line = b""
        self._pluses = 0
        self._now = self._typed_at = self._ring_at = 0.0

    @property
    def in_call(self) -> bool:
        return self.state in (State.ONLINE, State.ESCAPED)

    def step(self, typed: bytes, now: float) -> None:
        self._now = now
        arrived = self._wire.take(now)
        if self.other.state is State.ONLINE:
            self.other._jack.write(arrived)
        if self.state is not State.ON_HOOK and self._dtr_has_dropped():
            self.hang_up()
        if self.state is State.ONLINE:
            self._transmit(typed)
        elif self.state is State.CALLING:
            self._keep_calling(cancelled=bool(typed))
        elif typed:
            self._take_commands(typed)

    def hang_up(self) -> None:
        if self.in_call:
            self.other.lose_call("NO CARRIER")
        self.state = State.ON_HOOK

    def lose_call(self, result: str) -> None:
        self.state = State.ON_HOOK
        self._reply(result)

    def _dtr_has_dropped(self) -> bool:
        # A pseudo-terminal has no DTR, but it shows what a real port's would do.
        if self._jack.in_use or not self._settings["&D"]:
            return False
        if sys.platform == "win32":
            raise NotImplementedError
        master = self._jack.master
        return master is None or bool(termios.tcgetattr(master)[2] & termios.HUPCL)

    def _transmit(self, data: bytes) -> None:
        guard = self._settings["S12="] / 50
        after_silence = self._now - self._typed_at >= guard
        for byte in data:
            if self._pluses < 3 or guard:
                counts = byte == ord("+") and (self._pluses or after_silence)
                self._pluses = self._pluses + 1 if counts else 0
            after_silence = not guard
        if data:
            self._typed_at = self._now
            flow_control = b"\x11\x13" if self._settings["&K"] == 4 else b""
            self._wire.put(data.translate(None, flow_control), self._now)
        if self._pluses == 3 and after_silence:
            self.state, self._pluses = State.ESCAPED, 0
            self._reply("OK")

    def _keep_calling(self, *, cancelled: bool) -> None:
        if cancelled:
            self.lose_call("NO CARRIER")
        elif self._now - self._typed_at > self._settings["S7="]:
            self.lose_call("NO ANSWER")
        elif self._now >= self._ring_at:
            self._ring_at = self._now + _RING_SECONDS
            self.other._reply("RING")
            if self.other._settings["S0="]:
                self.other._reply(self.other._answer())

    def _take_commands(self, typed: bytes) -> None:
        self._typed_at = self._now
        if self._settings["E"]:
            self._jack.write(typed)
        *lines, self._line = (self._line[-256:] + typed).split(b"\r")
        for line in lines:
            _, attention, commands = line.decode("latin-1").upper().partition("AT")
            if attention:
                self.history.append(attention + commands)
                self._reply(self._run(commands.replace(" ", "")))

    def _run(self, commands: str) -> str | None:
        """Run a command line, and return its result unless that is still to come."""
        if _COMMAND.sub("", commands):
            return "ERROR"
        for dial, number, name, digits in _COMMAND.findall(commands):
            if dial:
                return self._dial(number.lstrip("TP"))
            if name in ("A", "O"):
                return self._answer() if name == "A" else self._go_online()
            if name in ("H", "Z"):
                self.hang_up()
            self._settings |= _FACTORY if name in ("Z", "&F") else {name: int(digits or 0)}
        return "OK"

    def _dial(self, number: str) -> str | None:
        if number in FAILING_NUMBERS or self.other.state is not State.ON_HOOK:
            return FAILING_NUMBERS.get(number, "BUSY")
        self.state, self._ring_at = State.CALLING, self._now
        return None

    def _answer(self) -> str:
        if self.other.state is not State.CALLING:
            return "NO CARRIER"
        self.state = self.other.state = State.ESCAPED
        self.other._reply(self.other._go_online())
        return self._go_online()

    def _go_online(self) -> str:
        if not self.in_call:
            return "NO CARRIER"
        self.state, self._pluses = State.ONLINE, 0
        return f"CONNECT {self._baud}"

    def _reply(self, result: str | None) -> None:
        if result and not self._settings["Q"]:
            text = f"\r\n{result}\r\n" if self._settings["V"] else f"{_CODES.get(result, 1)}\r"
            self._jack.write(text.encode())


class ModemPair(Hardware):
    """Two modems whose calls run at `baud`, with the share `noise` of the bytes corrupted."""

    def __init__(self, baud: int = 33_600, *, noise: float = 0.0, seed: int = 0) -> None:
        super().__init__(baud, noise, seed)
        self._modems = [Modem(*end, baud) for end in zip(self._jacks, self._wires, strict=True)]
        first, second = self._modems
        first.other, second.other = second, first

    @property
    def addresses(self) -> list[str]:
        """One address that answers, and one that calls it."""
        answerer, caller = self.ports
        baud = max(self.baud, 38_400)
        return [f"modem://{answerer}?baud={baud}", f"modem://{caller}?baud={baud}&dial={NUMBER}"]

    @property
    def off_hook(self) -> bool:
        """Whether a call is up, or being made."""
        return any(modem.state is not State.ON_HOOK for modem in self._modems)

    def commands(self, end: int) -> list[str]:
        """Return the command lines that the modem at end 0 or 1 has been given."""
        return list(self._modems[end].history)

    def drop_carrier(self) -> None:
        """Cut the call off, as a bad line does."""
        with self._lock:
            for modem in self._modems:
                if modem.in_call:
                    modem.lose_call("NO CARRIER")

    def _step(self, typed: list[bytes], now: float) -> None:
        for modem, data in zip(self._modems, typed, strict=True):
            modem.step(data, now)
