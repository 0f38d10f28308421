"""The scenes of `benchmarks.calls` that play on the simulator."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

import anetpy
from anetpy import ALL, Delivery, Session
from anetpy.server.settings import Lobby
from anetpy.sim import Network

Steps = Iterator[tuple[str, float] | None]
Scene = Callable[[int], Steps]

GAME = "calls"
KIB = 1024
PASSWORD = "correct horse"


class Positions(Struct):
    points: list[tuple[int, int]]


class Party:
    """A host and its guests, a millisecond apart."""

    def __init__(self, size: int, **options: Any) -> None:
        self.net = Network(delay=0.001)
        self.host = self.net.host("Calls", game=GAME, player="Host", max_players=1024, **options)
        self.sessions = [self.host]
        for _ in range(size - 1):
            self.sessions.append(self.net.join(self.host.address, game=GAME, player="G", **options))
            self.sessions[-1].wait_joined()
        self.guest = self.sessions[-1]

    def settle(self) -> None:
        self.net.run(2)
        for session in self.sessions:
            session.poll()

    def until(self, is_done: Callable[[], object], step: float = 0.01) -> None:
        give_up = self.net.now + 300
        while not is_done():
            if self.net.now > give_up:
                raise TimeoutError("a step of the benchmark did not end")
            self.net.run(step)

    def until_told(self, kind: type, count: int, sessions: Sequence[Session] = ()) -> None:
        """Wait until each of the sessions, or the last guest, has had so many events."""
        owed = dict.fromkeys(sessions or [self.guest], count)

        def is_paid() -> bool:
            for session in list(owed):
                owed[session] -= sum(type(event) is kind for event in session.poll())
                if owed[session] <= 0:
                    del owed[session]
            return not owed

        self.until(is_paid)


def machines(count: int) -> Steps:
    party = Party(count)
    net, sessions = party.net, party.sessions
    yield "join, for each machine that is told", count * (count + 1) / 2
    party.settle()
    yield None
    net.run(4)
    yield "a virtual second of rest, for each machine", 4 * count
    for delivery in (Delivery.RELIABLE, Delivery.LOCKSTEP):
        for _ in range(5):
            party.host.send(ALL, b"move", delivery=delivery)
            party.until_told(anetpy.Message, 1, sessions[1:])
        yield f"{delivery.name} send to ALL, for each machine", 5 * count
    party.guest.players[party.guest.machine].vars["ready"] = True
    party.until_told(anetpy.VarChanged, 1, sessions)
    yield "write a variable, for each machine", count
    party.host.transfer_host(party.host.players[sessions[1].machine])
    party.until_told(anetpy.HostChanged, 1, sessions)
    net.run(0.05)
    yield "transfer_host, for each machine", count
    sessions.pop(1).close()
    party.until_told(anetpy.PlayerLeft, 1, sessions)
    yield "the host closes, for each machine", count
    party.settle()
    net.machine(sessions.pop(0)).crash()
    yield None
    party.until(lambda: all(len(each.players) == len(sessions) for each in sessions), step=0.5)
    yield "the host crashes (15 virtual seconds), for each machine", count
    with TemporaryDirectory() as folder, chdir(folder):
        sessions[0].freeze("freeze.dat")
        sessions[0] = net.machine(sessions[0]).thaw("freeze.dat")
    sessions[0].send(ALL, b"back")
    party.until_told(anetpy.Message, 1, sessions[1:])
    yield "the host freezes and thaws, for each machine", count


def players(count: int) -> Steps:
    party = Party(2)
    host = party.host
    yield None
    made = []
    for number in range(count):
        made.append(host.create_player("More"))
        made[-1].vars["number"] = number
    party.until_told(anetpy.VarChanged, count)
    yield "create_player and write its variable", count
    for player in made:
        player.rename("Other")
    party.until_told(anetpy.PlayerChanged, count)
    yield "rename", count
    for player in made:
        host.send(party.host.players[party.guest.machine], b"hello", sender=player)
    party.until_told(anetpy.Message, count)
    yield "send as each", count
    groups = [host.create_group("Team") for _ in made]
    party.until_told(anetpy.GroupCreated, count)
    yield "create_group", count
    for group, player in zip(groups, made, strict=True):
        host.groups[group.id].add(player)
        group.add(host.players[party.guest.machine])
    party.until_told(anetpy.MemberAdded, 2 * count)
    yield "group.add", 2 * count
    for group in groups:
        host.send(group, b"orders")
    party.until_told(anetpy.Message, count)
    yield "send to a group", count
    party.net.join(host.address, game=GAME).wait_joined()
    yield "a late join, for each player and group", count
    for player in made:
        host.remove_player(player)
    party.until_told(anetpy.PlayerLeft, count)
    yield "remove_player", count
    for group in groups:
        host.remove_group(group)
    party.until_told(anetpy.GroupRemoved, count)
    yield "remove_group", count


def variables(count: int) -> Steps:
    party = Party(2)
    host = party.host
    yield None
    for key in range(count):
        host.vars[key] = key
    party.until_told(anetpy.VarChanged, count)
    yield "write a number", count
    for key in range(count):
        host.vars[key] = {"name": "Ada", "at": (key, 2.5), "bag": ["rope", "lamp"]}
    party.until_told(anetpy.VarChanged, count)
    yield "write a small dict", count
    dict(party.guest.vars.items())
    yield "read", count
    party.net.join(host.address, game=GAME).wait_joined()
    yield "a late join, for each variable", count
    with TemporaryDirectory() as folder, chdir(folder):
        host.freeze("freeze.dat")
        host = party.net.machine(host).thaw("freeze.dat")
    yield "freeze and thaw, for each variable", count
    host.vars.clear()
    party.until_told(anetpy.VarChanged, count)
    yield "delete", count


def sizes(kib: int) -> Steps:
    party = Party(2)
    host, data = party.host, bytes(kib * KIB)
    party.settle()
    yield None
    for delivery in (Delivery.RELIABLE, Delivery.LOCKSTEP):
        host.send(ALL, data, delivery=delivery)
        party.until_told(anetpy.Message, 1)
        yield f"a {delivery.name} message, for each KiB", kib
    host.vars["map"] = data
    party.until_told(anetpy.VarChanged, 1)
    yield "a variable, for each KiB", kib


def backlog(count: int) -> Steps:
    party = Party(16)
    data = bytes(80 * KIB)
    yield None
    for _ in range(count):
        party.host.send(ALL, data)
    yield "queue 80 KiB for 15 guests", count


def items(count: int) -> Steps:
    party = Party(2, messages=[Positions])
    host, points = party.host, [(number, -number) for number in range(count)]
    host.flush()
    party.settle()
    yield None
    for _ in range(20):
        host.send(ALL, Positions(points))
    party.until_told(anetpy.Message, 20)
    yield "a typed message, for each pair in it", 20 * count
    for _ in range(20):
        host.vars["points"] = points
        party.until_told(anetpy.VarChanged, 1)
    yield "a variable, for each pair in it", 20 * count


def listed(count: int) -> Steps:
    net = Network(delay=0.001)
    server = net.server(lobbies=(Lobby(GAME, "Lobby"),))
    yield None
    client = net.connect(server.address)
    client.wait_connected()
    yield "connect", 1
    for _ in range(count):
        host = net.host("Calls", game=GAME, player="Host", server=server.address)
        net.run_until(lambda host=host: host.code)  # type: ignore[misc]
    yield "host and publish", count
    found = net.discover(GAME, server=server.address)
    yield "discover, for each session", len(found)
    client.watch(GAME)
    net.run_until(lambda: len(client.sessions) == count)
    yield "watch, for each session", count
    net.join(anetpy.ANY, game=GAME, player="Guest", server=server.address).wait_joined()
    yield "join ANY", 1
    client.enter_lobby(client.lobbies(GAME).result()[0], "Ada").result()
    client.say("hello").result()
    yield "lobbies, enter_lobby and say", 1
    found = net.discover(GAME, timeout=0.1)
    yield "discover on the LAN, for each session", len(found)


def accounts(rounds: int) -> Steps:
    net = Network(delay=0.001)
    server = net.server()
    publisher = server.publish(GAME, "2", bytes(rounds * 16 * KIB))
    client = net.connect(server.address)
    client.wait_connected()
    yield None
    client.create_account("Ada", PASSWORD).result()
    account = client.log_in("Ada", PASSWORD).result()
    yield "create_account and log_in, without the cost of Argon2", 1
    host = net.host("Calls", game=GAME, player="Ada", server=client)
    me, calls = host.players[host.machine], host.server
    assert calls
    net.run_until(lambda: host.code and me.uid == account.uid)
    yield None
    for number in range(rounds):
        calls.report_scores({me: number}, round=number).result()
    yield "report_scores", rounds
    for _ in range(5):
        client.leaderboard(GAME).result()
    yield "leaderboard", 5
    with TemporaryDirectory() as folder, chdir(folder):
        update = client.check_update(GAME, "1", publisher=publisher).result()
        assert update
        client.download_update(update, "patch").result()
    yield "check_update and download_update, for each 16 KiB", rounds


SCENES: dict[Scene, tuple[str, int]] = {
    machines: ("Machines", 16),
    players: ("Players on the host, and as many groups", 100),
    variables: ("Variables", 400),
    sizes: ("KiB in one value", 1024),
    backlog: ("Large messages queued", 30),
    items: ("Pairs of numbers in one value", 200),
    listed: ("Sessions on a server", 20),
    accounts: ("Rounds reported to a server", 10),
}
