"""Talking to a Hayes modem: what may be said to it, and the dialogues that make and end calls.

Every call here blocks, and belongs on the line's own thread.
"""

import re
import time
from copy import copy
from dataclasses import dataclass
from threading import Event
from typing import Self

from anetpy.errors import DriverError, Reason
from anetpy_drivers.serial_address import SerialAddress
from anetpy_drivers.serial_port import SerialPort

GUARD_SECONDS = 1.1
"""The silence before and after `+++`. Modems ask for one second."""
_PROBE_SECONDS = 1.5
_SETTLE_SECONDS = 0.1
_COMMAND_SECONDS = 5.0
_CONNECT_SECONDS = 90.0
_LONGEST_LINE = 256

_ANSWER_IN_WORDS = "ATE0Q0V1"
_COMMAND_RESULTS = ("OK", "ERROR")
_CALL_FAILURES = {
    "BUSY": (Reason.BUSY, "the line is busy: try again later"),
    "NO ANSWER": (Reason.NO_ANSWER, "nobody answered: check the number, and that the game waits"),
    "NO DIAL": (
        Reason.NO_DIAL_TONE,
        "there is no dial tone: check the phone cord, or dial without one by adding init=ATX3",
    ),
    "NO CARRIER": (Reason.NO_CARRIER, "no modem answered the call: check the number"),
    "ERROR": (Reason.DRIVER_FAILED, "the modem refused to dial: check the number and the mode"),
    "DELAYED": (Reason.BUSY, "the modem won't redial this number yet: try again later"),
    "BLACKLISTED": (Reason.BUSY, "the modem won't redial this number: turn it off and on"),
}


class Cancelled(Exception):
    """The line was stopped in the middle of a dialogue."""


@dataclass(frozen=True)
class Commands:
    """The commands that an address asks for. Without `dial`, the modem answers."""

    init: str | None
    dial: str | None

    @classmethod
    def from_address(cls, address: SerialAddress) -> Self:
        options = address.options
        mode = options.get("mode", "tone").lower()
        if mode not in ("tone", "pulse"):
            raise DriverError(f"mode must be tone or pulse, not {mode!r}")
        dial = (
            f"ATD{mode[0].upper()}{_check_number(options['dial'])}" if "dial" in options else None
        )
        return cls(_check_init(options.get("init", "").strip()), dial)


def _check_number(typed: str) -> str:
    # After ";" or a line end, the modem would read the rest as commands.
    number = re.sub(r"[ ().-]", "", typed).upper()
    if not re.fullmatch(r"(?=.*[0-9])\+?[0-9*#,W]{1,40}", number):
        raise DriverError(
            f"{typed!r} is not a phone number: use up to 40 digits, * and #, "
            "with a comma for a pause and W to wait for a dial tone"
        )
    return number


def _check_init(typed: str) -> str | None:
    if not re.fullmatch(r"[ -~]{0,80}", typed):
        message = f"an init string is one line of up to 80 ASCII characters, unlike {typed!r}"
        raise DriverError(message, Reason.BAD_INIT_STRING)
    return "AT" + re.sub(r"(?i)^AT", "", typed) if typed else None


def connect_speed(result: str) -> int | None:
    """Return the lowest speed in a result such as `CONNECT 115200/V34/LAPM/TX=28800`."""
    speeds = re.findall(r"(?<![\w.])[1-9][0-9]{1,4}00\b", result.replace(",", ""))
    return min(map(int, speeds), default=None)


class Hayes:
    """A modem in command mode. Setting `cancel` makes a dialogue raise `Cancelled`."""

    def __init__(self, port: SerialPort, name: str, cancel: Event) -> None:
        self._port = port
        self._name = name
        self._cancel = cancel
        self._heard = b""

    def uncancellable(self) -> Self:
        """Return the same modem, for what must be finished after the line is stopped."""
        modem = copy(self)
        modem._cancel = Event()
        return modem

    def prepare(self, init: str | None) -> None:
        """Find the modem, reset it, and set it up."""
        self._find()
        self._command("ATZ", _PROBE_SECONDS)  # Its stored profile may tell it not to answer.
        self._cancel.wait(_SETTLE_SECONDS)
        self._command(_ANSWER_IN_WORDS)
        # An init string with Q1 or V0 silences its own answer, so only a refusal counts.
        if init and self._command(init) == "ERROR":
            message = f"the modem refused the init string {init!r}: check it against its manual"
            raise DriverError(message, Reason.BAD_INIT_STRING)
        # With S0=0 it never picks up after the game has gone. With &D2 it hangs up if the game
        # dies, but that needs a port that can hold DTR through a freeze.
        self._command(f"{_ANSWER_IN_WORDS}S0=0")
        self._command("AT&D2" if self._port.is_posix_device else "AT&D0")

    def call(self, command: str) -> int | None:
        """Dial or answer, and return the connection's bits a second if the modem says them."""
        self._say(f"{command}\r")
        try:
            result = self._await(("CONNECT", *_CALL_FAILURES), _CONNECT_SECONDS)
        except Cancelled:
            self.uncancellable()._abort_call()
            raise
        if result.startswith("CONNECT"):
            return connect_speed(result)
        if not result:
            self._abort_call()
        failure = next((name for name in _CALL_FAILURES if result.startswith(name)), "NO ANSWER")
        reason, message = _CALL_FAILURES[failure]
        raise DriverError(message, reason)

    def await_ring(self) -> None:
        self._await(("RING",), float("inf"))

    def hang_up(self) -> None:
        """End the call. The first guard time also lets the last frames reach the other end."""
        if not self._await(("NO CARRIER",), GUARD_SECONDS + self._port.buffered_seconds()):
            self._escape()
            self._command("ATH0", _PROBE_SECONDS)

    def _find(self) -> None:
        if self._command(_ANSWER_IN_WORDS, _PROBE_SECONDS):
            return
        self._escape()  # It may be in a call that an earlier program left up.
        if not self._command(_ANSWER_IN_WORDS, _PROBE_SECONDS):
            message = f"no modem answers on {self._name}: check its power, its cable and the port"
            raise DriverError(message, Reason.NO_MODEM)

    def _escape(self) -> None:
        self._say("+++")
        self._await(("OK", "NO CARRIER"), GUARD_SECONDS + 0.2)

    def _abort_call(self) -> None:
        self._say("\r")  # Any key does it, unless the call has just gone through.
        if self._await(("CONNECT", "OK", *_CALL_FAILURES), _PROBE_SECONDS).startswith("CONNECT"):
            self.hang_up()

    def _command(self, command: str, patience: float = _COMMAND_SECONDS) -> str:
        self._heard = b""
        self._say(f"{command}\r")
        return self._await(_COMMAND_RESULTS, patience)

    def _say(self, text: str) -> None:
        data = text.encode("ascii")
        give_up = time.monotonic() + _PROBE_SECONDS
        while data and time.monotonic() < give_up:
            data = data[self._port.write(data) :]

    def _await(self, results: tuple[str, ...], patience: float) -> str:
        """Return the first line that starts with one of `results`, or "" if none comes."""
        give_up = time.monotonic() + patience
        while time.monotonic() < give_up:
            if self._cancel.is_set():
                raise Cancelled
            line, ended, rest = self._heard.partition(b"\r")
            if not ended:
                self._heard = self._heard[-_LONGEST_LINE:] + self._port.read()
                continue
            self._heard = rest
            if (text := line.decode("latin-1").strip()).startswith(results):
                return text
        return ""
