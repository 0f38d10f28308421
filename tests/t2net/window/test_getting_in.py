import subprocess
import sys

import pytest
from pygame_gui.elements import UIButton

import anetpy
from anetpy.driver import Port
from t2net.rules import Settings
from t2net.views import Phase
from t2net.window import preferences
from t2net.window.home import Home


def names(person):
    return [view.name for view in getattr(person.screen, "views", ())]


def test_one_click_starts_a_game_against_a_bot(person):
    person.open().click("Play against a bot")
    person.until(lambda: person.table.phase is Phase.PLAYING)
    assert [(view.name, view.is_bot) for view in person.screen.views] == [
        ("Player", False),
        ("expert", True),
    ]
    person.click("Leave")
    person.fill("Your name", "Ada")
    person.click("Play alone")
    person.until(lambda: person.table.phase is Phase.PLAYING)
    assert names(person) == ["Ada"]


def test_a_game_on_the_network_is_listed_until_it_closes(person):
    other = person.open().host_elsewhere()
    person.until(lambda: person.screen.games.rows[0].title == "Hal's table")
    other.close()
    person.until(lambda: person.screen.games.rows[0].title == "Looking for games…")


def test_joining_from_the_list_asks_for_the_password_until_it_is_right(person):
    person.open().host_elsewhere(password="sesame", welcome="Mind the gap")
    person.until(lambda: person.screen.games.rows[0].buttons)
    person.click("Join")
    person.type("wrong")
    person.press("return")
    person.until(lambda: isinstance(person.screen, Home) and person.ui.dialogs)
    person.type("sesame")
    person.press("return")
    person.until(lambda: names(person) == ["Hal", "Player"])
    person.until(lambda: "Mind the gap" in person.text())
    assert "sesame" not in preferences.path().read_text()


def test_quick_connect_joins_the_last_address_after_a_restart(person):
    other = person.open().host_elsewhere()
    assert not person.button("Quick connect").is_enabled
    person.click("Join by address")
    person.type(other.session.address)
    person.press("tab")
    person.type("Ada")
    person.press("return")
    person.until(lambda: names(person) == ["Hal", "Ada"])
    person.close()
    person.open().until(lambda: len(other.fields()) == 1)
    person.click("Quick connect")
    person.until(lambda: names(person) == ["Hal", "Ada"])


def test_quick_connect_never_hosts_without_the_password(person):
    person.open().click("Host a game")
    person.fill("Password, if any", "sesame")
    person.click("Host")
    person.click("Leave")
    person.click("Quick connect")
    assert person.dialog.window.window_display_title == "This game has a password"


def test_a_refusal_is_explained_on_the_first_screen(person):
    person.open().host_elsewhere(settings=Settings(seats=1))
    person.until(lambda: person.screen.games.rows[0].buttons)
    person.click("Join")
    person.until(lambda: isinstance(person.screen, Home) and person.ui.dialogs)
    assert "seat" in person.text() or "Full" in person.text()
    person.until(lambda: person.screen.games.rows[0].buttons)
    assert [button.text for button in person.widgets(UIButton) if button.text.isalpha()] == ["OK"]


def test_a_bad_address_is_explained_and_need_not_be_retyped(person):
    person.open().click("Join by address")
    person.type("pigeon://loft")
    person.press("return")
    assert "pigeon" in person.text()
    person.press("return")
    assert person.dialog.entries[0].get_text() == "pigeon://loft"


def test_a_spectator_sees_a_game_that_is_under_way(person):
    other = person.open().host_elsewhere()
    person.until(lambda: person.screen.games.rows[0].buttons)
    other.start()
    person.until(lambda: other.phase is Phase.PLAYING)
    person.click("Watch")
    person.until(lambda: names(person) == ["Hal"] and person.screen.views[0].piece)
    person.press("space")
    person.wait(3, step=0.1)
    assert not any(map(any, other.fields()[0].field))
    assert not person.button("Stop").is_enabled


@pytest.mark.parametrize(
    ("line", "button", "address"),
    [
        ("serial", "Host", "serial://COM3?baud=57600"),
        ("modem", "Host", "modem://COM3?baud=57600"),
        ("modem", "Join", "modem://COM3?baud=57600&dial=555 0100"),
    ],
)
def test_the_line_dialog_makes_the_address(person, monkeypatch, line, button, address):
    asked = []

    def refuse(where, at=None, **_):
        asked.append(at or where)
        raise anetpy.DriverError("no such port")

    monkeypatch.setattr(
        anetpy,
        "list_ports",
        lambda _: [Port("serial://COM1", "Built in"), Port("serial://COM3", "USB")],
    )
    person.open().click("Serial or modem")
    monkeypatch.setattr(person.net, button.lower(), refuse)
    person.choose("Ports found", "COM3  USB")
    person.choose("Connected to a", line)
    person.fill("Number to dial", "555 0100")
    person.click(button)
    assert asked == [address]
    assert "no such port" in person.text()


def test_the_host_gives_control_kicks_and_hands_over(host):
    bob, eve = host.guest("Bob"), host.guest("Eve")
    host.click("Clients")
    assert [row.title for row in host.dialog.clients.rows] == ["Player", "Bob", "Eve"]
    assert " ms" in host.dialog.clients.rows[1].detail
    host.click("Give control")
    host.until(lambda: bob.has_control)
    host.click("Kick", nth=1)
    host.until(lambda: not eve.session.is_open)
    host.click("Make host")
    host.until(lambda: bob.session.is_host and not host.dialog.clients.rows[1].buttons)


def test_control_can_go_to_the_first_guest(person):
    person.open().click("Host a game")
    person.click("Give control of the game to the first guest")
    person.click("Host")
    bob = person.guest("Bob")
    person.until(lambda: bob.has_control)


def test_the_window_carries_on_when_the_host_crashes(person):
    other = person.open().host_elsewhere()
    person.until(lambda: person.screen.games.rows[0].buttons)
    person.click("Join")
    person.until(lambda: len(names(person)) == 2)
    person.others.remove(other)
    person.net.machine(other.session).crash()
    for _ in range(40):
        person.wait(step=0.5)
    assert names(person) == ["Player"]
    assert person.button("Start").is_enabled


def test_importing_the_package_does_not_load_pygame():
    check = "import sys, t2net.window.preferences; assert 'pygame' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
