"""Freezes that follow each other faster than the machines can hear of them."""

import pytest

from anetpy import Config, HostChanged, PlayerLeft
from anetpy.sim import Network
from simulated import only, party

CONFIG = Config(timeout=6)


@pytest.mark.parametrize("seed", range(4))
def test_a_guest_that_thaws_as_its_host_freezes_again_still_waits(seed, tmp_path):
    net = Network(seed, delay=0.03, jitter=0.02)
    host, guest = party(net, config=CONFIG)

    def refreeze(session, seconds):
        session.freeze(tmp_path / "freeze.dat")
        net.run(seconds)
        return net.machine(session).thaw(tmp_path / "freeze.dat", config=CONFIG)

    host = refreeze(host, 0)
    guest = refreeze(guest, 0.01)
    host = refreeze(host, 2 * CONFIG.timeout)
    net.run(5)
    assert only(HostChanged | PlayerLeft, host.poll() + guest.poll()) == []
    assert len(guest.players) == 2
