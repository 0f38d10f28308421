"""This machine's side of a table: the game being shown, the local players, and the notices."""

from collections.abc import Mapping

from msgspec.structs import replace

from anetpy import Player
from t2net.notices import Chat, GameOver, GameStarted, Info, Notice
from t2net.table.crew import Crew
from t2net.table.round import Round, Send
from t2net.table.seat import LocalSeat
from t2net.table.state import Change, Ended, Played, Refused, Seat, State
from t2net.views import FieldView, Phase, Pose


class Stage:
    def __init__(self, crew: Crew, send: Send) -> None:
        self.round: Round | None = None
        self.notices: list[Notice] = []
        self._crew = crew
        self._send = send

    def tell(self, *lines: str) -> None:
        self.notices += map(Info, lines)

    def refuse(self, seat: LocalSeat, why: str) -> None:
        seat.refusal = why
        self.tell(f"{seat.entrant.name} has no seat: {why}.")

    def hear(self, state: State, line: Chat | Info) -> None:
        self.notices.append(line)
        if isinstance(line, Chat):
            self._crew.heard(state, line)

    def hover(self, state: State, sender: Player, poses: Mapping[int, Pose]) -> None:
        if self.round and state.phase is not Phase.LOBBY:
            for number, seat in self.round.lineup.items():
                if number in poses and seat.machine == sender.machine:
                    self.round.hover(number, poses[number])

    def show(self, state: State, change: Change) -> None:
        """Follow a change that has just been made to the state."""
        match change:
            case GameStarted() if state.game:
                self.round = Round(state, state.game, self._send)
                self._crew.begin(state, self.round)
                self.notices.append(change)
            case Played() if self.round:
                self.round.confirm(change)
                self._collect()
            case Ended(result, last) if self.round:
                self.round.finish()
                self._crew.end(state, self.round)
                self.notices.append(GameOver(result, self.round.replay, last))
            case Refused(player, why):
                for seat in self._crew.seats:
                    if seat.player and seat.player.id == player:
                        self.refuse(seat, why)
            case _ if not isinstance(change, Played | Ended):
                self.notices.append(change)

    def pass_time(self, state: State, elapsed: float) -> None:
        if self.round and state.phase is Phase.PLAYING:
            self.round.seconds += elapsed

    def play(self, state: State, lag: float, elapsed: float) -> None:
        """Run the local players for one frame."""
        if self.round:
            self.round.predict()
        self.notices += self._crew.play(state, lag, elapsed)

    def take_notices(self) -> list[Notice]:
        self._collect()
        notices, self.notices = self.notices, []
        return notices

    def fields(self, state: State, players: Mapping[int, Player]) -> list[FieldView]:
        """Show each seat, and while a game lasts, those who have left it too."""
        playing = self.round.lineup if self.round and state.phase is not Phase.LOBBY else {}
        views = []
        for number, seat in sorted((playing | state.seats).items()):
            player = players.get(seat.player)
            view = self._field(state, number, seat)
            views.append(
                replace(view, is_local=player.is_local, quiet=player.quiet) if player else view
            )
        return views

    def _field(self, state: State, number: int, seat: Seat) -> FieldView:
        """All fields have one size: the last game's stay on view only until the size changes."""
        round, rules = self.round, state.settings.rules
        if round and state.phase is not Phase.LOBBY:
            rules = round.game.rules
            if round.includes(number, seat):
                local = next((each for each in self._crew.seats if each.number == number), None)
                piece = local.piece if local else round.poses.piece(round.game, number)
                return FieldView.in_game(number, round.lineup[number].badge, round.game, piece)
        elif round and round.includes(number, seat) and round.game.rules.size == rules.size:
            return FieldView.in_game(number, seat.badge, round.agreed, None)
        return FieldView.waiting(number, seat.badge, state.teams()[number], rules)

    def _collect(self) -> None:
        for outcome in self.round.take_outcomes() if self.round else ():
            self.notices.append(outcome)
            self._crew.saw(outcome)
