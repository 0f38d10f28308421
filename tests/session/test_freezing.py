import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from msgspec import Struct

import anetpy
from anetpy import ALL, Delivery, FreezeError, Message
from anetpy.sim import Network
from simulated import GAME, names, only, party, received, seen_by, story


@pytest.fixture
def path(tmp_path):
    return tmp_path / "freeze.dat"


@pytest.mark.parametrize("who", [0, 1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_session_moves_with_traffic_in_flight(path, who, seed):
    net = Network(seed, delay=0.04, loss=0.2, bandwidth=2e6)
    sessions = party(net, 4)
    sent = [bytes([number]) * (number * 300) for number in range(20)]
    sessions[0].vars["level"] = bytes(300_000)
    for number, data in enumerate(sent):
        for session in sessions:
            session.send(ALL, data)
            session.send(ALL, data[:5], delivery=Delivery.LOCKSTEP, channel=1)
        net.run(0.05)
        if number == 10:
            frozen = sessions[who]
            frozen.freeze(path)
            assert not frozen.is_open
            net.run(60)
            sessions[who] = net.machine(frozen).thaw(path)
    net.run(60)
    seen = [session.poll() for session in sessions]
    assert story(seen[who])[:5] == ["Joined", *[("PlayerJoined", n) for n in names(sessions[0])]]
    for session, events in zip(sessions, seen, strict=True):
        assert not only(anetpy.PlayerLeft | anetpy.HostChanged | anetpy.SessionLost, events)
        assert session.vars == {"level": bytes(300_000)}
        messages = only(Message, events)
        for other in set(sessions) - {session}:
            assert [
                m.data for m in messages if (m.sender.id, m.channel) == (other.me.id, 0)
            ] == sent
    orders = [story(m for m in only(Message, events) if m.channel == 1) for events in seen]
    assert orders == [orders[0]] * 4
    assert len(orders[0]) == 80


def test_a_thawed_host_keeps_its_password_groups_and_clock(path):
    net = Network(1, delay=0.02)
    host, guest = party(net, password="word")
    host.create_group("red").add(seen_by(host, guest))
    host.freeze(path)
    net.run(5)
    host = net.machine(host).thaw(path)
    assert [player.name for player in host.groups[1].members] == ["Ben"]
    assert host.clock == pytest.approx(guest.clock, abs=0.005)
    with pytest.raises(anetpy.JoinRefused):
        net.join(host.address, game=GAME).wait_joined()
    net.join(host.address, game=GAME, password="word").wait_joined()


def test_unseen_events_start_from_the_players_that_the_game_knew(path):
    net = Network(1, delay=0.02)
    host, guest, leaver = party(net, 3)
    leaver.send(ALL, b"bye")
    leaver.close()
    net.join(host.address, game=GAME, player="Dee").wait_joined()
    net.run(1)
    guest.freeze(path)
    assert story(net.thaw(path).poll()) == [
        "Joined",
        *[("PlayerJoined", name) for name in ("Ada", "Ben", "Cal")],
        ("Message", "Cal"),
        ("PlayerLeft", "Cal"),
        ("PlayerJoined", "Dee"),
    ]


def test_peers_wait_two_minutes_and_no_longer(path):
    net = Network(1, delay=0.02)
    host, guest = party(net)
    guest.freeze(path)
    net.run(115)
    assert names(host) == ["Ada", "Ben"]
    net.run(25)
    assert names(host) == ["Ada"]


def test_freezing_without_waiting(path):
    net = Network(1, delay=0.02)
    _, guest = party(net)
    started = net.now
    guest.freeze(path, wait=False)
    assert net.now == started
    assert guest.poll(5) == [anetpy.Frozen(str(path), None)]
    assert not guest.is_open


def test_a_send_from_another_thread_is_refused_once_the_file_is_being_written(path, monkeypatch):
    with (
        anetpy.host("A", game=GAME, player="Ada", at="udp://127.0.0.1:0") as host,
        anetpy.join(host.address, game=GAME, player="Ben") as guest,
        ThreadPoolExecutor() as threads,
    ):
        late = []

        def send_while_writing(_descriptor):
            late.append(threads.submit(guest.send, ALL, b"too late for the file"))
            wait(late, timeout=0.1)

        monkeypatch.setattr(os, "fsync", send_while_writing)
        guest.wait_joined()
        guest.flush()
        guest.freeze(path, wait=False)
        guest.send(ALL, b"in time")
        while guest.is_open:
            host.poll(0.01)
            guest.poll()
        assert isinstance(late[0].exception(), anetpy.NotJoined)
        anetpy.thaw(path).close()


def test_a_freeze_from_inside_admit_fails_and_freezes_nothing(path):
    net = Network(1, delay=0.02)
    (host,) = party(net, 1)
    errors = []

    def admit(_request):
        try:
            host.freeze(path, wait=False)
        except anetpy.AnetError as error:
            errors.append(type(error))

    host.admit = admit
    net.join(host.address, game=GAME, player="Ben")
    net.run(5)
    assert (host.is_open, path.exists(), errors) == (True, False, [FreezeError])


@pytest.mark.parametrize("folder", ["missing", "missing\0"])
def test_a_failed_freeze_leaves_the_session_running(tmp_path, folder):
    net = Network(1, delay=0.02)
    host, guest = party(net)
    with pytest.raises(FreezeError, match="missing"):
        host.freeze(tmp_path / folder / "freeze.dat")
    guest.send(ALL, b"still there?")
    net.run(1)
    assert received(host) == [b"still there?"]
    assert len(net.discover(GAME)) == 1


def test_the_file_is_private_and_is_used_up(path):
    net = Network(1)
    (host,) = party(net, 1)
    host.freeze(path)
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600
    net.thaw(path)
    with pytest.raises(FreezeError, match="used up"):
        net.thaw(path)


def test_a_copy_of_the_file_cannot_take_the_session_again(path):
    net = Network(1, delay=0.02)
    host, guest = party(net)
    guest.freeze(path)
    copy = path.read_bytes()
    first = net.thaw(path)
    net.run(2)
    path.write_bytes(copy)
    second = net.thaw(path)
    second.send(ALL, b"from the copy")
    first.send(ALL, b"from the first")
    net.run(5)
    assert received(host) == [b"from the first"]
    assert (first.is_open, second.is_open) == (True, False)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[:-1], "damaged"),
        (lambda data: data[:100] + b"?" + data[101:], "damaged"),
        (lambda data: b"", "not a freeze file"),
        (lambda data: data[:14] + b"\x63" + data[15:], "newer"),
    ],
)
def test_a_bad_file_gets_a_clear_error_and_is_kept(path, spoil, complaint):
    net = Network(1)
    (host,) = party(net, 1)
    host.freeze(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(FreezeError, match=complaint):
        net.thaw(path)
    assert path.exists()


@pytest.mark.parametrize("first", [0, 1])
def test_both_ends_may_be_frozen_at_once_and_thaw_far_apart(tmp_path, first):
    net = Network(1, delay=0.02)
    sessions = party(net)
    order = [first, 1 - first]
    for who in order:
        sessions[who].freeze(tmp_path / str(who))
    for who in order:
        sessions[who] = net.machine(sessions[who]).thaw(tmp_path / str(who))
        net.run(50)
    assert [session.is_host for session in sessions] == [True, False]
    assert names(sessions[0]) == names(sessions[1]) == ["Ada", "Ben"]


def test_a_guest_that_thaws_after_the_host_crashed_joins_the_election(path):
    net = Network(1, delay=0.02)
    host, heir, frozen = party(net, 3)
    frozen.freeze(path)
    net.machine(host).crash()
    net.run(40)
    thawed = net.machine(frozen).thaw(path)
    net.run(20)
    assert names(heir) == names(thawed) == ["Ben", "Cal"]


def test_a_guest_that_died_just_before_a_freeze_is_not_waited_for(path):
    net = Network(1, delay=0.02)
    host, guest = party(net)
    net.machine(guest).crash()
    host.freeze(path)
    host = net.machine(host).thaw(path)
    net.run(anetpy.Config().timeout + 1)
    assert names(host) == ["Ada"]


@pytest.mark.parametrize("leaver_is_host", [False, True])
def test_a_machine_that_was_closing_at_a_freeze_is_not_waited_for(path, leaver_is_host):
    net = Network(1, delay=0.02, bandwidth=1e6)
    host, guest = party(net)
    leaver, frozen = (host, guest) if leaver_is_host else (guest, host)
    leaver.send(ALL, bytes(500_000))
    leaver.close(wait=False)
    frozen.freeze(path)
    net.run_until(lambda: not leaver.is_open)
    thawed = net.machine(frozen).thaw(path)
    net.run(anetpy.Config().timeout + 1)
    assert thawed.is_host
    assert names(thawed) == [thawed.me.name]


class Move(Struct):
    x: int


def test_files_of_format_1_still_thaw(path):
    """They were frozen on the simulator, with a message unread, two unsent and a map half sent."""
    net = Network(2, start=10, delay=0.02)
    sessions = []
    for name in "host", "guest":
        shutil.copy(Path(__file__).parent / "stored" / f"format1-{name}.dat", path)
        sessions.append(net.thaw(path, messages=[Move]))
    host, guest = sessions
    late = net.join(host.address, game=GAME, player="Cal", password="swordfish", messages=[Move])
    net.run(5)
    assert sorted(move.x for move in received(guest)) == [1, 2, 3]
    for session in host, guest, late:
        assert names(session) == ["Ada", "Bea", "Ben", "Cal"]
        assert session.vars == {"map": b"map" * 3000}
        assert seen_by(session, guest).vars == {"bag": {"rope": (1, 2.5)}}
        assert [player.name for player in session.groups[1].members] == ["Bea"]


def test_a_session_freezes_twice_while_a_link_is_over_and_its_machine_still_listed(path):
    net = Network(1, delay=0.02)
    host, guest, leaver = party(net, 3)
    net.block(leaver, host)
    leaver.close(wait=False)
    net.run(1)
    for _ in range(2):
        guest.freeze(path)
        guest = net.machine(guest).thaw(path)
    net.run(20)
    assert names(guest) == ["Ada", "Ben"]
