"""Getting in, and what a member can do to links. tests/session/test_hostile_members.py has more."""

import pytest

from anetpy import ALL, HOST, Delivery, JoinRefused, Reason
from anetpy.session import protocol as p
from anetpy.sim import Network
from simulated import GAME, names, party, received, seen_by
from stranger import REFUSAL, RESET, TOKEN, Party, Socket, knock, step_of

PING = b"\x03"


@pytest.fixture
def net():
    return Network(1, delay=0.01)


@pytest.mark.parametrize("since", ["nothing", "handover", "crash", "thaw"])
@pytest.mark.parametrize("password", [None, "", "Word"])
def test_no_host_of_a_session_lets_anyone_in_without_the_password(net, since, password, tmp_path):
    host, guest = party(net, password="word")
    if since == "thaw":
        host.freeze(tmp_path / "frozen")
        host = net.machine(host).thaw(tmp_path / "frozen")
    elif since != "nothing":
        net.machine(host).crash() if since == "crash" else host.close()
        host = guest
    net.run_until(lambda: host.is_host)
    with pytest.raises(JoinRefused) as raised:
        net.join(host.address, game=GAME, player="Eve", password=password).wait_joined()
    assert raised.value.reason is Reason.WRONG_PASSWORD
    net.join(host.address, game=GAME, player="Cal", password="word").wait_joined()
    assert "Eve" not in names(host)


def test_a_joiner_cannot_skip_the_password_after_promising_one(net):
    socket = Socket(net, net.host("A", game=GAME, password="word").address)
    (cookie,) = socket.ask(knock(TOKEN, password=True))
    socket.send(Party(TOKEN).hello(cookie))
    assert socket.wait(5) == []


@pytest.mark.parametrize("point", [bytes(32), b"\x01" + bytes(31), b"\xff" * 32])
def test_a_degenerate_password_message_gets_no_reply(net, point):
    socket = Socket(net, net.host("A", game=GAME, password="word").address)
    (cookie,) = socket.ask(knock(TOKEN, password=True))
    liar = Party(TOKEN, "guess")
    liar.spake_message = b"A" + point
    socket.send(liar.hello(cookie))
    assert socket.wait(5) == []


def test_a_joiner_that_ignores_its_refusal_has_no_link(net):
    socket = Socket(net, net.host("A", game=GAME, password="word").address)
    liar, finish = socket.begin(password="guess")
    assert [step_of(answer) for answer in socket.ask(finish)] == [REFUSAL]
    assert [answer[0] for answer in socket.ask(liar.seal(PING))] == [RESET]


def test_a_member_cannot_pass_for_another_on_a_link_between_guests(net):
    *_, victim, target, rogue = party(net, 6)
    core = rogue._core
    forged = core.endpoint.pair(
        local_id=victim.machine,
        remote_id=target.machine,
        remote_key=core.roster.machines[target.machine].key,
        secret=core.roster.charter.secret,
        now=net.now,
    )
    sealer, socket = forged.sender.sealer, Socket(net, seen_by(rogue, target).address)
    forged.abort()
    postcard = p.encode((0, victim.me.id, p.TO_ALL, 0, 0, b"forged"))
    socket.ask(sealer.seal(b"\x10" + postcard))
    victim.send(seen_by(victim, target), b"genuine")
    net.run(1)
    assert received(target) == [b"genuine"]
    assert target.stats.rejected == {"bad tag": 1}


def test_the_host_cannot_alter_repeat_or_reflect_what_it_forwards(net, monkeypatch):
    host, one, other = party(net, 3)
    net.partition([one], [other])
    pass_on = host._core.forwarding.pass_on

    def meddle(source, record):
        pass_on(source, record[:-17] + bytes([record[-17] ^ 1]) + record[-16:])
        for _ in range(2):
            pass_on(source, record)
        back = host._core.peers[int.from_bytes(record[:3])]
        pass_on(back, source.machine.to_bytes(3) + record[:3] + record[6:])

    monkeypatch.setattr(host._core.forwarding, "pass_on", meddle)
    one.send(seen_by(one, other), b"reliable")
    net.run(2)
    one.send(seen_by(one, other), b"unreliable", delivery=Delivery.UNRELIABLE)
    net.run(2)
    assert received(other) == [b"reliable", b"unreliable"]
    assert received(one) == received(host) == []
    assert other.stats.rejected.keys() == {"bad tag", "duplicate"}


def test_a_replay_from_elsewhere_or_after_a_thaw_changes_nothing(net, tmp_path):
    capture = []
    net.tap = lambda *datagram: capture.append(datagram)
    host, guest = party(net, password="word")
    guest.send(HOST, b"once", delivery=Delivery.UNRELIABLE)
    net.machine(guest).stall(1)
    net.run(2)
    for name in "first", "second":
        guest.freeze(tmp_path / name)
        guest = net.machine(guest).thaw(tmp_path / name)
        net.run(1)
    assert received(host) == [b"once"]
    net.tap, player = None, seen_by(host, guest)
    address = player.address
    for source, destination, datagram in capture:
        net.inject(source, destination, datagram)
        net.inject("udp://10.9.9.9:9", destination, datagram)
    net.run(1)
    assert (host.poll(), player.address) == ([], address)
    net.machine(guest).crash()
    net.run(20)  # A replayed request to wait would hold the host for two minutes.
    assert names(host) == ["Ada"]


def test_a_packet_with_a_forged_source_cannot_point_a_link_at_a_third_party(net):
    host, guest = party(net)
    player, captured = seen_by(host, guest), []
    net.tap = lambda *datagram: captured.append(datagram) or []
    guest.send(HOST, b"from elsewhere", delivery=Delivery.UNRELIABLE)
    net.run_until(lambda: captured)
    third_party = Socket(net, host.address)
    third_party.ask(captured[0][2])
    assert received(host) == [b"from elsewhere"]
    host.send(player, bytes(5000))
    assert max(map(len, third_party.wait(1))) < 100
    assert received(guest) == [bytes(5000)]


@pytest.mark.parametrize("migrate", [False, True])
def test_a_guest_cannot_depose_the_host_by_deserting_it_again_and_again(net, migrate):
    host, guest = party(net, migrate=migrate)
    for _ in range(5):
        rogue = net.join(host.address, game=GAME, player="Eve")
        rogue.wait_joined()
        rogue._core.role.leader.link.close(Reason.SUPERSEDED, "", linger=1)
        rogue.poll(0.2)
        net.machine(rogue).crash()
    host.send(ALL, b"still hosting")
    net.run(1)
    assert (host.is_host, received(guest)) == (True, [b"still hosting"])
