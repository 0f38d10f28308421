"""Adds a trace up, by link and by stretch of time, in memory that does not grow with its length."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from anetpy.trace.records import End, Frame, LinkState, Lost, Packet, Received, Record, Sent

OVERHEAD = "headers and acks"
HEADERS = "header"

_LANES = {
    **dict.fromkeys([HEADERS, "ack", "ping", "path"], OVERHEAD),
    **dict.fromkeys(["control", "clock", "close"], "session"),
    **dict.fromkeys(["handshake", "signal", "reset", "discovery"], "outside links"),
}
_NEVER_ACKNOWLEDGED = ("ack", "path")

Content = tuple[str, int | None]
"""A kind of frame, and its channel."""


class Traffic(Struct):
    """What went one way."""

    packets: int = 0
    contents: Counter[Content] = field(default_factory=Counter)
    """Bytes."""

    @property
    def size(self) -> int:
        return self.contents.total()

    def lanes(self) -> Counter[str]:
        """Return the bytes of each of the game's channels, and of each sort of other traffic."""
        lanes: Counter[str] = Counter()
        for (kind, channel), size in self.contents.items():
            lanes[_LANES.get(kind, kind) if channel is None else f"channel {channel}"] += size
        return lanes

    def add(self, size: int, frames: list[Frame]) -> None:
        self.packets += 1
        for frame in frames:
            self.contents[frame.kind, frame.channel] += frame.size
            size -= frame.size
        if size > 0:
            self.contents[HEADERS, None] += size


class Tally(Struct):
    """What happened over some time."""

    sent: Traffic = field(default_factory=Traffic)
    received: Traffic = field(default_factory=Traffic)
    lost: int = 0
    awaited: int = 0
    """The packets sent whose loss would be noticed."""
    missed: int = 0
    """Gaps in the numbers of the packets received. One that comes late takes its gap back."""
    timed: int = 0
    rtt_sum: float = 0

    @property
    def rtt(self) -> float | None:
        return self.rtt_sum / self.timed if self.timed else None

    @property
    def loss(self) -> float | None:
        return min(1, self.lost / self.awaited) if self.awaited else None

    @property
    def loss_in(self) -> float | None:
        missed = max(self.missed, 0)
        return missed / (missed + self.received.packets) if self.received.packets else None

    def add(self, packet: Packet) -> None:
        if isinstance(packet, Sent):
            self.sent.add(packet.size, packet.frames)
            self.awaited += any(frame.kind not in _NEVER_ACKNOWLEDGED for frame in packet.frames)
        else:
            self.received.add(packet.size, packet.frames)
        if packet.rtt is not None:
            self.timed += 1
            self.rtt_sum += packet.rtt

    def merge(self, other: Tally) -> None:
        for ours, theirs in ((self.sent, other.sent), (self.received, other.received)):
            ours.packets += theirs.packets
            ours.contents.update(theirs.contents)
        self.lost += other.lost
        self.awaited += other.awaited
        self.missed += other.missed
        self.timed += other.timed
        self.rtt_sum += other.rtt_sum


def total(tallies: Iterable[Tally]) -> Tally:
    """Add tallies up."""
    result = Tally()
    for tally in tallies:
        result.merge(tally)
    return result


class Summary:
    """Tallies for slots of `step` seconds. Past `slots` of them, they widen or the oldest go."""

    def __init__(self, step: float, slots: int, *, widen: bool) -> None:
        self.step = step
        self.duration = 0.0
        self.ending: str | None = None
        self.states: dict[int, LinkState] = {}
        self.tallies: defaultdict[int | None, defaultdict[int, Tally]] = defaultdict(_no_slots)
        """By link, or None for what is outside links; then by slot."""
        self._slots, self._widen = slots, widen
        self._newest: dict[int | None, int] = {}

    def add(self, records: Iterable[Record]) -> None:
        """Count more of a trace."""
        for record in records:
            if record.time > self.duration:
                self._advance(record.time)
            if isinstance(record, Packet):
                tally = self.tallies[record.link][int(record.time / self.step)]
                tally.add(record)
                if isinstance(record, Received) and record.number is not None:
                    tally.missed += self._gap_before(record.link, record.number)
            elif isinstance(record, Lost):
                self.tallies[record.link][int(record.time / self.step)].lost += record.count
            elif isinstance(record, End):
                self.ending = record.why
            else:
                self.states[record.link] = record

    def skip(self) -> None:
        """Note that records have been passed over, so that their packets do not count as lost."""
        self._newest.clear()

    def ordered(self, links: Iterable[int]) -> list[int]:
        """Sort links by the machine at their other end."""
        machines = {link: state.machine for link, state in self.states.items()}
        return sorted(links, key=lambda link: (machines.get(link, 0), link))

    def label(self, link: int) -> str:
        """Name the other end of a link."""
        state = self.states.get(link)
        if state and state.machine:
            return ", ".join(state.players) or f"machine {state.machine}"
        return state.address if state and state.address else f"link {link}"

    def _gap_before(self, link: int | None, number: int) -> int:
        newest = self._newest.get(link, number - 1)
        self._newest[link] = max(newest, number)
        return max(number - newest - 1, -1)

    def _advance(self, time: float) -> None:
        before, self.duration = int(self.duration / self.step), time
        if self._widen:
            while time / self.step >= self._slots:
                self._double_step()
        elif (slot := int(time / self.step)) > before:
            self._forget_before(slot - self._slots)

    def _double_step(self) -> None:
        self.step *= 2
        for link, narrow in self.tallies.items():
            self.tallies[link] = wide = _no_slots()
            for slot, tally in narrow.items():
                wide[slot // 2].merge(tally)

    def _forget_before(self, first: int) -> None:
        for link, slots in list(self.tallies.items()):
            for slot in [slot for slot in slots if slot < first]:
                del slots[slot]
            if not slots and link in self.states and self.states[link].state == "closed":
                del self.tallies[link], self.states[link]
                self._newest.pop(link, None)


def _no_slots() -> defaultdict[int, Tally]:
    return defaultdict(Tally)
