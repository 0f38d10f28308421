"""Publishing, the list, codes and joining any."""

import pytest

import anetpy
from anetpy import (
    ANY,
    JoinRefused,
    Published,
    Reason,
    SessionFound,
    SessionGone,
    SessionUpdated,
)
from anetpy.lobby import messages
from anetpy.session.outside import room_pass
from served import SYMMETRIC, all_hear_each_other, join, listed, party_behind, publish
from simulated import GAME, only

LIST_EVENTS = (SessionFound, SessionUpdated, SessionGone)


def changes(browser):
    return [(type(event), event.info.name) for event in only(LIST_EVENTS, browser.poll())]


def refusal(net, server, where, **joining):
    with pytest.raises(JoinRefused) as refused:
        join(net, server, where, **joining)
    return refused.value.reason


def test_a_published_session_is_listed_as_it_is(net, server):
    host = publish(net, server, "Tank Duel", max_players=4, password="pw", data=b"desert")
    publish(net, server, "Another game's", game="chess")
    assert only(Published, host.poll()) == [Published(host.code)]
    (info,) = net.discover(GAME, server=server.address)
    assert (info.name, info.player_count, info.max_players) == ("Tank Duel", 1, 4)
    assert (info.has_password, info.data, info.code) == (True, b"desert", host.code)
    assert (info.id, info.key) == (host.info.id, host.info.key)
    assert len(net.discover(server=server.address)) == 2


def test_a_listing_or_its_address_joins_with_nothing_else(net, server):
    host = publish(net, server, on=net.add_machine(SYMMETRIC))
    (info,) = net.discover(GAME, server=server.address)
    for where in (info, info.address):
        guest = net.join(where, game=GAME, player="Ben")
        guest.wait_joined()
        assert isinstance(guest.poll()[0], anetpy.Joined)
        assert guest.code == host.code


def test_a_code_may_be_typed_loosely(net, server):
    host = publish(net, server)
    assert len(host.code) == 6
    typed = f" {host.code[:3]}-{host.code[3:]} ".lower().replace("0", "o").replace("1", "l")
    assert join(net, server, typed).info.name == "Party"
    with pytest.raises(anetpy.InvalidArgument, match="not a game's code"):
        join(net, server, "abc")


def test_sessions_whose_codes_would_collide_get_their_own(net, server, monkeypatch):
    monkeypatch.setattr(
        "anetpy.server.listings.longest_code", lambda id: "AAAAAA" + id.hex().upper()
    )
    first, second = publish(net, server, "First"), publish(net, server, "Second")
    assert (len(first.code), len(second.code)) == (6, 7)
    assert join(net, server, second.code).info.name == "Second"


def test_each_refusal_has_its_reason(net, server):
    assert refusal(net, server, "ZZZZZZ") is Reason.NOT_LISTED
    assert refusal(net, server, ANY) is Reason.NOT_LISTED
    assert refusal(net, server, publish(net, server, max_players=1).code) is Reason.FULL
    assert refusal(net, server, publish(net, server, game="chess").code) is Reason.WRONG_GAME
    guarded = publish(net, server, password="right")
    assert refusal(net, server, guarded.code, password="wrong") is Reason.WRONG_PASSWORD
    assert len(join(net, server, guarded.code, password="right").players) == 2
    guarded.lock()
    assert refusal(net, server, guarded.code, password="right") is Reason.LOCKED
    server.crash()
    assert refusal(net, server, guarded.code) is Reason.NO_ANSWER


def test_an_unlisted_session_is_found_only_by_its_code_whoever_hosts(net, server):
    host, guest = party_behind(net, server, None, None, listed=False)
    host.close()
    net.run(2)
    assert listed(net, server) == []
    assert refusal(net, server, ANY) is Reason.NOT_LISTED
    assert join(net, server, guest.code).host_player.name == "Ben"


def test_guessing_codes_is_limited(net):
    server = net.server(knocks_per_second=0.1)
    client = net.connect(server.address)
    calls = [client.list_players(f"{number:06}") for number in range(10)]
    net.run(1)
    assert [str(call.error.problem) for call in calls] == ["not found"] * 6 + ["busy"] * 4


def test_any_fills_the_fullest_open_game_and_never_overfills(net, server):
    publish(net, server, "Guarded", password="pw", max_players=2)
    publish(net, server, "Other", game="chess", max_players=2)
    publish(net, server, "Roomy", max_players=9)
    publish(net, server, "Snug", max_players=3)
    guests = [net.join(ANY, game=GAME, player="Ben", server=server.address) for _ in range(4)]
    net.run(3)
    assert sorted(guest.info.name for guest in guests) == ["Roomy", "Roomy", "Snug", "Snug"]


def test_pages_neither_repeat_nor_skip_while_the_list_changes(net, server):
    hosts = [publish(net, server, f"Game {number}") for number in range(7)]
    client = net.connect(server.address)
    first = client.list_sessions(GAME, limit=3).result()
    assert first.total == 7
    hosts[0].close()
    hosts[2].close()
    net.run(1)
    second = client.list_sessions(GAME, after=first.next, limit=3).result()
    third = client.list_sessions(GAME, after=second.next, limit=3).result()
    pages = first.sessions + second.sessions + third.sessions
    assert [info.name for info in pages] == [f"Game {number}" for number in range(7)]
    assert third.next is None


def test_discover_and_browse_read_past_the_first_page(net):
    server = net.server()
    for number in range(messages.LARGEST_PAGE + 5):
        net.host(str(number), game=GAME, server=server.address)
    net.run(1)
    browser = net.browse(GAME, server=server.address)
    net.run(1)
    assert len(listed(net, server)) == len(browser.sessions) == messages.LARGEST_PAGE + 5


def test_a_live_list_follows_its_game(net, server):
    old = publish(net, server, "Old")
    browser = net.browse(GAME, server=server.address)
    net.run(1)
    assert changes(browser) == [(SessionFound, "Old")]
    publish(net, server, "Chess", game="chess")
    new = publish(net, server, "New")
    join(net, server, old.code)
    net.run(1)
    assert changes(browser) == [(SessionFound, "New"), (SessionUpdated, "Old")]
    assert [info.player_count for info in browser.sessions] == [2, 1]
    old.lock()
    new.close()
    net.run(1)
    assert sorted(name for kind, name in changes(browser) if kind is SessionGone) == ["New", "Old"]
    old.unlock()
    net.run(1)
    assert changes(browser) == [(SessionFound, "Old")]
    browser.unwatch()
    old.update(name="Renamed")
    net.run(1)
    assert (changes(browser), browser.sessions) == ([], [])


@pytest.mark.parametrize("crashes", [False, True])
def test_a_listing_follows_a_migration_without_a_flicker(net, server, crashes):
    host = publish(net, server)
    heir = net.join(host.address, game=GAME, player="Ben")  # It was told of no server.
    browser = net.browse(GAME, server=server.address)
    net.run(3)
    browser.poll()
    net.machine(host).crash() if crashes else host.close()
    net.run(30)
    assert {kind for kind, _ in changes(browser)} == {SessionUpdated}
    (info,) = browser.sessions
    assert (info.code, info.key, info.player_count) == (host.code, heir.info.key, 1)


def test_a_guest_cannot_take_the_listing_of_a_host_that_answers(net, server):
    host, _ = party_behind(net, server, None, None)
    offer = messages.Offer(GAME, "Mine now", 1, 9, False, b"", False, True, b"")
    member = net.connect(server.address)
    for _ in range(10):
        claim = member.call(messages.Enter(room_pass(host._core.roster.charter.secret), offer))
        assert not claim.result().is_yours
        net.run(1)
    assert listed(net, server) == ["Party"]


def test_players_are_shown_unless_the_game_is_guarded(net, server):
    party_behind(net, server, SYMMETRIC, SYMMETRIC)
    publish(net, server, password="pw")
    open_game, guarded = net.discover(GAME, server=server.address)
    assert net.list_players(open_game) == ["Ada", "Ben"]
    with pytest.raises(anetpy.NotPermitted):
        net.list_players(guarded)


def test_a_crashed_host_expires_a_lossy_one_stays_and_both_survivors_outlive_a_restart(net, server):
    crashed = publish(net, server, "Crashed")
    publish(net, server, "Lossy", on=net.add_machine(loss=0.1))
    hidden, guest = party_behind(net, server, SYMMETRIC, SYMMETRIC)
    browser = net.browse(GAME, server=server.address)
    net.machine(crashed).crash()
    net.run(300)
    assert [name for kind, name in changes(browser) if kind is SessionGone] == ["Crashed"]
    code = hidden.code
    server.crash()
    net.run(2)
    server.start()
    net.run(6)
    assert sorted(listed(net, server)) == ["Lossy", "Party"]
    assert sorted(info.name for info in browser.sessions) == ["Lossy", "Party"]
    assert all_hear_each_other(net, [hidden, guest, join(net, server, code, "Cal")])


def test_a_game_that_runs_directly_does_not_need_the_server(net, server):
    host, *guests = party_behind(net, server, *["port restricted"] * 3)
    server.crash()
    net.run(120)
    assert [type(event) for event in host.poll()] == [anetpy.ServerLost] * 2
    assert all_hear_each_other(net, [host, *guests])
    net.machine(host).crash()
    net.run(20)
    assert all_hear_each_other(net, guests)
    server.start()
    net.run(10)
    assert listed(net, server) == ["Party"]


def test_a_host_works_while_its_server_is_down_and_publishes_when_it_is_up(net, server):
    server.stop()
    host = net.host("Party", game=GAME, player="Ada", server=server.address)
    net.join(host.address, game=GAME, player="Ben").wait_joined()
    with pytest.raises(anetpy.ServerError, match="no answer from the server"):
        listed(net, server)
    server.start()
    net.run(10)
    assert listed(net, server) == ["Party"]


def test_nothing_is_left_on_the_server_when_everyone_has_gone(net, server):
    sessions = party_behind(net, server, *[SYMMETRIC] * 3)
    knocker = net.connect(server.address)
    knocker.call(messages.Knock(sessions[0].code, GAME, b"")).result()
    knocker.watch(GAME)
    sessions[1].close()
    for client in (sessions[0], sessions[2], knocker):
        net.machine(client).crash()
    net.run(30)
    rooms = server.matchmaker.rooms
    assert not any([server.hub.clients, server.hub.endpoint.links, rooms.rooms, rooms.seats])
    assert server.matchmaker.listings.all() == []
