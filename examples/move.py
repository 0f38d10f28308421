"""Players move around a shared window with the arrow keys. It needs pygame-ce.

python move.py Ada             # hosts, and prints the address
python move.py Bo ADDRESS      # joins
"""

import random
import sys
from typing import Annotated

import msgspec
import pygame

import anetpy

WIDTH, HEIGHT, RADIUS = 640, 480, 16
SPEED = 240  # Pixels a second.


class Position(msgspec.Struct, array_like=True):
    """A message that is outside these bounds never reaches the game."""

    x: Annotated[float, msgspec.Meta(ge=0, le=WIDTH)]
    y: Annotated[float, msgspec.Meta(ge=0, le=HEIGHT)]


def steer(here: Position, seconds: float) -> Position:
    keys, step = pygame.key.get_pressed(), SPEED * seconds
    x = here.x + (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]) * step
    y = here.y + (keys[pygame.K_DOWN] - keys[pygame.K_UP]) * step
    return Position(min(max(x, 0), WIDTH), min(max(y, 0), HEIGHT))


def draw(
    screen: pygame.Surface, font: pygame.Font, positions: dict[anetpy.Player, Position]
) -> None:
    screen.fill("gray10")
    for player, place in positions.items():
        colour = pygame.Color.from_hsva(player.id * 137 % 360, 60, 95, 100)
        pygame.draw.circle(screen, colour, (place.x, place.y), RADIUS)
        name = "".join(each for each in player.name if each.isprintable())
        label = font.render(name, True, "white")
        screen.blit(label, label.get_rect(midbottom=(place.x, place.y - RADIUS)))
    pygame.display.flip()


def play(session: anetpy.Session) -> None:
    pygame.init()
    screen = pygame.display.set_mode((WIDTH, HEIGHT))
    font, clock = pygame.Font(size=22), pygame.Clock()
    here = Position(random.uniform(50, WIDTH - 50), random.uniform(50, HEIGHT - 50))
    positions: dict[anetpy.Player, Position] = {}
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        for event in session.poll():
            match event:
                case anetpy.Joined():
                    print(f"Others can join at {session.address}", flush=True)
                    pygame.display.set_caption(session.address)
                case anetpy.Message(sender, Position() as place):
                    positions[sender] = place
                case anetpy.PlayerLeft(player):
                    positions.pop(player, None)
                case anetpy.SessionLost(reason, detail):
                    sys.exit(f"The game is over ({reason}). {detail!r}")
        here = steer(here, clock.tick(60) / 1000)
        if session.me:
            positions[session.me] = here
            # A lost position is not worth sending again: the next frame has a newer one.
            session.send(anetpy.ALL, here, delivery=anetpy.Delivery.LATEST)
        draw(screen, font, positions)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [name]:
            session = anetpy.host(f"{name}'s field", game="move", player=name, messages=[Position])
        case [name, address]:
            session = anetpy.join(address, game="move", player=name, messages=[Position])
        case _:
            sys.exit(__doc__)
    with session:
        play(session)
