import pytest

import anetpy
from anetpy import ALL, HOST, Config, Delivery, PlayerLeft, PlayerQuiet, Pong, Reason, SessionLost
from anetpy.sim import Network
from simulated import GAME, names, only, party, received, seen_by, story


def test_a_new_player_can_be_used_at_once():
    net = Network(1, delay=0.05, loss=0.2)
    host, guest, other = party(net, 3)
    second = guest.create_player("Bea")
    assert guest.players[second.id] is second
    second.vars["ready"] = True
    guest.send(ALL, b"hello", sender=second)
    guest.remove_player(second)
    assert names(guest) == ["Ada", "Ben", "Cal"]
    net.run(10)
    for session in host, guest, other:
        events = only(anetpy.PlayerJoined | anetpy.Message | PlayerLeft, session.poll())
        assert story(events) == [("PlayerJoined", "Bea"), ("Message", "Bea"), ("PlayerLeft", "Bea")]
        assert events[0].player.id == second.id
        assert events[-1].player.vars == {"ready": True}
    assert guest.create_player("Bo").id not in (second.id, guest.me.id)


def test_all_reaches_other_local_players_but_not_the_sender():
    net = Network(1)
    host, _ = party(net)
    host.send(ALL, b"alone")
    second = host.create_player("Ann")
    host.send(ALL, b"together")
    host.send(second, b"direct")
    assert received(host) == [b"together", b"direct"]


def test_player_limits():
    net = Network(1, delay=0.05)
    host, one, other = party(net, 3, max_players=4, config=Config(players_per_machine=2))
    winner = one.create_player("Won")
    with pytest.raises(anetpy.LimitExceeded):
        one.create_player("Third")
    net.run(0.01)
    loser = other.create_player("Lost")
    net.run(1)
    assert names(host) == names(other) == ["Ada", "Ben", "Cal", winner.name]
    assert only(PlayerLeft, other.poll())[0].player is loser


def test_rename_and_blob():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    guest.me.rename("Benjamin")
    guest.me.set_blob(b"\1\2")
    assert guest.me.name == "Benjamin"
    net.run(1)
    assert story(host.poll()) == [("PlayerChanged", "Benjamin")] * 2
    late = net.join(host.address, game=GAME)
    late.wait_joined()
    assert seen_by(late, guest).blob == b"\1\2"
    with pytest.raises(anetpy.NotPermitted):
        seen_by(host, guest).rename("Mine")


def test_nobody_acts_for_another_machines_player():
    host, guest = party(Network(1))
    for forbidden in (
        lambda: guest.send(ALL, b"", sender=guest.host_player),
        lambda: guest.send(ALL, b"", sender=HOST),
        lambda: guest.remove_player(guest.host_player),
        lambda: guest.kick(guest.host_player),
        lambda: guest.transfer_host(guest.me),
        lambda: guest.create_group("Mine"),
        lambda: host.remove_player(seen_by(host, guest)),
    ):
        with pytest.raises(anetpy.NotPermitted):
            forbidden()


def test_kicking_everyone_while_iterating():
    net = Network(1, delay=0.02, loss=0.1)
    host, *guests = party(net, 4)
    for player in host.players.values():
        if not player.is_local:
            host.send(player, b"last words")
            host.kick(player, "closing time")
            host.send(player, b"to nobody")
    net.run(5)
    assert [left.reason for left in only(PlayerLeft, host.poll())] == [Reason.KICKED] * 3
    for guest in guests:
        message, lost = only(anetpy.Message | SessionLost, guest.poll())
        assert (message.data, lost) == (b"last words", SessionLost(Reason.KICKED, "closing time"))


def test_groups():
    net = Network(1, delay=0.02, loss=0.3)
    host, inside, outside = party(net, 3)
    red = host.create_group("red")
    red.add(host.me)
    red.add(seen_by(host, inside))
    host.send(red, b"for red")
    net.run(10)
    assert story(inside.poll()) == [
        "GroupCreated",
        ("MemberAdded", "Ada"),
        ("MemberAdded", "Ben"),
        ("Message", "Ada"),
    ]
    assert received(outside) == received(host) == []
    assert [player.name for player in outside.groups[red.id].members] == ["Ada", "Ben"]
    outside.send(outside.groups[red.id], b"from outside")
    net.run(10)
    assert received(host) == received(inside) == [b"from outside"]
    inside.close()
    net.run(10)
    assert red.members == [host.me]
    host.remove_group(red)
    net.run(10)
    assert outside.groups == {}


def test_quiet_comes_early_and_gone_late():
    net = Network(1, delay=0.02)
    host, guest, other = party(net, 3)
    player = seen_by(host, guest)
    net.partition([guest], [host, other])
    host.send(player, b"there?")
    net.run(1.5)
    assert host.poll() == [PlayerQuiet(player, True)]
    assert seen_by(other, guest).quiet
    net.heal()
    net.run(4)
    assert host.poll() == [PlayerQuiet(player, False)]
    net.machine(guest).crash()
    net.run(11)
    assert player.id in host.players
    net.run(5)
    assert only(PlayerLeft, other.poll())[0].reason is Reason.TIMED_OUT


def test_rtt_and_loss_for_any_player():
    net = Network(1, delay=0.04)
    *_, one, other = party(net, 5)
    player = seen_by(one, other)
    assert player.rtt is None
    net.run(3)
    one.ping(player)
    (pong,) = one.poll(3)
    assert pong.player is player
    assert 0.08 <= pong.rtt <= 0.16
    net.set(loss=0.2)
    for _ in range(1000):
        one.send(player, b"x", delivery=Delivery.UNRELIABLE)
        net.run(0.02)
    assert player.rtt == pytest.approx(0.08, abs=0.01)
    assert player.loss == pytest.approx(0.2, abs=0.1)


def test_pings_at_intervals_and_pings_that_go_unanswered():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    host.ping_every(0.5)
    net.run(4.9)
    assert len(only(Pong, host.poll())) == 10
    host.ping_every(None)
    net.machine(guest).crash()
    host.ping(seen_by(host, guest))
    net.run(3.1)
    assert [pong.rtt for pong in only(Pong, host.poll())] == [None]


def test_link_events_are_for_those_who_ask():
    net = Network(1, delay=0.01)
    (host,) = party(net, 1)
    host.watch_links()
    guest = net.join(host.address, game=GAME)
    guest.wait_joined()
    guest.close()
    opened, closed = host.poll()
    assert net.machine(guest).ip in opened.address
    assert (opened.is_open, opened.link_count, closed.is_open, closed.link_count) == (1, 1, 0, 0)


@pytest.mark.parametrize("frames", [None, (1 / 60, 1 / 57)])
def test_the_clock_is_shared_and_never_runs_backwards(frames):
    net = Network(1, delay=0.05, jitter=0.02, loss=0.1, start=1000)
    host, *guests = party(net, 3)
    if frames:
        net.machine(host).frame, net.machine(guests[0]).frame = frames
    readings = []
    for step in range(3000):
        net.run(0.02)
        readings.append(guests[1].clock)
        if step == 500:
            assert all(abs(guest.clock - host.clock) < 0.005 for guest in guests)
            net.machine(host).crash()
    assert readings == sorted(readings)
    assert guests[0].is_host
    assert abs(guests[0].clock - guests[1].clock) < 0.005
    assert guests[0].clock == pytest.approx(net.now - 1000, abs=0.01)


@pytest.mark.parametrize("who", [0, 1])
@pytest.mark.parametrize(("trouble", "seconds"), [("stall", 20), ("stall", 60), ("suspend", 10)])
def test_a_machine_that_stops_polling_stays_in_the_game(who, trouble, seconds):
    net = Network(1, delay=0.03, loss=0.1)
    sessions = party(net, 3)
    for session in sessions:
        session.send(ALL, bytes(50_000))
    getattr(net.machine(sessions[who]), trouble)(seconds)
    sessions[2].send(ALL, b"meanwhile")
    net.run(seconds + 10)
    for session in sessions:
        events = session.poll()
        assert not only(PlayerLeft | SessionLost | anetpy.HostChanged, events)
        assert len(only(anetpy.Message, events)) == (2 if session is sessions[2] else 3)


def test_a_stall_is_forgiven_for_two_minutes_only():
    net = Network(1, delay=0.03)
    host, guest = party(net)
    net.machine(guest).stall(160)
    net.run(150)
    assert names(host) == ["Ada"]
    net.run(15)
    assert only(SessionLost, guest.poll())[0].reason is Reason.TIMED_OUT


@pytest.mark.parametrize("start", [30 * 86400, 2**32 / 1000 - 2])
def test_a_clock_that_starts_late_or_ticks_coarsely_changes_nothing(start):
    net = Network(1, delay=0.0005, start=start)
    host, guest = party(net)
    for machine in net.machines:
        machine.clock_tick = 0.0156
    before = net.machine(guest).sent_datagrams
    for number in range(300):
        guest.send(HOST, b"%d" % number)
        net.run(1 / 60)
    net.run(1)
    assert received(host) == [b"%d" % number for number in range(300)]
    assert net.machine(guest).sent_datagrams - before < 330


@pytest.mark.parametrize("change", ["member", "group"])
def test_a_message_to_a_group_arrives_though_the_group_changes_right_after(change):
    net = Network(1, delay=0.02)
    host, guest = party(net)
    host.flush()
    red = host.create_group("red")
    red.add(seen_by(host, guest))
    net.run(1)
    host.send(red, b"dismissed")
    red.remove(seen_by(host, guest)) if change == "member" else host.remove_group(red)
    net.run(1)
    assert [(m.to.name, m.data) for m in only(anetpy.Message, guest.poll())] == [
        ("red", b"dismissed")
    ]


def test_closing_does_not_wait_long_for_a_kicked_machine_that_is_gone():
    net = Network(1, delay=0.02)
    host, guest = party(net)
    net.machine(guest).crash()
    host.kick(seen_by(host, guest))
    started = net.now
    assert host.close()
    assert net.now - started < 3


@pytest.mark.parametrize("frame", [1 / 60, 1 / 30])
def test_the_clock_is_right_where_only_the_guest_polls_once_a_frame(frame):
    net = Network(1, delay=0.001)
    (host,) = party(net, 1)
    guest = net.join(host.address, game=GAME)
    net.machine(guest).frame = frame
    net.run(3)
    assert abs(guest.clock - host.clock) < 0.005


def test_a_name_or_blob_cannot_be_changed_on_one_machine_alone():
    host, _ = party(Network(1))
    for handle, field in (host.me, "name"), (host.me, "blob"), (host.create_group("red"), "name"):
        with pytest.raises(AttributeError, match=field):
            setattr(handle, field, getattr(handle, field) * 2)
