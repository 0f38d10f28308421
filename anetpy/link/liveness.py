"""Whether the peer is there: silence, time-outs, keep-alives, and the pauses that excuse them."""

import math

_EAGER_KEEP_ALIVE = 2.0


class Liveness:
    """The times that matter in judging a peer."""

    __slots__ = ("eager", "heard_at", "held_until", "resumes_with", "timed_out", "timeout")

    def __init__(self, timeout: float | None, now: float) -> None:
        self.timeout = timeout
        self.heard_at = now
        self.held_until = 0.0
        """When the peer's pause runs out, or zero if there is none."""
        self.resumes_with = math.inf
        """The packet number that shows the pause to be over."""
        self.timed_out = False
        self.eager = False
        """A guest asks more often, so that it soon learns of a restarted host."""

    def silence(self, now: float) -> float:
        """Return how long the peer has been silent without an excuse."""
        return 0.0 if self.held_until else max(0.0, now - self.heard_at)

    def keep_alive_at(self) -> float:
        """Return when an idle link should ask for a sign of life."""
        if self.timeout is None:
            return math.inf
        interval = self.timeout / 4
        return self.heard_at + (min(interval, _EAGER_KEEP_ALIVE) if self.eager else interval)

    def time_out_at(self) -> float:
        """Return when the owner should be told of the silence."""
        return math.inf if self.timeout is None or self.timed_out else self.heard_at + self.timeout
