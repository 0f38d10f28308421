"""`player.uid`, and the login that a client takes along, with a stand-in for the accounts."""

import pytest

from anetpy import Account, PlayerChanged, PlayerJoined
from anetpy.lobby.envelope import Request
from anetpy.session.protocol import Reachable
from served import SYMMETRIC, join, publish
from simulated import GAME, only, seen_by


class Become(Request[Account]):
    uid: int


def with_logins(server):
    """Return the list of the tokens that the server is shown."""
    shown = []

    def become(client, request):
        client.account = Account(request.uid, f"user{request.uid}")
        return client.account

    async def resume(client, token):
        shown.append(token)
        if token[0]:
            become(client, Become(token[0]))

    server.hub.handle(Become, become)
    server.hub.resume_login = resume
    return shown


def log_in(calls, uid, token=None):
    calls._uplink.caller.log_in(token or bytes([uid]), calls.call(Become(uid)).result())
    return calls


def uids(session):
    return [player.uid for player in session.players.values()]


@pytest.fixture
def server(server):
    with_logins(server)
    return server


def test_everyone_sees_who_is_logged_in_from_the_start(net, server):
    asked = []
    host = publish(net, log_in(net.connect(server.address), 7), admit=asked.append)
    ben = join(net, log_in(net.connect(server.address), 8), host.code)
    cal = join(net, server, host.code, "Cal", on=net.add_machine(SYMMETRIC))
    assert [event.player.uid for event in only(PlayerJoined, cal.poll())] == [7, 8, None]
    assert [request.uid for request in asked] == [8, None]
    ben.create_player("Ben's friend")
    net.run(1)
    assert uids(host) == uids(ben) == uids(cal) == [7, 8, None, None]


def test_a_login_during_a_game_is_announced(net, server):
    host = publish(net, server)
    guest = join(net, server, host.address)
    log_in(guest.server, 8)
    net.run(1)
    assert [event.player.uid for event in only(PlayerChanged, host.poll())] == [8]


def test_a_uid_cannot_be_claimed(net, server):
    rogue = net.server()
    with_logins(rogue)
    host = publish(net, log_in(net.connect(server.address), 7))
    guest = join(net, server, host.code)
    net.run(1)
    key, session = guest._core.endpoint.public_key, host.info.id
    for voucher in (
        guest._core.roster.machines[host.machine].voucher,
        rogue.hub.notary.vouch(Account(7, "user7"), key, session),
        server.hub.notary.vouch(Account(7, "user7"), key, bytes(16)),
        b"junk",
    ):
        with guest._node.acting():
            guest._core.requests.submit(Reachable("", voucher))
        net.run(1)
        assert host._core.roster.machines[guest.machine].voucher == voucher
        assert seen_by(host, guest).uid is None


def test_a_hosts_own_server_neither_vouches_nor_sees_a_guests_token(net, server):
    rogue = net.server()
    shown = with_logins(rogue)
    host = publish(net, log_in(net.connect(rogue.address), 7))
    (info,) = net.discover(GAME, server=rogue.address)
    shown.clear()
    for where in (host.address, info):
        guest = join(net, log_in(net.connect(server.address), 8), where)
        net.run(5)
        assert guest.server.address == rogue.address
        assert (guest.host_player.uid, guest.server.account.uid) == (None, 8)
    assert shown == []


def test_a_login_survives_a_freeze_and_a_restart(net, server, tmp_path):
    host = publish(net, log_in(net.connect(server.address), 7))
    guest = join(net, log_in(net.connect(server.address), 8), host.code)
    net.run(1)
    guest.freeze(tmp_path / "frozen")
    server.crash()
    server.start()
    with_logins(server)
    guest = net.machine(guest).thaw(tmp_path / "frozen")
    assert uids(guest) == [7, 8]
    net.run(10)
    assert uids(guest) == uids(host) == [7, 8]
    assert sorted(client.account.uid for client in server.hub.clients.values()) == [7, 7, 8, 8]


def test_a_token_that_the_server_no_longer_takes_is_dropped(net, server):
    client = net.connect(log_in(net.connect(server.address), 7, token=b"\0"))
    client.wait_connected()
    assert client.account is None
