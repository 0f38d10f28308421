import os
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from bot_scenes import RESULT, SETUP, drawn, scene, until
from t2net.bots import BotError, BotScan, Move, Say, Special, list_bots, open_bot
from t2net.bots.kit import kit_command
from t2net.bots.rate import rate

PRELUDE = """\
import os, pathlib, sys, time
from t2net.bots import *
def wait_for(name):
    while not pathlib.Path(__file__).with_name(name).exists(): time.sleep(0.005)
class Mine(Bot):
"""


@pytest.fixture
def write(tmp_path):
    def write(*lines, name="mine.py"):
        path = tmp_path / name
        path.write_text(PRELUDE + "".join(f"    {line}\n" for line in lines))
        return path

    return write


def test_the_sample_plays_and_its_param_button_lasts(tmp_path):
    kit_command(tmp_path)
    with open_bot("sample_python", tmp_path) as runner:
        assert (runner.info.name, runner.info.configurable) == ("Sample Python", True)
        assert rate(runner, lines=10, seed=1).survived
        assert runner.poll().text.startswith("Good game!")
        runner.configure()
        assert rate(runner, lines=1, seed=1).survived
        assert runner.poll() is None


def test_the_kit_keeps_a_sample_that_was_edited(tmp_path):
    (tmp_path / "sample_c.c").write_text("mine")
    kit_command(tmp_path)
    assert (tmp_path / "sample_c.c").read_text() == "mine"
    assert "T2NET_INTERFACE_VERSION" in (tmp_path / "T2net_it.h").read_text()


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("1 / 0", "mine.py raised ZeroDivisionError on line 6: division by zero"),
        ("os._exit(3)", "mine.py exited with status 3"),
        ("sys.exit(4)", "mine.py exited with status 4"),
        ("input()", "EOFError"),
        ("'left'", "mine.py returned 'left' from act(), which is not an action"),
        ("PlaySpecial(9)", "mine.py gave an answer that is not valid"),
    ],
)
def test_a_fault_costs_one_game(write, fault, error):
    path = write(f"def act(self, view): return {fault} if view.level == 1 else Move.DROP")
    with open_bot(path) as runner:
        runner.start(SETUP)
        assert runner.step(scene, wait=True) is None
        assert error in runner.error
        runner.end(RESULT)
        runner.start(SETUP)
        assert runner.step(lambda: scene(level=2), wait=True) is Move.DROP
        assert runner.error is None


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.skipif(sys.platform == "win32", reason="os.kill cannot probe a process on Windows")
def test_a_bot_that_hangs_is_ended(write):
    path = write("info = BotInfo(str(os.getpid()))", "def act(self, view): wait_for('never')")
    with open_bot(path, hang_seconds=1) as runner:
        runner.start(SETUP)
        until(lambda: runner.step(scene) or runner.error)
        assert runner.error == "mine.py did not answer within 1 seconds"
        until(lambda: not is_running(int(runner.info.name)))


def test_a_bot_that_hangs_does_not_outlive_a_game_that_crashes(write):
    path = write("def act(self, view): print('stuck'); wait_for('never')")
    game = f"""
import os, sys
from bot_scenes import SETUP, scene, until
from t2net.bots import open_bot
runner = open_bot({str(path)!r})
runner.start(SETUP)
runner.collect(wait=True)
runner.step(scene)
sys.stdin.read()
os._exit(1)
"""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", game], cwd=Path(__file__).parents[1], **pipes
    ) as p:
        assert p.stderr.readline().strip() == b"stuck"
        # The bot shares this pipe, which therefore closes only when both have ended.
        p.communicate(timeout=60)


def test_a_crash_after_one_game_does_not_cost_the_next(write):
    path = write("def act(self, view): return Move.DOWN", "def end(self, result): os._exit(1)")
    with open_bot(path) as runner:
        runner.start(SETUP)
        runner.end(RESULT)
        runner.start(SETUP)
        assert runner.step(scene, wait=True) is Move.DOWN
        assert runner.error is None


def test_a_slow_bot_blocks_nothing_and_is_told_what_it_missed(write, tmp_path):
    path = write("def act(self, v): wait_for('go'); return Say(f'{v.late} {v.missed}')")
    with open_bot(path, hang_seconds=60) as runner:
        runner.start(SETUP)
        runner.collect(wait=True)
        assert [runner.step(scene) for _ in range(4)] == [None] * 4
        (tmp_path / "go").touch()
        assert until(runner.poll) == Say("0 0")
        assert runner.step(lambda: scene(serial=3), wait=True) == Say("3 2")


def test_an_answer_from_the_last_game_is_not_played_in_this_one(write, tmp_path):
    path = write("def act(self, v): wait_for('go'); return Say(str(v.level))")
    with open_bot(path, hang_seconds=60) as runner:
        runner.start(SETUP)
        runner.collect(wait=True)
        runner.step(scene)
        runner.end(RESULT)
        runner.start(SETUP)
        (tmp_path / "go").touch()
        assert runner.step(lambda: scene(level=2), wait=True) == Say("2")


def test_a_bot_that_prints_hears_chat_and_sees_actions_once(write):
    path = write("def act(self, v): print('hm'); return Say(repr(v.messages + v.actions))")
    with open_bot(path) as runner:
        runner.start(SETUP)
        runner.heard(2, "hi")
        runner.saw(2, 0, 4)
        assert runner.step(scene, wait=True).text == (
            "(Heard(player=2, text='hi'), Seen(source=2, target=0, special=None, lines=4))"
        )
        assert runner.step(scene, wait=True).text == "()"


def test_a_bot_is_spared_specials_and_pentominoes_that_it_cannot_play(write):
    path = write(
        "info = BotInfo('Plain', specials=False, pentominoes=False)",
        "def act(self, v): return Say(f'{v.field[19][0]} {v.inventory}')",
    )
    view = scene(drawn("A........."), inventory=(Special.SWAP,))
    with open_bot(path) as runner:
        runner.start(SETUP)
        assert runner.step(lambda: view, wait=True) == Say("8 ()")
        runner.start(replace(SETUP, pentominoes=True))
        assert runner.step(scene, wait=True) is None
        assert runner.error == "mine.py cannot play with pentominoes"


def test_closing_lets_a_bot_finish_saving(write, tmp_path):
    path = write("def end(self, result): pathlib.Path(__file__).with_name('saved').touch()")
    with open_bot(path) as runner:
        runner.start(SETUP)
        runner.end(RESULT)
    until((tmp_path / "saved").exists)


def test_a_folder_of_broken_files_can_be_listed(write, tmp_path):
    write("import _helper", "info = BotInfo(_helper.NAME, author='Ada')", name="good.py")
    write("os._exit(9)", name="exits.py")
    write("def (", name="syntax.py")
    (tmp_path / "_helper.py").write_text("NAME = 'Good'")
    (tmp_path / "empty.py").touch()
    (tmp_path / "junk.SO").write_text("junk")
    (tmp_path / "notes.txt").touch()
    entries = {Path(entry.source).name: entry for entry in list_bots(tmp_path)}
    assert " ".join(entries) == "expert novice empty.py exits.py good.py junk.SO syntax.py"
    assert (entries["good.py"].info.name, entries["good.py"].info.author) == ("Good", "Ada")
    assert "must define one subclass" in entries["empty.py"].error
    assert "status 9" in entries["exits.py"].error
    assert "not a library" in entries["junk.SO"].error
    assert "SyntaxError" in entries["syntax.py"].error


def test_a_scan_goes_on_while_a_file_hangs(write, tmp_path):
    write("wait_for('never')")
    scan = BotScan(tmp_path, load_seconds=0.5)
    assert [entry.source for entry in scan.poll()] == ["expert", "novice"]
    until(lambda: scan.poll() and scan.done)
    assert "did not answer" in scan.poll()[-1].error


def test_a_missing_folder_has_the_built_in_bots(tmp_path):
    assert [entry.info.name for entry in list_bots(tmp_path / "none")] == ["expert", "novice"]


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("nobody", "choose expert, novice, twin.py, twin.so"),
        ("twin", "twin.py or twin.so"),
        ("mine.c", "compile mine.c first"),
        ("twin.py", "must define one subclass"),
    ],
)
def test_a_bot_that_cannot_be_opened_says_why(tmp_path, source, error):
    (tmp_path / "twin.py").touch()
    (tmp_path / "twin.so").touch()
    with pytest.raises(BotError, match=error):
        open_bot(source, tmp_path)
