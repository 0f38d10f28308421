"""The window, on SDL's dummy display."""

import pytest

pygame = pytest.importorskip("pygame")
pytest.importorskip("pygame_gui")

from anetpy_games.window import Window  # noqa: E402
from kamikaze.window import Screen, panels, sprites  # noqa: E402


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with Window("Kamikaze", panels.SIZE) as window:
        yield window


def pixels(window, colour):
    return pygame.mask.from_threshold(window.canvas, colour, (8, 8, 8)).count()


def test_a_game_is_chosen_played_and_lost_from_the_keyboard(lay_table, window):
    table = lay_table(people=2, most_bots=2)
    client, screen = table.host.client, Screen(window, table.host, invites=True)
    table.join("Ben\x1b\u200b 李")

    def tap(*keys, then=0.2):
        for key in keys:
            events = [pygame.Event(kind, key=key) for kind in (pygame.KEYDOWN, pygame.KEYUP)]
            screen.frame(events, 0.2)
            table.run(then)
        screen.frame([], then)

    tap(pygame.K_RIGHT, pygame.K_UP)
    assert (client.state.map, client.state.bots) == (1, 1)
    tap(pygame.K_LEFT, pygame.K_DOWN)
    tap(pygame.K_RETURN, then=3)
    assert pixels(window, sprites.SEAT_COLOURS[1]) > 100
    tap(pygame.K_d, pygame.K_DOWN, pygame.K_SPACE)
    assert list(client.world.fuses) == [client.place(0)] == [(1, 1)]
    assert pixels(window, sprites.FLAME_COLOURS[0]) == 0
    table.until(lambda: client.outcome)
    tap(pygame.K_RETURN)
    assert pixels(window, sprites.FLAME_COLOURS[0]) > 100
    assert client.is_choosing
    tap(pygame.K_ESCAPE)
    assert not window.is_open
