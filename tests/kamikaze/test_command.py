"""The `kamikaze` command, in real processes."""

import json
import sys
from pathlib import Path

import pytest

import kamikaze
from commands import BAD_NETWORK, Commands, address_of, failure, output


@pytest.fixture
def start(tmp_path):
    with Commands("kamikaze", tmp_path) as start:
        yield start


def agreed_names(*processes):
    (printed,) = {output(process) for process in processes}
    result = json.loads(printed)
    alive = [player["name"] for player in result["players"] if player["lives"]]
    assert alive == list(filter(None, [result["winner"]]))
    return sorted(player["name"] for player in result["players"])


def test_three_processes_at_twenty_percent_loss_print_the_same_result(start, tmp_path):
    (tmp_path / "dp.ini").write_text(BAD_NETWORK)
    host = start("host --at udp://127.0.0.1:0 --players 3 --seconds 9 --name Ada --json")
    join = f"join {address_of(host)} --json --name"
    names = agreed_names(host, start(join, "Ben"), start(join, "Cal"))
    assert names == ["Ada", "Ben", "Bot 4", "Cal"]


def test_the_launcher_starts_it_and_its_seats_cap_the_bots(start):
    anet = [sys.executable, "-m", "anetpy.cli", "launch", Path(kamikaze.__file__).parent]
    hosting = "--at udp://127.0.0.1:0 --player Ada --max-players 3 -- --seconds 6 --json"
    host = start(hosting, command=anet)
    guest = start(f"--join {address_of(host)} --player Ben -- --json", command=anet)
    assert agreed_names(host, guest) == ["Ada", "Ben", "Bot 3"]


def test_a_seed_repeats_a_match(start):
    line = "match --bots 3 --map pit --json --seed"
    first, again, other = (start(line, seed) for seed in "112")
    result = output(first)
    assert result == output(again) != output(other)
    assert [player["name"] for player in json.loads(result)["players"]] == [
        "Bot 1",
        "Bot 2",
        "Bot 3",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "There is no display"),
        ("match --map nowhere", "nowhere: cannot be read"),
        ("match --map two.txt --bots 3", "only 2 starts"),
        ("launched --json", "anet launch kamikaze"),
    ],
)
def test_a_failure_is_one_line(start, tmp_path, line, cause):
    (tmp_path / "two.txt").write_text("1.2")
    assert cause in failure(start(line))
