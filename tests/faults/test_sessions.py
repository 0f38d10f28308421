"""What a game sees when the session's own traffic is late or lost."""

import pytest

from anetpy import ALL, Config, Message, PlayerLeft, ReadOnlyValue, VarChanged
from anetpy.sim import Network
from simulated import GAME, names, only, party, seen_by, story


def test_the_last_of_a_thousand_writes_is_lost_and_still_arrives():
    net = Network(1, delay=0.05, loss=0.2)
    host, writer = party(net)
    machine = net.machine(writer)
    before = machine.sent_datagrams
    for number in range(999):
        writer.me.vars["score"] = number
        net.run(0.002)
    net.block(writer, host)
    writer.me.vars["score"] = 999
    net.run(1)
    assert seen_by(host, writer).vars["score"] < 999
    net.heal()
    net.run(5)
    assert only(VarChanged, host.poll())[-1].value == 999
    assert machine.sent_datagrams - before < 250


def test_a_players_list_cannot_be_changed_in_place_on_any_machine():
    net = Network(1)
    host, guest = party(net)
    guest.me.vars["bag"] = ["sword"]
    net.run(1)
    for player in guest.me, seen_by(host, guest):
        with pytest.raises(ReadOnlyValue):
            player.vars["bag"].append("shield")
        assert player.vars["bag"] == ["sword"]


def test_a_leavers_last_data_comes_before_its_leaving_however_late():
    net = Network(1, delay=0.01)
    _, leaver, slow = party(net, 3)
    leaver.send(ALL, b"opens the link")
    net.run(1)
    slow.poll()
    ends = net.machine(leaver).ip, net.machine(slow).ip

    def delay(source, destination, datagram):
        if f"/{ends[0]}:" in source and f"/{ends[1]}:" in destination:
            net.call_at(net.now + 0.4, net.inject, source, destination, datagram)
            return []
        return None

    net.tap = delay
    leaver.send(ALL, b"last words", channel=7)
    leaver.close(wait=False)
    net.run(10)
    assert story(only(Message | PlayerLeft, slow.poll())) == [
        ("Message", "Ben"),
        ("PlayerLeft", "Ben"),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_three_hosts_are_lost_in_a_row_and_those_who_stay_agree(seed):
    net, config = Network(seed, delay=0.03, loss=0.05), Config(timeout=5)
    host, *guests = party(net, 7, config=config)
    host.create_group("red").add(seen_by(host, guests[-1]))
    for session in guests:
        session.me.vars["seat"] = session.me.name
    ids = {session.me.name: session.me.id for session in guests}
    net.run(2)

    def next_host():
        net.run_until(lambda: any(guest.is_host for guest in guests))
        (heir,) = [guest for guest in guests if guest.is_host]
        guests.remove(heir)
        return heir

    unlucky = net.join(host.address, game=GAME, player="Zed", config=config)
    net.run_until(lambda: "Zed" in names(host))
    net.block(host, unlucky)
    net.machine(host).crash()
    net.machine(next_host()).crash()
    cut_off = next_host()
    net.run(15)
    net.partition([cut_off], guests)
    cut_off.vars["map"] = "lost with the fork"
    last = next_host()
    last.vars["map"] = "docks"
    net.heal()
    net.run(20)
    together = [last, *guests, net.join(last.address, game=GAME, player="New")]
    net.run(5)
    assert [session for session in together if session.is_host] == [last]
    for session in together:
        players = {player.name: player for player in session.players.values()}
        assert sorted(players) == sorted(each.me.name for each in together)
        assert players.pop("New").id > max(ids.values())
        assert all((each.id, each.vars) == (ids[n], {"seat": n}) for n, each in players.items())
        assert session.vars == {"map": "docks"}
        assert [[p.name for p in group.members] for group in session.groups.values()] == [["Gus"]]
