"""A limit on how often each source may do something, in bounded memory."""

from collections.abc import Hashable

_MAX_SOURCES = 1024


class Allowance:
    """Each source may act `burst` times at once, and `per_second` times a second after that."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._price = 1 / per_second
        self._credit = (burst - 1) * self._price
        self._paid_at: dict[Hashable, float] = {}

    def permits(self, source: Hashable, now: float) -> bool:
        """Return whether the source may act once more."""
        return self._paid_at.get(source, now) - now < self._credit + self._price / 2

    def charge(self, source: Hashable, now: float) -> None:
        """Count an act. The source that has been idle longest is forgotten if need be."""
        self._paid_at[source] = max(now, self._paid_at.pop(source, now)) + self._price
        if len(self._paid_at) > _MAX_SOURCES:
            del self._paid_at[next(iter(self._paid_at))]

    def refund(self, source: Hashable) -> None:
        """Undo a `charge`."""
        if source in self._paid_at:
            self._paid_at[source] -= self._price
