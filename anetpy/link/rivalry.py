"""Finds out whether another flow keeps the queue full, and if so holds a fair share against it.

Now and then the window dips for a round trip, far enough to empty any queue of our own. That also
shows every flow the path's true delay. A queue that stays belongs to a flow that stops only for
loss, and would starve a polite one. Against it we keep a window that behaves as its own does.
"""

import math

_FOREIGN_QUEUE = 0.012
_FIRST_DIP_SECONDS = 2.0
_DIP_SECONDS = 4.0
_BACK_OFF = 0.75
_USUAL_CYCLE = 0.25
"""CUBIC grows by the clock, so over longer round trips each must count for more."""


class Rivalry:
    """The dips, and the window to keep while there is a rival."""

    __slots__ = (
        "_began",
        "_crowded_for",
        "_cut_at",
        "_due_at",
        "_last_window",
        "_least",
        "_misses",
        "dips_until",
        "window",
    )

    def __init__(self) -> None:
        self.window = 0.0
        """Zero while there is no rival."""
        self.dips_until = 0.0
        """Not zero from the start of a dip until its result is known."""
        self._began = self._cut_at = -math.inf
        self._due_at = math.inf
        self._least = math.inf
        self._misses = 0
        self._crowded_for = self._last_window = 0.0

    def on_queue(self, queue: float, share: float, cycle: float, now: float) -> None:
        """Note a queue of so many seconds, for a share of a cycle; dip if it is time to."""
        self._due_at = min(self._due_at, now + _FIRST_DIP_SECONDS)
        crowded = queue > 1.5 * _FOREIGN_QUEUE and not self.window
        self._crowded_for = self._crowded_for + share if crowded else 0.0
        suspicious = self._crowded_for > 3 and now > self._began + 10 * cycle
        if suspicious or now > self._due_at:
            self._began, self.dips_until, self._least = now, now + cycle, math.inf
            self._due_at = now + max(_DIP_SECONDS, 20 * cycle)

    def watch_dip(self, sample: float, base: float, fair_rate: float, now: float) -> None:
        """Take a round-trip time from during a dip."""
        if now - sample > self._began:
            self._least = min(self._least, sample)
        if now - sample >= self.dips_until:
            self.dips_until = self._crowded_for = 0.0
            foreign = self._least - base > _FOREIGN_QUEUE / (2 if self.window else 1)
            self._misses = 0 if foreign else self._misses + 1
            if self._misses > 1:
                self.window = 0.0
            elif self._misses and self.window:
                self._due_at = now + _FIRST_DIP_SECONDS
            elif foreign and not self.window:
                self.window = max(self._last_window, fair_rate * self._least)

    def grow(self, share: float, cycle: float, packet_size: int, rate: float) -> None:
        """Grow for a share of a cycle: as a new flow would until the first loss, then slowly."""
        if 0 < self.window < 2 * rate * cycle:  # Whatever happens, stay near what is delivered.
            haste = min(max(1.0, cycle / _USUAL_CYCLE), 2.5) ** 2
            steady = math.sqrt(self.window * packet_size) * haste
            self.window += share * (self.window if self._cut_at == -math.inf else steady) * 0.4

    def on_loss(self, sent_at: float, now: float) -> None:
        """Back off, once a round trip."""
        if self.window and sent_at > self._cut_at:
            self._cut_at = now
            self._last_window = self.window = self.window * _BACK_OFF
