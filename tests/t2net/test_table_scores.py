"""What a table reports to its game server."""

import pytest

from t2net.table import GAME
from t2net.views import Phase
from t2net_club import Club, bot

PASSWORD = "correct horse"


@pytest.fixture
def club():
    return Club()


@pytest.fixture
def log_in(club):
    server = club.net.server()

    def log_in(name):
        connection = club.net.connect(server.address)
        connection.create_account(name, PASSWORD).result()
        connection.log_in(name, PASSWORD).result()
        return connection

    return log_in


def play(club, host, *losers):
    club.run(1)
    host.start()
    club.run_until(lambda: all(table.phase is Phase.PLAYING for table in club.notices))
    for seat in losers:
        seat.resign()
        club.run(0.3)
    club.run(2)


def leaders(connection):
    return [(line.name, line.points, line.games) for line in connection.leaderboard(GAME).result()]


def test_each_game_counts_once_though_the_host_changes(club, log_in):
    ada = log_in("Ada")
    host = club.host("Ada", server=ada)
    guest = club.join("Ben", server=log_in("Ben"))
    play(club, host, *guest.local_seats)
    host.transfer(host.clients()[1])
    play(club, guest, *guest.local_seats)
    assert leaders(ada) == [("Ada", 4, 2), ("Ben", 2, 2)]


def test_a_bot_beside_a_person_has_no_account_and_that_is_said(club, log_in):
    ada = log_in("Ada")
    host = club.host("Ada", bot(), server=ada)
    play(club, host, host.local_seats[1])
    assert "because novice is not logged in" in club.told(host)[-1]
    assert leaders(ada) == []
