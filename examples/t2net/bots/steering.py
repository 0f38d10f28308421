"""Gets a piece to a chosen column and rotation, one move at a time, while it falls."""

from math import ceil

from msgspec import Struct

from t2net.rules import PIECES, Falling, Field, Move

REACH = 2
"""How far a piece's cells can be from its pivot."""


class Route(Struct, frozen=True):
    """The way to `goal`, which is a piece at rest that fell straight from above the stack."""

    goal: Falling
    turn_first: bool = True

    def next_move(self, x: int, rotation: int) -> Move:
        goal = self.goal
        if rotation != goal.rotation and (self.turn_first or x == goal.x):
            left_of_here = (rotation - 1) % len(PIECES[goal.piece].rotations)
            return Move.ROTATE_LEFT if goal.rotation == left_of_here else Move.ROTATE_RIGHT
        if x == goal.x:
            return Move.DROP
        return Move.LEFT if goal.x < x else Move.RIGHT

    def is_open(self, piece: Falling, field: Field, rows_per_move: float) -> bool:
        """Whether the piece gets there, even if gravity's next step comes at once."""
        top = piece.y
        moves = 0
        while (move := self.next_move(piece.x, piece.rotation)) is not Move.DROP:
            while piece.y < top + ceil(moves * rows_per_move):
                piece, before = piece.moved(Move.DOWN, field), piece
                if piece == before:
                    return False
            piece, before = piece.moved(move, field), piece
            moves += 1
            if piece == before or moves > len(field[0]) + REACH:
                return False
        return piece.y <= self.goal.y


def find_route(piece: Falling, goal: Falling, field: Field, rows_per_move: float) -> Route | None:
    """Return a way to the goal, if the piece can get there in time."""
    most_moves = abs(goal.x - piece.x) + 2
    lowest = piece.y + REACH + ceil(most_moves * rows_per_move)
    if 0 <= lowest < len(field) and not any(b"".join(field[: lowest + 1])):
        return Route(goal)
    routes = Route(goal), Route(goal, turn_first=False)
    return next((route for route in routes if route.is_open(piece, field, rows_per_move)), None)
