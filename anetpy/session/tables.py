"""One owner's variables as they are stored.

Every write takes the next of the owner's counters, and a copy changes only for a higher counter,
so updates may come late, twice, or by way of two hosts.
"""

from __future__ import annotations

from io import BytesIO
from typing import Any

from anetpy import limits
from anetpy.session.protocol import MACHINE_IDS, Packed, Update

_LARGEST_INLINE = limits.SMALL_VARIABLE + 64  # Room for the encoding.
# Deletions are remembered so that a new host cannot bring a value back. Only recent ones matter.
_DELETIONS_KEPT = 1024


class Entry(Packed):
    """A variable's present value, encoded."""

    counter: int
    encoded: bytes
    on_demand: bool
    cost: int

    @property
    def is_large(self) -> bool:
        """Whether it moves in the background."""
        return len(self.encoded) > _LARGEST_INLINE


class Download:
    """A large value on its way here."""

    __slots__ = ("buffer", "counter", "size", "source", "wanted")

    def __init__(self, source: int, wanted: int, size: int) -> None:
        self.source = source
        self.wanted = wanted
        """The newest counter announced. The value arriving, `counter`, may be older."""
        self.counter = 0
        self.size = size
        self.buffer = BytesIO()


class Table:
    """The variables of a player, or of the session."""

    __slots__ = ("counter", "deleted", "downloads", "entries", "owner", "values")

    def __init__(self, owner: int) -> None:
        self.owner = owner
        self.counter = 0
        self.entries: dict[str | int, Entry] = {}
        self.values: dict[str | int, Any] = {}
        self.deleted: dict[str | int, int] = {}
        self.downloads: dict[str | int, Download] = {}

    @property
    def machine(self) -> int:
        """The machine whose budget the table counts against; 0 for the session's."""
        return self.owner % MACHINE_IDS

    def counter_of(self, key: str | int) -> int:
        """Return the counter of the newest write to a key that is known here."""
        entry = self.entries.get(key)
        return entry.counter if entry else self.deleted.get(key, 0)

    def public_keys(self) -> list[str | int]:
        """Return the keys about which every machine should know something."""
        return [*self.deleted, *(k for k, entry in self.entries.items() if not entry.on_demand)]

    def put(self, key: str | int, entry: Entry, value: Any) -> None:
        """Store a value."""
        self.counter = max(self.counter, entry.counter)
        self.entries[key], self.values[key] = entry, value
        if not entry.on_demand:  # To everyone else, an on-demand variable stays deleted.
            self.deleted.pop(key, None)

    def erase(self, key: str | int, counter: int) -> None:
        """Store a deletion."""
        self.counter = max(self.counter, counter)
        self.entries.pop(key, None)
        self.values.pop(key, None)
        self.deleted.pop(key, None)
        self.deleted[key] = counter
        if len(self.deleted) > _DELETIONS_KEPT:
            del self.deleted[next(iter(self.deleted))]

    def update_for(self, key: str | int, *, on_demand: bool) -> Update:
        """Describe a key to another machine, which is or is not being sent it on demand."""
        entry = self.entries.get(key)
        if entry is None or (entry.on_demand and not on_demand):
            counter = self.deleted.get(key, entry.counter - 1 if entry else self.counter)
            return Update(self.owner, key, counter, None, False)
        value = len(entry.encoded) if entry.is_large else entry.encoded
        return Update(self.owner, key, entry.counter, value, entry.on_demand)
