"""Queries by which the servers of a cluster hear of each other. Times are the database's."""

from msgspec import convert, structs
from sqlalchemy import Connection, Double, cast, delete, extract, func, select

from anetpy.server.cluster import STALE_SECONDS, Report
from anetpy.server.store.tables import insert, servers

_KEPT_SECONDS = 3600
_NOW = cast(extract("epoch", func.now()), Double)


def exchange(connection: Connection, report: Report) -> list[Report]:
    """Store one server's report, and return those of the others that are alive."""
    values = structs.asdict(report) | {"refreshed": _NOW}
    new = insert(connection, servers).values(values)
    replaced = {name: new.excluded[name] for name in values}
    connection.execute(new.on_conflict_do_update(index_elements=["id"], set_=replaced))
    is_alive = servers.c.refreshed > _NOW - STALE_SECONDS
    rows = connection.execute(select(servers).where(is_alive, servers.c.id != report.id))
    return convert(rows.all(), list[Report], from_attributes=True)


def leave(connection: Connection, id: bytes) -> None:
    """Remove a server, and any that died long ago."""
    is_dead = servers.c.refreshed < _NOW - _KEPT_SECONDS
    connection.execute(delete(servers).where((servers.c.id == id) | is_dead))
