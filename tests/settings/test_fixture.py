import pytest

from anetpy.sim import Conditions

pytestmark = pytest.mark.anet(loss=0.1, delay=0.05)


@pytest.mark.anet(loss=0.2)
def test_marks_describe_the_network_and_the_nearest_wins(network):
    assert network.conditions == Conditions(loss=0.2, delay=0.05)
    host = network.host("Game", game="g")
    network.join(host.address, game="g").wait_joined()
    assert network.now >= 0.2
