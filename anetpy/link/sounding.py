"""Finds out whether a path is too narrow for repeats, at less cost than trying them.

A sounding is one packet of padding. On a narrow path it cannot be as quick as the game's own small
packets, so a quick one settles the matter. Any packet may be slow by chance, so a slow one is
followed by others: less and less often, and the later the slower it was.
"""

from math import inf

from anetpy.link.congestion import Congestion

SOUNDING_SIZE = 240
_NARROW_DELAY = 0.05
"""What that size adds at about 32 kbit/s, and more than polling once a frame explains."""
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 120.0


class Sounding:
    """The sounding that is on its way, and the verdict so far."""

    __slots__ = ("_delay", "_sent_at", "_wait", "due_at", "forbids_until", "number")

    def __init__(self) -> None:
        self.number = -1
        self.due_at = self._sent_at = -inf
        self.forbids_until = -inf
        """There are no repeats while the first answer is awaited, or while all have been slow."""
        self._wait = _FIRST_WAIT
        self._delay = inf

    def on_sent(self, number: int, patience: float, now: float) -> None:
        """Note that the packet with this number is a sounding."""
        self.number, self._sent_at, self.due_at = number, now, now + 2 * self._wait
        self.forbids_until = max(self.forbids_until, now + patience)

    def on_ack(self, hold: float, congestion: Congestion, now: float) -> None:
        """Take the sounding's ack. Two slow ones also tell the path's rate."""
        was_slow, self.number = self._delay < inf, -1
        self._delay = min(self._delay, now - self._sent_at - hold - congestion.gauge.quickest)
        if self._delay < _NARROW_DELAY:
            self.due_at, self.forbids_until = inf, -inf
            return
        sureness = min(self._delay / _NARROW_DELAY, 3) ** 2
        self.due_at, self.forbids_until = now + min(self._wait * sureness, _LONGEST_WAIT), inf
        self._wait = min(2 * self._wait, _LONGEST_WAIT)
        if was_slow:
            congestion.rate = min(congestion.rate, SOUNDING_SIZE / self._delay)
