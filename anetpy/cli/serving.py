"""`anet server`, which needs the `server` extra, and what the operator's commands share with it."""

import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import structs
from typer import Option

from anetpy.cli.output import CommandError, say, tell
from anetpy.errors import ConfigError
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.server.game_server import GameServer
    from anetpy.server.settings import Settings
    from anetpy.server.status import StatusSite
    from anetpy.server.store import Database

_log = logging.getLogger("anetpy.server")

_EXTRA = ("alembic", "jinja2", "prometheus_client", "sqlalchemy")

Db = Annotated[
    str | None,
    Option(
        metavar="URL",
        envvar="ANET_DB",
        help="A SQLite file, or postgresql://USER@HOST/NAME. [default: in your data folder]",
    ),
]


def open_database(where: str | None, *, create: bool) -> closing[Database]:
    """Open a server's database for a `with` block."""
    if not all(map(find_spec, _EXTRA)):
        raise CommandError("the game server needs an extra: pip install 'anetpy[server]'")
    from anetpy.server.store import Database

    return closing(Database.open(where, create=create))


def server(
    at: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "udp://:21157",
    db: Db = None,
    name: Annotated[str | None, Option(help="What players see the server as.")] = None,
    settings: Annotated[Path | None, Option(metavar="FILE", help="An ini file.")] = None,
    status: Annotated[
        str | None,
        Option(
            metavar="[HOST:]PORT",
            help="Where the status page and metrics are, or 'off'. [default: on loopback]",
        ),
    ] = None,
) -> None:
    """Run a game server, and print the address to give to games.

    It lists games, brings players together through NAT, and keeps accounts, scores, updates and
    crash reports. Ctrl-C or SIGTERM stops it, and SIGHUP has it read its settings again.
    """
    named = {} if name is None else {"name": checks.text(name, "a server's name")}
    with ExitStack() as stack:
        database = stack.enter_context(open_database(db, create=True))
        from anetpy.server import settings_file
        from anetpy.server.game_server import GameServer

        def read_settings() -> Settings:
            return structs.replace(settings_file.read(settings)[0], **named)

        _log_to_stderr()
        policy = settings_file.read(settings)[1]
        running = stack.enter_context(closing(GameServer(at, database, read_settings(), policy)))
        tell(f"Data: {database.name}")
        if status != "off":
            tell(f"Status: {stack.enter_context(closing(_status_site(running, status))).url}")
        _obey_signals(running, read_settings)
        say(running.hub.address)
        running.hub.run()
    tell("Stopped.")


def _status_site(running: GameServer, at: str | None) -> StatusSite:
    from anetpy.server.status import StatusSite

    if at is None:
        with suppress(OSError):  # A page that nobody asked for must not keep the server down.
            return StatusSite(running, running.hub.driver.addresses()[0].rpartition(":")[2])
    try:
        return StatusSite(running, at or "0")
    except OSError as error:
        raise CommandError(f"the status page cannot be at {at}: {error.strerror}") from None


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)


def _obey_signals(running: GameServer, read_settings: Callable[[], Settings]) -> None:
    hub = running.hub

    def reload() -> None:
        try:
            hub.settings = read_settings()
        except ConfigError as error:
            _log.error("the settings are unchanged: %s", error)
        else:
            _log.info("the settings have been read again")

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second one does not wait for a stuck database.
        hub.stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    if hang_up := getattr(signal, "SIGHUP", None):
        signal.signal(hang_up, lambda *_: hub.soon(reload))
