"""`anet admin`: an operator's commands. They work on the database, with or without its server."""

import hashlib
import os
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import structs
from typer import Argument, Option, Typer, prompt

from anetpy import files, limits
from anetpy.cli.output import Columns, CommandError, Json, Row, listing, say, say_json, tell
from anetpy.cli.serving import Db, open_database
from anetpy.lobby.addresses import key_text
from anetpy.lobby.updates import (
    ANY,
    CHUNK,
    LARGEST_PATCH,
    LONGEST_NOTES,
    CheckUpdate,
    Update,
    sign,
    version_order,
)
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.server.store import Database
    from anetpy.server.store.accounts import StoredAccount

admin = Typer(
    help="Look after a game server's accounts, scores, updates and crash reports.",
    rich_markup_mode=None,
)

Name = Annotated[str, Argument(help="The account's name.")]
Game = Annotated[str, Argument(help="The game's name, as it gives it to `host`.")]
Platform = Annotated[str, Option(help="As the game gives it: linux, win32, darwin...")]
Language = Annotated[str, Option(help="As the game gives it: en, de...")]

_existing = partial(open_database, create=False)
_SHORT_ID = 8


def _columns(*fields: str) -> Columns:
    return {field.replace("_", " ").capitalize(): field for field in fields}


def _when(row: Row) -> str:
    return f"{datetime.fromtimestamp(row['received']):%Y-%m-%d %H:%M}"


# Accounts.


@admin.command()
def accounts(
    part: Annotated[str, Argument(help="List only names that contain this.")] = "",
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List accounts, with the codes of those that wait for activation."""
    with _existing(db) as database:
        from anetpy.server.store.accounts import matching

        rows = list(map(_account_row, database.run(matching, part)))
    columns = _columns("uid", "name", "email", "active", "banned", "code")
    listing(rows, columns, as_json=as_json, empty="No accounts were found.")


def _account_row(account: StoredAccount) -> Row:
    return {
        "uid": account.uid,
        "name": account.name,
        "email": account.email or None,
        "active": account.is_active,
        "banned": account.is_banned,
        "code": None if account.is_active else account.code,
    }


def _change(database: Database, name: str, news: str, **values: object) -> None:
    from anetpy.server.store.accounts import change, named

    if (account := database.run(named, name)) is None:
        raise CommandError(f"there is no account called {name}")
    database.run(change, account.uid, **values)
    tell(f"{account.name} {news}.")


@admin.command()
def activate(name: Name, db: Db = None) -> None:
    """Activate an account without its code."""
    with _existing(db) as database:
        _change(database, name, "is active", is_active=True)


@admin.command()
def ban(
    name: Name, lift: Annotated[bool, Option("--lift", help="Undo it.")] = False, db: Db = None
) -> None:
    """Keep an account from logging in, and take it off the leaderboards."""
    with _existing(db) as database:
        _change(database, name, "is not banned" if lift else "is banned", is_banned=not lift)


@admin.command()
def password(name: Name, db: Db = None) -> None:
    """Ask for a new password for an account, which ends its logins."""
    with _existing(db) as database:
        from anetpy.server.credentials import check_strength, hash_password

        new = prompt("New password", hide_input=True, err=True)
        check_strength(checks.text(new, "a password", limits.DETAIL))
        password_hash = hash_password(new, os.urandom(16))
        _change(database, name, "has a new password", password_hash=password_hash)


# Scores and crashes.


@admin.command()
def scores(
    game: Game,
    limit: Annotated[int, Option(min=1, max=1 << 31, help="How many to show.")] = 100,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List a game's latest scores as they were reported, with their details in hex."""
    with _existing(db) as database:
        from anetpy.server.store.scores import history

        rows = list(map(_in_hex, database.run(history, game, limit)))
    columns = {
        "Received": _when,
        **_columns("round", "name", "score_id", "points", "won", "details"),
    }
    listing(rows, columns, as_json=as_json, empty=f"No scores were found for {game}.")


def _in_hex(row: Row) -> Row:
    return {key: value.hex() if isinstance(value, bytes) else value for key, value in row.items()}


@admin.command()
def crashes(
    game: Annotated[str | None, Argument(help="List only this game's.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the crashes that players have uploaded, the commonest first."""
    with _existing(db) as database:
        from anetpy.server.store.crashes import grouped

        rows = database.run(grouped, game)
    columns: Columns = {
        "Id": lambda row: row["id"][:_SHORT_ID],
        "Last": _when,
        **_columns("count", "game", "version", "kind", "summary"),
    }
    listing(rows, columns, as_json=as_json, empty="No crashes have been uploaded.")


@admin.command()
def crash(
    id: Annotated[str, Argument(help="The start of its id.")], db: Db = None, as_json: Json = False
) -> None:
    """Show one crash report."""
    with _existing(db) as database:
        from anetpy.server.store.crashes import find

        report = database.run(find, id)
    if report is None:
        raise CommandError(f"no crash report has an id that starts with {id}")
    if as_json:
        say_json(report)
        return
    say(f"{report['game']} {report['version']} on {report['platform']}, {_when(report)}")
    for line in (report["summary"], "", *report["traceback"].splitlines()):
        say(line)


# Updates.


@admin.command()
def keygen(file: Annotated[Path, Argument(help="Where the private key is kept.")]) -> None:
    """Make a publisher's key, unless the file exists, and print what games check updates with."""
    if not file.exists():
        pem = Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        files.write_atomically(file, pem, private=True)
    say(key_text(_private_key(file).public_key().public_bytes_raw()))


def _private_key(file: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(files.read_text(file).encode(), None)
    except TypeError, ValueError:
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise CommandError(f"{file} is not a key from `anet admin keygen`")
    return key


@admin.command()
def publish(
    game: Game,
    version: Annotated[str, Argument(help="Such as 1.4 or 2.0.3.")],
    key: Annotated[Path, Option(metavar="FILE", help="The publisher's private key.")],
    patch: Annotated[Path | None, Argument(help="Without one, games only hear of it.")] = None,
    platform: Platform = ANY,
    language: Language = ANY,
    notes: Annotated[str, Option(help="What is new, for players.")] = "",
    db: Db = None,
) -> None:
    """Sign an update, and offer it in place of the last for its platform and language."""
    version_order(version)
    which, private_key = _which(game, platform, language), _private_key(key)
    notes = checks.text(notes, "an update's notes", LONGEST_NOTES)
    with _existing(db) as database, open(patch or os.devnull, "rb") as file:
        from anetpy.server.store import updates as store

        size = checks.number(os.fstat(file.fileno()).st_size, "a patch's size", 0, LARGEST_PATCH)
        sha256 = hashlib.file_digest(file, "sha256").digest()
        file.seek(0)
        update = Update(which.game, which.platform, which.language, version, notes, size, sha256)
        database.run(store.publish, sign(update, private_key), iter(partial(file.read, CHUNK), b""))
    tell(f"{game} {version} is published.")


def _which(game: str, platform: str, language: str) -> CheckUpdate:
    return CheckUpdate(
        checks.text(game, "a game's name"),
        checks.text(platform, "a platform").lower(),
        checks.text(language, "a language").lower(),
    )


@admin.command()
def withdraw(game: Game, platform: Platform = ANY, language: Language = ANY, db: Db = None) -> None:
    """Stop offering an update."""
    with _existing(db) as database:
        from anetpy.server.store import updates as store

        if not database.run(store.withdraw, _which(game, platform, language)):
            raise CommandError(f"{game} has no update for platform {platform}, language {language}")


@admin.command()
def updates(db: Db = None, as_json: Json = False) -> None:
    """List the updates on offer."""
    with _existing(db) as database:
        from anetpy.server.store.updates import everything

        rows = [_in_hex(structs.asdict(update)) for update in database.run(everything)]
    columns = _columns("game", "platform", "language", "version", "size")
    listing(rows, columns, as_json=as_json, empty="No updates are published.")
