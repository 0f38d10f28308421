"""Play through every kind of NAT: punched where that can work, and relayed where it cannot."""

import itertools

import pytest

from anetpy import ALL, HOST, Delivery, HostChanged, PlayerLeft, Reason, SessionLost
from anetpy.sim import Nat, Network
from served import SYMMETRIC, all_hear_each_other, join, listed, party_behind, publish
from simulated import GAME, names, only, received, seen_by

UNPUNCHABLE = [{Nat.SYMMETRIC}, {Nat.SYMMETRIC, Nat.PORT_RESTRICTED}]


def relayed_while_talking(net, server, sessions):
    before = server.hub.counters["relayed"]
    assert all_hear_each_other(net, sessions)
    return server.hub.counters["relayed"] - before


@pytest.mark.parametrize("loss", [0, 0.05])
@pytest.mark.parametrize(("hosts", "guests"), list(itertools.product(Nat, Nat)))
def test_every_pair_connects_within_three_seconds(hosts, guests, loss):
    net = Network(seed=2, delay=0.04, loss=loss)
    server = net.server()
    host = publish(net, server, on=net.add_machine(hosts))
    began = net.now
    guest = join(net, server, host.code, on=net.add_machine(guests))
    guest.send(HOST, b"hello")
    net.run_until(lambda: received(host) == [b"hello"])
    assert net.now - began < 3
    net.run(5)
    if not loss:
        needs_relay = {hosts, guests} in UNPUNCHABLE
        assert bool(relayed_while_talking(net, server, [host, guest])) == needs_relay


@pytest.mark.parametrize("hairpin", [False, True])
@pytest.mark.parametrize("nat", Nat)
def test_two_players_behind_one_nat_play_without_the_relay(net, server, nat, hairpin):
    router = net.add_router(nat, hairpin=hairpin)
    host = publish(net, server, on=net.add_machine(router))
    began = net.now
    guest = join(net, server, host.code, on=net.add_machine(router))
    assert net.now - began < 3
    net.run(2)
    assert relayed_while_talking(net, server, [host, guest]) == 0


@pytest.mark.parametrize("nat", Nat)
def test_a_nat_keeps_out_a_join_that_has_no_server(net, nat):
    host = net.add_machine(nat).host("Hidden", game=GAME, player="Ada")
    guest = net.join(host.address, game=GAME, player="Ben")
    net.run(10)
    assert [lost.reason for lost in only(SessionLost, guest.poll())] == [Reason.NO_ANSWER]
    assert net.discover(GAME) == []


def test_guests_punch_through_to_each_other(net, server):
    sessions = party_behind(net, server, *[Nat.PORT_RESTRICTED] * 5)
    assert all_hear_each_other(net, sessions)
    assert relayed_while_talking(net, server, sessions) == 0


@pytest.mark.parametrize("how", ["crash", "close", "transfer"])
@pytest.mark.parametrize("nats", [[nat] * 4 for nat in Nat] + [list(Nat), list(Nat)[::-1]])
def test_the_host_migrates(net, server, nats, how):
    host, *guests = party_behind(net, server, *nats)
    code = host.code
    if how == "crash":
        net.machine(host).crash()
    elif how == "close":
        assert host.close()
    else:
        host.transfer_host(seen_by(host, guests[0]))
    net.run(20 if how == "crash" else 2)
    for guest in guests:
        assert [moved.player.name for moved in only(HostChanged, guest.poll())] == ["Ben"]
    late = join(net, server, code, "Eve", on=net.add_machine(SYMMETRIC))
    assert all_hear_each_other(net, [*guests, late, *[host] * (how == "transfer")])
    assert listed(net, server) == ["Party"]


def test_a_first_host_that_has_handed_over_can_take_over_again(net, server):
    ada, ben, cal = party_behind(net, server, *[SYMMETRIC] * 3)
    ada.transfer_host(seen_by(ada, ben))
    net.run(3)
    net.machine(ben).crash()
    net.run(20)
    assert ada.is_host
    assert all_hear_each_other(net, [ada, cal])


def test_a_router_that_forgets_its_ports_loses_nothing_and_is_punched_again(net, server):
    host, guest = party_behind(net, server, Nat.PORT_RESTRICTED, Nat.PORT_RESTRICTED)
    for number in range(100):
        guest.send(HOST, bytes([number]))
        if number == 30:
            net.machine(guest).router.reboot()
        net.run(0.05)
    net.run(10)
    assert received(host) == [bytes([number]) for number in range(100)]
    assert relayed_while_talking(net, server, [host, guest]) == 0


def test_a_megabyte_is_relayed_through_a_small_mtu():
    net = Network(seed=3, delay=0.02, mtu=1280, loss=0.01)
    host, guest = party_behind(net, net.server(), SYMMETRIC, SYMMETRIC)
    guest.send(HOST, payload := bytes(range(250)) * 4000)
    net.run_until(lambda: received(host) == [payload], timeout=20)


def test_the_relay_cannot_read_what_it_carries(net, server):
    seen, pass_on = [], server.hub.relay
    server.hub.relay = lambda client, records, now: (
        seen.extend(record for _, record in records),
        pass_on(client, records, now),
    )
    host, guest = party_behind(net, server, SYMMETRIC, SYMMETRIC)
    guest.send(HOST, b"a secret plan")
    net.run(1)
    assert received(host) == [b"a secret plan"]
    assert seen
    assert not any(b"secret" in record or b"Ben" in record for record in seen)


def test_the_relay_holds_a_client_to_its_quota(net):
    server = net.server(relay_rate=20_000)
    host, guest, other = party_behind(net, server, *[SYMMETRIC] * 3)
    for _ in range(500):
        guest.send(HOST, bytes(1000), delivery=Delivery.UNRELIABLE)
        other.send(HOST, b"small", delivery=Delivery.UNRELIABLE)
        net.run(0.01)
    net.run(1)
    arrived = received(host)
    assert 50 < arrived.count(bytes(1000)) < 120
    assert arrived.count(b"small") == 500


def test_the_clients_at_one_address_share_a_quota(net):
    server = net.server(relay_rate_per_ip=20_000)
    router = net.add_router(SYMMETRIC)
    host, *guests = party_behind(net, server, SYMMETRIC, router, router)
    for _ in range(500):
        for guest in guests:
            guest.send(HOST, bytes(1000), delivery=Delivery.UNRELIABLE)
        net.run(0.01)
    net.run(1)
    assert 100 < len(received(host)) < 120


@pytest.mark.parametrize("who", [0, 1])
def test_a_relayed_game_that_stops_polling_is_not_dropped(net, server, who):
    sessions = party_behind(net, server, *[SYMMETRIC] * 3)
    for session in sessions:
        session.send(ALL, b"before")
    net.machine(sessions[who]).stall(40)
    net.run(45)
    for session in sessions:
        assert names(session) == ["Ada", "Ben", "Cal"]
        assert received(session) == [b"before"] * 2
    assert listed(net, server) == ["Party"]


@pytest.mark.parametrize("who", [0, 1])
def test_a_relayed_session_freezes_and_thaws(net, server, who, tmp_path):
    sessions = party_behind(net, server, *[SYMMETRIC] * 3)
    code, machine = sessions[0].code, net.machine(sessions[who])
    sessions[who].freeze(tmp_path / "frozen")
    net.run(60)
    assert listed(net, server) == ["Party"]
    sessions[who] = machine.thaw(tmp_path / "frozen")
    assert sessions[who].code == code
    assert all_hear_each_other(net, sessions, within=5)
    assert len(join(net, server, code, "Dee").players) == 4


def test_a_relayed_guest_hears_why_it_was_kicked_and_the_rest_why_it_ends(net, server):
    host, ben, cal = party_behind(net, server, *[SYMMETRIC] * 3, migrate=False)
    host.kick(seen_by(host, ben), "cheating")
    net.run(1)
    assert only(SessionLost, ben.poll()) == [SessionLost(Reason.KICKED, "cheating")]
    assert [left.reason for left in only(PlayerLeft, cal.poll())] == [Reason.KICKED]
    assert host.close("bedtime")
    assert only(SessionLost, cal.poll(1)) == [SessionLost(Reason.HOST_CLOSED, "bedtime")]


def test_guests_that_may_not_talk_never_learn_each_others_addresses(net, server):
    nats = [Nat.FULL_CONE] * 3
    _, ben, cal = party_behind(net, server, *nats, guest_messages=False)
    assert seen_by(ben, cal).address is None


def test_admit_sees_where_a_relayed_joiner_is(net, server):
    asked = []
    host = publish(net, server, admit=asked.append)
    machine = net.add_machine(SYMMETRIC)
    join(net, server, host.code, on=machine)
    assert asked[0].address.startswith(f"udp://{machine.router.ip}:")


def test_a_guest_that_cannot_reach_the_server_is_forwarded_by_the_host(net, server):
    host = publish(net, server)
    ben = join(net, server, host.code, on=net.add_machine(SYMMETRIC))
    walled = net.add_machine(SYMMETRIC)
    net.partition([walled], [server.machine])
    cal = walled.join(host.address, game=GAME, player="Cal")
    net.run(1)
    assert all_hear_each_other(net, [host, ben, cal])
