import sys
from pathlib import Path

import pytest

CLEAN = """\
# A comment.
host "Café night" 4
newplayer Zoë Smith  # and another
pset thisPlayer 0x10 010
pget thisPlayer 16
assert theVar == 8
players
"""


@pytest.fixture
def run(anet):
    def run(script, options="--at loopback://den"):
        Path("script").write_bytes(script if isinstance(script, bytes) else script.encode())
        return anet(f"shell script {options}")

    return run


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", " \n\n\t").replace("pset ", "PSET\t").rstrip().encode(),
        CLEAN.replace('"Café night"', "“Café night”").replace("# A", ";A").encode(),
    ],
)
def test_a_script_reads_the_same_however_it_was_saved(run, anet, monkeypatch, saved):
    status, out, error = run(saved)
    with open("script") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert anet("shell --at loopback://den") == (status, out, error)
    assert (status, error) == (0, "")
    assert out.startswith("hosting Café night at loopback://den\n")
    assert out.endswith("Zoë Smith (1), host, local\n1 player\n")


@pytest.mark.parametrize(
    ("prefix", "name"),
    [
        *[("w", "wait"), ("q", "quit"), ("pl", "players"), ("sess", "sessions")],
        *[("new", "newplayer"), ("JOIN", "join"), ("dpcl", "dpClose"), ("/chat", "chat")],
    ],
)
def test_a_prefix_picks_the_first_match(run, prefix, name):
    assert run(f"help {prefix}")[1].split()[0] == name


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("quit 7\nassert 1 == 2", 7, ""),
        ("set THEVAR 0x1f\nassert thevar == 037\nassert 31 != -31\nassert 1 < 2", 0, ""),
        ("\nassert n_players > 0", 3, "line 2: assertion failed: n_players > 0, which is 0 > 0"),
        ("wait n_players == 1 0.05", 3, "assertion failed"),
        ("host a\nnew a\nnew b\nsend a b 3\nwait n_messages == 2 1", 0, ""),
        ("frobnicate", 1, "unknown command"),
        ("host", 1, "usage: host NAME [MAX]"),
        ("assert 1 == 1 #note", 1, "a comment starts with a # that stands alone"),
        ("wait;note", 1, "a comment starts with a # that stands alone"),
        ("host a 4;note", 1, "a comment starts with a # that stands alone"),
        ("assert 1 = 1", 1, "is not one of =="),
        ("set n_players 1", 1, "only theVar and dwUser1"),
        ("set theVar 08", 1, "octal"),
        ("sleep -1", 1, "seconds"),
        ("players\nassert theError == 18\nenumtransports\nassert theError == 0", 0, "not in a"),
        ("host a\nhost b\nassert theError == 7", 0, "already in a session"),
        ("host a 1\nnew a\nnew b\nassert theError != 0\nassert n_players == 1", 0, "line 3"),
        ("host a\nnew a\nfpset a 1 missing\nassert theError != 0", 0, "missing"),
    ],
)
def test_exit_status_and_errors(run, script, status, message):
    found, _, error = run(script)
    assert found == status
    assert message in error
    assert len(error.splitlines()) == bool(message)


@pytest.mark.parametrize("at", ["pigeon://loft", "serial:///no/such/port"])
def test_a_driver_failure_has_status_two(run, at):
    assert run("host a", f"--at {at}")[0] == 2


def test_every_command_of_one_machine(run):
    Path("map").write_bytes(bytes(70_000))
    status, out, error = run("""
        dpCreate
        species 0x37
        set dwUser1 9
        host den 8
        set dwUser1 0
        dpGetSessionDesc
        assert dwUser1 == 9
        pdeltas on
        newplayer ada
        newplayer bo
        setpname bo Bo \x1b[2J
        setpblob ada tank
        xplayers
        newgroup red
        gaddplayer red thisPlayer
        gplayers thisGroup
        statinit
        send ada red 3
        wait n_messages == 4
        assert n_messages == 4
        statprint
        gdelplayer red bo
        assert n_members == 0
        delgroup red
        groups
        fpset ada map map
        pget ada map
        assert theVar == 70000
        spam bo 10 1
        wait n_messages > 8
        spam bo 0
        busy 0
        setPingIntervals 0 50
        ldeltas on
        ping bo
        delplayer bo
        assert n_players == 1
        enableNewPlayers 0
        dpGetSessionDesc
        scap 0
        sdeltas on
        dpDestroy
        assert n_players == 0
    """)
    assert (status, error) == (0, "")
    for expected in ("game 55", "Bo  [2J", "blob 'tank'", "messages sent: 4", "0 groups", "locked"):
        assert expected in out
    assert "\x1b" not in out
