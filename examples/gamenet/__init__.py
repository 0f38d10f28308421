"""GameNet: a referee, and tournaments, for programs that play board games."""

from gamenet.board import MOVE_BYTES, Board, IllegalMove, Outcome, Spot

__all__ = ["MOVE_BYTES", "Board", "IllegalMove", "Outcome", "Spot"]
