"""What a member with a modified build can and cannot do. These write straight onto its links."""

import random

import pytest
from msgspec import msgpack

import anetpy
from anetpy import ALL, Delivery, Message, PlayerLeft, Reason
from anetpy.link import BACKGROUND, CONTROL, Link
from anetpy.session import protocol as p
from anetpy.session import values
from anetpy.sim import Network
from simulated import GAME, names, only, party, received, seen_by

MIB = 1 << 20


def link(source, target):
    return source._core.peers.open(target.machine).link


def say(source, target, notice, kind=p.NOTICE):
    link(source, target).send(CONTROL, kind, p.encode(notice))
    source.poll()


@pytest.fixture
def net():
    return Network(1, delay=0.01)


def test_a_guest_cannot_speak_as_another(net):
    host, victim, rogue = party(net, 3)
    for sender in victim.me.id, p.FROM_HOST:
        route = (0, sender, p.TO_ALL)
        for target in host, victim:
            link(rogue, target).send(0, p.ROUTE, p.encode(route))
            link(rogue, target).send(0, p.ONE, b"forged")
            link(rogue, target).send_unreliable(p.POSTCARD, p.encode((*route, 0, 0, b"forged")))
    say(rogue, host, p.Asked(rogue.machine, 1, p.Lockstep(victim.me.id, p.TO_ALL, 0, b"forged")))
    say(rogue, host, p.Asked(rogue.machine, 2, p.Relabel(victim.me.id, "forged", b"")))
    say(rogue, host, p.Asked(rogue.machine, 3, p.DropPlayer(victim.me.id)))
    say(rogue, host, p.Asked(victim.machine, 1, p.Lockstep(victim.me.id, p.TO_ALL, 0, b"forged")))
    net.run(2)
    for session in host, victim:
        (left,) = session.poll()
        assert (left.player.name, left.reason) == ("Cal", Reason.PROTOCOL_ERROR)


@pytest.mark.parametrize("on_demand", [False, True])
def test_a_guest_cannot_write_anothers_variables(net, on_demand):
    *honest, rogue = party(net, 4)
    forged = [
        p.Update(owner, "key", 1 << 50, values.encode("forged"), on_demand)
        for owner in (p.SESSION_OWNER, *(session.me.id for session in honest))
    ]
    for session in honest:
        say(rogue, session, p.Updates(0, forged))
    net.run(2)
    assert [session.poll() for session in honest] == [[], [], []]


def test_a_guest_cannot_kick_or_take_over_from_a_live_host(net):
    host, rogue, victim = party(net, 3)
    for target in host, victim:
        say(rogue, target, p.MachineRemoved(victim.machine, Reason.KICKED, ""), p.ENTRY)
        say(rogue, target, p.HostMoved(1, rogue.machine, False), p.ENTRY)
        for notice in p.Claim(9), p.Ballot(0, True, None), p.Abdicated(9, rogue.machine):
            say(rogue, target, notice)
    net.run(60)
    assert host.poll() == victim.poll() == []
    say(rogue, host, p.Overrun(victim.machine))
    net.run(1)
    assert names(host) == names(victim) == ["Ada", "Cal"]


def test_a_guest_cannot_end_the_session_by_saying_that_it_has_moved(net):
    host, rogue = party(net)
    link(rogue, host).close(Reason.SUPERSEDED, "", linger=1)
    rogue.poll()
    net.run(2)
    assert host.is_open
    assert only(PlayerLeft, host.poll())[0].reason is Reason.LEFT


def test_the_host_cannot_read_what_it_forwards(net, monkeypatch):
    host, one, other = party(net, 3)
    net.partition([one], [other])
    forwarded = []
    pass_on = host._core.forwarding.pass_on
    monkeypatch.setattr(
        host._core.forwarding,
        "pass_on",
        lambda source, record: forwarded.append(record) or pass_on(source, record),
    )
    one.send(seen_by(one, other), b"secret" * 100)
    net.run(10)
    assert received(other) == [b"secret" * 100]
    assert sum(map(len, forwarded)) > 600
    assert not any(b"secret" in record for record in forwarded)


def test_replayed_traffic_is_ignored(net):
    capture = []
    net.tap = lambda *datagram: capture.append(datagram)
    host, guest = party(net, password="word")
    for delivery in Delivery:
        guest.send(ALL, b"once", delivery=delivery)
    net.run(1)
    assert len(received(host)) == 4
    for pause in 0, 100:
        net.run(pause)
        for datagram in list(capture):
            net.inject(*datagram)
        net.run(1)
        assert host.poll() == []


def test_messages_for_a_roster_that_never_comes_are_bounded(net):
    host, rogue = party(net)
    link(rogue, host).send(0, p.ROUTE, p.encode((1 << 40, rogue.me.id, p.TO_ALL)))
    for _ in range(3):
        link(rogue, host).send(0, p.ONE, bytes(12 * MIB))
    rogue.poll()
    assert only(PlayerLeft, host.poll(60))[0].reason is Reason.PROTOCOL_ERROR


@pytest.mark.parametrize(
    "outline", [b"\x91" * 2000 + b"\0", b"\xdd\xff\xff\xff\xff", b"\xd6\xff\0\0\0\0", b"\x81\x80\0"]
)
def test_a_value_that_is_not_plain_data_drops_its_sender(net, outline):
    host, rogue = party(net)
    value = len(outline).to_bytes(4) + outline
    say(rogue, host, p.Updates(0, [p.Update(rogue.me.id, "key", 1, value, False)]))
    assert only(PlayerLeft, host.poll(1))[0].reason is Reason.PROTOCOL_ERROR


def eventful_game(net):
    """Play a little of everything, and return those who are left."""
    host, *guests = party(net, 5)
    host.create_group("red").add(host.me)
    for session in host, *guests:
        session.me.vars.update(small=[1, (2,)], large=bytes(3000))
        session.remove_player(session.create_player("extra"))
        session.ping(session.host_player)
        for delivery in Delivery:
            session.send(ALL, b"data", delivery=delivery)
    net.run(1)
    host.transfer_host(seen_by(host, guests[0]))
    net.run(1)
    net.machine(guests[0]).crash()
    net.run(17)


@pytest.fixture(scope="module")
def real_records():
    records = {}
    with pytest.MonkeyPatch.context() as patch:
        send, send_unreliable = Link.send, Link.send_unreliable

        def keep(channel, kind, record):
            records[channel, kind, record[:2], len(record)] = (channel, kind, record)

        patch.setattr(Link, "send", lambda self, *a: keep(*a) or send(self, *a))
        patch.setattr(
            Link, "send_unreliable", lambda self, *a: keep(None, *a) or send_unreliable(self, *a)
        )
        eventful_game(Network(1, delay=0.01))
    return [record for record in records.values() if (record[0] or 0) <= BACKGROUND]


def mutated(value, rng):
    if isinstance(value, list):
        items = [mutated(item, rng) for item in value[1:]]
        return value[:1] + items * rng.choice([1] * 20 + [0, 2])
    if rng.random() < 0.7:
        return value
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice([-2, -1, 0, 1, 2, 3, 4, value + 1, (1 << 20) - 1, (1 << 20) + 2, 1 << 62])
    if isinstance(value, bytes):
        return rng.choice([b"", bytes(len(value)), rng.randbytes(len(value))])
    return rng.choice([None, "", "udp://10.0.0.2:49152", "udp://:x", "serial:///dev/null"])


@pytest.mark.parametrize("seed", range(150))
def test_nothing_that_a_member_says_raises_out_of_poll(real_records, seed):
    rng = random.Random(seed)
    net = Network(seed, delay=0.01)
    sessions = party(net, 4, config=anetpy.Config(timeout=2))
    rogue = sessions.pop(rng.randrange(2))
    for channel, kind, record in rng.choices(real_records, k=25):
        try:
            record = msgpack.encode(mutated(msgpack.decode(record), rng))
        except ValueError:
            record = record[: rng.randrange(len(record) + 1)]
        for peer in rogue._core.peers.values():
            if channel is None:
                peer.link.send_unreliable(kind, record)
            else:
                peer.link.send(channel, kind, record)
        rogue.poll(0.03)
    was_host = rogue.is_host
    if not was_host and sessions[0].is_open:
        sessions[1].send(sessions[1].host_player, b"still here")
        net.run(1)
        assert b"still here" in [message.data for message in only(Message, sessions[0].poll())]
    net.machine(rogue).crash()
    net.run(5)
    assert was_host or all(session.is_open for session in sessions)
    for session in sessions:
        if session.is_open and session.me:
            session.send(ALL, b"after")
            net.join(session.address or "10.9.9.9", game=GAME, player="New")
        session.close(wait=False)
    net.run(10)
    assert not any(session.is_open for session in sessions)
