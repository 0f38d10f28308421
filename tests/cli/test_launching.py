import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest

import anetpy
from anetpy import ALL, launch
from commands import PATIENCE, output

TYPES = """\
import msgspec
print("importing may print")
class Move(msgspec.Struct):
    x: int
MESSAGES = [Move]
"""

ECHO = """\
import sys
import anetpy
from anetpy import launch
from protocol import MESSAGES, Move

session = launch.resume(messages=MESSAGES)
for event in session.poll():
    match event:
        case anetpy.Message(sender, Move(x)):
            session.send(sender, Move(x + 1))
        case anetpy.BadMessage(sender):
            session.send(sender, b"bad")
session.me.vars["arguments"] = sys.argv[1:]
launch.hand_back(session)
"""


class Move(msgspec.Struct):
    x: int


def install(program=ECHO, keys="Messages=protocol:MESSAGES", run="game.py"):
    Path("game").mkdir(exist_ok=True)
    Path("game/protocol.py").write_text(TYPES)
    Path("game/game.py").write_text(program)
    Path("game/anet.inf").write_text(f"[ActiveNet]\nName=Echo\nRun={run}\nSessionType=e\n{keys}")
    return launch.Game.read("game")


def meanwhile(session, work, *arguments):
    """Poll a session while something else runs. Return its result, and the events."""
    events = []
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work, *arguments)
        while not working.done():
            events += session.poll(0.02)
    return working.result(), events


def test_typed_messages_cross_a_launcher_that_lacks_their_types():
    game = install(keys="Messages=protocol:MESSAGES\nCmdline=$(touch x) ; *")
    with anetpy.host("Den", game="e", player="Bo", at="loopback://", messages=[Move]) as bo:
        ada = game.join(bo.address, player="$(touch y)")
        meanwhile(bo, ada.wait_joined)
        bo.send(ALL, Move(1))
        outcome, events = meanwhile(bo, launch.run, game, ada, ["|"])
        assert (outcome.status, ada.is_open) == (0, False)

        bo.send(ALL, Move(5))
        bo.send(ALL, b"plain")
        heard = []
        while len(heard) < 2 or "arguments" not in bo.players[2].vars:
            events += bo.poll(0.01)
            heard += [e.data for e in outcome.session.poll() if isinstance(e, anetpy.Message)]
        assert isinstance(heard[0], launch.Undecoded)
        assert heard[1] == b"plain"
        assert list(bo.players[2].vars["arguments"]) == ["$(touch", "x)", ";", "*", "|"]
        assert not any(isinstance(event, anetpy.PlayerLeft) for event in events)
        events += meanwhile(bo, outcome.session.close)[1]
    assert [e.data for e in events if isinstance(e, anetpy.Message)] == [Move(2)]
    assert not list(Path("game").glob("freeze*"))


def test_a_malformed_message_that_waited_in_the_launcher_does_not_spoil_the_thaw():
    game = install(keys=f"Messages={launch.fingerprint([Move])}")
    with game.host("Den", player="Bo", at="loopback://") as bo:
        ada = game.join(bo.address, player="Ada")
        meanwhile(bo, ada.wait_joined)
        bo.send(ALL, launch.Undecoded(b"\x01junk"))
        outcome, events = meanwhile(bo, launch.run, game, ada)
        events += meanwhile(bo, outcome.session.close)[1]
    assert [e.data for e in events if isinstance(e, anetpy.Message)] == [b"bad"]


def test_the_fingerprint_command_prints_the_line(anet, monkeypatch):
    monkeypatch.chdir(install().folder)
    assert anet("fingerprint protocol:MESSAGES")[1] == f"Messages={launch.fingerprint([Move])}\n"
    assert "has no attribute 'WRONG'" in anet("fingerprint protocol:WRONG")[2]


def test_a_stale_fingerprint_is_explained_and_the_session_comes_back(capfd):
    game = install(keys="Messages=0123456789abcdef")
    outcome = launch.run(game, game.host("Den", player="Ada", at="loopback://"))
    assert f"anet.inf must have Messages={launch.fingerprint([Move])}" in capfd.readouterr().err
    with outcome.session as session:
        assert (outcome.status, session.me.name) == (1, "Ada")


def test_a_game_may_simply_thaw_freeze_dat_and_its_status_is_the_launchers(start):
    install("import anetpy\nprint(anetpy.thaw('freeze.dat').info.name)\nraise SystemExit(4)", "")
    process = start("launch game --host Den --at loopback://")
    assert (process.communicate(timeout=PATIENCE)[0], process.returncode) == ("Den\n", 4)


def test_two_launches_from_one_folder_keep_their_own_sessions(start):
    program = "from anetpy import launch\ns = launch.resume()\nprint(s.me.name, flush=True)\n"
    install(f"{program}input()\nassert launch.hand_back(s)", "")
    launchers = {name: start(f"launch game --player {name} --at loopback://") for name in "AB"}
    for name, process in launchers.items():
        assert process.stdout.readline() == f"{name}\n"
    for name, process in launchers.items():
        assert f"in a session of: {name}" in process.communicate("\n", timeout=PATIENCE)[1]


@pytest.mark.skipif(sys.platform == "win32", reason="starts a file without an extension")
def test_a_program_that_cannot_start_costs_no_session():
    game = install(keys="", run="broken")
    Path("game/broken").write_bytes(b"\0not a program")
    session = game.host("Den", player="Ada", at="loopback://")
    with pytest.raises(launch.LaunchError, match="not executable"):
        launch.run(game, session)
    os.chmod("game/broken", 0o755)
    with pytest.raises(launch.LaunchError, match="cannot start") as raised:
        launch.run(game, session)
    with raised.value.session as back:
        assert back.me.name == "Ada"


def test_an_earlier_freeze_file_is_not_overwritten():
    game = install(keys="")
    Path("game/freeze.dat").write_text("precious")
    with game.host("Den", at="loopback://") as session:
        with pytest.raises(launch.LaunchError, match="earlier session"):
            launch.run(game, session)
        assert session.is_open
    assert Path("game/freeze.dat").read_text() == "precious"


def test_without_a_launcher_there_is_nothing_to_resume_and_handing_back_closes():
    assert launch.resume() is None
    session = anetpy.host("Den", game="e", at="loopback://")
    assert not launch.hand_back(session)
    assert not session.is_open


@pytest.mark.skipif(sys.platform == "win32", reason="needs getppid to change when a parent dies")
def test_a_game_that_outlives_its_launcher_closes_its_session(start):
    program = (
        "import os, time\nfrom anetpy import launch\ns, parent = launch.resume(), os.getppid()"
    )
    waiting = "for _ in range(600):\n    time.sleep(0.1 * (os.getppid() == parent))"
    install(f"{program}\nprint(flush=True)\n{waiting}\nprint(launch.hand_back(s))", "")
    launcher = start("launch game --at loopback://")
    launcher.stdout.readline()
    launcher.kill()
    assert launcher.stdout.readline() == "False\n"


def test_the_shell_launches_a_game_and_carries_on(start):
    install()
    script = "pickapp game\nhost den\nnew ada\nlaunchapp\nassert theError == 0\npget ada arguments"
    assert "ada (1) arguments = " in output(start("shell --at loopback://"), script)
