"""How a link opens and ends.

The farewell is the one record of its own channel. It says where the other channels end, and the
peer acts on it once it has all of them, so closing takes no extra round trip.
"""

from enum import Enum, auto
from math import inf
from typing import TYPE_CHECKING

import msgspec

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link.wire import FAREWELL, ProtocolError

if TYPE_CHECKING:
    from anetpy.link.link import Link

_REMEMBER_SECONDS = 10.0
_REJECTION_SECONDS = 1.0
_MAX_FAREWELL = 8 * limits.KIB
_FRUITLESS_LINGERS = 4
"""For how many lingers a peer may keep a closing link with acks that cover no data."""


class State(Enum):
    """A link only ever moves down this list."""

    OPENING = auto()
    OPEN = auto()
    CLOSING = auto()
    CLOSED = auto()
    """Over, but still acknowledging, in case the peer missed the last ack."""
    FORGOTTEN = auto()


class Farewell(msgspec.Struct, array_like=True):
    """Why a link is closing, and where each channel that was still on its way ends."""

    reason: Reason
    detail: str
    ends: dict[int, int]


class Lifecycle:
    """One link's state, and the moves between states."""

    __slots__ = (
        "_acked",
        "_delivered",
        "_last_chance",
        "_linger",
        "_link",
        "ends_at",
        "farewell",
        "is_ending",
        "state",
    )

    def __init__(self, link: Link) -> None:
        self._link = link
        self.state = State.OPENING
        self.farewell: Farewell | None = None
        """The peer's."""
        self.is_ending = False
        """Whether either side has said farewell."""
        self.ends_at = self._last_chance = self._linger = inf
        self._acked: int | None = None
        self._delivered: int | None = None

    @property
    def is_active(self) -> bool:
        """Whether the link has anything to deliver, or to wait for."""
        return self.state in (State.OPEN, State.CLOSING)

    def open(self) -> None:
        """Start work."""
        self._enter(State.OPEN)
        self._link.is_keyed = self._link.signals.keyring.is_confirmed
        self._link.paths.follow()

    def open_after_handshake(self, now: float) -> None:
        """Start work, time the path, and tell the owner."""
        self.open()
        self._link.liveness.heard_at = now
        self._link.ping()
        self._link.shared.owner.link_opened(self._link, now)

    def close(self, reason: Reason, detail: str, linger: float, *, drain: bool) -> None:
        """Say farewell."""
        link = self._link
        if self.state is State.OPENING:
            self.forget()
        elif self.state is State.OPEN:
            if not drain:
                link.sender.discard()
            text = detail[: limits.DETAIL].encode(errors="replace").decode()
            farewell = Farewell(reason, text, link.checkpoint())
            link.send(FAREWELL, 0, msgspec.msgpack.encode(farewell))
            link.ping()
            self._stop_receiving()
            self._linger, self.is_ending = linger, True
            self._enter(State.CLOSING)

    def forget(self) -> None:
        """End at once, without a word."""
        self._link.is_keyed, self._link.receiver.opener = False, None
        self._end(State.FORGOTTEN, inf)

    def fail(self, reason: Reason, detail: str, now: float) -> None:
        """End at once, and tell the owner unless it has closed the link itself."""
        tell = self.state in (State.OPENING, State.OPEN)
        self.forget()
        if tell:
            self._link.shared.owner.link_closed(self._link, reason, detail, now)

    def reject(self, problem: str, now: float) -> None:
        """End over something that the peer did, and tell both sides."""
        if self.state is State.OPEN:
            self.close(Reason.PROTOCOL_ERROR, problem, _REJECTION_SECONDS, drain=False)
            self._withdraw()
            self._link.shared.owner.link_closed(self._link, Reason.PROTOCOL_ERROR, problem, now)
        else:
            self.fail(Reason.PROTOCOL_ERROR, problem, now)

    def on_farewell(self, record: bytes) -> None:
        """Take the peer's farewell."""
        try:
            self.farewell = msgspec.msgpack.decode(record[:_MAX_FAREWELL], type=Farewell)
        except ValueError, msgspec.DecodeError, RecursionError:
            raise ProtocolError("a farewell is malformed") from None
        self.is_ending = True

    def advance(self, now: float) -> None:
        """After a packet: see whether either farewell has taken effect."""
        link, farewell = self._link, self.farewell
        link.receiver.acks.hurry(now)
        link.review()
        if self.state is State.CLOSING:
            if not link.checkpoint():
                link.delivered_all = True
                self._end(State.CLOSED, now + _REMEMBER_SECONDS)
            elif farewell is not None:  # The peer is leaving too, and may not stay to answer.
                self._linger = min(self._linger, 4 * link.liveness.patience())
        elif self.state is State.OPEN and farewell and link.receiver.has_reached(farewell.ends):
            self._end(State.CLOSED, now + _REMEMBER_SECONDS)
            detail = farewell.detail[: limits.DETAIL]
            link.shared.owner.link_closed(link, farewell.reason, detail, now)

    def run(self, now: float) -> None:
        """Give up, or stop remembering, when it is time."""
        has_spoken = self.state is not State.CLOSING or self._acked is not None
        if self.state is State.CLOSING:
            self._note_progress(now)
        if has_spoken and now >= self.ends_at:
            self.forget()

    def excuse(self, seconds: float) -> None:
        """Don't count time in which this machine did not run."""
        self.ends_at += seconds
        self._last_chance += seconds

    def delivered(self) -> int:
        """Return a number that grows whenever reliable data is known to have arrived in order."""
        return sum(stream.base for stream in self._link.sender.channels.streams.values())

    def _note_progress(self, now: float) -> None:
        acked, delivered = self._link.sender.flight.largest_acked, self.delivered()
        if delivered != self._delivered:
            self._last_chance = now + _FRUITLESS_LINGERS * self._linger
        if (acked, delivered) != (self._acked, self._delivered):
            self.ends_at = min(now + self._linger, self._last_chance)
        self._acked, self._delivered = acked, delivered

    def _stop_receiving(self) -> None:
        self._link.receiver.discard()
        self._link.receive_budget = 2 * _MAX_FAREWELL

    def _enter(self, state: State) -> None:
        self.state = state
        self._link.is_open = state is State.OPEN
        self._link.review()

    def _withdraw(self) -> None:
        link = self._link
        if not link.is_closed:
            link.is_closed = True
            del link.shared.links[link.id]

    def _end(self, state: State, ends_at: float) -> None:
        self._withdraw()
        self._link.sender.discard()
        self._stop_receiving()
        self.ends_at = ends_at
        self._enter(state)
