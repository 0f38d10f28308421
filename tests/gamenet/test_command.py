import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from commands import BAD_NETWORK, PATIENCE, Commands, address_of, failure, output
from gamenet.games.checkers import Checkers

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

FIRST_FREE_SQUARE = """
taken = set()
def move_game_piece(msg):
    taken.update(msg)
    taken.add(square := min(set(range(1, 10)) - taken))
    return [square]
"""
HANGS_WHILE_TOLD = f"""{FIRST_FREE_SQUARE}
import os, pathlib, time
if os.path.exists("hang"):
    pathlib.Path("pid.tmp").write_text(str(os.getpid()))
    os.rename("pid.tmp", "pid")
    time.sleep(600)
"""
QUICK = "--game tictactoe --clock 100"


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Commands("gamenet", tmp_path) as start:
        start.environment.pop("ANETPY_PASSWORD", None)
        yield start


def write(**files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text, "utf-8")


def result(process):
    return json.loads(output(process))


def compile_c(name):
    flags = ["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "-o", f"{name}.so", f"{name}.c"], check=True)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_the_end_of(pid):
    def has_ended():
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        return False

    wait_until(has_ended)


def hung_player():
    wait_until(Path("pid").exists)
    return int(Path("pid").read_text())


def start_agent(start, options):
    agent = start(f"agent {options}")
    return agent, address_of(agent)


@needs_cc
def test_the_samples_in_c_and_python_play_a_game(start):
    output(start("kit"))
    compile_c("sample")
    game = result(start("game sample.so sample.py --names C Python --clock 100 --seed 1 --json"))
    assert (game["first"], game["forfeit"], game["confirmations"]) == ("C", "", 2)
    board = Checkers()
    for move in game["history"]:
        board.play(bytes(move))
    assert board.outcome == game["outcome"]


@needs_cc
def test_a_c_player_gets_zeros_and_then_the_opponents_move_and_may_crash(start):
    write(
        spy_c="""
        #include <stdio.h>
        #include <stdlib.h>
        void move_game_piece(char *msg) {
            printf("heard %d %d %d %d\\n", msg[0], msg[1], msg[2], msg[55]);
            static int calls;
            if (++calls == 3) abort();
            msg[0] = 1, msg[1] = (char)(6 + calls), msg[2] = (char)(14 + calls);
        }""",
        step_py="steps = [[1, 113, 104], [0, 112, 103]]\nmove_game_piece = lambda _: steps.pop()",
    )
    compile_c("spy")
    out, error = start("game spy.so step.py --clock 100 --json").communicate(timeout=PATIENCE)
    assert error.splitlines()[:2] == ["heard 0 0 0 0", "heard 1 112 103 0"]
    game = json.loads(out)
    assert (game["outcome"], game["moves"]) == ("second", 4)
    assert game["forfeit"].startswith("crashed")


def test_a_faulty_program_loses_its_own_games_and_no_others(start):
    faults = {
        "def move_game_piece(msg): return [10]": "made an illegal move: that is no free square",
        "def move_game_piece(msg): return 'e4'": "returned 'e4', not a move of up to 56 bytes",
        "def move_game_piece(msg): 1 / 0": "raised ZeroDivisionError on line 1: division by zero",
        "import os; print('bye'); os._exit(3)": "exited with status 3",
        "": "does not define move_game_piece",
    }
    write(**{f"bad{n}_py": program for n, program in enumerate(faults)}, junk_so="junk")
    bad = [f"Bad,{n},bad{n}.py\n" for n in range(len(faults))]
    write(players="".join(["Good,good,demo\n", *bad, "Bad,junk,junk.so"]))
    league = result(start(f"tournament players {QUICK} --json"))
    assert league["table"][0] | {"name": "Good", "played": 12, "points": 36} == league["table"][0]
    against_good = [game["forfeit"] for game in league["games"] if game["first"] == "Good"]
    assert against_good[:-1] == list(faults.values())
    assert against_good[-1].startswith("is not a library")


@posix
def test_a_hang_loses_on_time_and_is_ended(start):
    write(slow_py=HANGS_WHILE_TOLD, hang="")
    game = result(start("game slow.py demo --game tictactoe --clock 2 --json"))
    assert (game["outcome"], game["forfeit"]) == ("second", "did not move within 2 seconds")
    wait_for_the_end_of(hung_player())


@posix
def test_a_killed_tournament_resumes_and_ends_as_an_unbroken_one_does(start):
    write(slow_py=HANGS_WHILE_TOLD, hang="", players="A,1,demo\nB,2,demo\nC,3,demo\nD,4,slow.py")
    command = f"tournament players {QUICK} --parallel 1 --json"
    referee = start(command, "--seed=5")
    player = hung_player()
    referee.kill()
    wait_for_the_end_of(player)
    Path("hang").unlink()
    before = Path("players.tournament").read_bytes()
    partial = result(start("results players --json"))
    assert (len(partial["games"]), partial["champion"]) == (2, None)
    assert "--restart" in failure(start(command, "--format=knockout"))

    resumed = result(start(command))
    assert Path("players.tournament").read_bytes().startswith(before)
    assert len(resumed["games"]) == 12
    assert result(start(command, "--seed=5", "--parallel=3")) == resumed
    assert result(start("results players.1.tournament --json")) == resumed


@posix
def test_no_player_loses_for_a_referee_that_was_suspended(start):
    write(slow_py=HANGS_WHILE_TOLD, hang="")
    referee = start("game slow.py demo --game tictactoe --clock 5 --json")
    hung_player()
    referee.send_signal(signal.SIGSTOP)
    Path("hang").unlink()
    time.sleep(5.5)
    referee.send_signal(signal.SIGCONT)
    assert result(referee)["forfeit"] == ""


def test_the_terminal_and_the_csv_show_names_as_text(start):
    write(players="[bold]Ann,1,demo\n=1+1,2,demo\nEve\x1b[2J,3,demo")
    shown = output(start(f"tournament players {QUICK} --format knockout --csv t --games-csv g"))
    assert shown.split()[:8] == ["#", "Name", "P", "W", "D", "L", "Pt", "Reached"]
    assert "[bold]Ann" in shown
    assert "\x1b" not in shown
    assert "is the champion" in shown
    table, games = (list(csv.DictReader(Path(n).read_text("utf-8-sig").split("\n"))) for n in "tg")
    assert "'=1+1" in [row["name"] for row in table]
    assert len(games) == 4


def test_a_name_that_the_output_cannot_carry_is_no_error(start):
    start.environment["PYTHONIOENCODING"] = "ascii"
    assert "X ?\n" in output(start(f"game {QUICK} --names 李 Ann"))


def test_players_can_be_spawned_as_on_windows_and_macos(start, tmp_path):
    write(
        sitecustomize_py="import multiprocessing as m\n"
        "m.get_context = lambda _=None, spawn=m.get_context('spawn'): spawn",
        first_py=f"import sys; assert '__mp_main__' in sys.modules['__main__'].__name__\n"
        f"{FIRST_FREE_SQUARE}",
    )
    start.environment["PYTHONPATH"] = str(tmp_path)
    game = result(start(f"game first.py demo {QUICK} --json"))
    assert (game["forfeit"], game["confirmations"]) == ("", 2)


def test_another_game_plugs_in(start):
    page = (Path(__file__).parents[2] / "docs" / "gamenet.md").read_text("utf-8")
    write(nim_py=page.split("```python\n")[-1].split("```")[0])
    game = result(start("game --game nim.py --clock 100 --json"))
    assert (sum(taken for (taken,) in game["history"]), game["confirmations"]) == (11, 2)


def test_a_referee_and_two_agents_agree_at_20_percent_loss(start):
    write(
        dp_ini=BAD_NETWORK.replace("backbone_ms=20", "backbone_ms=2"), players="A,1,demo\nB,2,demo"
    )
    addresses = [
        start_agent(start, f"players --at {scheme}://127.0.0.1:0 --password secret")[1]
        for scheme in ("udp", "tcp")
    ]
    write(serverrc="\n".join(addresses))
    lossy = result(start("tournament players --password secret --clock 100 --seed 3 --json"))
    assert [(game["forfeit"], game["confirmations"]) for game in lossy["games"]] == [("", 2)] * 2
    Path("dp.ini").unlink()
    Path("serverrc").unlink()
    assert result(start("tournament players --clock 100 --seed 3 --json")) == lossy


def test_an_agent_wants_its_password_and_starts_only_what_is_listed(start):
    Path("lab").mkdir()
    Path("lab/listed.py").write_text(FIRST_FREE_SQUARE)
    Path("lab/players").write_text("A,1,listed.py")
    agent, address = start_agent(start, "lab/players --at 127.0.0.1:0 --game tictactoe")
    password = agent.stderr.readline().split()[-1]
    write(serverrc=f"{address}\nlocal", other_py=FIRST_FREE_SQUARE)
    assert "give its --password" in failure(start("game"))
    assert "password" in failure(start("game --password guess"))
    assert "plays Noughts and crosses" in failure(start(f"game --password {password}"))
    options = f"{QUICK} --password {password} --json"
    assert "does not list other.py" in failure(start(f"game other.py listed.py {options}"))
    write(serverrc=address)
    assert result(start(f"game listed.py listed.py {options}"))["moves"] == 7


@posix
def test_an_agent_that_stops_interrupts_the_tournament_and_nobody_loses(start):
    write(slow_py=HANGS_WHILE_TOLD, hang="", players="A,1,slow.py\nB,2,slow.py")
    agent, address = start_agent(start, "players --at 127.0.0.1:0 --game tictactoe --password p")
    write(serverrc=address)
    referee = start(f"tournament players {QUICK} --password p --parallel 1 --json")
    player = hung_player()
    agent.send_signal(signal.SIGINT)
    assert "lost the agent" in failure(referee)
    wait_for_the_end_of(player)
    assert result(start("results players --json"))["games"] == []


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("game missing.py", "program is not there"),
        ("game --game chess", "no game 'chess'"),
        ("tournament players --csv players", "export to another file"),
        ("tournament players --record players", "not a tournament file"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_file(start, line, complaint):
    write(players="A,1,demo\nB,2,demo")
    assert complaint in failure(start(line))
    assert Path("players").read_text() == "A,1,demo\nB,2,demo"
