"""One encrypted connection to another endpoint: what its owner sees, and how its parts meet."""

from collections.abc import Sequence
from math import inf
from typing import Any

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link.acks import Acks
from anetpy.link.crypto import Opener
from anetpy.link.keyring import Keyring
from anetpy.link.lifecycle import Lifecycle, State
from anetpy.link.liveness import Liveness
from anetpy.link.owner import RELAY, Checkpoint, Outgoing, Path, Record, Shared
from anetpy.link.paths import Paths
from anetpy.link.receiver import PATH_FRAMES, UNRELIABLE_RECORDS, Receiver
from anetpy.link.runs import Parts
from anetpy.link.sender import Sender
from anetpy.link.signals import Signals
from anetpy.link.tapping import TappedOpener, TappedSender
from anetpy.link.wire import FAREWELL, PACKET_OVERHEAD, ProtocolError

_BUDGET_SLACK = 1.25


class Link:
    """Reliable channels and unreliable records, to and from one peer."""

    __slots__ = (
        "_aside",
        "_parts",
        "_timers_at",
        "context",
        "delivered_all",
        "heard",
        "heard_directly",
        "id",
        "is_closed",
        "is_keyed",
        "is_open",
        "lifecycle",
        "liveness",
        "path",
        "paths",
        "receive_budget",
        "receiver",
        "remote_key",
        "sender",
        "shared",
        "signals",
        "wake_at",
    )
    signals: Signals
    """There from `install` on."""

    def __init__(self, shared: Shared, link_id: int, timeout: float | None, now: float) -> None:
        self.id = link_id
        self.context: Any = None
        """The owner's."""
        self.remote_key = b""
        self.path: Path | None = None
        """The path in use."""
        self.heard = self.heard_directly = False
        self.is_open = False
        """Whether records are passed to the owner."""
        self.is_closed = False
        self.delivered_all = False
        """Whether our `close` was acknowledged, with all before it."""
        self.receive_budget = limits.PEER_BUDGET
        """How much half-received reliable data the peer may make this link hold."""

        self.shared = shared
        acks = Acks()
        self.sender = TappedSender(self, acks, shared.tap) if shared.tap else Sender(shared, acks)
        self.receiver = Receiver(shared, acks, self.sender)
        self.lifecycle = Lifecycle(self)
        self.liveness = Liveness(self, timeout, now)
        self.paths = Paths(self)
        self.is_keyed = False
        """Whether the peer is known to be able to read our packets."""
        self.wake_at = inf
        """When the endpoint's timer for this link is set for."""
        self._timers_at = -inf
        self._aside: Outgoing = []
        self._parts = Parts()
        shared.links[link_id] = self

    # What the owner reads.

    @property
    def rtt(self) -> float | None:
        """The smoothed round-trip time, less the time for which the peer held each packet."""
        round_trip = self.sender.flight.round_trip
        return round_trip.smoothed if round_trip.measured else None

    @property
    def loss(self) -> float:
        """The share of our recent packets that were lost."""
        return self.sender.flight.loss.rate

    @property
    def rate(self) -> float:
        """An estimate of the bytes a second that the path carries."""
        rate, line = self.sender.flight.congestion.rate, self.sender.pacer.line
        return rate if rate < line else line

    @property
    def queued(self) -> int:
        """Reliable bytes held for sending. A large record counts until all of it has arrived."""
        return self.sender.channels.queued

    @property
    def buffered(self) -> int:
        """Reliable bytes received and not yet delivered."""
        return self.receiver.buffered

    @property
    def paused(self) -> bool:
        """Whether the peer has said that it is stalled or frozen."""
        return self.liveness.is_held

    @property
    def timeout(self) -> float | None:
        """The silence that the owner is told of. With None there are no keep-alives either."""
        return self.liveness.timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        self.liveness.set_timeout(seconds)

    def silence(self, now: float) -> float:
        """Return the seconds since the peer was heard, less our stalls and its pauses."""
        return 0.0 if self.paused else max(0.0, now - self.liveness.heard_at)

    def unsent(self, channel: int) -> int:
        """Return the bytes of a channel that have never been transmitted."""
        stream = self.sender.channels.streams.get(channel)
        return stream.end - stream.sent if stream else 0

    def unacked(self, channel: int) -> int:
        """Return the bytes of a channel from the first that the peer may lack."""
        stream = self.sender.channels.streams.get(channel)
        return stream.end - stream.base if stream else 0

    def checkpoint(self) -> Checkpoint:
        """Return a mark of all that has been queued so far, for `has_delivered`."""
        streams = self.sender.channels.streams.values()
        return {stream.channel: stream.end for stream in streams if stream.base < stream.end}

    def has_delivered(self, checkpoint: Checkpoint) -> bool:
        """Return whether the peer has all that was queued before the checkpoint."""
        streams = self.sender.channels.streams
        return self.delivered_all or all(
            channel in streams and streams[channel].base >= end
            for channel, end in checkpoint.items()
        )

    # What the owner does. None of it has any effect on a link that is closing or closed.

    def send(self, channel: int, kind: int, payload: bytes) -> None:
        """Queue a reliable record."""
        if not self.receiver.discarding:
            self.sender.channels.write(channel, kind, payload)
            self.shared.awake[self] = None

    def send_unreliable(self, kind: int, payload: bytes) -> None:
        """Queue a record that is sent once, or dropped if it has to wait too long."""
        if not self.receiver.discarding:
            self.sender.unreliable.add(kind, payload)
            self.shared.awake[self] = None

    def ping(self) -> None:
        """Ask for an ack at once."""
        if not self.is_closed:
            self.sender.ping_wanted = True
            self.shared.awake[self] = None

    def set_paths(self, direct: Sequence[Path], relay: Path | None) -> None:
        """Offer direct paths to try, and a forwarded one to use while none of them works."""
        self.paths.offer(direct, relay)

    def watch_afresh(self, timeout: float) -> None:
        """Set the time-out, and hold no silence so far against the peer."""
        self.liveness.set_timeout(timeout, afresh=True)

    def hold(self, seconds: float, now: float) -> None:
        """Expect nothing of the peer for a while, or until it is next heard."""
        self.liveness.hold(now + seconds, resumes_with=0)

    def close(self, reason: Reason, detail: str, *, linger: float, drain: bool = True) -> None:
        """Deliver what was sent, then the reason. Give up after `linger` with no progress."""
        self.lifecycle.close(reason, detail, linger, drain=drain)

    def abort(self) -> None:
        """Forget the link at once."""
        self.lifecycle.forget()

    # What the endpoint and the link's parts do.

    def install(self, keyring: Keyring, round_trip: float) -> None:
        """Take the keys, and a first guess at the round-trip time."""
        self.remote_key = keyring.remote_static
        self.signals = Signals(self, keyring)
        self.paths.round_trip_guess = round_trip
        self.use_keys()

    def use_keys(self) -> None:
        """Start on the keyring's current secrets."""
        keyring = self.signals.keyring
        sending, receiving = keyring.packet_secrets()
        self.sender.sealer.install(keyring.remote_id, sending)
        tap = self.shared.tap
        opener = TappedOpener(receiving, self, tap) if tap else Opener(receiving)
        self.receiver.opener = opener if keyring.is_confirmed else None
        self.is_keyed = keyring.is_confirmed and self.lifecycle.state is not State.OPENING

    def send_aside(self, path: Path, datagram: bytes) -> None:
        """Send a datagram by any path, unpaced."""
        self._aside.append((path, [datagram]))
        self.shared.awake[self] = None

    def review(self) -> None:
        """Have the next `transmit` look at every timer."""
        self._timers_at = -inf
        self.shared.awake[self] = None

    def receive(self, path: Path, datagrams: list[bytes], now: float) -> bool:
        """Take packets numbered in a row. Return False, and do nothing, unless all are good."""
        receiver, liveness = self.receiver, self.liveness
        try:
            found = receiver.receive(datagrams, now)
            if found is None:
                return False
            liveness.heard_at = now
            if liveness.in_doubt or path != self.path:
                self._take_news(path, found, now)
            for channel, records in found:
                if 0 <= channel < FAREWELL and self.is_open:
                    self.shared.owner.link_records(self, channel, records, now)
                else:
                    self._take_other(path, channel, records, now)
            if receiver.buffered and receiver.buffered > self.receive_budget * _BUDGET_SLACK:
                raise ProtocolError("too much is half received")
            if receiver.reassembly.partial:
                receiver.reassembly.trim(self.receive_budget)
        except ProtocolError as error:
            self.lifecycle.reject(str(error), now)
        sender, wake_at = self.sender, self.wake_at
        if self.lifecycle.is_ending:
            self.lifecycle.advance(now)
        elif (
            sender.has_work or receiver.acks.due_at < wake_at or sender.flight.overdue_at < wake_at
        ):
            self.shared.awake[self] = None
        return True

    def receive_parts(self, path: Path, parts: list[bytes], now: float) -> None:
        """Take parts of one long packet. They prove nothing yet, so no stranger's are kept."""
        if path != self.path and path not in self.paths.possible():
            self.shared.stats.drop("stray part")
        elif (packet := self._parts.add(parts)) and len(packet) > PACKET_OVERHEAD:
            self.receive(path, [packet], now)

    def transmit(self, out: Outgoing, now: float) -> float:
        """Run the timers that are due, add what may be sent, and return when to come back."""
        sender, flight = self.sender, self.sender.flight
        if now >= self._timers_at or now >= flight.overdue_at:
            self._run_timers(now)
        if self._aside:
            out += self._aside
            self._aside = []
        path = self.path
        if path is None or not self.is_keyed:
            wake_at = sender.stand_by(inf, now)
        elif self.paths.may_be_busy and (free := self.shared.owner.path_busy_until(path)) > now:
            wake_at = sender.stand_by(free, now)
        else:
            if datagrams := sender.transmit(now):
                out.append((path, datagrams))
            wake_at = sender.wake_at
        if flight.overdue_at < wake_at:
            wake_at = flight.overdue_at
        return wake_at if wake_at < self._timers_at else self._timers_at

    def _take_news(self, path: Path, found: list[tuple[int, list[Record]]], now: float) -> None:
        self.heard = True
        self.heard_directly |= path[0] != RELAY
        if self.lifecycle.state is State.OPENING:
            self.lifecycle.open_after_handshake(now)
        if self.receiver.was_newest:
            self.paths.on_packet(path, is_probe=bool(found) and found[0][0] == PATH_FRAMES)
        self.liveness.on_packet(now)

    def _take_other(self, path: Path, channel: int, records: list[Record], now: float) -> None:
        if channel == UNRELIABLE_RECORDS:
            if self.is_open:
                self.shared.owner.link_unreliable(self, records, now)
        elif channel == PATH_FRAMES:
            self.paths.on_frame(path, *records[0])
        elif channel == FAREWELL:
            self.lifecycle.on_farewell(records[0][1])

    def _run_timers(self, now: float) -> None:
        self.lifecycle.run(now)
        if self.lifecycle.is_active:
            self.signals.run(now)
            self.paths.run(now)
            self.liveness.run(now)
            self.receiver.reassembly.expire(now)
        self._timers_at, self.sender.flight.overdue_at = self.lifecycle.ends_at, inf
        if self.lifecycle.is_active:
            times = self.signals.due_at, self.paths.deadline(), self.liveness.deadline(now)
            self._timers_at = min(self._timers_at, *times)
