"""Real `t2net` processes finish games over a noisy cable and through modems."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from wire_bench import Cable, ModemPair

PATIENCE = 240
QUICK_GAME = ["--kind", "full", "--seed", "1", "--algo-delay", "0"]


@pytest.fixture
def t2net(tmp_path):
    (tmp_path / "dp.ini").write_text("[Debug]\nlan=udp://127.0.0.1\n")
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CONFIG_HOME"], str(tmp_path))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "t2net", *arguments, "--headless", "--json"]
            command += ["--bot", "novice"]
            process = subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def agreed_ranking(*players):
    outputs = [player.communicate(timeout=PATIENCE) for player in players]
    assert [player.returncode for player in players] == [0] * len(players), outputs
    [result] = {printed for printed, _ in outputs}
    return json.loads(result)["games"][0]["ranking"]


@pytest.mark.parametrize("hardware", [Cable, ModemPair])
def test_two_players_finish_on_a_noisy_line_at_9600_baud(t2net, hardware):
    with hardware(9600, noise=0.001) as line:
        here, there = line.addresses
        players = t2net("host", "--at", here, *QUICK_GAME), t2net("join", there)
        assert len(agreed_ranking(*players)) == 2


def test_a_guest_on_a_cable_plays_with_one_on_udp(t2net):
    with Cable(57_600) as cable:
        here, there = cable.addresses
        host = t2net(
            "host", "--at", "udp://127.0.0.1:0", "--at", here, "--players", "3", *QUICK_GAME
        )
        on_lan = next(line for line in host.stderr if line.startswith("Hosting at")).split()[-1]
        assert on_lan.startswith("udp://")
        assert len(agreed_ranking(host, t2net("join", on_lan), t2net("join", there))) == 3
