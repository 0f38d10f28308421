"""The modem driver: `modem://COM3?dial=5551234` calls, and `modem://COM3` waits for a call.

A call is a serial line whose frames avoid every byte that means something to a modem. With no
`+` they cannot put it in command mode, and with no carriage return they can neither run a command
nor pass for `NO CARRIER`. Whoever calls gets one call; whoever answers waits for the next.
"""

import re
from contextlib import suppress
from typing import Any, Self

from anetpy.driver import Status, Wake
from anetpy.errors import DriverError, Reason
from anetpy_drivers.framing import Framing
from anetpy_drivers.hayes import Cancelled, Commands, Hayes
from anetpy_drivers.serial import SerialDriver, line_capabilities
from anetpy_drivers.serial_address import SerialAddress
from anetpy_drivers.serial_line import Line
from anetpy_drivers.serial_port import BITS_PER_BYTE, SerialPort

_ESCAPE = b"}"
_XON_XOFF = b"\x11\x13"
_ESCAPED = [
    (bytes([byte]), _ESCAPE + bytes([byte ^ 0x20])) for byte in _ESCAPE + b"+\r" + _XON_XOFF
]
# A ring means that the call ended while nobody had the port open.
_CALL_ENDED = re.compile(rb"\r\n(NO CARRIER|RING)\r")
_LONGEST_ENDING = len(b"\r\nNO CARRIER\r")


class ModemFraming(Framing):
    """Frames with `+`, CR, XON and XOFF escaped, which costs 2% of a call."""

    def __init__(self) -> None:
        super().__init__()
        self._open_escape = b""

    def encode(self, datagram: bytes) -> bytes:
        frame = super().encode(datagram)
        for plain, escaped in _ESCAPED:
            frame = frame.replace(plain, escaped)
        return frame

    def decode(self, data: bytes) -> list[bytes]:
        # A bare XON or XOFF is the modem's own flow control.
        data = self._open_escape + data.translate(None, _XON_XOFF)
        self._open_escape = _ESCAPE if data.endswith(_ESCAPE) else b""
        data = data.removesuffix(_ESCAPE)
        for plain, escaped in reversed(_ESCAPED):
            data = data.replace(escaped, plain)
        return super().decode(data)


class ModemLine(Line):
    """A line that is there only during a call."""

    def __init__(
        self, address: SerialAddress, wake: Wake, call_speed: int | None, has_dialled: bool
    ) -> None:
        super().__init__(address, wake)
        self.framing = ModemFraming()
        self.call_speed = call_speed
        """Bytes a second while a call is up, and otherwise None."""
        self.has_dialled = has_dialled
        self.bytes_per_second = call_speed or self.bytes_per_second
        self._commands = Commands.from_address(address)
        self._recent = b""

    def _status_when_open(self) -> Status:
        return Status.READY if self.call_speed else Status.OPENING

    def _may_reopen(self) -> bool:
        return not self._commands.dial and super()._may_reopen()

    def _use(self, port: SerialPort) -> None:
        port.drop_dtr_on_close(True)
        modem = Hayes(port, self.address.port, self._stopping)
        with suppress(Cancelled):
            while not self._stopping.is_set():
                if not self.call_speed:
                    self._connect(modem)
                self._hold_call(port)
        if self.call_speed and self._keep_connection:
            port.drop_dtr_on_close(False)
        elif self.call_speed:
            modem.uncancellable().hang_up()

    def _connect(self, modem: Hayes) -> None:
        if self.has_dialled:
            raise _hung_up()
        modem.prepare(self._commands.init)
        if self._commands.dial:
            self.has_dialled = True
            self._report(Status.DIALLING)
            bits = modem.call(self._commands.dial)
        else:
            self._report(Status.WAITING)
            bits = _answer(modem)
        baud = min(self.address.baud, bits or self.address.baud)
        self.bytes_per_second = self.call_speed = baud // BITS_PER_BYTE

    def _hold_call(self, port: SerialPort) -> None:
        """Carry frames until the line is stopped or the call ends."""
        try:
            self._carry(port)
        except OSError:
            self.call_speed = None
            raise
        except DriverError as error:
            self.call_speed = None
            if self._commands.dial:
                raise
            self._report(Status.DOWN, error)

    def _read(self, port: SerialPort) -> bytes:
        data = port.read()
        self._recent = self._recent[-_LONGEST_ENDING:] + data
        if _CALL_ENDED.search(self._recent):
            self._recent = b""
            self._deliver(data)
            raise _hung_up()
        return data


def _hung_up() -> DriverError:
    return DriverError("the other end hung up, or the call was cut off", Reason.NO_CARRIER)


def _answer(modem: Hayes) -> int | None:
    while True:
        modem.await_ring()
        with suppress(DriverError):  # A person, or a caller who gave up.
            return modem.call("ATA")


class ModemDriver(SerialDriver):
    """A telephone call between two Hayes modems."""

    scheme = "modem"
    default_baud = 38_400
    capabilities = line_capabilities(default_baud // BITS_PER_BYTE)
    silence_hint = "the call went through, so check that the game is being hosted at that number"
    _release_seconds = 0.0  # Hanging up takes too long to wait for.
    _line: ModemLine

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        return cls._open(address, wake, call_speed=None, has_dialled=False)

    def detach(self) -> Any:
        state, line = super().detach(), self._line
        return state | {"call_speed": line.call_speed, "has_dialled": line.has_dialled}

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        return cls._open(state["address"], wake, state["call_speed"], state["has_dialled"])

    @classmethod
    def _open(cls, address: str, wake: Wake, call_speed: int | None, has_dialled: bool) -> Self:
        options = ("dial", "mode", "init")
        parsed = SerialAddress.parse(address, default_baud=cls.default_baud, options=options)
        return cls(ModemLine(parsed, wake, call_speed, has_dialled), wake)
