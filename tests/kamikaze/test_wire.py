"""The bytes of each message, and maps as people save them."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anetpy import ConfigError
from kamikaze import maps, wire
from kamikaze import protocol as p
from kamikaze.client import Client
from kamikaze.world import Action, Item, ItemKind, Seat, SeatKind, Tile, Verb


def numbers(*values):
    return b"".join(value.to_bytes(4, signed=True) for value in values)


SEATS = [Seat(SeatKind.PERSON, (1, 2), "Åsa", 7), Seat(SeatKind.BOT, (3, 4), "B", lives=2)]
NAMES = numbers(5) + "Åsa\0".encode() + numbers(2) + b"B\0"
WIRE = [
    (p.Table([[Tile.FLOOR, Tile.STONE], [Tile.WOOD, Tile.HOLE]]), numbers(0, 2, 2, 0, 1, 2, 3)),
    (p.Players(SEATS), numbers(1, 2, 0, 1, 1, 2, 3, 4) + NAMES + numbers(7, -1, 1, 2, 3, 3, 1, 1)),
    (p.Items([Item(ItemKind.LIFE, (5, 6))]), numbers(2, 1, 1, 5, 6, 0, -1)),
    (p.AskReady(), numbers(3)),
    (p.Ready(), numbers(4)),
    (Action(Verb.PLAYER_DAMAGE, 1, (8, 9)), numbers(5, 3, 1, 8, 9)),
    (p.GameOver(-1), numbers(6, -1)),
    (p.State(maps=["a"]), numbers(7, 0, -1, 1, 0, 0, 0, 1, 2) + b"a\0" + numbers(90, 0)),
    (p.Choice(2, 3, p.Intent.PICK), numbers(8, 2, 3, 1)),
]


@pytest.mark.parametrize(("message", "data"), WIRE)
def test_each_message_has_the_documented_bytes(message, data):
    assert wire.encode(message) == data
    assert wire.decode(data) == message
    for wrong in (data[:-1], data + b"\0"):
        with pytest.raises(p.ProtocolError, match="malformed"):
            wire.decode(wrong)


@pytest.mark.parametrize("data", [numbers(0, 0, 0), numbers(1, 2**31 - 1), numbers(5, 6, 0, 0, 0)])
def test_impossible_sizes_and_verbs_are_malformed(data):
    with pytest.raises(p.ProtocolError, match="malformed"):
        wire.decode(data)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.integers(-3, 6)] * 4)))
def test_a_client_takes_any_action_or_stops_cleanly(actions):
    client = Client()
    client.receive(p.Table([[Tile.WOOD, *[Tile.FLOOR] * 4]] * 5))
    client.receive(wire.decode(WIRE[1][1]))
    client.receive(p.Items([Item(ItemKind.LIFE, (1, 1))]))
    with suppress(p.ProtocolError):
        for action in actions:
            client.receive(wire.decode(numbers(5, *action)))
    assert len(client.world.tiles) == 25


CLEAN = "#1.B#\n+OL.2\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        "; Zoë's\n\n  #1.b#  \n\t+ol.2 ; last".encode("cp1252"),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "mine.txt").write_bytes(saved)
    assert maps.load(tmp_path / "mine.txt") == maps.parse("mine", CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.2\n..", "line 2: has 2 cells; the first has 3"),
        ("\n1 2", "line 2: ' ' is not one of"),
        ("1.1", "each number once"),
        ("", "two or more starts"),
        ("12" + "." * 39, "at most 40 wide"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "mine.txt").write_text(text)
    with pytest.raises(ConfigError, match=rf"mine\.txt: .*{cause}"):
        maps.load(tmp_path / "mine.txt")
