"""The `strategia` command, in real processes."""

import json

import pytest

from commands import BAD_NETWORK, Commands, address_of, failure, output


@pytest.fixture
def start(tmp_path):
    with Commands("strategia", tmp_path) as start:
        yield start


def test_kernel_and_players_at_twenty_percent_loss_print_the_same_result(start, tmp_path):
    (tmp_path / "dp.ini").write_text(BAD_NETWORK)
    kernel = start("kernel --at udp://127.0.0.1:0 --turns 12 --turn-seconds 0.4 --json")
    play = f"play {address_of(kernel)} --with Ada --with Ben --with Cal --json --name"
    players = [start(play, name) for name in ("Ada", "Ben", "Cal")]
    (printed,) = {output(process) for process in (kernel, *players)}
    result = json.loads(printed)
    assert result["ending"] == "decided"
    assert sorted(each["name"] for each in result["standings"]) == ["Ada", "Ben", "Cal"]
    assert result["standings"][0]["score"] > 4


def test_a_person_plays_a_bot_while_a_debugger_watches(start):
    kernel = start("kernel --at udp://127.0.0.1:0 --turn-seconds 999 --debug")
    address = address_of(kernel)
    debugger = start(f"debug {address}")
    assert debugger.stderr.readline() == "Connected.\n"
    ada = start(f"play {address} --name Ada --with", "[red]Bo")
    assert debugger.stdout.readline() == 'Ada > kernel #1 Open others=["[red]Bo"]\n'
    bot = start(f"play {address} --with Ada --bot --name", "[red]Bo")
    screen = output(ada, "help\nmove a1 b1 2\nstatus\nresume\nend\n")
    for line in (
        "The game between Ada and [red]Bo begins.",
        "b1: your plain, with an army of 2.",
        " 1  C4   .2 ",
        "Refused: the game is not paused.",
        "The game ends by agreement.",
    ):
        assert line in screen
    assert screen.endswith(output(bot))
    assert screen.endswith(output(kernel))
    assert "Move start=[0,0] end=[1,0] soldiers=2" in output(debugger)


def test_the_operator_ends_a_kernel_and_a_refusal_is_one_line(start):
    kernel = start("kernel --at udp://127.0.0.1:0")
    address = address_of(kernel)
    assert "name from 1 to 3 others" in failure(start(f"play {address} --name Ada --with Ada"))
    assert "without --debug" in failure(start(f"debug {address}"))
    assert output(kernel, "pause\nquit\n").splitlines() == [
        "Refused: no game has begun.",
        "The kernel has stopped the game. Nobody wins.",
    ]


def test_with_no_command_one_plays_a_bot(start):
    assert "your plain, with an army of 6" in output(start(""), "move a1 a2\nquit\n")


def test_a_seed_repeats_a_match(start):
    first, again, other = (start("match --bots 3 --turns 15 --json --seed", s) for s in "112")
    result = output(first)
    assert result == output(again) != output(other)
    assert all(each["score"] > 10 for each in json.loads(result)["standings"])
