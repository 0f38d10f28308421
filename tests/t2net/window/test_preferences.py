import json

import msgspec
import pytest

from t2net.rules import Settings
from t2net.window import preferences
from t2net.window.preferences import Preferences
from t2net.window.settings import PAGES, TABS


def write(data):
    preferences.folder().mkdir()
    preferences.path().write_bytes(data)


def test_changes_on_several_pages_are_kept_across_a_restart(person):
    person.open().click("Preferences")
    person.fill("Number of games", "12")
    person.click("Fields")
    person.choose("Theme", "Daybreak")
    person.click("Ghost piece")
    person.click("OK")
    person.close()
    saved = person.open().app.shell.preferences
    assert (saved.game.games, saved.look.theme, saved.look.ghost) == (12, "Daybreak", False)
    assert person.ui.skin.is_light
    assert json.loads(preferences.path().read_text())["version"] == 1


def test_visiting_every_page_changes_nothing(person):
    person.open().click("Preferences")
    for tab in TABS:
        person.click(tab)
    person.click("OK")
    assert preferences.read() == Preferences()


def test_cancel_forgets(person):
    person.open().click("Preferences")
    person.click("Special blocks")
    person.click("Sound")
    person.press("escape")
    assert person.app.shell.preferences == Preferences()


@pytest.mark.parametrize("typed", ["0", "1001", "many", "²"])
def test_a_bad_number_keeps_the_dialog_open(person, typed):
    person.open().click("Preferences")
    person.fill("Number of games", typed)
    person.click("OK")
    assert person.ui.dialogs
    assert person.app.shell.preferences.game.games == 1


def test_a_guest_cannot_change_the_game_and_keeps_their_own(person):
    other = person.open().host_elsewhere(settings=Settings(games=7))
    person.until(lambda: person.screen.games.rows[0].buttons)
    person.click("Join")
    person.until(lambda: person.table.seated)
    person.click("Preferences")
    assert not person.button("Special blocks").is_enabled
    person.click("OK")
    assert (other.settings.games, preferences.read().game.games) == (7, 1)


def test_every_setting_of_the_game_has_a_row():
    shown = {path for page in PAGES.values() for column in page for _, path in column}
    game = msgspec.to_builtins(Settings())
    wanted = {f"game.rules.{name}" for name in game.pop("rules")} | {
        f"game.{name}" for name in game
    }
    assert wanted <= shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_partial_file_from_any_editor_is_read(encoding):
    write('{\r\n"version": 1, "names": ["Zoë", ""], "audio": {"volume": "5"}}'.encode(encoding))
    saved = preferences.read()
    assert (saved.names[0], saved.audio.volume, saved.audio.music) == ("Zoë", 5, True)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"names": [', "truncated"),
        (b'{"audio": {"volume": 900}}', "audio.volume"),
        (b'{"version": 2, "names": 1}', "newer T2net"),
    ],
)
def test_an_unreadable_file_is_explained_and_kept(person, data, cause):
    write(data)
    assert cause in person.open().text()
    person.close()
    assert [file.read_bytes() for file in preferences.folder().glob("*.bak")] == [data]
    assert preferences.read() == Preferences()


def test_a_folder_that_cannot_be_written_is_explained(person):
    preferences.folder().write_text("in the way")
    person.open().click("Preferences")
    person.click("OK")
    assert "cannot be written" in person.text()
