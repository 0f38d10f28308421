"""Every example in the manual runs, and every link in it leads somewhere.

A `python` block is a whole program. A `py` block needs a setting, which a test here gives it.
"""

import os
import re
import runpy
import subprocess
import sys
import threading
import tomllib
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import pytest

import anetpy
from anetpy import kit, launch
from anetpy.sim import Network
from isolated import isolated, isolated_command
from wire_bench import Cable, ModemPair, needs_ptys

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, opening):
    pattern = rf"^```{re.escape(opening)}\n(.*?)^```$"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


EXAMPLES = {
    f"{page.stem}-{number}": program
    for page in PAGES
    for number, program in enumerate(blocks(page, "python"), 1)
}


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(program, id=name, marks=[needs_ptys] if "Cable" in program else [])
        for name, program in EXAMPLES.items()
    ],
)
def test_an_example_runs(program, tmp_path):
    (tmp_path / "example.py").write_text(program, "utf-8")
    command = [sys.executable, "example.py"]
    if "Network(" not in program:
        command = isolated_command(command)
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


def play(page, file, *players):
    """Run a page's program once for each list of arguments, and return what each printed."""
    (program,) = blocks(ROOT / page, f'python title="{file}"')
    Path(file).write_text(program, "utf-8")
    with ExitStack() as stack:
        processes = []
        for arguments in players:
            command = [sys.executable, file, *arguments]
            processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(processes[-1].kill)
        printed = [process.communicate(timeout=60)[0].splitlines() for process in processes]
    assert [process.returncode for process in processes] == [0] * len(players)
    return printed


@isolated
def test_the_readmes_program():
    ada, ben = play("README.md", "duel.py", ["Ada", "rock"], ["Ben", "paper", "localhost"])
    assert (ada, ben) == (["Ben played paper: you lose"], ["Ada played rock: you win"])


@isolated
def test_the_tutorials_game():
    ada, ben = play("docs/tutorial.md", "race.py", ["Ada"], ["Ben", "localhost"])
    assert ada[-1] == ben[-1]
    assert ada[-1].endswith(" wins")


FRAGMENTS = {page.stem: found for page in PAGES if (found := blocks(page, "py"))}


def test_no_fragment_lacks_a_test():
    tested = {"discovery": 1, "drivers": 2, "kit": 1, "launching": 1}
    tested |= {"serial": 2, "servers": 1, "testing": 1}
    assert {page: len(found) for page, found in FRAGMENTS.items()} == tested


def test_listing_sessions(capsys):
    net = Network()
    net.host("Tank Duel", game="tanks", player="Ada")
    exec(FRAGMENTS["discovery"][0], {"anetpy": net})
    assert capsys.readouterr().out.startswith("Tank Duel 1 16 ")


def test_listing_servers(capsys, tmp_path, monkeypatch):
    net = Network()
    monkeypatch.chdir(tmp_path)
    Path("bootserv.txt").write_text(net.server(name="Arcade").address)
    exec(FRAGMENTS["servers"][0], {"anetpy": net})
    assert capsys.readouterr().out.startswith("Arcade ")


def test_the_tickers_loop():
    session = Network().host("Tank Duel", game="tanks", player="Ada")

    def draw(world, _fraction):
        if world.step.call_count == 20:
            session.close()

    game = {"kit": kit, "session": session, "handle": Mock(), "world": Mock(), "draw": draw}
    exec(FRAGMENTS["kit"][0], game)
    assert session.clock == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("number", "hardware"), [(0, Cable), (1, ModemPair)])
def test_meeting_on_a_line(number, hardware):
    with hardware() as line:
        here, there = line.ports
        program = re.sub(r"/dev/tty\w+", here, FRAGMENTS["serial"][number]).replace("COM3", there)
        exec(program, made := {"anetpy": anetpy})
        with made["host"], made["guest"] as guest:
            guest.wait_joined()
            assert guest.host_player.name == "Ada"


@isolated
def test_the_launcher_gets_the_session_back_from_the_game():
    os.environ["XDG_DATA_HOME"] = os.getcwd()
    page = ROOT / "docs" / "launching.md"
    Path("tanks.py").write_text(blocks(page, "python")[0], "utf-8")
    Path("anet.inf").write_text(blocks(page, "ini")[0], "utf-8")
    launch.register(".")
    host = anetpy.host("Tank Duel", game="tanks", player="Ada")

    def serve():
        while host.is_open:
            host.poll(0.1)

    threading.Thread(target=serve, daemon=True).start()
    with host:
        exec(FRAGMENTS["launching"][0], launcher := {"address": host.address})
    assert launcher["outcome"].status == 0
    assert launcher["outcome"].session is not None


def install(folder, pyproject):
    """Leave the entry points of a pyproject.toml as pip would."""
    (metadata := folder / "my_package-1.dist-info").mkdir()
    ((group, entries),) = tomllib.loads(pyproject)["project"]["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines), "utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="the driver is for Linux")
def test_the_examples_for_pytest_pass(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doc")  # A Unix socket's path must be short.
    names = ["my_package.py", "test_driver.py", "test_game.py"]
    for name, program in zip(names, FRAGMENTS["drivers"] + FRAGMENTS["testing"], strict=True):
        (folder / name).write_text(program, "utf-8")
    install(folder, blocks(ROOT / "docs" / "drivers.md", "toml")[0])
    command = [sys.executable, "-m", "pytest", "-v", "--basetemp=t"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout
    assert re.search(r"TestUnixDriver.* PASSED(.|\n)*test_two_players_meet PASSED", done.stdout)


@pytest.mark.parametrize("page", ["tutorial", "configuration", "tracing"])
def test_a_dp_ini_takes_effect(page, tmp_path):
    (settings,) = blocks(ROOT / "docs" / f"{page}.md", "ini")
    (tmp_path / "dp.ini").write_text(settings, "utf-8")
    config = anetpy.Config.from_ini(tmp_path / "dp.ini")
    assert config.trace or config.conditions == anetpy.Conditions(loss=0.2, delay=0.05)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^):]+)\)", page.read_text("utf-8")):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in anchors, target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_is_that_of_the_source():
    tool = runpy.run_path(str(ROOT / "tools" / "reference.py"))
    assert tool["PAGE"].read_text("utf-8") == tool["page"](), "run tools/reference.py"
