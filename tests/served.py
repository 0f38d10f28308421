"""Small helpers for tests that play by way of a game server."""

import threading
from contextlib import contextmanager

from anetpy import ALL
from anetpy.node.platform import REAL
from anetpy.server.hub import Hub, Identity
from anetpy.server.matchmaker import Matchmaker
from anetpy.server.settings import Settings
from anetpy.sim.server import Server
from simulated import GAME, NAMES, received

SYMMETRIC = "symmetric"


def _named(server):
    return server.address if isinstance(server, Server) else server


def publish(net, server, name="Party", *, on=None, **hosting):
    """Host a session, and wait until the server has listed it."""
    hosting = {"game": GAME, "player": NAMES[0], **hosting}
    session = (on or net).host(name, server=_named(server), **hosting)
    net.run_until(lambda: session.code)
    return session


def join(net, server, where, player="Ben", *, on=None, **joining):
    address = _named(server)
    session = (on or net).join(where, game=GAME, player=player, server=address, **joining)
    session.wait_joined()
    return session


def party_behind(net, server, *nats, **hosting):
    """Return a host and its guests, each behind a NAT, all joined and settled."""
    host = publish(net, server, on=net.add_machine(nats[0]), **hosting)
    sessions = [host]
    for name, nat in zip(NAMES[1:], nats[1:], strict=False):
        sessions.append(join(net, server, host.code, name, on=net.add_machine(nat)))
    net.run(3)
    for session in sessions:
        session.poll()
    return sessions


def listed(net, server):
    return [info.name for info in net.discover(GAME, server=server.address)]


def all_hear_each_other(net, sessions, within=3):
    for session in sessions:
        session.poll()
        session.send(ALL, session.me.name.encode())
    net.run(within)
    names = {session.me.name.encode() for session in sessions}
    return all(set(received(each)) == names - {each.me.name.encode()} for each in sessions)


@contextmanager
def real_server(at="udp://127.0.0.1:0", identity=None, **settings):
    """Run a server without a database in a thread."""
    hub = Hub(REAL, at, identity or Identity.new(REAL.entropy), Settings(**settings))
    Matchmaker(hub)
    thread = threading.Thread(target=hub.run)
    thread.start()
    try:
        yield hub
    finally:
        hub.stop()
        thread.join()
        hub.close()
