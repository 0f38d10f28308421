"""Queries on updates. Patches are kept in the database, so every server of a cluster has them."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, select

from anetpy.lobby.updates import ANY, CheckUpdate, Update, unverified, version_order
from anetpy.server.store.tables import chunks, insert, updates


def publish(connection: Connection, signed: bytes, patch: Iterable[bytes]) -> None:
    """Put an update in place of the one for its game, platform and language."""
    update = unverified(signed)
    for number, data in enumerate(patch):
        row = {"sha256": update.sha256, "number": number, "data": data}
        connection.execute(insert(connection, chunks).on_conflict_do_nothing(), row)
    key = {"game": update.game, "platform": update.platform, "language": update.language}
    values = {"sha256": update.sha256, "signed": signed}
    new = insert(connection, updates).values(**key, **values)
    connection.execute(new.on_conflict_do_update(index_elements=list(key), set_=values))
    _drop_unused_patches(connection)


def withdraw(connection: Connection, which: CheckUpdate) -> bool:
    """Remove the update for exactly this game, platform and language, if there is one."""
    key = {"game": which.game, "platform": which.platform, "language": which.language}
    removed = connection.execute(delete(updates).filter_by(**key)).rowcount
    _drop_unused_patches(connection)
    return bool(removed)


def newest(connection: Connection, asked: CheckUpdate) -> bytes | None:
    """Return the signed update with the highest version that suits, the closest fit first."""
    query = select(updates.c.signed).where(
        updates.c.game == asked.game,
        updates.c.platform.in_([asked.platform, ANY]),
        updates.c.language.in_([asked.language, ANY]),
    )
    return max(connection.scalars(query), key=_merit, default=None)


def everything(connection: Connection) -> list[Update]:
    """Return every update on offer."""
    query = select(updates.c.signed).order_by(*updates.primary_key)
    return list(map(unverified, connection.scalars(query)))


def chunk(connection: Connection, sha256: bytes, number: int) -> bytes | None:
    """Return a piece of a patch."""
    query = select(chunks.c.data).where(chunks.c.sha256 == sha256, chunks.c.number == number)
    return connection.scalars(query).first()


def _merit(signed: bytes) -> tuple[object, ...]:
    update = unverified(signed)
    return version_order(update.version), update.platform != ANY, update.language != ANY


def _drop_unused_patches(connection: Connection) -> None:
    connection.execute(delete(chunks).where(chunks.c.sha256.not_in(select(updates.c.sha256))))
