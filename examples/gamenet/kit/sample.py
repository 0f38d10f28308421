"""A Chinese Checkers player that goes as many rows forward as it can.

Try it with: gamenet game sample.py demo
"""

import random

from gamenet.games.checkers import PLACES, Checkers, encode

board = Checkers()  # Every game has a process of its own, so this starts afresh.


def gain(path: tuple[int, ...]) -> float:
    rows = PLACES[path[-1]][1] - PLACES[path[0]][1]
    return (-rows if board.turn else rows) + random.random()


def move_game_piece(msg: bytes) -> bytes:
    """`msg` is the opponent's move, or empty if this is the game's first."""
    if msg:
        board.play(msg)
    return board.play(encode(max(board.paths(), key=gain)))
