"""A theme's sounds and music. With no sound device, everything here does nothing."""

import random
import sys
from pathlib import Path

import pygame

from t2net.window import theme
from t2net.window.preferences import Audio

INSTRUMENTS = theme.BUILT_IN / "instruments.sf2"
DIALOG_SOUNDS = ("ok", "cancel")
MUSIC_LEVEL = 0.6


class Speaker:
    def __init__(self, source: theme.Theme, audio: Audio) -> None:
        self.problems: list[str] = []
        self._audio = audio
        self._sounds: dict[str, list[pygame.mixer.Sound]] = {}
        self._tunes: list[Path] = []
        try:
            pygame.mixer.init()
        except pygame.error:
            return
        # Windows and macOS have a MIDI synthesiser; elsewhere SDL needs to be given instruments.
        if sys.platform not in ("win32", "darwin") and not pygame.mixer.get_soundfont():
            pygame.mixer.set_soundfont(str(INSTRUMENTS))
        pygame.mixer.music.stop()
        for name, files in source.sounds.items():
            if name != "midi":
                self._sounds[name] = [self._open(name, file) for file in files]
        self._tunes = list(source.sounds["midi"]) if audio.music else []

    def _open(self, name: str, file: Path) -> pygame.mixer.Sound:
        try:
            sound = pygame.mixer.Sound(file)
        except (pygame.error, OSError) as error:
            self.problems.append(f"{file.name} cannot be played: {error}")
            sound = pygame.mixer.Sound(theme.default().sounds[name][0])
        sound.set_volume(self._audio.volume / 100)
        return sound

    def play(self, name: str) -> None:
        wanted = self._audio.dialogs if name in DIALOG_SOUNDS else self._audio.game
        if wanted and (sounds := self._sounds.get(name)):
            random.choice(sounds).play()

    def music(self, playing: bool) -> None:
        """Call every frame: stops the music, or starts another tune when one has ended."""
        if not self._tunes or playing == pygame.mixer.music.get_busy():
            return
        if not playing:
            pygame.mixer.music.stop()
            return
        tune = random.choice(self._tunes)
        try:
            pygame.mixer.music.load(tune)
            pygame.mixer.music.set_volume(MUSIC_LEVEL * self._audio.volume / 100)
            pygame.mixer.music.play()
        except (pygame.error, OSError) as error:
            self._tunes.remove(tune)
            self.problems.append(f"{tune.name} cannot be played: {error}")
