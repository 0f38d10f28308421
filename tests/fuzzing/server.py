"""Calls to a game server, its replies and pushes, and what goes through its relay."""

import hashlib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import anetpy
from anetpy.lobby import census
from anetpy.lobby.addresses import key_text
from anetpy.lobby.crashes import CrashReport, UploadCrash
from anetpy.lobby.messages import Census
from anetpy.lobby.updates import Update, sign
from anetpy.server.hub import Identity
from anetpy.server.settings import Lobby
from anetpy.server.store import Database, updates
from anetpy.sim.server import Server
from fuzzing.forgery import Play, refusable
from fuzzing.session import CONFIG, act, look
from simulated import GAME

SERVER, CLIENT, OTHER_CLIENT = range(3)
_PASSWORD = "correct horse"
_PUBLISHER = Ed25519PrivateKey.from_private_bytes(bytes(32))
_PATCH = b"a patch"
_UPDATE = Update(GAME, "any", "any", "2.0", "", len(_PATCH), hashlib.sha256(_PATCH).digest())
_SETTINGS = {"lobbies": (Lobby(GAME, "Hall"),), "other_servers": (("udp://10.9.9.9:1", "Far"),)}
_CRASH = CrashReport(
    id="0" * 32, game=GAME, version="1", platform="p", kind="crash", summary="s", traceback="t"
)


def _sqlite(connection):
    return connection.connection.driver_connection


@cache
def _database():
    """Return a database, and its first contents: putting those back is quicker than a new one."""
    database = Database.in_memory()
    database.run(updates.publish, sign(_UPDATE, _PUBLISHER), [_PATCH])
    return database, database.run(_sqlite).serialize()


def start_server(machine):
    database, contents = _database()
    database.run(_sqlite).deserialize(contents)
    identity = Identity.new(machine.platform.entropy)
    cluster = SimpleNamespace(identity=identity, database=database, _reports={})
    return Server(machine, cluster, dict(_SETTINGS))


def _answer(net, call):
    """Return a call's result, or None if there is none soon."""
    net.advance(net.now + 0.1, lambda: call.done)
    return call.result() if call.done and not call.error else None


def _look_at(connection):
    repr((connection.poll(), connection.info, connection.account))
    repr((connection.sessions, connection.lobby_members))


def _check_serving(forger, rogue, server):
    """A rogue client cannot spoil the server for a newcomer."""
    if rogue != SERVER:
        newcomer = forger.net.connect(server.address)
        assert _answer(forger.net, newcomer.list_sessions()) is not None


def _accounts(forger, rogue):
    net, machines = forger.net, forger.machines(2, rogue)
    server = start_server(machines[SERVER])
    client = machines[CLIENT].connect(server.url)
    _answer(net, client.create_account("Ada", _PASSWORD, "ada@example.org"))
    _answer(net, client.activate("Ada", "1234"))
    _answer(net, client.request_code("Ada", _PASSWORD))
    _answer(net, client.log_in("Ada", _PASSWORD))
    _answer(net, client.change_password(_PASSWORD, "battery staple"))
    heir = machines[CLIENT].connect(client)
    _answer(net, heir.lobbies())
    _answer(net, heir.log_out())
    _look_at(client)
    _check_serving(forger, rogue, server)
    repr(machines[CLIENT].list_servers(server.url, bootserv=None, timeout=0.02))


def _upkeep(forger, rogue):
    net, machines = forger.net, forger.machines(2, rogue)
    server = start_server(machines[SERVER])
    client = machines[CLIENT].connect(server.address)
    publisher = key_text(_PUBLISHER.public_key().public_bytes_raw())
    update = _answer(net, client.check_update(GAME, "1", publisher=publisher))
    assert update in (None, _UPDATE)
    with TemporaryDirectory() as folder:
        patch = _answer(net, client.download_update(_UPDATE, Path(folder, "patch")))
        assert patch is None or patch.read_bytes() == _PATCH
    _answer(net, client.call(UploadCrash(_CRASH)))
    _forge_census(forger, server, machines[CLIENT])


def _forge_census(forger, server, machine):
    """A ping and its answer travel outside any link."""

    def tap(source, destination, datagram):
        if source.startswith(f"udp://{forger.rogue.ip}:") and census.decode(datagram):
            forged = forger.forge(0, 0, census.envelope.encode(census.decode(datagram)))
            head = census.encode(Census(b""))[:7]
            return [(head + len(body).to_bytes(2) + body).ljust(320) for _, _, body in forged]
        return None

    forger.net.tap = tap
    repr(machine.list_servers(server.url, bootserv=None, timeout=0.03))


def _lobby(forger, rogue):
    net, machines = forger.net, forger.machines(3, rogue)
    server = start_server(machines[SERVER])
    clients = [machine.connect(server.address) for machine in machines[CLIENT:]]
    for client in clients:
        client.watch(GAME)
        for lobby in (_answer(net, client.lobbies(GAME)) or [])[:1]:
            _answer(net, client.enter_lobby(lobby, "Ada"))
            _answer(net, client.say("hello"))
    host = machines[CLIENT].host("Party", game=GAME, player="Ada", server=server.address)
    net.run(0.4)
    page = _answer(net, clients[0].list_sessions(GAME, limit=1))
    for info in page.sessions[:1] if page else ():
        with refusable():
            _answer(net, clients[0].list_players(info))
        with refusable():
            net.join(info, game=GAME, player="Ben").close(wait=False)
    host.close(wait=False)
    clients[0].leave_lobby()
    clients[0].unwatch()
    net.run(0.3)
    for client in clients:
        _look_at(client)
    _check_serving(forger, rogue, server)


def _logged_in(net, machine, server, name):
    connection = machine.connect(server.address)
    connection.create_account(name, _PASSWORD)
    _answer(net, connection.log_in(name, _PASSWORD))
    return connection


def _scores(forger, rogue):
    net, machines = forger.net, forger.machines(2, rogue)
    server = start_server(machines[SERVER])
    way = _logged_in(net, machines[CLIENT], server, "Ada")
    host = machines[CLIENT].host("Party", game=GAME, player="Ada", server=way)
    net.run(0.1)
    for _ in range(2):
        _answer(net, host.server.report_scores({host.me: {0: 5, 3: -1}}, round=1))
    repr(_answer(net, way.leaderboard(GAME, by="best")))
    look(host)


def _relay(forger, rogue):
    net, machines = forger.net, forger.machines(3, rogue)
    server = start_server(machines[SERVER])
    terms = {"game": GAME, "server": server.address, "config": CONFIG}
    host = machines[CLIENT].host("Party", player="Ada", admit=lambda _: None, **terms)
    net.run(0.06)
    guest = machines[OTHER_CLIENT].join(anetpy.ANY, player="Ben", **terms)
    net.run(0.2)
    machines[CLIENT].move(keep_ip=True)
    for session in host, guest:
        act(session)
    net.run(0.1)
    host.close(wait=False)
    net.run(0.3)
    for session in host, guest:
        look(session)
    _check_serving(forger, rogue, server)


def _cluster(forger, rogue):
    net, machines = forger.net, forger.machines(3, rogue)
    server = start_server(machines[SERVER])
    sibling = net.server(beside=server)
    host = net.host("Party", game=GAME, player="Ada", server=sibling.address)
    net.run(2.1)
    guest = machines[CLIENT].join(host.code, game=GAME, player="Ben", server=server.address)
    net.run(0.4)
    sibling.stop()
    net.run(0.6)
    look(guest)
    look(host)


_PLAY = Play(
    {
        _accounts: [SERVER, CLIENT],
        _upkeep: [SERVER, CLIENT],
        _lobby: [SERVER, CLIENT],
        _scores: [SERVER, CLIENT],
        _relay: [SERVER, CLIENT, OTHER_CLIENT],
        _cluster: [SERVER],
    }
)
run, seeds = _PLAY.run, _PLAY.seeds
