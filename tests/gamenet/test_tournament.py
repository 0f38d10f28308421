import csv
import io
from itertools import permutations

import pytest

from gamenet import Outcome, report
from gamenet.entrants import Entrant
from gamenet.tournament import Format, Plan, Result, Tournament


def among(names, **terms):
    entrants = tuple(Entrant(str(name), str(n), "demo") for n, name in enumerate(names))
    return Tournament(Plan("Test", entrants, clock=1, seed=0, **terms))


def play(tournament, judge=lambda f: Outcome.won_by(f.second > f.first), length=lambda f: 9):
    """By default, the later in the list always wins."""
    while not tournament.is_over:
        for fixture in tournament.unplayed():
            tournament.add(Result(fixture, judge(fixture), [b""] * length(fixture)))
    return tournament


def test_a_league_of_40_has_each_play_each_twice():
    pairs = [(each.first, each.second) for each in among(range(40)).unplayed()]
    assert len(pairs) == 1560
    assert set(pairs) == set(permutations(range(40), 2))


def test_the_table_gives_three_points_for_a_win_and_one_for_a_draw():
    def judge(fixture):
        return Outcome.FIRST if fixture.first == 1 else Outcome.DRAW

    rows = report.table(play(among("ABC"), judge))
    assert [[row["name"], *(row[key] for key in report.COLUMNS.values())] for row in rows] == [
        ["B", 4, 2, 2, 0, 8],
        ["A", 4, 0, 3, 1, 3],
        ["C", 4, 0, 3, 1, 3],
    ]


def test_the_winners_of_the_groups_play_a_final_league():
    played = play(among(range(10), format=Format.GROUPS))
    assert {group.name: group.ranking() for group in played.groups} == {
        "Group 1": [9, 6, 3, 0],
        "Group 2": [7, 4, 1],
        "Group 3": [8, 5, 2],
        "Final": [9, 8, 7],
    }
    assert played.ranking()[:3] == [9, 8, 7]


@pytest.mark.parametrize("size", [2, 3, 5, 8, 13])
def test_a_knock_out_puts_out_all_but_one(size):
    played = play(among(range(size), format=Format.KNOCKOUT))
    assert len(played.results) == 2 * (size - 1)
    assert report.summary(played)["champion"] == str(size - 1)


def test_a_level_tie_goes_to_the_quicker_win():
    tie = among("AB", format=Format.KNOCKOUT)
    play(tie, lambda _: Outcome.FIRST, lambda fixture: 41 if fixture.first else 61)
    assert tie.ranking() == [1, 0]


def test_names_stay_text_in_a_spreadsheet():
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "007", "1/2", "1e5", "TRUE", "Mar 1", "＝1"]  # noqa: RUF001
    plain = ["Zoë", 'Lee, "Ann"', "12345678", "May"]
    text = report.as_csv(report.table(among(risky + plain)))
    names = [row["name"] for row in csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))]
    assert names == [f"'{name}" for name in risky] + plain
