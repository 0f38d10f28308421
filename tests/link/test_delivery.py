"""The worst networks that a link is meant for. tests/session/test_rough_networks.py varies them."""

import random

import pytest

from anetpy import ALL, Config, Message
from anetpy.sim import Network
from simulated import only, party


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("trouble", [{"burst": 1}, {"burst": 4}, {"mtu": 250}, {"bandwidth": 2e5}])
def test_messages_arrive_once_in_order_and_intact_at_half_loss(seed, trouble):
    net, rng = Network(seed, delay=0.02), random.Random(seed)
    sessions = party(net, config=Config(timeout=60))
    net.set(loss=0.5, jitter=0.02 * seed, reorder=0.2, duplicate=0.2, **trouble)
    sent = {session: [] for session in sessions}
    for _ in range(100):
        session, channel = rng.choice(sessions), rng.choice([0, 0, 62, 63, 255])
        data = rng.randbytes(rng.choice([0, 5, 31, 32, 900, 5000]))
        session.send(ALL, data, channel=channel)
        sent[session].append((channel, data))
        net.run(rng.choice([0, 0.01, 0.05]))
    net.run_until(lambda: not any(session.stats.queued for session in sessions), timeout=300)
    for sender, receiver in sessions, reversed(sessions):
        arrived = [(message.channel, message.data) for message in only(Message, receiver.poll())]
        assert sorted(arrived, key=lambda pair: pair[0]) == sorted(
            sent[sender], key=lambda pair: pair[0]
        )
