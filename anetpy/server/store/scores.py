"""Queries on scores. A report, its scores and the standings change in one transaction."""

import time
from typing import Any

from msgspec import structs
from sqlalchemy import Connection, case, func, select

from anetpy.lobby.scores import GetLeaderboard, Mark, Standing
from anetpy.server.store.tables import accounts, insert, reports, scores, standings

type Marks = dict[tuple[int, int], Mark]
"""By uid and score id."""


def recorded(connection: Connection, session: bytes, round: str) -> Marks | None:
    """Return what has been recorded for a round, if anything."""
    if not connection.execute(select(reports).filter_by(session=session, round=round)).first():
        return None
    rows = connection.execute(select(scores).filter_by(session=session, round=round))
    return {(row.uid, row.score_id): Mark(row.points, row.won, row.details) for row in rows}


def record(connection: Connection, game: str, session: bytes, round: str, marks: Marks) -> bool:
    """Record a round, and tell whether it was a new one."""
    name = {"session": session, "round": round}
    report = insert(connection, reports).values(**name, game=game, received=time.time())
    if connection.scalar(report.on_conflict_do_nothing().returning(reports.c.game)) is None:
        return False
    # In one order, so that servers which update the same players cannot deadlock.
    rows = [
        {**name, "uid": uid, "score_id": score_id, **structs.asdict(marks[uid, score_id])}
        for uid, score_id in sorted(marks)
    ]
    if rows:
        connection.execute(scores.insert(), rows)
        _add_to_standings(connection, game, rows)
    return True


def _add_to_standings(connection: Connection, game: str, rows: list[dict[str, Any]]) -> None:
    statement = insert(connection, standings)
    old, new = standings.c, statement.excluded
    totals: dict[str, Any] = {name: old[name] + new[name] for name in ("points", "wins", "games")}
    totals["best"] = case((new.best > old.best, new.best), else_=old.best)
    connection.execute(
        statement.on_conflict_do_update(index_elements=standings.primary_key, set_=totals),
        [
            {name: row[name] for name in ("uid", "score_id", "points")}
            | {"game": game, "best": row["points"], "wins": int(row["won"]), "games": 1}
            for row in rows
        ],
    )


def leaderboard(connection: Connection, asked: GetLeaderboard) -> list[Standing]:
    """Return a page of standings. Equal players share a rank, and banned ones are left out."""
    columns, figure = standings.c, standings.c[asked.by]
    board = (
        select(columns.uid, accounts.c.name, *columns["points", "best", "wins", "games"])
        .join_from(standings, accounts, accounts.c.uid == columns.uid)
        .where(columns.game == asked.game, columns.score_id == asked.score_id)
        .where(~accounts.c.is_banned)
    )
    page = board.order_by(figure.desc(), columns.uid).offset(asked.after).limit(asked.limit)
    # SQL's rank() would sort every player, however short the page.
    ranks: dict[int, int] = {}
    lines = []
    for place, row in enumerate(connection.execute(page).all(), asked.after + 1):
        value = getattr(row, asked.by)
        if asked.after and not ranks:
            ahead = board.with_only_columns(func.count()).where(figure > value)
            ranks[value] = connection.scalars(ahead).one() + 1
        lines.append(Standing(ranks.setdefault(value, place), *row))
    return lines


def most_played(connection: Connection, limit: int) -> list[str]:
    """Return the games that have the most players on their leaderboards."""
    game = standings.c.game
    query = select(game).where(standings.c.score_id == 0).group_by(game)
    return list(connection.scalars(query.order_by(func.count().desc(), game).limit(limit)))


def history(connection: Connection, game: str, limit: int) -> list[dict[str, Any]]:
    """Return a game's latest scores as they were reported, the newest first."""
    is_its = (scores.c.session == reports.c.session) & (scores.c.round == reports.c.round)
    query = (
        select(reports.c.received, accounts.c.name, scores)
        .join_from(scores, reports, is_its)
        .join(accounts, accounts.c.uid == scores.c.uid)
        .where(reports.c.game == game)
        .order_by(reports.c.received.desc(), scores.c.uid, scores.c.score_id)
    )
    return [dict(row) for row in connection.execute(query.limit(limit)).mappings()]
