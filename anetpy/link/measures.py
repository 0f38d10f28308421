"""Running estimates of a path's round-trip time and loss."""

import math

from anetpy.link.acks import ACK_DELAY

_CLOCK_TICK = 0.02
"""Windows' clock moves in steps of 15.6 ms."""
_LOSS_MEMORY = 1000
_LONG_RUN = 4
_USUAL_FOLLOW_RATE = 0.1


class RoundTrip:
    """The round-trip time, less the time for which the peer held each packet."""

    __slots__ = ("_hold", "_variation", "latest", "measured", "patience", "smoothed")

    def __init__(self, guess: float) -> None:
        self.measured = False
        self.smoothed = self.latest = guess or 0.1
        self._variation = self.smoothed / 4
        self._hold = ACK_DELAY
        self.patience = 2 * self.smoothed + ACK_DELAY + _CLOCK_TICK
        """How long an ack may take before it is overdue."""

    def add(self, sample: float, hold: float) -> None:
        """Take a measurement."""
        if not self.measured:
            self.measured = True
            self.smoothed, self._variation = sample, sample / 4
        self.latest = sample
        error = sample - self.smoothed
        self.smoothed += error / 8
        self._variation += (abs(error) - self._variation) / 4
        if hold > self._hold:
            self._hold = hold
        else:
            self._hold += (ACK_DELAY - self._hold) / 16
        margin = 4 * self._variation
        self.patience = (
            self.smoothed + self._hold + (margin if margin > _CLOCK_TICK else _CLOCK_TICK)
        )


class LossMeter:
    """How many of the last thousand or so packets were lost, and in how many runs."""

    __slots__ = ("_lost", "_packets", "_run_end", "_runs", "arrived")

    def __init__(self) -> None:
        self.arrived = 0
        """Packets acknowledged since the last loss, which the other counts leave out."""
        self._packets = self._lost = self._runs = 0.0
        self._run_end = -1

    @property
    def rate(self) -> float:
        """The share of packets lost."""
        if not self._lost:
            return 0.0
        # A lull is news by how many runs it should have held: bursts leave long lulls between them.
        overdue = self.arrived * max(self._runs, self._lost / _LONG_RUN) / self._packets
        lost = self._lost * math.exp(-((overdue / 8) ** 2))
        return lost / (self._packets + self.arrived)

    @property
    def follow_rate(self) -> float:
        """The chance that the packet after a lost one is lost too."""
        prior = 3.0
        return (self._lost - self._runs + prior * _USUAL_FOLLOW_RATE) / (self._lost + prior)

    def lose(self, first: int, count: int) -> None:
        """Note that consecutive packets were lost."""
        fading = math.exp(-(self.arrived + count) / _LOSS_MEMORY)
        self._packets = self._packets * fading + _LOSS_MEMORY * (1 - fading)
        self._lost = self._lost * fading + min(count, _LOSS_MEMORY * (1 - fading))
        self._runs = min(self._runs * fading + (first != self._run_end), self._lost)
        self._run_end = first + count
        self.arrived = 0

    def forgive(self, count: int) -> None:
        """Note that packets counted as lost were only late."""
        self._lost = max(0.0, self._lost - count)
        self._runs = max(0.0, self._runs - count)
