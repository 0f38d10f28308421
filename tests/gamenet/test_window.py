from contextlib import closing

import pygame
import pytest

from anetpy_games.window import Window
from gamenet import window
from gamenet.entrants import Entrant
from gamenet.games.tictactoe import TicTacToe
from gamenet.machines import ThisMachine
from gamenet.referee import Referee
from gamenet.tournament import Plan, SingleGame, Tournament

PLAN = Plan("Test", (Entrant("Zoë\0", "1", "demo"), Entrant("<b>李", "2", "demo")), 100, 1)


@pytest.mark.parametrize(
    ("kind", "last_words"), [(SingleGame, "moves."), (Tournament, "champion.")]
)
def test_the_window_waits_for_start_and_shows_the_result(kind, last_words, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    tournament, written = kind(PLAN), []
    write, frames = Window.write, Window.frames

    def spy(self, text, *arguments, **options):
        written.append((text, write(self, text, *arguments, **options)))

    def user(self):
        for number, _ in enumerate(frames(self)):
            if number == 3:
                assert referee.featured is None
                yield [
                    pygame.Event(
                        pygame.MOUSEBUTTONDOWN, button=1, pos=dict(written)["Start"].center
                    ),
                    pygame.Event(pygame.KEYDOWN, key=pygame.K_f),
                ]
            else:
                yield [pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE)] * tournament.is_over

    monkeypatch.setattr(Window, "write", spy)
    monkeypatch.setattr(Window, "frames", user)
    with closing(ThisMachine("tictactoe", {"demo": "demo"})) as machine:
        referee = Referee(tournament, TicTacToe, [machine], 2, keep=lambda _: None)
        window.attend(referee)

    texts = set(dict(written))
    assert {"Pause", "Slow", "<b>李"} <= texts
    assert ({"P", "W", "D", "L", "Pt"} <= texts) == (kind is Tournament)
    assert any(text.endswith(last_words) for text in texts)
