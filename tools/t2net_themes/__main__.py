"""Make the pictures, sounds and music of T2net's themes: `python -m tools.t2net_themes`."""

import pygame

from t2net.window.theme import BUILT_IN

from . import art, music, sounds

pygame.font.init()
for name, palette, voice, tunes in (
    ("midnight", art.MIDNIGHT, sounds.GLASS, music.MIDNIGHT),
    ("daybreak", art.DAYBREAK, sounds.WOOD, music.DAYBREAK),
):
    folder = BUILT_IN / name
    folder.mkdir(exist_ok=True)
    for key, picture in art.pictures(palette).items():
        pygame.image.save(picture, folder / f"{key}.png")
    for key, notes in sounds.SCORES.items():
        (folder / f"{key}.wav").write_bytes(sounds.wav(notes, voice))
    for number, tune in enumerate(tunes, 1):
        (folder / f"tune{number}.mid").write_bytes(music.midi(tune))
(BUILT_IN / "instruments.sf2").write_bytes(music.soundfont())
