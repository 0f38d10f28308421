"""Unreliable records: a bounded queue on the way out, and reassembly on the way in."""

from collections import deque

from anetpy import limits
from anetpy.link.owner import Record, Stats
from anetpy.link.wire import (
    FRAGMENT,
    FRAGMENT_HEAD,
    KIND_MASK,
    MAX_UNRELIABLE,
    SIZE_PREFIX,
    UNRELIABLE,
    ProtocolError,
)

_QUEUE_BYTES = 2 * limits.MIB
_RECORD_COST = 40
"""What Python spends on holding a record, beyond its bytes."""
_MAX_PARTIAL = 8
_MAX_FRAGMENTS = 2048
_PARTIAL_SECONDS = 3.0
_HEADS = [bytes((UNRELIABLE | kind,)) for kind in range(KIND_MASK + 1)]


class UnreliableQueue:
    """Records that wait for room. When they pile up or go stale, the oldest are dropped."""

    __slots__ = ("_cut", "_left_at", "_serial", "_stats", "frames", "size")

    def __init__(self, stats: Stats) -> None:
        self.frames: deque[bytes] = deque()
        self._stats = stats
        self.size = 0
        self._serial = 0
        """The number of the first record."""
        self._cut = 0
        """How much of the first record has gone out in fragments."""
        self._left_at: list[tuple[float, int]] = []
        """When the records before each serial number were first left waiting."""

    def add(self, kind: int, payload: bytes) -> None:
        """Queue a record."""
        self.frames.append(_HEADS[kind] + payload)
        self.size += len(payload) + 1 + _RECORD_COST
        while self.size > _QUEUE_BYTES:
            self._drop()

    def fill(self, frames: list[bytes], room: int, capacity: int) -> int:
        """Add frames to a packet that has `room` of its `capacity` left; return the new room."""
        if self.size <= room and not self._cut:
            frames += self.frames
            self._serial += len(self.frames)
            self.frames.clear()
            room, self.size = room - self.size, 0
        while self.frames:
            frame = self.frames[0]
            if len(frame) <= room and not self._cut:
                self._pop()
            elif (self._cut or len(frame) > capacity) and room > 2 * FRAGMENT_HEAD.size:
                frame = self._fragment(frame, room - FRAGMENT_HEAD.size)
            else:
                break
            frames.append(frame)
            room -= len(frame) + SIZE_PREFIX
        return room

    def expire(self, now: float, patience: float) -> None:
        """Drop records that have waited too long, unless part of the first has gone already."""
        marks = self._left_at
        while marks and (marks[0][1] <= self._serial or marks[0][0] + patience < now):
            if self._cut and marks[0][1] > self._serial:
                break
            for _ in range(marks.pop(0)[1] - self._serial):
                self._drop()
        end = self._serial + len(self.frames)
        if self.frames and (not marks or marks[-1][1] < end):
            marks.append((now, end))

    def clear(self) -> None:
        """Drop everything."""
        while self.frames:
            self._drop()

    def _fragment(self, frame: bytes, size: int) -> bytes:
        kind, total = frame[0] & KIND_MASK, len(frame) - 1
        head = FRAGMENT_HEAD.pack(FRAGMENT | kind, self._serial & 0xFFFFFFFF, self._cut, total)
        part = frame[1 + self._cut : 1 + self._cut + size]
        self._cut += size
        if self._cut >= total:
            self._pop()
        return head + part

    def _pop(self) -> None:
        self.size -= len(self.frames.popleft()) + _RECORD_COST
        self._serial += 1
        self._cut = 0

    def _drop(self) -> None:
        self._pop()
        self._stats.unreliable_dropped += 1


class _Partial:
    __slots__ = ("heard_at", "parts", "size")

    def __init__(self) -> None:
        self.parts: dict[int, bytes] = {}
        self.size = 0
        self.heard_at = 0.0


class Reassembly:
    """The few most recent records of which only some fragments have come."""

    __slots__ = ("_stats", "partial")

    def __init__(self, stats: Stats) -> None:
        self._stats = stats
        self.partial: dict[int, _Partial] = {}

    def add(self, frame: bytes, now: float) -> list[Record]:
        """Take a FRAGMENT frame, and return the record if it is now whole."""
        code, serial, offset, total = FRAGMENT_HEAD.unpack_from(frame)
        partial = self.partial.get(serial) or self.partial.setdefault(serial, _Partial())
        partial.parts[offset] = frame[FRAGMENT_HEAD.size :]
        partial.size += len(frame) - FRAGMENT_HEAD.size
        partial.heard_at = now
        if not partial.size <= total <= MAX_UNRELIABLE or len(partial.parts) > _MAX_FRAGMENTS:
            raise ProtocolError("an unreliable record is too large")
        if partial.size == total:
            parts = self.partial.pop(serial).parts
            return [(code & KIND_MASK, b"".join([parts[start] for start in sorted(parts)]))]
        if len(self.partial) > _MAX_PARTIAL:
            self._drop(next(iter(self.partial)))
        return []

    def trim(self, budget: int) -> None:
        """Forget the oldest records, until no more than `budget` bytes are held."""
        while sum([partial.size for partial in self.partial.values()]) > budget:
            self._drop(next(iter(self.partial)))

    def expire(self, now: float) -> None:
        """Forget records whose other fragments are evidently lost."""
        for serial, partial in list(self.partial.items()):
            if now - partial.heard_at > _PARTIAL_SECONDS:
                self._drop(serial)

    def _drop(self, serial: int) -> None:
        del self.partial[serial]
        self._stats.unreliable_dropped += 1
