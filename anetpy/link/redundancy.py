"""Repeats small reliable data before it is known to be lost, so that a loss costs only a frame.

Repeats ride in later packets, or go alone when none comes soon. There are enough of them to cure
about 199 losses in 200, given how often one loss follows another. They stop on a clean path, and
never take more than part of what a full path was seen to carry. If a queue forms under them they
rest, and twice as long each time that it comes back with them.
"""

import math

from anetpy.link.congestion import Congestion
from anetpy.link.measures import LossMeter
from anetpy.link.owner import Stats
from anetpy.link.streams import LONGEST_HEAD, Piece
from anetpy.link.wire import SIZE_PREFIX

_SPACING = 0.02
"""A little over a frame at 60 Hz."""
_LEAST_LOSS = 0.001
_UNCURED = 0.005
_MIN_DEPTH, _MAX_DEPTH = 2, 16
_MAX_WAITING = 64
_SHARE_OF_CAPACITY = 0.6
_SHARE_OF_BULK = 0.08
_CAPACITY_DOUBLING_SECONDS = 20.0
_REVIEW_SECONDS = 0.25
_DEMAND_SECONDS = 2.0
_FIRST_RATION = 400.0
"""Bytes of repeats a second. It grows step by step, so that a narrow path objects in time."""
_RATION_GROWTH = 1.5
_QUEUE = 0.05
"""More delay than polling once a frame at both ends explains."""
_FIRST_REST, _LONGEST_REST = 4.0, 120.0
_PROBATION_SECONDS = 8.0


class _Repeat:
    __slots__ = ("end", "left", "sent_at", "start", "stream")

    def __init__(self, piece: Piece, left: int, now: float) -> None:
        self.stream, self.start, self.end = piece
        self.left = left
        self.sent_at = now


def _spare(congestion: Congestion, line: float, demand: float, now: float) -> float:
    """Return the bytes a second that are free for repeats. Old news of a full path counts less."""
    doublings = min((now - congestion.full_at) / _CAPACITY_DOUBLING_SECONDS, 30)
    capacity = min(line, congestion.capacity * 2**doublings)
    spare = _SHARE_OF_CAPACITY * capacity - demand
    return min(spare, _SHARE_OF_BULK * capacity) if congestion.limited else spare


class Redundancy:
    """Decides how many repeats the path calls for, and keeps the pieces that are owed some."""

    __slots__ = (
        "_budget",
        "_demand",
        "_fraction",
        "_offered",
        "_ration",
        "_rest",
        "_rests_until",
        "_reviewed_at",
        "_stats",
        "depth",
        "is_on",
        "review_at",
        "waiting",
    )

    def __init__(self, stats: Stats) -> None:
        self._stats = stats
        self.is_on = False
        """Whether there has been loss of late."""
        self.depth = self._fraction = 0.0
        """Repeats for each piece. Fractions of one add up until a piece gets one more."""
        self.waiting: list[_Repeat] = []
        self._offered = 0
        """Bytes of urgent packets, without their repeats, since the last review."""
        self.review_at = -math.inf
        self._reviewed_at = self._rests_until = -math.inf
        self._demand = self._budget = self._ration = self._rest = 0.0

    def review(self, loss: LossMeter, congestion: Congestion, line: float, now: float) -> None:
        """Choose the depth, and the bytes to spend until the next review."""
        elapsed = min(max(now - self._reviewed_at, _REVIEW_SECONDS), _DEMAND_SECONDS)
        self._demand += (self._offered / elapsed - self._demand) * elapsed / _DEMAND_SECONDS
        demand = max(self._demand, self._offered / max(elapsed, 1.0))
        self._offered, self._reviewed_at, self.review_at = 0, now, now + _REVIEW_SECONDS
        if loss.rate < _LEAST_LOSS:
            self.depth, self.is_on = 0, False
            self.waiting.clear()
            return
        is_queued = congestion.standing_queue > _QUEUE and not congestion.limited
        if is_queued and self.depth:
            self._take_rest(now)
        if is_queued or now < self._rests_until:
            return
        follow_rate = min(max(loss.follow_rate, loss.rate), 0.9)
        wanted = max(math.log(_UNCURED) / math.log(follow_rate), _MIN_DEPTH)
        affordable = _spare(congestion, line, demand, now) / (demand + 1)
        self.depth = min(wanted, affordable, _MAX_DEPTH) if affordable >= 1 else 0.0
        if congestion.crowded and not congestion.limited:
            self._ration /= _RATION_GROWTH**2
        elif self._budget <= 0 and now - congestion.full_at > _REVIEW_SECONDS:
            self._ration *= _RATION_GROWTH
        proven = _SHARE_OF_BULK * congestion.rate if congestion.limited else 0.0
        self._ration = max(_FIRST_RATION, proven, min(self._ration, 2 * self.depth * demand))
        self._budget = min(self._budget, 0.0) + self._ration * elapsed

    def suspend(self) -> None:
        """Repeat nothing until the next review."""
        self.depth = 0
        self.waiting.clear()

    def _take_rest(self, now: float) -> None:
        is_relapse = now < self._rests_until + _PROBATION_SECONDS
        self._rest = min(2 * self._rest, _LONGEST_REST) if is_relapse else _FIRST_REST
        self._rests_until, self._ration = now + self._rest, 0.0
        self.suspend()

    def due_at(self) -> float:
        """Return when a repeat must go, even alone. Forgets those that have been acknowledged."""
        self.waiting = [
            repeat
            for repeat in self.waiting
            if repeat.left and repeat.stream.unacknowledged(repeat.start, repeat.end)
        ]
        return min([repeat.sent_at for repeat in self.waiting], default=math.inf) + _SPACING

    def extend(
        self, frames: list[bytes], pieces: list[Piece], room: int, cost: int, now: float
    ) -> None:
        """Add the repeats that fit to a packet that costs `cost`, and remember its own pieces."""
        if frames:
            self._offered += cost
        else:
            self._budget -= cost  # A repeat that goes alone pays for its own headers.
        fresh = []
        if self.depth and self._budget > 0 and pieces:
            count, self._fraction = divmod(self._fraction + self.depth, 1)
            fresh = [_Repeat(piece, int(count), now) for piece in pieces]
            self._budget -= count * sum([end - start for _, start, end in pieces])
        repeats: list[Piece] = []
        for repeat in reversed(self.waiting):
            stream, start, end = repeat.stream, max(repeat.start, repeat.stream.base), repeat.end
            if repeat.sent_at == now or not repeat.left or start >= end:
                continue
            adjoins = bool(repeats) and repeats[-1][:2] == (stream, end)
            size = end - start + (0 if adjoins else LONGEST_HEAD + SIZE_PREFIX)
            if size <= room + SIZE_PREFIX:
                repeats.append((stream, start, repeats.pop()[2] if adjoins else end))
                room -= size
                repeat.left, repeat.sent_at = repeat.left - 1, now
                self._stats.repeated += end - start
            elif not (frames or repeats):
                repeat.left = 0  # It does not fit even alone.
        frames[:0] = [stream.frame(start, end) for stream, start, end in repeats]
        pieces += repeats
        self.waiting += fresh
        del self.waiting[:-_MAX_WAITING]
