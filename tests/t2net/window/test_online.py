"""The game server, from the first screen."""

import pytest

from t2net.table import GAME, Entrant, Table
from t2net.views import Phase

PASSWORD = "correct horse"


@pytest.fixture
def server(person):
    return person.net.server(name="Arcade")


def go_online(person, server):
    person.open()
    person.click("Game server")
    person.fill("Address", server.address)
    person.click("Connect")
    person.until(lambda: person.dialog.heading.rows[0].title == "Arcade")


def logged_in(person, server, name):
    connection = person.net.connect(server.address)
    connection.create_account(name, PASSWORD).result()
    connection.log_in(name, PASSWORD).result()
    return connection


def log_in(person, button, password=PASSWORD):
    person.click("Log in")
    person.fill("Account", "Ada")
    person.fill("Password", password)
    person.click(button)
    person.wait(10, step=0.1)


def test_a_listed_game_is_joined(person, server):
    person.host_elsewhere(server=server.address)
    go_online(person, server)
    person.until(lambda: person.dialog.games.rows[0].title == "Hal's table")
    person.click("Join")
    person.until(lambda: len(person.screen.views) == 2)


def test_a_code_is_taken_as_people_type_it(person, server):
    table = person.host_elsewhere(server=server.address)
    go_online(person, server)
    code = table.session.code.lower()
    person.click("Join by code")
    person.fill("Code", f" {code[:3]}-{code[3:]} ")
    person.click("Join")
    person.until(lambda: len(person.screen.views) == 2)


def test_a_wrong_password_leaves_the_dialog_open(person, server):
    logged_in(person, server, "Ada")
    go_online(person, server)
    log_in(person, "Log in", "not the password")
    assert person.app.shell.server.account is None
    person.fill("Password", PASSWORD)
    person.press("return")
    person.until(lambda: len(person.ui.dialogs) == 1)
    person.wait()
    assert person.dialog.heading.rows[0].detail == "Logged in as Ada"
    assert person.app.shell.lineup.person_name(0) == "Ada"


def test_a_game_reaches_the_leaderboard_even_if_the_loser_walks_out(person, server):
    go_online(person, server)
    log_in(person, "Create account")
    person.click("Host a game")
    person.click("Host")
    person.until(lambda: person.table.session.code)
    ben = logged_in(person, server, "Ben")
    guest = Table.join(person.table.session.code, [Entrant("Ben")], server=ben, net=person.net)
    person.others.append(guest)
    person.until(lambda: len(person.screen.views) == 2)
    person.press("f2")
    person.until(lambda: guest.phase is Phase.PLAYING)
    guest.close(wait=False)
    person.until(lambda: "the scores are recorded" in person.text())
    assert [(line.name, line.points, line.wins) for line in ben.leaderboard(GAME).result()] == [
        ("Ada", 2, 1),
        ("Ben", 1, 0),
    ]

    person.app.shell.show(None)
    person.wait()
    person.click("Game server")
    person.click("Leaderboard")
    person.until(lambda: [row.title for row in person.dialog.lines.rows] == ["1. Ada", "2. Ben"])


def test_a_server_that_is_down_is_said_to_be(person, server):
    address = server.address
    server.crash()
    person.open()
    person.click("Game server")
    person.fill("Address", address)
    person.click("Connect")
    person.until(lambda: "no answer" in person.dialog.heading.rows[0].detail)
    person.click("Disconnect")
    person.until(lambda: person.dialog.servers.rows[0].detail.startswith("no answer"))
