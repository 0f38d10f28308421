"""A tournament as rows, sentences, JSON and CSV."""

import csv
import io
import re
from typing import Any

from msgspec.structs import astuple

from gamenet.board import Outcome
from gamenet.entrants import Entrant
from gamenet.tournament import Format, Result, Score, Tournament

COLUMNS = {"P": "played", "W": "won", "D": "drawn", "L": "lost", "Pt": "points"}
REWRITTEN = re.compile(
    r"true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\d\W]*", re.IGNORECASE
)

Row = dict[str, Any]


def table(tournament: Tournament) -> list[Row]:
    """Everyone's totals, the leader first."""
    entrants = tournament.plan.entrants
    return [
        _row(entrants[each], tournament.totals[each])
        | {"rank": rank, "stage": tournament.latest[each].name}
        for rank, each in enumerate(tournament.ranking(), 1)
    ]


def has_stages(tournament: Tournament) -> bool:
    return tournament.plan.format is not Format.LEAGUE


def progress(tournament: Tournament) -> str:
    if tournament.is_over:
        return f"{tournament.plan.entrants[tournament.ranking()[0]].name} is the champion."
    return f"{len(tournament.results):,} of {tournament.length:,} games played."


def sentence(tournament: Tournament, result: Result) -> str:
    winner, loser = (each.name for each in _players(tournament, result))
    if result.outcome is Outcome.DRAW:
        return f"{winner} and {loser} draw after {len(result.moves)} moves."
    if result.outcome is Outcome.SECOND:
        winner, loser = loser, winner
    if result.forfeit:
        return f"{winner} wins: {loser} {result.forfeit}."
    return f"{winner} beats {loser} after {len(result.moves)} moves."


def game(tournament: Tournament, result: Result) -> Row:
    first, second = _players(tournament, result)
    return {
        "first": first.name,
        "first_id": first.id,
        "second": second.name,
        "second_id": second.id,
        "round": result.fixture.round,
        "outcome": result.outcome.value,
        "moves": len(result.moves),
        "forfeit": result.forfeit,
        "confirmations": result.confirmations,
    }


def games(tournament: Tournament) -> list[Row]:
    """In an order that does not depend on which game ended first."""
    results = sorted(tournament.results, key=lambda result: astuple(result.fixture))
    return [game(tournament, result) for result in results]


def summary(tournament: Tournament) -> Row:
    plan, rows = tournament.plan, table(tournament)
    return {
        "game": plan.game,
        "format": plan.format.value,
        "seed": plan.seed,
        "champion": rows[0]["name"] if tournament.is_over else None,
        "table": rows,
        "groups": [
            {
                "name": group.name,
                "round": group.round,
                "table": [_row(plan.entrants[n], group.scores[n]) for n in group.ranking()],
            }
            for group in tournament.groups
            if has_stages(tournament)
        ],
        "games": games(tournament),
    }


def as_csv(rows: list[Row]) -> str:
    """The byte order mark tells spreadsheets that it is UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(list(row) for row in rows[:1])
    writer.writerows([_as_text(cell) for cell in row.values()] for row in rows)
    return "\ufeff" + text.getvalue()


def _as_text(cell: str | int) -> str | int:
    """Put an apostrophe before what a spreadsheet would run, or rewrite as a number or a date."""
    if isinstance(cell, int) or re.fullmatch(r"|0|[1-9][0-9]{0,10}", cell):
        return cell
    return cell if cell[0].isalpha() and not REWRITTEN.fullmatch(cell) else f"'{cell}"


def _players(tournament: Tournament, result: Result) -> tuple[Entrant, Entrant]:
    entrants = tournament.plan.entrants
    return entrants[result.fixture.first], entrants[result.fixture.second]


def _row(entrant: Entrant, score: Score) -> Row:
    figures = {key: getattr(score, key) for key in COLUMNS.values()}
    return {"name": entrant.name, "id": entrant.id, **figures}
