"""One open pyserial port, for threads that must never be stuck in it for long.

Failing to open raises `DriverError`, with what to do about it. Failing later raises `OSError`.
"""

import errno
import os
import select
import sys
from contextlib import suppress

import serial

from anetpy.errors import DriverError
from anetpy_drivers.serial_address import SerialAddress

BITS_PER_BYTE = 10  # With its start and stop bits.
TICK = 0.05
"""The longest that a read or a write waits."""
_READ_SIZE = 4096

if sys.platform == "win32":
    _OPEN_ERRORS = (OSError, ValueError)
else:
    import termios

    _OPEN_ERRORS = (OSError, ValueError, termios.error)


class SerialPort:
    """A port at 8N1 with no flow control, which no other game can open meanwhile."""

    def __init__(self, address: SerialAddress) -> None:
        self.is_posix_device = sys.platform != "win32" and not address.is_networked
        # Where there is a descriptor we wait on it ourselves: on a full port, pyserial's write
        # spins. Elsewhere its calls block properly, and closing the port ends them.
        self._selectable = self.is_posix_device or address.port.startswith("socket:")
        try:
            self._port = serial.serial_for_url(
                address.port,
                address.baud,
                timeout=0 if self._selectable else TICK,
                write_timeout=0 if self._selectable else None,
                exclusive=True,
            )
        except _OPEN_ERRORS as error:
            raise DriverError(_explain(address, error)) from error

    def read(self) -> bytes:
        """Return what has arrived, or nothing after a tick."""
        if not self._selectable:
            return self._port.read(max(1, self._port.in_waiting))
        readable, _, _ = select.select([self._port], [], [], TICK)
        return self._port.read(_READ_SIZE) if readable else b""

    def write(self, data: bytes) -> int:
        """Write what the port has room for, and return how much that was."""
        if self._selectable and not select.select([], [self._port], [], TICK)[1]:
            return 0
        return self._port.write(data) or 0

    def buffered_seconds(self) -> float:
        """Return how long the system needs to send what has been written, where it says."""
        waiting: int = getattr(self._port, "out_waiting", 0)
        return waiting * BITS_PER_BYTE / self._port.baudrate

    def drop_dtr_on_close(self, drop: bool) -> None:
        """Choose whether closing the port, or dying, drops DTR. Only POSIX devices let us."""
        if sys.platform != "win32" and self.is_posix_device:
            with suppress(*_OPEN_ERRORS):  # An unplugged port shows up at the next read.
                modes = termios.tcgetattr(self._port)
                if bool(modes[2] & termios.HUPCL) != drop:
                    modes[2] ^= termios.HUPCL
                    termios.tcsetattr(self._port, termios.TCSANOW, modes)
                    # On macOS, that has undone any speed that termios has no name for.
                    self._port.baudrate = self._port.baudrate

    def close(self) -> None:
        with suppress(OSError):
            self._port.close()


def _explain(address: SerialAddress, error: Exception) -> str:
    port = address.port
    if address.is_networked:
        return f"cannot use {port}: check that the port server is running ({error})"
    # On Windows, pyserial keeps only the text of the cause, and a busy port denies access.
    code = getattr(error, "errno", None)
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError" in str(error):
        return f"there is no port {port}: plug in the adapter, or pick another port ({_found()})"
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{port} is busy: close the other program that is using it"
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"no permission to use {port}: add yourself to the group that owns it "
            "(usually dialout or uucp), and log in again"
        )
    return f"{port} is not a serial port that can run at {address.baud} baud ({error})"


def _found() -> str:
    names = [device for device, _ in list_devices()]
    return f"found: {', '.join(names)}" if names else "none was found"


def list_devices() -> list[tuple[str, str]]:
    """Return this machine's serial ports, each with its description."""
    from serial.tools.list_ports import comports

    return [
        (port.device, "serial port" if port.description == "n/a" else port.description)
        for port in sorted(comports())
    ]


def is_pseudo_terminal(port: str) -> bool:
    """Whether this is a name that, once free, goes to the next terminal window to open."""
    return os.path.normpath(port).startswith(("/dev/pts/", "/dev/ttys0"))
