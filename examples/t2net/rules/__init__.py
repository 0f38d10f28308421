"""The rules of T2net: pure, seeded, and ignorant of networks, clocks and screens.

A `Game` is a function of its seed and of the plays applied to it. So machines that apply the same
plays in the same order agree on everything, and a list of plays is a replay.
"""

from t2net.rules.field import EMPTY, RUBBLE, Field, Special, empty_field, stack_height
from t2net.rules.game import Board, Game
from t2net.rules.pieces import PIECES, Falling, Move, Piece, spawn
from t2net.rules.plays import (
    Attacked,
    Discard,
    Discarded,
    IllegalPlay,
    Knockout,
    Landed,
    LevelRose,
    LevelUp,
    Outcome,
    Place,
    Play,
    Resign,
    Use,
)
from t2net.rules.scores import points
from t2net.rules.settings import KINDS, MAX_LEVEL, MAX_PLAYERS, Rules, Settings, fall_interval

__all__ = [
    "EMPTY",
    "KINDS",
    "MAX_LEVEL",
    "MAX_PLAYERS",
    "PIECES",
    "RUBBLE",
    "Attacked",
    "Board",
    "Discard",
    "Discarded",
    "Falling",
    "Field",
    "Game",
    "IllegalPlay",
    "Knockout",
    "Landed",
    "LevelRose",
    "LevelUp",
    "Move",
    "Outcome",
    "Piece",
    "Place",
    "Play",
    "Resign",
    "Rules",
    "Settings",
    "Special",
    "Use",
    "empty_field",
    "fall_interval",
    "points",
    "spawn",
    "stack_height",
]
