"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import runpy
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from isolated import isolated, isolated_command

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


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, tmp_path):
    (tmp_path / "example.py").write_text(EXAMPLES[name], "utf-8")
    command = [sys.executable, "example.py"]
    if "Network(" not in EXAMPLES[name]:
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
