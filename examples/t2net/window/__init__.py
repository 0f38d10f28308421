"""T2net's window. Importing this package does not load pygame; calling its functions does."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from t2net.table import Table

# pygame greets on standard output, where results are printed.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
UNSEEN_DRIVERS = ("offscreen", "dummy", "evdev")
"""What SDL settles for when there is no display."""


def problem() -> str | None:
    """Say why no window can open, or return None if one can."""
    if not (find_spec("pygame") and find_spec("pygame_gui")):
        return "The window needs pygame-ce and pygame_gui: install anetpy[games]."
    # Left to look for itself, SDL would let libwayland complain on standard error.
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):
        return "There is no display."
    import pygame

    try:
        pygame.display.init()
    except pygame.error as error:
        return f"There is no display ({error})."
    driver = pygame.display.get_driver()
    if driver in UNSEEN_DRIVERS and driver != os.environ.get("SDL_VIDEODRIVER"):
        return "There is no display."
    return None


def run(table: Table | None = None, *, replay: Path | None = None) -> None:
    """Open the window at a table, a replay or the first screen, and return when it is closed."""
    from t2net.window.app import App

    with App(table=table, replay=replay) as app:
        app.run()
