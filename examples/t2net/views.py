"""What a screen shows of a game, the same for a live table and a replay."""

from enum import Enum
from typing import Annotated

from msgspec import Meta, Struct

from t2net.rules import Falling, Field, Game, Rules, Special, empty_field
from t2net.rules.plays import Coordinate, Rotation


class Phase(Enum):
    LOBBY = 0
    PLAYING = 1
    PAUSED = 2


class Badge(Struct, frozen=True, array_like=True):
    """Who sits behind a field."""

    name: Annotated[str, Meta(max_length=64)]
    team: Annotated[str, Meta(max_length=64)]
    is_bot: bool


class Pose(Struct, frozen=True, array_like=True, tag=5):
    """Where a player's piece is in the air. `serial` counts the pieces that came before it."""

    serial: Annotated[int, Meta(ge=0)]
    x: Coordinate
    y: Coordinate
    rotation: Rotation


class Poses:
    """The last known place of each player's falling piece.

    A pose travels faster than the plays before it, so those of the next few pieces are kept too.
    """

    _AHEAD = 8

    def __init__(self) -> None:
        self._poses: dict[tuple[int, int], Pose] = {}

    def note(self, number: int, pose: Pose) -> None:
        self._poses[number, pose.serial % self._AHEAD] = pose

    def piece(self, game: Game, number: int) -> Falling:
        board, new = game.boards[number], game.spawn(number)
        pose = self._poses.get((number, board.placed % self._AHEAD))
        if pose is None or pose.serial != board.placed:
            return new
        piece = Falling(new.piece, pose.x, pose.y, pose.rotation)
        return piece.lifted(board.field) if piece.is_possible(board.field) else new


class FieldView(Struct, frozen=True, kw_only=True):
    """One player's field and all that is drawn around it."""

    number: int
    name: str
    team: str
    team_number: int
    is_bot: bool
    field: Field
    is_local: bool = False
    playing: bool = False
    """Whether the player takes part in the game shown."""
    alive: bool = True
    piece: Falling | None = None
    next_piece: int | None = None
    inventory: tuple[Special, ...] = ()
    lines: int = 0
    lines_added: int = 0
    quiet: bool = False
    """Whether the player's machine has stopped answering."""

    @property
    def ghost(self) -> Falling | None:
        """Where the piece would land."""
        return self.piece.dropped(self.field) if self.piece else None

    @classmethod
    def waiting(cls, number: int, badge: Badge, team_number: int, rules: Rules) -> FieldView:
        return cls(
            number=number,
            name=badge.name,
            team=badge.team,
            team_number=team_number,
            is_bot=badge.is_bot,
            field=empty_field(rules.width, rules.height),
        )

    @classmethod
    def in_game(cls, number: int, badge: Badge, game: Game, piece: Falling | None) -> FieldView:
        board = game.boards[number]
        active = board.alive and not game.over
        return cls(
            number=number,
            name=badge.name,
            team=badge.team,
            team_number=board.team,
            is_bot=badge.is_bot,
            field=board.field,
            playing=True,
            alive=board.alive,
            piece=piece if active else None,
            next_piece=game.piece(number, ahead=1) if active else None,
            inventory=board.inventory,
            lines=board.lines,
            lines_added=board.lines_added,
        )


class Standing(Struct, frozen=True):
    """One row of the teams and scores."""

    number: int
    name: str
    team: str
    is_bot: bool
    is_local: bool
    score: int
    team_score: int
    games: int
