"""One owner's variables as they are stored.

Every write takes the next of the owner's counters, and a copy changes only for a higher counter,
so updates may come late, twice, or by way of two hosts. A deletion is therefore remembered too,
until the owner replaces all that there have been with a census of the keys that remain.
"""

from hashlib import blake2s
from io import BytesIO
from typing import Any

from anetpy import limits
from anetpy.session.protocol import KEY_FINGERPRINT, MACHINE_IDS, Census, Packed, Update, encode

_LARGEST_INLINE = limits.SMALL_VARIABLE + 64  # Room for the encoding.
_FEWEST_DELETIONS_PER_CENSUS = 64
_DELETIONS_KEPT = limits.VARIABLES_PER_OWNER // 2  # In case the owner takes none.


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

    __slots__ = ("census", "counter", "deleted", "downloads", "entries", "owner", "values")

    def __init__(self, owner: int) -> None:
        self.owner = owner
        self.counter = 0
        self.entries: dict[str | int, Entry] = {}
        self.values: dict[str | int, Any] = {}
        self.deleted: dict[str | int, int] = {}
        self.downloads: dict[str | int, Download] = {}
        self.census = Census(owner, 0, b"")

    @property
    def machine(self) -> int:
        """The machine whose budget the table counts against; 0 for the session's."""
        return self.owner % MACHINE_IDS

    def is_news(self, key: str | int, counter: int, *, on_demand: bool) -> bool:
        """Tell whether a write is newer than all that is known here of its key."""
        entry = self.entries.get(key)
        if counter <= (entry.counter if entry else self.deleted.get(key, 0)):
            return False
        return counter > self.census.counter or _fingerprint(key, on_demand) in self.census.keys

    def public_keys(self) -> list[str | int]:
        """Return the keys about which every machine should know something."""
        return [*self.deleted, *(k for k, entry in self.entries.items() if not entry.on_demand)]

    def put(self, key: str | int, entry: Entry, value: Any) -> None:
        """Store a value."""
        self.counter = max(self.counter, entry.counter)
        self.entries[key], self.values[key] = entry, value
        if not entry.on_demand:  # To everyone else, an on-demand variable stays deleted.
            self.deleted.pop(key, None)

    def note_deletion(self, key: str | int, counter: int) -> None:
        """Remember a deletion."""
        self.counter = max(self.counter, counter)
        self.deleted.pop(key, None)
        self.deleted[key] = counter
        if len(self.deleted) > _DELETIONS_KEPT:
            del self.deleted[next(iter(self.deleted))]

    @property
    def needs_census(self) -> bool:
        """Whether there have been enough deletions to pay for listing every key."""
        return len(self.deleted) > _FEWEST_DELETIONS_PER_CENSUS + len(self.entries) // 4

    def count_keys(self) -> Census:
        """Return a census, as only the owner can."""
        keys = [_fingerprint(key, entry.on_demand) for key, entry in self.entries.items()]
        keys += [_fingerprint(key, False) for key in self.downloads if key not in self.entries]
        return Census(self.owner, self.counter, b"".join(keys))

    def adopt(self, census: Census) -> tuple[list[str | int], list[str | int]]:
        """Store a census. Return the keys of the entries, and of the downloads, that it ends."""
        starts = range(0, len(census.keys), KEY_FINGERPRINT)
        listed = {census.keys[start : start + KEY_FINGERPRINT] for start in starts}

        def is_gone(key: str | int, counter: int, on_demand: bool) -> bool:
            return counter <= census.counter and _fingerprint(key, on_demand) not in listed

        self.census, self.counter = census, max(self.counter, census.counter)
        self.deleted = {k: n for k, n in self.deleted.items() if not is_gone(k, n, False)}
        entries = [k for k, e in self.entries.items() if is_gone(k, e.counter, e.on_demand)]
        downloads = [
            key
            for key, download in self.downloads.items()
            if is_gone(key, download.wanted, False) and is_gone(key, download.wanted, True)
        ]
        return entries, downloads

    def update_for(self, key: str | int, *, on_demand: bool) -> Update | None:
        """Describe a key to another machine, unless the census says all that there is to say."""
        entry = self.entries.get(key)
        if entry is None or (entry.on_demand and not on_demand):
            counter = self.deleted.get(key)
            return Update(self.owner, key, counter, None, False) if counter else None
        value = len(entry.encoded) if entry.is_large else entry.encoded
        return Update(self.owner, key, entry.counter, value, entry.on_demand)


def _fingerprint(key: str | int, on_demand: bool) -> bytes:
    """Name a key briefly, and without showing an on-demand one to all."""
    return blake2s(encode((key, on_demand)), digest_size=KEY_FINGERPRINT).digest()
