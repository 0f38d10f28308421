"""One encrypted connection to another endpoint: its states, its timers, and its public face."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link.acks import Acks
from anetpy.link.closing import Farewell
from anetpy.link.crypto import KEY, KeyPair, Opener
from anetpy.link.frozen import FrozenLink, thaw_path
from anetpy.link.keyring import Keyring
from anetpy.link.liveness import Liveness
from anetpy.link.owner import RELAY, Checkpoint, Outgoing, Path, Record, Shared
from anetpy.link.paths import Paths
from anetpy.link.receiver import PATH_FRAMES, UNRELIABLE_RECORDS, Receiver
from anetpy.link.sender import Sender
from anetpy.link.signals import STALL_SECONDS, Signals
from anetpy.link.streams import ReceiveStream, SendStream
from anetpy.link.wire import CHALLENGE, FAREWELL, RESPONSE, ProtocolError

_QUIET_SECONDS = 1.0
_REMEMBER_SECONDS = 10.0
_RESET_SECONDS = 0.5
_NUMBERING_AT_RISK = 1 << 14
_BUDGET_SLACK = 1.25


class State(Enum):
    """A link only ever moves down this list."""

    OPENING = auto()
    OPEN = auto()
    CLOSING = auto()
    CLOSED = auto()
    """Over, but still acknowledging, in case the peer missed the last ack."""
    FORGOTTEN = auto()


class Link:
    """Reliable channels and unreliable records, to and from one peer."""

    def __init__(self, shared: Shared, link_id: int, timeout: float | None, now: float) -> None:
        self.id = link_id
        self.context: Any = None
        """The owner's."""
        self.remote_key = b""
        self.path: Path | None = None
        self.heard = self.heard_directly = False
        self.is_closed = self.delivered_all = False
        self.receive_budget = limits.PEER_BUDGET
        """How much half-received reliable data the peer may make this link hold."""
        self.state = State.OPENING
        self.wake_at = math.inf
        """When the endpoint's timer for this link is set for."""

        self._shared = shared
        self._acks = Acks()
        self._sender = Sender(shared, self._acks)
        self._flight = self._sender.flight
        self._receiver = Receiver(shared, self._acks, self._sender)
        self._paths = Paths(shared.entropy)
        self._liveness = Liveness(timeout, now)
        self._signals: Signals | None = None
        self._side_datagrams: Outgoing = []
        self._farewell: Farewell | None = None
        self._ready = False
        self._is_line = False
        self._quiet = False
        self._first_round_trip = 0.0
        self._timers_at = -math.inf
        self._fell_back_at = -math.inf
        self._reset_at = math.inf
        self._resets = 0
        self._linger = self._ends_at = math.inf
        self._closing_progress = -2
        shared.links[link_id] = self

    # What the owner reads.

    @property
    def rtt(self) -> float | None:
        """The smoothed round-trip time, less the time for which the peer held each packet."""
        return self._flight.round_trip.smoothed if self._flight.round_trip.measured else None

    @property
    def loss(self) -> float:
        """The share of our recent packets that were lost."""
        return self._flight.loss.rate

    @property
    def rate(self) -> float:
        """An estimate of the bytes a second that the path carries."""
        return min(self._flight.congestion.rate, self._sender.pacer.line)

    @property
    def queued(self) -> int:
        """Reliable bytes held for sending. A large record counts until all of it has arrived."""
        return self._sender.queued

    @property
    def buffered(self) -> int:
        """Reliable bytes received and not yet delivered."""
        return self._receiver.buffered

    @property
    def paused(self) -> bool:
        """Whether the peer has said that it is stalled or frozen."""
        return bool(self._liveness.held_until)

    @property
    def timeout(self) -> float | None:
        """The silence that the owner is told of. With None there are no keep-alives either."""
        return self._liveness.timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        if self._liveness.timeout is None and seconds is not None:
            self._liveness.heard_at = math.inf
            self._liveness.timed_out = False
        self._liveness.timeout = seconds
        self._review()

    def silence(self, now: float) -> float:
        """Return the seconds since the peer was heard, less our stalls and its pauses."""
        return self._liveness.silence(now)

    def unsent(self, channel: int) -> int:
        """Return the bytes of a channel that have never been transmitted."""
        stream = self._sender.streams.get(channel)
        return stream.end - stream.sent if stream else 0

    def unacked(self, channel: int) -> int:
        """Return the bytes of a channel from the first that the peer may lack."""
        stream = self._sender.streams.get(channel)
        return stream.end - stream.base if stream else 0

    def checkpoint(self) -> Checkpoint:
        """Return a mark of all that has been queued so far, for `has_delivered`."""
        streams = self._sender.streams.values()
        return {stream.channel: stream.end for stream in streams if stream.base < stream.end}

    def has_delivered(self, checkpoint: Checkpoint) -> bool:
        """Return whether the peer has all that was queued before the checkpoint."""
        streams = self._sender.streams
        return self.delivered_all or all(
            channel in streams and streams[channel].base >= end
            for channel, end in checkpoint.items()
        )

    # What the owner does.

    def send(self, channel: int, kind: int, payload: bytes) -> None:
        """Queue a reliable record."""
        if not self._receiver.discarding:
            self._sender.write(channel, kind, payload)
            self._shared.awake[self] = None

    def send_unreliable(self, kind: int, payload: bytes) -> None:
        """Queue a record that is sent once, or dropped if it has to wait too long."""
        if not self._receiver.discarding:
            self._sender.unreliable.add(kind, payload)
            self._shared.awake[self] = None

    def ping(self) -> None:
        """Ask for an ack at once."""
        if not self.is_closed:
            self._sender.ping_wanted = True
            self._shared.awake[self] = None

    def set_paths(self, direct: Sequence[Path], relay: Path | None) -> None:
        """Offer direct paths to try, and a forwarded one to use while none of them works."""
        self._paths.offer(direct, relay)
        self._follow_paths()

    def hold(self, seconds: float, now: float) -> None:
        """Expect nothing of the peer for a while, as when the machine that forwards is stalled."""
        self._liveness.held_until = now + seconds
        self._liveness.resumes_with = math.inf
        self._review()

    def close(self, reason: Reason, detail: str, *, linger: float, drain: bool = True) -> None:
        """Deliver what was sent, then the reason. Give up after `linger` with no progress."""
        if self.state is State.OPENING:
            self.abort()
        elif self.state is State.OPEN:
            if not drain:
                self._sender.discard()
            self.send(FAREWELL, 0, Farewell(reason, detail, self.checkpoint()).encode())
            self._receiver.discard()
            self._sender.ping_wanted = True
            self.state, self._linger = State.CLOSING, linger
            self._review()

    def abort(self) -> None:
        """Forget the link at once."""
        self._end(State.FORGOTTEN)

    # What the endpoint and the handshakes do.

    def install(self, keyring: Keyring, round_trip: float) -> None:
        """Take the keys, and a first guess at the round-trip time."""
        self.remote_key = keyring.remote_static
        self._signals = Signals(self, keyring)
        self._first_round_trip = round_trip
        self._use_keys(keyring)

    def expect_answer(self, path: Path) -> None:
        """Prepare for the first packet from the host that is being joined."""
        self._liveness.eager = True
        self._paths.adopt(path)
        self._follow_paths()

    def open(self, path: Path | None, now: float) -> None:
        """Start work: after a handshake on `path`, or with None as one of a pair."""
        self.state = State.OPEN
        self._liveness.heard_at = now
        if path is not None:
            self.heard = self.heard_directly = True
            self._paths.adopt(path)
            self.ping()
        self.path = None
        self._follow_paths()
        if path is not None:
            self._shared.owner.link_opened(self, now)

    def fail(self, reason: Reason, detail: str, now: float) -> None:
        """End the link, and tell the owner unless it has closed the link itself."""
        tell = self.state in (State.OPENING, State.OPEN)
        self.abort()
        if tell:
            self._shared.owner.link_closed(self, reason, detail, now)

    def reject(self, problem: str, now: float) -> None:
        """End the link over something that the peer did, and tell both sides."""
        if self.state is State.OPEN:
            self.close(Reason.PROTOCOL_ERROR, problem, linger=_QUIET_SECONDS, drain=False)
            self.is_closed = True
            del self._shared.links[self.id]
            self._shared.owner.link_closed(self, Reason.PROTOCOL_ERROR, problem, now)
        else:
            self.fail(Reason.PROTOCOL_ERROR, problem, now)

    def receive(self, path: Path, datagrams: list[bytes], now: float) -> bool:
        """Take packets numbered in a row. Return False, and do nothing, unless all are good."""
        largest = self._acks.largest
        try:
            found = self._receiver.receive(datagrams, now)
            if found is None:
                return False
            self._shared.awake[self] = None
            liveness = self._liveness
            liveness.heard_at = now
            if path != self.path or liveness.held_until or self._is_unsettled:
                self._on_news(path, self._acks.largest > largest, found, now)
            for channel, records in found:
                self._deliver(path, channel, records, now)
            if self._receiver.buffered > self.receive_budget * _BUDGET_SLACK:
                raise ProtocolError("too much is half received")
        except ProtocolError as error:
            self.reject(str(error), now)
        if self._farewell is not None or self.state is State.CLOSING:
            self._advance_closing(now)
        return True

    def receive_signal(self, path: Path, signal: bytes, now: float) -> None:
        """Take a datagram that starts with SIGNAL."""
        answer = self._signals.receive(path, signal, now) if self._signals else None
        if answer is None:
            self._shared.stats.drop("bad signal")
        elif answer:
            self._send_aside(path, answer)

    def receive_reset(self, path: Path, header: bytes, now: float) -> None:
        """Take a claim that whoever is at `path` does not know the packet with this header."""
        age = self._sender.sealer.number - 1 - int.from_bytes(header[3:]) & 0xFFFF
        if (
            path != self.path
            or not self._flight.sent
            or age >= min(self._sender.sealer.number, 8192)
        ):
            return
        if not self._resets:
            self._reset_at = now + _RESET_SECONDS + 2 * self._flight.round_trip.patience
            self.ping()
        self._resets += 1
        self._review()

    def on_hold(self, seconds: float, next_packet: int, now: float) -> None:
        """The peer asks us to wait, or with zero seconds to carry on."""
        self._liveness.heard_at, self._liveness.timed_out = now, False
        if next_packet - self._acks.largest > _NUMBERING_AT_RISK:
            self._acks.skip_to(next_packet)
        if seconds:
            self.hold(seconds, now)
            if seconds <= STALL_SECONDS:
                self._liveness.resumes_with = next_packet
        elif self.paused:
            self._resume(now)

    def on_new_keys(self, path: Path, now: float) -> None:
        """Either end's key has changed, so nothing in flight can be read."""
        assert self._signals is not None
        self._use_keys(self._signals.keyring)
        self._sender.resend_all()
        self._resume(now)
        self._liveness.timed_out = False
        if path[0] != RELAY and path != self._paths.direct:
            self._paths.sighted(path)
        self._follow_paths()
        self.ping()

    def excuse(self, seconds: float, now: float) -> None:
        """Don't count time in which this machine did not run."""
        liveness, flight = self._liveness, self._flight
        liveness.heard_at = min(now, liveness.heard_at + seconds)
        if liveness.held_until:
            liveness.held_until += seconds
        if flight.bytes:
            flight.progress_at = min(now, flight.progress_at + seconds)
        flight.sent_at = flight.untimed_until = now
        self._acks.forget_hold()
        self._ends_at += seconds
        self._reset_at += seconds
        self._review()

    def heartbeat(self) -> Outgoing:
        """Return a signal that says that the game is stalled."""
        if self._signals is None or self.path is None or self.state is State.OPENING:
            return []
        return [(self.path, [self._signals.hold(STALL_SECONDS, self._sender.sealer.number)])]

    def request_hold(self, seconds: int) -> None:
        """Keep asking the peer to wait, or with zero to stop waiting, until it answers."""
        if self._signals is not None and self.state is State.OPEN:
            self._signals.request_hold(seconds, self._sender.sealer.number)
            self._review()

    @property
    def hold_is_settled(self) -> bool:
        """Whether the peer has answered `request_hold`, or cannot be expected to."""
        unreachable = self.paused or self._liveness.timed_out or self.path is None
        return self._signals is None or self._signals.is_answered or unreachable or not self.heard

    @property
    def remote_id(self) -> int | None:
        """The id on the packets that we send."""
        return self._signals.keyring.remote_id if self._signals else None

    def transmit(self, out: Outgoing, now: float) -> float:
        """Run the timers that are due, add what may be sent, and return when to come back."""
        if now >= self._timers_at:
            self._run_timers(now)
        if self._side_datagrams:
            out += self._side_datagrams
            self._side_datagrams = []
        sender, path = self._sender, self.path
        if not self._ready or path is None:
            sender.expire(now)
            return self._timers_at
        if self._is_line and (free_at := self._shared.owner.path_busy_until(path)) > now:
            sender.expire(now)
            return min(free_at, self._timers_at)
        if datagrams := sender.transmit(now):
            out.append((path, datagrams))
        flight = self._flight
        if flight.bytes and not self._liveness.held_until:
            overdue_at = min(flight.lost_at, flight.progress_at + flight.round_trip.patience)
            if overdue_at < self._timers_at:
                self._timers_at = overdue_at if overdue_at > now else self._next_timer()
        return min(self._timers_at, sender.wake_at, self._acks.due_at)

    def freeze(self, now: float) -> FrozenLink:
        """Return an open link as plain data."""
        assert self._signals is not None
        paths, held_until = self._paths, self._liveness.held_until
        return FrozenLink(
            id=self.id,
            keyring=self._signals.keyring.freeze(),
            next_packet=self._sender.sealer.number,
            largest_received=self._acks.largest,
            holds_sent=self._signals.sent,
            holds_heard=self._signals.heard,
            sending={number: each.freeze() for number, each in self._sender.streams.items()},
            receiving={number: each.freeze() for number, each in self._receiver.streams.items()},
            farewell=self._farewell.encode() if self._farewell else b"",
            direct=paths.direct,
            proven=paths.proven,
            relay=paths.relay,
            offered=list(paths.offered),
            timeout=self.timeout,
            held_for=max(0.0, held_until - now) if held_until else 0.0,
            eager=self._liveness.eager,
            heard=self.heard,
            heard_directly=self.heard_directly,
            receive_budget=self.receive_budget,
            round_trip=self._flight.round_trip.smoothed,
        )

    @classmethod
    def thaw(cls, shared: Shared, frozen: FrozenLink, now: float) -> Link:
        """Restore a link. It sends nothing until the peer has accepted its new key."""
        link = cls(shared, frozen.id, frozen.timeout, now)
        link.install(Keyring.thaw(frozen.keyring, KeyPair(shared.entropy(KEY))), frozen.round_trip)
        assert link._signals is not None
        link._signals.sent, link._signals.heard = frozen.holds_sent, frozen.holds_heard
        link._sender.sealer.number = frozen.next_packet
        link._acks.largest = frozen.largest_received
        for channel, sending in frozen.sending.items():
            link._sender.streams[channel] = stream = SendStream.thaw(channel, sending)
            link._sender.schedule(stream)
            link._sender.queued += stream.end - stream.base
        for channel, receiving in frozen.receiving.items():
            link._receiver.streams[channel] = ReceiveStream.thaw(receiving)
        link._receiver.buffered = sum(each.buffered for each in link._receiver.streams.values())
        shared.queued += link.queued
        shared.buffered += link.buffered
        link._farewell = Farewell.decode(frozen.farewell) if frozen.farewell else None
        link._paths.direct = frozen.direct and thaw_path(frozen.direct)
        link._paths.proven = frozen.proven and thaw_path(frozen.proven)
        link._paths.offer(
            [thaw_path(path) for path in frozen.offered], frozen.relay and thaw_path(frozen.relay)
        )
        link._liveness.eager = frozen.eager
        link.heard, link.heard_directly = frozen.heard, frozen.heard_directly
        link.receive_budget = frozen.receive_budget
        link.state = State.OPEN
        link.path = link._paths.current
        link._needs_path = True
        if frozen.held_for:
            link.hold(frozen.held_for, now)
        link._review()
        return link

    # Inside.

    _needs_path = False

    @property
    def _is_unsettled(self) -> bool:
        return (
            self._quiet or self._liveness.timed_out or not self.heard_directly or self._resets > 0
        )

    def _review(self) -> None:
        """Have the next `transmit` look at every timer."""
        self._timers_at = -math.inf
        self._shared.awake[self] = None

    def _use_keys(self, keyring: Keyring) -> None:
        sending, receiving = keyring.packet_secrets()
        self._sender.sealer.install(keyring.remote_id, sending)
        self._receiver.opener = Opener(receiving) if keyring.is_confirmed else None

    def _follow_paths(self) -> None:
        old, new = self.path, self._paths.current
        self.path = new
        if new is not None and (old is None or old[0] != new[0] or self._needs_path):
            self._needs_path = False
            capabilities = self._shared.owner.path_capabilities(new)
            self._is_line = bool(capabilities.bytes_per_second) or not capabilities.mesh
            self._sender.use_path(capabilities, self.rtt or self._first_round_trip)
        if new != old and self._flight.bytes:
            self._flight.untimed_until = self._flight.sent_at
            self._flight.probes = 0
            self.ping()
        self._ready = self._receiver.opener is not None and self.state is not State.OPENING
        self._review()

    def _send_aside(self, path: Path, datagram: bytes) -> None:
        self._side_datagrams.append((path, [datagram]))
        self._shared.awake[self] = None

    def _on_news(
        self, path: Path, newest: bool, found: list[tuple[int, list[Record]]], now: float
    ) -> None:
        liveness = self._liveness
        if self.state is State.OPENING:
            self.open(self.path, now)
        self.heard = True
        if liveness.timed_out or self._resets:
            liveness.timed_out, self._resets, self._reset_at = False, 0, math.inf
            self._review()
        if liveness.held_until and self._acks.largest >= liveness.resumes_with:
            self._resume(now)
        if path[0] != RELAY:
            self.heard_directly = True
            is_probe = bool(found) and found[0][0] == PATH_FRAMES and self._paths.direct is not None
            if newest and path != self._paths.direct and not is_probe:
                self._paths.sighted(path)
                self._timers_at = min(self._timers_at, self._paths.due_at)
        elif path != self.path and self._acks.due_at < math.inf and not self._flight.bytes:
            self.ping()  # The peer gave up on the direct path; see whether we should too.
        if self._quiet and self.state is State.OPEN:
            if self._flight.probes == 0:
                self._quiet = False
                self._review()
                self._shared.owner.link_quiet(self, False, now)
            elif self._flight.probes > 2:
                self._flight.probes = 2
                self._review()

    def _resume(self, now: float) -> None:
        self._liveness.held_until, self._liveness.heard_at = 0.0, now
        self._flight.untimed_until = self._flight.sent_at = now
        if self._flight.bytes:
            self._flight.progress_at = now
        self._review()

    def _deliver(self, path: Path, channel: int, records: list[Record], now: float) -> None:
        if channel == PATH_FRAMES:
            self._on_path_frames(path, records)
        elif channel == FAREWELL:
            self._farewell = Farewell.decode(records[0][1])
        elif self.state is not State.OPEN:
            return
        elif channel == UNRELIABLE_RECORDS:
            self._shared.owner.link_unreliable(self, records, now)
        else:
            self._shared.owner.link_records(self, channel, records, now)

    def _on_path_frames(self, path: Path, frames: list[Record]) -> None:
        code, token = frames[0]
        if code == CHALLENGE:
            self._send_aside(path, self._sender.seal_alone(RESPONSE.to_bytes() + token))
        else:
            self._paths.answered(token)
            self._follow_paths()

    def _advance_closing(self, now: float) -> None:
        self._acks.hurry(now)
        farewell = self._farewell
        if self.state is State.CLOSING:
            if not self.checkpoint():
                self.delivered_all = True
                self._end(State.CLOSED, now)
            elif farewell is not None:  # The peer is leaving too, and may not stay to answer.
                self._linger = min(self._linger, 4 * self._flight.round_trip.patience)
            self._review()
        elif self.state is State.OPEN and farewell is not None:
            streams = self._receiver.streams
            if all(c in streams and streams[c].position >= end for c, end in farewell.ends.items()):
                self._end(State.CLOSED, now)
                self._shared.owner.link_closed(self, farewell.reason, farewell.detail, now)

    def _end(self, state: State, now: float = 0.0) -> None:
        if self.state is State.FORGOTTEN:
            return
        if not self.is_closed:
            self.is_closed = True
            del self._shared.links[self.id]
        self.state = state
        self._sender.discard()
        self._sender.ping_wanted = False
        self._receiver.discard()
        self._ends_at = now + _REMEMBER_SECONDS
        self._ready &= state is State.CLOSED
        self._review()

    def _run_timers(self, now: float) -> None:
        liveness = self._liveness
        liveness.heard_at = min(liveness.heard_at, now)
        if self._needs_path:
            self._follow_paths()
        if liveness.held_until and now >= liveness.held_until:
            self._resume(now)
        if self.state is State.CLOSING and self._flight.largest_acked != self._closing_progress:
            self._closing_progress = self._flight.largest_acked
            self._ends_at = now + self._linger
        if now >= self._ends_at:
            self.abort()
        if self.state in (State.OPEN, State.CLOSING):
            self._repeat_requests(now)
            if not liveness.held_until:
                self._recover(now)
                self._judge_peer(now)
        self._timers_at = self._next_timer()

    def _repeat_requests(self, now: float) -> None:
        signals, paths = self._signals, self._paths
        if signals is not None and now >= signals.due_at:
            targets = dict.fromkeys(
                [self.path, paths.relay, *(() if self._ready else paths.untried())]
            )
            for signal in signals.repeat(self._flight.round_trip.smoothed, now):
                for path in filter(None, targets):
                    self._send_aside(path, signal)
        if self._ready and now >= paths.due_at:
            for path, token in paths.challenges(now):
                self._send_aside(path, self._sender.seal_alone(CHALLENGE.to_bytes() + token))

    def _recover(self, now: float) -> None:
        flight, sender = self._flight, self._sender
        if now >= flight.lost_at:
            flight.detect_losses(now)
        if now >= self._fall_back_at():
            self._fell_back_at = now
            self._paths.went_silent()
            self._follow_paths()
        if now >= self._probe_at() and self.path is not None and self._signals is not None:
            self._send_aside(self.path, sender.probe(now))
            if (
                flight.probes > 2
                and sender.sealer.number - flight.largest_acked > _NUMBERING_AT_RISK
            ):
                self._send_aside(self.path, self._signals.hold(0, sender.sealer.number))
        if now >= sender.sizer.retry_at:
            sender.sizer.retry()
        self._receiver.reassembly.expire(now)

    def _judge_peer(self, now: float) -> None:
        if now >= self._reset_at:
            self._reset_at = math.inf
            if self._resets > 1:
                self.fail(Reason.RESTARTED, "the other machine has restarted", now)
            self._resets = 0
        if now >= self._keep_alive_at():
            self._sender.ping_wanted = True
        if self.state is State.OPEN and now >= self._quiet_at():
            self._quiet = True
            self._shared.owner.link_quiet(self, True, now)
        if self.state is State.OPEN and now >= self._liveness.time_out_at():
            self._liveness.timed_out = True
            self._shared.owner.link_timed_out(self, now)

    def _patience(self) -> float:
        return self._flight.round_trip.patience + self._line_time()

    def _line_time(self) -> float:
        return 3 * self._sender.sizer.size / self._sender.pacer.line

    def _probe_at(self) -> float:
        if self.path is None:
            return math.inf
        longest = 4.0 if self.timeout is None and self.state is State.OPEN else 0.5
        return self._flight.probe_at(self._line_time(), longest)

    def _quiet_at(self) -> float:
        if self._quiet:
            return math.inf
        return self._flight.progress_at + max(_QUIET_SECONDS, 3 * self._patience())

    def _fall_back_at(self) -> float:
        since = self._flight.progress_at
        if since <= self._fell_back_at:
            return math.inf
        return since + max(_QUIET_SECONDS / 2, 2.5 * self._patience())

    def _keep_alive_at(self) -> float:
        if self._flight.bytes or self._sender.ping_wanted:
            return math.inf
        return self._liveness.keep_alive_at()

    def _next_timer(self) -> float:
        if self.state not in (State.OPEN, State.CLOSING):
            return self._ends_at if self.state is State.CLOSED else math.inf
        times = [self._ends_at, self._signals.due_at if self._signals else math.inf]
        if self._ready:
            times.append(self._paths.due_at)
        if self._liveness.held_until:
            return min(*times, self._liveness.held_until)
        times += self._flight.lost_at, self._fall_back_at(), self._probe_at(), self._reset_at
        times += self._sender.sizer.retry_at, self._keep_alive_at()
        if self.state is State.OPEN:
            times += self._quiet_at(), self._liveness.time_out_at()
        return min(times)
