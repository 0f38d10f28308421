"""Every number on the wire is the low end of a larger one. Here each of them wraps."""

import itertools
import random

from anetpy import HOST, Delivery
from anetpy.link import crypto
from anetpy.sim import Network
from simulated import party, received

MIB = 1 << 20


def test_packet_numbers_wrap_and_an_ack_from_the_lap_before_arrives():
    net = Network(1, delay=0.002, loss=0.003)
    host, guest = party(net)
    withheld = []
    guest.send(HOST, b"first")
    net.tap = lambda *datagram: withheld.append(datagram) or []
    net.run_until(lambda: withheld)
    net.tap = None
    assert withheld[0][0] == host.address
    assert received(host) == [b"first"]
    sealer = guest._core.role.leader.link.sender.sealer
    blocks = itertools.cycle(random.Random(seed).randbytes(MIB) for seed in range(3))
    while sealer.number < 68_000:
        guest.send(HOST, block := next(blocks))
        while not (arrived := received(host)):
            if sealer.number > 65_000:
                net.inject(*withheld[0])
            net.run(0.002)
        assert arrived == [block]


def wind_forward(sending, receiving, channel):
    """Put one direction of a link at rest where hours of traffic would, just short of each wrap."""
    number, offset = (1 << 32) - 100, (1 << 32) - 5000
    assert number % crypto.KEY_LIFETIME == crypto.KEY_LIFETIME - 100
    sender, receiver = sending.sender, receiving.receiver
    sender.sealer.number = number
    receiver.acks.skip_to(number)
    sender.unreliable._serial = (1 << 32) - 5
    out, into = sender.channels.streams[channel], receiver.streams[channel]
    out.kept_from = out.base = out.sent = out.end = into.position = offset


def test_offsets_serials_and_keys_wrap_on_a_rough_network():
    net, rng = Network(2, delay=0.01), random.Random(1)
    host, guest = party(net)
    guest.send(HOST, b"opens the channel")
    net.run(1)
    host.poll()
    ends = guest._core.role.leader.link, host._core.peers[guest.machine].link
    net.run_until(lambda: not any(end.sender.flight.bytes for end in ends))
    wind_forward(*ends, channel=0)
    net.set(loss=0.1, reorder=0.2, duplicate=0.2, jitter=0.01)
    sent = [rng.randbytes(rng.choice([1, 30, 900, 30_000])) for _ in range(200)]
    snapshots = [b"snapshot %03d" % number * 200 for number in range(len(sent))]
    for data, snapshot in zip(sent, snapshots, strict=True):
        guest.send(HOST, data)
        guest.send(HOST, snapshot, delivery=Delivery.LATEST, channel=1)
        net.run(0.03)
    net.run(20)
    arrived = received(host)
    assert [data for data in arrived if data not in snapshots] == sent
    latest = [data for data in arrived if data in snapshots]
    assert latest == sorted(set(latest))
    assert len(latest) > 50
    assert "bad tag" not in host.stats.rejected


def test_numbering_survives_an_outage_longer_than_its_sixteen_bits():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    guest._core.role.leader.link.sender.sealer.number += 100_000
    guest.send(HOST, b"after the outage")
    net.run(3)
    assert received(host) == [b"after the outage"]
