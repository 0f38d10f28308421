"""The games' screens on SDL's dummy drivers, so that what was read is also drawn."""

import os
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from unittest.mock import patch

import pygame

from anetpy_games.window import Window
from kamikaze.window import panels
from t2net.window import preferences, theme
from t2net.window.skin import Skin
from t2net.window.stage import Stage

SIZE = (320, 240)
_default_theme = cache(theme.default)


@contextmanager
def window():
    """Yield a window. Meanwhile there are no themes of the user's, and the default is read once."""
    if not pygame.display.get_surface():
        with patch.dict(os.environ, SDL_VIDEODRIVER="dummy", SDL_NO_SIGNAL_HANDLERS="1"):
            pygame.display.init()
            pygame.display.set_mode(SIZE)
    pygame.font.init()
    with (
        patch.object(preferences, "folder", lambda: Path(gettempdir(), "no such folder")),
        patch.object(theme, "default", _default_theme),
    ):
        yield pygame.Surface(SIZE)


@contextmanager
def kamikaze_window():
    with window(), patch("pygame.display.set_mode"):
        yield Window("Kamikaze", panels.SIZE)


@cache
def default_skin():
    return Skin(preferences.Look())


def draw(surface, skin, views, rules, notices=()):
    stage = Stage(skin, preferences.Tiling(), surface.get_rect(), surface)
    stage.show(views, rules, len(views))
    for notice in notices:
        stage.animate(notice)
    stage.effects.advance(0.1)
    stage.draw(surface, [1])
