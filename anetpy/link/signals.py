"""Messages that must work when a link's packets can't: while it is stalled, frozen or re-keyed.

They have their own key and counter, and are repeated until they are answered.
"""

from __future__ import annotations

import math
from struct import Struct
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link.keyring import Keyring
from anetpy.link.owner import Path

if TYPE_CHECKING:
    from anetpy.link.link import Link

STALL_SECONDS = 4
"""How long one heartbeat from a stalled game holds its peers."""

_HOLD, _HOLD_AND_ANSWER, _HELD, _ANNOUNCE, _ANNOUNCE_AND_ANSWER = range(1, 6)
_HOLD_BODY = Struct(">BIQB")
"""The type, the counter, the sender's next packet number, and the seconds to hold for."""
_HELD_BODY = Struct(">BI")
_FIRST_WAIT = 0.05
_LONGEST_WAIT = 1.0


class Signals:
    """Sends and answers one link's signals."""

    __slots__ = ("_link", "_tries", "_unanswered", "due_at", "heard", "keyring", "sent")

    def __init__(self, link: Link, keyring: Keyring) -> None:
        self._link = link
        self.keyring = keyring
        self.sent = self.heard = 0
        """The counters of the last hold each way."""
        self.due_at = math.inf if keyring.is_confirmed else -math.inf
        """When `repeat` next has something to send."""
        self._unanswered = b""
        self._tries = 0

    @property
    def is_answered(self) -> bool:
        """Whether the peer has heard the last `request_hold`."""
        return not self._unanswered

    def hold(self, seconds: int, next_packet: int) -> bytes:
        """Return a signal that asks the peer to wait, and tells it where our numbering is."""
        if self._unanswered:
            return self.keyring.sign(self._unanswered)
        self.sent += 1
        return self.keyring.sign(_HOLD_BODY.pack(_HOLD, self.sent, next_packet, seconds))

    def request_hold(self, seconds: int, next_packet: int) -> None:
        """Keep asking the peer to wait, or with zero to stop waiting, until it answers."""
        self.sent += 1
        self._unanswered = _HOLD_BODY.pack(_HOLD_AND_ANSWER, self.sent, next_packet, seconds)
        self.due_at, self._tries = -math.inf, 0

    def repeat(self, round_trip: float, now: float) -> list[bytes]:
        """Return the signals that still need an answer."""
        signals = [self.keyring.sign(self._unanswered)] if self._unanswered else []
        if not self.keyring.is_confirmed:
            signals.append(self._announce(_ANNOUNCE_AND_ANSWER))
        self._tries += 1
        wait = min(_LONGEST_WAIT, _FIRST_WAIT * (1 + self._tries / 4)) + round_trip / 2
        self.due_at = now + wait if signals else math.inf
        return signals

    def receive(self, path: Path, signal: bytes, now: float) -> bytes | None:
        """Return the answer, which may be empty, or None if the signal is not genuine."""
        body = self.keyring.verify(signal)
        kind = body[0] if body else 0
        if kind in (_HOLD, _HOLD_AND_ANSWER) and len(body) == _HOLD_BODY.size:
            _, counter, next_packet, seconds = _HOLD_BODY.unpack(body)
            if counter > self.heard:
                self.heard = counter
                self._link.on_hold(min(seconds, limits.PAUSE_SECONDS), next_packet, now)
            return self.keyring.sign(_HELD_BODY.pack(_HELD, counter)) if kind != _HOLD else b""
        if kind == _HELD:
            if body[1:] == self._unanswered[1 : _HELD_BODY.size]:
                self._unanswered = b""
            return b""
        if kind in (_ANNOUNCE, _ANNOUNCE_AND_ANSWER):
            return self._on_announcement(path, kind, body[1:], now)
        return None

    def _announce(self, kind: int) -> bytes:
        return self.keyring.sign(kind.to_bytes() + self.keyring.announcement())

    def _on_announcement(self, path: Path, kind: int, body: bytes, now: float) -> bytes | None:
        keyring = self.keyring
        was_confirmed = keyring.is_confirmed
        if not keyring.confirm(body):
            self._link.fail(Reason.SUPERSEDED, "another copy of this session was thawed", now)
            return b""
        try:
            adopted = keyring.adopt(body)
        except ValueError:
            return None
        if adopted or keyring.is_confirmed != was_confirmed:
            self._link.on_new_keys(path, now)
        return self._announce(_ANNOUNCE) if kind == _ANNOUNCE_AND_ANSWER else b""
