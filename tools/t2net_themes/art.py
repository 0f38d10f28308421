"""The pictures. Shapes are drawn large and scaled down, which smooths their edges."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import pygame
from pygame import Color, Rect, Surface

from anetpy_games import fonts

BLOCK = 64
SCENE = (1600, 900)
LARGE = (3200, 1800)


@dataclass(frozen=True)
class Palette:
    sky: list[str]
    scenery: Callable[[Surface, random.Random], None]
    ridges: list[str]
    roughness: float
    well: str
    tray: str
    blocks: list[str]
    block: Callable[[Color], Surface]
    special: str
    helpful: str
    harmful: str


def gradient(size: tuple[int, int], stops: list[Color] | list[str]) -> Surface:
    picture = Surface(size, pygame.SRCALPHA)
    for y in range(size[1]):
        index, amount = divmod(y / size[1] * (len(stops) - 1), 1)
        colour = Color(stops[int(index)]).lerp(stops[int(index) + 1], amount)
        picture.fill(colour, (0, y, size[0], 1))
    return picture


def rounded(picture: Surface, rect: Rect, stops: list[Color], radius: int) -> None:
    shape = Surface(rect.size, pygame.SRCALPHA)
    pygame.draw.rect(shape, "white", shape.get_rect(), border_radius=radius)
    shape.blit(gradient(rect.size, stops), special_flags=pygame.BLEND_RGBA_MULT)
    picture.blit(shape, rect)


def canvas(colour: Color) -> Surface:
    picture = Surface((256, 256), pygame.SRCALPHA)
    picture.fill((*colour[:3], 0))
    return picture


def gem(colour: Color) -> Surface:
    picture = canvas(colour)
    rim = [colour.lerp("white", 0.5), colour, colour.lerp("black", 0.4)]
    rounded(picture, Rect(6, 6, 244, 244), rim, 36)
    face = [colour.lerp("white", 0.12), colour.lerp("black", 0.16)]
    rounded(picture, Rect(28, 28, 200, 200), face, 20)
    rounded(picture, Rect(40, 38, 176, 76), [Color(255, 255, 255, 70), Color(255, 255, 255, 0)], 14)
    return picture


def tile(colour: Color) -> Surface:
    picture = canvas(colour)
    rounded(picture, Rect(8, 16, 240, 234), [colour.lerp("black", 0.22)] * 2, 56)
    rounded(picture, Rect(8, 6, 240, 218), [colour.lerp("white", 0.18), colour], 56)
    return picture


def halo(picture: Surface, centre: tuple[int, int], radius: int, colour: str) -> None:
    glow = Surface(LARGE, pygame.SRCALPHA)
    for ring, alpha in ((2.6, 10), (1.9, 20), (1.4, 38), (1, 255)):
        pygame.draw.circle(glow, (*Color(colour)[:3], alpha), centre, radius * ring)
    picture.blit(glow)


def night(picture: Surface, dice: random.Random) -> None:
    for _ in range(420):
        place = dice.randrange(LARGE[0]), int(dice.triangular(0, 1300, 0))
        colour = picture.get_at(place).lerp("#dfe6ff", dice.uniform(0.2, 0.9))
        pygame.draw.circle(picture, colour, place, dice.choice((2, 2, 2, 3, 4)))
    halo(picture, (3040, 330), 64, "#bdb8ea")


def morning(picture: Surface, dice: random.Random) -> None:
    halo(picture, (2900, 900), 150, "#fff6dc")
    clouds = Surface(LARGE, pygame.SRCALPHA)
    for x in range(60, LARGE[0], 520):
        y, width = dice.randrange(120, 760), dice.randrange(260, 440)
        for part in (Rect(x, y, width, 64), Rect(x + width // 5, y - 44, width // 2, 90)):
            pygame.draw.rect(clouds, (255, 255, 255, 130), part, border_radius=45)
    picture.blit(clouds)


def background(palette: Palette) -> Surface:
    dice = random.Random(2)
    picture = gradient(LARGE, palette.sky)
    palette.scenery(picture, dice)
    for depth, colour in enumerate(palette.ridges):
        waves = [(2**n / 420, 90 * palette.roughness**n, dice.uniform(0, 7)) for n in range(5)]
        crest = [
            (
                x,
                1230
                + 140 * depth
                + sum(size * math.sin(x * rate + at) for rate, size, at in waves),
            )
            for x in range(0, LARGE[0] + 1, 8 if palette.roughness < 0.3 else 80)
        ]
        pygame.draw.polygon(picture, colour, [*crest, LARGE, (0, LARGE[1])])
    return pygame.transform.smoothscale(picture, SCENE)


def lettered(palette: Palette, letter: str) -> Surface:
    """A special block: its ring tells whether one wants it on one's own field."""
    colour = Color(palette.helpful if letter in "CGN" else palette.harmful)
    picture = canvas(colour)
    rounded(picture, Rect(6, 6, 244, 244), [colour] * 2, 48)
    rounded(picture, Rect(24, 24, 208, 208), [Color(palette.special)] * 2, 32)
    glyph = pygame.Font(fonts.SANS.files[1], 200).render(letter, True, colour.lerp("white", 0.55))
    ink = glyph.subsurface(glyph.get_bounding_rect())
    picture.blit(ink, ink.get_rect(centerx=128, top=54))
    return picture


def strip(blocks: list[Surface]) -> Surface:
    picture = Surface((BLOCK * len(blocks), BLOCK), pygame.SRCALPHA)
    for index, block in enumerate(blocks):
        picture.blit(pygame.transform.smoothscale(block, (BLOCK, BLOCK)), (index * BLOCK, 0))
    return picture


def pictures(palette: Palette) -> dict[str, Surface]:
    well = Color(palette.well)
    wells = [
        gradient((4, 256), [well, well.lerp(tint, 0.03), well.lerp(tint, 0.15)])
        for tint in palette.blocks
    ]
    return {
        "background": background(palette),
        "tray": gradient((4, 4), [palette.tray] * 2),
        "pieces": strip([palette.block(Color(palette.blocks[0]))]),
        "blocks": strip([palette.block(Color(colour)) for colour in palette.blocks]),
        "blockletters": strip([lettered(palette, letter) for letter in "ABCGNOQRS"]),
        "letters": strip([palette.block(Color(palette.special).lerp("white", 0.12))]),
        **{f"game{team}": picture for team, picture in enumerate(wells)},
    }


MIDNIGHT = Palette(
    sky=["#070a1e", "#111640", "#2c2266", "#7a3a86", "#d0628a"],
    scenery=night,
    ridges=["#33246a", "#231b52", "#17143b", "#0c0c25"],
    roughness=0.55,
    well="#080a1a",
    tray="#0d1026",
    blocks=["#2fd0ec", "#fbd03c", "#b068f4", "#4fd870", "#f8506c", "#4480fc", "#fc9438", "#667090"],
    block=gem,
    special="#14162c",
    helpful="#5cf0b0",
    harmful="#ff7ac0",
)
DAYBREAK = Palette(
    sky=["#a5d3ea", "#d5e8ec", "#fdebd2", "#fccba6", "#f8b394"],
    scenery=morning,
    ridges=["#eeb79c", "#c9bd96", "#93b592", "#5f9a88"],
    roughness=0.25,
    well="#fffdf8",
    tray="#f2e9da",
    blocks=["#3fb8c4", "#f2bb3c", "#a47cd0", "#74b862", "#e8665c", "#5488d8", "#f09048", "#aaa096"],
    block=tile,
    special="#3c3440",
    helpful="#58c898",
    harmful="#f47c6c",
)
