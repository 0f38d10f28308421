"""Finding out whether a window can open, before anything that needs pygame is imported."""

import os
import sys
from importlib.util import find_spec

from anetpy_games.command import Problem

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


def require(advice: str = "With --headless, a bot plays without a window.") -> None:
    """End the command, with advice, if no window can open."""
    if trouble := problem():
        raise Problem(f"{trouble} {advice}")
