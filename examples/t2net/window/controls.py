"""A person's keys: moves, key repeat, and choosing whom a special is played on.

A press acts at once. A held key repeats only while the piece can move, so holding "down" never
locks a piece, and so never runs on into the next one by accident.
"""

from collections.abc import Sequence

import pygame

from t2net.rules import MAX_PLAYERS, Move
from t2net.table import LocalSeat
from t2net.views import FieldView
from t2net.window.preferences import Bindings, Repeat

MOVES = {move.value: move for move in Move}
SIDEWAYS = (Move.LEFT, Move.RIGHT)
BASIC_COMMANDS = {
    "left": "Move left",
    "right": "Move right",
    "down": "Fall faster",
    "drop": "Drop",
    "rotate right": "Rotate right",
    "rotate left": "Rotate left",
    "chat": "Chat",
    "oneself": "Special on oneself",
    "discard": "Discard special",
}
ABSOLUTE_COMMANDS = [f"player {number}" for number in range(1, MAX_PLAYERS + 1)]
RELATIVE_COMMANDS = [
    *(f"opponent {place}" for place in range(1, MAX_PLAYERS)),
    *(f"friend {place}" for place in range(1, 4)),
]


def key_name(key: int) -> str:
    return pygame.key.name(key, use_compat=False)


def target_of(command: str, me: FieldView, views: Sequence[FieldView]) -> int | None:
    """Return whom a command aims at. Opponents and friends count only those still playing."""
    if command == "oneself":
        return me.number
    if command not in ABSOLUTE_COMMANDS + RELATIVE_COMMANDS:
        return None
    kind, place = command.split()
    if kind == "player":
        return int(place)
    candidates = [
        view.number
        for view in views
        if view.playing
        and view.alive
        and view.number != me.number
        and (view.team_number == me.team_number) == (kind == "friend")
    ]
    return dict(enumerate(candidates, 1)).get(int(place))


class Controls:
    def __init__(self, bindings: Bindings, repeat: Repeat) -> None:
        self._commands = {
            name.strip().casefold(): command for command, name in bindings.items() if name
        }
        self._repeat = repeat
        self._held: dict[Move, float] = {}
        """Milliseconds until each held key repeats, in the order pressed."""

    def command(self, key: int) -> str:
        return self._commands.get(key_name(key).casefold(), "")

    def press(self, key: int, seat: LocalSeat, views: Sequence[FieldView]) -> None:
        command = self.command(key)
        me = next((view for view in views if view.number == seat.number), None)
        if move := MOVES.get(command):
            seat.move(move)
            if move in SIDEWAYS:
                self._held[move] = self._repeat.delay_ms
            elif move is Move.DOWN:
                self._held[move] = min(self._repeat.delay_ms, 100)
        elif command == "discard":
            seat.discard()
        elif me and (target := target_of(command, me, views)):
            seat.use(target)

    def release(self, key: int | None) -> None:
        """Let go of a key, or of all of them."""
        if key is None:
            self._held.clear()
        elif move := MOVES.get(self.command(key)):
            self._held.pop(move, None)

    def repeat(self, seconds: float, seat: LocalSeat, views: Sequence[FieldView]) -> None:
        """Repeat the held keys. Of left and right, the one pressed last wins."""
        field = next((view.field for view in views if view.number == seat.number), None)
        active = [move for move in self._held if move in SIDEWAYS][-1:]
        active += [Move.DOWN] * (Move.DOWN in self._held)
        for move in active:
            interval = self._repeat.down_ms if move is Move.DOWN else self._repeat.interval_ms
            self._held[move] -= seconds * 1000
            while self._held[move] <= 0:
                before = seat.piece
                if field and before and before.moved(move, field) != before:
                    seat.move(move)
                if seat.piece == before:
                    self._held[move] = 0
                    break
                self._held[move] += interval
