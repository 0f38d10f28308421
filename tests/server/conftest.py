"""Servers for these tests: simulated, real processes, and a PostgreSQL of their own."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from glob import glob
from itertools import count

import pytest

import anetpy
from accounted import PASSWORD
from anetpy.server.store import StoreError
from anetpy.sim import Network
from commands import Commands, output

_names = count()


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.setattr("platformdirs.user_data_dir", lambda *_, **__: str(tmp_path / "data"))
    for name in ("ANET_DB", "ANET_SERVER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def net():
    return Network(1, delay=0.01)


@pytest.fixture
def server(net):
    return net.server()


@pytest.fixture
def outage(monkeypatch):
    """A context in which the simulated server's database cannot be reached."""

    def fail(*_, **__):
        raise StoreError("the database is down")

    @contextmanager
    def down():
        with monkeypatch.context() as patch:
            patch.setattr("anetpy.server.store.database.Engine.begin", fail)
            yield

    return down


class Operator(Commands):
    """Runs `anet`, and connects to the servers that it starts."""

    def serve(self, *options, at="udp://127.0.0.1:0"):
        process = self(f"server --at {at}", *options)
        process.address = process.stdout.readline().strip()
        assert process.address, process.stderr.read()
        process.url = process.address.partition("#")[0]
        return process

    def admin(self, line, *more, typed=None):
        return output(self(f"admin {line}", *more), typed)

    def connect(self, address, name=None):
        connection = anetpy.connect(address)
        self.callback(connection.close, wait=False)
        if name:
            connection.create_account(name, PASSWORD).result()
            connection.log_in(name, PASSWORD).result()
        return connection

    def host(self, server, name="Duel", game="test", **hosting):
        at = "udp://127.0.0.1:0"
        session = anetpy.host(name, game=game, player="Host", at=at, server=server, **hosting)
        self.callback(session.close, wait=False)
        self.until(lambda: session.code, session)
        return session

    @staticmethod
    def until(condition, *polled):
        give_up = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < give_up
            for each in polled:
                each.poll()
            time.sleep(0.01)


@pytest.fixture
def anet(tmp_path):
    with Operator("anetpy.cli", tmp_path) as operator:
        yield operator


class Postgres:
    """Listens only on a socket in its own folder."""

    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-D", "data", "-U", "anet", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [f"{self._programs}/{program}", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True)
        assert done.returncode == 0, done.stderr

    def start(self):
        options = f"-k {self._folder} -c listen_addresses='' -c fsync=off"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self):
        name = f"test{next(_names)}"
        self._run("createdb", "-h", self._folder, "-U", "anet", name)
        return f"postgresql://anet@/{name}?host={self._folder}"


@pytest.fixture(scope="session")
def postgres():
    found = sorted(glob("/usr/lib/postgresql/*/bin/initdb"))
    if not found:
        pytest.skip("needs PostgreSQL, from Debian's postgresql package")
    pytest.importorskip("psycopg", reason="needs PostgreSQL's driver, the postgres extra")
    with ExitStack() as stack:
        # Where another user can reach it, by a path that is short enough for a socket.
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="anetpy-pg-", dir="/tmp"))
        running = Postgres(os.path.dirname(found[-1]), folder)
        stack.callback(running.stop)
        yield running


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "server.db")
    return request.getfixturevalue("postgres").new_database()
