"""Tells loss that sending causes from loss that happens anyway, and caps the rate for the first.

A shallow queue overflows before it adds much delay. So when loss rises clearly above what is usual,
the sender goes slower than the path was delivering, for a trial. If the loss stays, it is the
path's own. If it goes, what was delivered is all that the path can take.
"""

import math

_TRIAL_SHARE = 0.85
_TRIAL_PACKETS = (16, 400)
_TRIAL_LOSSES = 5
_TALLY_PACKETS = 48
_TOLERATED = 0.02
_TOLERATED_UNQUEUED = 0.35
"""Without a sign that the path is full, only a policer would cause loss, and much of it."""
_MEMORY = 600
_FORGET_SECONDS = 10.0


class _Tally:
    __slots__ = ("began", "bytes", "lost", "packets", "runs")

    def __init__(self) -> None:
        self.began = math.inf
        self.packets = self.lost = self.runs = self.bytes = 0


class Ceiling:
    """The highest sending rate that does not cause loss."""

    __slots__ = (
        "_alarm",
        "_evidence",
        "_excess",
        "_last",
        "_since",
        "_tally",
        "delivered",
        "rate",
        "trial_packets",
        "usual",
    )

    def __init__(self) -> None:
        self.rate = math.inf
        self.delivered = 0.0
        """What the path delivered just before the last trial."""
        self.trial_packets = 0.0
        """The length of the trial, or zero if there is none."""
        self.usual = 0.0
        """The share of packets that the path loses anyway."""
        self._evidence = 0.0
        """How many packets that is based on."""
        self._alarm = 0.0
        """The share lost just before the trial."""
        self.restart(-math.inf)

    @property
    def is_counting(self) -> bool:
        """Whether there has been loss of late."""
        return bool(self.trial_packets or self._tally.lost or self._last.lost)

    def restart(self, now: float) -> None:
        """Count only packets sent from now on."""
        self._since, self._excess = now, 0.0
        self._tally = self._last = _Tally()

    def on_ack(self, count: int, size: int, sent_at: float, now: float) -> None:
        """Note packets that arrived, and their bytes."""
        if sent_at >= self._since:
            tally = self._tally
            tally.packets += count
            if now > tally.began:
                tally.bytes += size
            else:
                tally.began = now

    def on_loss(self, count: int, sent_at: float) -> None:
        """Note a run of lost packets."""
        if sent_at >= self._since:
            self._tally.packets += count
            self._tally.lost += count
            self._tally.runs += 1

    def review(
        self, cycle: float, floor: float, recent: float, may_be_full: bool, now: float
    ) -> bool:
        """Start or end a trial if it is time to. Return whether one has just blamed the rate.

        A sender that goes no faster than `floor` is never to blame. `recent` is another
        measure of the delivery rate, in case the tally spans a lull.
        """
        tally = self._tally
        if now > self._since + _FORGET_SECONDS + 20 * cycle:
            self.rate, self.trial_packets = math.inf, 0.0
        if self.trial_packets:
            return tally.packets >= self.trial_packets and self._give_verdict(now)
        elapsed = now - tally.began
        if elapsed < cycle or not tally.bytes:
            return False
        tolerated = max(1.15 * self.usual + _TOLERATED, 0 if may_be_full else _TOLERATED_UNQUEUED)
        excess = max(0.0, self._excess + tally.lost - tally.packets * tolerated)
        is_alarming = excess > 4 + 30 * tolerated and tally.runs + self._last.runs > 3
        if is_alarming and tally.bytes / elapsed > floor:
            self._start_trial(max(tally.bytes / elapsed, recent), now)
        elif tally.packets >= _TALLY_PACKETS:
            if not may_be_full or tally.lost < tally.packets * self.usual / 2:
                self._learn(tally.packets / 4, tally.lost / tally.packets)
            self._excess = 0.0 if is_alarming else excess
            self._last, self._tally = tally, _Tally()
            self._tally.began = now
        return False

    def _start_trial(self, delivered: float, now: float) -> None:
        packets = self._tally.packets + self._last.packets
        self._alarm = (self._tally.lost + self._last.lost) / packets
        least, most = _TRIAL_PACKETS
        wanted = _TRIAL_LOSSES * packets / (self._tally.runs + self._last.runs)
        self.trial_packets = min(max(least, wanted), most)
        self.delivered, self.rate = delivered, _TRIAL_SHARE * delivered
        self.restart(now)

    def _give_verdict(self, now: float) -> bool:
        share = self._tally.lost / self._tally.packets
        self._learn(self._tally.packets, share)
        to_blame = max(share, self.usual) < 0.6 * self._alarm
        self.rate = self.delivered / (1 - self.usual) if to_blame else math.inf
        self.trial_packets = 0.0
        self.restart(now)
        return to_blame

    def _learn(self, packets: float, share: float) -> None:
        self._evidence = min(self._evidence + packets, max(packets, _MEMORY))
        self.usual += (min(share, 0.6) - self.usual) * packets / self._evidence
