"""A change of host that meets a freeze, a close or another change of host."""

import pytest

import anetpy
from anetpy import ALL, Delivery
from anetpy.sim import Network
from simulated import GAME, names, party, seen_by, story

TIMEOUT = anetpy.Config().timeout


def test_a_late_answer_to_an_earlier_term_repeats_nothing():
    net = Network(1, delay=0.01)
    ada, ben, cal = party(net, 3)
    net.block(cal, ben)
    for host, heir in (ada, ben), (ben, ada), (ada, ben):
        host.send(ALL, b"once", delivery=Delivery.LOCKSTEP)
        host.transfer_host(seen_by(host, heir))
        net.run(0.05)
    net.heal()
    net.run(5)
    assert story(cal.poll()) == story(ada.poll())


def test_a_newcomer_that_takes_over_gives_a_guest_that_was_frozen_time_to_answer(tmp_path):
    net = Network(1, delay=0.01)
    ada, ben = party(net)
    ben.freeze(tmp_path / "ben")
    cal = net.join(ada.address, game=GAME, player="Cal")
    net.run(TIMEOUT + 5)
    net.block(ada, ben)
    ben = net.machine(ben).thaw(tmp_path / "ben")
    net.run(0.5)
    ada.transfer_host(seen_by(ada, cal))
    net.run(0.5)
    net.heal()
    net.run(5)
    assert ben.is_open
    assert names(ben) == names(cal) == ["Ada", "Ben", "Cal"]


def test_a_guest_that_lags_finds_a_host_of_whom_it_has_never_heard():
    net = Network(1, delay=0.01)
    ada, ben, cal = party(net, 3)
    net.block(cal, ben)
    ada.transfer_host(seen_by(ada, ben))
    net.run(0.1)
    dee = net.join(ben.address, game=GAME, player="Dee")
    dee.wait_joined()
    ben.transfer_host(seen_by(ben, dee))
    net.heal()
    net.run(3 * TIMEOUT)
    assert dee.is_host
    assert names(cal) == names(dee) == ["Ada", "Ben", "Cal", "Dee"]


def test_a_new_host_that_freezes_at_once_tells_guests_that_it_has_yet_to_hear(tmp_path):
    net = Network(1, delay=0.01)
    ada, *others, heir = party(net, 5)
    ada.transfer_host(seen_by(ada, heir))
    net.run_until(lambda: heir.is_host)
    net.partition([heir], [others[-1]])
    net.call_at(net.now + 0.5, net.heal)
    heir.freeze(tmp_path / "heir")
    net.run(2 * TIMEOUT)
    heir = net.machine(heir).thaw(tmp_path / "heir")
    net.run(3 * TIMEOUT)
    assert names(heir) == names(others[-1]) == ["Ada", "Ben", "Cal", "Dee", "Eve"]


def test_a_host_that_closes_before_anyone_follows_it_leaves_the_session_alive():
    net = Network(1, delay=0.01)
    ada, ben = party(net)
    ada.transfer_host(seen_by(ada, ben))
    net.run_until(lambda: ben.is_host)
    net.block(ada, ben)
    ben.close()
    net.heal()
    net.run(1)
    assert ada.is_host
    assert names(ada) == ["Ada"]


def test_a_host_that_hands_over_to_a_leaver_stays_in_the_session():
    net = Network(1, delay=0.01)
    ada, ben, cal = party(net, 3)
    net.block(ben, cal)
    ada.transfer_host(seen_by(ada, cal))
    net.run(0.1)
    ada.close(wait=False)
    cal.transfer_host(seen_by(cal, ada))
    net.run(0.015)
    net.heal()
    net.run(3 * TIMEOUT)
    assert cal.is_open
    assert names(ben) == names(cal) == ["Ben", "Cal"]


def test_the_first_host_is_first_in_line_if_its_heir_has_just_crashed():
    net = Network(1, delay=0.01)
    ada, ben, cal = party(net, 3)
    net.machine(cal).crash()
    ada.transfer_host(seen_by(ada, cal))
    net.run(3 * TIMEOUT)
    assert ada.is_host
    assert names(ada) == names(ben) == ["Ada", "Ben"]


def test_a_newcomer_gives_an_heir_that_was_frozen_time_to_claim(tmp_path):
    net = Network(1, delay=0.01)
    ada, ben = party(net)
    ben.freeze(tmp_path / "ben")
    cal = net.join(ada.address, game=GAME, player="Cal")
    net.run(TIMEOUT - 0.5)
    net.partition([ben], [cal])
    ben = net.machine(ben).thaw(tmp_path / "ben")
    ada.transfer_host(seen_by(ada, ben))
    net.run(2)
    net.heal()
    net.run(3 * TIMEOUT)
    assert cal.is_open
    assert names(cal) == names(ben) == ["Ada", "Ben", "Cal"]


def test_a_host_that_hands_over_and_freezes_first_delivers_the_news(tmp_path):
    net = Network(1, delay=0.01, bandwidth=1e6)
    ada, ben, cal = party(net, 3)
    net.machine(cal).set(bandwidth=2e5)
    ada.send(ALL, bytes(20_000), delivery=Delivery.LOCKSTEP)
    ada.transfer_host(seen_by(ada, ben))
    net.run_until(lambda: ben.is_host)
    ada.freeze(tmp_path / "ada")
    net.run(3 * TIMEOUT)
    assert cal.players[ben.me.id].is_host
    assert names(ben) == ["Ada", "Ben", "Cal"]


@pytest.mark.parametrize("is_frozen", [False, True])
def test_guests_wait_for_an_heir_that_is_away_though_they_never_met_it(tmp_path, is_frozen):
    net = Network(1, delay=0.01)
    ada, *others, heir = party(net, 5)
    if is_frozen:
        heir.freeze(tmp_path / "heir")
    else:
        net.machine(heir).stall(3 * TIMEOUT)
    net.run(2)
    ada.transfer_host(next(player for player in ada.players.values() if player.name == "Eve"))
    net.run(3 * TIMEOUT)
    if is_frozen:
        heir = net.machine(heir).thaw(tmp_path / "heir")
    net.run(5)
    assert heir.is_host
    assert [len(session.players) for session in (ada, *others, heir) if session.is_open] == [5] * 5
