"""The worst networks that a link is meant for. tests/session/test_rough_networks.py varies them."""

import random

import pytest

from anetpy import ALL, HOST, Config, Message
from anetpy.sim import Network
from simulated import only, party, received
from stranger import PART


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


def mangle_parts(rng):
    def tap(source, destination, datagram):
        if datagram[0] != PART or rng.random() < 0.9:
            return None
        head = datagram[:4] + rng.choice([datagram[4:6], rng.randbytes(2), datagram[4:5] + b"\0"])
        return [(head + datagram[6:])[: rng.choice([5, 6, 7, 30, 1200])], datagram]

    return tap


@pytest.mark.parametrize("trouble", ["mangling", "loss", "reordering", "small mtu", "a move"])
def test_long_packets_give_way_when_a_fast_path_turns_bad(trouble):
    net, rng, first_bytes = Network(1, delay=0.001), random.Random(1), []
    host, guest = party(net)
    guest.send(HOST, data := rng.randbytes(4 << 20))
    net.tap = lambda source, destination, datagram: first_bytes.append(datagram[0])
    net.run_until(lambda: first_bytes[-1:] == [PART])
    net.tap = mangle_parts(rng) if trouble == "mangling" else None
    match trouble:
        case "loss":
            net.set(loss=0.2)
        case "reordering":
            net.set(reorder=0.2, duplicate=0.2, jitter=0.001)
        case "small mtu":
            net.set(mtu=1000)
        case "a move":
            net.machine(guest).move()
    net.run_until(lambda: not guest.stats.queued, timeout=10)
    assert received(host) == [data]
