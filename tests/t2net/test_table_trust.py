"""A guest that sends what the game would not harms nobody but itself."""

import pytest

from anetpy import ALL, Delivery, Reason
from t2net.notices import Lost
from t2net.rules import LevelUp, Place, Resign, Rules, Settings, Special, Use
from t2net.table import messages as m
from t2net.views import Phase, Pose
from t2net_club import Club


def send(table, message, to=ALL, delivery=Delivery.LOCKSTEP):
    table.session.send(to, message, delivery=delivery)


def shown(table):
    return table.phase, table.settings, table.level, table.has_control, table.fields()


@pytest.mark.parametrize(
    "command",
    [
        m.Stop(),
        m.Pause(True),
        m.Configure(Settings(games=9)),
        m.GiveControl(2),
        m.Turn(1, LevelUp()),
        m.Turn(1, Use(Special.ADD_LINE, 1)),
        m.Turn(0, Resign()),
    ],
)
def test_a_command_without_the_right_to_it_does_nothing(command):
    club = Club()
    tables = club.play("Ada", "Bo")
    before = list(map(shown, tables))
    send(tables[1], command)
    club.run(0.3)
    assert list(map(shown, tables)) == before


def test_nobody_can_play_or_move_for_another():
    club = Club()
    host, bo = club.play("Ada", "Bo")
    spectator = club.join()
    x = host.fields()[1].piece.x
    send(spectator, m.Turn(1, Resign()))
    send(spectator, m.Hover({2: Pose(0, x - 2, 5, 0)}), delivery=Delivery.LATEST)
    club.run(0.3)
    assert host.fields()[1].piece == bo.local_seats[0].piece
    assert host.phase is Phase.PLAYING


@pytest.mark.parametrize(
    ("message", "delivery"),
    [
        (b"\xff", Delivery.LOCKSTEP),
        (m.Turn(1, Place(30, 0, 0)), Delivery.LOCKSTEP),
        (m.Turn(1, Place(3, 10**9, 0)), Delivery.LOCKSTEP),
        (m.Turn(1, "drop"), Delivery.LOCKSTEP),
        (m.Configure(Settings(rules=Rules(width=10**6))), Delivery.LOCKSTEP),
        (m.Say("x" * 501), Delivery.RELIABLE),
        (m.Turn(1, Resign()), Delivery.RELIABLE),
    ],
)
def test_a_malformed_message_drops_its_sender_and_the_game_goes_on(message, delivery):
    club = Club()
    host, bo, cy = club.play("Ada", "Bo", "Cy")
    send(bo, message, delivery=delivery)
    send(bo, message, delivery=delivery)
    club.run(1)
    assert [lost.reason for lost in club.seen(bo, Lost)] == [Reason.KICKED]
    for table in (host, cy):
        assert table.phase is Phase.PLAYING
        assert [view.alive for view in table.fields()] == [True, False, True]


def test_a_command_sent_to_one_machine_cannot_split_the_table():
    club = Club()
    host, bo, cy = club.play("Ada", "Bo", "Cy")
    send(bo, m.Turn(1, Resign()), to=bo.session.players[cy.session.me.id])
    club.run(0.5)
    assert [view.alive for view in cy.fields()] == [view.alive for view in host.fields()]
