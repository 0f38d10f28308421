"""Games saved as their plays, and played back through the rules.

A file is `MAGIC`, one byte of version, and a zlib-compressed MessagePack `Replay`. It ends with the
game as it stood at the finish, and loads only if its plays lead exactly there.
"""

import zlib
from datetime import datetime
from itertools import count, pairwise
from pathlib import Path
from typing import Annotated

import msgspec
import platformdirs
from msgspec import Meta, Struct

from t2net.rules import Game, IllegalPlay, Outcome, Play, Rules
from t2net.rules.plays import Number
from t2net.views import Badge, FieldView, Pose, Poses

MAGIC = b"T2net replay\n"
VERSION = 1
SUFFIX = ".t2r"
MOST_BYTES = 32 * 1024 * 1024
MOST_STEPS_WITH_POSES = 200_000
"""Beyond this many steps, a recording keeps only the plays."""
MOST_STEPS = 1_000_000
"""A step takes 25 times its size in memory, and a file may pack a thousand into a few bytes."""
_DAMAGE = (zlib.error, msgspec.DecodeError, UnicodeDecodeError, IllegalPlay, RecursionError)


class ReplayError(Exception):
    """A replay cannot be read or written. The message is for the user."""


class Step(Struct, frozen=True, array_like=True):
    ms: Annotated[int, Meta(ge=0)]
    """The time played so far, pauses left out."""
    number: int
    play: Play | Pose


class Replay(Struct):
    players: dict[Number, Badge]
    start: Game
    """The game when recording began: a late spectator's is under way."""
    steps: Annotated[list[Step], Meta(max_length=MOST_STEPS)]
    end: Game

    @classmethod
    def begin(cls, players: dict[int, Badge], game: Game) -> Replay:
        """Start recording a game, which goes on to become the `end`."""
        return cls(players, game.copy(), [], game)

    def record(self, seconds: float, number: int, play: Play | Pose) -> None:
        if not isinstance(play, Pose) or len(self.steps) < MOST_STEPS_WITH_POSES:
            self.steps.append(Step(round(seconds * 1000), number, play))

    def to_bytes(self) -> bytes:
        return MAGIC + bytes([VERSION]) + zlib.compress(msgspec.msgpack.encode(self))

    def save(self, path: Path | str, *, overwrite: bool = True) -> None:
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with open(path, "wb" if overwrite else "xb") as file:
                file.write(self.to_bytes())
        except OSError as error:
            raise ReplayError(f"cannot write {path}: {error.strerror}") from error

    @classmethod
    def load(cls, path: Path | str) -> Replay:
        try:
            with open(path, "rb") as file:
                magic, version, body = file.read(len(MAGIC)), file.read(1), file.read(MOST_BYTES)
        except OSError as error:
            raise ReplayError(f"cannot read {path}: {error.strerror}") from error
        if magic != MAGIC:
            raise ReplayError(f"{path} is not a T2net replay")
        if version > bytes([VERSION]):
            raise ReplayError(f"{path} was saved by a newer T2net (format {version[0]})")
        try:
            encoded = zlib.decompressobj().decompress(body, MOST_BYTES)
            replay = msgspec.msgpack.decode(encoded, type=cls)
            replay._verify()
        except _DAMAGE as error:
            raise ReplayError(f"{path} is damaged: {error}") from error
        return replay

    def _verify(self) -> None:
        game = self.start.copy()
        if not game.is_well_formed or self.players.keys() != game.boards.keys():
            raise IllegalPlay("its fields do not match its rules and players")
        if any(earlier.ms > later.ms for earlier, later in pairwise(self.steps)):
            raise IllegalPlay("its plays are not in the order of their times")
        for step in self.steps:
            if not isinstance(step.play, Pose):
                game.apply(step.number, step.play)
        if game != self.end:
            raise IllegalPlay("its plays do not lead to its result")


def replay_folder() -> Path:
    return platformdirs.user_data_path("t2net", appauthor=False) / "replays"


def save_automatically(replay: Replay, folder: Path | None = None) -> Path:
    """Save under the date and time, never over another file, and return the path."""
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    names = (f"{stem}-{copy}{SUFFIX}" if copy > 1 else stem + SUFFIX for copy in count(1))
    paths = ((folder or replay_folder()) / name for name in names)
    path = next(path for path in paths if not path.exists())
    replay.save(path, overwrite=False)
    return path


class Playback:
    """A replay at some point in time, to be drawn like a table."""

    game: Game
    position: float
    _poses: Poses
    _done: int

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.duration = replay.steps[-1].ms / 1000 if replay.steps else 0.0
        self._rewind()

    @property
    def rules(self) -> Rules:
        return self.game.rules

    @property
    def level(self) -> int:
        return self.game.level

    @property
    def finished(self) -> bool:
        return self._done == len(self.replay.steps)

    def fields(self) -> list[FieldView]:
        return [
            FieldView.in_game(number, badge, self.game, self._poses.piece(self.game, number))
            for number, badge in sorted(self.replay.players.items())
        ]

    def advance(self, seconds: float) -> list[Outcome]:
        """Play on, and return what happened."""
        self.position = min(self.duration, self.position + seconds)
        outcomes: list[Outcome] = []
        while not self.finished and self.replay.steps[self._done].ms / 1000 <= self.position:
            step = self.replay.steps[self._done]
            self._done += 1
            if isinstance(step.play, Pose):
                self._poses.note(step.number, step.play)
            else:
                outcomes += self.game.apply(step.number, step.play)
        return outcomes

    def seek(self, seconds: float) -> None:
        if seconds < self.position:
            self._rewind()
        self.position = max(0.0, seconds)
        self.advance(0)

    def _rewind(self) -> None:
        self.game = self.replay.start.copy()
        self.position = 0.0
        self._poses = Poses()
        self._done = 0
