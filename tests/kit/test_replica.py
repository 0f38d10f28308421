"""A replica catches up when the host cannot answer at once, or either end starts again."""

from contextlib import suppress

from msgspec import Struct

import anetpy
from anetpy import kit
from anetpy.sim import Network
from simulated import party, seen_by


class Round(Struct):
    number: int


def test_a_joiner_whose_queue_is_full_is_answered_once_it_has_drained():
    net = Network(1, delay=0.02)
    host, guest = party(net, messages=kit.MESSAGES, keep_events=True)
    ours, theirs = kit.Replica(host, Round(7)), kit.Replica(guest, Round(0))
    list(ours.process(host.poll()))
    net.run(1)
    list(theirs.process(guest.poll()))
    net.run(1)
    for size in (1 << shift for shift in range(23, -1, -1)):
        with suppress(anetpy.SendQueueFull):
            while True:
                host.send(seen_by(host, guest), bytes(size))
    for _ in range(100):
        list(ours.process(host.poll()))
        net.run(0.2)
        list(theirs.process(guest.poll()))
    assert (theirs.caught_up, theirs.state) == (True, Round(7))


def test_a_replica_that_starts_again_at_once_still_catches_up(tmp_path):
    net = Network(1, delay=0.02)
    host, guest = party(net, messages=kit.MESSAGES, keep_events=True)
    ours = kit.Replica(host, Round(7))
    for _ in range(2):
        theirs = kit.Replica(guest, Round(0))
        for _ in range(200):
            list(ours.process(host.poll(0.01)))
            list(theirs.process(guest.poll()))
            if theirs.caught_up:
                break
        assert theirs.state == Round(7)
        machine = net.machine(guest)
        guest.freeze(tmp_path / "frozen")
        guest = machine.thaw(tmp_path / "frozen", messages=kit.MESSAGES)


def test_replicas_follow_a_host_that_starts_again(tmp_path):
    net = Network(1, delay=0.02)
    host, guest = party(net, messages=kit.MESSAGES, keep_events=True)
    theirs = kit.Replica(guest, Round(0))
    for number in (1, 2):
        ours = kit.Replica(host, Round(number))
        for _ in range(20):
            list(ours.process(host.poll(0.02)))
            list(theirs.process(guest.poll(0.02)))
        assert (theirs.caught_up, theirs.state) == (True, Round(number))
        machine = net.machine(host)
        host.freeze(tmp_path / "frozen")
        host = machine.thaw(tmp_path / "frozen", messages=kit.MESSAGES)
