"""The games that come with GameNet, and the way in for others."""

from pathlib import Path

from anetpy_games import loading
from gamenet.board import Board
from gamenet.errors import GameNetError
from gamenet.games.checkers import Checkers
from gamenet.games.tictactoe import TicTacToe

BUILT_IN: dict[str, type[Board]] = {"checkers": Checkers, "tictactoe": TicTacToe}


def find(name: str) -> type[Board]:
    """Return a built-in game, or the one in a Python file."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    path = Path(name).absolute()
    if not path.is_file():
        raise GameNetError(f"no game {name!r}: give {', '.join(BUILT_IN)} or a Python file")
    try:
        boards: set[type[Board]] = loading.subclasses(loading.run_file(path, "users_game"), Board)
        openings = [board() for board in boards]
    except Exception as error:
        raise GameNetError(f"{name} {loading.summary(error, path)}") from error
    if len(openings) != 1 or not hasattr(openings[0], "title"):
        raise GameNetError(f"{name} must define one subclass of gamenet.Board, with a title")
    return boards.pop()
