"""Token buckets: one, and a bounded table of them."""

from collections import OrderedDict
from collections.abc import Hashable

_MOST_BUCKETS = 20_000


class Bucket:
    """Allows `rate` a second, and up to `burst` at once."""

    __slots__ = ("_burst", "_filled_at", "_level", "_rate")

    def __init__(self, rate: float, burst: float, now: float) -> None:
        self._rate, self._burst = rate, burst
        self._level, self._filled_at = burst, now

    @property
    def spent(self) -> float:
        """How much was missing after the last `take`."""
        return self._burst - self._level

    def take(self, now: float, cost: float = 1) -> bool:
        """Spend `cost`, if there is that much."""
        if now != self._filled_at:
            self._level = min(self._burst, self._level + (now - self._filled_at) * self._rate)
            self._filled_at = now
        if cost > self._level:
            return False
        self._level -= cost
        return True


class Buckets:
    """A bucket for each key. When there are too many, the one longest unused is forgotten."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._buckets: OrderedDict[Hashable, Bucket] = OrderedDict()

    def take(self, key: Hashable, now: float, cost: float = 1) -> bool:
        """Spend from one key's bucket, if there is enough."""
        return self.of(key, now).take(now, cost)

    def of(self, key: Hashable, now: float) -> Bucket:
        """Return one key's bucket."""
        bucket = self._buckets.pop(key, None) or Bucket(self._rate, self._burst, now)
        self._buckets[key] = bucket
        if len(self._buckets) > _MOST_BUCKETS:
            self._buckets.popitem(last=False)
        return bucket
