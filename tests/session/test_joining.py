import logging

import pytest

import anetpy
from anetpy import ALL, HOST, Config, JoinRefused, Reason, SessionLost
from anetpy.sim import Network
from simulated import GAME, names, only, party, received, story


def refusal(session):
    with pytest.raises(JoinRefused) as raised:
        session.wait_joined(30)
    assert session.poll() == [SessionLost(raised.value.reason, raised.value.detail)]
    assert not session.is_open
    return raised.value


def test_everyone_gets_joined_and_then_every_player():
    net = Network(1, delay=0.02)
    for session in party(net, 3, keep_events=True):
        assert story(session.poll()) == [
            "Joined",
            *[("PlayerJoined", name) for name in ("Ada", "Ben", "Cal")],
        ]
        assert session.host_player.name == "Ada"
        assert [player.is_local for player in session.players.values()].count(True) == 1


def test_before_joined_there_is_no_me_and_send_raises():
    net = Network(1, delay=0.02)
    guest = net.join(net.host("A", game=GAME).address, game=GAME, player="Ben")
    assert guest.is_open
    assert guest.me is None
    with pytest.raises(anetpy.NotJoined):
        guest.send(ALL, b"early")
    guest.wait_joined()
    assert guest.me.name == "Ben"


@pytest.mark.parametrize("loss", [0, 0.3])
@pytest.mark.parametrize(
    ("hosting", "joining", "reason"),
    [
        ({"max_players": 1}, {}, Reason.FULL),
        ({"admit": lambda request: False}, {}, Reason.NOT_ADMITTED),
        ({"password": "right"}, {"password": "wrong"}, Reason.WRONG_PASSWORD),
        ({"password": "right"}, {}, Reason.WRONG_PASSWORD),
        ({}, {"password": "unasked"}, Reason.WRONG_PASSWORD),
        ({}, {"game": "another"}, Reason.WRONG_GAME),
    ],
)
def test_refusals_are_prompt_and_distinct(hosting, joining, reason, loss):
    net = Network(2, delay=0.02, loss=loss)
    host = net.host("A", game=GAME, player="Ada", **hosting)
    guest = net.join(host.address, **{"game": GAME, "player": "Ben", **joining})
    assert refusal(guest).reason is reason
    assert net.now < (4 if loss else 0.6)
    assert story(host.poll()) == ["Joined", ("PlayerJoined", "Ada")]


def test_nobody_there():
    net = Network(1)
    error = refusal(net.join("10.9.9.9", game=GAME))
    assert error.reason is Reason.NO_ANSWER
    assert "udp://10.9.9.9:21157" in str(error)
    assert net.now < 6


def test_a_guest_is_not_a_host():
    net = Network(1, delay=0.02)
    host, guest = party(net)
    address = host.players[guest.me.id].address
    assert refusal(net.join(address, game=GAME)).reason is Reason.NOT_HOSTING


def test_wait_joined_gives_up_when_told():
    net = Network(1)
    with pytest.raises(JoinRefused):
        net.join("10.9.9.9", game=GAME).wait_joined(0.5)
    assert net.now == pytest.approx(0.5)


def test_admit_sees_the_joiner_and_gives_its_reason():
    net = Network(1)
    requests = []

    def admit(request):
        requests.append(request)
        return True if request.data == {"ticket": 7} else "no ticket"

    host = net.host("A", game=GAME, admit=admit)
    assert refusal(net.join(host.address, game=GAME, player="Eve")).detail == "no ticket"
    guest = net.join(host.address, game=GAME, player="Ben", data={"ticket": 7})
    guest.wait_joined()
    assert [request.name for request in requests] == ["Eve", "Ben"]
    assert net.machine(guest).ip in requests[1].address
    assert requests[1].machine == guest.me.id


def test_an_admit_that_raises_refuses_and_is_logged(caplog):
    net = Network(1)
    host = net.host("A", game=GAME, admit=lambda request: request.data["ticket"])
    with caplog.at_level(logging.ERROR, "anetpy"):
        assert refusal(net.join(host.address, game=GAME)).reason is Reason.NOT_ADMITTED
    assert "TypeError" in caplog.text
    assert host.is_open


def test_a_locked_session_refuses_until_unlocked():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    host.lock()
    assert refusal(net.join(host.address, game=GAME)).reason is Reason.LOCKED
    assert guest.info.locked
    host.unlock()
    net.join(host.address, game=GAME).wait_joined()


def test_the_host_changes_the_description():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    host.update(name="Finals", max_players=2, data=b"map=3")
    assert guest.poll(1) == [anetpy.SessionChanged()]
    assert (guest.info.name, guest.info.max_players, guest.info.data) == ("Finals", 2, b"map=3")
    assert refusal(net.join(host.address, game=GAME, player="Cal")).reason is Reason.FULL
    with pytest.raises(anetpy.NotPermitted):
        guest.update(name="Mine")


def test_machines_without_players():
    net = Network(1, delay=0.01)
    host, guest = party(net, player=None, max_players=1)
    watcher = net.join(host.address, game=GAME)
    watcher.wait_joined()
    assert (host.me, guest.host_player, watcher.me) == (None, None, None)
    host.send(ALL, b"from the host")
    guest.send(HOST, b"to the host")
    net.run(1)
    assert only(anetpy.Message, guest.poll())[0].sender is HOST
    assert received(watcher) == [b"from the host"]
    assert received(host) == [b"to the host"]
    with pytest.raises(anetpy.NotPermitted):
        watcher.send(ALL, b"from nobody")


def test_a_listing_pins_the_host():
    net = Network(1, delay=0.01)
    host = net.host("A", game=GAME)
    (listing,) = net.discover(GAME)
    machine = net.machine(host)
    machine.crash()
    machine.host("Another", game=GAME)
    assert refusal(net.join(listing, game=GAME)).reason is Reason.WRONG_HOST


def test_a_guest_restarted_on_the_same_port_joins_promptly_with_no_old_data():
    net = Network(3, delay=0.02)
    host, guest = party(net)
    late = []
    net.tap = lambda source, destination, datagram: (
        late.append((source, destination, datagram)) or []
    )
    guest.send(HOST, b"old")
    net.tap = None
    machine = net.machine(guest)
    machine.crash()
    started = net.now
    again = machine.join(host.address, game=GAME, player="Ben again")
    again.wait_joined()
    assert net.now - started < 0.3
    for datagram in late:
        net.inject(*datagram)
    again.send(HOST, b"new")
    net.run(20)
    messages = only(anetpy.Message, host.poll())
    assert [m.data for m in messages if m.sender.name == "Ben again"] == [b"new"]
    assert names(host) == ["Ada", "Ben again"]


def test_guests_learn_of_a_restarted_host_within_three_seconds():
    net = Network(3, delay=0.02)
    host, guest = party(net, migrate=False)
    net.run(10)
    machine = net.machine(host)
    machine.crash()
    machine.host("Again", game=GAME)
    net.run(3)
    assert only(SessionLost, guest.poll())[0].reason is Reason.RESTARTED


def test_nothing_is_readable_in_a_capture():
    net = Network(1, delay=0.01)
    capture = []
    net.tap = lambda source, destination, datagram: capture.append(datagram)
    shared = {"game": "secret-game", "password": "secret-word"}
    host = net.host("secret-session", player="secret-host", **shared)
    guests = [net.join(host.address, player="secret-guest", data="secret", **shared) for _ in "ab"]
    net.run(2)
    for session in (host, *guests):
        session.me.vars["secret-key"] = "secret-value"
        for delivery in anetpy.Delivery:
            session.send(ALL, b"secret-message", delivery=delivery)
    net.run(2)
    assert len(received(host)) == 9
    assert not [datagram for datagram in capture if b"secret" in datagram]


def test_a_seed_repeats_every_byte():
    def capture(seed):
        net = Network(seed, delay=0.02, jitter=0.01, loss=0.2, duplicate=0.1)
        seen = []
        net.tap = lambda *datagram: seen.append((net.now, datagram))
        for session in party(net, 3, password="word"):
            session.send(ALL, b"x" * 3000)
        net.run(3)
        return seen

    assert capture(5) == capture(5) != capture(6)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"name": "x" * 65}, anetpy.LimitExceeded),
        ({"name": b"bytes"}, anetpy.InvalidArgument),
        ({"player": "\ud800"}, anetpy.InvalidArgument),
        ({"max_players": 1025}, anetpy.LimitExceeded),
        ({"at": "udp://:port"}, anetpy.DriverError),
        ({"messages": [dict]}, anetpy.InvalidArgument),
        ({"migrate": True, "guest_messages": False}, anetpy.InvalidArgument),
        ({"config": Config(fault=True)}, anetpy.AnetError),
    ],
)
def test_bad_arguments_raise_and_leave_the_port_free(arguments, error):
    machine = Network(1).add_machine()
    with pytest.raises(error):
        machine.host(**{"name": "A", "game": GAME, **arguments})
    assert machine.host("A", game=GAME).is_open


def test_close_may_interrupt_a_poll():
    net = Network(1, delay=0.01)
    host = net.host("A", game=GAME, admit=lambda request: host.close())
    refusal(net.join(host.address, game=GAME))
    net.run(3)
    assert not host.is_open


def test_a_game_that_closes_and_never_polls_again_is_not_waited_for():
    net = Network(1, delay=0.02)
    host, guest = party(net)
    net.block(guest, host)
    guest.close(wait=False)
    net.machine(guest).stall(100)
    net.heal()
    net.run(anetpy.Config().timeout + 1)
    assert names(host) == ["Ada"]
