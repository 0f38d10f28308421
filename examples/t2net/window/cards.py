"""Draws one player's card: title, header, field and inventory.

A card is kept as a picture in three layers, each redrawn only when it changes: the frame, what has
settled in it, and, every frame, the falling piece.
"""

import pygame
from pygame import Rect, Surface

from anetpy_games import fonts
from t2net.rules import PIECES, Falling
from t2net.views import FieldView
from t2net.window.layout import Card
from t2net.window.skin import Skin
from t2net.window.theme import Colour

SMALLEST_TEXT = 8
WINNER = "WINNER"


class CardPainter:
    def __init__(self, skin: Skin, card: Card, background: Surface, *, is_mine: bool) -> None:
        self.card = card
        self._skin = skin
        self._background = background
        self._is_mine = is_mine
        self._frame = self._picture = Surface((0, 0))
        self._frame_shows: object = None
        self._picture_shows: object = None

    def draw(self, window: Surface, view: FieldView, stamp: str, shift: tuple[int, int]) -> None:
        """Draw the card, moved by `shift`, with a word such as "OUT" stamped across it."""
        badge = (view.number, view.name, view.team, view.team_number)
        if badge != self._frame_shows:
            self._frame, self._frame_shows = self._draw_frame(view), badge
        settled = (
            badge,
            view.field,
            view.next_piece,
            view.inventory,
            view.lines,
            view.lines_added,
            stamp,
        )
        if settled != self._picture_shows:
            self._picture, self._picture_shows = self._draw_settled(view, stamp), settled
        window.blit(self._picture, self.card.rect.move(shift))
        if view.piece:
            corner = self.card.well_in_window.move(shift).topleft
            if self._is_mine and self._skin.look.ghost and (ghost := view.ghost):
                self._draw_piece(
                    window, ghost, self._skin.ghost(ghost.colour, self.card.cell), corner
                )
            block = self._skin.block(view.piece.colour, self.card.cell)
            self._draw_piece(window, view.piece, block, corner)

    def _draw_piece(
        self, window: Surface, piece: Falling, block: Surface, corner: tuple[int, int]
    ) -> None:
        (left, top), (across, down) = corner, self.card.cell
        window.fblits(
            (block, (left + x * across, top + y * down)) for x, y in piece.cells() if y >= 0
        )

    def _draw_frame(self, view: FieldView) -> Surface:
        card, skin = self.card, self._skin
        # The background is part of the picture, which makes it opaque and so quick to draw.
        frame = Surface(card.rect.size)
        frame.blit(self._background, area=card.rect)
        radius = min(10, card.cell[1] // 2)
        frame.blit(skin.plate(card.rect.size, radius))
        if self._is_mine:
            pygame.draw.rect(frame, skin.accent, frame.get_rect(), 1 + (radius > 6), radius)
        frame.blit(skin.picture("score", card.header.size), card.header)
        frame.blit(skin.picture("invent", card.inventory.size), card.inventory)
        frame.blit(skin.well(view.team_number, card.well.size, card.cell[0]), card.well)
        self._draw_title(frame, view)
        return frame

    def _draw_title(self, frame: Surface, view: FieldView) -> None:
        skin, title = self._skin, self.card.title
        size = max(title.height * 9 // 20, min(12, title.height - 6))
        if size < SMALLEST_TEXT:
            return
        chip = Rect(0, 0, size + 4, size + 4).move_to(midleft=(title.left + 2, title.centery + 1))
        pygame.draw.rect(frame, skin.number_colour(view.number), chip, border_radius=size // 3)
        _write(frame, str(view.number), size, skin.panel, center=chip.center)
        left = chip.right + size // 2
        right = title.right - (self.card.button.width if skin.look.field_buttons else 0)
        name = fonts.render(view.name, size, skin.ink, bold=True, width=right - left)
        left = frame.blit(name, name.get_rect(midleft=(left, chip.centery))).right + size // 2
        if right - left > 2 * size:
            team = fonts.render(
                view.team, size - 2, skin.number_colour(view.team_number), width=right - left
            )
            frame.blit(team, team.get_rect(midleft=(left, chip.centery + 1)))

    def _draw_settled(self, view: FieldView, stamp: str) -> Surface:
        card, block = self.card, self._skin.block
        (left, top), (across, down) = card.well.topleft, card.cell
        picture = self._frame.copy()
        picture.fblits(
            (block(cell, card.cell), (left + x * across, top + y * down))
            for y, row in enumerate(view.field)
            for x, cell in enumerate(row)
            if cell
        )
        picture.fblits(
            (block(special, card.cell), (card.inventory.left, top + index * down))
            for index, special in enumerate(view.inventory)
        )
        if view.inventory:
            current = Rect(card.inventory.topleft, card.cell).inflate(down // 6, down // 6)
            pygame.draw.rect(picture, self._skin.ink, current, max(1, down // 12), down // 4)
        self._draw_figures(picture, view)
        if stamp:
            self._draw_stamp(picture, stamp, dimmed=not view.alive)
        return picture

    def _draw_figures(self, picture: Surface, view: FieldView) -> None:
        """Draw the lines and the next piece: in the header, or else over the top of the field."""
        card, look, colours = self.card, self._skin.look, self._skin.colours
        strip = card.header or Rect(card.well.topleft, (card.well.width, card.cell[1] * 5 // 2))
        strip = strip.inflate(-card.cell[1] // 2, 0)
        caption, figure = colours["text1"], colours["score"]
        if not card.header:
            caption = figure = colours["text2"]
        small = max(SMALLEST_TEXT, strip.height // 6)
        has_captions = strip.height >= 3 * SMALLEST_TEXT and strip.width >= 100
        figures = (("LINES", view.lines), ("SENT", view.lines_added)) if look.lines else ()
        for index, (title, value) in enumerate(figures):
            x, y = strip.left + strip.width * (1 + 2 * index) // 8, strip.centery
            if has_captions:
                _write(picture, title, small, caption, center=(x, y - strip.height // 4))
                y += strip.height // 7
            _write(picture, str(value), strip.height * 2 // 5 + 1, figure, center=(x, y))
        if look.next_piece and view.next_piece is not None:
            box = Rect(strip.centerx, strip.top, strip.width // 2, strip.height)
            if has_captions and card.header and box.width > 110:
                label = _write(
                    picture,
                    "NEXT",
                    small,
                    caption,
                    midleft=(box.left + small, box.top + box.height // 4),
                )
                box = Rect(label.right, box.top, box.right - label.right, box.height)
            self._draw_next(picture, view.next_piece, box)

    def _draw_next(self, picture: Surface, piece: int, box: Rect) -> None:
        columns, rows = zip(*PIECES[piece].rotations[0], strict=True)
        side = max(1, min(box.height * 2 // 7, box.width // 5))
        left = box.centerx - (min(columns) + max(columns) + 1) * side // 2
        top = box.centery - (min(rows) + max(rows) + 1) * side // 2
        block = self._skin.block(PIECES[piece].colour, (side, side))
        picture.fblits(
            (block, (left + x * side, top + y * side)) for x, y in PIECES[piece].rotations[0]
        )

    def _draw_stamp(self, picture: Surface, stamp: str, *, dimmed: bool) -> None:
        skin, well = self._skin, self.card.well
        if dimmed:
            veil = Surface(well.size, pygame.SRCALPHA)
            veil.fill((*skin.panel, 176))
            picture.blit(veil, well)
        size = max(SMALLEST_TEXT, well.width // 9)
        band = Rect(well.left, well.top + well.height // 5, well.width, size * 2)
        paper, ink = (skin.accent, skin.panel) if stamp == WINNER else (skin.panel, skin.dim)
        picture.fill(paper, band)
        _write(picture, stamp, size, ink, center=band.center)


def _write(picture: Surface, text: str, size: int, colour: Colour, **at: tuple[int, int]) -> Rect:
    image = fonts.render(text, size, colour, bold=True)
    return picture.blit(image, image.get_rect(**at))
