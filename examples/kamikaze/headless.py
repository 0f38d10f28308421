"""Plays without a window. A bot takes this machine's seat, and accepts the table as it is set."""

from collections.abc import Iterator

from anetpy_games.command import Problem
from kamikaze.bot import Bot
from kamikaze.client import Outcome
from kamikaze.game import Game
from kamikaze.protocol import Intent


def hand_to_bot(game: Game) -> Iterator[None]:
    """Let a bot play one game. Take a turn of this after each `poll`."""
    game.autopilot = Bot(game.rng)
    client, answered = game.client, None
    while not client.outcome:
        if client.is_choosing and client.state is not answered:
            answered = client.state
            client.choose(answered.map, answered.bots, Intent.PICK)
        yield


def play(game: Game) -> Outcome:
    for _ in hand_to_bot(game):
        if game.ending:
            raise Problem(game.ending)
        game.poll(game.ticker.wait)
    assert game.client.outcome
    return game.client.outcome
