import pytest

import anetpy
from anetpy import ALL, HOST, Delivery, HostChanged, Message, PlayerLeft, Reason, SessionLost
from anetpy.sim import Network
from simulated import GAME, names, only, party, received, seen_by, story

TIMEOUT = anetpy.Config().timeout


def assert_together(sessions, host):
    assert [session for session in sessions if session.is_host] == [host]
    for session in sessions:
        assert session.is_open
        assert session.host_player.id == host.me.id
        assert sorted(session.players) == sorted(other.me.id for other in sessions)


def leave(net, host, how):
    if how == "crash":
        net.machine(host).crash()
    else:
        host.close(wait=False)


@pytest.mark.parametrize("how", ["close", "crash"])
@pytest.mark.parametrize("size", [2, 3, 6])
def test_it_takes_at_most_four_round_trips_and_100_ms(how, size):
    net = Network(1, delay=0.05)
    host, *guests = party(net, size)
    host.send(ALL, b"so that the time-out runs from now")
    limit = (0.05 + TIMEOUT if how == "crash" else 0) + 4 * 0.1 + 0.1
    leave(net, host, how)
    net.run(limit)
    assert_together(guests, guests[0])
    for guest in guests:
        told = story(only(HostChanged | PlayerLeft, guest.poll()))
        assert told == [("HostChanged", "Ben"), ("PlayerLeft", "Ada")]


@pytest.mark.parametrize("how", ["close", "crash"])
def test_everything_survives_and_newcomers_join_the_new_host(how):
    net = Network(2, delay=0.03, loss=0.2)
    host, heir, other = party(net, 3, password="word")
    host.create_group("red").add(seen_by(host, other))
    host.vars["map"] = bytes(5000)
    other.me.vars["score"] = 3
    net.run(10)
    leave(net, host, how)
    net.run(25)
    (listing,) = net.discover(GAME, timeout=3)
    assert (listing.id, listing.address) == (host.info.id, heir.address)
    with pytest.raises(anetpy.JoinRefused):
        net.join(listing, game=GAME).wait_joined()
    late = net.join(listing, game=GAME, player="Dee", password="word")
    net.run(10)
    assert_together([heir, other, late], heir)
    assert late.me.id > other.me.id
    assert late.vars == {"map": bytes(5000)}
    assert seen_by(late, other).vars == {"score": 3}
    assert [player.name for player in late.groups[1].members] == ["Cal"]


@pytest.mark.parametrize("how", ["close", "crash"])
@pytest.mark.parametrize("seed", range(4))
def test_survivors_lose_and_repeat_nothing_and_see_one_order(how, seed):
    net = Network(seed, delay=0.04, jitter=0.02, loss=0.3)
    host, *guests = party(net, 4)
    sent = [b"%d" % number for number in range(150)]
    for number, data in enumerate(sent):
        for session in [*guests, host] if number <= 30 else guests:
            session.send(ALL, data, delivery=Delivery.LOCKSTEP, channel=1)
            session.send(ALL, data)
        if number == 30:
            leave(net, host, how)
        net.run(0.15)
    net.run(20)
    orders = []
    for guest in guests:
        events = only(Message | PlayerLeft | HostChanged, guest.poll())
        orders.append(story(e for e in events if getattr(e, "channel", 1) == 1))
        for sender in guests:
            messages = [m for m in only(Message, events) if m.sender.id == sender.me.id]
            assert [m.data for m in messages if m.channel == 1] == sent
            assert [m.data for m in messages if m.channel == 0] == (sent if sender != guest else [])
    assert orders[0] == orders[1] == orders[2]


def test_what_the_host_told_only_one_guest_reaches_all():
    net = Network(1, delay=0.02)
    host, *guests = party(net, 4)
    net.partition([host], guests[:2])
    host.send(ALL, b"last", delivery=Delivery.LOCKSTEP)
    host.vars["last"] = "word"
    net.run(0.5)
    net.machine(host).crash()
    net.run(20)
    for guest in guests:
        assert (received(guest), guest.vars) == ([b"last"], {"last": "word"})


def test_transfer_and_back():
    net = Network(1, delay=0.02, loss=0.1)
    sessions = host, one, other = party(net, 3)
    host.vars["round"] = 1
    host.transfer_host(seen_by(host, other))
    assert not host.is_host
    net.run(5)
    assert_together(sessions, other)
    other.vars["round"] += 1
    one.send(HOST, b"for the host")
    net.run(5)
    assert (received(other), received(host), host.vars["round"]) == ([b"for the host"], [], 2)
    other.transfer_host(seen_by(other, host))
    net.run(40)
    assert_together(sessions, host)


@pytest.mark.parametrize("hosting", [{"migrate": False}, {"player": None}])
@pytest.mark.parametrize(("how", "reason"), [("close", "HOST_CLOSED"), ("crash", "TIMED_OUT")])
def test_without_migration_the_session_ends(hosting, how, reason):
    net = Network(1, delay=0.02)
    host, *guests = party(net, 3, **hosting)
    with pytest.raises(anetpy.NotPermitted):
        host.transfer_host(seen_by(host, guests[0]))
    leave(net, host, how)
    net.run(TIMEOUT + 1)
    assert [guest.poll()[-1].reason for guest in guests] == [Reason[reason]] * 2


def test_a_guest_that_is_cut_off_is_lost_and_takes_over_nothing():
    net = Network(1, delay=0.02)
    host, first, *others = party(net, 4)
    net.partition([first], [host, *others])
    net.run(TIMEOUT + 1)
    assert first.poll()[-1].reason is Reason.TIMED_OUT
    assert_together([host, *others], host)


def test_one_guest_that_loses_the_host_cannot_depose_it():
    net = Network(1, delay=0.02)
    host, first, *others = party(net, 4)
    net.partition([first], [host])
    net.run(3 * TIMEOUT)
    assert not first.is_open
    assert_together([host, *others], host)


def test_two_machines_each_carry_on_alone_and_never_merge():
    net = Network(1, delay=0.02)
    host, guest = party(net)
    net.partition([host], [guest])
    net.run(TIMEOUT + 1)
    net.heal()
    net.run(30)
    assert_together([host], host)
    assert_together([guest], guest)


def test_a_host_that_wakes_up_deposed_is_lost():
    net = Network(1, delay=0.02)
    host, *guests = party(net, 4)
    net.machine(host).suspend(30)
    net.run(45)
    assert host.poll()[-1].reason is Reason.SUPERSEDED
    assert_together(guests, guests[0])


def test_the_host_dies_during_a_join_and_its_successor_dies_too():
    net = Network(1, delay=0.05, loss=0.05)
    host, heir, *others = party(net, 5)
    unlucky = net.join(host.address, game=GAME, player="Zed")
    net.run_until(lambda: "Zed" in names(host))
    net.block(host, unlucky)
    net.machine(host).crash()
    net.run_until(lambda: heir.is_host)
    net.machine(heir).crash()
    net.run(60)
    unlucky.close()
    late = net.join(others[0].address, game=GAME, player="New")
    net.run(5)
    assert_together([*others, late], others[0])


def test_everyone_closes_at_once():
    net = Network(1, delay=0.03)
    sessions = party(net, 4)
    for session in sessions:
        session.send(ALL, b"good game")
        session.close(wait=False)
    net.run(1.5)
    assert not any(session.is_open for session in sessions)


def test_the_named_successor_is_leaving_too():
    net = Network(1, delay=0.03)
    host, heir, *others = party(net, 4)
    host.close(wait=False)
    heir.close(wait=False)
    net.run(2)
    assert_together(others, others[0])
    assert not only(SessionLost, others[1].poll())


def test_a_new_host_without_admit_lets_nobody_in():
    net = Network(1, delay=0.01)
    host, heir = party(net, admit=lambda request: request.name != "Eve")
    host.close()
    with pytest.raises(anetpy.JoinRefused):
        net.join(heir.address, game=GAME, player="Eve").wait_joined()
    heir.admit = lambda request: True
    net.join(heir.address, game=GAME, player="Cal").wait_joined()


def test_an_election_waits_for_a_voter_that_is_stalled():
    net = Network(1, delay=0.02)
    host, heir, stalled = party(net, 3)
    net.machine(stalled).stall(40)
    net.run(1)
    net.machine(host).crash()
    net.run(60)
    assert_together([heir, stalled], heir)


@pytest.mark.parametrize("seed", range(5))
def test_a_closing_hosts_messages_come_before_host_changed(seed):
    net = Network(seed, delay=0.03, loss=0.2)
    host, *guests = party(net, 3)
    host.send(ALL, bytes(20_000))
    host.close()
    net.run(5)
    for guest in guests:
        told = story(only(Message | HostChanged, guest.poll()))
        assert told == [("Message", "Ada"), ("HostChanged", "Ben")]


@pytest.mark.parametrize("how", ["stalled", "frozen"])
def test_a_new_host_waits_for_a_guest_that_it_has_never_spoken_to(how, tmp_path):
    net = Network(1, delay=0.02)
    host, _, _, heir, away = party(net, 5)
    machine = net.machine(away)
    if how == "stalled":
        machine.stall(60)
    else:
        away.freeze(tmp_path / "freeze.dat")
    net.run(2)
    host.transfer_host(seen_by(host, heir))
    net.run(58)
    if how == "frozen":
        away = machine.thaw(tmp_path / "freeze.dat")
    net.run(40)
    away.send(ALL, b"back", delivery=Delivery.LOCKSTEP)
    net.run(1)
    assert away.host_player.id == heir.me.id
    assert received(heir) == [b"back"]


@pytest.mark.parametrize("seed", range(8))
def test_a_closing_host_waits_for_a_guest_that_is_only_quiet(seed):
    net = Network(seed, delay=0.02)
    host, guest = party(net)
    net.block(host, guest)
    host.send(ALL, b"game over")
    net.run(1.5)
    net.call_at(net.now + 1, net.heal)
    net.set(loss=0.3)
    host.close()
    net.run(5)
    told = [type(event) for event in guest.poll()]
    assert told.index(anetpy.Message) < told.index(anetpy.HostChanged)


@pytest.mark.parametrize("head_start", [0, 0.01, 0.025, 0.05])
def test_a_guest_may_freeze_just_as_the_host_changes(head_start, tmp_path):
    net = Network(1, delay=0.02)
    host, _, _, heir, away = party(net, 5)
    net.machine(heir).set(delay=0.1)
    host.transfer_host(seen_by(host, heir))
    net.run(head_start)
    away.freeze(tmp_path / "freeze.dat")
    net.run(60)
    away = net.machine(away).thaw(tmp_path / "freeze.dat")
    net.run(40)
    assert (away.is_open, away.host_player.id, len(heir.players)) == (True, heir.me.id, 5)


def test_a_host_that_is_leaving_is_not_handed_the_session_back():
    net = Network(1, delay=0.02)
    host, heir, _ = party(net, 3)
    leaver = seen_by(heir, host)
    host.close(wait=False)
    net.run(0.07)
    with pytest.raises(anetpy.InvalidArgument):
        heir.transfer_host(leaver)


def test_the_first_host_stays_when_its_successor_closes_at_once():
    net = Network(1, delay=0.02)
    host, heir, other = party(net, 3)
    host.transfer_host(seen_by(host, heir))
    net.block(host, heir)
    net.call_at(net.now + 0.2, net.heal)
    net.run_until(lambda: heir.is_host)
    heir.close()
    net.run(30)
    assert names(host) == names(other) == ["Ada", "Cal"]


def test_the_log_does_not_pile_up_under_hosts_that_keep_changing():
    net = Network(1, delay=0.02)
    sessions = party(net, 3)
    for turn in range(30):
        host, heir = sessions[turn % 3], sessions[(turn + 1) % 3]
        host.send(ALL, b"move", delivery=Delivery.LOCKSTEP)
        host.transfer_host(seen_by(host, heir))
        net.run(2)
    assert max(len(session._core.log.tail().entries) for session in sessions) < 10


def test_a_guest_does_not_wait_for_ever_for_a_successor_that_had_timed_out():
    net = Network(1, delay=0.02)
    host, heir, guest = party(net, 3)
    net.partition([heir], [guest])
    net.machine(host).stall(20)  # So that nothing is forwarded either.
    net.machine(heir).crash()
    net.run(20)
    host.transfer_host(seen_by(host, heir))
    net.run(120)
    assert not guest.is_open or guest.host_player.name != "Ben"
