"""A window around a canvas of one size, which is scaled to fit however the window is resized."""

from collections.abc import Iterator
from typing import Literal, Self

import pygame
from pygame.typing import Point

from anetpy_games import fonts
from anetpy_games.fonts import Colour

FRAMES_A_SECOND = 60

Anchor = Literal["topleft", "midtop", "topright", "midleft", "center", "midright", "midbottom"]


class Window:
    def __init__(self, title: str, size: tuple[int, int]) -> None:
        pygame.display.init()
        pygame.font.init()
        pygame.display.set_caption(title)
        pygame.display.set_mode(size, pygame.RESIZABLE)
        self.canvas = pygame.Surface(size)
        self.is_open = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        pygame.display.quit()

    def frames(self) -> Iterator[list[pygame.Event]]:
        """Yield each frame's input, and then show the canvas, until the window is closed."""
        clock = pygame.Clock()
        while self.is_open:
            events = pygame.event.get()
            if any(event.type == pygame.QUIT for event in events):
                return
            yield events
            self._show()
            clock.tick(FRAMES_A_SECOND)

    def write(
        self,
        text: str,
        at: Point,
        size: int,
        colour: Colour,
        *,
        anchor: Anchor = "topleft",
        bold: bool = False,
        width: int = 4096,
    ) -> pygame.Rect:
        """Draw one line of anyone's text, cut short if it is wider than `width`."""
        line = fonts.render(text, size, colour, bold=bold, width=width)
        return self.canvas.blit(line, line.get_rect(**{anchor: at}))

    def on_canvas(self, point: Point) -> Point:
        """Turn a place in the window, such as the mouse's, into one on the canvas."""
        fitted = self.canvas.get_rect().fit(pygame.Rect((0, 0), pygame.display.get_window_size()))
        return (pygame.Vector2(point) - fitted.topleft) * self.canvas.width / fitted.width

    def _show(self) -> None:
        screen = pygame.display.get_surface()
        assert screen is not None
        if screen.size == self.canvas.size:
            screen.blit(self.canvas)
        else:
            fitted = self.canvas.get_rect().fit(screen.get_rect())
            screen.fill("black")
            screen.blit(pygame.transform.smoothscale(self.canvas, fitted.size), fitted)
        pygame.display.flip()
