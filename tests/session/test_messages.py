import random

import pytest
from msgspec import Struct, defstruct

import anetpy
from anetpy import ALL, HOST, Delivery, Message, PlayerLeft, Reason, SessionLost
from anetpy.sim import Network
from simulated import GAME, names, only, party, received, seen_by, story

MIB = 1 << 20
ROUGH = {"delay": 0.03, "jitter": 0.02, "loss": 0.2, "reorder": 0.1, "duplicate": 0.1}


def numbered(count):
    return [b"%d" % number for number in range(count)]


@pytest.mark.parametrize("size", [0, 1, 1100, 1200, 70_000, 16 * MIB])
def test_reliable_messages_of_any_size_arrive_whole(size):
    net = Network(1, delay=0.005, loss=0.01)
    host, guest = party(net)
    data = random.Random(size).randbytes(size)
    guest.send(HOST, data)
    (message,) = only(Message, host.poll(60))
    assert message.data == data
    assert (message.sender.name, message.to, message.channel) == ("Ben", HOST, 0)


@pytest.mark.parametrize(
    ("delivery", "limit"),
    [(Delivery.RELIABLE, 16 * MIB), (Delivery.LOCKSTEP, 16 * MIB), (Delivery.LATEST, 65536)],
)
def test_a_message_over_its_limit_is_refused_by_name(delivery, limit):
    host, _ = party(Network(1))
    with pytest.raises(anetpy.MessageTooLarge, match=str(limit)):
        host.send(ALL, bytes(limit + 1), delivery=delivery)


@pytest.mark.parametrize("flushing", [False, True])
def test_each_channel_keeps_its_order_on_a_rough_network(flushing):
    net = Network(2, **ROUGH)
    sessions = party(net, 3)
    for number in range(512):
        sessions[1].send(ALL, b"%d" % number, channel=number % 256 if number % 2 else 0)
        if flushing and number % 10 == 0:
            sessions[1].flush()
        net.run(0.002)
    net.run(20)
    for session in sessions[0], sessions[2]:
        messages = only(Message, session.poll())
        assert sorted(int(m.data) for m in messages) == list(range(512))
        for channel in range(256):
            numbers = [int(m.data) for m in messages if m.channel == channel]
            assert numbers == sorted(numbers)
    assert received(sessions[1]) == []


@pytest.mark.parametrize("delivery", [Delivery.UNRELIABLE, Delivery.LATEST])
def test_unreliable_messages_come_at_most_once(delivery):
    net = Network(3, **ROUGH)
    host, guest = party(net)
    for data in numbered(500):
        guest.send(HOST, data, delivery=delivery)
        net.run(0.01)
    net.run(2)
    numbers = [int(data) for data in received(host)]
    assert 250 < len(numbers) < 480
    assert len(set(numbers)) == len(numbers)
    assert (numbers == sorted(numbers)) is (delivery is Delivery.LATEST)


def test_sends_go_at_once_until_the_first_flush_and_then_share_datagrams():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    machine = net.machine(guest)
    before = machine.sent_datagrams
    guest.send(HOST, b"now")
    assert machine.sent_datagrams == before + 1
    guest.flush()
    for data in numbered(50):
        guest.send(HOST, data)
    assert machine.sent_datagrams == before + 1
    guest.flush()
    assert machine.sent_datagrams == before + 2
    net.run(1)
    assert received(host) == [b"now", *numbered(50)]


@pytest.mark.parametrize("delivery", [Delivery.RELIABLE, Delivery.UNRELIABLE, Delivery.LATEST])
def test_a_message_a_frame_goes_with_each_flush_and_the_last_goes_without(delivery):
    net = Network(1, delay=0.01)
    host, guest = party(net)
    machine, messages = net.machine(guest), [b"%100d" % number for number in range(20)]
    guest.flush()
    for data in messages[:-1]:
        before = machine.sent_datagrams
        guest.send(HOST, data, delivery=delivery)
        guest.flush()
        assert machine.sent_datagrams == before + 1
    net.run(1)
    guest.send(HOST, messages[-1], delivery=delivery)
    net.run(0.015)
    assert received(host) == messages


def test_data_is_captured_at_send():
    net = Network(1)
    host, guest = party(net)
    guest.flush()
    buffer = bytearray(b"before")
    guest.send(HOST, buffer)
    buffer[:] = b"after"
    net.run(1)
    assert received(host) == [b"before"]


@pytest.mark.parametrize(
    "arguments",
    [{"data": "text"}, {"channel": 256}, {"channel": -1}, {"delivery": "reliable"}, {"to": 2}],
)
def test_mistakes_raise_and_send_nothing(arguments):
    net = Network(1)
    host, guest = party(net)
    with pytest.raises(anetpy.InvalidArgument):
        host.send(**{"to": ALL, "data": b"bad", **arguments})
    host.send(ALL, b"good")
    net.run(1)
    assert received(guest) == [b"good"]


def test_a_player_of_another_session_is_refused():
    host, guest = party(Network(1))
    with pytest.raises(anetpy.InvalidArgument, match="another session"):
        host.send(guest.me, b"?")


def test_guests_talk_directly_when_they_can():
    net = Network(1, delay=0.02)
    host, *_, one, other = party(net, 5)
    assert one.stats.links == 3
    one.send(seen_by(one, other), b"first")
    net.run(3)
    before = net.machine(host).sent_bytes
    one.send(seen_by(one, other), bytes(100_000))
    net.run(3)
    assert received(other) == [b"first", bytes(100_000)]
    assert net.machine(host).sent_bytes - before < 5000


def test_guests_that_cannot_reach_each_other_are_forwarded_unreadably():
    net = Network(1, delay=0.02, loss=0.05, mtu=1280)
    host, one, other = party(net, 3)
    net.partition([one], [other])
    data = random.Random(1).randbytes(MIB)
    one.send(seen_by(one, other), data)
    other.send(seen_by(other, one), b"back")
    net.run(60)
    assert (received(other), received(one), received(host)) == ([data], [b"back"], [])


def test_a_path_that_changes_mid_stream_loses_and_repeats_nothing():
    net = Network(4, **ROUGH)
    _, one, other = party(net, 3)
    target = seen_by(one, other)
    for number, data in enumerate(numbered(900)):
        one.send(target, data)
        net.run(0.02)
        match number:
            case 100:
                net.partition([one], [other])
            case 400:
                net.heal()
            case 600:
                net.machine(one).move(keep_ip=True)
            case 700:
                net.machine(other).move()
    net.run(20)
    assert received(other) == numbered(900)


def test_the_host_can_keep_guests_apart():
    net = Network(1, delay=0.01)
    host, one, other = party(net, 3, guest_messages=False)
    assert seen_by(one, other).address is None
    with pytest.raises(anetpy.NotPermitted):
        one.send(seen_by(one, other), b"psst")
    with pytest.raises(anetpy.NotPermitted):
        one.send(ALL, b"psst", delivery=Delivery.LOCKSTEP)
    one.send(ALL, b"hello")
    net.run(1)
    assert (received(host), received(other), one.stats.links) == ([b"hello"], [], 1)


def test_a_game_sees_join_then_data_then_leave_however_late_the_roster_is():
    net = Network(1, delay=0.01)
    host, slow = party(net)
    net.block(host, slow)
    visitor = net.join(host.address, game=GAME, player="Cal")
    visitor.wait_joined()
    visitor.send(ALL, b"hi", channel=9)
    visitor.close(wait=False)
    net.run(2)
    assert only(Message, slow.poll()) == []
    net.heal()
    net.run(10)
    told = [told for told in story(slow.poll()) if told[1] == "Cal"]
    assert told == [("PlayerJoined", "Cal"), ("Message", "Cal"), ("PlayerLeft", "Cal")]


@pytest.mark.parametrize("seed", range(5))
def test_close_delivers_what_was_sent_and_then_the_reason(seed):
    net = Network(seed, delay=0.05, loss=0.2)
    host, leaver, other = party(net, 3)
    for data in numbered(100):
        leaver.send(ALL, data)
    assert leaver.close("dinner")
    assert not leaver.is_open
    net.run(5)
    for session in host, other:
        *messages, left = only(Message | PlayerLeft, session.poll())
        assert [message.data for message in messages] == numbered(100)
        assert (left.player.name, left.reason, left.detail) == ("Ben", Reason.LEFT, "dinner")


def test_close_says_when_it_could_not_deliver():
    net = Network(1, delay=0.02)
    host, guest = party(net)
    net.partition([host], [guest])
    guest.send(HOST, b"lost")
    started = net.now
    assert not guest.close()
    assert net.now - started < 8
    with pytest.raises(anetpy.NotJoined):
        guest.send(HOST, b"later")


def test_close_without_waiting():
    net = Network(1, delay=0.02)
    host, guest = party(net, migrate=False)
    host.send(ALL, b"bye")
    started = net.now
    host.close("over", wait=False)
    assert (net.now, host.is_open) == (started, True)
    net.run(1)
    assert (host.is_open, host.close()) == (False, True)
    message, lost = guest.poll()
    assert (message.data, lost) == (b"bye", SessionLost(Reason.HOST_CLOSED, "over"))


def test_a_send_to_one_slow_player_raises_and_takes_nothing():
    net = Network(1, delay=0.001)
    host, guest = party(net)
    player = seen_by(host, guest)
    net.machine(guest).stall(2)
    for _ in range(3):
        host.send(player, bytes(10 * MIB))
    with pytest.raises(anetpy.SendQueueFull):
        host.send(player, bytes(10 * MIB))
    assert 30 * MIB <= player.queued < 31 * MIB
    net.run_until(lambda: player.queued == 0)
    assert len(received(guest)) == 3


def test_a_send_to_several_drops_the_one_that_is_too_slow():
    net = Network(1, delay=0.001)
    host, quick, slow = party(net, 3)
    net.machine(slow).stall(100)
    for _ in range(3):
        host.send(ALL, bytes(12 * MIB))
        net.run_until(lambda: seen_by(host, quick).queued == 0)
    events = quick.poll()
    assert len(only(Message, events)) == 3
    assert only(PlayerLeft, events)[0].reason is Reason.TOO_SLOW
    assert names(host) == ["Ada", "Ben"]


def test_a_large_broadcast_counts_once_against_the_session():
    net = Network(1)
    host = net.host("A", game=GAME, max_players=20)
    guests = [net.join(host.address, game=GAME, player="G") for _ in range(20)]
    net.run(1)
    host.send(ALL, bytes(16 * MIB))
    host.send(ALL, b"still room")
    with pytest.raises(anetpy.SendQueueFull, match="256 MiB"):  # noqa: PT012
        for guest in guests:
            host.send(seen_by(host, guest), bytes(15 * MIB))


class Move(Struct):
    x: int
    y: int


class Chat(Struct):
    text: str


def test_typed_messages():
    net = Network(1, delay=0.01)
    host = net.host("A", game=GAME, player="Ada", messages=[Move, Chat])
    guest = net.join(host.address, game=GAME, player="Ben", messages=[Chat, Move])
    guest.wait_joined()
    move = Move(1, 2)
    for data in move, Chat("hi"), b"raw":
        guest.send(ALL, data)
    move.x = 99
    guest.send(ALL, Move("not a number", 0))
    net.run(1)
    *messages, bad = only(Message | anetpy.BadMessage, host.poll())
    assert [message.data for message in messages] == [Move(1, 2), Chat("hi"), b"raw"]
    assert bad.sender.name == "Ben"
    assert "Expected `int`" in bad.error


@pytest.mark.parametrize(
    "fields",
    [[("x", int)], [("x", int), ("y", float)], [("x", int), ("z", int)], [("x", int), ("y", list)]],
)
def test_another_builds_message_types_are_refused_at_join(fields):
    net = Network(1)
    host = net.host("A", game=GAME, messages=[Move])
    guest = net.join(host.address, game=GAME, messages=[defstruct("Move", fields)])
    with pytest.raises(anetpy.JoinRefused) as raised:
        guest.wait_joined()
    assert raised.value.reason is Reason.WRONG_MESSAGES


def test_lockstep_gives_everyone_one_order():
    net = Network(5, **ROUGH)
    sessions = party(net, 4)
    for data in numbered(50):
        for session in sessions:
            session.send(ALL, data, delivery=Delivery.LOCKSTEP)
        net.run(0.02)
    sessions.pop().close()
    net.run(10)
    orders = [only(Message | PlayerLeft, session.poll()) for session in sessions]
    assert story(orders[0]) == story(orders[1]) == story(orders[2])
    for name in "Ada", "Ben", "Cal", "Dee":
        assert [m.data for m in only(Message, orders[1]) if m.sender.name == name] == numbered(50)


def test_a_game_may_answer_events_that_came_with_session_lost():
    net = Network(1, delay=0.02)
    host, guest = party(net, migrate=False)
    host.send(ALL, b"ping")
    host.close()
    message, lost = guest.poll()
    guest.send(message.sender, b"pong")
    guest.me.vars["seen"] = True
    assert (lost.reason, guest.poll()) == (Reason.HOST_CLOSED, [])
    with pytest.raises(anetpy.NotJoined):
        guest.send(ALL, b"too late")


def test_the_hosts_lockstep_send_to_one_player_raises_rather_than_drop_everyone():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    for _ in range(2):
        host.send(seen_by(host, guest), bytes(15 * MIB), delivery=Delivery.LOCKSTEP)
    with pytest.raises(anetpy.SendQueueFull):
        host.send(seen_by(host, guest), bytes(15 * MIB), delivery=Delivery.LOCKSTEP)
