from itertools import groupby, pairwise
from random import Random
from statistics import mean

import pytest

from anetpy.impair import Conditions, ImpairedDriver, Impairment
from anetpy_drivers.udp import UdpDriver


def fates(count=40_000, *, every=0.001, size=100, seed=1, **conditions):
    path = Impairment(Conditions(**conditions), Random(seed))
    return [path.arrivals(size, index * every) for index in range(count)]


@pytest.mark.parametrize(
    ("loss", "burst", "run"), [(0.2, 1, 1.25), (0.05, 3, 3), (0.3, 8, 8), (0.8, 2, 5)]
)
def test_loss_has_the_share_and_the_runs_asked_for(loss, burst, run):
    lost = [not times for times in fates(loss=loss, burst=burst)]
    runs = [len(list(group)) for is_lost, group in groupby(lost) if is_lost]
    assert mean(lost) == pytest.approx(loss, rel=0.1)
    assert mean(runs) == pytest.approx(run, rel=0.1)


def test_a_seed_repeats():
    trouble = {"loss": 0.1, "jitter": 0.01, "reorder": 0.1, "duplicate": 0.1}
    assert fates(200, **trouble) == fates(200, **trouble) != fates(200, seed=2, **trouble)


def test_jitter_varies_the_delay_but_keeps_the_order():
    times = [time for (time,) in fates(2000, every=0.01, delay=0.05, jitter=0.03)]
    delays = [time - index * 0.01 for index, time in enumerate(times)]
    assert times == sorted(times)
    assert 0.05 <= min(delays) < 0.055 < 0.075 < max(delays) <= 0.08


def test_reordering_and_duplicates_have_their_shares():
    overtaken = [first > second for first, second in pairwise(fates(reorder=0.02))]
    assert mean(overtaken) == pytest.approx(0.02, rel=0.2)
    assert mean(map(len, fates(duplicate=0.1))) == pytest.approx(1.1, abs=0.01)


def test_an_overloaded_line_carries_its_bandwidth_behind_a_bounded_queue():
    sent = fates(10_000, size=1000, bandwidth=1e6, queue=0.2)
    waits = [times[0] - index * 0.001 for index, times in enumerate(sent) if times]
    assert len(waits) * 8000 / 10.2 == pytest.approx(1e6, rel=0.01)
    assert max(waits) == pytest.approx(0.208, abs=0.002)


def test_a_slow_line_still_queues_one_packet():
    assert fates(3, every=0, size=1200, bandwidth=9600) == [(1.0,), (2.0,), ()]


def test_only_packets_over_the_mtu_are_dropped():
    assert fates(1, size=1280, mtu=1280) + fates(1, size=1281, mtu=1280) == [(0,), ()]


@pytest.fixture
def fed():
    """A driver whose arrivals the test appends to `fed.waiting`."""

    class Fed(UdpDriver):
        def receive(self, now):
            arrivals, self.waiting = self.waiting, []
            return arrivals

    driver = Fed.listen("udp://127.0.0.1:0", lambda: None)
    yield driver
    driver.close()


def test_a_wrapped_driver_delivers_late_and_says_when(fed):
    driver = ImpairedDriver(fed, Conditions(delay=0.5, mtu=30), Random(1))
    fed.waiting = [("a", [b"1", b"big", b"2"]), ("b", [b"3"])]
    assert (driver.receive(10), driver.next_deadline()) == ([], 10.5)
    assert driver.receive(10.5) == [("a", [b"1", b"2"]), ("b", [b"3"])]
    assert driver.next_deadline() is None
    assert (driver.scheme, driver.addresses()) == ("udp", fed.addresses())


def test_a_wrapped_driver_holds_a_bounded_amount(fed):
    driver = ImpairedDriver(fed, Conditions(delay=5), Random(1))
    fed.waiting = [("a", [bytes(1200)] * 40_000)]
    driver.receive(0)
    [(_, datagrams)] = driver.receive(5)
    assert 16 << 20 < sum(map(len, datagrams)) <= 32 << 20
