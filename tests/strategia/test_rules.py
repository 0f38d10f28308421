"""The game on the grid, and the commands that people type."""

from copy import deepcopy
from random import Random

import pytest

from strategia import protocol as p
from strategia import words
from strategia.rules import Board, Building, Forbidden, Jobs, Land, Terrain, neighbours

A1, B1, C1, A2, B2 = (0, 0), (1, 0), (2, 0), (0, 1), (1, 1)


@pytest.fixture
def board():
    board = Board(["Ada", "Ben"], 3, Random(0))
    board.lands[A2] = Land(Terrain.LAKE)
    board.lands[B2] = Land(Terrain.HILLS, owner=0)
    return board


@pytest.mark.parametrize(
    ("building", "defenders", "owner", "army"),
    [(None, 4, 0, 1), (None, 5, 1, 0), (Building.TOWER, 2, 0, 1), (Building.TOWER, 3, 1, 1)],
)
def test_five_attackers_must_outnumber_the_defence(board, building, defenders, owner, army):
    board.lands[B1] = Land(Terrain.PLAIN, 1, building, defenders)
    assert board.move(0, A1, B1, 5) == Land(Terrain.PLAIN, owner, building, army)
    assert board.lands[A1].army == 1


def test_taking_a_castle_ends_its_realm(board):
    board.lands[6, 5] = Land(Terrain.PLAIN, 0, army=13)
    board.lands[B1].owner = 1
    board.move(0, (6, 5), (6, 6), 13)
    assert board.lands[B1].owner is None
    assert board.is_decided
    assert [(each.name, each.score, each.fallen) for each in board.standings()] == [
        ("Ada", 7, False),
        ("Ben", 0, True),
    ]


def test_work_and_buildings_pay_at_the_end_of_a_turn(board):
    realm = board.realms[0]
    realm.gold = 12
    board.build(0, B2, Building.MINE)
    board.work(0, Jobs(4, 0, 2))
    board.end_turn()
    assert (realm.people, realm.gold, board.lands[A1].army, realm.orders) == (7, 3, 7, 3)
    assert not board.is_decided
    board.end_turn()
    board.end_turn()
    assert realm.people == board.report(0).room == 8
    assert board.is_decided


@pytest.mark.parametrize(
    ("order", "arguments", "cause"),
    [
        (Board.move, (A1, A2, 1), "cannot swim"),
        (Board.move, (A1, B2, 1), "one field at a time"),
        (Board.move, (A1, B1, 7), "numbers 6"),
        (Board.move, (A1, B1, -1), "numbers 6"),
        (Board.move, (B1, C1, 1), "not yours"),
        (Board.move, (A1, (-1, 0), 1), "off the map"),
        (Board.work, (Jobs(7, 0, 0),), "6 people"),
        (Board.work, (Jobs(9, -9, 0),), "6 people"),
        (Board.build, (A1, Building.TOWER), "a castle stands"),
        (Board.build, (B2, Building.CASTLE), "only one castle"),
        (Board.build, (B2, Building.VILLAGE), "cannot stand on hills"),
        (Board.build, (B2, Building.MINE), "costs 12"),
        (Board.scout, ((6, 6),), "next to your land"),
    ],
)
def test_a_forbidden_order_changes_nothing(board, order, arguments, cause):
    before = deepcopy(vars(board))
    with pytest.raises(Forbidden, match=cause):
        order(board, 0, *arguments)
    assert vars(board) == before


def test_a_realm_has_three_orders_a_turn(board):
    for _ in range(3):
        board.move(0, A1, B1, 1)
    with pytest.raises(Forbidden, match="no orders left"):
        board.move(0, A1, B1, 1)


def test_a_report_counts_only_its_own_armies(board):
    lands = board.report(0).lands
    assert (lands[A1].army, lands[6, 6].army, lands[6, 6].owner) == (6, None, 1)


@pytest.mark.parametrize("seed", range(30))
def test_every_castle_can_be_reached(seed):
    board, reached = Board(list("ABCD"), 1, Random(seed)), [A1]
    for place in reached:
        dry = [near for near in neighbours(place) if board.lands[near].terrain is not Terrain.LAKE]
        reached += [near for near in dry if near not in reached]
    assert {realm.castle for realm in board.realms} <= set(reached)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Move A1  b1, 2", p.Move(A1, B1, 2)),
        ("m a1 b1", p.Move(A1, B1, 6)),
        ("f c1", p.Field(C1)),
        ("work 1,2,3", p.Work(Jobs(1, 2, 3))),
        ("build b2 Mine", p.Build(B2, Building.MINE)),
        ("n", p.Ballot(4, False)),
        ("end", p.End()),
    ],
)
def test_commands_are_read_as_people_type_them(board, line, message):
    assert words.parse(line, 4, board.report(0)) == message


@pytest.mark.parametrize("line", ["dance", ",", "yes", "move z9 a1", "f 11", "w 1 1 " + "9" * 30])
def test_a_slip_gets_advice(board, line):
    with pytest.raises(Forbidden):
        words.parse(line, None, board.report(0))
