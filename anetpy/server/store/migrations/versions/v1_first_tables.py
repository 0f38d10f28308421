"""Make the first tables."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def _create(table: str, keys: dict[str, Any], **others: Any) -> None:
    op.create_table(
        table,
        *(Column(name, kind, primary_key=True, autoincrement=False) for name, kind in keys.items()),
        *(Column(name, kind, nullable=False) for name, kind in others.items()),
    )


def upgrade() -> None:
    op.create_table(
        "accounts",
        Column("uid", Integer, primary_key=True),
        Column("folded_name", Text, nullable=False, unique=True),
        *(
            Column(each, Text, nullable=False)
            for each in ("name", "password_hash", "email", "code")
        ),
        *(Column(each, Boolean, nullable=False) for each in ("is_active", "is_banned")),
        *(Column(each, LargeBinary, nullable=False) for each in ("nonce", "last_origin")),
        Column("created", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    _create("secrets", {"name": Text}, value=LargeBinary)
    _create("reports", {"session": LargeBinary, "round": Text}, game=Text, received=Double)
    _create(
        "scores",
        {"session": LargeBinary, "round": Text, "uid": Integer, "score_id": Integer},
        points=Integer,
        won=Boolean,
        details=LargeBinary,
    )
    _create(
        "standings",
        {"game": Text, "score_id": Integer, "uid": Integer},
        points=BigInteger,
        best=Integer,
        wins=BigInteger,
        games=BigInteger,
    )
    _create(
        "updates",
        {"game": Text, "platform": Text, "language": Text},
        sha256=LargeBinary,
        signed=LargeBinary,
    )
    _create("chunks", {"sha256": LargeBinary, "number": Integer}, data=LargeBinary)
    texts = dict.fromkeys(["game", "version", "platform", "kind", "summary", "traceback"], Text)
    _create("crashes", {"id": Text}, **texts, received=Double)
    _create(
        "servers",
        {"id": LargeBinary},
        address=Text,
        name=Text,
        users=Integer,
        games=Integer,
        listings=LargeBinary,
        refreshed=Double,
    )
    for figure in ("points", "best", "wins", "games"):
        op.create_index(f"standings_by_{figure}", "standings", ["game", "score_id", figure])
    op.create_index("crashes_by_age", "crashes", ["received"])
