"""The messages between the host and its clients. A message's opcode is its place in `MESSAGES`."""

from enum import IntEnum

from msgspec import Struct

from kamikaze.world import NOBODY, Action, Grid, Item, Seat

GAME = "kamikaze"
TO_HOST, TO_CLIENT = 0, 1
"""The two channels. They tell the directions apart on a machine that is both."""
TICKS_A_SECOND = 20
USUAL_SECONDS = 90


class Table(Struct, frozen=True):
    grid: Grid


class Players(Struct, frozen=True):
    seats: list[Seat]


class Items(Struct, frozen=True):
    items: list[Item]


class AskReady(Struct, frozen=True):
    pass


class Ready(Struct, frozen=True):
    pass


class GameOver(Struct, frozen=True):
    winner: int
    """A seat, or NOBODY."""


class Phase(IntEnum):
    LAUNCHED = 0
    MAP = 1
    WAITING = 2
    PLAYING = 3


class State(Struct, frozen=True):
    """Where the table stands: enough for another machine to take over as host."""

    phase: Phase = Phase.LAUNCHED
    chooser: int = NOBODY
    people: int = 1
    """How many players the game waits for."""
    most_bots: int = 0
    bots: int = 0
    map: int = 0
    maps: list[str] = []
    seconds: int = USUAL_SECONDS
    first_tick: int = 0

    def elapsed(self, clock: float) -> float:
        """Seconds since the game began; negative in the countdown."""
        return clock - self.first_tick / TICKS_A_SECOND


class Intent(IntEnum):
    LOOK = 0
    """Only show everyone what is being considered."""
    PICK = 1
    HURRY = 2
    """Wait no longer: give the open seats to bots."""


class Choice(Struct, frozen=True):
    """From the chooser."""

    map: int
    bots: int
    intent: Intent


MESSAGES: tuple[type[Struct], ...] = (
    *(Table, Players, Items, AskReady, Ready, Action, GameOver),
    *(State, Choice),
)


class ProtocolError(Exception):
    """The other side said something that it may not, and is not listened to any more."""
