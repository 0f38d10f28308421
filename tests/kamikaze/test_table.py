"""The dialogue between a host and its clients, on the simulator."""

import math
from random import Random

import pytest

from anetpy import HOST, Message, Reason, SessionLost, kit
from kamikaze import protocol as p
from kamikaze import wire
from kamikaze.bot import Bot
from kamikaze.client import glide
from kamikaze.protocol import Intent, Phase
from kamikaze.world import Action, Verb
from simulated import only, seen_by

UNKNOWN_OPCODE = (99).to_bytes(4)


def heard(session):
    return [wire.decode(event.data) for event in only(Message, session.poll())]


def names(game):
    return [seat.name for seat in game.client.world.seats]


def scene(world):
    return world.tiles, world.seats, world.items


def test_the_states_are_launched_map_waiting_and_playing(lay_table):
    table = lay_table(host=None, people=2)
    watcher = table.join("Eve", data=kit.OBSERVER).client
    assert watcher.state.phase is Phase.LAUNCHED
    ada = table.join("Ada")
    assert watcher.state.phase is Phase.MAP
    ada.client.choose(0, 0, Intent.PICK)
    table.run(20)
    assert watcher.state.phase is Phase.WAITING
    table.join("Ben")
    assert watcher.state.phase is Phase.PLAYING
    assert [seat.name for seat in watcher.world.seats] == ["Ada", "Ben"]


def test_the_handshake_is_table_players_items_and_ready(lay_table):
    table = lay_table(people=2)
    ben = table.connect("Ben")
    table.run(1)
    table.host.client.choose(0, 0, Intent.PICK)
    table.run(5)
    assert [type(each) for each in heard(ben)][-4:] == [p.Table, p.Players, p.Items, p.AskReady]
    assert table.host.client.state.phase is Phase.WAITING
    ben.send(HOST, wire.encode(p.Ready()))
    table.run(0.3)
    assert [each.phase for each in heard(ben)] == [Phase.PLAYING]


def test_a_player_who_is_never_ready_holds_nobody_up_for_long(lay_table):
    table = lay_table(people=2)
    table.connect("Ben")
    table.start()
    assert 10 < table.net.now < 14


def test_only_the_first_player_chooses_and_the_bots_are_capped(lay_table):
    table = lay_table(people=2, most_bots=1)
    ben = table.join("Ben")
    ben.client.choose(2, 1, Intent.PICK)
    table.host.client.choose(1, 5, Intent.LOOK)
    table.run(1)
    state = ben.client.state
    assert (state.phase, state.maps[state.map], state.bots) == (Phase.MAP, "courtyard", 1)
    table.start(map=1, bots=5)
    assert names(ben) == ["Ada", "Ben", "Bot 3"]


@pytest.mark.parametrize("host", [None, "Ada"])
def test_the_choice_passes_to_the_next_player(lay_table, host):
    table = lay_table(host=host, people=2, most_bots=1)
    ada = table.host if host else table.join("Ada")
    ben, cal = table.join("Ben"), table.join("Cal")
    assert [game.client.is_choosing for game in (ada, ben, cal)] == [True, False, False]
    table.leave(ada)
    assert [game.client.is_choosing for game in (ben, cal)] == [True, False]
    table.start(ben, bots=5)
    assert names(cal) == ["Ben", "Cal", "Bot 3"]


@pytest.mark.parametrize(("most_bots", "seated"), [(1, ["Ada", "Cal", "Bot 3"]), (0, [])])
def test_one_who_leaves_before_the_start_is_replaced_if_a_bot_may(lay_table, most_bots, seated):
    table = lay_table(people=3, most_bots=most_bots)
    ben = table.join("Ben")
    table.host.client.choose(0, 0, Intent.PICK)
    table.leave(ben)
    assert names(table.join("Cal")) == seated


def test_the_chooser_can_stop_waiting(lay_table):
    table = lay_table(people=3, most_bots=7)
    table.host.client.choose(0, 0, Intent.HURRY)
    table.run(1)
    assert names(table.host) == ["Ada", "Bot 2", "Bot 3"]


def test_players_come_and_go_during_a_game(lay_table):
    table = lay_table(most_bots=1)
    table.start(map=1, bots=1)
    table.run(4)
    ben, cal = table.join("Ben"), table.join("Cal")
    assert names(table.host) == ["Ada", "Ben"]
    assert (ben.client.can_act, cal.client.can_act) == (True, False)
    table.run(4)
    assert scene(cal.client.world) == scene(ben.client.world) == scene(table.host.client.world)
    left_at = ben.client.place(1)
    table.leave(ben)
    table.until(lambda: cal.client.place(1) != left_at)
    assert names(cal) == ["Ada", "Bot 2"]


def test_a_ninth_player_is_refused(lay_table):
    table = lay_table()
    endings = [table.join(f"Guest {number}").ending for number in range(8)]
    assert endings == [None] * 7 + ["not admitted: every seat is taken"]


def test_a_move_shows_at_once_and_reaches_everyone(lay_table):
    table = lay_table(people=2)
    ben = table.join("Ben")
    table.start()
    assert ben.client.move((4, 0))
    assert (ben.client.place(1), table.host.client.place(1)) == ((4, 0), (3, 0))
    assert not ben.client.move((5, 0))
    table.run(0.3)
    assert ben.client.world.seats[1].at == table.host.client.place(1) == (4, 0)


def test_a_move_that_loses_a_race_is_corrected_and_later_moves_count(lay_table):
    table = lay_table(people=2)
    ada, ben = table.host.client, table.join("Ben").client
    table.start()
    ada.move((1, 0))
    table.net.set(delay=0.3)
    table.run(1)
    assert ada.move((2, 0))
    assert ben.move((2, 0))
    table.run(0.2)
    assert ben.move((2, 1))
    assert ben.place(1) == (2, 1)
    table.run(0.2)
    assert ben.place(1) == (3, 0)
    assert ben.move((3, 1))
    for _ in range(20):
        table.run(0.05)
        assert ben.place(1) == (3, 1)
    assert ada.place(1) == (3, 1)


def test_a_corrected_figure_glides_back():
    shown, path = (4.0, 0.0), []
    for _ in range(30):
        path.append(math.dist(shown, shown := glide(shown, (1, 0), 1 / 60)))
    assert max(path) < 0.4
    assert shown == (1, 0)


def test_a_leap_is_answered_with_the_true_place(lay_table):
    table = lay_table(people=2)
    ben = table.join("Ben")
    table.start()
    table.games.remove(ben)
    ben.session.send(HOST, wire.encode(Action(Verb.PLAYER_MOVE, 1, (5, 0))))
    table.run(1)
    assert heard(ben.session) == [Action(Verb.PLAYER_MOVE, 1, (3, 0))]


def test_game_over_names_the_winner_and_another_game_follows(lay_table):
    table = lay_table(people=2)
    ben = table.join("Ben")
    table.start()
    ben.client.bomb()
    table.run(4)
    assert [game.client.outcome.summary()["winner"] for game in table.games] == ["Ada", "Ada"]
    table.start()
    assert ben.client.can_act


@pytest.mark.parametrize(
    "data",
    [
        UNKNOWN_OPCODE,
        b"",
        *map(wire.encode, [p.GameOver(1), Action(Verb.PLAYER_DAMAGE, 0, (0, 0))]),
    ],
)
def test_the_host_cuts_off_a_player_who_talks_nonsense_and_plays_on(lay_table, data):
    table = lay_table(people=2)
    ben = table.join("Ben")
    table.start()
    table.games.remove(ben)
    ben.session.send(HOST, data)
    table.run(1)
    assert [event.reason for event in only(SessionLost, ben.session.poll())] == [Reason.KICKED]
    assert names(table.host) == ["Ada", "Bot 2"]
    assert table.host.client.can_act


def test_an_unknown_opcode_stops_a_client_but_only_from_the_host(lay_table):
    table = lay_table(people=3)
    ben, cal = table.join("Ben"), table.join("Cal")
    cal.session.send(seen_by(cal.session, ben.session), UNKNOWN_OPCODE, channel=p.TO_CLIENT)
    table.run(1)
    assert ben.ending is None
    host = table.host.session
    host.send(seen_by(host, ben.session), UNKNOWN_OPCODE, channel=p.TO_CLIENT)
    table.run(1)
    assert (ben.ending, ben.session.is_open) == ("the host sent unknown opcode 99", False)


@pytest.mark.parametrize("mishap", ["none", "host leaves", "host crashes"])
def test_everyone_ends_with_the_same_world_at_twenty_percent_loss(lay_table, mishap):
    table = lay_table(loss=0.2, people=3, most_bots=2, seconds=45)
    guests = [table.join("Ben"), table.join("Cal")]
    for seed, game in enumerate(table.games):
        game.autopilot = Bot(Random(seed))
    table.start(map=1, bots=2)
    table.run(5)
    if mishap == "host leaves":
        table.leave(table.host)
    elif mishap == "host crashes":
        table.net.machine(table.games.pop(0).session).crash()
    table.until(lambda: all(game.client.outcome for game in table.games))
    outcomes = [game.client.outcome for game in table.games]
    assert all(scene(each.world) == scene(outcomes[0].world) for each in outcomes)
    assert {each.winner for each in outcomes} == {next(iter(outcomes[0].world.survivors), None)}
    assert any(game.session.is_host for game in guests) == (mishap != "none")


@pytest.mark.parametrize("seed", range(8))
def test_a_host_that_leaves_at_game_over_has_told_everyone(lay_table, seed):
    table = lay_table(seed=seed, people=3)
    guests = [table.join("Ben"), table.join("Cal")]
    table.start()
    for game in guests:
        game.client.bomb()
    table.run(2)
    table.net.set(loss=0.5)
    table.until(lambda: table.host.client.outcome)
    table.games.remove(table.host)
    table.host.close()
    table.run(10)
    assert [game.client.outcome.summary()["winner"] for game in guests] == ["Ada", "Ada"]


def test_a_leaving_host_waits_for_a_slow_line(lay_table):
    table = lay_table(people=2, seconds=6)
    ben = table.join("Ben")
    table.start(map=1)
    table.net.set(bandwidth=2400, queue=5)
    table.until(lambda: table.host.client.outcome)
    table.games.remove(table.host)
    ended = table.net.now
    table.host.close()
    assert table.net.now - ended > 15
    table.until(lambda: ben.client.outcome)
    assert ben.client.outcome.summary() == table.host.client.outcome.summary()
