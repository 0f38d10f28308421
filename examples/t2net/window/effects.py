"""Short animations over the fields: drops, cleared lines and attacks. None delays the game."""

import math
import random
from collections import deque
from collections.abc import Callable, Mapping

import pygame
from msgspec import Struct
from pygame import Rect, Surface, Vector2

from anetpy_games import fonts
from t2net.rules import RUBBLE, Attacked, Landed
from t2net.window.layout import Card
from t2net.window.skin import Skin
from t2net.window.theme import Colour

MOST_AT_ONCE = 40
FLIGHT_SECONDS = 0.3
SHAKE_SECONDS = 0.3
CHEERS = {2: "DOUBLE", 3: "TRIPLE", 4: "QUAD!", 5: "PENTA!"}

Painter = Callable[[Surface, float], None]
"""Draws an animation at a point from 0 to 1."""


class Animation(Struct, frozen=True):
    start: float
    seconds: float
    paint: Painter


class Effects:
    def __init__(self, skin: Skin) -> None:
        self._skin = skin
        self._now = 0.0
        self._animations: deque[Animation] = deque(maxlen=MOST_AT_ONCE)
        self._hit_at: dict[int, float] = {}

    def advance(self, seconds: float) -> None:
        self._now += seconds

    def draw(self, window: Surface) -> None:
        for animation in list(self._animations):
            progress = (self._now - animation.start) / animation.seconds
            if progress >= 1:
                self._animations.remove(animation)
            elif progress >= 0:
                animation.paint(window, progress)

    def shake(self, number: int) -> tuple[int, int]:
        """Return how far a player's card is knocked out of its place just now."""
        progress = (self._now - self._hit_at.get(number, -math.inf)) / SHAKE_SECONDS
        if not 0 <= progress < 1:
            return 0, 0
        return round(4 * (1 - progress) * math.sin(progress * 22)), 0

    def landed(self, landed: Landed, card: Card) -> None:
        squares = [card.square(x, y) for x, y in landed.cells if y >= 0]
        if landed.dropped and squares and not landed.rows:
            self._add(0.18, _glow(squares, (255, 255, 255), 150))
        if not landed.rows:
            return
        width = card.well.width
        rows = [card.square(0, y).move_to(width=width) for y in landed.rows]
        self._add(
            0.3, _glow(rows, self._skin.accent if self._skin.is_light else (255, 255, 255), 230)
        )
        self._add(0.6, self._burst(landed, card))
        if cheer := CHEERS.get(len(landed.rows)):
            text = fonts.render(cheer, max(10, width // 7), self._skin.accent, bold=True)
            self._add(0.8, _rising(text, Vector2(rows[0].midtop)))

    def attacked(self, attack: Attacked, cards: Mapping[int, Card]) -> None:
        block = self._skin.block(attack.special or RUBBLE, (26, 26))
        colour = self._skin.colour_of(attack.special) if attack.special else (255, 84, 96)
        for target in cards.keys() & attack.targets:
            well = cards[target].well_in_window
            flight = FLIGHT_SECONDS if attack.source in cards and attack.source != target else 0
            if flight:
                source = cards[attack.source].well_in_window
                self._add(flight, _missile(block, colour, source.center, well.center))
            self._add(0.35, _outline(well, colour), after=flight)
            self._hit_at[target] = self._now + flight

    def _add(self, seconds: float, paint: Painter, after: float = 0) -> None:
        self._animations.append(Animation(self._now + after, seconds, paint))

    def _burst(self, landed: Landed, card: Card) -> Painter:
        """The cleared blocks fly apart, shrinking."""
        side = card.cell[1]
        shards = [
            (
                Vector2(card.square(x, y).center),
                Vector2(random.uniform(-3, 3), random.uniform(-5, -1)) * side,
                self._skin.colour_of(cell),
            )
            for y in landed.rows
            for x, cell in enumerate(landed.field[y])
        ]

        def paint(window: Surface, progress: float) -> None:
            size, fall = side * 0.6 * (1 - progress), Vector2(0, 6 * side * progress**2)
            for start, speed, colour in shards:
                pygame.draw.rect(window, colour, (start + speed * progress + fall, (size, size)))

        return paint


def _glow(rects: list[Rect], colour: Colour, alpha: int) -> Painter:
    """Light up rectangles of one size, and fade."""
    light = Surface(rects[0].size)
    light.fill(colour)

    def paint(window: Surface, progress: float) -> None:
        light.set_alpha(round(alpha * (1 - progress)))
        window.fblits((light, rect) for rect in rects)

    return paint


def _rising(text: Surface, start: Vector2) -> Painter:
    image = text.copy()

    def paint(window: Surface, progress: float) -> None:
        image.set_alpha(round(255 * (1 - progress**3)))
        window.blit(image, image.get_rect(midbottom=start - (0, image.height * progress)))

    return paint


def _missile(
    block: Surface, colour: Colour, start: tuple[int, int], end: tuple[int, int]
) -> Painter:
    def place(progress: float) -> Vector2:
        return Vector2(start).lerp(end, progress) - (0, 70 * math.sin(math.pi * progress))

    def paint(window: Surface, progress: float) -> None:
        for step in range(1, 9):
            pygame.draw.circle(window, colour, place(max(0, progress - step / 36)), 9 - step)
        window.blit(block, block.get_rect(center=place(progress)))

    return paint


def _outline(rect: Rect, colour: Colour) -> Painter:
    def paint(window: Surface, progress: float) -> None:
        pygame.draw.rect(window, colour, rect, math.ceil(5 * (1 - progress)))

    return paint
