"""Connects to a host on a thread of its own, since looking up a name and connecting both block."""

import socket
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread

from anetpy.driver import Wake
from anetpy.errors import DriverError, Reason

ADVICE = "check the address and port, that the game is hosted over TCP, and the host's firewall"

_CONNECT_SECONDS = 5.0
_PATIENCE_SECONDS = 3.0  # Programs that are started together come up in any order.
_RETRY_SECONDS = 0.1


class Dialler:
    """Tries for a few seconds, or until it is cancelled if it is connecting `again`."""

    def __init__(self, host: str, port: int, wake: Wake, *, again: bool) -> None:
        self._results: SimpleQueue[socket.socket | DriverError] = SimpleQueue()
        self._cancelled = Event()
        arguments = (host, port, wake, again)
        Thread(target=self._run, args=arguments, name="anetpy tcp", daemon=True).start()

    def result(self) -> socket.socket | DriverError | None:
        return None if self._results.empty() else self._results.get()

    def cancel(self) -> None:
        self._cancelled.set()
        with suppress(Empty):
            if isinstance(result := self._results.get_nowait(), socket.socket):
                result.close()

    def _run(self, host: str, port: int, wake: Wake, again: bool) -> None:
        started = time.monotonic()
        # A connection that is accepted and dropped at once must not be redialled in a spin.
        self._cancelled.wait(_RETRY_SECONDS if again else 0)
        while not self._cancelled.is_set():
            result = _connect(host, port)
            if isinstance(result, socket.socket) or not (again or _is_early(result, started)):
                self._hand_over(result, wake)
                return
            self._cancelled.wait(_RETRY_SECONDS)

    def _hand_over(self, result: socket.socket | DriverError, wake: Wake) -> None:
        self._results.put(result)
        if self._cancelled.is_set():
            self.cancel()
        else:
            wake()


def _is_early(error: DriverError, started: float) -> bool:
    return error.reason is Reason.NO_ANSWER and time.monotonic() < started + _PATIENCE_SECONDS


def _connect(host: str, port: int) -> socket.socket | DriverError:
    try:
        return socket.create_connection((host, port), _CONNECT_SECONDS)
    except (socket.gaierror, ValueError) as error:
        return DriverError(
            f"the name {host!r} cannot be looked up: {error}", Reason.UNKNOWN_ADDRESS
        )
    except OSError as error:
        message = f"cannot connect to port {port} of {host} ({error}): {ADVICE}"
        return DriverError(message, Reason.NO_ANSWER)
