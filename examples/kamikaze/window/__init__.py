"""Kamikaze's window: it reads the keys, polls the game, and draws, once a frame."""

import time
from collections.abc import Callable, Iterable

import pygame

from anetpy_games.window import Window
from kamikaze.client import Outcome
from kamikaze.game import Game
from kamikaze.protocol import Intent, Phase
from kamikaze.window import panels
from kamikaze.window.arena import Arena
from kamikaze.world import DOWN, LEFT, RIGHT, UP, Cell, beside

STEERING = {
    **dict.fromkeys([pygame.K_UP, pygame.K_w], UP),
    **dict.fromkeys([pygame.K_DOWN, pygame.K_s], DOWN),
    **dict.fromkeys([pygame.K_LEFT, pygame.K_a], LEFT),
    **dict.fromkeys([pygame.K_RIGHT, pygame.K_d], RIGHT),
}
CONFIRM = (pygame.K_RETURN, pygame.K_KP_ENTER)
OUTCOME_SECONDS = 3.5
TAP_SECONDS = 0.2
"""How long a tap that came in the middle of a step is remembered."""


def run(game: Game, advance: Callable[[float], None] | None = None) -> None:
    """Play until the window is closed or the session ends. `advance` runs a simulated network."""
    with Window("Kamikaze", panels.SIZE) as window:
        screen, last = Screen(window, game, invites=advance is None), time.monotonic()
        for events in window.frames():
            seconds = time.monotonic() - last
            last += seconds
            if advance:
                advance(seconds)
            screen.frame(events, seconds)


class Screen:
    def __init__(self, window: Window, game: Game, *, invites: bool) -> None:
        self._window, self._game, self._client = window, game, game.client
        self._invites = invites
        self._arena = Arena(window, panels.ARENA, game.client.world)
        self._held: list[int] = []
        self._tap: tuple[Cell, float] | None = None
        self._outcome: Outcome | None = None
        self._outcome_until = 0.0

    def frame(self, events: Iterable[pygame.Event], seconds: float) -> None:
        for event in events:
            self._handle(event)
        self._steer()
        self._game.poll()
        if self._game.ending:
            self._window.is_open = False
        self._draw(seconds)

    @property
    def _shown_outcome(self) -> Outcome | None:
        client = self._client
        if client.outcome is not self._outcome:
            self._outcome, self._outcome_until = client.outcome, client.clock + OUTCOME_SECONDS
        is_fresh = client.clock < self._outcome_until and client.state.phase is not Phase.PLAYING
        return self._outcome if is_fresh else None

    def _handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYUP and event.key in self._held:
            self._held.remove(event.key)
        elif event.type == pygame.KEYDOWN:
            self._press(event.key)

    def _press(self, key: int) -> None:
        client = self._client
        if key in STEERING and key not in self._held:
            self._held.append(key)
            self._tap = STEERING[key], client.clock + TAP_SECONDS
        if key == pygame.K_ESCAPE:
            self._window.is_open = False
        elif key == pygame.K_SPACE:
            self._steer()  # A step that was pressed earlier in this frame comes first.
            client.bomb()
        elif client.state.phase is not Phase.PLAYING and not self._shown_outcome:
            self._choose(key)

    def _choose(self, key: int) -> None:
        client, state = self._client, self._client.state
        if key in CONFIRM:
            client.choose(
                state.map, state.bots, Intent.PICK if client.is_choosing else Intent.HURRY
            )
        elif key in STEERING:
            across, down = STEERING[key]
            client.choose(state.map + across, state.bots - down, Intent.LOOK)

    def _steer(self) -> None:
        """Of the keys that are down, the newest whose way is free counts: so corners are easy."""
        client, seat = self._client, self._client.seat
        wishes = [STEERING[key] for key in reversed(self._held)]
        if self._tap and client.clock < self._tap[1]:
            wishes.insert(0, self._tap[0])
        if seat is not None and any(client.move(beside(client.place(seat), way)) for way in wishes):
            self._tap = None

    def _draw(self, seconds: float) -> None:
        window, client, outcome = self._window, self._client, self._shown_outcome
        world = outcome.world if outcome else client.world
        if world is not self._arena.world:
            self._arena = Arena(window, panels.ARENA, world)
        window.canvas.fill(panels.BACKGROUND)
        is_on = outcome or client.state.phase is Phase.PLAYING
        self._arena.draw(client, client.now if is_on else 0.0, seconds)
        if is_on:
            panels.draw_seats(window, world, world.seat_of(client.player or 0))
        if outcome:
            panels.draw_outcome(window, outcome)
        elif is_on:
            panels.draw_play(window, client)
        else:
            address = self._game.session.address if self._invites else ""
            panels.draw_lobby(window, self._game, address)
