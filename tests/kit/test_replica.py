"""A replica catches up even when the host cannot answer at once."""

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
