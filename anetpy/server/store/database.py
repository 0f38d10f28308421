"""Opens a database, brings it up to date, and runs transactions that survive a crash."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, Self
from urllib.parse import unquote

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from anetpy.errors import AnetError
from anetpy.server.store import tables

_MIGRATION_LOCK = int.from_bytes(b"anetpy")
_SQLITE_PATIENCE_SECONDS = 20
# Without these, a database that vanishes from the network would hold a worker for many minutes.
_POSTGRES_PATIENCE = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "10"}


class StoreError(AnetError):
    """The database cannot be reached, or is not one that this version can use."""


class Database:
    """Any thread may use it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.is_shared = engine.dialect.name == "postgresql"
        """Whether other servers may be using it too."""
        shown = engine.url.difference_update_query([*_POSTGRES_PATIENCE, "password", "sslpassword"])
        self.name = unquote(shown.render_as_string()) if self.is_shared else str(shown.database)
        """For people, so without its password."""

    @classmethod
    def open(cls, where: str | None = None, *, create: bool = True) -> Self:
        """Open a URL or a SQLite file; by default, the one in the user's data folder."""
        url = _url(where)
        is_sqlite = url.get_backend_name() == "sqlite"
        database = cls(_sqlite(url, create=create) if is_sqlite else _postgres(url))
        try:
            database.run(_migrate)
        except StoreError:
            database.close()
            raise
        return database

    @classmethod
    def in_memory(cls) -> Self:
        """Make an empty database for the simulator, which has one thread."""
        engine = create_engine("sqlite://", poolclass=StaticPool)
        tables.metadata.create_all(engine)
        return cls(engine)

    def run[**Arguments, Result](
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Run a query as one transaction. When this returns, what it wrote is on the disk."""
        try:
            with self._engine.begin() as connection:
                return query(connection, *arguments, **keywords)
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(f"the database {self.name} cannot be used: {cause}") from None

    def close(self) -> None:
        """Close every connection."""
        self._engine.dispose()


def secret(connection: Connection, name: str, candidate: bytes) -> bytes:
    """Return the secret with a name. The first server to ask supplies it."""
    new = tables.insert(connection, tables.secrets).values(name=name, value=candidate)
    connection.execute(new.on_conflict_do_nothing())
    columns = tables.secrets.c
    return bytes(connection.scalars(select(columns.value).where(columns.name == name)).one())


def _url(where: str | None) -> URL:
    if where is None:
        from platformdirs import user_data_path

        where = str(user_data_path("anetpy", appauthor=False) / "server.db")
    if "://" not in where:
        return URL.create("sqlite", database=where)
    try:
        url = make_url(where)
    except ArgumentError, ValueError:
        url = None
    if url is None or url.get_backend_name() not in ("sqlite", "postgres", "postgresql"):
        raise StoreError("a database is a file, sqlite:///FILE or postgresql://USER@HOST/NAME")
    return url


def _sqlite(url: URL, *, create: bool) -> Engine:
    if url.database in (None, "", ":memory:"):
        raise StoreError("a server's database must be a file, as in sqlite:///server.db")
    path = Path(str(url.database)).expanduser().absolute()
    if not path.exists():
        if not create:
            raise StoreError(f"there is no database at {path}; `anet server` makes one")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # It holds the server's keys.
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": _SQLITE_PATIENCE_SECONDS})

    @event.listens_for(engine, "connect")
    def make_durable(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")

    return engine


def _postgres(url: URL) -> Engine:
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_PATIENCE, **url.query})
    try:
        return create_engine(url, pool_pre_ping=True)
    except ImportError:
        raise StoreError("PostgreSQL needs an extra: pip install 'anetpy[postgres]'") from None


def _migrate(connection: Connection) -> None:
    from alembic.command import upgrade
    from alembic.config import Config
    from alembic.util import CommandError

    # Servers that start together take turns, and a migration is done whole or not at all.
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    try:
        upgrade(config, "head")
    except CommandError as error:
        raise StoreError(f"the database is from a newer anetpy, or not ours: {error}") from None
