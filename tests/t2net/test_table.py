"""Tables on the simulator: seats, play, control, series, spectators and trouble."""

import pytest
from msgspec.structs import replace

import anetpy
from t2net import bots
from t2net.notices import Attacked, GameOver, GameStarted, Landed, Lost, Paused, Seated, SeriesOver
from t2net.rules import KINDS, Move, Settings, Special, stack_height
from t2net.table import Entrant
from t2net.views import Phase
from t2net_club import Club, agreed_summary, bot, game_with_a_host_crash


def field_of(table, number):
    return next(view for view in table.fields() if view.number == number)


def names(table):
    return [view.name for view in table.fields()]


def top_out(club, table, seat=0):
    seat = table.local_seats[seat]
    while seat.piece:
        seat.move(Move.DROP)
    club.run(0.5)


def test_everyone_sees_the_same_seats_and_equal_names_are_told_apart():
    club = Club()
    host = club.host("Ada", welcome="Mind the gap")
    guest = club.join("Ada", Entrant("Bo", team="red"))
    assert names(host) == names(guest) == ["Ada", "Ada 2", "Bo"]
    assert [view.is_local for view in guest.fields()] == [False, True, True]
    assert [client.names for client in host.clients()] == [("Ada",), ("Ada 2", "Bo")]
    assert club.notices[guest][0] == Seated()
    assert club.told(guest).count("Mind the gap") == 1


def test_seats_come_and_go_while_connected():
    club = Club()
    host, guest = club.gather("Ada", "Bo")
    first, second = guest.local_seats[0], guest.add_seat(bot())
    club.run(1)
    assert names(host) == ["Ada", "Bo", "novice"]
    for seat in (first, second):
        guest.remove_seat(seat)
    club.run(1)
    assert [client.is_spectator for client in host.clients()] == [False, True]
    guest.set_team(guest.add_seat(Entrant("Cy")), "red")
    club.run(1)
    assert [(row.number, row.name, row.team) for row in host.standings()][1:] == [(2, "Cy", "red")]


@pytest.mark.parametrize(
    ("settings", "entrants", "why"),
    [
        (Settings(seats=2), lambda: ["Bo", "Cy"], "the table is full"),
        (Settings(bots_allowed=False), lambda: [bot()], "does not allow bots"),
        (Settings(spectators_allowed=False), list, "does not allow spectators"),
    ],
)
def test_the_door_is_kept_by_the_first_host_and_the_next(settings, entrants, why):
    club = Club()
    host = club.host(settings=settings)
    heir = club.join("Ada")
    for _ in range(2):
        (lost,) = club.seen(club.join(*entrants()), Lost)
        assert lost.reason is anetpy.Reason.NOT_ADMITTED
        assert why in lost.detail
        host.close(wait=False)
        club.run_until(lambda: heir.session.is_host and not host.session.is_open)


def test_a_bot_cannot_be_brought_in_after_joining():
    club = Club()
    host, guest = club.gather("Ada", "Bo", bots_allowed=False)
    seat = guest.add_seat(bot())
    club.run(1)
    assert names(host) == ["Ada", "Bo"]
    assert seat.refusal == "this table does not allow bots"


def test_a_ninth_player_gets_no_seat():
    club = Club()
    host = club.host(*"ABCDEFGHI")
    club.run(0.2)
    assert names(host) == list("ABCDEFGH")
    assert "full" in host.local_seats[-1].refusal


def test_input_never_waits_for_the_network():
    club = Club()
    host, guest = club.play("Ada", "Bo")
    club.net.partition([host.session], [guest.session])
    seat, x = guest.local_seats[0], field_of(guest, 2).piece.x
    seat.move(Move.LEFT)
    assert field_of(guest, 2).piece.x == x - 1
    for _ in range(3):
        seat.move(Move.DROP)
    laid = field_of(guest, 2).field
    assert stack_height(laid) >= 3
    club.run(2)
    assert stack_height(field_of(host, 2).field) == 0
    club.net.heal()
    club.run(5)
    assert field_of(host, 2).field == field_of(guest, 2).field == laid
    assert [len(club.seen(table, Landed)) for table in (host, guest)] == [3, 3]


def test_opponents_see_a_piece_move():
    club = Club()
    tables = club.play("Ada", "Bo", "Cy", rules=KINDS["classic1"])
    for move in (Move.LEFT, Move.LEFT, Move.DOWN, Move.ROTATE_RIGHT):
        tables[1].local_seats[0].move(move)
    club.run(0.7)
    assert {field_of(table, 2).piece for table in tables} == {tables[1].local_seats[0].piece}
    assert field_of(tables[2], 2).piece.x == 3


def test_gravity_levels_and_pauses_follow_the_time_played():
    club = Club()
    host, guest = club.play("Ada", "Bo", level_seconds=5)
    y = field_of(guest, 2).piece.y
    club.run(3.5)
    host.pause()
    club.run(20)
    guest.local_seats[0].move(Move.DROP)
    assert (guest.phase, guest.level, field_of(guest, 2).piece.y) == (Phase.PAUSED, 1, y + 3)
    host.pause()
    club.run(2)
    assert (host.level, guest.level) == (2, 2)
    assert club.seen(guest, Paused) == [Paused(True), Paused(False)]


def test_the_next_piece_can_be_delayed():
    club = Club()
    (host,) = club.play("Ada", piece_delay_ms=500)
    host.local_seats[0].move(Move.DROP)
    club.run(0.4)
    assert field_of(host, 1).piece is None
    club.run(0.2)
    assert field_of(host, 1).piece is not None


def test_players_and_teams_score_by_their_places():
    club = Club()
    host = club.host(Entrant("Ada", "red"), Entrant("Bo", "red"))
    cy, di = club.join("Cy"), club.join("Di")
    host.start()
    club.run(0.5)
    for table in (host, di, cy):
        top_out(club, table)
    (over,) = club.seen(di, GameOver)
    assert (over.result.ranking, over.result.winners) == (("Bo", "Cy", "Di", "Ada"), (2, 1))
    scores = [(row.score, row.team_score, row.games) for row in di.standings()]
    assert scores == [(0, 3, 1), (3, 3, 1), (2, 2, 1), (1, 1, 1)]
    host.reset_scores()
    club.run(0.5)
    assert [row.score for row in di.standings()] == [0] * 4


def test_a_series_runs_by_itself_across_a_change_of_host():
    club = Club()
    host = club.host(settings=Settings(games=3, seed=2, algo_delay_ms=0, start_with=2))
    guests = [club.join(bot(), wait=False) for _ in range(2)]
    club.run_until(lambda: club.seen(host, GameOver))
    host.transfer(host.clients()[2])
    club.finish()
    assert guests[1].session.is_host or guests[0].session.is_host
    assert club.seen(guests[0], GameStarted) == [GameStarted(index, 3) for index in (1, 2, 3)]
    assert [over.last for over in club.seen(host, GameOver)] == [False, False, True]
    assert sum(agreed_summary(club)["scores"].values()) == 9


def test_a_series_ends_when_the_opponents_have_gone():
    club = Club()
    host, guest = club.play("Ada", "Bo", games=5)
    guest.close(wait=False)
    club.run_until(lambda: club.seen(host, SeriesOver))
    assert host.summary() == {
        "games": [{"ranking": ["Ada", "Bo"], "lines": {"Ada": 0, "Bo": 0}}],
        "scores": {"Ada": 2, "Bo": 1},
    }
    assert club.told(host)[-1] == "The series ends early: no opponent is left."


def test_at_full_speed_the_hosts_bot_does_not_outrun_a_guests():
    club = Club(frame=0.01, loss=0.2, delay=0.05)
    settings = Settings(rules=KINDS["classic1"], seed=1, algo_delay_ms=0, start_with=2)
    host = club.host(bot("expert"), settings=settings)
    club.join(bot("expert"), wait=False)
    club.finish()
    ours, theirs = club.seen(host, GameOver)[0].replay.end.boards.values()
    assert theirs.placed > 50
    assert abs(ours.placed - theirs.placed) <= 4


def test_stopping_scores_nothing():
    club = Club()
    host, guest = club.play("Ada", "Bo", games=2)
    host.stop()
    club.run(5)
    assert [(over.result, over.last) for over in club.seen(guest, GameOver)] == [(None, True)]
    assert (guest.phase, guest.summary()["scores"]) == (Phase.LOBBY, {})


def test_control_can_be_given_and_taken_back():
    club = Club()
    host, guest = club.gather("Ada", "Bo")
    guest.start()
    club.run(0.5)
    assert host.phase is Phase.LOBBY
    assert "Only the host" in club.told(guest)[-1]
    host.give_control(host.clients()[1])
    club.run(0.5)
    guest.configure(Settings(rules=KINDS["full"]))
    guest.start()
    club.run(0.5)
    assert (host.phase, len(field_of(host, 1).field)) == (Phase.PLAYING, 20)
    host.give_control(None)
    club.run(0.5)
    assert not guest.has_control


def test_impossible_settings_are_an_error_at_once():
    host = Club().host("Ada")
    with pytest.raises(ValueError, match="width"):
        host.configure(Settings(rules=replace(KINDS["full"], width=2)))


def test_a_kicked_player_loses_and_learns_why():
    club = Club()
    host, guest = club.play("Ada", "Bo")
    host.kick(host.clients()[1])
    club.run(1)
    assert club.seen(guest, Lost) == [Lost(anetpy.Reason.KICKED, "removed by the host")]
    assert club.seen(host, GameOver)[0].result.ranking == ("Ada", "Bo")


def test_latecomers_see_the_game_so_far_and_play_from_the_next():
    club = Club(loss=0.2)
    host = club.host(bot("expert"), settings=Settings(seed=3, algo_delay_ms=20, start_with=2))
    club.join(bot())
    club.run_until(lambda: field_of(host, 1).lines >= 2)
    host.pause()
    spectator, player = club.join(name="Eve"), club.join("Cy")
    club.run(3)
    assert [view.field for view in spectator.fields()] == [view.field for view in host.fields()]
    assert [view.playing for view in player.fields()] == [True, True, False]
    assert "Eve is watching." in club.told(host)
    host.pause()
    club.finish()
    assert agreed_summary(club)["games"][0]["ranking"] == ["expert", "novice"]


class Swapper(bots.Bot):
    """Plays like the expert, but throws all its specials away except swaps, which it plays."""

    def start(self):
        self.expert = bots.open_bot("expert")
        self.expert.start(self.setup)

    def act(self, view):
        if Special.SWAP in view.inventory:
            others = [number for number in view.alive if number != self.setup.player]
            return (
                bots.PlaySpecial(others[0]) if view.inventory[0] is Special.SWAP else bots.Discard()
            )
        return bots.Discard() if view.inventory else self.expert.step(lambda: view)


def test_machines_agree_on_every_field_after_swaps_that_cross(monkeypatch):
    monkeypatch.setattr("t2net.rules.specials.ODDS", {"S": 1})
    club = Club(loss=0.2, delay=0.1)
    rules = replace(Settings().rules, sudden_death=60)
    settings = Settings(rules=rules, seed=1, algo_delay_ms=0, start_with=3)
    host = club.host(settings=settings)
    for _ in range(3):
        club.join(Entrant("swapper", bot=bots.DirectRunner(Swapper())), wait=False)
    club.finish()
    assert sum(attack.special is Special.SWAP for attack in club.seen(host, Attacked)) > 10
    agreed_summary(club)


def test_a_bot_that_crashes_loses_its_game(tmp_path):
    (path := tmp_path / "broken.py").write_text(
        "from t2net.bots import Bot\nclass Broken(Bot):\n    def act(self, view): 1 / 0\n"
    )
    club = Club()
    with club.host(bot(str(path), "Broken"), "Ada", settings=Settings(start_with=2)) as host:
        club.finish()
        assert host.summary()["games"][0]["ranking"] == ["Ada", "Broken"]
        assert any("ZeroDivisionError" in line for line in club.told(host))


@pytest.mark.parametrize("seed", [0, 1, 3, 6])
def test_survivors_of_a_host_crash_agree_on_the_scores(seed):
    club = game_with_a_host_crash(seed)
    assert len(club.notices) == 1 + seed
    assert len(agreed_summary(club)["scores"]) == 2 + seed


def test_a_game_fits_a_9600_baud_line():
    club = Club(bandwidth=9600)
    host = club.host(bot("expert"), settings=Settings(seed=1, start_with=2))
    guest = club.join(bot("expert"))
    club.run(60)
    assert guest.phase is Phase.PLAYING
    assert field_of(host, 2).lines > 10
    assert club.net.machine(guest.session).sent_bytes < 0.6 * 1200 * club.net.now
    assert guest.session.host_player.rtt < 0.3
