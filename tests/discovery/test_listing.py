"""Discovery on the simulator."""

from random import Random

import pytest
from msgspec import structs

import anetpy
from anetpy import SessionFound, SessionGone, SessionUpdated
from anetpy.discovery import SessionInfo, answer, wire
from anetpy.discovery.browsing import MOST_SESSIONS
from anetpy.link import STRAY
from anetpy.sim import Network


def watch(network, browser, seconds):
    events, until = [], network.now + seconds
    while network.now < until:
        events += browser.poll(until - network.now)
    return events


def test_a_listing_describes_the_game_and_leads_into_it():
    network = Network(1, delay=0.02)
    described = {"name": "🂡" * 64, "max_players": 5, "data": bytes(256)}
    host = network.host(game="🂢" * 64, player="Ada", password="x", **described)
    network.host("Other", game="other")
    [info] = network.discover("🂢" * 64)
    assert info == structs.replace(host.info, rtt=info.rtt)
    assert (info.player_count, info.has_password, info.rtt) == (1, True, pytest.approx(0.04))
    assert len(network.discover()) == 2
    network.join(info, game=info.game, password="x").wait_joined()


def test_the_live_list_follows_a_games_life():
    network = Network(1, delay=0.01)
    browser = network.browse("g")
    assert watch(network, browser, 3) == []
    host = network.host("Old", game="g", player="Ada")
    steps = [
        (lambda: None, SessionFound),
        (lambda: host.update(name="New"), SessionUpdated),
        (lambda: network.join(host.address, game="g", player="Bo"), SessionUpdated),
        (host.lock, SessionGone),
        (host.unlock, SessionFound),
    ]
    for step, kind in steps:
        step()
        [event] = watch(network, browser, 6)
        assert type(event) is kind
    assert (event.info.name, event.info.player_count) == ("New", 2)


def test_a_listing_moves_with_the_host():
    network = Network(1, delay=0.01)
    host = network.host("Game", game="g", player="Ada")
    guest = network.join(host.address, game="g", player="Bo")
    guest.wait_joined()
    browser = network.browse("g")
    [found] = watch(network, browser, 2)
    host.close()
    [moved] = watch(network, browser, 10)
    assert type(moved) is SessionUpdated
    assert (moved.info.id, moved.info.address) == (found.info.id, guest.address)
    network.join(moved.info, game="g", player="Cy").wait_joined()


def test_a_game_hosted_anew_at_one_address_replaces_the_old():
    network = Network(1, delay=0.01)
    machine = network.add_machine()
    machine.host("Old", game="g")
    browser = network.browse("g")
    watch(network, browser, 2)
    machine.crash()
    machine.host("New", game="g")
    events = watch(network, browser, 1)
    assert [(type(event), event.info.name) for event in events] == [
        (SessionGone, "Old"),
        (SessionFound, "New"),
    ]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("trouble", [{"loss": 0.3}, {"loss": 0.1, "burst": 2, "duplicate": 0.2}])
def test_a_lossy_game_stays_listed_and_a_crashed_one_expires(seed, trouble):
    network = Network(seed, delay=0.02, jitter=0.01, **trouble)
    network.host("Lossy", game="g")
    crashing = network.host("Crashing", game="g")
    browser = network.browse("g")
    assert [type(event) for event in watch(network, browser, 300)] == [SessionFound] * 2
    network.machine(crashing).crash()
    assert [event.info.name for event in watch(network, browser, 21)] == ["Crashing"]


def test_a_browsers_own_stall_expires_nothing():
    network = Network(1, delay=0.01)
    network.host("Game", game="g")
    machine = network.add_machine()
    browser = machine.browse("g")
    watch(network, browser, 2)
    machine.suspend(60)
    network.run(60)
    assert (watch(network, browser, 10), len(browser.sessions)) == ([], 1)


@pytest.mark.parametrize("loss", [0, 0.2])
def test_a_long_list_of_players_comes_whole(loss):
    network = Network(1, delay=0.01, loss=loss)
    host = network.host("Game", game="g", max_players=200)
    names = [f"{number:é>64}" for number in range(200)]
    for name in names:
        host.create_player(name)
    network.call_at(0.1, host.remove_player, next(iter(host.players.values())))
    assert network.list_players(host.address) == names[1:]


@pytest.mark.parametrize("guard", [{"password": "x"}, {"admit": lambda request: True}])
def test_a_guarded_game_hides_its_players(guard):
    network = Network(1, delay=0.01)
    host = network.host("Game", game="g", player="Ada", **guard)
    with pytest.raises(anetpy.NotPermitted):
        network.list_players(host.address)


def test_a_locked_game_does_not_answer():
    network = Network(1, delay=0.01)
    host = network.host("Game", game="g", player="Ada")
    host.lock()
    with pytest.raises(anetpy.DriverError, match="did not list"):
        network.list_players(host.address)


def test_forged_answers_fill_the_list_only_so_far():
    network = Network(1, delay=0.01)
    host = network.host("Real", game="g")
    browser = network.browse("g")
    watch(network, browser, 1)

    def forge(source, destination, datagram):
        if isinstance(query := wire.decode(datagram), wire.AskSessions):
            network.tap = None
            for port in range(1, MOST_SESSIONS + 500):
                name = "x" * (65 if port % 100 == 0 else 64)
                fake = wire.Listing(
                    query.token, port.to_bytes(16), b"", "g", name, 0, 0, False, b""
                )
                network.inject(f"udp://10.9.9.9:{port}", source, wire.encode(fake))

    network.tap = forge
    watch(network, browser, 1)
    assert len(browser.sessions) == MOST_SESSIONS
    assert max(len(info.name) for info in browser.sessions) == 64
    watch(network, browser, 6)
    assert [info.id for info in browser.sessions] == [host.info.id]


def test_no_answer_is_larger_than_its_query_whatever_the_bytes():
    info, rng, answered = SessionInfo(name="n" * 64, game="g"), Random(1), 0
    for _ in range(5000):
        query = rng.choice([wire.AskSessions(b"t", None), wire.AskPlayers(b"t", 0)])
        datagram = bytearray(wire.encode(query, pad_to=rng.randrange(300)))
        datagram[rng.randrange(min(len(datagram), 30))] = rng.randrange(256)
        reply = answer(bytes(datagram), info, rng.choice([None, ["p" * 64] * 20])) or b""
        assert len(reply) <= len(datagram)
        answered += bool(reply)
    assert answered > 1000


def test_the_wire_is_as_documented():
    info = SessionInfo(name="N", game="g", player_count=1, max_players=2, id=b"i", key=b"k")
    query = bytes([STRAY]) + bytes.fromhex("01 0006 93 00 c40174 c0") + bytes(30)
    listing = "01 0014 9a 01 c40174 c40169 c4016b a167 a14e 01 02 c2 c400"
    assert answer(query, info, None) == bytes([STRAY]) + bytes.fromhex(listing)
