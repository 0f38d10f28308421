"""Real server processes, on SQLite and on PostgreSQL."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import anetpy
from accounted import PASSWORD, problem
from anetpy import Problem
from anetpy.server.store import Database, StoreError, crashes, scores, tables

FORMAT_1 = Path(__file__).parent / "format1"
"""Dumps of databases as format 1 wrote them. They never change: every release must open them."""


def test_the_migrations_make_todays_tables(db):
    with closing(Database.open(db)) as database:
        context = MigrationContext.configure
        assert database.run(lambda each: compare_metadata(context(each), tables.metadata)) == []


def test_a_database_from_the_future_is_left_alone(db):
    with closing(Database.open(db)) as database:
        database.run(lambda each: each.exec_driver_sql("UPDATE alembic_version SET version_num=99"))
    with pytest.raises(StoreError, match="newer anetpy"):
        Database.open(db)


def restore(db):
    if "://" in db:
        import psycopg

        with psycopg.connect(db) as connection:
            connection.execute((FORMAT_1 / "postgres.sql").read_text("utf-8"))
    else:
        with closing(sqlite3.connect(db)) as connection:
            connection.executescript((FORMAT_1 / "sqlite.sql").read_text("utf-8"))


def test_a_database_of_format_1_opens_whole(anet, db):
    restore(db)
    known = json.loads((FORMAT_1 / "known.json").read_text("utf-8"))
    client = anet.connect(f"{anet.serve('--db', db).url}#{known['server_key']}")
    assert client.log_in("ZOË", PASSWORD).result() == anetpy.Account(1, "Zoë")
    assert problem(client.log_in("Banned", PASSWORD)) is Problem.NOT_PERMITTED
    assert problem(client.log_in("Waiting", PASSWORD)) is Problem.NOT_ACTIVATED
    client.activate("Waiting", known["code"]).result()
    assert client.create_account("New", PASSWORD).result().uid == 4
    assert client.leaderboard("tanks").result() == [anetpy.Standing(1, 1, "Zoë", 12, 7, 1, 2)]
    update = client.check_update("tanks", "1.0", publisher=known["publisher"]).result()
    assert client.download_update(update, "patch").result().read_bytes() == b"the patch"
    with closing(Database.open(db)) as database:
        assert [row["details"] for row in database.run(scores.history, "tanks", 9)] == [b"", b"\0k"]
        assert database.run(crashes.find, "")["summary"] == "ValueError: no map"


def test_what_was_acknowledged_survives_sigkill_and_counts_once(anet, db):
    server = anet.serve("--db", db)
    host = anet.host(anet.connect(server.address, "Ada"))
    anet.until(lambda: host.me.uid, host)
    calls = [host.server.report_scores({host.me: 1}, round=number) for number in range(200)]
    while sum(call.done for call in calls) < 20:
        host.poll(0.001)
    server.kill()
    server.wait()
    acknowledged = sum(call.done and not call.error for call in calls)
    assert (
        len(anet.admin("scores test --limit 999 --db", db).splitlines()) - 1 >= acknowledged >= 20
    )

    assert anet.serve("--db", db, at=server.url).address == server.address
    anet.until(lambda: all(call.done for call in calls), host)
    for number, call in enumerate(calls):
        if call.error:  # On a slow machine, some give up before the server is back.
            host.server.report_scores({host.me: 1}, round=number).result()
    assert [line.points for line in host.server.leaderboard("test").result()] == [200]


def test_a_cluster_shares_everything_and_outlives_a_server(anet, postgres):
    db = postgres.new_database()
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda name: anet.serve("--db", db, "--name", name), "AB")
    assert first.address.partition("#")[2] == second.address.partition("#")[2]
    host = anet.host(anet.connect([first.address, second.address], "Ada"))
    visitor = anet.connect(second.address)
    account = visitor.log_in("Ada", PASSWORD).result()
    anet.until(lambda: host.me.uid and visitor.list_sessions().result().total, host)
    host.server.report_scores({host.me: 2}, round=1).result()

    first.kill()
    host.server.report_scores({host.me: 3}, round=2).result()
    assert (host.server.address, host.server.account) == (second.address, account)
    assert [line.points for line in visitor.leaderboard("test").result()] == [5]
    with anetpy.join(host.code, game="test", player="Ben", server=second.address) as guest:
        anet.until(lambda: guest.me, host, guest)
        host.close(wait=False)
        anet.until(lambda: not host.is_open, host, guest)


def test_games_go_on_while_postgres_is_down(anet, postgres):
    server = anet.serve("--db", postgres.new_database())
    ada = anet.connect(server.address, "Ada")
    postgres.stop()
    try:
        assert problem(ada.log_in("Ada", PASSWORD)) is Problem.BUSY
        host = anet.host(ada)
        assert ada.list_sessions().result().total == 1
    finally:
        postgres.start()
    assert ada.log_in("Ada", PASSWORD).result().name == "Ada"
    anet.until(lambda: host.me.uid == ada.account.uid, host)
