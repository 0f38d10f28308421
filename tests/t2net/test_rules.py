"""The rules engine, through `Game.apply`."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from t2net.rules import (
    KINDS,
    PIECES,
    RUBBLE,
    Attacked,
    Discard,
    Falling,
    Game,
    IllegalPlay,
    Knockout,
    LevelRose,
    LevelUp,
    Move,
    Place,
    Resign,
    Rules,
    Special,
    Use,
    empty_field,
    fall_interval,
    points,
    spawn,
    stack_height,
)

RULES = Rules(width=6, height=12)
UPRIGHT = 1


def drawn(*rows, rules=RULES):
    """Make a field from its bottom rows: "." is empty, "#" plain, and a letter a special."""
    cells = {".": 0, "#": RUBBLE}
    bottom = tuple(bytes(cells.get(mark, ord(mark)) for mark in row) for row in rows)
    return empty_field(rules.width, rules.height - len(rows)) + bottom


def picture(field):
    rows = field[len(field) - stack_height(field) :]
    return ["".join("." if not c else "#" if c <= RUBBLE else chr(c) for c in row) for row in rows]


def game_dealing(name="I", teams=(1, 2), rules=RULES):
    """Find a game whose first piece is the one named."""
    games = (Game.new(rules, seed, dict(enumerate(teams, 1))) for seed in range(1000))
    return next(game for game in games if PIECES[game.piece(1)].name == name)


def drop_upright_in_first_column(game):
    return game.apply(1, Place(0, 2, UPRIGHT))


def played(special, *rows, seed=1):
    game = Game.new(RULES, seed, {1: 1, 2: 2})
    game.boards[1].inventory = (special,)
    game.boards[2].field = drawn(*rows)
    game.apply(1, Use(special, 2))
    assert game.boards[1].inventory == ()
    return game.boards[2].field


def test_the_pieces_are_all_the_one_sided_shapes():
    shapes = set()
    for piece in PIECES:
        for cells in piece.rotations:
            left, top = min(x for x, _ in cells), min(y for _, y in cells)
            shapes.add(frozenset((x - left, y - top) for x, y in cells))
    assert Counter(len(piece.rotations[0]) for piece in PIECES) == {4: 7, 5: 18}
    assert Counter(map(len, shapes)) == {4: 19, 5: 63}


@pytest.mark.parametrize(
    ("kind", "size", "specials", "pieces"),
    [
        ("classic1", (10, 20), False, 7),
        ("classic2", (12, 22), True, 7),
        ("full", (10, 20), False, 25),
    ],
)
def test_the_kinds_of_game(kind, size, specials, pieces):
    rules = KINDS[kind]
    game = Game.new(rules, 5, {1: 1})
    assert ((rules.width, rules.height), rules.specials) == (size, specials)
    assert {game.piece(1, ahead) for ahead in range(500)} == set(range(pieces))


def test_a_seed_deals_the_same_pieces_to_everyone_in_every_python():
    game = Game.new(RULES, 1, {1: 1, 2: 2})
    for number in (1, 2):
        assert "".join(PIECES[game.piece(number, n)].name for n in range(12)) == "ZLOLIOLTSLJI"


def test_a_turn_kicks_off_a_wall_but_not_off_blocks():
    field = empty_field(6, 12)
    upright = Falling(0, 0, 9, UPRIGHT)
    assert upright.moved(Move.LEFT, field) == upright
    assert upright.moved(Move.ROTATE_RIGHT, field) == Falling(0, 2, 9, 0)
    assert upright.moved(Move.ROTATE_RIGHT, drawn(*["...#.."] * 4)) == upright


def test_every_piece_can_turn_as_soon_as_it_appears():
    field = empty_field(6, 12)
    for index, piece in enumerate(PIECES):
        turned = spawn(index, 6).moved(Move.ROTATE_LEFT, field)
        assert turned.rotation == len(piece.rotations) - 1


@pytest.mark.parametrize(("lines", "added"), [(1, 0), (2, 1), (3, 2), (4, 4)])
def test_several_lines_at_once_add_lines_to_opponents_only(lines, added):
    game = game_dealing(teams=(1, 1, 2, 3), rules=replace(RULES, specials=False))
    game.boards[1].field = drawn(*[".#####"] * lines)
    outcomes = drop_upright_in_first_column(game)
    assert picture(game.boards[1].field) == ["#....."] * (4 - lines)
    assert (game.boards[1].lines, game.boards[1].lines_added) == (lines, added)
    assert picture(game.boards[2].field) == []
    for opponent in (3, 4):
        assert [row.count(".") for row in picture(game.boards[opponent].field)] == [1] * added
    assert outcomes[1:] == ([Attacked(1, (3, 4), None, added)] if added else [])


def test_cleared_specials_are_multiplied_by_the_lines_and_new_ones_appear():
    game = game_dealing()
    game.boards[1].field = drawn(".##A##", ".Q####")
    drop_upright_in_first_column(game)
    assert sorted(special.letter for special in game.boards[1].inventory) == list("AAQQ")
    assert "#" not in "".join(picture(game.boards[1].field))
    assert stack_height(game.boards[1].field) == 2


def test_the_rate_of_specials_counts_lines_across_pieces():
    game = game_dealing(rules=replace(RULES, lines_per_special=3))
    game.boards[1].field, game.boards[1].lines = drawn(".#####"), 2
    drop_upright_in_first_column(game)
    assert "".join(picture(game.boards[1].field)).count("#") == 2


@pytest.mark.parametrize(("height", "size"), [(12, 12), (22, 20)])
def test_the_inventory_holds_twenty_or_the_height(height, size):
    rules = replace(RULES, height=height)
    game = game_dealing(rules=rules)
    game.boards[1].field = drawn(*[".AAAAA"] * 4, rules=rules)
    drop_upright_in_first_column(game)
    assert len(game.boards[1].inventory) == size


def test_add_line_adds_one_with_holes():
    lines = [picture(played(Special.ADD_LINE, "G.....", seed=seed)) for seed in range(40)]
    assert all(top == "G....." and "." in added for top, added in lines)
    assert max(added.count(".") for _, added in lines) > 1


@pytest.mark.parametrize(
    ("special", "after"),
    [
        (Special.CLEAR_LINE, ["A....#", "#.Q..."]),
        (Special.BLOCK_CLEAR, ["#....#", "#.#...", ".####."]),
        (Special.GRAVITY, ["A.Q..."]),
        (Special.NEW_FIELD, []),
    ],
)
def test_the_specials_without_chance(special, after):
    assert picture(played(special, "A....#", "#.Q...", ".####.")) == after


def test_random_clear_empties_at_most_ten_cells():
    for seed in range(20):
        left = "".join(picture(played(Special.RANDOM_CLEAR, *["#####."] * 12, seed=seed)))
        assert 50 <= left.count("#") < 60


def test_a_bomb_scatters_its_neighbours_below_the_top_six_rows():
    assert picture(played(Special.BOMB, ".###..", ".###..")) == [".###..", ".###.."]
    fields = [played(Special.BOMB, ".###..", ".#O#..", ".###..", seed=seed) for seed in range(30)]
    blocks = ["".join(picture(field)).replace(".", "") for field in fields]
    assert set("".join(blocks)) == {"#"}
    assert max(map(len, blocks)) == 8
    assert max(map(stack_height, fields)) == 6


def test_a_quake_shifts_rows_up_to_three_cells_without_wrapping():
    rows = set()
    for seed in range(40):
        rows |= set(picture(played(Special.QUAKE, *["..AB.."] * 10, seed=seed)))
    assert rows == {"B.....", "AB....", ".AB...", "..AB..", "...AB.", "....AB", ".....A"}


def test_a_swap_exchanges_fields_and_frees_their_top_six_rows():
    game = Game.new(RULES, 1, {1: 1, 2: 2})
    game.boards[1].inventory = (Special.SWAP,)
    game.boards[1].field = drawn("A.....", *["#....."] * 9)
    game.boards[2].field = drawn(".B....")
    game.apply(1, Use(Special.SWAP, 2))
    assert picture(game.boards[1].field) == [".B...."]
    assert picture(game.boards[2].field) == ["A.....", *["#....."] * 5]


NUMBERS = st.integers(1, 4)


@settings(deadline=None, max_examples=50, derandomize=True)
@given(st.lists(st.tuples(NUMBERS, st.one_of(NUMBERS, st.none())), max_size=20))
def test_no_order_of_swaps_and_departures_duplicates_or_loses_a_field(plays):
    game = Game.new(RULES, 1, {number: number for number in range(1, 5)})
    for board, letter in zip(game.boards.values(), "ABCG", strict=True):
        board.field, board.inventory = drawn(letter + "....."), (Special.SWAP,) * 12
    for number, target in plays:
        game.apply(number, Use(Special.SWAP, target) if target else Resign())
    assert sorted(picture(board.field)[0][0] for board in game.boards.values()) == list("ABCG")


def test_a_special_is_kept_if_its_target_is_out_or_it_is_not_the_current_one():
    game = Game.new(RULES, 1, {1: 1, 2: 2, 3: 3})
    game.boards[1].inventory = held = (Special.SWAP, Special.ADD_LINE)
    game.apply(3, Resign())
    for use in (Use(Special.SWAP, 3), Use(Special.SWAP, 7), Use(Special.ADD_LINE, 2)):
        assert game.apply(1, use) == []
    assert game.boards[1].inventory == held
    game.apply(1, Discard())
    assert game.boards[1].inventory == (Special.ADD_LINE,)


def test_a_player_is_out_when_no_piece_can_appear():
    game = Game.new(RULES, 1, {1: 1, 2: 2})
    while not game.over:
        piece = game.spawn(1)
        outcomes = game.apply(1, Place(piece.x, piece.y, 0))
    assert outcomes[-1] == Knockout(1)
    assert stack_height(game.boards[1].field) >= RULES.height - 1
    assert game.ranking() == [2, 1]


def test_an_added_line_kills_if_the_top_row_is_taken():
    game = Game.new(RULES, 1, {1: 1, 2: 2})
    game.boards[1].inventory = (Special.ADD_LINE,) * 2
    game.boards[2].field = drawn(*["#....."] * 11)
    assert Knockout(2) not in game.apply(1, Use(Special.ADD_LINE, 2))
    assert Knockout(2) in game.apply(1, Use(Special.ADD_LINE, 2))


def test_a_piece_aimed_at_a_field_that_has_changed_rises_or_falls_to_rest():
    for y in (2, 10):
        game = game_dealing()
        game.boards[1].field = drawn(*["##...."] * 3)
        game.apply(1, Place(0, y, UPRIGHT))
        assert picture(game.boards[1].field) == ["#....."] * 4 + ["##...."] * 3


@pytest.mark.parametrize("place", [Place(0, 5, 0), Place(6, 5, UPRIGHT), Place(3, 5, 2)])
def test_an_impossible_placement_raises_and_changes_nothing(place):
    game = game_dealing()
    before = game.copy()
    with pytest.raises(IllegalPlay):
        game.apply(1, place)
    assert game == before


def test_the_game_ends_when_one_team_is_left():
    game = Game.new(RULES, 1, {1: 1, 2: 1, 3: 2, 4: 3})
    for number in (1, 4):
        game.apply(number, Resign())
        assert not game.over
    game.apply(3, Resign())
    assert game.over
    assert (game.ranking(), game.team_ranking()) == ([2, 3, 4, 1], [1, 2, 3])
    assert game.apply(2, Resign()) == []


def test_a_lone_player_plays_until_out():
    game = Game.new(RULES, 1, {1: 1})
    assert not game.over
    game.apply(1, Resign())
    assert game.over


@pytest.mark.parametrize(
    ("entrants", "expected"), [(1, [1]), (2, [2, 1]), (3, [3, 2, 1]), (5, [3, 2, 1, 0, 0])]
)
def test_the_last_three_score(entrants, expected):
    assert [points(place, entrants) for place in range(entrants)] == expected


def test_levels_run_from_a_second_to_fifty_milliseconds():
    game = Game.new(replace(RULES, start_level=19), 1, {1: 1})
    assert [game.apply(0, LevelUp()) for _ in range(2)] == [[LevelRose(20)], []]
    assert (fall_interval(1), fall_interval(20)) == (1, 0.05)


@pytest.mark.parametrize(
    ("after", "placed", "rises"), [(50, 48, False), (50, 49, True), (0, 900, False)]
)
def test_sudden_death_raises_every_field(after, placed, rises):
    game = Game.new(replace(RULES, sudden_death=after), 1, {1: 1, 2: 2})
    game.boards[1].placed, game.boards[2].placed = placed, placed + 1
    piece = game.spawn(1)
    outcomes = game.apply(1, Place(piece.x, piece.y, 0))
    assert (Attacked(0, (1, 2), None, 1) in outcomes) == rises
    assert stack_height(game.boards[2].field) == rises
