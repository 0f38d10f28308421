"""The `t2net` command, in real processes."""

import json
import sys

import pytest

from commands import PATIENCE, Commands, address_of, failure, output


@pytest.fixture
def start(tmp_path):
    with Commands("t2net", tmp_path) as start:
        yield start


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


def test_a_mistyped_command_is_one_line_and_help_says_what_this_is(start):
    mistyped, help = start("host --players 9"), start("--help")
    (line,) = mistyped.communicate(timeout=PATIENCE)[1].splitlines()
    assert (mistyped.returncode, "--players" in line) == (2, True)
    assert "Falling blocks" in output(help)
