"""Reliable messages arrive once, in order and intact, whatever the network does to datagrams."""

import random

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from anetpy import ALL, Config, Delivery, Message
from anetpy.sim import Network
from simulated import only, party

anyone = st.integers(0, 2)


def mangle(datagram, rng):
    at = rng.randrange(len(datagram))
    return rng.choice(
        [
            datagram[:at],
            datagram[:at] + bytes([datagram[at] ^ (1 << rng.randrange(8))]) + datagram[at + 1 :],
            datagram[:at] + rng.randbytes(rng.randrange(1400)),
            bytes([rng.randrange(256)]) + datagram[1:],
        ]
    )


class RoughNetwork(RuleBasedStateMachine):
    @initialize(seed=st.integers(0, 2**16), forwarded=st.booleans())
    def begin(self, seed, forwarded):
        self.rng = random.Random(seed)
        self.net = Network(seed, delay=0.02, jitter=0.03, reorder=0.2, duplicate=0.2)
        self.net.tap = self.add_mangled_copies
        self.captured = []
        self.sessions = party(self.net, 3, config=Config(timeout=60))
        if forwarded:
            self.net.partition(self.sessions[1:2], self.sessions[2:])
        self.sent = {}
        self.received = {}

    def add_mangled_copies(self, source, destination, datagram):
        self.captured.append((source, destination, datagram))
        return [mangle(datagram, self.rng), datagram] if self.rng.random() < 0.3 else None

    @rule(loss=st.floats(0, 0.5), burst=st.sampled_from([1, 3]))
    def change_the_loss(self, loss, burst):
        self.net.set(loss=loss, burst=burst)

    @rule(
        who=anyone,
        sizes=st.lists(st.integers(0, 100) | st.integers(0, 20_000), max_size=8),
        channel=st.sampled_from([0, 1, 255]),
    )
    def send(self, who, sizes, channel):
        session = self.sessions[who]
        for size in sizes:
            data = self.rng.randbytes(size)
            session.send(ALL, data, channel=channel)
            session.send(ALL, data, channel=channel, delivery=Delivery.UNRELIABLE)
            self.sent.setdefault((session.me.id, channel), []).append(data)

    @rule(who=anyone)
    def flush(self, who):
        self.sessions[who].flush()

    @rule(seconds=st.floats(0, 2))
    def wait(self, seconds):
        self.net.run(seconds)

    @rule(junk=st.binary(max_size=1500))
    def replay_and_inject(self, junk):
        for source, destination, datagram in self.rng.choices(self.captured, k=10):
            self.net.inject(source, destination, datagram)
            self.net.inject("udp://10.9.9.9:9", destination, datagram)
            self.net.inject(source, destination, junk)

    @invariant()
    def what_has_arrived_is_a_prefix_of_what_was_sent(self):
        for session in self.sessions:
            assert session.is_open
            for message in only(Message, session.poll()):
                stream = (message.sender.id, message.channel)
                if message.delivery is Delivery.RELIABLE:
                    got = self.received.setdefault((session, stream), [])
                    assert message.data == self.sent[stream][len(got)]
                    got.append(message.data)
                else:
                    assert message.data in self.sent[stream]

    def teardown(self):
        if not hasattr(self, "sent"):
            return
        self.net.run_until(lambda: not any(s.stats.queued for s in self.sessions), timeout=600)
        self.what_has_arrived_is_a_prefix_of_what_was_sent()
        for session in self.sessions:
            for stream, sent in self.sent.items():
                assert stream[0] == session.me.id or self.received[session, stream] == sent


TestRoughNetwork = seed(1)(RoughNetwork).TestCase
TestRoughNetwork.settings = settings(
    max_examples=40,
    stateful_step_count=20,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
