"""The recent end of the host's log, kept so that a new host can bring others up to date."""

from collections import deque
from zlib import crc32

from anetpy import limits
from anetpy.session.protocol import LONGEST_TAIL, Mark, Tail

_LARGEST_TAIL = limits.RELIABLE_MESSAGE + 512 * limits.KIB  # It has to fit in one record.
_COST_PER_ENTRY = 5


class Log:
    """Encoded entries, from the last one that everybody is known to have."""

    def __init__(self, tail: Tail) -> None:
        self._start = self.mark = tail.start
        self._entries: deque[bytes] = deque()
        self._size = 0
        for entry in tail.entries:
            self.append(entry)

    def append(self, entry: bytes) -> None:
        """Add an entry. A machine that is further behind than a tail can hold is beyond help."""
        self._entries.append(entry)
        self.mark = _after(self.mark, entry)
        self._size += len(entry) + _COST_PER_ENTRY
        while self._size > _LARGEST_TAIL or len(self._entries) > LONGEST_TAIL:
            self._forget_oldest()

    def forget_until(self, position: int) -> None:
        """Drop what everybody has."""
        while self._entries and self._start.position < position:
            self._forget_oldest()

    def tail(self) -> Tail:
        """Return all that is kept."""
        return Tail(self._start, list(self._entries))

    def _forget_oldest(self) -> None:
        entry = self._entries.popleft()
        self._start = _after(self._start, entry)
        self._size -= len(entry) + _COST_PER_ENTRY


def entries_after(mark: Mark, tail: Tail) -> list[bytes] | None:
    """Return what a log at `mark` lacks, or None if `tail` does not continue that log."""
    known = mark.position - tail.start.position
    if not 0 <= known <= len(tail.entries):
        return None
    reached = tail.start
    for entry in tail.entries[:known]:
        reached = _after(reached, entry)
    return tail.entries[known:] if reached == mark else None


def _after(mark: Mark, entry: bytes) -> Mark:
    return Mark(mark.position + 1, crc32(entry, mark.digest))
