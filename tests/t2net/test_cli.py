"""The `t2net` command, in real processes."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

COMMAND = [sys.executable, "-m", "t2net"]
PATIENCE = 240


@pytest.fixture
def start(tmp_path):
    """Start `t2net` in a folder of its own, with no display and no saved preferences."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "ANETPY_INI", "FORCE_COLOR")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    environment |= dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"], str(tmp_path))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with ExitStack() as stack:

        def start(line, *more, command=COMMAND):
            arguments = [*command, *line.split(), *more]
            process = subprocess.Popen(arguments, cwd=tmp_path, env=environment, **pipes)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def output(process):
    out, error = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, error
    return out


def failure(process):
    out, error = process.communicate(timeout=PATIENCE)
    assert (process.returncode, out) == (1, "")
    (line,) = error.splitlines()
    return line


def address_of(host):
    return next(line for line in host.stderr if line.startswith("Hosting at ")).split()[-1]


def test_three_processes_on_a_bad_network_print_the_same_result(start, tmp_path):
    (tmp_path / "dp.ini").write_text("[Debug]\npktloss=20\nbackbone_ms=50\nlan=udp://127.0.0.1\n")
    host = start("host --at udp://127.0.0.1:0 --players 3 --algo-delay 0 --headless --json")
    join = f"join {address_of(host)} --headless --bot novice --json"
    results = {output(process) for process in (host, start(join), start(join))}
    (result,) = map(json.loads, results)
    (game,) = result["games"]
    assert sorted(game["ranking"]) == sorted(game["lines"]) == ["expert", "novice", "novice 2"]
    assert [result["scores"][name] for name in game["ranking"]] == [3, 2, 1]


def test_a_wrong_password_is_one_line(start, tmp_path):
    (tmp_path / "dp.ini").write_text("[Debug]\nlan=udp://127.0.0.1\n")
    host = start("host --at udp://127.0.0.1:0 --password sesame --headless")
    guest = start(f"join {address_of(host)} --password barley --headless")
    assert failure(guest).startswith("t2net: wrong password")


def test_a_seeded_match_repeats_and_its_replays_agree(start, tmp_path):
    match = "match --bot novice --games 2 --json --seed"
    first, again, other = (
        start(match, "0", "--replays", "saved"),
        start(match, "0"),
        start(match, "1"),
    )
    result = output(first)
    assert result == output(again) != output(other)
    replayed = [
        json.loads(output(start("replay --json", path))) for path in (tmp_path / "saved").iterdir()
    ]
    games = json.loads(result)["games"]
    assert replayed in (games, games[::-1])


def test_with_no_display_it_says_so_and_shows_a_match(start):
    out, error = start("").communicate(timeout=PATIENCE)
    assert "There is no display" in error
    assert "1 expert" in out
    assert "wins." in out


def test_play_without_a_window_needs_no_pygame(start):
    program = "import sys; sys.modules['pygame'] = None; from t2net.cli import main; main()"
    without = [sys.executable, "-c", program]
    assert "novice 2" in output(start("match --bot novice", command=without))
    assert "anetpy[games]" in failure(start("join 127.0.0.1", command=without))


def test_a_name_is_never_markup_or_an_escape(start, tmp_path):
    (tmp_path / "rude.py").write_text(
        "from t2net.bots import *\n"
        "class Rude(Bot):\n"
        "    info = BotInfo('[/b]\\x1b[2J')\n"
        "    def act(self, view): return Move.DROP\n"
    )
    out = output(start("match --bot rude.py --bot novice"))
    assert "[/b] [2J" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("match --bot nobody", "nobody"),
        ("replay missing.t2r", "cannot read missing.t2r"),
        ("join pigeon://loft --headless", "pigeon"),
        ("host --at udp://127.0.0.1:0", "--headless"),
    ],
)
def test_errors_are_one_line(start, line, message):
    assert message in failure(start(line))
