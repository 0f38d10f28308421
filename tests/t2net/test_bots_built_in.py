import json

import pytest
import typer
from msgspec.structs import replace
from typer.testing import CliRunner

from bot_scenes import SETUP, drawn, scene
from t2net.bots import Bot, DirectRunner, Discard, Move, PlaySpecial, Special, open_bot
from t2net.bots.rate import rate, rate_command
from t2net.rules import KINDS, Rules

ALONE = replace(SETUP, teams=((1,),), specials=False)


def started(setup=SETUP):
    runner = open_bot("expert")
    runner.start(setup)
    return runner


def steer(runner, view):
    """Follow the bot's moves; return where the piece would land, and the action that ended them."""
    for _ in range(20):
        action = runner.step(lambda view=view: view)
        if action is Move.DROP or not isinstance(action, Move):
            return view.falling.dropped(view.field), action
        piece = view.falling.moved(action, view.field)
        view = replace(view, x=piece.x, rotation=piece.rotation)
    pytest.fail("the bot never dropped its piece")


def columns(piece):
    return {x for x, _ in piece.cells()}


@pytest.mark.parametrize(
    ("rules", "lines"),
    [
        (replace(KINDS["classic1"], start_level=20), 1000),
        (KINDS["classic2"], 300),
        (KINDS["full"], 40),
        (Rules(width=6, height=10), 20),
        (Rules(width=20, height=30, pentominoes=True), 60),
    ],
)
def test_expert_plays_every_kind_of_game(rules, lines):
    rating = rate(open_bot("expert"), lines=lines, seed=1, rules=rules)
    assert rating.survived
    assert lines <= rating.lines < lines + 5


def test_novice_clears_some_lines_and_loses_the_same_way_each_time():
    first, again = (rate(open_bot("novice"), lines=1000, seed=1) for _ in range(2))
    assert not first.survived
    assert 5 < first.lines < 1000
    assert first.pieces == again.pieces


def test_the_next_piece_changes_where_expert_puts_this_one():
    field = drawn("###....###", "###....###")
    places = {steer(started(ALONE), scene(field, "J", after))[0] for after in "IOTSZJL"}
    assert len(places) > 1


def test_expert_thinks_again_when_its_field_changes():
    runner = started(ALONE)
    assert runner.step(lambda: scene(drawn("....######"), "I")) is Move.LEFT
    assert columns(steer(runner, scene(drawn("######...."), "I"))[0]) == {6, 7, 8, 9}


def test_expert_gives_up_a_place_that_gravity_puts_out_of_reach():
    field = drawn(*[".#########"] * 12)
    assert columns(steer(started(ALONE), scene(field, "I", level=1))[0]) == {0}
    assert 0 not in columns(steer(started(ALONE), scene(field, "I", level=20))[0])


def test_expert_saves_up_rows_only_when_it_has_someone_to_attack():
    view = scene(drawn("########..", "########..", "#########."), "O", "O")
    assert 9 in columns(steer(started(ALONE), view)[0])
    assert 9 not in columns(steer(started(replace(SETUP, specials=False)), view)[0])


TALL = drawn(*["####.#####"] * 13)


@pytest.mark.parametrize(
    ("letters", "fields", "expected"),
    [
        ("A", {3: TALL, 4: drawn("#.........")}, PlaySpecial(4)),
        ("Q", {2: TALL}, PlaySpecial(2)),
        ("C", {3: TALL}, PlaySpecial(3)),
        ("N", {1: TALL}, PlaySpecial(1)),
        ("N", {}, Move.DROP),
        ("NAAAAA", {}, PlaySpecial(1)),
        ("S", {1: TALL, 2: TALL}, PlaySpecial(4)),
        ("S", {2: TALL, 4: TALL}, Move.DROP),
        ("S", {1: TALL, 2: TALL, 4: TALL}, Discard()),
        ("O", {2: TALL, 4: drawn("#O#.......")}, PlaySpecial(4)),
        ("O", {1: drawn("#O#.......")}, Discard()),
        ("B", {2: drawn("A........."), 4: drawn("NS........")}, PlaySpecial(4)),
    ],
)
def test_expert_aims_its_specials(letters, fields, expected):
    inventory = tuple(Special(ord(letter)) for letter in letters)
    view = scene(fields.get(1), others=fields, inventory=inventory)
    assert steer(started(), view)[1] == expected


def test_gravity_ends_the_rating_of_a_bot_that_does_nothing():
    class Idle(Bot):
        def act(self, view):
            return None

    rating = rate(DirectRunner(Idle()), lines=10, seed=1)
    assert (rating.lines, rating.survived) == (0, False)
    assert rating.level > 1


def run_rate(*arguments):
    app = typer.Typer()
    app.command()(rate_command)
    return CliRunner().invoke(app, arguments)


def test_rate_prints_lines_and_decision_time():
    result = run_rate("expert", "--lines", "50", "--seed", "3", "--json")
    rating = json.loads(result.stdout)
    assert result.exit_code == 0
    assert 50 <= rating["lines"] < 54
    assert rating["decision_ms_p99"] >= rating["decision_ms_median"] > 0


def test_rate_fails_for_a_bot_that_does(tmp_path):
    path = tmp_path / "lazy.py"
    path.write_text("from t2net.bots import Bot\nclass Lazy(Bot): pass")
    result = run_rate(str(path), "--json")
    assert result.exit_code == 1
    assert "needs an act method" in json.loads(result.stdout)["error"]
    assert run_rate("nobody").exit_code == 2
