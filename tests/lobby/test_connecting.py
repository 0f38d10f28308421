"""Calls, pins, fail-over, clusters, limits and lobbies."""

from concurrent.futures import Future

import pytest

import anetpy
from anetpy import LobbyChat, LobbyEntered, LobbyLeft, Problem, ServerError
from anetpy.lobby import envelope, messages
from anetpy.lobby.envelope import Request
from anetpy.server.hub import Identity
from anetpy.server.settings import Lobby
from anetpy.sim import Network
from served import SYMMETRIC, all_hear_each_other, join, listed, party_behind, publish
from simulated import GAME, only


class Double(Request[int]):
    number: int


def problem(action):
    with pytest.raises(ServerError) as raised:
        action()
    return raised.value.problem


def doubling(server):
    server.hub.handle(Double, lambda client, request: 2 * request.number)
    return server


def test_calls_are_answered_in_any_number_on_a_bad_network():
    net = Network(seed=4, delay=0.05, loss=0.2)
    client = net.connect(doubling(net.server()).address)
    calls = [client.call(Double(number)) for number in range(100)]
    assert not calls[0].done
    assert [call.result() for call in calls] == list(range(0, 200, 2))


def test_a_failing_call_harms_neither_side(net, server, caplog):
    client = net.connect(server.address)
    assert problem(client.call(Double(1)).result) is Problem.UNSUPPORTED
    server.hub.handle(Double, lambda client, request: 1 // request.number)
    assert problem(client.call(Double("text")).result) is Problem.BAD_REQUEST
    assert problem(client.call(Double(0)).result) is Problem.FAILED
    assert "ZeroDivisionError" in caplog.text
    assert client.call(Double(1)).result() == 1


def test_slow_work_holds_up_no_other_call(net, server):
    work = Future()

    async def slowly(client, request):
        return await server.hub.wait(work)

    server.hub.handle(Double, slowly)
    client = net.connect(server.address)
    slow = client.call(Double(1))
    assert client.list_sessions().result().total == 0
    assert problem(lambda: slow.result(1)) is Problem.NO_ANSWER
    work.set_result(2)
    assert slow.result() == 2


def test_a_call_outlives_a_restart_but_not_a_long_absence(net, server):
    client = net.connect(server.address)
    client.wait_connected()
    server.crash()
    call = client.list_sessions()
    net.run(8)
    server.start()
    assert call.result().total == 0
    server.crash()
    assert problem(client.list_sessions().result) is Problem.NO_ANSWER


def test_closing_waits_for_calls_and_ends_later_ones(net, server):
    for client in (net.connect(doubling(server).address), publish(net, server)):
        calls = getattr(client, "server", client)
        call = calls.call(Double(4))
        client.close()
        assert call.result(0) == 8
        assert problem(calls.call(Double(4)).result) is Problem.CLOSED
    net.run(1)
    assert not server.hub.clients


@pytest.mark.parametrize("first_use", ["url", "address"])
def test_a_key_is_pinned_on_first_use_until_it_is_forgotten(net, server, first_use):
    machine = net.add_machine()
    assert machine.discover(server=getattr(server, first_use)) == []
    server.stop()
    server.identity = Identity(b"1" * 32, b"2" * 32)
    server.start()
    assert problem(lambda: machine.discover(server=server.url)) is Problem.WRONG_KEY
    assert problem(machine.connect(server.url).list_sessions().result) is Problem.WRONG_KEY
    assert machine.discover(server=server.address) == []
    machine.forget_server(server.url)
    assert machine.discover(server=server.url) == []


def test_a_key_in_the_address_is_checked(net, server):
    impostor = net.server()
    address = f"{impostor.url}#{server.address.partition('#')[2]}"
    host = net.host("Party", game=GAME, server=address)
    net.run(20)
    assert [lost.problem for lost in only(anetpy.ServerLost, host.poll())] == [Problem.WRONG_KEY]
    assert not impostor.hub.clients


@pytest.mark.parametrize("bad", ["", [], "tcp://here:1", "udp://here#short", 5, [None]])
def test_a_bad_server_argument_raises_at_once(net, bad):
    with pytest.raises(anetpy.InvalidArgument):
        net.connect(bad)


def test_the_first_of_several_servers_that_answers_is_used(net, server):
    dead = net.server()
    dead.crash()
    client = net.connect([dead.address, "udp://nowhere.invalid", server.address])
    client.wait_connected()
    assert client.address == server.address


def test_a_full_server_says_so_and_so_does_a_crowded_address(net):
    server = net.server(max_clients=3, max_clients_per_ip=2)
    machine = net.add_machine()
    for _ in range(2):
        machine.connect(server.address).wait_connected()
    with pytest.raises(ServerError, match="too many connections"):
        machine.discover(server=server.address)
    net.connect(server.address).wait_connected()
    assert problem(net.connect(server.address).wait_connected) is Problem.FULL


def test_a_cluster_shares_its_list_and_its_codes(net, server):
    other = net.server(beside=server)
    net.run(3)
    host = publish(net, server, on=net.add_machine(SYMMETRIC))
    guests = [join(net, other, host.code, on=net.add_machine(SYMMETRIC))]
    guests.append(join(net, other, anetpy.ANY, "Cal", on=net.add_machine(SYMMETRIC)))
    assert listed(net, other) == ["Party"]
    assert all_hear_each_other(net, [host, *guests])
    for session in (*guests, host):
        session.close()
    net.run(3)
    assert listed(net, other) == []


@pytest.mark.parametrize("how", ["crash", "stop"])
def test_a_relayed_game_moves_to_another_server_when_its_own_dies(net, server, how):
    others = [net.server(beside=server) for _ in range(2)]
    net.run(3)
    sessions = party_behind(net, server, *[SYMMETRIC] * 3)
    browser = net.browse(GAME, server=server.address)
    net.run(1)
    getattr(server, how)()
    assert all_hear_each_other(net, sessions, within=10)
    net.run(15)
    assert [listed(net, other) for other in others] == [["Party"]] * 2
    assert [info.code for info in browser.sessions] == [sessions[0].code]


@pytest.mark.parametrize("who", [0, 1])
def test_a_relayed_game_survives_one_members_way_to_the_server_failing_for_a_while(
    net, server, who
):
    net.server(beside=server)
    net.run(3)
    sessions = party_behind(net, server, *[SYMMETRIC] * 3)
    net.partition([sessions[who]], [server.machine])
    net.run(8)
    if who:  # A guest has to come back to the host's server, where a host takes its guests along.
        net.heal()
    net.run(20)
    assert all_hear_each_other(net, sessions)
    assert len({session.server.address for session in sessions}) == 1


def test_a_guest_that_reaches_the_next_server_before_its_host_waits_there(net, server):
    other = net.server(beside=server)
    net.run(3)
    host, guest = party_behind(net, server, SYMMETRIC, SYMMETRIC)
    net.machine(host).set(delay=0.4)
    server.crash()
    net.run(30)
    assert guest.server.address == other.address
    assert all_hear_each_other(net, [host, guest])


def test_a_guest_on_another_server_of_the_cluster_goes_to_the_hosts(net, server):
    other = net.server(beside=server)
    host = publish(net, server)
    net.run(3)
    guest = join(net, other, host.address)
    net.run(3)
    assert guest.server.address == server.address


def test_a_cluster_is_remembered_between_runs(net, server):
    other = net.server(beside=server)
    net.run(3)
    machine = net.add_machine()
    machine.discover(server=server.url)
    server.crash()
    client = machine.connect(server.url)
    client.wait_connected()
    assert client.address == other.address


def test_a_server_that_only_the_host_named_gets_none_of_the_games_calls(net, server):
    guest = net.join(publish(net, server).address, game=GAME, player="Ben")
    net.run(3)
    assert problem(guest.server.list_sessions().result) is Problem.NOT_TRUSTED


def test_the_relay_serves_only_a_sessions_members(net, server):
    host, guest = party_behind(net, server, None, None)
    stranger = net.connect(server.address)
    stranger.wait_connected()

    def passes(key):
        before = server.hub.counters["relayed"]
        with stranger._node.acting():
            stranger._uplink.relay.send(key[: envelope.LABEL], [b"x" * 50])
        net.run(0.5)
        return server.hub.counters["relayed"] > before

    guests_key = guest._core.endpoint.public_key
    assert not passes(host.info.key)
    stranger.call(messages.Enter(bytes(32))).result()
    assert not passes(host.info.key)
    stranger.call(messages.Knock(host.code, GAME, b"")).result()
    assert passes(host.info.key)
    assert not passes(guests_key)
    net.run(31)
    assert not passes(host.info.key)


def test_garbage_from_either_side_only_ends_that_link(net, server):
    host = publish(net, server)
    with host._node.acting():
        host._node.uplink.link.send(0, envelope.CALL, b"\xc1")
    net.run(3)
    (client,) = server.hub.clients.values()
    client.send(0, envelope.REPLY, b"\xc1")
    server.machine.wake()
    net.run(3)
    assert len(only(anetpy.ServerLost, host.poll())) == 2
    assert listed(net, server) == ["Party"]


# Lobbies.


def heard(client):
    return [
        (type(event), event.member.name, event.text)
        if isinstance(event, LobbyChat)
        else (type(event), event.member.name)
        for event in only((LobbyEntered, LobbyLeft, LobbyChat), client.poll())
    ]


@pytest.fixture
def lounge(net):
    server = net.server(lobbies=(Lobby(GAME, "Lounge", 2), Lobby("chess", "Club")))
    ada, ben = net.connect(server.address), net.connect(server.address)
    (lobby,) = ada.lobbies(GAME).result()
    assert ada.enter_lobby(lobby, "Ada").result().name == "Ada"
    ben.enter_lobby(lobby, "Ben").result()
    return server, lobby, ada, ben


def test_a_lobby_tells_who_comes_talks_and_goes(net, lounge):
    server, lobby, ada, ben = lounge
    assert ada.lobbies(GAME).result()[0].member_count == 2
    assert problem(net.connect(server.address).enter_lobby(lobby, "Cal").result) is Problem.FULL
    ben.say("<b>hi</b> ☃")
    ben.leave_lobby()
    net.run(1)
    story = [(LobbyEntered, "Ada"), (LobbyEntered, "Ben"), (LobbyChat, "Ben", "<b>hi</b> ☃")]
    assert heard(ada) == [*story, (LobbyLeft, "Ben")]
    assert heard(ben) == [*story, (LobbyLeft, "Ada"), (LobbyLeft, "Ben")]
    assert problem(ben.say("still here?").result) is Problem.BAD_REQUEST


def test_chat_is_limited_in_length_and_rate(net, lounge):
    _, _, ada, _ = lounge
    with pytest.raises(anetpy.LimitExceeded):
        ada.say("x" * 501)
    lines = [ada.say("spam") for _ in range(30)]
    net.run(1)
    assert 5 < sum(line.error is None for line in lines) < 13


def test_members_return_to_their_lobby_after_a_restart(net, lounge):
    server, _, ada, ben = lounge
    server.crash()
    server.start()
    ben.say("back").result()
    net.run(5)
    ada.poll()
    ben.say("again")
    net.run(1)
    assert heard(ada) == [(LobbyChat, "Ben", "again")]
    assert sorted(member.name for member in ada.lobby_members) == ["Ada", "Ben"]
