from itertools import cycle
from random import Random

import pytest

from gamenet import IllegalMove, Outcome
from gamenet.games.checkers import NEUTRAL, PLACES, Checkers, encode

TOP, BOTTOM = set(range(1, 11)), set(range(112, 122))


def position(first, second, turn=0):
    board = Checkers()
    board.marbles, board.turn = (set(first), set(second)), turn
    return board


def test_the_star_has_121_holes_and_four_neutral_corners():
    runs = [(11, 14), (20, 26), (33, 37), (45, 47), (56, 56), (66, 66), (75, 77), (85, 89)]
    runs += [(96, 102), (108, 111)]
    assert list(PLACES) == list(range(1, 122))
    assert {hole for low, high in runs for hole in range(low, high + 1)} == NEUTRAL
    assert Checkers().marbles == (TOP, BOTTOM)


@pytest.mark.parametrize("move", [[1, 7, 15], [0, 7, 15], [1, 7, 15, *range(53)]])
def test_a_step_is_passed_on_in_one_form(move):
    board = Checkers()
    assert board.play(bytes(move)) == bytes([1, 7, 15])
    assert (board.marbles[0], board.turn) == (TOP - {7} | {15}, 1)


@pytest.mark.parametrize(
    ("others", "path"),
    [({58}, (57, 59)), ({60}, (57, 63)), ({58, 61}, (57, 59, 63)), ({48, 27}, (57, 38, 15))],
)
def test_jumps_go_over_either_colour(others, path):
    for board in position({57}, others), position({57, *others}, {121}):
        assert board.play(encode(path)) == bytes([len(path) - 1, *path])


def test_a_chain_may_pass_through_a_neutral_corner():
    assert position({28}, {27, 38}).play(bytes([2, 28, 26, 49])) == bytes([2, 28, 26, 49])


def test_a_message_holds_54_hops():
    move = encode((57, *[59, 57] * 26, 59, 61))
    assert len(move) == 56
    assert position({57}, {58, 60}).play(move) == move


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        ([], "has 0 bytes"),
        ([2, 57, 59], "needs 4"),
        ([55, *[57] * 55], "more than the 54"),
        ([0] * 56, "no hole 0"),
        ([1, 57, 122], "no hole 122"),
        ([1, 58, 59], "no marble in hole 58"),
        ([1, 57, 58], "58 is taken"),
        ([1, 57, 47], "neutral"),
        ([1, 57, 38], "57 to 38 is no jump"),
        ([1, 57, 60], "57 to 60 is no jump"),
        ([0, 57, 59], "counts no jumps"),
        ([2, 57, 59, 60], "59 to 60 is no jump"),
        ([2, 57, 59, 57], "ends where it began"),
        ([2, 57, 59, 63], "59 to 63 is no jump"),
    ],
)
def test_an_illegal_move_changes_nothing(move, complaint):
    board = position({57}, {58, 61, 62})
    with pytest.raises(IllegalMove, match=complaint):
        board.play(bytes(move))
    assert (board.marbles, board.turn) == (({57}, {58, 61, 62}), 0)


@pytest.mark.parametrize(("reply", "outcome"), [(7, Outcome.DRAW), (16, Outcome.FIRST)])
def test_the_second_side_may_reply_to_a_finish(reply, outcome):
    board = position(BOTTOM - {112} | {103}, TOP - {7} | {15})
    board.play(bytes([1, 103, 112]))
    assert board.outcome is None
    board.play(bytes([1, 15, reply]))
    assert board.outcome is outcome


def test_the_second_side_wins_at_once():
    board = position({61}, TOP - {7} | {15}, turn=1)
    board.play(bytes([1, 15, 7]))
    assert board.outcome is Outcome.SECOND


def test_a_marble_left_at_home_blocks_nobody():
    board = position({1, 61}, TOP - {1, 7} | {15}, turn=1)
    board.play(bytes([1, 15, 7]))
    assert board.outcome is Outcome.SECOND


def test_200_moves_each_are_a_draw():
    board, moves = Checkers(), cycle([(7, 15), (112, 103), (15, 7), (103, 112)])
    for _ in range(400):
        assert board.outcome is None
        board.play(encode(next(moves)))
    assert board.outcome is Outcome.DRAW


def test_the_demo_finishes_its_games_and_every_listed_move_is_legal():
    board, luck = Checkers(), Random(1)
    while not board.outcome:
        for path in board.paths():
            position(*board.marbles, board.turn).play(encode(path))
        board.play(board.suggest(luck))
    assert board.marbles[0] == BOTTOM or board.marbles[1] == TOP
