"""What a bot is told, and what it may answer. Players and teams are numbered from 1."""

from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from t2net.rules import Discard, Falling, Field, Move, Special
from t2net.rules.plays import Number


class BotError(Exception):
    """A bot cannot be found, loaded or played. The text is for the user."""


class BotInfo(Struct, frozen=True):
    """How a bot appears in the list of players."""

    name: str
    author: str = ""
    email: str = ""
    description: str = ""
    version: str = ""
    date: str = ""
    specials: bool = True
    """If false, the bot sees special blocks as plain ones, and an empty inventory."""
    pentominoes: bool = True
    """If false, the bot forfeits games that deal them."""
    configurable: bool = False
    """Whether the bot has a `configure` method. T2net fills this in."""


class Setup(Struct, frozen=True):
    """The game that is about to start."""

    width: int
    height: int
    specials: bool
    pentominoes: bool
    teams: tuple[tuple[int, ...], ...]
    """The players of team 1, team 2 and so on."""
    player: int
    team: int
    delay_ms: int
    """The time between two calls of `act`."""
    names: dict[int, str]
    seed: int
    """For the bot's own luck, so that a seeded game repeats."""

    @property
    def friends(self) -> tuple[int, ...]:
        """The bot's team, itself included."""
        return next(team for team in self.teams if self.player in team)


class Heard(Struct, frozen=True):
    """A line of chat. A spectator's `player` is 0."""

    player: int
    text: str


class Seen(Struct, frozen=True):
    """A special that was played, or else `lines` that were added. A `target` of 0 is everyone."""

    source: int
    target: int
    special: Special | None = None
    lines: int = 0


class View(Struct, frozen=True):
    """The game at the moment when a bot may act."""

    field: Field
    piece: int
    next_piece: int
    x: int
    y: int
    rotation: int
    serial: int
    """How many pieces the bot has laid in this game."""
    inventory: tuple[Special, ...]
    """The current special comes first."""
    level: int
    alive: tuple[int, ...]
    fields: Mapping[int, Field]
    late: int = 0
    """The calls that the bot missed since the last one, by thinking too long."""
    missed: int = 0
    """The pieces that came and landed since the last call, unseen."""
    messages: tuple[Heard, ...] = ()
    actions: tuple[Seen, ...] = ()

    @property
    def falling(self) -> Falling:
        """The current piece, on which moves can be tried out."""
        return Falling(self.piece, self.x, self.y, self.rotation)


class Result(Struct, frozen=True):
    """How a game ended. Rankings start with the winner; the rest is by player."""

    ranking: tuple[int, ...]
    team_ranking: tuple[int, ...]
    scores: dict[int, int]
    team_scores: dict[int, int]
    games: dict[int, int]
    lines: dict[int, int]
    lines_added: dict[int, int]


# Tagged like `Discard`, so that any action can cross a pipe.
class PlaySpecial(Struct, frozen=True, array_like=True, tag=10):
    """Play the current special on a player."""

    target: Number


class Say(Struct, frozen=True, array_like=True, tag=11):
    """Chat, with the same commands as people have."""

    text: str


Action = Move | PlaySpecial | Discard | Say


class Bot:
    """A player that is a program. One instance plays game after game; only `act` is required."""

    info: ClassVar[BotInfo]
    setup: Setup

    def start(self) -> None:
        """Prepare for the game that `self.setup` describes."""

    def act(self, view: View) -> Action | None:
        """Do one thing, or nothing."""
        raise NotImplementedError("a bot needs an act method")

    def end(self, result: Result) -> Say | None:
        """Learn from a finished game, and perhaps comment on it."""
        return None

    def configure(self) -> None:
        """Answer the Param button. This may take as long as it likes."""

    def describe(self) -> BotInfo:
        """Return `info`, which by default holds just the name of the class."""
        kind = type(self)
        info = getattr(kind, "info", BotInfo(kind.__name__))
        return replace(info, configurable=kind.configure is not Bot.configure)
