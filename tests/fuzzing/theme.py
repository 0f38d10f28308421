"""Theme files: read, and then used to draw a field and to load sounds. The input is the file."""

import os
import wave
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pygame

from fuzzing import screen
from t2net.rules import Game, Rules, Special
from t2net.views import Badge, FieldView
from t2net.window import theme
from t2net.window.preferences import Audio, Look
from t2net.window.skin import Skin
from t2net.window.sound import Speaker

_DEPTH = 24
"""How far down the theme lies. No input has more `..` than this, so none leaves the folder."""
_SIZES = {"dot.png": (1, 1), "tall.bmp": (1, 40), "Wide.PNG": (90, 2), "art/a[1].png": (8, 8)}
_LOOKS = [{}, {"pieces": "one bitmap", "letters": "font"}]


@cache
def _scratch():
    """Return a temporary folder, and the place in it that has pictures, sounds and rubbish."""
    scratch = TemporaryDirectory()
    folder = Path(scratch.name, *"d" * _DEPTH)
    for name in "art", "more", "loop":
        (folder / name).mkdir(parents=True)
    for name, size in _SIZES.items():
        pygame.image.save(pygame.Surface(size), folder / name)
    with wave.open(str(folder / "beep.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(80))
    for name in "cut.png", "cut.wav":
        (folder / name).write_bytes((folder / "dot.png").read_bytes()[:30])
    (folder / "empty.mid").touch()
    return scratch, folder


@cache
def _small_default():
    """Return a default theme that is quick to load."""
    folder = _scratch()[1]
    return theme.Theme(
        bitmaps=dict.fromkeys(theme.BITMAPS, (folder / "dot.png",)),
        wells=((folder / "dot.png",),),
        sounds=dict.fromkeys(theme.SOUNDS, (folder / "beep.wav",)),
    )


def _view():
    game = Game.new(Rules(width=6, height=10), 1, {1: 2})
    game.boards[1].field = (*game.boards[1].field[1:], bytes([0, 1, 7, 8, *list(Special)[-2:]]))
    return FieldView.in_game(1, Badge("Ada", "", False), game, game.spawn(1)), game.rules


def run(data):
    if data.replace(b"\0", b"").count(b"..") > _DEPTH:
        return
    path = _scratch()[1] / "fuzz.t2t"
    path.write_bytes(data)
    view, rules = _view()
    with (
        screen.window() as surface,
        patch.object(theme, "default", _small_default),
        patch.object(theme, "installed", dict),
        patch.dict(os.environ, SDL_AUDIODRIVER="dummy"),
    ):
        skin = Skin(Look(theme=str(path), **_LOOKS[len(data) % 2]))
        skin.background(screen.SIZE)
        screen.draw(surface, skin, [view], rules)
        Speaker(skin.theme, Audio(music=False)).play("lines")


def seeds():
    shipped = [path.read_text() for path in sorted(theme.BUILT_IN.glob("*.t2t"))]
    odd = (
        "[Bitmaps]\nbackground=tall.bmp\nblocks = .\\WIDE.png ; strip\nblockletters='dot.png'\n"
        "game=*/../art/a[1].png\npieces=cut.png\nbitmap_nb=2\ngame1=*.???\nletters=../d/t*\n"
        "[Grid]\ngrid_width=1\ngrid_type=3\ngrid_red0=255\ngrid1=#00ff7f\n// é\n"
        "[TEXT]\nscore_blue:7\n[Sounds]\nlines=*.wav\nok=\nchat=cut.wav\nmidi=*.mid\n"
    )
    saved = [odd.replace("\n", "\r\n").encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")]
    return [*(text.encode() for text in [*shipped, odd]), *saved]
