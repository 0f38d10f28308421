"""Ticks on the session's clock."""

import math

import pytest

from anetpy import InvalidArgument, kit
from anetpy.sim import Network
from simulated import GAME, party


def test_waiting_for_each_tick_gives_one_a_turn_and_never_drifts():
    (session,) = party(Network(1), 1)
    ticker = kit.Ticker(session, 30)
    assert not ticker.due()
    ticks = []
    for _ in range(3000):
        session.poll(ticker.wait)
        (tick,) = ticker.due()
        assert session.clock == pytest.approx(tick / 30)
        ticks.append(tick)
    assert ticks == list(range(ticks[0], ticks[0] + 3000))


def test_a_late_joiner_gives_the_same_moment_the_same_number():
    net = Network(1, delay=0.05)
    (host,) = party(net, 1)
    guest = net.join(host.address, game=GAME, player="Ben")
    tickers = [kit.Ticker(session, 10) for session in (host, guest)]
    assert not tickers[1].due()
    net.run(5.05)
    assert [list(ticker.due()) for ticker in tickers] == [[], []]
    net.run(0.3)
    assert [list(ticker.due()) for ticker in tickers] == [[81, 82, 83]] * 2
    assert [ticker.fraction for ticker in tickers] == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.parametrize(("catch_up", "count"), [(0, 1), (1, 10), (math.inf, 50)])
def test_a_stall_is_caught_up_only_so_far(catch_up, count):
    net = Network(1)
    (session,) = party(net, 1)
    ticker = kit.Ticker(session, 10, catch_up=catch_up)
    ticker.due()
    net.run(5)
    assert ticker.wait == 0
    assert ticker.due() == range(81 - count, 81)


@pytest.mark.parametrize("rate", [0, -1, math.inf, math.nan])
def test_an_impossible_rate_is_refused(rate):
    (session,) = party(Network(1), 1)
    with pytest.raises(InvalidArgument):
        kit.Ticker(session, rate)
