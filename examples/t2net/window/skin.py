"""A theme's pictures, scaled on demand, and the colours that the whole window takes from it."""

import random
from collections.abc import Callable
from functools import lru_cache

import pygame
from pygame import Rect, Surface

from anetpy_games import fonts
from t2net.rules import RUBBLE, Special
from t2net.window import theme
from t2net.window.preferences import Look
from t2net.window.theme import Colour, Files

Size = tuple[int, int]

PLAIN_COLOURS = (
    *((56, 208, 232), (250, 208, 64), (176, 104, 240), (88, 212, 112)),
    *((244, 84, 104), (72, 128, 248), (252, 148, 60), (128, 136, 156)),
)
# Lengths of ink and gap, by grid_type.
DASHES = ((1, 0), (8, 4), (1, 3), (8, 3, 2, 3), (8, 3, 2, 3, 2, 3))
LETTERS = sorted(Special)


def mix(first: Colour, second: Colour, amount: float) -> Colour:
    red, green, blue, _ = pygame.Color(first).lerp(second, amount)
    return red, green, blue


class Skin:
    def __init__(self, look: Look) -> None:
        self.look = look
        self.theme = theme.load(look.theme)
        self.problems = list(self.theme.problems)
        self.colours = self.theme.colours
        self.panel, self.ink, self.accent = (self.colours[key] for key in theme.COLOURS["window"])
        self.dim = mix(self.ink, self.panel, 0.38)
        self.is_light = sum(self.panel) > sum(self.ink)
        self._pictures = {key: self._open(key, files) for key, files in self.theme.bitmaps.items()}
        self._wells = [self._open("game", files) for files in self.theme.wells]
        self.block: Callable[[int, Size], Surface] = lru_cache(256)(self._block)
        self.ghost: Callable[[int, Size], Surface] = lru_cache(64)(self._ghost)
        self.colour_of: Callable[[int], Colour] = lru_cache(32)(self._colour_of)
        self.background: Callable[[Size], Surface] = lru_cache(1)(self._background)

    def _open(self, key: str, files: Files) -> Surface:
        file = random.choice(files)
        try:
            return pygame.image.load(file).convert_alpha()
        except (pygame.error, OSError) as error:
            self.problems.append(f"{file.name} cannot be shown: {error}")
            return pygame.image.load(theme.default().bitmaps[key][0]).convert_alpha()

    def picture(self, key: str, size: Size) -> Surface:
        return pygame.transform.smoothscale(self._pictures[key], size)

    def _background(self, size: Size) -> Surface:
        """Fill the window without stretching: the picture's edges are cut instead."""
        picture = self._pictures["background"]
        part = Rect((0, 0), size).fit(picture.get_rect()).clip(picture.get_rect())
        source = picture.subsurface(part) if part else picture
        return pygame.transform.smoothscale(source, size).convert()

    def well(self, team_number: int, size: Size, cell_width: int) -> Surface:
        """Return an empty field in a team's colours."""
        team = max(team_number - 1, 0) % len(self._wells)
        well = pygame.transform.smoothscale(self._wells[team], size)
        if self.look.grid and cell_width > 2 * self.theme.grid_width:
            line = self._grid_line(self.theme.grid_colours[team], size[1])
            well.fblits(
                (line, (x - line.width // 2, 0)) for x in range(cell_width, size[0], cell_width)
            )
        return well

    def _grid_line(self, colour: Colour, height: int) -> Surface:
        width = self.theme.grid_width
        dashes = DASHES[self.theme.grid_type if width == 1 else 0]
        inked = [index % 2 == 0 for index, length in enumerate(dashes) for _ in range(length)]
        line = Surface((width, height), pygame.SRCALPHA)
        for y in range(height):
            if inked[y % len(inked)]:
                line.fill(colour, (0, y, width, 1))
        return line

    def _block(self, cell: int, size: Size) -> Surface:
        """Return the picture of anything that a field can hold."""
        if cell > RUBBLE:
            return self._special(Special(cell), size)
        if self.look.pieces == "one bitmap":
            return self.picture("pieces", size)
        if self.look.pieces == "coloured blocks":
            sheet = self._pictures["blocks"]
            return _frame(sheet, cell - 1, max(1, sheet.width // sheet.height), size)
        block = Surface(size, pygame.SRCALPHA)
        block.fill(PLAIN_COLOURS[cell - 1], (0, 0, max(1, size[0] - 1), max(1, size[1] - 1)))
        return block

    def _special(self, special: Special, size: Size) -> Surface:
        if self.look.letters == "bitmap":
            sheet = self._pictures["blockletters"]
            return _frame(sheet, LETTERS.index(special), len(LETTERS), size)
        block = self.picture("letters", size)
        letter = fonts.render(special.letter, min(size) * 3 // 4, self.colours["letter"], bold=True)
        block.blit(letter, letter.get_rect(center=block.get_rect().center))
        return block

    def _ghost(self, cell: int, size: Size) -> Surface:
        colour = self.colour_of(cell)
        ghost = Surface(size, pygame.SRCALPHA)
        outline, radius = ghost.get_rect().inflate(-2, -2), min(size) // 6
        pygame.draw.rect(ghost, (*colour, 48), outline, border_radius=radius)
        pygame.draw.rect(ghost, (*colour, 190), outline, max(1, min(size) // 13), radius)
        return ghost

    def _colour_of(self, cell: int) -> Colour:
        """Return a block's average colour; a special's is taken from its rim."""
        part = (8, 1, 16, 2) if cell > RUBBLE else (4, 4, 24, 24)
        red, green, blue, _ = pygame.transform.average_color(self.block(cell, (32, 32)), part)
        return red, green, blue

    def number_colour(self, number: int) -> Colour:
        """Return the colour that marks a player's or a team's number."""
        colour = PLAIN_COLOURS[(number - 1) % len(PLAIN_COLOURS)]
        return mix(colour, self.ink, 0.35) if self.is_light else colour

    def plate(self, size: Size, radius: int = 10, alpha: int = 250) -> Surface:
        """Return the rounded, slightly clear backing that text and fields sit on."""
        plate = Surface(size, pygame.SRCALPHA)
        pygame.draw.rect(plate, (*self.panel, alpha), plate.get_rect(), border_radius=radius)
        pygame.draw.rect(plate, mix(self.panel, self.ink, 0.16), plate.get_rect(), 1, radius)
        return plate


def _frame(sheet: Surface, index: int, count: int, size: Size) -> Surface:
    """Cut one of `count` pictures out of a strip."""
    width = max(1, sheet.width // count)
    left = min(index % count * width, sheet.width - width)
    return pygame.transform.smoothscale(sheet.subsurface(left, 0, width, sheet.height), size)
