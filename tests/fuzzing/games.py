"""Games' own messages, from a guest and from the host: the kit, and the four games built on it.

A step's lane picks the delivery, and its kind the recipient; 0 leaves each as the game chose it.
"""

import zlib
from contextlib import contextmanager, suppress
from functools import partial
from random import Random
from unittest.mock import patch

from msgspec import structs

from anetpy import ALL, HOST, Delivery, Session, kit
from anetpy.kit.replica import ReplicaSnapshot
from anetpy.session.codec import Codec
from fuzzing import gamenet_scene, screen
from fuzzing.forgery import Play, refusable
from kamikaze import maps
from kamikaze import protocol as kamikaze
from kamikaze.bot import Bot as KamikazeBot
from kamikaze.game import Game
from kamikaze.window import Screen
from strategia import chart, debugger, words
from strategia import protocol as strategia
from strategia.bot import Bot as StrategiaBot
from strategia.kernel import Kernel, Terms
from strategia.player import Seat
from strategia.rules import Building, Forbidden, Jobs
from t2net.notices import describe
from t2net.rules import Move, Rules, Settings
from t2net.table import Entrant, Table
from t2net_club import bot


class _Packed(bytes):
    """A message that is to be sent as it is."""


def _with_state(message, change):
    if isinstance(message, ReplicaSnapshot):
        return structs.replace(message, state=change(message.state))
    return message


@contextmanager
def _on_messages(forger):
    """Forge what the rogue's game sends. A replica's state is shown uncompressed, to be changed."""
    send, pack = Session.send, Codec.pack

    def say(session, to, data, **options):
        if forger.net.machine(session) is not forger.rogue:
            return send(session, to, data, **options)
        codec = session._core.codec
        for lane, kind, record in forger.forge(
            0, 0, pack(codec, _with_state(data, zlib.decompress))
        ):
            with suppress(ValueError):
                if kind < 3 and isinstance(message := codec.unpack(record), ReplicaSnapshot):
                    record = pack(codec, _with_state(message, zlib.compress))
            how = options | ({"delivery": list(Delivery)[lane % 4]} if lane else {})
            with refusable():
                send(session, [to, ALL, HOST][kind % 3], _Packed(record), **how)
        return None

    def pack_unless_packed(codec, data):
        return bytes(data) if isinstance(data, _Packed) else pack(codec, data)

    with patch.object(Session, "send", say), patch.object(Codec, "pack", pack_unless_packed):
        yield


def _frames(net, rogue, polls, count, seconds=0.03):
    """Poll each machine's game. The rogue's may fail: it has not said what it thinks."""
    for _ in range(count):
        net.run(seconds)
        for index, poll in enumerate(polls):
            with suppress(*[Exception] * (index == rogue)):
                poll()


def _poll_table(table):
    notices, views = table.poll(), table.fields()
    for notice in notices:
        describe(notice, views)


def _move_pieces(tables):
    for table in tables:
        for seat in table.local_seats:
            for move in Move.DROP, Move.ROTATE_LEFT:
                seat.move(move)
            seat.use(1)


def _t2net(forger, rogue):
    """Two play, chat and vote; a bot joins late, and catches up; the host leaves."""
    net, machines = forger.net, forger.machines(3, rogue)
    settings = Settings(seed=1, games=2, algo_delay_ms=0, rules=Rules(width=6, height=10))
    host = Table.host([Entrant("Ada", "red")], settings=settings, net=machines[0])
    tables = [host, Table.join(host.session.address, [Entrant("Ben")], net=machines[1])]

    def run(count):
        _frames(net, rogue, [partial(_poll_table, table) for table in tables], count)

    run(6)
    host.give_control(host.clients()[-1])
    host.start()
    run(2)
    _move_pieces(tables)
    tables.append(Table.join(host.session.address, [bot()], net=machines[2]))
    tables[1].configure(settings)
    for line in ":1 hello", "/vote pause":
        tables[1].say(line)
    run(4)
    host.say("/no")
    _move_pieces(tables)
    run(3)
    _show_table(tables[2])
    tables[1].say("/away now")
    host.reset_scores()
    run(3)
    host.close(wait=False)
    run(4)
    _show_table(tables[1])


def _show_table(table):
    repr((table.standings(), table.summary(), table.clients(), table.level))
    with screen.window() as surface:
        screen.draw(surface, screen.default_skin(), table.fields(), table.settings.rules)


def _kamikaze(forger, rogue):
    """The guest chooses, both play, and the guest takes over when the host leaves."""
    net, machines = forger.net, forger.machines(2, rogue)
    arenas = [maps.parse("lane", "1.2L\n....\n3...")]
    session = machines[0].host("Kamikaze", game=kamikaze.GAME, player="Ada")
    host = Game(session, arenas, kamikaze.State(people=2, most_bots=1, seconds=5), seed=1)
    session = machines[1].join(session.address, game=kamikaze.GAME, player="Ben")
    guest = Game(session, arenas, kamikaze.State(), seed=1)
    polls = [host.poll, guest.poll]
    _frames(net, rogue, polls, 2, 0.05)
    for game in host, guest:
        game.client.choose(0, 1, kamikaze.Intent.PICK)
        game.autopilot = KamikazeBot(game.rng)
    _frames(net, rogue, polls, 4, 0.05)
    _frames(net, rogue, polls, 1, 2)
    guest.client.bomb()
    _frames(net, rogue, polls, 8, 0.4)
    with screen.kamikaze_window() as window:
        Screen(window, host if rogue else guest, invites=True).frame([], 0.05)
    host.session.close(wait=False)
    _frames(net, rogue, polls, 6, 0.4)
    if guest.client.outcome:
        guest.client.outcome.summary()


def _poll_seat(seat):
    for news in seat.poll():
        words.describe(news, seat)
    if seat.report:
        chart.draw(seat.report, is_paused=seat.is_paused)
    if seat.result:
        words.describe_result(seat.result)


def _strategia(forger, rogue):
    """A person and a bot play a turn, and end the game by vote, while a debugger watches."""
    net, machines = forger.net, forger.machines(4, rogue)
    terms, names = {"game": strategia.GAME, "messages": strategia.MESSAGES}, ["Ada", "Ben"]
    session = machines[0].host("Strategia", guest_messages=False, **terms)
    kernel = Kernel(session, Terms(turn_seconds=0.3, seed=1, debug=True))
    join = partial(_join, session.address, terms)
    seat = Seat(join(machines[1], "Ada"), names)
    rival = StrategiaBot(Seat(join(machines[2], "Ben"), names), Random(1))
    watcher = debugger.Debugger(join(machines[3], "Debugger", kit.OBSERVER))
    polls = [kernel.poll, partial(_poll_seat, seat), rival.poll]
    polls.append(lambda: [debugger.describe(trace) for trace in watcher.poll()])
    _frames(net, rogue, polls, 5)
    orders = [strategia.Field((1, 0)), strategia.Move((0, 0), (1, 0), 3)]
    orders += [strategia.Work(Jobs(1, 2, 3)), strategia.Build((1, 0), Building.TOWER)]
    for said in orders, [strategia.Pause()], [strategia.Resume()], [strategia.End()]:
        for message in said:
            with suppress(Forbidden):
                seat.say(message)
        with refusable():
            watcher.inject("Ben", strategia.Field((5, 6)))
        _frames(net, rogue, polls, 3)


def _join(address, terms, machine, name, data=None):
    return machine.join(address, player=name, data=data, **terms)


_PLAY = Play(
    {
        _t2net: [0, 1, 2],
        _kamikaze: [0, 1],
        _strategia: [0, 1, 3],
        gamenet_scene.checkers: [0, 1, 2],
        gamenet_scene.noughts_and_crosses: [0, 1, 2],
    },
    _on_messages,
)
run, seeds = _PLAY.run, _PLAY.seeds
