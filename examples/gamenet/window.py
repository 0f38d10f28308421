"""The window: a game on the left, and the live table on the right."""

import pygame

from anetpy_games.fonts import Colour
from anetpy_games.window import Window
from gamenet import report
from gamenet.board import Spot
from gamenet.referee import Referee
from gamenet.tournament import SingleGame

BACKGROUND, PANEL, STRIPE = (22, 26, 34), (32, 38, 50), (39, 46, 60)
INK, DIM, GOLD = (232, 236, 242), (140, 150, 168), (245, 200, 80)
HOLE, FAINT_HOLE = (78, 88, 108), (46, 54, 70)
SIDES = ((240, 96, 86), (86, 164, 250))

BOARD = pygame.Rect(16, 56, 468, 540)
TABLE = pygame.Rect(500, 56, 484, 540)
ROW_HEIGHT = 25
ROWS = TABLE.height // ROW_HEIGHT - 1
FRAME_SECONDS = 1 / 30
WATCHING_PACE = 0.3


def attend(referee: Referee) -> None:
    """Show the tournament until the window is closed."""
    is_single = isinstance(referee.tournament, SingleGame)
    size = ((BOARD if is_single else TABLE).right + 16, 640)
    with Window(f"GameNet: {referee.game.title}", size) as window:
        screen = Screen(window, referee)
        for events in window.frames():
            for event in events:
                screen.handle(event)
            referee.run(FRAME_SECONDS, paused=screen.is_paused)
            screen.draw()


class Screen:
    def __init__(self, window: Window, referee: Referee) -> None:
        self.is_paused = True
        self._window = window
        self._referee = referee
        self._tournament = referee.tournament
        self._is_single = isinstance(referee.tournament, SingleGame)
        self._opening = referee.game().view()
        self._scroll = 0
        self._speed = pygame.Rect(window.canvas.width - 116, 12, 100, 34)
        self._start = self._speed.move(-108, 0)
        referee.pace = WATCHING_PACE

    def handle(self, event: pygame.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        is_click = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        click = self._window.on_canvas(event.pos) if is_click else (-1, -1)
        if key == pygame.K_SPACE or self._start.collidepoint(click):
            self.is_paused = not self.is_paused
        elif key == pygame.K_f or self._speed.collidepoint(click):
            self._referee.pace = 0 if self._referee.pace else WATCHING_PACE
        elif key == pygame.K_ESCAPE:
            self._window.is_open = False
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self._scroll_by(1 if key == pygame.K_DOWN else -1)
        elif event.type == pygame.MOUSEWHEEL:
            self._scroll_by(-3 * event.y)

    def draw(self) -> None:
        window, tournament = self._window, self._tournament
        window.canvas.fill(BACKGROUND)
        title = self._referee.game.title
        window.write(title, (18, 29), 22, INK, anchor="midleft", bold=True, width=250)
        if not tournament.is_over:
            self._button(self._start, "Start" if self.is_paused else "Pause")
            self._button(self._speed, "Fast" if self._referee.pace else "Slow")
        self._draw_board()
        if tournament.results:
            news = report.sentence(tournament, tournament.results[-1])
            width = BOARD.width if self._is_single else 640
            window.write(news, (18, 618), 15, INK, anchor="midleft", width=width)
        if not self._is_single:
            self._draw_table()

    def _scroll_by(self, rows: int) -> None:
        self._scroll = max(0, min(self._scroll + rows, len(self._tournament.totals) - ROWS))

    def _button(self, area: pygame.Rect, label: str) -> None:
        pygame.draw.rect(self._window.canvas, HOLE, area, border_radius=6)
        self._window.write(label, area.center, 16, INK, anchor="center", bold=True)

    def _draw_board(self) -> None:
        pygame.draw.rect(self._window.canvas, PANEL, BOARD, border_radius=8)
        match = self._referee.featured
        self._draw_spots(match.board.view() if match else self._opening, BOARD.inflate(-24, -84))
        players = [seat.entrant for seat in match.seats] if match else []
        for side, player in enumerate(players):
            at = (BOARD.centerx, BOARD.bottom - 22 if side else BOARD.top + 22)
            self._window.write(
                player.name, at, 18, SIDES[side], anchor="center", bold=True, width=440
            )

    def _draw_spots(self, spots: list[Spot], area: pygame.Rect) -> None:
        xs, ys = [spot.x for spot in spots], [spot.y for spot in spots]
        # Staggered rows nest, as in a honeycomb.
        rise = 3**0.5 if len({x % 2 for x in xs}) > 1 else 2
        unit = min(
            area.width / (max(xs) - min(xs) + 2), area.height / ((max(ys) - min(ys)) * rise + 2)
        )
        for spot in spots:
            centre = (
                area.centerx + (spot.x - (min(xs) + max(xs)) / 2) * unit,
                area.centery + (spot.y - (min(ys) + max(ys)) / 2) * unit * rise,
            )
            if spot.piece is None:
                colour, radius = FAINT_HOLE if spot.faint else HOLE, 0.4 * unit
            else:
                colour, radius = SIDES[spot.piece], 0.8 * unit
            pygame.draw.aacircle(self._window.canvas, colour, centre, radius)
            if spot.marked:
                pygame.draw.aacircle(self._window.canvas, GOLD, centre, radius + 2, 2)

    def _draw_table(self) -> None:
        window, tournament = self._window, self._tournament
        pygame.draw.rect(window.canvas, PANEL, TABLE, border_radius=8)
        titles = {key: title for title, key in report.COLUMNS.items()}
        self._draw_row(0, {"rank": "", "name": "Name", "stage": "Reached", **titles}, DIM)
        for line, row in enumerate(report.table(tournament)[self._scroll :][:ROWS], 1):
            self._draw_row(line, row, GOLD if tournament.is_over and row["rank"] == 1 else INK)
        progress = report.progress(tournament)
        window.write(progress, (TABLE.right, 618), 15, GOLD, anchor="midright", width=310)

    def _draw_row(self, line: int, row: report.Row, colour: Colour) -> None:
        area = pygame.Rect(TABLE.left, TABLE.top + 6 + line * ROW_HEIGHT, TABLE.width, ROW_HEIGHT)
        if line % 2:
            self._window.canvas.fill(STRIPE, area)
        write, y = self._window.write, area.centery
        write(str(row["rank"]), (area.left + 32, y), 14, DIM, anchor="midright")
        has_stages = report.has_stages(self._tournament)
        width = 150 if has_stages else 230
        write(row["name"], (area.left + 42, y), 15, colour, anchor="midleft", width=width)
        if has_stages:
            write(row["stage"], (area.left + 200, y), 14, DIM, anchor="midleft")
        for column, key in enumerate(reversed(report.COLUMNS.values())):
            write(str(row[key]), (area.right - 14 - 40 * column, y), 15, colour, anchor="midright")
