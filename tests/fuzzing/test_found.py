"""One input for each fault that fuzzing, or reading for it, has found."""

import math
import zlib
from functools import cache

import pytest
from msgspec import msgpack

import anetpy
from anetpy import FreezeError
from anetpy.files import read_ini
from anetpy.session import protocol as p
from anetpy.sim import Machine, Network
from fuzzing import freeze, games, replay, theme
from fuzzing.faults import check
from fuzzing.inputs import script
from kamikaze import protocol as kamikaze
from kamikaze.client import Client
from kamikaze.world import Action, Item, ItemKind, Seat, SeatKind, Tile, Verb
from t2net.replay import MAGIC, Replay, ReplayError
from t2net.rules import Move, Place
from t2net.table.messages import Turn
from t2net.window.theme import find_files
from t2net_club import Club


@cache
def seeds(target):
    return target.seeds()


def edited(encoded, path, value):
    """Return MessagePack with the item at the end of a path replaced."""
    whole = part = msgpack.decode(encoded)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return msgpack.encode(whole)


LINK = ("endpoint", "links", 0)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("snapshot", 3), 9),
        (("game",), "x" * 300),
        (("clock", 0), math.inf),
        (("clock", 1), -1e300),
        (("serial",), 2**64 - 1),
        (("held", 0, 3), -1),
        (("viewpoint",), [0, []]),
        ((*LINK, "proven", 0), 1),
        ((*LINK, "relay"), [-1, -1]),
        ((*LINK, "keyring", "remote_id"), -1),
        ((*LINK, "sending", 256, "sent"), 0),
        ((*LINK, "sending", 256, "sent"), 10**6),
        ((*LINK, "receiving", 256, "unfinished"), b"\xff" * 5),
    ],
    ids=str,
)
def test_a_freeze_file_that_makes_no_sense_is_refused_and_kept(path, value, monkeypatch):
    thaw = Machine.thaw

    def refused(*arguments, **keywords):
        with pytest.raises(FreezeError, match="is damaged") as refusal:
            thaw(*arguments, **keywords)
        raise refusal.value

    monkeypatch.setattr(Machine, "thaw", refused)
    check(freeze, edited(seeds(freeze)[3], ("core", *path), value))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("players", 1, 0), "x" * 10_000),
        (("steps", 0, 0), 10**9),
        (("steps",), [[0, 1, [5, 0, 0, 0, 0]]] * 1_000_001),
        (("start", "out"), [7]),
        (("start", "level"), 21),
    ],
    ids=["a long name", "out of order", "too many steps", "nobody is out", "level"],
)
def test_a_replay_that_makes_no_sense_is_refused(path, value, tmp_path):
    still = edited(seeds(replay)[1], ("steps",), [[0, 1, [5, 0, 0, 0, 0]]] * 2)
    still = edited(still, ("end",), msgpack.decode(still)["start"])
    if path[0] == "start":
        still = edited(still, ("end", *path[1:]), value)
    (tmp_path / "game").write_bytes(MAGIC + b"\1" + zlib.compress(edited(still, path, value), 1))
    with pytest.raises(ReplayError, match="is damaged"):
        Replay.load(tmp_path / "game")


def test_a_theme_cannot_search_without_end():
    check(theme, b"[Bitmaps]\ngame=" + b"*/../" * 24 + b"dot.png")


def test_a_theme_may_name_a_path_that_is_too_long_to_exist(tmp_path):
    (tmp_path / "art").mkdir()
    assert find_files(tmp_path, "art/../" * 700) == ()


def test_a_long_gap_in_an_ini_key_is_read_in_linear_time(tmp_path):
    (tmp_path / "gap.ini").write_text("a" + " " * 1_000_000 + "b = 1")
    assert read_ini(tmp_path / "gap.ini") == {"": {"a b": "1"}}


def last_said(scene, mark):
    """Return the rogue's last step in a scene of the games whose record holds `mark`."""
    return [step for step in msgpack.decode(seeds(games)[scene]) if mark in step[-1]][-1]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("lineup", 8), {"player": 1, "machine": 1, "badge": ["Eve", "", False]}),
        (("game", "boards", 1, "field"), []),
    ],
    ids=["a seat with no field", "a field with no rows"],
)
def test_a_t2net_host_cannot_crash_a_joiner_with_its_state(path, value):
    *when, record = last_said(0, b"lineup")
    state = edited(msgpack.decode(record[1:])[1], path, value)
    check(games, script((*when, record[:1] + edited(record[1:], (1,), state))))


def test_a_strategia_kernel_cannot_crash_a_player_with_half_a_map():
    steps = msgpack.decode(seeds(games)[5])
    *when, record = next(
        step for step in steps if step[-1][2:].startswith(b"\xa4type\xa9StatusAck")
    )
    check(games, script((*when, record[:1] + edited(record[1:], ("report", "lands"), {}))))


def kamikaze_client(*messages):
    client = Client()
    seats = [Seat(SeatKind.BOT, (x, 0), "Bot") for x in range(2)]
    for message in kamikaze.Table([[Tile.FLOOR] * 3]), kamikaze.Players(seats), *messages:
        client.receive(message)
    return client


@pytest.mark.parametrize(
    "message",
    [
        Action(Verb.PLAYER_MOVE, 0, (2**31 - 1, 0)),
        Action(Verb.PLAYER_DAMAGE, -1, (0, 0)),
        kamikaze.Items([Item(ItemKind.LIFE, (0, 2**31 - 1))]),
        kamikaze.Players([]),
        kamikaze.Players([Seat(SeatKind.BOT, (0, 0), "Bot", lives=2**31 - 1)] * 2),
    ],
    ids=["far away", "no seat", "a far item", "fewer seats", "too many lives"],
)
def test_a_kamikaze_host_cannot_break_a_clients_world(message):
    with pytest.raises(kamikaze.ProtocolError):
        kamikaze_client(message)


def test_a_lit_bomb_that_is_erased_leaves_no_fuse():
    client = kamikaze_client(
        Action(Verb.BOMB_PLACED, 0, (0, 0)), Action(Verb.ITEM_ERASE, 0, (0, 0))
    )
    assert client.world.fuses == client.world.items == {}


@pytest.mark.parametrize("drops_first", [False, True])
def test_a_t2net_host_cannot_crash_a_guest_by_playing_in_its_name(drops_first):
    club = Club()
    host, guest = club.play("Ada", "Ben", seed=151)  # A T, which turns, and then an O.
    (seat,), core = guest.local_seats, host.session._core
    turn = core.codec.pack(Turn(1, Place(6, 1, 0)))
    last = core.roster.machines[2].last_request
    core.role.publish(p.Asked(2, last, p.Lockstep(seat.player.id, p.TO_ALL, 0, turn)))
    host.session.flush()
    seat.move(Move.ROTATE_LEFT)
    if drops_first:
        seat.move(Move.DROP)
    club.run(0.2)
    seat.move(Move.DROP)
    assert guest.fields()[1].field != host.fields()[0].field


def test_a_port_of_thousands_of_digits_is_refused():
    for entrance in anetpy, Network(1):
        with pytest.raises(anetpy.DriverError):
            entrance.join("udp://127.0.0.1:" + "9" * 5000, game="test")
