"""anet.inf, and the list of games."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import anetpy
from anetpy import launch

CLEAN = """\
[Version Info]
Version=build 77
[Files]
tanks.py
[ActiveNet]
Name=Café Tanks
Run=bin\\tanks.py
Cmdline=-x;y "two words" C:\\maps it's
ShellOpts=/NewConsole
SessionType=666
Version=1.10
Platform=1
Language=4
"""


def install(folder="tanks", text=CLEAN):
    Path(folder, "bin").mkdir(parents=True, exist_ok=True)
    Path(folder, "bin", "tanks.py").touch()
    Path(folder, "ANET.INF").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("=", " =\t").replace("ActiveNet", "ACTIVENET").encode("cp1252"),
        CLEAN.replace("666", "666;type").replace("Language", "LANGUAGE") + "Name=Second\n",
    ],
)
def test_anet_inf_reads_the_same_however_it_was_saved(tmp_path, saved):
    game = launch.Game.read(install(text=saved))
    assert (game.name, game.session_type, game.version) == ("Café Tanks", "666", (1, 10))
    assert (game.platform, game.language, game.new_console) == (1, 4, True)
    program = str(tmp_path / "tanks" / "bin" / "tanks.py")
    assert game.command() == [sys.executable, program, "-x;y", "two words", "C:\\maps", "it's"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[ActiveNet]", "[Net]", r"no \[ActiveNet\] section"),
        ("SessionType=666", "", "needs SessionType"),
        ("1.10", "1.256", "Version must be major.minor"),
        ('"two words"', '"two', "come in pairs"),
        ("Platform=1", "Messages=os.system('x')", "Messages must be"),
        ("Platform=1", "JoinData={", "JoinData must be JSON"),
        ("tanks.py", "gone.py", "does not exist"),
    ],
)
def test_a_bad_anet_inf_is_refused_by_name(old, new, cause):
    with pytest.raises(anetpy.AnetError, match=cause):
        launch.register(install(text=CLEAN.replace(old, new)))


@pytest.mark.parametrize("name", ["go.BAT", "go.cmd."])
def test_a_batch_file_is_refused(name):
    Path(install(text=CLEAN.replace("bin\\tanks.py", name)), name).touch()
    with pytest.raises(launch.LaunchError, match="need a shell"):
        launch.Game.read("tanks").command()


def test_games_are_registered_listed_and_forgotten(anet):
    def names():
        return [row["name"] for row in json.loads(anet("games --json")[1])]

    packaged = names()
    assert "T2net" in packaged
    for _ in range(2):
        assert anet("register", install())[0] == 0
    assert names() == ["Café Tanks", *packaged]
    assert launch.find("CAFÉ").session_type == "666"
    assert anet("unregister café")[0] == 1
    assert anet("unregister", "café tanks")[0] == 0
    assert names() == packaged
    assert "comes with a Python package" in anet("unregister t2net")[2]


def test_two_games_of_one_name_must_be_told_apart_by_path():
    first, second = launch.register(install("a")), launch.register(install("b"))
    with pytest.raises(launch.LaunchError, match="give its path"):
        launch.find("Café Tanks")
    assert (launch.find("a"), launch.find(second.path)) == (first, second)


def test_a_game_whose_files_are_gone_is_listed_with_its_problem(anet):
    launch.register(install())
    shutil.rmtree("tanks")
    assert "cannot be read" in anet("games")[1]
    assert anet("unregister tanks")[0] == 0
    assert all(listed.game for listed in launch.games())


@pytest.mark.skipif(sys.platform != "linux", reason="knows where Linux keeps the list")
@pytest.mark.parametrize(("stored", "cause"), [("{", "damaged"), ('{"version":2}', "newer")])
def test_a_list_that_cannot_be_read_is_never_overwritten(anet, stored, cause):
    Path("anetpy").mkdir()
    Path("anetpy/games.json").write_text(stored)
    assert cause in anet("register", install())[2]
    assert Path("anetpy/games.json").read_text() == stored
