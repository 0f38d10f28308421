"""A fixed-rate tick. Tick n falls at n / rate on the session's clock: everywhere at once."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from anetpy.errors import InvalidArgument

if TYPE_CHECKING:
    from anetpy.node.session import Session

# Without it, rounding could leave a tick not quite due after waiting exactly `wait` for it.
_SLACK_SECONDS = 1e-6


class Ticker:
    """Hands out each tick once. After a stall, only the last `catch_up` seconds' ticks come."""

    def __init__(self, session: Session, rate: float, *, catch_up: float = 1.0) -> None:
        if not (0 < rate < math.inf and catch_up >= 0):
            raise InvalidArgument("a ticker needs a rate above 0, and a catch_up of 0 or more")
        self.rate = rate
        self._session = session
        self._backlog = max(1, catch_up * rate)
        self._next: int | None = None

    def due(self) -> range:
        """Return the numbers of the ticks that have fallen since the last call.

        There are none before `Joined`, and the first call after it starts the count.
        """
        if not self._session.machine:
            return range(0)
        following = math.floor(self._now()) + 1
        first = following if self._next is None else max(self._next, following - self._backlog)
        self._next = following
        return range(math.ceil(first), following)

    @property
    def wait(self) -> float:
        """Seconds until the next tick: the time-out for `poll`."""
        if self._next is None:
            return 1 / self.rate
        return max(0.0, self._next / self.rate - self._session.clock)

    @property
    def fraction(self) -> float:
        """How far the clock is from the last tick to the next, from 0 to 1, for drawing between."""
        return 1 - min(1.0, self.wait * self.rate)

    def _now(self) -> float:
        return (self._session.clock + _SLACK_SECONDS) * self.rate
