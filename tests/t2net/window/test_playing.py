import pygame
import pytest
from msgspec.structs import replace

from t2net.replay import replay_folder
from t2net.rules import KINDS, Attacked, Move, Settings, Special, empty_field
from t2net.views import FieldView, Phase
from t2net.window.controls import target_of
from t2net.window.preferences import HUMANS, Look, Panels, Preferences, Repeat

KNOB_BOT = """
from t2net.bots import Bot, Say

class Knob(Bot):
    word = "untouched"

    def configure(self):
        self.word = "turned"

    def act(self, view):
        return Say(self.word)
"""


def playing(person, **chosen):
    person.open(Preferences(game=Settings(seed=5), **chosen))
    person.click("Play with 2 here" if "lineup" in chosen else "Play alone")
    person.until(lambda: person.screen.views and person.screen.views[0].piece)
    return person.table.local_seats[0]


def started(host):
    host.press("f2")
    host.until(lambda: all(table.phase is Phase.PLAYING for table in [host.table, *host.others]))


def test_a_key_press_shows_in_the_next_frame(person):
    seat = playing(person)
    x, y = min(seat.piece.cells())
    beside = person.screen.stage.cards[1].square(x - 1, y)
    before = person.pixels(beside)
    person.hold("left")
    person.wait(frames=1)
    assert min(seat.piece.cells()) == (x - 1, y)
    assert person.pixels(beside) != before


@pytest.mark.parametrize(("interval", "moves"), [(50, 3), (200, 2), (0, None)])
def test_a_held_key_repeats_as_set(person, interval, moves):
    seat = playing(person, repeat=Repeat(delay_ms=100, interval_ms=interval))
    start = min(seat.piece.cells())[0]
    person.hold("left")
    person.wait(9, step=0.01)
    assert min(seat.piece.cells())[0] == start - 1
    person.wait(8, step=0.01)
    person.release("left")
    person.wait(3, step=0.1)
    assert min(seat.piece.cells())[0] == (start - moves if moves else 0)


def test_holding_down_does_not_lock_the_piece(person):
    seat = playing(person, repeat=Repeat(down_ms=0))
    person.hold("down")
    person.wait(4, step=0.1)
    assert seat.piece == person.screen.views[0].ghost
    assert not any(map(any, person.screen.views[0].field))


def test_keys_are_let_go_when_the_window_loses_focus(person):
    seat = playing(person)
    start = seat.piece.x
    person.hold("right")
    person.post(pygame.WINDOWFOCUSLOST)
    person.wait(5, step=0.1)
    assert seat.piece.x == start + 1


@pytest.mark.parametrize("ghost", [True, False])
def test_the_ghost_shows_where_the_piece_will_land(person, ghost):
    playing(person, look=Look(ghost=ghost, grid=False))
    card, (x, y) = person.screen.stage.cards[1], person.screen.views[0].ghost.cells()[0]
    assert (person.pixels(card.square(x, y)) != person.pixels(card.square(0, y))) == ghost


def test_two_people_have_their_own_keys(person):
    first = playing(person, lineup=list(HUMANS))
    second, middle = person.table.local_seats[1], first.piece.x
    person.press("left", "d", "d")
    assert (first.piece.x, second.piece.x) == (middle - 1, middle + 2)


def test_a_key_can_be_rebound_and_is_taken_from_its_old_use(person):
    person.open().click("Preferences")
    person.click("Keys 1")
    person.click("Left")
    person.press("d")
    person.click("OK")
    assert person.app.shell.preferences.keys[1]["right"] == ""
    person.click("Play alone")
    person.until(lambda: person.screen.views and person.screen.views[0].piece)
    start = person.screen.views[0].piece.x
    person.press("left", "d")
    assert person.screen.views[0].piece.x == start - 1


@pytest.mark.parametrize(
    ("command", "target"),
    [
        *[("oneself", 2), ("player 3", 3), ("opponent 1", 1), ("opponent 2", 5)],
        *[("opponent 3", None), ("friend 1", 4), ("friend 2", None), ("chat", None)],
    ],
)
def test_relative_keys_count_those_still_playing(command, target):
    me = FieldView(
        number=2,
        name="",
        team="",
        team_number=2,
        is_bot=False,
        field=empty_field(6, 10),
        playing=True,
    )
    views = [
        replace(me, number=1, team_number=1),
        me,
        replace(me, number=3, team_number=3, alive=False),
        replace(me, number=4),
        replace(me, number=5, team_number=1),
    ]
    assert target_of(command, me, views) == target


def test_target_keys_reach_the_seat(host, monkeypatch):
    host.guest("Bob"), host.guest("Eve")
    started(host)
    used = []
    monkeypatch.setattr(host.table.local_seats[0], "use", used.append)
    host.press("3", "x", "c", "0", "v")
    assert used == [3, 2, 3, 1]


def test_an_opponents_piece_moves_live(host):
    bob = host.guest("Bob")
    started(host)
    well = host.screen.stage.cards[2].well_in_window
    before, x = host.pixels(well), host.screen.views[1].piece.x
    bob.local_seats[0].move(Move.LEFT)
    host.until(lambda: host.screen.views[1].piece.x == x - 1)
    assert host.pixels(well) != before


def test_start_pause_and_stop(host):
    host.guest("Bob")
    for button, phase in [
        ("Start", Phase.PLAYING),
        ("Pause", Phase.PAUSED),
        ("Pause", Phase.PLAYING),
        ("Stop", Phase.LOBBY),
    ]:
        host.click(button)
        host.until(lambda phase=phase: host.others[0].phase is phase)


def test_a_lost_game_is_scored_sounded_saved_and_replayed(host, monkeypatch):
    host.guest("Bob")
    played = []
    monkeypatch.setattr(host.ui.speaker, "play", played.append)
    started(host)
    while host.screen.views[0].alive:
        host.press("space")
    host.until(lambda: host.table.phase is Phase.LOBBY and "Player is out" in host.text())
    assert list(dict.fromkeys(played)) == ["gamestart", "piecedown", "gameover"]
    assert [each.score for each in host.table.standings()] == [1, 2]
    final = [view.field for view in host.screen.views]
    host.click("Reset scores")
    assert [each.score for each in host.table.standings()] == [0, 0]

    host.click("Leave")
    host.click("Replays")
    host.click("Watch")
    host.press("space")
    assert not host.screen.playback.finished
    host.press("right")
    assert [view.field for view in host.screen.playback.fields()] == final
    assert len(list(replay_folder().iterdir())) == 1


def test_a_file_that_is_no_replay_is_explained(person, tmp_path):
    (tmp_path / "holiday.t2r").write_text("postcard")
    person.open().post(pygame.DROPFILE, file="holiday.t2r")
    person.wait()
    assert "holiday.t2r is not a T2net replay" in person.text()


def test_a_team_is_typed_into_the_teams_panel(host):
    bob = host.guest("Bob", team="Reds")
    host.click(*host.screen.panels.teams.entries.values())
    host.type("Reds")
    host.press("return")
    host.until(lambda: [each.team for each in bob.standings()] == ["Reds", "Reds"])
    assert host.app.shell.preferences.teams == ("Reds", "")


def test_players_are_added_and_removed_at_the_table(host):
    host.click("Players")
    host.fill("Second player's name", "Zoë")
    host.click("Add")
    host.click("Add", nth=1)
    host.click("Remove")
    host.click("Done")
    host.until(lambda: sorted(view.name for view in host.screen.views) == ["Zoë", "novice"])


def test_param_reaches_the_bot_that_then_plays(person):
    Preferences().bots.mkdir(parents=True)
    (Preferences().bots / "knob.py").write_text(KNOB_BOT)
    person.open().click("Players")
    person.until(lambda: len(person.dialog.available.rows) == 4, pause=0.1)
    person.click("Add", nth=-1)
    person.until(lambda: "Param" in person.dialog.chosen.rows[1].buttons, pause=0.1)
    person.click("Param")
    person.click("Done")
    person.press("f2")
    person.until(lambda: "knob: turned" in person.text())


def test_a_player_can_take_a_new_name_between_games(host):
    bob = host.guest("Bob")
    host.click("Players")
    host.fill("First player's name", "Ada")
    host.click("Done")
    host.until(lambda: sorted(view.name for view in bob.fields()) == ["Ada", "Bob"])


def test_teams_can_close_for_the_game(person):
    playing(person, panels=Panels(close_teams_in_game=True))
    assert person.screen.panels.shown == ["actions", "chat"]
    person.press("f4")
    person.until(lambda: "teams" in person.screen.panels.shown)


def test_a_dialog_pauses_a_game_that_nobody_else_is_in(person):
    playing(person)
    person.press("f1")
    person.until(lambda: person.table.phase is Phase.PAUSED)
    assert "Quake" in person.text()


def test_the_overlay_shows_ping_and_traffic(host):
    host.guest("Bob")
    started(host)
    host.press("f6")
    host.wait(12, step=0.1)
    lines = dict(host.screen.overlay.lines)
    assert lines["Bob"].endswith("ms, 0% lost")
    assert not lines["Up"].endswith(" 0 packets/s")


def test_an_attack_is_animated_and_leaves_no_trace(host):
    host.guest("Bob")
    before = host.pixels(host.screen.stage.area)
    host.screen.stage.animate(Attacked(1, (2,), Special.QUAKE))
    host.wait(step=0.1)
    assert host.pixels(host.screen.stage.area) != before
    host.wait(step=1)
    assert host.pixels(host.screen.stage.area) == before


def test_whoever_has_control_chooses_the_kind_of_game(host):
    bob = host.guest("Bob")
    host.click("Preferences")
    host.choose("Kind of game", "Full T2net")
    host.click("OK")
    host.until(lambda: bob.settings.rules == KINDS["full"])
