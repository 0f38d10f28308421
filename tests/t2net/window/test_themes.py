import shutil

import pygame
import pytest

from t2net.rules import Special
from t2net.views import Phase
from t2net.window import theme
from t2net.window.preferences import Audio, Look, Preferences
from t2net.window.skin import Skin
from t2net.window.sound import Speaker

CLASSIC = """\
; Thème d'été
[BITMAPS]
Background = ART\\Back.BMP
score = art\\plain.bmp
invent = art/plain.bmp
game = art\\plain.bmp
bitmap_nb = 2
game0 = art\\team0.bmp
game1 = .\\art\\TEAM1.bmp
pieces = art\\plain.bmp
blocks = art\\blocks.bmp
blockletters = art\\letters9.bmp
letters = art\\plain.bmp
[Grid]
grid_width = 1
grid_type = 1
grid_red0   = 0
grid_green0 = 0
grid_blue0  = 255
grid_red1   = 9
grid_green1 = 8
grid_blue1  = 7
[Text]
score_red = 1
score_green = 2
score_blue = 3
[Sounds]
ok = Sound\\DING.wav
cancel =
midi = sound\\*.MID
"""


def strip(path, reds):
    picture = pygame.Surface((32 * len(reds), 32), depth=24)
    for index, red in enumerate(reds):
        picture.fill((red, 0, 0), (32 * index, 0, 32, 32))
    pygame.image.save(picture, path)


@pytest.fixture
def classic(tmp_path):
    """A theme as someone on Windows would have made it."""
    art, sound, ours = tmp_path / "Art", tmp_path / "sound", theme.BUILT_IN / "midnight"
    art.mkdir(), sound.mkdir()
    pictures = {
        "back": [10],
        "plain": [20],
        "team0": [30],
        "team1": [40],
        "blocks": range(50, 100, 10),
        "letters9": range(100, 190, 10),
    }
    for name, reds in pictures.items():
        strip(art / f"{name}.bmp", reds)
    shutil.copy(ours / "ok.wav", sound / "ding.WAV")
    for name in ("a.mid", "b[1].Mid"):
        shutil.copy(ours / "tune1.mid", sound / name)
    (tmp_path / "classic.t2t").write_bytes(CLASSIC.replace("\n", "\r\n").encode("cp1252"))
    return tmp_path / "classic.t2t"


@pytest.fixture
def display():
    pygame.display.init()
    pygame.font.init()
    pygame.display.set_mode((10, 10))


def red(picture):
    return round(picture.get_at(picture.get_rect().center).r, -1)


@pytest.mark.parametrize("name", ["Midnight", "Daybreak"])
def test_the_shipped_themes_are_whole_and_their_music_plays(display, name):
    skin = Skin(Look(theme=name))
    speaker = Speaker(skin.theme, Audio())
    files = [
        file
        for group in (*skin.theme.bitmaps.values(), *skin.theme.sounds.values())
        for file in group
    ]
    assert {file.parent.name for file in files} == {name.lower()}
    speaker.music(True)
    assert skin.problems + speaker.problems == []
    assert pygame.mixer.music.get_busy()
    speaker.music(False)


def test_a_classic_theme_is_read(classic):
    read = theme.load(str(classic))
    assert read.problems == ()
    assert [file.name for file in read.sounds["midi"]] == ["a.mid", "b[1].Mid"]
    assert (read.sounds["ok"][0].name, read.sounds["cancel"]) == ("ding.WAV", ())
    assert read.sounds["chat"] == theme.default().sounds["chat"]
    assert (read.grid_colours, read.colours["score"]) == (((0, 0, 255), (9, 8, 7)), (1, 2, 3))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_theme_reads_the_same_however_it_was_typed(classic, encoding):
    clean = theme.load(str(classic))
    typed = CLASSIC.replace(" = ", "\t=\t").replace("\n", ";note\n\n") + "OK = again.wav"
    classic.write_text(typed, encoding)
    assert theme.load(str(classic)) == clean


def test_its_bitmaps_are_cut_up_and_used(classic, display):
    skin, size = Skin(Look(theme=str(classic), grid=False)), (32, 32)
    assert [red(skin.block(colour, size)) for colour in range(1, 8)] == [50, 60, 70, 80, 90, 50, 60]
    assert [red(skin.block(special, size)) for special in Special] == list(range(100, 190, 10))
    assert [red(skin.well(team, size, 8)) for team in (1, 2, 3)] == [30, 40, 30]
    assert red(Skin(Look(theme=str(classic), pieces="one bitmap")).block(4, size)) == 20


def test_its_grid_is_dashed(classic, display):
    well = Skin(Look(theme=str(classic))).well(1, (32, 32), 8)
    assert [well.get_at((8, y)).b == 255 for y in range(13)] == [True] * 8 + [False] * 4 + [True]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Back.BMP", "gone.bmp", "[Bitmaps] background: there is no file ART\\gone.bmp"),
        ("grid_width = 1", "grid_width = 5", "grid_width: 5 is not a whole number from 0 to 4"),
        ("score_red = 1", "score = red", "score: red is not a colour"),
        ("invent =", "inventory =", "inventory: there is no such setting"),
        ("[Grid]", "Grid", "line 14"),
        pytest.param(CLASSIC, "", "classic.t2t: is empty", id="empty"),
    ],
)
def test_a_mistake_is_named_and_the_rest_still_works(classic, old, new, message):
    classic.write_text(CLASSIC.replace(old, new), "utf-8")
    read = theme.load(str(classic))
    assert [message in problem for problem in read.problems] == [True]
    assert all(read.bitmaps.values())


def test_damaged_files_fall_back_with_a_message(person, classic):
    (classic.parent / "Art" / "blocks.bmp").write_text("not a picture")
    (classic.parent / "sound" / "ding.WAV").write_text("not a sound")
    person.open().post(pygame.DROPFILE, file=str(classic))
    person.wait()
    assert "blocks.bmp cannot be shown" in person.text()
    assert "ding.WAV cannot be played" in person.text()


def test_no_sound_device_is_fine(person, monkeypatch):
    pygame.mixer.quit()
    monkeypatch.setenv("SDL_AUDIODRIVER", "unplugged")
    person.open(Preferences()).click("Play alone")
    person.until(lambda: person.table.phase is Phase.PLAYING)
    person.press("space")
    assert not pygame.mixer.get_init()
    assert not person.ui.dialogs


@pytest.mark.parametrize("names", [("\xe9.wav", "e\u0301.wav"), ("e\u0301.wav", "\xc9.wav")])
def test_a_file_is_found_however_its_accents_are_stored(tmp_path, names):
    stored, written = names
    (tmp_path / stored).touch()
    assert theme.find_files(tmp_path, written) == (tmp_path / stored,)
