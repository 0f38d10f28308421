import os
import tempfile

import pytest

from anetpy.cli import main
from commands import Commands

HOMES = ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


@pytest.fixture(autouse=True)
def _own_machine(tmp_path, monkeypatch):
    """Give each test its own folder, registry and loopback names, and no LAN."""
    for name in HOMES:
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("ANETPY_INI", "ANETPY_PASSWORD", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dp.ini").write_text("[Debug]\nlan=loopback://\n")


@pytest.fixture
def start(tmp_path):
    """Starts `anet` in a process of its own."""
    with Commands("anetpy.cli", tmp_path) as commands:
        commands.environment.update({name: os.environ[name] for name in HOMES})
        yield commands


@pytest.fixture
def anet(capfd):
    """Runs `anet` in this process, and returns its status, output and errors."""

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return (status, *capfd.readouterr())

    return run
