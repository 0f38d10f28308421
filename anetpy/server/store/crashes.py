"""Queries on crash reports. Anyone may upload one, so only the newest are kept."""

import time
from typing import Any

from sqlalchemy import Connection, delete, func, select

from anetpy.lobby.crashes import CrashReport
from anetpy.server.store.tables import crashes, insert

MOST_KEPT = 10_000


def add(connection: Connection, report: CrashReport) -> None:
    """Store a report, unless it is there already."""
    texts = (column.name for column in crashes.c if column is not crashes.c.received)
    # PostgreSQL's text cannot hold a NUL.
    row = {name: getattr(report, name).replace("\0", "\N{SYMBOL FOR NULL}") for name in texts}
    new = insert(connection, crashes).values(**row, received=time.time())
    connection.execute(new.on_conflict_do_nothing())
    too_old = select(crashes.c.id).order_by(crashes.c.received.desc()).offset(MOST_KEPT)
    connection.execute(delete(crashes).where(crashes.c.id.in_(too_old)))


def grouped(connection: Connection, game: str | None) -> list[dict[str, Any]]:
    """Return each distinct crash with its count and one report's id, the commonest first."""
    alike = crashes.c["game", "version", "kind", "summary"]
    count, last = func.count().label("count"), func.max(crashes.c.received).label("received")
    query = select(func.min(crashes.c.id).label("id"), *alike, count, last).group_by(*alike)
    if game is not None:
        query = query.where(crashes.c.game == game)
    rows = connection.execute(query.order_by(count.desc(), last.desc()))
    return [dict(row) for row in rows.mappings()]


def find(connection: Connection, id_start: str) -> dict[str, Any] | None:
    """Return a report whose id starts so."""
    query = select(crashes).where(crashes.c.id.startswith(id_start, autoescape=True))
    row = connection.execute(query.limit(1)).mappings().first()
    return None if row is None else dict(row)
