"""Noughts and crosses. A move is one byte: a square from 1 to 9, row by row."""

from random import Random

from gamenet.board import Board, IllegalMove, Outcome, Spot

SQUARES = range(1, 10)
LINES = [{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {1, 4, 7}, {2, 5, 8}, {3, 6, 9}, {1, 5, 9}, {3, 5, 7}]


class TicTacToe(Board):
    title = "Noughts and crosses"

    def __init__(self) -> None:
        self.owners: dict[int, int] = {}

    def play(self, move: bytes) -> bytes:
        if not move or move[0] not in SQUARES or move[0] in self.owners:
            raise IllegalMove("that is no free square")
        self.owners[move[0]] = self.turn
        if any(all(self.owners.get(square) == self.turn for square in line) for line in LINES):
            self.outcome = Outcome.won_by(self.turn)
        elif len(self.owners) == len(SQUARES):
            self.outcome = Outcome.DRAW
        self.turn = 1 - self.turn
        return move[:1]

    def view(self) -> list[Spot]:
        return [Spot((n - 1) % 3 * 2, (n - 1) // 3, self.owners.get(n)) for n in SQUARES]

    def suggest(self, luck: Random) -> bytes:
        return bytes([luck.choice([square for square in SQUARES if square not in self.owners])])
