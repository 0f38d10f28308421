"""Scores, in the three forms that a game may give them, and the requests that carry them."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct

from anetpy import limits
from anetpy.errors import InvalidArgument
from anetpy.lobby.envelope import Packed, Request, Value
from anetpy.lobby.messages import LARGEST_PAGE, SessionId
from anetpy.session import checks
from anetpy.session.protocol import Count, Name, Voucher

MOST_POINTS = (1 << 31) - 1
LAST_SCORE_ID = 0xFFFF
LARGEST_DETAILS = 256
MOST_SCORE_IDS = 32
_BUFFER_HEADER = 3

Order = Literal["points", "best", "wins", "games"]
type ScoreId = Annotated[int, Meta(ge=0, le=LAST_SCORE_ID)]


class Score(Struct, frozen=True):
    """How one player did. `details` are the game's own, and are kept for the operator."""

    points: int
    won: bool = False
    details: bytes = b""


type AnyScore = Score | int | bytes | Mapping[int, int]
"""A `Score`, its points alone, an Anet score buffer, or values by score id."""


class Standing(Value, frozen=True):
    """A line of a leaderboard. `points` is the total, and `best` the most in one game."""

    rank: Count
    uid: Count
    name: Name
    points: int
    best: int
    wins: Count
    games: Count


class Mark(Packed):
    """A score on the wire."""

    points: Annotated[int, Meta(ge=-MOST_POINTS - 1, le=MOST_POINTS)]
    won: bool
    details: Annotated[bytes, Meta(max_length=LARGEST_DETAILS)]


class Entrant(Packed):
    voucher: Voucher
    marks: Annotated[dict[ScoreId, Mark], Meta(max_length=MOST_SCORE_IDS)]


class ReportScores(Request[None]):
    """A session and a round name a report: only the first with that name counts."""

    insists = True

    session: SessionId
    round: Name
    entrants: Annotated[list[Entrant], Meta(min_length=1, max_length=limits.PLAYERS)]


class GetLeaderboard(Request[Annotated[list[Standing], Meta(max_length=LARGEST_PAGE)]]):
    game: Name
    score_id: ScoreId
    by: Order
    after: Count
    limit: Annotated[int, Meta(ge=1, le=LARGEST_PAGE)]


def marks(score: AnyScore) -> dict[int, Mark]:
    """Return a score, in whichever form, by score id. All but the last form have the id 0."""
    if not isinstance(score, Mapping):
        return {0: _mark(score)}
    checks.number(len(score), "the number of a player's scores", 0, MOST_SCORE_IDS)
    return {checks.number(id, "a score id", 0, LAST_SCORE_ID): _mark(score[id]) for id in score}


def _mark(score: Score | int | bytes) -> Mark:
    if isinstance(score, bytes | bytearray | memoryview):
        score = _read_buffer(bytes(score))
    elif not isinstance(score, Score):
        score = Score(score)
    return Mark(
        checks.number(score.points, "a score", -MOST_POINTS - 1, MOST_POINTS),
        bool(score.won),
        checks.binary(score.details, "a score's details", LARGEST_DETAILS),
    )


def _read_buffer(buffer: bytes) -> Score:
    if len(buffer) < _BUFFER_HEADER or buffer[2] > 1:
        raise InvalidArgument("a score buffer starts with two bytes of points, then 0, or 1 if won")
    return Score(int.from_bytes(buffer[:2], signed=True), bool(buffer[2]), buffer[_BUFFER_HEADER:])
