"""Draws a client's world. Figures glide to their places, so a correction is never a jump."""

import math

import pygame
from pygame import Rect, Surface

from anetpy_games.window import Window
from kamikaze.client import Client, glide
from kamikaze.window import sprites
from kamikaze.world import FLAME_SECONDS, UP, WALLS, Cell, Tile, World, beside, neighbours

LARGEST_CELL = 64
FADE_SECONDS = 0.8


class Arena:
    def __init__(self, window: Window, area: Rect, world: World) -> None:
        self.world = world
        self._window = window
        self._size = min(area.width // world.width, area.height // world.height, LARGEST_CELL)
        self._rect = Rect(0, 0, self._size * world.width, self._size * world.height)
        self._rect.center = area.center
        self._shown: dict[int, tuple[float, float]] = {}
        self._fallen: dict[int, float] = {}

    def draw(self, client: Client, now: float, seconds: float) -> None:
        """Draw the world as of `now`, which is `seconds` after the last frame."""
        self._draw_ground()
        self._draw_items(now)
        self._draw_flames(now)
        seats = self.world.seats
        for seat in sorted(range(len(seats)), key=lambda seat: seats[seat].at[1]):
            place = client.place(seat) if self.world is client.world else seats[seat].at
            self._draw_figure(seat, place, now, seconds)
        if now < 1 and self.world is client.world and client.seat is not None:
            self._point_at(seats[client.seat].at, now)

    def _square(self, cell: tuple[float, float]) -> Rect:
        corner = self._rect.x + cell[0] * self._size, self._rect.y + cell[1] * self._size
        return Rect(corner, (self._size, self._size))

    def _put(self, picture: Surface, cell: tuple[float, float]) -> None:
        self._window.canvas.blit(picture, picture.get_rect(center=self._square(cell).center))

    def _draw_ground(self) -> None:
        for cell, tile in self.world.tiles.items():
            above = self.world.tile(beside(cell, UP))
            is_below = above is not Tile.HOLE if tile is Tile.HOLE else above in WALLS
            variety = (cell[0] * 3 + cell[1] * 5) % 8
            self._put(sprites.tile(tile, variety, self._size, is_below=is_below), cell)

    def _draw_items(self, now: float) -> None:
        for (x, y), item in self.world.items.items():
            if (x, y) in self.world.fuses:
                left = max(0.0, self.world.fuses[x, y] - now)
                beat = math.sin(30 * math.sqrt(left))
                size = round(self._size * (0.98 + 0.07 * beat))
                self._put(sprites.bomb(size, is_hot=left < 1 and beat > 0), (x, y))
            elif self.world.tile((x, y)) is not Tile.WOOD:
                bob = 0.04 * math.sin(4 * now + x)
                self._put(sprites.pickup(item.kind, self._size), (x, y + bob))

    def _draw_flames(self, now: float) -> None:
        burning = {cell for cell in self.world.flames if self.world.is_burning(cell, now)}
        for colour, share in zip(sprites.FLAME_COLOURS, (0.96, 0.7, 0.38), strict=True):
            for cell in burning:
                left = min(1.0, (self.world.flames[cell] - now) / FLAME_SECONDS)
                width = share * self._size * math.sin(math.pi * 0.7 * left) ** 0.6
                self._draw_flame(cell, burning, colour, width)

    def _draw_flame(
        self, cell: Cell, burning: set[Cell], colour: tuple[int, int, int], width: float
    ) -> None:
        canvas, centre = self._window.canvas, self._square(cell).center
        pygame.draw.aacircle(canvas, colour, centre, width / 2)
        for other in burning.intersection(neighbours(cell)):
            pygame.draw.line(canvas, colour, centre, self._square(other).center, int(width * 0.86))

    def _draw_figure(self, seat: int, place: Cell, now: float, seconds: float) -> None:
        is_alive = self.world.seats[seat].lives > 0
        if seat not in self._shown and not is_alive:
            return
        before = self._shown.get(seat, place)
        x, y = self._shown[seat] = glide(before, place, seconds)
        facing = (x > before[0]) - (x < before[0])
        stride = 0 if (x, y) == before else 1 if now * 7 % 1 < 0.5 else -1
        picture = sprites.figure(seat, round(self._size * 1.1), facing, stride)
        if not is_alive:
            gone = (now - self._fallen.setdefault(seat, now)) / FADE_SECONDS
            if gone < 1:
                self._put(pygame.transform.rotozoom(picture, 540 * gone, 1 - gone), (x, y))
        elif self.world.shields.get(seat, now) <= now or now * 8 % 1 < 0.6:
            self._put(picture, (x, y - 0.14))

    def _point_at(self, cell: Cell, now: float) -> None:
        x, y = self._square(cell).midtop
        label = Rect(0, 0, 52, 24).move_to(midbottom=(x, y - 16 + 3 * math.sin(8 * now)))
        canvas, colour = self._window.canvas, sprites.FLAME_COLOURS[2]
        pygame.draw.rect(canvas, colour, label, border_radius=8)
        tip = [(x - 7, label.bottom), (x + 7, label.bottom), (x, label.bottom + 7)]
        pygame.draw.polygon(canvas, colour, tip)
        self._window.write("YOU", label.center, 15, sprites.INK, anchor="center", bold=True)
