"""Replay files: loaded, played back and drawn.

An input that is a MessagePack map becomes a file's body, with the ending that its plays lead to,
since a replay with any other is refused. Any other input is the whole file.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from msgspec import msgpack

from fuzzing import screen
from t2net.notices import describe
from t2net.replay import MAGIC, VERSION, Playback, Replay, ReplayError
from t2net.rules import Discard, LevelUp, Resign, Special, Use

SAVED = Path(__file__).parents[1] / "t2net" / "format-1.t2r"
_MAPS = range(0x80, 0x90)


def _as_file(data):
    if not data or data[0] not in _MAPS:
        return data
    with suppress(Exception):  # Whatever goes wrong here will go wrong again in `load`.
        replay = msgpack.decode(data, type=Replay)
        replay.end = replay.start.copy()
        if replay.end.is_well_formed:
            playback = Playback(replay)
            playback.seek(playback.duration)
            replay.end = playback.game
            data = msgpack.encode(replay)
    return MAGIC + bytes([VERSION]) + zlib.compress(data, 1)


def run(data):
    with TemporaryDirectory() as folder:
        path = Path(folder, "game.t2r")
        path.write_bytes(_as_file(data))
        try:
            playback = Playback(Replay.load(path))
        except ReplayError:
            return
    outcomes = []
    for _ in range(3):
        outcomes += playback.advance(playback.duration / 2)
        views = playback.fields()
        assert all(view.ghost for view in views if view.piece)
    assert playback.finished, "it never ends"
    for outcome in outcomes:
        describe(outcome, views)
    playback.game.team_ranking()
    playback.seek(playback.duration / 2)
    with screen.window() as surface:
        screen.draw(
            surface, screen.default_skin(), playback.fields(), playback.rules, outcomes[-9:]
        )


def seeds():
    """Return the saved game, and short stretches of it in which players have specials to use."""
    saved, rng = Replay.load(SAVED), Random(1)
    playback, stretches = Playback(saved), []
    for share in 0, 0.3, 0.6, 0.9:
        playback.seek(share * playback.duration)
        replay = Replay.begin(saved.players, playback.game)
        replay.steps = [step for step in saved.steps if step.ms > playback.position * 1000][:20]
        for number, board in replay.start.boards.items():
            board.inventory = tuple(rng.sample(list(Special), 5))
            uses = [Use(special, rng.choice(list(saved.players))) for special in board.inventory]
            for play in *uses[:4], Discard(), LevelUp():
                replay.record(saved.steps[-1].ms / 1000, number, play)
        replay.record(saved.steps[-1].ms / 1000, number, Resign())
        stretches.append(msgpack.encode(replay))
    return [SAVED.read_bytes(), *stretches]
