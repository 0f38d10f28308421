"""The words around and over the arena: the players, the time, and what the table is waiting for."""

import math

import pygame
from pygame import Rect, Surface

from anetpy_games.window import Window
from kamikaze.client import Client, Outcome
from kamikaze.game import Game
from kamikaze.protocol import Phase
from kamikaze.referee import CRUMBLING_SHARE
from kamikaze.window import sprites
from kamikaze.world import ItemKind, Seat, World

WARNING_SECONDS = 3
SIZE = WIDTH, HEIGHT = 960, 740
ARENA = Rect(24, 78, 912, 624)
BACKGROUND, CARD = sprites.INK, (38, 42, 62)
BRIGHT, DIM, ACCENT = (240, 242, 250), (150, 158, 186), (255, 196, 70)


def draw_seats(window: Window, world: World, mine: int | None) -> None:
    width = min(180, ARENA.width // max(1, len(world.seats)))
    left = (WIDTH - width * len(world.seats)) // 2
    for number, seat in enumerate(world.seats):
        card = Rect(left + number * width + 2, 12, width - 4, 56)
        pygame.draw.rect(window.canvas, CARD, card, border_radius=10)
        if number == mine:
            pygame.draw.rect(window.canvas, ACCENT, card, 2, border_radius=10)
        _draw_seat(window, card, number, seat)


def _draw_seat(window: Window, card: Rect, number: int, seat: Seat) -> None:
    picture = sprites.figure(number, 36)
    window.canvas.blit(picture if seat.lives else _faded(picture), card.move(4, 10))
    x, y = card.x + 42, card.y + 40
    colour = BRIGHT if seat.lives else DIM
    window.write(seat.name, (x, card.y + 6), 15, colour, bold=True, width=card.right - x - 4)
    if not seat.lives:
        window.write("out", (x, y), 14, DIM, anchor="midleft")
        return
    for icon, count in (
        (sprites.heart(16), seat.lives),
        (sprites.pickup(ItemKind.BOMB, 20), seat.bombs),
    ):
        x = window.canvas.blit(icon, icon.get_rect(midleft=(x, y))).right + 1
        x = window.write(str(count), (x, y), 14, BRIGHT, anchor="midleft").right + 5


def _faded(picture: Surface) -> Surface:
    grey = pygame.transform.grayscale(picture)
    grey.set_alpha(90)
    return grey


def draw_play(window: Window, client: Client) -> None:
    now, y = client.now, HEIGHT - 19
    if now < 0:
        _card(window, str(math.ceil(-now)), "Get ready", width=200)
    keys = "Arrows or WASD: move     Space: bomb     Esc: leave"
    is_playing = client.seat in client.world.survivors
    hint = keys if is_playing else "You are watching.     Esc: leave"
    window.write(hint, (ARENA.left, y), 15, DIM, anchor="midleft")
    seconds = client.state.seconds
    left = math.ceil(min(seconds, max(0, seconds - now)))
    time, colour = f"{left // 60}:{left % 60:02}", BRIGHT
    if left <= seconds * CRUMBLING_SHARE + WARNING_SECONDS:
        time, colour = f"The ground gives way!   {time}", ACCENT
    window.write(time, (ARENA.right, y), 20, colour, anchor="midright", bold=True)


def draw_outcome(window: Window, outcome: Outcome) -> None:
    winner = outcome.summary()["winner"]
    _card(window, "A draw" if winner is None else f"{winner} wins", "Game over", y=ARENA.top + 100)


def draw_lobby(window: Window, game: Game, address: str) -> None:
    client, state = game.client, game.client.state
    window.write("KAMIKAZE", (WIDTH // 2, 40), 40, ACCENT, anchor="center", bold=True)
    if address:
        invitation = f"Others join with:  kamikaze join {address}"
        window.write(invitation, (WIDTH // 2, HEIGHT - 19), 15, DIM, anchor="center")
    if state.phase is Phase.LAUNCHED:
        _card(window, "Waiting for a player" if state.maps else "Connecting…", "Esc: leave")
        return
    names = {player.id: player.name for player in game.people}
    title = f"{state.maps[state.map].capitalize()}, {state.bots} bot{'s' * (state.bots != 1)}"
    if client.is_choosing:
        hint = f"Left, Right: map     Up, Down: bots (up to {state.most_bots})     Enter: play"
    elif state.phase is Phase.MAP:
        hint = f"{names.get(state.chooser, 'The first player')} is choosing."
    elif state.chooser == client.player and len(names) < state.people:
        hint = f"Waiting for {state.people - len(names)} more.     Enter: start without them"
    else:
        hint = "Waiting for players."
    _card(window, title, f"Here: {', '.join(names.values())}", hint)


def _card(
    window: Window, title: str, *lines: str, width: int = 600, y: int = ARENA.centery
) -> None:
    card = Rect(0, 0, width, 92 + 30 * len(lines)).move_to(center=(ARENA.centerx, y))
    glass = Surface(card.size, pygame.SRCALPHA)
    pygame.draw.rect(glass, (*BACKGROUND, 232), glass.get_rect(), border_radius=18)
    window.canvas.blit(glass, card)
    x, room = card.centerx, width - 32
    window.write(title, (x, card.y + 44), 38, BRIGHT, anchor="center", bold=True, width=room)
    for index, line in enumerate(lines):
        colour = ACCENT if index == len(lines) - 1 else DIM
        window.write(line, (x, card.y + 90 + 30 * index), 17, colour, anchor="center", width=room)
