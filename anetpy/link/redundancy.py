"""Repeats small reliable data before it is known to be lost, so that a loss costs only a frame.

Repeats ride in later packets, or go alone when none comes soon. There are enough of them to cure
about 99 losses in 100, given how often one loss follows another. They stop on a clean path, and
never take more than part of what a full path was seen to carry.
"""

import math

from anetpy.link.congestion import Congestion
from anetpy.link.measures import LossMeter
from anetpy.link.owner import Stats
from anetpy.link.pacing import Pacer
from anetpy.link.streams import Piece
from anetpy.link.wire import SIZE_PREFIX

_SPACING = 0.02
"""A little over a frame at 60 Hz."""
_LEAST_LOSS = 0.001
_UNCURED = 0.01
_MAX_DEPTH = 16
_MAX_WAITING = 64
_SHARE_OF_CAPACITY = 0.6
_SHARE_OF_BULK = 0.08
_CAPACITY_DOUBLING_SECONDS = 20.0
_REVIEW_SECONDS = 0.25


class _Repeat:
    __slots__ = ("end", "left", "sent_at", "start", "stream")

    def __init__(self, piece: Piece, left: int, now: float) -> None:
        self.stream, self.start, self.end = piece
        self.left = left
        self.sent_at = now


class Redundancy:
    """Decides how many repeats the path calls for, and keeps the pieces that are owed some."""

    __slots__ = ("_demand", "_reviewed_at", "_stats", "depth", "offered", "review_at", "waiting")

    def __init__(self, stats: Stats) -> None:
        self._stats = stats
        self.depth = 0
        self.waiting: list[_Repeat] = []
        self.offered = 0
        """Bytes of urgent packets, without their repeats, since the last review."""
        self.review_at = math.inf
        self._reviewed_at = -math.inf
        self._demand = 0.0

    def review(self, loss: LossMeter, congestion: Congestion, pacer: Pacer, now: float) -> None:
        """Choose the depth."""
        elapsed = min(max(now - self._reviewed_at, _REVIEW_SECONDS), 3600.0)
        self._demand += (self.offered / elapsed - self._demand) * min(1.0, elapsed / 2)
        demand = max(self._demand, self.offered / max(elapsed, 1.0))
        self.offered, self._reviewed_at = 0, now
        rate = loss.rate
        if rate < _LEAST_LOSS:
            self.depth, self.review_at = 0, math.inf
            return
        self.review_at = now + _REVIEW_SECONDS
        follow_rate = min(max(loss.follow_rate, rate), 0.9)
        wanted = math.ceil(math.log(_UNCURED) / math.log(follow_rate) - 0.15)
        doublings = min((now - congestion.full_at) / _CAPACITY_DOUBLING_SECONDS, 30)
        capacity = min(pacer.line, congestion.capacity * 2**doublings)
        spare = _SHARE_OF_CAPACITY * capacity - demand
        affordable = (min(spare, _SHARE_OF_BULK * capacity) if pacer.blocked else spare) / (
            demand + 1
        )
        self.depth = int(max(0, min(wanted, affordable, _MAX_DEPTH)))

    def due_at(self) -> float:
        """Return when a repeat must go, even alone. Forgets those that have been acknowledged."""
        self.waiting = [
            repeat
            for repeat in self.waiting
            if repeat.left and repeat.stream.unacknowledged(repeat.start, repeat.end)
        ]
        return min([repeat.sent_at for repeat in self.waiting], default=math.inf) + _SPACING

    def extend(self, fresh: list[Piece], room: int, now: float) -> list[Piece]:
        """Return a packet's pieces with as many repeats as fit, and remember the fresh ones."""
        pieces = list(fresh)
        for repeat in reversed(self.waiting):
            stream, start, end = repeat.stream, max(repeat.start, repeat.stream.base), repeat.end
            if repeat.sent_at == now or not repeat.left or start >= end:
                continue
            if pieces and pieces[-1][:2] == (stream, end) and end - start <= room + SIZE_PREFIX:
                pieces[-1] = stream, start, pieces[-1][2]
            elif end - start + stream.head_size() <= room:
                pieces.append((stream, start, end))
                room -= stream.head_size() + SIZE_PREFIX
            else:
                if not pieces and repeat.sent_at + _SPACING <= now:
                    repeat.left = 0  # Datagrams have shrunk since it was sent.
                continue
            room -= end - start
            repeat.left -= 1
            repeat.sent_at = now
            self._stats.repeated += end - start
        if self.depth:
            self.waiting += [_Repeat(piece, self.depth, now) for piece in fresh]
            del self.waiting[:-_MAX_WAITING]
        return pieces
