"""Every command, where its output goes nowhere or the locale cannot spell a name."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a C locale")

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
SHELL = "anetpy.cli shell script --at loopback://den"
FILES = {
    "script": "host Zoë\nnewplayer 李\nplayers\n",
    "reading": "host den\nnewplayer Ada\nfpset Ada 1 Zoë.dat\n",
    "log.ini": "All=1\nToLog=1\nLogfile=Zoë.log\n",
    "trace.ini": "trace=Zoë\n",
    "server.ini": "[server]\nlobbies=Zoë.txt\n",
    "map.txt": "1.2",
    "players": "Zoë,1,demo\n李,2,demo\n",
}


@pytest.fixture
def run(start, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")
    start.environment.pop("PYTHONUNBUFFERED", None)

    def run(line, stdout=subprocess.DEVNULL, **variables):
        done = subprocess.run(
            [sys.executable, "-m", *line.split()],
            env=start.environment | variables,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        return done.returncode, done.stderr.splitlines()

    return run


@pytest.mark.parametrize("line", [SHELL, "kamikaze match --bots 2 --map map.txt", "gamenet kit"])
def test_a_closed_pipe_ends_a_command_quietly(run, line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert run(line, pipe) == (1, [])


@pytest.mark.parametrize("line", ["anetpy.cli drivers", "strategia match --turns 1"])
def test_other_output_that_fails_is_one_line(run, line):
    """On Windows a closed pipe is like this too: it gives EINVAL."""
    with open("/dev/full", "wb") as full:
        status, (complaint,) = run(line, full)
    assert status == 1
    assert "No space left" in complaint


@pytest.mark.parametrize("line", [SHELL, "gamenet tournament players --game tictactoe"])
def test_names_pass_through_a_windows_pipe(run, tmp_path, line):
    with open(tmp_path / "out", "wb") as out:
        assert run(line, out, PYTHONIOENCODING="cp1252")[0] == 0
    assert "Zoë" in (tmp_path / "out").read_text("cp1252")


@pytest.mark.parametrize(
    ("line", "place"),
    [
        (f"{SHELL} --ini log.ini", "log.ini: Logfile"),
        (f"{SHELL} --ini trace.ini", "trace.ini: trace"),
        ("anetpy.cli shell reading --at loopback://den", "anet: "),
        ("anetpy.cli server --settings server.ini --at udp://127.0.0.1:0", ".txt: cannot be read"),
    ],
)
def test_a_file_name_that_the_locale_cannot_spell_is_one_line(run, line, place):
    status, (complaint,) = run(line, **ASCII)
    assert status == 1
    assert place in complaint
    assert "locale" in complaint


def test_a_program_whose_path_the_locale_cannot_spell_is_one_line(run, tmp_path):
    (tmp_path / "Zoë.py").touch()
    status, (complaint,) = run("gamenet game Zoë.py demo --names A B", **ASCII)
    assert status == 1
    assert "locale" in complaint
