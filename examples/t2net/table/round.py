"""One game as this machine sees it: a little ahead of what everyone has agreed on.

A local play is sent off, and applied at once to a prediction, so input never waits for the network.
The prediction is the agreed game plus the local plays that have not come back yet. When another
machine's attack is ordered before them, it is simply worked out again.
"""

from collections.abc import Callable
from contextlib import suppress

from anetpy import Player
from t2net.replay import Replay
from t2net.rules import Game, IllegalPlay, Landed, Outcome, Play
from t2net.table.messages import Turn
from t2net.table.state import Played, Seat, State
from t2net.views import Pose, Poses

type Send = Callable[[Turn, Player | None], None]


class Round:
    def __init__(self, state: State, game: Game, send: Send) -> None:
        self.serial = state.serial
        self.lineup = state.lineup
        self.agreed = game
        self.game = game.copy()
        """The prediction."""
        self.seconds = 0.0
        """The time played here, pauses left out."""
        self.poses = Poses()
        self.replay = Replay.begin({n: seat.badge for n, seat in state.lineup.items()}, game)
        self._send = send
        self._unconfirmed: list[tuple[int, Play]] = []
        self._stale = False
        self._outcomes: list[Outcome] = []

    def includes(self, number: int, seat: Seat) -> bool:
        return number in self.lineup and self.lineup[number].player == seat.player

    def play(self, player: Player | None, number: int, play: Play) -> None:
        """Make a play for a local player."""
        outcomes = self.game.apply(number, play)
        # Only the player's own landing is announced early. The rest may yet turn out otherwise.
        self._outcomes += [outcome for outcome in outcomes if isinstance(outcome, Landed)]
        self._unconfirmed.append((number, play))
        self._send(Turn(self.serial, play), player)

    def confirm(self, played: Played) -> None:
        """Take note of a play, anyone's, that has been applied to the agreed game."""
        if played.outcomes:
            self.replay.record(self.seconds, played.number, played.play)
        self._stale = True
        if (played.number, played.play) in self._unconfirmed:
            self._unconfirmed.remove((played.number, played.play))
            self._outcomes += [each for each in played.outcomes if not isinstance(each, Landed)]
        else:
            self._outcomes += played.outcomes

    def finish(self) -> None:
        """Forget the plays that came too late to count."""
        self._unconfirmed.clear()
        self._stale = True

    def predict(self) -> None:
        if self._stale:
            self._stale = False
            self.game = self.agreed.copy()
            for number, play in self._unconfirmed:
                with suppress(IllegalPlay):  # Only if the host has played in this player's name.
                    self.game.apply(number, play)

    def lead(self, number: int) -> int:
        """Count a local player's plays that have not come back."""
        return sum(player == number for player, _ in self._unconfirmed)

    def hover(self, number: int, pose: Pose) -> None:
        self.poses.note(number, pose)
        self.replay.record(self.seconds, number, pose)

    def take_outcomes(self) -> list[Outcome]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes
