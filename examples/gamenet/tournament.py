"""Who plays whom, and who leads. Players are known by their places in the list of entrants.

Every format is rounds of groups, in which each plays each twice, and the winner goes on. A league
is one group; a knock-out has groups of two.
"""

import math
from enum import StrEnum
from itertools import permutations
from typing import Annotated

from msgspec import Meta, Struct

from gamenet.board import Outcome
from gamenet.entrants import MOST_ENTRANTS, Entrant

WIN_POINTS, DRAW_POINTS = 3, 1


class Format(StrEnum):
    LEAGUE = "league"
    GROUPS = "groups"
    KNOCKOUT = "knockout"


class Plan(Struct, frozen=True):
    game: str
    entrants: Annotated[tuple[Entrant, ...], Meta(min_length=2, max_length=MOST_ENTRANTS)]
    clock: float
    seed: int
    format: Format = Format.LEAGUE
    group_size: Annotated[int, Meta(ge=2)] = 4


class Fixture(Struct, frozen=True):
    round: int
    first: int
    second: int


class Result(Struct):
    fixture: Fixture
    outcome: Outcome
    moves: list[bytes]
    forfeit: str = ""
    """What the loser did wrong, if that ended the game."""
    confirmations: int = 0
    """How many of the players' processes came to the same outcome on their own boards."""


class Score(Struct):
    won: int = 0
    drawn: int = 0
    lost: int = 0
    moves_to_win: int = 0

    @property
    def played(self) -> int:
        return self.won + self.drawn + self.lost

    @property
    def points(self) -> int:
        return WIN_POINTS * self.won + DRAW_POINTS * self.drawn

    @property
    def merit(self) -> tuple[int, int, int]:
        """Lower is better."""
        return -self.points, -self.won, self.moves_to_win

    def count(self, result: Result, side: int) -> None:
        if result.outcome is Outcome.DRAW:
            self.drawn += 1
        elif result.outcome is Outcome.won_by(side):
            self.won += 1
            self.moves_to_win += (len(result.moves) + 1 - side) // 2
        else:
            self.lost += 1


class Group(Struct):
    name: str
    round: int
    scores: dict[int, Score]

    def ranking(self) -> list[int]:
        return sorted(self.scores, key=lambda entrant: (self.scores[entrant].merit, entrant))

    def fixtures(self) -> list[Fixture]:
        """In an order that gives everyone games from the start."""
        players, size = list(self.scores), len(self.scores)
        pairs = sorted(permutations(range(size), 2), key=lambda pair: (pair[1] - pair[0]) % size)
        return [Fixture(self.round, players[first], players[second]) for first, second in pairs]


class Tournament:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.results: list[Result] = []
        self.totals = [Score() for _ in plan.entrants]
        self.groups: list[Group] = []
        self.latest: dict[int, Group] = {}
        """The furthest group that each entrant has reached."""
        self._unplayed: dict[Fixture, Group] = {}
        self._draw(1, list(range(len(plan.entrants))))

    @property
    def is_over(self) -> bool:
        return not self._unplayed

    @property
    def length(self) -> int:
        """The number of games in the rounds drawn so far."""
        return len(self.results) + len(self._unplayed)

    def unplayed(self) -> list[Fixture]:
        return list(self._unplayed)

    def add(self, result: Result) -> None:
        """Raises `KeyError` if that game was not due."""
        group = self._unplayed.pop(result.fixture)
        self.results.append(result)
        for side, entrant in enumerate([result.fixture.first, result.fixture.second]):
            group.scores[entrant].count(result, side)
            self.totals[entrant].count(result, side)
        if not self._unplayed:
            winners = [each.ranking()[0] for each in self.groups if each.round == group.round]
            if len(winners) > 1:
                self._draw(group.round + 1, winners)

    def ranking(self) -> list[int]:
        """Everyone, by how far they came, and then by how they did there."""

        def merit(entrant: int) -> tuple[int, tuple[int, int, int]]:
            return -self.latest[entrant].round, self.latest[entrant].scores[entrant].merit

        return sorted(range(len(self.totals)), key=merit)

    def _draw(self, round: int, players: list[int]) -> None:
        parts = self._divide(round, players)
        for number, part in enumerate(parts, 1):
            name = self._name(round, number, len(parts))
            self.groups.append(group := Group(name, round, {each: Score() for each in part}))
            self.latest.update(dict.fromkeys(part, group))
            self._unplayed.update(dict.fromkeys(group.fixtures(), group))

    def _divide(self, round: int, players: list[int]) -> list[list[int]]:
        if self.plan.format is Format.KNOCKOUT:
            # The first meets the last. In the first round, the first few meet nobody.
            size = 1 << (len(players) - 1).bit_length()
            return [[players[n], *players[size - 1 - n : size - n]] for n in range(size // 2)]
        if self.plan.format is Format.GROUPS and round == 1:
            count = math.ceil(len(players) / self.plan.group_size)
            return [players[start::count] for start in range(count)]
        return [players]

    def _name(self, round: int, number: int, count: int) -> str:
        if self.plan.format is Format.LEAGUE:
            return "League"
        if count == 1:
            return "Final"
        return f"Group {number}" if self.plan.format is Format.GROUPS else f"Round {round}"


class SingleGame(Tournament):
    """The first entrant against the second, with no return game."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        del self._unplayed[Fixture(1, 1, 0)]
