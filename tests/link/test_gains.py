"""What the link gains on a bad network, held on virtual time.

The bounds of the first tests are the benchmark's targets, with the peers' usual figures put in.
"""

import struct
from collections import deque
from random import Random

import pytest

from anetpy import ALL, Delivery, Message
from anetpy.sim import Network
from simulated import GAME

MIB = 1 << 20
STAMP = struct.Struct("d")
TICK = 1 / 60


class Pair:
    """A host and a guest that send each other files on channel 0 and the time on channel 1."""

    def __init__(self, net):
        self.net = net
        self.host = net.host("Gains", game=GAME, player="Ada")
        self.guest = net.join(self.host.address, game=GAME, player="Ben")
        self.guest.wait_joined(60)
        net.run(0.5)
        self.machines = [net.machine(self.host), net.machine(self.guest)]
        self.files, self.delays = [], []

    def stamp(self, session, size=64):
        session.send(ALL, STAMP.pack(self.net.now).ljust(size), channel=1)

    def run(self, seconds):
        """Let time pass, and time what reaches the guest."""
        end = self.net.now + seconds
        while self.net.now < end - 1e-9:
            for event in self.guest.poll(end - self.net.now):
                if isinstance(event, Message) and event.channel == 1:
                    self.delays.append(self.net.now - STAMP.unpack_from(event.data)[0])
                elif isinstance(event, Message):
                    self.files.append(event.data)

    def play(self, seconds, tick=TICK, size=64):
        """Send both ways on a beat, and return the wire bytes a message."""
        self.delays, before, ticks = [], self.wire_bytes(), round(seconds / tick)
        for _ in range(ticks):
            self.stamp(self.host, size)
            self.stamp(self.guest, size)
            self.run(tick)
        return (self.wire_bytes() - before) / ticks / 2

    def top_up(self, backlog):
        (other,) = (player for player in self.host.players.values() if not player.is_local)
        while other.queued < backlog:
            self.host.send(other, bytes(backlog // 32))

    def downloaded(self):
        files, self.files = self.files, []
        return sum(map(len, files))

    def wire_bytes(self):
        return sum(machine.sent_bytes for machine in self.machines)

    def delay(self, percent):
        return sorted(self.delays)[len(self.delays) * percent // 100]


def flow(pairs, seconds, backlog):
    """Keep downloads going, and return the bytes that each delivered."""
    for _ in range(round(seconds * 10)):
        for pair in pairs:
            pair.top_up(backlog)
        pairs[0].run(0.1)
    for pair in pairs[1:]:
        pair.run(1e-6)
    return [pair.downloaded() for pair in pairs]


class Greedy:
    """A download that slows only for loss, as TCP's and QUIC's do, over another's bottleneck."""

    SIZE = 1480

    def __init__(self, net, machine):
        self.net, self.way_in = net, machine.impairment
        self.window, self.threshold, self.cut_at = 10.0, float("inf"), 0.0
        self.flight = deque()
        self.delivered = 0
        self.send()

    def send(self):
        while len(self.flight) < self.window:
            self.flight.append(packet := [self.net.now])
            for time in self.way_in.arrivals(self.SIZE, self.net.now):
                self.net.call_at(time + self.net.conditions.delay, self.acknowledge, packet)

    def acknowledge(self, packet):
        while (oldest := self.flight.popleft()) is not packet:
            if oldest[0] > self.cut_at:
                self.window = self.threshold = 0.7 * self.window
                self.cut_at = self.net.now
        self.window += 1 if self.window < self.threshold else 1 / self.window
        self.delivered += self.SIZE
        self.send()


@pytest.mark.parametrize(
    ("trouble", "p99", "wire_bytes"),
    [
        ({}, 0.051, 140),
        ({"loss": 0.05}, 0.5 * 0.168, 1.5 * 191),
        ({"loss": 0.2}, 0.5 * 0.270, 1.5 * 256),
        ({"loss": 0.05, "burst": 3}, 0.174, 620),
    ],
)
def test_a_lost_message_costs_frames_and_not_a_round_trip(trouble, p99, wire_bytes):
    pair = Pair(Network(1, delay=0.05, **trouble))
    pair.play(5)
    assert pair.play(45) <= wire_bytes
    assert len(pair.delays) > 2680
    assert pair.delay(99) <= p99


def test_repeats_stop_when_the_loss_does():
    pair = Pair(Network(1, delay=0.05, loss=0.2))
    pair.play(3)
    assert pair.play(2) > 250
    pair.net.set(loss=0)
    pair.play(10)
    assert pair.play(2) <= 140


@pytest.mark.parametrize(("loss", "megabits"), [(0, 16.8), (0.01, 1.5 * 10.8)])
def test_a_download_fills_the_link_and_lets_the_game_through(loss, megabits):
    pair = Pair(Network(1, delay=0.05, bandwidth=20e6, loss=loss))
    for machine in pair.machines:
        machine.frame = 0.001
    start = pair.net.now
    pair.host.send(ALL, bytes(8 * MIB))
    while not pair.files and pair.net.now < start + 10:
        pair.stamp(pair.host)
        pair.run(TICK)
    assert pair.downloaded() * 8 / (pair.net.now - start) >= megabits * 1e6
    assert pair.delay(50) <= 0.07
    assert pair.delay(99) <= 0.15


@pytest.mark.parametrize(
    ("bits", "trouble", "frame", "seconds"),
    [
        (9_600, {"delay": 0.03}, None, 40),
        (256_000, {"delay": 0.3, "queue": 1}, None, 10),
        (2e6, {"delay": 0.03, "loss": 0.3}, None, 3),
        (5e6, {"delay": 0.03, "queue": 0.005}, None, 2),
        (40e6, {"delay": 0.0005}, TICK, 0.7),
    ],
)
def test_a_download_does_not_collapse(bits, trouble, frame, seconds):
    pair = Pair(Network(1, bandwidth=bits, **trouble))
    for machine in pair.machines:
        machine.frame = frame
    backlog = int(bits / 8 * (4 if bits < 1e6 else 1))
    flow([pair], seconds, backlog)
    assert flow([pair], seconds, backlog)[0] * 8 / seconds >= 0.6 * bits


def test_two_downloads_share_a_bottleneck():
    net = Network(1, delay=0.05, bandwidth=4e6)
    first, second = Pair(net), Pair(net)
    second.machines[1].impairment = first.machines[1].impairment
    flow([first], 2, MIB // 2)
    flow([first, second], 3, MIB // 2)
    shares = flow([first, second], 6, MIB // 2)
    assert min(shares) >= 0.35 * sum(shares)
    assert sum(shares) * 8 / 6 >= 0.85 * 4e6


@pytest.mark.parametrize("head_start", [2, -4])
def test_a_download_and_one_that_slows_only_for_loss_share_a_bottleneck(head_start):
    pair = Pair(Network(1, delay=0.05, bandwidth=4e6))
    if head_start > 0:
        flow([pair], head_start, MIB // 2)
    rival = Greedy(pair.net, pair.machines[1])
    pair.run(max(0, -head_start))
    flow([pair], 3, MIB // 2)
    rival.delivered = 0
    (ours,) = flow([pair], 12, MIB // 2)
    assert 0.25 <= ours / (ours + rival.delivered) <= 0.75


def test_lockstep_on_a_crowded_narrow_path_saves_headers_and_loses_little():
    net = Network(1, delay=0.03, bandwidth=9600)
    sessions = [host := net.host("Gains", game=GAME, player="Ada")]
    for name in ("Ben", "Cy", "Di"):
        sessions.append(net.join(host.address, game=GAME, player=name))
        sessions[-1].wait_joined(60)
    for _ in ("settling", "measuring"):
        delays, lost = [], sum(session.stats.datagrams_lost for session in sessions)
        for session in sessions * 200:
            session.send(ALL, STAMP.pack(net.now), delivery=Delivery.LOCKSTEP)
            session.flush()
            net.run(0.05)
            messages = [event for event in session.poll() if isinstance(event, Message)]
            delays += [net.now - STAMP.unpack(message.data)[0] for message in messages]
    assert sum(session.stats.datagrams_lost for session in sessions) - lost <= 20
    assert len(delays) > 3100
    assert sorted(delays)[len(delays) // 2] < 1.5


def test_the_rate_falls_to_what_a_narrow_path_carries_once_a_game_crowds_it():
    pair = Pair(Network(1, delay=0.03, bandwidth=19_200))
    pair.play(10, tick=0.05, size=100)
    assert 1000 < pair.guest.host_player.rate < 4000


def cost_and_rate(bits, seed):
    """Play a slow game on a lossy path. Return the wire bytes a message, and the rate."""
    pair = Pair(Network(seed, delay=0.03, bandwidth=bits, loss=0.05))
    return pair.play(60, tick=0.2, size=16), pair.guest.host_player.rate


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_narrow_lossy_path_is_found_out_without_trying_repeats(seed):
    cost, rate = cost_and_rate(9600, seed)
    assert cost < 156
    assert 600 < rate < 2400
    cost, rate = cost_and_rate(128_000, seed)
    assert cost > 250
    assert rate > 8000


def lan_pair():
    """A pair on a fast, clean path that a first file has shown to be so, and its datagrams."""
    pair, datagrams = Pair(Network(1, delay=0.0002, bandwidth=1e9)), []
    pair.host.send(ALL, bytes(MIB // 2))
    pair.run(0.1)
    assert pair.downloaded() == MIB // 2
    pair.net.tap = lambda source, target, datagram: datagrams.append(datagram)
    return pair, datagrams


def is_part(datagram):
    return datagram[0] == 0xFB


def test_long_packets_carry_files_on_a_fast_clean_path_in_ordinary_datagrams():
    pair, datagrams = lan_pair()
    files = [Random(size).randbytes(size) for size in (1170, 1180, 2400, 20_000, 64_476, 200_000)]
    for channel in (0, 2, 200):
        for file in files:
            pair.host.send(ALL, file, channel=channel)
    pair.run(0.1)
    assert sorted(pair.files) == sorted(files * 3)
    assert max(map(len, datagrams)) <= 1200
    assert sum(map(is_part, datagrams)) > 0.9 * sum(len(each) > 600 for each in datagrams)
    assert pair.host.stats.datagrams_lost == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda part: [],
        lambda part: [part, part],
        lambda part: [part[:-1]],
        lambda part: [part[:5] + b"\0" + part[6:]],
        lambda part: [part[:5] + b"\xff" + part[6:]] * 300,
    ],
)
def test_a_spoiled_part_costs_one_resend_and_ends_long_packets(spoil):
    pair, datagrams = lan_pair()
    fates = iter([None, None, spoil])
    pair.net.tap = lambda source, target, datagram: (
        fate(datagram) if is_part(datagram) and (fate := next(fates, None)) else None
    )
    file = Random(1).randbytes(100_000)
    pair.host.send(ALL, file)
    pair.run(0.5)
    pair.net.tap = lambda source, target, datagram: datagrams.append(datagram)
    pair.host.send(ALL, file)
    pair.run(0.5)
    assert pair.files == [file, file]
    assert not any(map(is_part, datagrams))


def test_a_strangers_parts_are_not_kept():
    pair, datagrams = lan_pair()
    pair.host.send(ALL, bytes(20_000))
    port = min(pair.machines[1].sockets)
    pair.net.inject("udp://10.9.9.9:1", f"udp://{pair.machines[1].ip}:{port}", datagrams[0])
    pair.run(0.1)
    assert pair.guest.stats.rejected == {"stray part": 1}
    assert (pair.downloaded(), pair.host.stats.datagrams_lost) == (20_000, 0)
