"""Every picture in the game. Each is drawn large, on a square of 100 units, and scaled down."""

from functools import cache
from random import Random

import pygame
from pygame import Color, Surface
from pygame.typing import ColorLike

from kamikaze.world import ItemKind, Tile

SEAT_COLOURS = (
    *((244, 244, 250), (240, 84, 84), (72, 156, 255), (255, 205, 64)),
    *((190, 116, 250), (255, 146, 60), (64, 222, 206), (255, 132, 190)),
)
FLAME_COLOURS = ((240, 70, 30), (255, 160, 40), (255, 238, 160))
INK = (20, 22, 34)
_GRASS = ((70, 132, 86), (64, 123, 80))
_SHADOW = (0, 0, 0, 70)
_PIXELS_A_UNIT = 2


class _Sketch:
    def __init__(self, background: ColorLike = (*INK, 0)) -> None:
        self.surface = Surface((100 * _PIXELS_A_UNIT,) * 2, pygame.SRCALPHA)
        self.surface.fill(background)

    def box(self, colour: ColorLike, *rect: float, radius: int = 0) -> None:
        scaled = [each * _PIXELS_A_UNIT for each in rect]
        pygame.draw.rect(self.surface, colour, scaled, border_radius=radius * _PIXELS_A_UNIT)

    def oval(self, colour: ColorLike, *rect: float) -> None:
        pygame.draw.ellipse(self.surface, colour, [each * _PIXELS_A_UNIT for each in rect])

    def disc(self, colour: ColorLike, x: float, y: float, radius: float) -> None:
        self.oval(colour, x - radius, y - radius, 2 * radius, 2 * radius)

    def line(self, colour: ColorLike, width: int, *points: tuple[float, float]) -> None:
        """With a width of 0, fill the shape."""
        scaled = [(x * _PIXELS_A_UNIT, y * _PIXELS_A_UNIT) for x, y in points]
        if width:
            pygame.draw.lines(self.surface, colour, False, scaled, width * _PIXELS_A_UNIT)
        else:
            pygame.draw.polygon(self.surface, colour, scaled)

    def at_size(self, size: int) -> Surface:
        return pygame.transform.smoothscale(self.surface, (size, size))


@cache
def tile(kind: Tile, variety: int, size: int, *, is_below: bool) -> Surface:
    """`is_below` says that the cell above is higher: it casts a shadow, or shows its side."""
    sketch = _Sketch(_GRASS[variety % 2])
    match kind:
        case Tile.STONE:
            _stone(sketch)
        case Tile.WOOD:
            _crate(sketch)
        case Tile.HOLE:
            sketch.box((12, 13, 22), 0, 0, 100, 100)
            for depth, shade in ((44, (30, 24, 28)), (30, (58, 42, 36)), (14, (92, 66, 46))):
                sketch.box(shade, 0, 0, 100, depth * is_below)
        case _:
            _ground(sketch, variety, is_cracked=kind is Tile.CRACKED, is_shaded=is_below)
    return sketch.at_size(size).convert()


def _ground(sketch: _Sketch, variety: int, *, is_cracked: bool, is_shaded: bool) -> None:
    rng = Random(variety)
    for x, y in ((rng.randint(12, 88), rng.randint(34, 90)) for _ in range(3)):
        sketch.line((88, 152, 98), 2, (x - 4, y - 7), (x, y), (x + 4, y - 8))
    if is_cracked:
        sketch.box((150, 110, 66), 0, 0, 100, 100)
        sketch.line(INK, 4, (0, 30), (28, 42), (46, 34), (58, 58), (100, 68))
        sketch.line(INK, 3, (62, 0), (46, 34), (58, 58), (36, 76), (42, 100))
    elif is_shaded:
        sketch.box((46, 94, 66), 0, 0, 100, 18)


def _stone(sketch: _Sketch) -> None:
    sketch.box((44, 50, 70), 0, 0, 100, 100)
    sketch.box((68, 76, 102), 2, 2, 96, 96, radius=8)
    sketch.box((138, 148, 176), 2, 2, 96, 76, radius=8)
    sketch.box((112, 122, 152), 6, 8, 92, 70, radius=8)
    sketch.line((96, 105, 134), 3, (66, 52), (76, 60), (74, 70))


def _crate(sketch: _Sketch) -> None:
    sketch.box((70, 44, 28), 2, 2, 96, 98, radius=8)
    sketch.box((128, 82, 44), 5, 60, 90, 36, radius=6)
    sketch.box((218, 160, 88), 5, 5, 90, 74, radius=6)
    sketch.box((172, 116, 60), 16, 15, 68, 54)
    for x in (33, 50, 67):
        sketch.line((146, 94, 48), 2, (x, 15), (x, 68))
    sketch.line((218, 160, 88), 0, (16, 58), (70, 15), (84, 15), (84, 26), (30, 69), (16, 69))


@cache
def bomb(size: int, *, is_hot: bool = False) -> Surface:
    sketch = _Sketch()
    sketch.oval(_SHADOW, 18, 76, 64, 20)
    sketch.line((226, 200, 150), 4, (58, 28), (64, 14), (76, 12))
    sketch.box((120, 126, 146), 49, 20, 18, 14, radius=3)
    sketch.disc(INK, 50, 58, 34)
    sketch.disc((214, 52, 44) if is_hot else (48, 52, 74), 48, 56, 29)
    sketch.oval((230, 234, 250), 30, 38, 14, 10)
    sketch.disc(FLAME_COLOURS[1], 78, 11, 9)
    sketch.disc(FLAME_COLOURS[2], 78, 11, 5)
    return sketch.at_size(size)


@cache
def heart(size: int) -> Surface:
    sketch = _Sketch()
    red = (244, 66, 92)
    sketch.disc(red, 31, 37, 23)
    sketch.disc(red, 69, 37, 23)
    sketch.line(red, 0, (13, 52), (50, 30), (86, 52), (50, 91))
    sketch.oval((255, 200, 208), 20, 24, 16, 12)
    return sketch.at_size(size)


@cache
def pickup(kind: ItemKind, size: int) -> Surface:
    sketch = _Sketch()
    sketch.box(INK, 11, 11, 78, 78, radius=20)
    sketch.box((255, 255, 255), 14, 14, 72, 72, radius=17)
    colour = (255, 226, 230) if kind is ItemKind.LIFE else (110, 200, 255)
    sketch.box(colour, 19, 19, 62, 62, radius=13)
    icon = (heart if kind is ItemKind.LIFE else bomb)(56 * _PIXELS_A_UNIT)
    sketch.surface.blit(icon, icon.get_rect(center=sketch.surface.get_rect().center))
    return sketch.at_size(size)


@cache
def figure(seat: int, size: int, facing: int = 0, stride: int = 0) -> Surface:
    """`facing` and `stride` are -1, 0 or 1: to which side it looks, and which foot is up."""
    sketch, colour = _Sketch(), Color(SEAT_COLOURS[seat])
    dark = colour.lerp(INK, 0.4)
    sketch.oval(_SHADOW, 20, 84, 60, 16)
    for side in (-1, 1):
        sketch.oval(INK, 38 + 14 * side, 82 - 5 * (stride == side), 24, 14)
    sketch.box(INK, 27, 54, 46, 34, radius=14)
    sketch.box(dark, 30, 56, 40, 29, radius=12)
    for side in (-1, 1):
        sketch.disc(INK, 50 + 27 * side, 72 + 4 * stride * side, 9)
        sketch.disc(colour, 50 + 27 * side, 72 + 4 * stride * side, 6)
    sketch.box(INK, 16, 4, 68, 62, radius=28)
    sketch.box(colour, 19, 7, 62, 56, radius=25)
    sketch.box(dark, 45 + 5 * facing, 7, 10, 18)
    sketch.box(INK, 25 + 5 * facing, 25, 50, 30, radius=13)
    sketch.box((255, 220, 180), 28 + 5 * facing, 28, 44, 24, radius=11)
    for side in (-1, 1):
        sketch.box(INK, 47 + 9 * side + 8 * facing, 33, 6, 14, radius=3)
    return sketch.at_size(size)
