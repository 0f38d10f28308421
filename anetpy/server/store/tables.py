"""The tables as they are today. A change here needs a migration in `migrations/versions`."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.dialects import postgresql, sqlite

metadata = MetaData()


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any, *, unique: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, unique=unique)


secrets = Table("secrets", metadata, _key("name", Text), _required("value", LargeBinary))

accounts = Table(
    "accounts",
    metadata,
    Column("uid", Integer, primary_key=True),
    _required("name", Text),
    _required("folded_name", Text, unique=True),
    _required("password_hash", Text),
    _required("email", Text),
    _required("code", Text),
    _required("is_active", Boolean),
    _required("is_banned", Boolean),
    _required("nonce", LargeBinary),
    _required("last_origin", LargeBinary),
    _required("created", Double),
    sqlite_autoincrement=True,  # A uid is never given out twice.
)

reports = Table(
    "reports",
    metadata,
    _key("session", LargeBinary),
    _key("round", Text),
    _required("game", Text),
    _required("received", Double),
)

scores = Table(
    "scores",
    metadata,
    _key("session", LargeBinary),
    _key("round", Text),
    _key("uid", Integer),
    _key("score_id", Integer),
    _required("points", Integer),
    _required("won", Boolean),
    _required("details", LargeBinary),
)

standings = Table(
    "standings",
    metadata,
    _key("game", Text),
    _key("score_id", Integer),
    _key("uid", Integer),
    _required("points", BigInteger),
    _required("best", Integer),
    _required("wins", BigInteger),
    _required("games", BigInteger),
    *(
        Index(f"standings_by_{figure}", "game", "score_id", figure)
        for figure in ("points", "best", "wins", "games")
    ),
)

updates = Table(
    "updates",
    metadata,
    _key("game", Text),
    _key("platform", Text),
    _key("language", Text),
    _required("sha256", LargeBinary),
    _required("signed", LargeBinary),
)

chunks = Table(
    "chunks",
    metadata,
    _key("sha256", LargeBinary),
    _key("number", Integer),
    _required("data", LargeBinary),
)

crashes = Table(
    "crashes",
    metadata,
    _key("id", Text),
    *(_required(name, Text) for name in ("game", "version", "platform", "kind", "summary")),
    _required("traceback", Text),
    _required("received", Double),
    Index("crashes_by_age", "received"),
)

servers = Table(
    "servers",
    metadata,
    _key("id", LargeBinary),
    _required("address", Text),
    _required("name", Text),
    _required("users", Integer),
    _required("games", Integer),
    _required("listings", LargeBinary),
    _required("refreshed", Double),
)


def insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that can have an ON CONFLICT clause."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
