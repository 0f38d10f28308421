"""Joins that fail, and machines that come back as somebody else."""

import pytest

from anetpy import ALL, HOST, JoinRefused, PlayerLeft, Reason, SessionLost
from anetpy.sim import Network
from simulated import GAME, names, only, party, received
from stranger import HANDSHAKE, KNOCK, REFUSAL, RESET, knock, step_of, unwrap


@pytest.mark.parametrize("reason", [Reason.FULL, Reason.WRONG_PASSWORD, Reason.WRONG_VERSION])
def test_a_refusal_is_prompt_though_the_first_is_lost(reason):
    def lose_the_first_refusal(source, destination, datagram):
        if reason is Reason.WRONG_VERSION and step_of(datagram) == KNOCK:
            return [knock(unwrap(datagram)[1], password=True, version=2)]
        is_farewell = datagram[0] != HANDSHAKE and len(datagram) > 40
        if source == host.address and not lost and (is_farewell or step_of(datagram) == REFUSAL):
            lost.append(datagram)
            return []
        return None

    net, lost = Network(1, delay=0.02), []
    host = net.host("A", game=GAME, player="Ada", max_players=1, password="right")
    net.tap = lose_the_first_refusal
    password = "wrong" if reason is Reason.WRONG_PASSWORD else "right"
    with pytest.raises(JoinRefused) as raised:
        net.join(host.address, game=GAME, player="Ben", password=password).wait_joined()
    assert raised.value.reason is reason
    assert lost
    assert net.now < 1


@pytest.mark.parametrize("max_players", [2, 16])
def test_a_restarted_guest_takes_its_place_again_and_hears_nothing_old(max_players):
    net = Network(1, delay=0.02)
    host, guest = party(net, max_players=max_players)
    machine, late = net.machine(guest), []
    net.tap = lambda *datagram: late.append(datagram) or []
    host.send(ALL, b"old")
    net.tap = None
    net.run(1)
    machine.crash()
    net.run(0.1)
    again = machine.join(host.address, game=GAME, player="Ben again")
    again.wait_joined(1.5)
    for datagram in late:
        net.inject(*datagram)
    net.run(1)
    assert received(again) == []
    assert names(host) == names(again) == ["Ada", "Ben again"]
    assert only(PlayerLeft, host.poll())[0].reason is Reason.RESTARTED


@pytest.mark.parametrize("migrate", [False, True])
@pytest.mark.parametrize("idle", [10, 10.7, 11.4])
def test_guests_learn_of_a_restarted_host_from_a_short_echo(migrate, idle):
    net = Network(1, delay=0.02)
    host, *guests = party(net, 3, migrate=migrate)
    net.run(idle)
    address, asked, answers = host.address, [], []
    net.machine(host).crash()
    net.machine(host).host("Again", game=GAME)
    net.tap = lambda source, _, datagram: (answers if source == address else asked).append(datagram)
    net.run(3)
    for guest in guests:
        assert only(PlayerLeft if migrate else SessionLost, guest.poll())
    assert set(answers) <= {bytes([RESET]) + datagram[:5] for datagram in asked}
    assert len(answers) >= 2 * len(guests)


def test_forged_resets_do_not_end_a_link_whose_probe_is_answered():
    def forge(source, destination, datagram):
        net.inject(destination, source, bytes([RESET]) + datagram[:5])

    net = Network(1, delay=0.05, loss=0.05)
    host, guest = party(net)
    net.tap = forge
    for _ in range(20):
        guest.send(HOST, b"here")
        net.run(1)
    assert received(host) == [b"here"] * 20
    assert names(host) == names(guest) == ["Ada", "Ben"]


def test_a_frozen_guest_thaws_though_another_game_has_taken_its_port(tmp_path):
    net = Network(1, delay=0.02)
    host, guest = party(net)
    machine = net.machine(guest)
    guest.freeze(tmp_path / "frozen")
    machine.join(net.host("Another", game=GAME).address, game=GAME)
    for _ in range(5):
        host.send(ALL, b"meanwhile")
        net.run(1)
    thawed = machine.thaw(tmp_path / "frozen")
    net.run(3)
    assert names(host) == ["Ada", "Ben"]
    assert received(thawed) == [b"meanwhile"] * 5
