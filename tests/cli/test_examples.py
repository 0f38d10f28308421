"""The two programs that newcomers copy. They host on every interface, so each has a namespace."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

import msgspec
import pytest

import anetpy
from commands import PATIENCE, Commands
from isolated import isolated

EXAMPLES = Path(__file__).parents[2] / "examples"


def read_until(process, text):
    return next(line for line in process.stdout if text in line)


@pytest.mark.parametrize(("name", "limit"), [("chat.py", 60), ("move.py", 100)])
def test_an_example_stays_short(name, limit):
    assert len((EXAMPLES / name).read_text().splitlines()) < limit


@isolated
def test_a_chat_outlives_its_host():
    with Commands("", Path.cwd()) as start:
        command = [sys.executable, EXAMPLES / "chat.py"]
        ada = start("Ada", command=command)
        address = read_until(ada, "Others can join").split()[-1]
        bo, cy = (start(f"{name} {address}", command=command) for name in ("Bo", "Cy"))
        for _ in range(3):
            for process in (bo, cy):
                read_until(process, "is here")
        ada.send_signal(signal.SIGINT)
        assert ada.wait(PATIENCE) == 0
        print("héllo\x1b[2J", file=bo.stdin, flush=True)
        read_until(cy, "Ada has left")
        assert read_until(cy, "<Bo>") == "<Bo> héllo[2J\n"


class Position(msgspec.Struct, array_like=True):
    x: float
    y: float


@pytest.mark.skipif(not find_spec("pygame"), reason="needs pygame-ce")
@isolated
def test_the_moving_game_sends_positions_and_survives_odd_ones():
    os.environ["SDL_AUDIODRIVER"] = "dummy"
    with Commands("", Path.cwd()) as start:
        start.environment["SDL_VIDEODRIVER"] = "dummy"
        ada = start("Ada", command=[sys.executable, EXAMPLES / "move.py"])
        address = read_until(ada, "Others can join").split()[-1]
        with anetpy.join(address, game="move", player="B\0o", messages=[Position]) as bo:
            bo.wait_joined()
            bo.send(anetpy.ALL, Position(1e30, 5))
            bo.send(anetpy.ALL, Position(5, 5))
            places = []
            while len(places) < 20:
                events = bo.poll(PATIENCE)
                assert events
                places += [event.data for event in events if isinstance(event, anetpy.Message)]
        assert all(0 <= place.x <= 640 and 0 <= place.y <= 480 for place in places)
        assert ada.poll() is None
