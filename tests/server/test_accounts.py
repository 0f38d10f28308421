from concurrent.futures import Future

import pytest

from accounted import PASSWORD, logged_in, problem, table
from anetpy import Problem
from anetpy.lobby.accounts import ChangePassword, CreateAccount
from anetpy.lobby.messages import Greet
from anetpy.server.store import accounts


def test_a_login_survives_the_servers_restart(net, server):
    ada = logged_in(net, server, "Ada")
    account = ada.account
    server.crash()
    server.start()
    net.run(20)
    assert ada.account == account
    assert [client.account for client in server.hub.clients.values()] == [account]


@pytest.mark.parametrize("spelling", ["zoë b", " ZOË  B ", "Zoe\u0308 B", "\uff3aoë B"])
def test_a_name_is_the_same_however_it_is_typed(net, server, spelling):
    connection = logged_in(net, server, "Zoë B")
    assert connection.log_in(spelling, PASSWORD).result().name == "Zoë B"
    assert problem(connection.create_account(spelling, PASSWORD)) is Problem.TAKEN


@pytest.mark.parametrize(
    "fields",
    [
        ("", PASSWORD),
        ("Ada\x1b[2J", PASSWORD),
        ("Ada\u202e", PASSWORD),
        ("Ada\0", PASSWORD),
        ("Ada", "short"),
        ("Ada", PASSWORD, "ada@example.org\nBcc: ben@example.org"),
    ],
)
def test_a_bad_account_is_refused(net, server, fields):
    assert problem(net.connect(server.address).create_account(*fields)) is Problem.BAD_REQUEST


def test_the_database_holds_an_argon2id_hash(net, server):
    logged_in(net, server, "Ada")
    stored = server.database.run(accounts.named, "Ada")
    assert stored.password_hash.startswith("$argon2id$")
    assert PASSWORD not in repr(stored)


def test_requests_that_arrive_twice_succeed_twice(net, server):
    connection = net.connect(server.address)
    create = CreateAccount(bytes(16), "Ada", PASSWORD, "")
    assert connection.call(create).result() == connection.call(create).result()
    change = ChangePassword("Ada", PASSWORD, "battery staple")
    assert connection.call(change).result().account == connection.call(change).result().account


def test_an_account_waits_for_its_code(net):
    server = net.server(accounts={"activation": True})
    connection = net.connect(server.address)
    assert not connection.create_account("Ada", PASSWORD).result().is_active
    assert problem(connection.log_in("Ada", PASSWORD)) is Problem.NOT_ACTIVATED
    assert problem(connection.activate("Ada", "")) is Problem.BAD_LOGIN
    code = server.database.run(accounts.named, "Ada").code
    connection.activate("Ada", f"{code[:4]} {code[4:]}\n").result()
    assert connection.log_in("Ada", PASSWORD).result().name == "Ada"


def test_a_new_password_ends_the_other_logins(net, server):
    ada, thief = logged_in(net, server, "Ada"), net.connect(server.address)
    thief.log_in("Ada", PASSWORD).result()
    assert problem(ada.change_password("not the old one", "battery staple")) is Problem.BAD_LOGIN
    ada.change_password(PASSWORD, "battery staple").result()
    assert problem(thief.log_in("Ada", PASSWORD)) is Problem.BAD_LOGIN
    sessions = [net.host("Duel", game="test", player="Ada", server=way) for way in (ada, thief)]
    net.run(2)
    assert [session.me.uid for session in sessions] == [ada.account.uid, None]


def test_logging_out_wins_over_a_login_under_way(net, server):
    ada = logged_in(net, server, "Ada")
    under_way = ada.log_in("Ada", PASSWORD)
    ada.log_out().result()
    net.run(1)
    assert (ada.account, problem(under_way)) == (None, Problem.CLOSED)
    assert problem(ada.change_password(PASSWORD, "battery staple")) is Problem.NOT_LOGGED_IN


@pytest.mark.parametrize("change", [{"is_banned": True}, {"password_hash": "another"}])
def test_a_change_made_elsewhere_ends_a_login_in_mid_game(net, server, change):
    host, guest = table(net, server)
    server.database.run(accounts.change, guest.me.uid, **change)
    net.run(6)
    assert guest.server.account is None
    assert [player.uid for player in host.players.values()] == [host.server.account.uid, None]


def test_a_login_waits_in_doubt_while_the_database_is_down(net, server, outage):
    ada = logged_in(net, server, "Ada")
    with outage():
        host = net.host("Duel", game="test", player="Ada", server=ada)
        net.run(12)
        assert host.code
        assert (host.server.account, host.me.uid) == (ada.account, None)
    net.run(6)
    assert host.me.uid == ada.account.uid


def test_a_database_that_is_stuck_keeps_nobody_from_connecting(net, server, monkeypatch):
    ada = logged_in(net, server, "Ada")
    monkeypatch.setattr("anetpy.server.workers.Workers.do", lambda *_: server.hub.wait(Future()))
    host = net.host("Duel", game="test", player="Ada", server=ada)
    net.run(6)
    assert host.code
    assert (host.server.account, host.me.uid) == (ada.account, None)


def test_a_forged_token_is_dropped_and_a_link_tries_only_one(net, server):
    ada, ben = logged_in(net, server, "Ada"), logged_in(net, server, "Ben")
    caller = ben._uplink.caller
    forged = ada.account.uid.to_bytes(4) + caller.login.token[4:]
    assert problem(ben.call(Greet(forged))) is Problem.BAD_REQUEST
    caller.log_in(forged, ada.account)
    host = net.host("Duel", game="test", player="Ada", server=ben)
    net.run(2)
    assert (host.server.account, host.me.uid) == (None, None)


def test_guesses_are_limited_for_a_while_but_right_ones_are_free(net, server):
    ada = logged_in(net, server, "Ada")
    for _ in range(50):
        ada.log_in("Ada", PASSWORD).result()
    problems = [problem(ada.log_in("Ada", f"guess {number}")) for number in range(30)]
    assert problems == [Problem.BAD_LOGIN] * 20 + [Problem.TOO_MANY_ATTEMPTS] * 10
    net.run(5)
    assert ada.log_in("Ada", PASSWORD).result().name == "Ada"


def test_many_addresses_share_an_accounts_guesses_and_cannot_lock_its_owner_out(net, server):
    ada = logged_in(net, server, "Ada")
    calls = [net.connect(server.address).log_in("Ada", "a wrong guess") for _ in range(40)]
    assert list(map(problem, calls)).count(Problem.BAD_LOGIN) == 20
    assert ada.log_in("Ada", PASSWORD).result().name == "Ada"


def test_one_address_makes_only_so_many_accounts(net):
    connection = net.connect(net.server(accounts={"accounts_per_hour": 2}).address)
    calls = [connection.create_account(name, PASSWORD) for name in ("Ada", "Ben", "Cal")]
    assert problem(calls[-1]) is Problem.TOO_MANY_ATTEMPTS
    assert [call.result().name for call in calls[:2]] == ["Ada", "Ben"]


def test_a_login_survives_a_freeze(net, server):
    host, guest = table(net, server)
    account = guest.server.account
    machine = net.machine(guest)
    guest.freeze("game.frozen")
    thawed = machine.thaw("game.frozen")
    net.run(5)
    assert thawed.server.account == account
    assert host.players[thawed.me.id].uid == thawed.me.uid == account.uid
