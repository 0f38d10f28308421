"""What a referee says to players and agents.

Each player's process is a guest in a session that its own machine hosts. A referee hosts that
session itself, or joins the agent's. A *seat* names one process for one game; it is secret, since
it is also what lets that process in.
"""

from typing import Annotated

from msgspec import Meta, Struct

from anetpy import kit
from gamenet.board import MOVE_BYTES, Outcome

GAME = "gamenet"
LOCALLY = "udp://127.0.0.1:0"
MOST_SEATS = 60
"""How many programs one machine runs at once. Windows cannot wait on many more."""

Move = Annotated[bytes, Meta(max_length=MOVE_BYTES)]
Text = Annotated[str, Meta(max_length=1000)]


class Inquire(kit.Request, frozen=True):
    """Referee to agent."""


class Offer(kit.Reply, frozen=True):
    game: str
    programs: list[str]


class Start(Struct, frozen=True, tag=True):
    """Referee to agent. `Seated` may follow, and `Exited` always does."""

    seat: Text
    program: Text
    seed: Text


class Stop(Struct, frozen=True, tag=True):
    seat: Text


class Seated(Struct, frozen=True):
    seat: Text
    player: int


class Exited(Struct, frozen=True, tag=True):
    seat: Text
    how: Text


class ToSeat(kit.Request, frozen=True):
    """Referee to player. `move` is the opponent's, or empty if the player has seen them all."""

    seat: Text
    move: Move


class Turn(ToSeat, frozen=True):
    """Answered by `Moved` or `Broke`."""


class Moved(kit.Reply, frozen=True):
    move: Move


class Broke(kit.Reply, frozen=True):
    how: Text


class Finish(ToSeat, frozen=True):
    """The game has been played out. Answered by `Verdict`."""


class Verdict(kit.Reply, frozen=True):
    """How the game ended on the player's own board."""

    outcome: Outcome | None


MESSAGES: list[type[Struct]] = [
    Inquire,
    Offer,
    Start,
    Stop,
    Seated,
    Exited,
    Turn,
    Moved,
    Broke,
    Finish,
    Verdict,
]
