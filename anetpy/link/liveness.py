"""Whether the peer is there: probes, keep-alives, quiet, time-outs, resets, and excuses."""

from math import inf
from typing import TYPE_CHECKING

from anetpy.errors import Reason
from anetpy.link.owner import RELAY, Path

if TYPE_CHECKING:
    from anetpy.link.link import Link

_QUIET_SECONDS = 1.0
_EAGER_KEEP_ALIVE = 2.0
_EAGER_PROBES = 4
_PROBE_SECONDS = 0.5
_UNWATCHED_PROBE_SECONDS = 4.0
_PROBE_DEFERRAL = 0.05
_RESET_SECONDS = 0.5
_RESET_REACH = 8192
_AUDIT_SECONDS = 10.0
_FRUITLESS_AUDITS = 3


class Liveness:
    """Judges one link's peer."""

    __slots__ = (
        "_audit_at",
        "_delivered",
        "_fruitless",
        "_link",
        "_probed_at",
        "_quiet",
        "_reset_at",
        "_resets",
        "_resumes_with",
        "eager",
        "heard_at",
        "held_until",
        "in_doubt",
        "timed_out",
        "timeout",
    )

    def __init__(self, link: Link, timeout: float | None, now: float) -> None:
        self._link = link
        self.timeout = timeout
        self.heard_at = now
        self.in_doubt = True
        """Whether the next packet could be news, so that `on_packet` must be called."""
        self.timed_out = self._quiet = False
        self.eager = False
        """A guest asks more often, so that it soon learns of a restarted host."""
        self.held_until = -inf
        self._resumes_with = inf
        self._reset_at = inf
        self._resets = 0
        self._audit_at = self._probed_at = now
        self._delivered = self._fruitless = 0

    @property
    def is_held(self) -> bool:
        """Whether nothing is expected of the peer for now."""
        return self.held_until > -inf

    @property
    def is_frozen(self) -> bool:
        """Whether the peer has said that it is freezing, so that nothing reaches it."""
        return self.is_held and self._resumes_with == inf

    def patience(self) -> float:
        """Return how long an ack may take, with time for datagrams to cross a slow line."""
        sender = self._link.sender
        return sender.flight.round_trip.patience + 3 * sender.sizer.size / sender.pacer.line

    def set_timeout(self, seconds: float | None, *, afresh: bool = False) -> None:
        """Change the time-out. One that is new counts from the next `run`."""
        if afresh or (self.timeout is None and seconds is not None):
            self.heard_at, self.timed_out = inf, False
        self.timeout = seconds
        self._link.review()

    def hold(self, until: float, resumes_with: float = inf) -> None:
        """Expect nothing until a time, or until the packet with some number comes."""
        self.held_until, self._resumes_with = until, resumes_with
        self.timed_out, self.in_doubt = False, True
        self._resets, self._reset_at, self._fruitless = 0, inf, 0
        self._link.review()

    def resume(self, now: float) -> None:
        """Start expecting things of the peer afresh."""
        self.held_until, self.heard_at, self.timed_out = -inf, now, False
        self._link.sender.flight.excuse(inf, now)
        self._link.review()

    def excuse(self, seconds: float, now: float) -> None:
        """Don't count time in which this machine did not run."""
        link = self._link
        self.heard_at = min(now, self.heard_at + seconds)
        self.held_until += seconds
        self._reset_at += seconds
        self._audit_at += seconds
        link.lifecycle.excuse(seconds)
        link.sender.flight.excuse(seconds, now)
        link.receiver.acks.excuse(now)
        link.review()

    def on_packet(self, now: float) -> None:
        """A genuine packet has come."""
        link, flight = self._link, self._link.sender.flight
        if self.timed_out or self._resets:
            self.timed_out, self._resets, self._reset_at = False, 0, inf
            link.review()
        if self.is_held and link.receiver.acks.largest >= self._resumes_with:
            self.resume(now)
        if self._quiet and flight.progress_at >= now and link.is_open:
            self._quiet = False
            link.review()
            link.shared.owner.link_quiet(link, False, now)
        elif flight.probes > _EAGER_PROBES:
            flight.probes -= 2 * ((flight.probes - _EAGER_PROBES + 1) // 2)
            link.review()
        self.in_doubt = self._quiet or self.is_held

    def on_reset(self, path: Path, low_bits: int, now: float) -> None:
        """Somebody claims that the packet with this number went to no link. Anybody could."""
        link, sender = self._link, self._link.sender
        age = sender.sealer.number - 1 - low_bits & 0xFFFF
        # While a peer is frozen, another program may have its port.
        if path == link.path and sender.flight.sent and age < _RESET_REACH and not self.is_held:
            if not self._resets:
                self._reset_at = now + _RESET_SECONDS + 2 * self.patience()
                link.ping()
            self._resets += 1
            self.in_doubt = True
            link.review()

    def run(self, now: float) -> None:
        """Act on the timers that are due."""
        self.heard_at = min(self.heard_at, now)
        if self.is_held:
            if now < self.held_until:
                return
            self.resume(now)
        self._recover(now)
        self._judge(now)

    def deadline(self, now: float) -> float:
        """Return when `run` is next due. The flight watches for the first ack to be overdue."""
        if self.is_held:
            return self.held_until
        sender = self._link.sender
        times = [self._reset_at, self._time_out_at(), sender.sizer.retry_at]
        idle = self._keep_alive_interval()
        times.append(self.heard_at + idle if self.heard_at + idle > now else now + idle)
        if sender.flight.watch(now):
            times += self._probe_at(), self._quiet_at(), self._link.paths.fall_back_at()
        return min(times)

    def _recover(self, now: float) -> None:
        link, sender = self._link, self._link.sender
        sender.flight.detect_losses(now)
        if now >= link.paths.fall_back_at():
            link.paths.fall_back()
        if now >= self._probe_at() and link.path is not None:
            link.send_aside(link.path, sender.probe(now))
            link.signals.protect_numbering()
            self._probed_at = now
        if now >= sender.sizer.retry_at and (trial := sender.retry_size(now)) and link.path:
            link.send_aside(link.path, trial)
        if now >= self.heard_at + self._keep_alive_interval() and not sender.flight.bytes:
            link.ping()

    def _judge(self, now: float) -> None:
        link, owner = self._link, self._link.shared.owner
        if now >= self._reset_at:
            if self._resets > 1:
                link.lifecycle.fail(Reason.RESTARTED, "the other machine has restarted", now)
            self._resets, self._reset_at = 0, inf
        if now >= self._quiet_at():
            self._quiet = self.in_doubt = True
            owner.link_quiet(link, True, now)
        if now >= self._time_out_at():
            self.timed_out = self.in_doubt = True
            owner.link_timed_out(link, now)
        if now >= self._audit_at and self.timeout is not None and link.is_open:
            self._audit(self.timeout, now)

    def _audit(self, timeout: float, now: float) -> None:
        """End a link whose probes are answered but whose data never is, or it would hang."""
        link = self._link
        before, self._delivered = self._delivered, link.lifecycle.delivered()
        is_answering = not (self._quiet or self.timed_out)
        is_fruitless = is_answering and link.queued and self._delivered == before
        self._fruitless = self._fruitless + 1 if is_fruitless else 0
        self._audit_at = now + max(_AUDIT_SECONDS, timeout, 10 * self.patience())
        if self._fruitless >= _FRUITLESS_AUDITS:
            link.lifecycle.fail(Reason.TIMED_OUT, "only the smallest datagrams get through", now)

    def _probe_at(self) -> float:
        link, flight = self._link, self._link.sender.flight
        if link.path is None or not flight.sent:
            return inf
        wait = self.patience()
        ignored = flight.probes - (_EAGER_PROBES if link.sender.pacer.line == inf else 0)
        if ignored > 0:
            unwatched = self.timeout is None and link.is_open
            longest = max(_UNWATCHED_PROBE_SECONDS if unwatched else _PROBE_SECONDS, 2 * wait)
            wait = min(longest, wait * 1.4 ** min(ignored, 20))
        if link.path[0] == RELAY:  # The link that forwards them cuts them to size.
            return flight.sent_at + wait
        # Fresh packets stand in for a probe only briefly, since they may all be too large to pass.
        latest = max(flight.progress_at, self._probed_at) + _PROBE_DEFERRAL
        return min(flight.sent_at, latest) + wait

    def _quiet_at(self) -> float:
        if self._quiet or not self._link.is_open:
            return inf
        return self._link.sender.flight.progress_at + max(_QUIET_SECONDS, 3 * self.patience())

    def _time_out_at(self) -> float:
        if self.timeout is None or self.timed_out or not self._link.is_open:
            return inf
        return self.heard_at + self.timeout

    def _keep_alive_interval(self) -> float:
        if self.timeout is None:
            return inf
        return min(self.timeout / 4, _EAGER_KEEP_ALIVE if self.eager else inf)
