"""The six actions and both items, as the referee deals them out."""

from random import Random

import pytest

from kamikaze import maps
from kamikaze.referee import Referee
from kamikaze.world import Action, Item, ItemKind, Seat, SeatKind, Tile, Verb

PLACED, EXPLODED, MOVE, DAMAGE, ERASE, GROUND = Verb


def referee_for(*rows, seconds=90):
    chosen = maps.parse("test", "\n".join(rows))
    world = chosen.build(Random(0))
    world.items = {item.at: item for item in chosen.items}
    world.seats = [Seat(SeatKind.PERSON, start, "") for start in chosen.starts]
    return Referee(world, seconds)


def walk(referee, *cells, now=0, seat=0):
    return [referee.request(seat, Action(MOVE, seat, cell), now) for cell in cells]


def bomb(referee, now=0, seat=0):
    return referee.request(seat, Action(PLACED, 0, referee.world.seats[seat].at), now)


def advance(referee, now):
    referee.actions.clear()
    referee.advance(now)
    return [(action.verb, action.op, action.at) for action in referee.actions]


def test_a_bomb_burns_a_cross_after_three_seconds():
    referee = referee_for(".+..2", "#1B..", ".....")
    assert bomb(referee)
    assert advance(referee, 2.99) == []
    assert advance(referee, 3) == [
        (EXPLODED, 0, (1, 1)),
        (GROUND, 0, (1, 0)),
        (ERASE, 0, (2, 1)),
        (DAMAGE, 0, (1, 1)),
    ]
    assert set(referee.world.flames) == {(1, 1), (1, 0), (2, 1), (1, 2)}
    assert (referee.world.tile((1, 0)), referee.world.tile((0, 1))) == (Tile.FLOOR, Tile.STONE)
    assert referee.is_over
    assert referee.world.survivors == [1]


def test_wood_stops_a_blast_and_gives_up_what_it_hid():
    referee = referee_for("1++.2")
    referee.world.seats[0].reach = 4
    referee.world.items[1, 0] = Item(ItemKind.LIFE, (1, 0))
    bomb(referee)
    advance(referee, 3)
    assert referee.world.grid[0][1:3] == [Tile.FLOOR, Tile.WOOD]
    assert list(referee.world.items) == [(1, 0)]


def test_one_bomb_sets_off_the_next():
    referee = referee_for("1....2")
    bomb(referee)
    walk(referee, (1, 0))
    bomb(referee, now=2)
    walk(referee, (2, 0), (3, 0), now=2)
    assert advance(referee, 3) == [(EXPLODED, 0, (0, 0)), (EXPLODED, 0, (1, 0))]


@pytest.mark.parametrize(("when", "lives"), [(3.4, 0), (3.5, 1)])
def test_flames_last_half_a_second(when, lives):
    referee = referee_for("1...2")
    bomb(referee)
    walk(referee, (1, 0), (2, 0))
    advance(referee, 3)
    walk(referee, (1, 0), now=when)
    assert referee.world.seats[0].lives == lives


def test_a_life_item_outlasts_one_blast():
    referee = referee_for("1L.2")
    walk(referee, (1, 0))
    assert referee.actions[-1] == Action(ERASE, 0, (1, 0))
    bomb(referee)
    assert (DAMAGE, 0, (1, 0)) in advance(referee, 3)
    assert advance(referee, 3.2) == []
    assert referee.world.seats[0].lives == 1


@pytest.mark.parametrize(("row", "count", "reach"), [("1......2", 3, 1), ("1B.....2", 4, 2)])
def test_a_bomb_item_adds_a_bomb_and_reach(row, count, reach):
    referee = referee_for(row)
    for x in range(1, 6):
        walk(referee, (x, 0))
        bomb(referee)
    assert [item.reach for item in referee.world.items.values()] == [reach] * count


@pytest.mark.parametrize(("row", "lives", "at"), [("1.O#2", 0, (2, 0)), ("1LO#2", 1, (1, 0))])
def test_a_hole_costs_a_life(row, lives, at):
    referee = referee_for(row)
    walk(referee, (1, 0), (2, 0))
    assert referee.actions[-1] == Action(DAMAGE, 0, at)
    assert referee.world.seats[0].lives == lives


@pytest.mark.parametrize(
    "action",
    [
        *(Action(MOVE, 0, cell) for cell in [(1, 0), (0, 1), (2, 1), (2, 2), (1, 1), (1, 9)]),
        Action(MOVE, 1, (1, 2)),
        Action(PLACED, 0, (1, 2)),
        *(Action(verb, 0, (1, 2)) for verb in (EXPLODED, DAMAGE, ERASE, GROUND)),
    ],
)
def test_what_is_not_allowed_changes_nothing(action):
    referee = referee_for(".#.", "+12", "...")
    assert not referee.request(0, action, 0)
    assert referee.actions == []


def test_a_lit_bomb_is_in_the_way_and_takes_no_second():
    referee = referee_for("1.2")
    assert [bomb(referee), bomb(referee)] == [True, False]
    assert walk(referee, (1, 0), (0, 0)) == [True, False]


def test_nobody_acts_in_the_countdown_or_when_out():
    referee = referee_for("1.2")
    assert not bomb(referee, now=-0.1)
    referee.world.seats[0].lives = 0
    assert not bomb(referee)


def test_steps_may_bunch_but_not_outrun_the_pace():
    referee = referee_for("1.#2")
    taken = 0
    for hundredth in range(1000):
        x = referee.world.seats[0].at[0]
        taken += sum(walk(referee, (1 - x, 0), now=hundredth / 100))
    assert 10 / 0.15 <= taken <= 10 / 0.15 + 6


def test_the_ground_cracks_and_falls_until_the_game_is_over():
    referee = referee_for("1.+.2", ".....", "..B..", seconds=30)
    assert advance(referee, 19.9) == []
    advance(referee, 20.1)
    assert list(referee.world.tiles.values()).count(Tile.CRACKED) == 1
    advance(referee, 30)
    assert set(referee.world.tiles.values()) == {Tile.HOLE}
    assert (referee.world.survivors, referee.world.items) == ([], {})
