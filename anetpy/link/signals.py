"""Messages that must work when a link's packets can't: while it is stalled, frozen or re-keyed.

They have their own key and counter, and those that matter are repeated until they are answered.
"""

from math import inf
from struct import Struct
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link.keyring import Keyring
from anetpy.link.owner import Path

if TYPE_CHECKING:
    from anetpy.link.link import Link

_STALL_SECONDS = 4
"""How long one heartbeat from a stalled game holds its peers."""
_NUMBERING_AT_RISK = 1 << 14
_IMPOSSIBLE_NUMBER = 1 << 62
_FIRST_WAIT = 0.05
_LONGEST_WAIT = 1.0

_HOLD, _HOLD_AND_ANSWER, _HELD, _ANNOUNCE, _ANNOUNCE_AND_ANSWER, _HELD_BUT_LEAVING = range(1, 7)
_HOLD_BODY = Struct(">BIQB")
"""The type, the counter, the sender's next packet number, and the seconds to hold for."""
_HELD_BODY = Struct(">BI")


class Signals:
    """Sends and answers one link's signals."""

    __slots__ = (
        "_link",
        "_tries",
        "_unanswered",
        "_undoes",
        "due_at",
        "heard",
        "keyring",
        "may_freeze",
        "sent",
    )

    def __init__(self, link: Link, keyring: Keyring) -> None:
        self._link = link
        self.keyring = keyring
        self.sent = self.heard = 0
        """The counters of the last hold each way."""
        self.due_at = inf if keyring.is_confirmed else -inf
        """When `run` next has something to send."""
        self.may_freeze = False
        """Whether the peer has answered `request_hold`, and was not leaving at the time."""
        self._unanswered = b""
        self._undoes = False
        """Whether that request undoes one which may be on its way to a peer that is thawing."""
        self._tries = 0

    @property
    def is_settled(self) -> bool:
        """Whether the peer has answered `request_hold`, or cannot be expected to."""
        link = self._link
        is_away = (link.liveness.is_frozen and not self._undoes) or link.liveness.timed_out
        # A peer that would time us out must be told, even if no path to it is known yet.
        is_stranger = link.timeout is None and (link.path is None or not link.heard)
        return not self._unanswered or is_away or is_stranger

    def heartbeat(self) -> bytes:
        """Return a signal that says that the game is stalled."""
        return self.keyring.sign(self._hold(_HOLD, _STALL_SECONDS))

    def request_hold(self, seconds: int) -> None:
        """Keep asking the peer to wait, or with zero to stop waiting, until it answers."""
        self._undoes = bool(self._unanswered)
        self._unanswered = self._hold(_HOLD_AND_ANSWER, seconds)
        self.due_at, self._tries, self.may_freeze = -inf, 0, False
        self._link.review()

    def protect_numbering(self) -> None:
        """After a very long outage, give the packet number in full: 16 bits no longer place it."""
        link, flight = self._link, self._link.sender.flight
        ahead = link.sender.sealer.number - flight.largest_acked
        if flight.probes > 2 and ahead > _NUMBERING_AT_RISK and link.path and not self._unanswered:
            link.send_aside(link.path, self.keyring.sign(self._hold(_HOLD, 0)))

    def run(self, now: float) -> None:
        """Repeat the signals that still need an answer."""
        if now < self.due_at:
            return
        link, round_trip = self._link, self._link.sender.flight.round_trip.smoothed
        if not self.keyring.is_confirmed:  # This comes first, because a new key ends a hold.
            # A frozen peer will ask when it thaws. Unasked, this could come after our own freeze.
            for path in () if link.liveness.is_frozen else link.paths.possible():
                link.send_aside(path, self._announce(_ANNOUNCE_AND_ANSWER))
        elif self._unanswered and link.path is not None:
            link.send_aside(link.path, self.keyring.sign(self._unanswered))
        self._tries += 1
        wait = min(_LONGEST_WAIT, _FIRST_WAIT * (1 + self._tries / 4)) + round_trip / 2
        waiting = self._unanswered or not self.keyring.is_confirmed
        self.due_at = now + wait + 200 / link.sender.pacer.line if waiting else inf

    def receive(self, path: Path, signal: bytes, now: float) -> None:
        """Take a datagram that starts with SIGNAL."""
        body = self.keyring.verify(signal)
        kind = body[0] if body else 0
        if kind in (_HOLD, _HOLD_AND_ANSWER) and len(body) == _HOLD_BODY.size:
            self._on_hold(path, body, now)
        elif kind in (_HELD, _HELD_BUT_LEAVING):
            if body[1:] == self._unanswered[1 : _HELD_BODY.size]:
                self._unanswered, self.may_freeze = b"", kind == _HELD
        elif kind in (_ANNOUNCE, _ANNOUNCE_AND_ANSWER):
            self._on_announcement(path, kind, body[1:], now)
        else:
            self._link.shared.stats.drop("bad signal")

    def _hold(self, kind: int, seconds: int) -> bytes:
        self.sent += 1
        return _HOLD_BODY.pack(kind, self.sent, self._link.sender.sealer.number, seconds)

    def _announce(self, kind: int) -> bytes:
        return self.keyring.sign(kind.to_bytes() + self.keyring.announcement())

    def _on_hold(self, path: Path, body: bytes, now: float) -> None:
        kind, counter, next_packet, seconds = _HOLD_BODY.unpack(body)
        link, liveness, acks = self._link, self._link.liveness, self._link.receiver.acks
        if kind == _HOLD_AND_ANSWER:
            answer = _HELD_BUT_LEAVING if link.shared.is_leaving else _HELD
            link.send_aside(path, self.keyring.sign(_HELD_BODY.pack(answer, counter)))
        if counter <= self.heard or next_packet >= _IMPOSSIBLE_NUMBER:
            return
        self.heard = counter
        if next_packet - acks.largest > _NUMBERING_AT_RISK:
            acks.skip_to(next_packet)
        if kind == _HOLD and seconds and acks.largest < next_packet:
            liveness.hold(now + min(seconds, _STALL_SECONDS), resumes_with=next_packet)
        elif kind == _HOLD_AND_ANSWER and seconds:
            liveness.hold(now + min(seconds, limits.PAUSE_SECONDS))
        elif kind == _HOLD_AND_ANSWER:
            liveness.resume(now)

    def _on_announcement(self, path: Path, kind: int, body: bytes, now: float) -> None:
        link, keyring = self._link, self.keyring
        was_confirmed = keyring.is_confirmed
        if not keyring.confirm(body):
            if not was_confirmed:  # Otherwise it is the speaker that is the copy.
                detail = "another copy of this session was thawed"
                link.lifecycle.fail(Reason.SUPERSEDED, detail, now)
            return
        adopted = keyring.adopt(body)
        if adopted or keyring.is_confirmed != was_confirmed:
            link.use_keys()
            link.sender.resend_all()
            if adopted or not link.paused:
                link.liveness.resume(now)
            self.due_at, self._tries = now, 0
            link.paths.sighted(path)
            link.ping()
        if kind == _ANNOUNCE_AND_ANSWER:
            link.send_aside(path, self._announce(_ANNOUNCE))
