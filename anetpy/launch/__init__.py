"""Starting a game that is already in a session, and being that game. See docs/launching.md.

A launcher hosts or joins, and calls `run`. The game calls `resume`, and at its end `hand_back`.
"""

from anetpy.launch.foreign import Undecoded, fingerprint
from anetpy.launch.game import Game, LaunchError
from anetpy.launch.handover import Outcome, hand_back, resume, run
from anetpy.launch.registry import Listing, find, games, register, unregister

__all__ = [
    "Game",
    "LaunchError",
    "Listing",
    "Outcome",
    "Undecoded",
    "find",
    "fingerprint",
    "games",
    "hand_back",
    "register",
    "resume",
    "run",
    "unregister",
]
