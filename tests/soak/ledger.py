"""Proves that nothing reliable is lost, repeated or reordered, in memory that does not grow."""

from collections import deque
from zlib import crc32

from msgspec import Struct, json

LANES = ORDERED, CHAT, BULK = 0, 1, 2
"""The channels. `ORDERED` is sent as LOCKSTEP."""

_WINDOW = 16
_WINDOWS_KEPT = 256


class Numbered(Struct, array_like=True):
    number: int
    newest_before: int
    """The newest machine that the message before was sent to. Older ones must have had that."""
    padding: bytes
    checksum: int
    window: tuple[str, int] | None
    """The last step in the sender's LOCKSTEP order, and a digest of those that led up to it."""


Tally = list[tuple[int, int]]
"""For each lane, the `number` and `newest_before` that the next message would have."""


class Ledger:
    """One machine's account of what it has sent and received."""

    def __init__(self):
        self.tally = [(0, 0) for _ in LANES]
        self.checked = 0
        self._expected = {}
        self._order = deque(maxlen=_WINDOW)
        self._windows = {}

    def next_message(self, lane, newest_machine, padding):
        number, newest_before = self.tally[lane]
        self.tally[lane] = number + 1, newest_machine
        window = next(reversed(self._windows.items()), None)
        return Numbered(number, newest_before, padding, crc32(padding), window)

    def take(self, me, sender, lane, message):
        if sender == me and lane != ORDERED:  # For a second player, which comes and goes.
            return
        self._check_next(me, sender, lane, message.number, message.newest_before)
        self._expected[sender, lane] = message.number + 1
        assert crc32(message.padding) == message.checksum, f"{sender} to {me}: damaged"
        if message.window:
            step, digest = message.window
            assert self._windows.get(step, digest) == digest, f"{sender} and {me} differ at {step}"
        if lane == ORDERED:
            self.note_step(f"message {message.number} of {sender}")
        self.checked += 1

    def note_step(self, step):
        self._order.append(step)
        if len(self._order) == _WINDOW:
            self._windows[step] = crc32(repr(self._order).encode())
        if len(self._windows) > _WINDOWS_KEPT:
            del self._windows[next(iter(self._windows))]

    def last_words(self):
        return json.encode(self.tally).decode()

    def check_has_all(self, me, sender, last_words):
        for lane, (number, newest_before) in enumerate(json.decode(last_words, type=Tally)):
            self._check_next(me, sender, lane, number, newest_before)

    def forget(self, sender):
        for lane in LANES:
            self._expected.pop((sender, lane), None)

    def _check_next(self, me, sender, lane, number, newest_before):
        expected = self._expected.get((sender, lane))
        is_next = newest_before < me if expected is None else number == expected
        assert is_next, f"{sender} to {me} on channel {lane}: {number} came, not {expected}"
