import random

import pytest

from anetpy.driver import Capabilities
from anetpy.errors import Reason
from anetpy.link import BACKGROUND, CONTROL, RELAY
from link_harness import Net, Peer


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("loss", [0, 0.1, 0.5])
def test_records_arrive_once_and_in_order_over_a_hostile_path(seed, loss):
    size = [1200, 160][seed % 2]
    net = Net(seed, loss=loss, jitter=0.01 * seed, capabilities=Capabilities(datagram_size=size))
    net.tap = lambda source, path, datagram: [datagram] * net.random.choice([1, 1, 1, 2])
    host, guest = net.joined("pw" if seed == 3 else None)
    dice = random.Random(seed)
    sent = {host: [], guest: []}
    for _ in range(150):
        peer = dice.choice([host, guest])
        record = (
            dice.choice([0, 0, 62, 63, 255, CONTROL, BACKGROUND]),
            dice.randrange(4),
            dice.randbytes(dice.choice([0, 5, 31, 32, 900, 5000, 20_000])),
        )
        peer.link.send(*record)
        sent[peer].append(record)
        net.run(dice.choice([0, 0.01, 0.05]))
    net.run_until(lambda: host.endpoint.queued == guest.endpoint.queued == 0, 200)
    for sender, receiver in ((host, guest), (guest, host)):
        by_channel = lambda record: record[0]  # noqa: E731
        assert sorted(receiver.records, key=by_channel) == sorted(sent[sender], key=by_channel)
        assert receiver.link.buffered == 0
