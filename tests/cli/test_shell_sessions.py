"""Shells in processes of their own, which find each other on loopback."""

import hashlib
import os
import select
import subprocess
import sys
import time
from pathlib import Path

import pytest

import anetpy
from commands import PATIENCE, output

HOST = "host den 32\nnewplayer host\n"


@pytest.fixture
def shell(start, tmp_path):
    """Starts a script, and with `until` waits for a line that holds that text."""
    scripts = (tmp_path / f"script{number}" for number in range(100))

    def run(script, options="", *, until=None):
        (path := next(scripts)).write_text(script)
        process = start(f"shell {path.name} --at loopback://den {options}")
        if until:
            read_until(process, until)
        return process

    return run


def read_until(process, text):
    assert any(text in line for line in process.stdout), process.stderr.read()


def test_the_sample_dialogue_works_against_spawn(start):
    crowd = start("spawn 3")
    read_until(crowd, "spawn3 is ready")
    typed = "sessions\njoin spawn3\nplayers\nping user0\nnewplayer me\nremotequit\n"
    out, error = start("shell").communicate(typed, timeout=PATIENCE)
    assert error == ""
    assert "spawn3: 3/" in out
    assert "user0 (1), host\nuser1 (2)\nuser2 (3)\n3 players\nuser0 (1): " in out
    assert "me (4) joined" in out
    assert crowd.wait(PATIENCE) == 0


def test_spawned_shells_run_a_script_and_report_a_failed_assertion(start):
    Path("each").write_text("chat hi\nwait n_messages == 2\nassert isHost == 0\nquit")
    out, error = (crowd := start("spawn 3 each")).communicate(timeout=PATIENCE)
    assert crowd.returncode == 3
    assert "user0| each, line 3: assertion failed: isHost == 0, which is 1 == 0\n" in error
    assert "user2| user1 (2) says: hi" in out


def test_joining_over_and_over(shell):
    host = shell(f"{HOST}wait n_leaves == 13 200\nassert n_messages > 12", until="hosting")
    cycle = "join DE\nnewplayer guest\nassert n_players == 2\nsend thisPlayer host 2\ndpClose\n"
    output(shell(f"rplayers den\n{cycle * 13}"))
    assert output(host).count("sent a reliable message") == 13


def test_rejoining_after_vanishing(shell):
    host = shell(f"{HOST}wait n_messages == 1 200\nassert n_players == 3", until="hosting")
    shell("join den\nnewplayer first\nsleep 200", until="first (2) joined").kill()
    output(shell("join den\nnewplayer again\nassert thisPlayer == 3\nsend again host 0"))
    read_until(host, "again (3) sent a reliable message")


def test_fourteen_players_reach_one_group_under_heavy_loss(shell):
    Path("gtest.ini").write_text("[Debug]\npktloss=30\n")
    check = "wait n_members == 14 200\nassert n_players == 15\nchat done\n"
    host = shell(f"{HOST}newgroup all\n{check}wait n_leaves == 14 200", until="group all")
    guests = []
    for name in "ab":
        adding = "".join(f"newplayer {name}{n}\ngaddplayer all thisPlayer\n" for n in range(7))
        # Nobody may leave before all have looked. A guest's other players hear its own chat too.
        leaving = "wait n_messages == 3 200"
        guests.append(shell(f"join loopback://den\n{adding}{check}{leaving}"))
    for process in (*guests, host):
        output(process)


def test_variables_survive_freeze_and_thaw(shell):
    Path("map").write_bytes(content := os.urandom(200_000))
    host = shell(
        f"""{HOST}wait n_messages == 1 200
        pset thisPlayer late 7
        wait n_messages == 2 200
        pget guest 1
        assert theVar == 42
        assert n_leaves == 0
        remotequit""",
        until="hosting",
    )
    output(shell("join den\nnew guest\npset guest 1 42\nfpset guest map map\nchat bye\nfreeze"))
    thawed = shell(
        """thaw
        pget thisPlayer 1
        assert theVar == 42
        pget thisPlayer map
        pget host late
        assert theVar == 7
        chat back
        sleep 200
        quit 9"""
    )
    assert hashlib.sha256(content).hexdigest()[:16] in output(thawed)
    output(host)
    assert not Path("freeze.dat").exists()


def test_three_survivors_make_players_after_the_host_closes(shell):
    host = shell(f"{HOST}wait n_players == 4 200\ndpClose", until="hosting")
    script = """join den
        newplayer before
        wait n_leaves == 1 200
        newplayer after
        wait n_players == 6 200
        show isHost
        chat done
        wait n_messages > 2 200"""
    outputs = [output(process) for process in [shell(script) for _ in range(3)]]
    assert sum("isHost = 1" in out for out in outputs) == 1
    output(host)


def test_a_wrong_password_sets_the_error(shell):
    shell(f"{HOST}sleep 200", "--password right", until="hosting")
    output(shell("join den\nassert theError == 31", "--password wrong"))
    output(shell("joinany\nassert n_players == 1", "--password right"))


def test_on_a_driver_without_discovery_a_shell_joins_at_its_address(shell):
    host = shell(f"{HOST}sleep 200", "--at tcp://127.0.0.1:0")
    address = host.stdout.readline().split()[-1]
    joined = "assert n_players == 1\ndpClose\n"
    output(shell(f"join den\n{joined}joinany\n{joined}", f"--at {address}"))


def test_only_shells_obey_remotequit_and_only_the_command_says_it(shell):
    with anetpy.host("den", game="55", player="game", at="loopback://den") as game:

        def serve_until_exit(process):
            while process.poll() is None:
                game.poll(0.02)
            return output(process)

        listener = shell("join den\nnew ear\nwait n_messages == 1 200\nchat alive\nsleep 200\nq 9")
        order = "wait n_players == 2 200\nchat remotequit\nwait n_messages == 1 200\nremotequit"
        serve_until_exit(shell(f"join den\n{order}"))
        assert "says to quit" in serve_until_exit(listener)
        assert game.is_open


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
def test_the_prompt_completes_remembers_and_survives_mistakes(start, tmp_path):
    def converse(*exchanges):
        ours, theirs = os.openpty()
        command = [sys.executable, "-m", "anetpy.cli", "shell", "--at", "loopback://den"]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        environment = start.environment | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        process = start.enter_context(subprocess.Popen(command, env=environment, **streams))
        start.callback(process.kill)
        for typed, expected in [("", "gtest>"), *exchanges]:
            os.write(ours, typed.encode())
            seen, give_up = b"", time.monotonic() + 60
            while expected.encode() not in seen:
                assert time.monotonic() < give_up, seen
                seen += os.read(ours, 4096) if select.select([ours], [], [], 1)[0] else b""
        os.write(ours, b"quit 5\r")
        assert process.wait(60) == 5
        os.close(ours)
        os.close(theirs)

    converse(("assert 1 == 2\r", "assertion failed"), ("enumt\t", "ransports"), ("\r", "loopback:"))
    converse(("\x1b[A", "quit 5"), ("\x1b[A", "enumtransports"), ("\r", "loopback:"))
