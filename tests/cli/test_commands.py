import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from importlib.metadata import version

import pytest

import anetpy
from anetpy.cli import COMMANDS

HOSTILE = "[red]a\x1b[2J\nb"


@contextmanager
def hosted(name, at, **options):
    session = anetpy.host(name, game="tanks", player="Ada", at=at, **options)

    def serve():
        while session.is_open:
            session.poll(0.05)

    (thread := threading.Thread(target=serve)).start()
    with session:
        yield session
    thread.join()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(anet, name):
    status, out, _ = anet(f"{name} --help")
    assert status == 0
    assert out.startswith(f"Usage: anet {name}")
    assert anet(f"help {name}")[1] == out
    assert f"  {name} " in anet("")[1]


def test_the_version_is_the_packages(anet):
    assert anet("--version") == (0, f"anetpy {version('anetpy')}\n", "")


def test_an_unknown_name_to_join_is_explained(anet, monkeypatch):
    def resolver(*arguments, **options):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    assert "no session of T2net is called 'den'" in anet("launch t2net --join den")[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("frobnicate", "No such command"),
        ("ping", "address"),
        ("ports carrier-pigeon", "no driver handles"),
        ("ping loopback://", "names no game"),
        ("shell missing.txt", "cannot be read"),
        ("launch nothing", "no game is called"),
        ("register .", "anet.inf"),
        ("report", "trace=traces"),
        ("report dp.ini", "not an anetpy trace"),
        ("monitor nowhere", "no trace"),
    ],
)
def test_a_failure_is_one_line(anet, line, cause):
    status, out, error = anet(line)
    assert (status, out) == (1, "")
    (only,) = error.splitlines()
    assert cause in only


def test_drivers_and_ports_are_listed(anet):
    drivers = {row["scheme"]: row for row in json.loads(anet("drivers --json")[1])}
    assert drivers["udp"]["broadcast"]
    assert not drivers["serial"]["broadcast"]
    with hosted("Duel", "loopback://den"):
        assert json.loads(anet("ports loopback --json")[1])[0]["address"] == "loopback://den"
        assert "loopback://den" in anet("ports")[1]


def test_sessions_are_listed_with_their_names_as_text(anet):
    with hosted(HOSTILE, "loopback://den", password="x"):
        (row,) = json.loads(anet("sessions tanks --json")[1])
        _, table, _ = anet("sessions")
        assert anet("sessions chess --json --timeout 0.2")[1] == "[]\n"
    assert (row["name"], row["player_count"], row["has_password"]) == (HOSTILE, 1, True)
    assert table.splitlines()[1].startswith("[red]a [2J b  tanks  1/16")


def test_ping_needs_no_password_and_joins_nobody(anet):
    with hosted("Duel", "udp://127.0.0.1:0", password="x") as session:
        status, out, _ = anet("ping -c 3 --interval 0 --timeout 20 --json", session.address)
        assert session.stats.links == 0
    summary = json.loads(out)
    assert (status, summary["received"], summary["loss"]) == (0, 3, 0)
    assert 0 < summary["min"] <= summary["median"] <= summary["max"]


def test_ping_fails_when_nothing_answers(anet):
    with socket.socket(type=socket.SOCK_DGRAM) as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, out, error = anet(f"ping 127.0.0.1:{deaf.getsockname()[1]} -c 1 --timeout 0.05")
    assert (status, out) == (1, "1: no answer\n")
    assert "no answer from" in error


def test_a_command_loads_only_what_it_needs():
    program = (
        "import sys; from anetpy.cli import main; main(['games', '--json']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "anetpy.launch" in loaded
    assert not {"rich", "prompt_toolkit", "filelock", "anetpy.trace", "pygame"} & set(loaded)
