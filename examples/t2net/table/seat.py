"""A player on this machine: their falling piece, and gravity."""

from math import inf

from msgspec import Struct

from anetpy import Player
from t2net.bots import Runner
from t2net.rules import Discard, Falling, Move, Place, Resign, Use, fall_interval
from t2net.table.round import Round
from t2net.table.state import State
from t2net.views import Phase, Pose


class Entrant(Struct, frozen=True):
    """Who wants a seat. The table closes the bot when it is done with it."""

    name: str
    team: str = ""
    bot: Runner | None = None


class LocalSeat:
    """Moves take effect at once, and do nothing while the player has no piece in play."""

    def __init__(self, entrant: Entrant) -> None:
        self.entrant = entrant
        self.player: Player | None = None
        self.number: int | None = None
        self.piece: Falling | None = None
        self.away = False
        self.refusal: str | None = None
        """Why the table gave the player no seat."""
        self.round: Round | None = None
        """The game in which the player can act right now."""
        self.due = inf
        """When, in the round's time, the piece next falls or appears."""
        self._entered: Round | None = None
        self._number = 0
        self._delay = 0.0

    def move(self, move: Move) -> None:
        if not (self.round and self.piece):
            return
        moved = self.piece.moved(move, self.round.game.boards[self._number].field)
        if move is Move.DROP or (move is Move.DOWN and moved == self.piece):
            self._place(self.round, moved, dropped=move is Move.DROP)
            return
        self.piece = moved
        if move is Move.DOWN:
            self.due = self.round.seconds + fall_interval(self.round.game.level)
        self.round.hover(self._number, self.pose(self.round, moved))

    def use(self, target: int) -> None:
        """Play the current special on a player."""
        if self.round and target in [board.number for board in self.round.game.living]:
            for special in self.round.game.boards[self._number].inventory[:1]:
                self.round.play(self.player, self._number, Use(special, target))
                self._follow(self.round)

    def discard(self) -> None:
        if self.round and self.round.game.boards[self._number].inventory:
            self.round.play(self.player, self._number, Discard())

    def resign(self) -> None:
        if self.round:
            self.round.play(self.player, self._number, Resign())
            self._follow(self.round)

    def pose(self, round: Round, piece: Falling) -> Pose:
        return Pose(round.game.boards[self._number].placed, piece.x, piece.y, piece.rotation)

    def enter(self, state: State, round: Round) -> None:
        """Take part in a game that has just begun, if the player has a seat."""
        self.reset()
        number = state.number_of(self.player.id) if self.player else None
        self._entered, self._number = round if number in round.lineup else None, number or 0
        self.update(state)

    def update(self, state: State) -> None:
        """Catch up with the table."""
        self.number = state.number_of(self.player.id) if self.player else None
        self._delay = state.settings.piece_delay_ms / 1000
        if self._entered is None or state.phase is Phase.LOBBY:
            self.reset()
            return
        self._follow(self._entered)
        if state.phase is Phase.PAUSED:
            self.round = None

    def reset(self) -> None:
        self.round, self.piece, self.due = None, None, inf

    def fall(self) -> None:
        """Apply gravity, if it is time. A frame that comes late still moves the piece one row."""
        if self.round and self.piece and self.round.seconds >= self.due:
            round, due = self.round, self.due + fall_interval(self.round.game.level)
            self.move(Move.DOWN)
            if self.piece and due > round.seconds:
                self.due = due

    def _place(self, round: Round, piece: Falling, *, dropped: bool) -> None:
        round.play(self.player, self._number, Place(piece.x, piece.y, piece.rotation, dropped))
        self.piece, self.due = None, round.seconds + self._delay
        self._follow(round)

    def _follow(self, round: Round) -> None:
        """Fit the piece to the predicted field, or bring on the next one."""
        board = round.game.boards[self._number]
        if not board.alive or round.game.over:
            self.reset()
            return
        self.round = round
        if self.piece and self.piece.piece == round.game.piece(self._number):
            self.piece = self.piece.lifted(board.field)
        elif self.piece or self.due == inf or round.seconds >= self.due:
            self.piece = round.game.spawn(self._number).lifted(board.field)
            self.due = round.seconds + fall_interval(round.game.level)
