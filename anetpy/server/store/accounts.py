"""Queries on accounts. Names that differ only in case or in Unicode form are the same name."""

import time
import unicodedata
from typing import Any

from msgspec import Struct, convert, structs
from sqlalchemy import Connection, delete, select, update

from anetpy.server.store.tables import accounts, insert

UNACTIVATED_SECONDS = 7 * 24 * 3600
"""How long an account that was never activated keeps its name."""


class Holder(Struct, frozen=True, kw_only=True):
    """As much of an account as a login depends on."""

    uid: int = 0
    name: str
    password_hash: str


class StoredAccount(Holder, frozen=True, kw_only=True):
    email: str
    code: str
    is_active: bool
    is_banned: bool = False
    nonce: bytes
    last_origin: bytes
    """A keyed hash of the address from which it last logged in."""


def fold(name: str) -> str:
    """Return what names are compared by."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def add(connection: Connection, account: StoredAccount) -> StoredAccount:
    """Store an account unless its name is taken, and return the one that has the name."""
    row = structs.asdict(account) | {"folded_name": fold(account.name), "created": time.time()}
    del row["uid"]
    is_named = accounts.c.folded_name == row["folded_name"]
    has_lapsed = ~accounts.c.is_active & (accounts.c.created < time.time() - UNACTIVATED_SECONDS)
    connection.execute(delete(accounts).where(is_named, has_lapsed))
    connection.execute(insert(connection, accounts).values(row).on_conflict_do_nothing())
    return _accounts(connection, is_named)[0]


def named(connection: Connection, name: str) -> StoredAccount | None:
    """Return the account with a name."""
    return next(iter(_accounts(connection, accounts.c.folded_name == fold(name))), None)


def holders(connection: Connection, uids: list[int]) -> dict[int, Holder]:
    """Return those of some accounts that are not banned, by uid."""
    query = select(*accounts.c["uid", "name", "password_hash"])
    rows = connection.execute(query.where(accounts.c.uid.in_(uids), ~accounts.c.is_banned))
    return {uid: Holder(uid=uid, name=name, password_hash=hashed) for uid, name, hashed in rows}


def matching(connection: Connection, part: str) -> list[StoredAccount]:
    """Return the accounts that have this in their names."""
    return _accounts(connection, accounts.c.folded_name.contains(fold(part), autoescape=True))


def change(connection: Connection, /, uid: int, **values: object) -> None:
    """Set some of an account's columns."""
    connection.execute(update(accounts).where(accounts.c.uid == uid).values(values))


def _accounts(connection: Connection, condition: Any) -> list[StoredAccount]:
    rows = connection.execute(select(accounts).where(condition).order_by(accounts.c.uid))
    return convert(rows.all(), list[StoredAccount], from_attributes=True)
