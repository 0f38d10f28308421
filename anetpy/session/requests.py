"""What this machine has asked the host to put in the log, kept until it comes back in the log."""

from collections import deque
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import SendQueueFull
from anetpy.session import protocol as p

if TYPE_CHECKING:
    from anetpy.session.core import Core

_COST_PER_REQUEST = 100


class Requests:
    """Makes each request take effect once and in order, whatever happens to the host."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.count = 0
        self.unconfirmed: deque[p.Asked] = deque()
        self._size = 0

    def submit(self, request: p.Request) -> None:
        """Ask for a change, or raise `SendQueueFull` for a message that would have to wait."""
        is_message = isinstance(request, p.Lockstep)
        if is_message and self._size + _cost(request) > limits.PEER_BUDGET:
            raise SendQueueFull("the host is near its limit of 32 MiB queued; poll and try again")
        self.count += 1
        asked = p.Asked(self._core.machine, self.count, request)
        self.keep(asked)
        self._core.role.ask(asked)

    def keep(self, asked: p.Asked) -> None:
        """Remember a request until it is confirmed."""
        self.unconfirmed.append(asked)
        self._size += _cost(asked.request)

    def confirm(self, number: int) -> None:
        """Forget what the log now holds."""
        while self.unconfirmed and self.unconfirmed[0].number <= number:
            self._size -= _cost(self.unconfirmed.popleft().request)

    def ask_again(self) -> None:
        """Put everything unconfirmed to a new host."""
        for asked in list(self.unconfirmed):
            self._core.role.ask(asked)


def _cost(request: p.Request) -> int:
    return _COST_PER_REQUEST + (len(request.data) if isinstance(request, p.Lockstep) else 0)
