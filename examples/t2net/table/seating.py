"""Gets this machine's players their seats. Each is an anetpy player, which speaks for that seat."""

from anetpy import AnetError
from t2net.table import messages as m
from t2net.table.network import Network
from t2net.table.seat import LocalSeat
from t2net.table.stage import Stage


class Seating:
    def __init__(self, network: Network, stage: Stage) -> None:
        self._session = network.session
        self._network = network
        self._stage = stage

    def update(self, seats: list[LocalSeat]) -> None:
        """Enrol the new seats, and call a player ready once it is seated and its bot has loaded."""
        for seat in seats:
            if seat.player is None and seat.refusal is None:
                self._enrol(seat, is_first=all(s.player is not self._session.me for s in seats))
            if seat.player and seat.player.id in self._session.players:
                bot = seat.entrant.bot
                loading = bot is not None and not (bot.info or bot.error)
                self._network.referee.roster.set_ready(
                    bool(seat.number) and not loading, seat.player
                )

    def sit(self, seat: LocalSeat) -> None:
        """Ask for a seat, or tell the table of a new team."""
        name = m.tidy(seat.entrant.name, m.NAME_LENGTH)
        team = m.tidy(seat.entrant.team, m.NAME_LENGTH)
        self._network.send(m.Sit(name, team, seat.entrant.bot is not None, seat.away), seat.player)
        seat.refusal, seat.away = None, False

    def step_away(self, seat: LocalSeat, note: str) -> None:
        """Leave the seat or, with no note, come back to it."""
        if (seat.away or seat.refusal) and not note:
            self.sit(seat)
        else:
            seat.away = True
            self._network.send(m.Stand(note), seat.player)

    def release(self, seat: LocalSeat) -> None:
        """Give a seat up for good. The machine's first player stays, to watch and chat."""
        if seat.player and seat.player is self._session.me:
            self._network.send(m.Stand(), seat.player)
            self._network.referee.roster.set_ready(False)
        elif seat.player and seat.player.id in self._session.players:
            self._session.remove_player(seat.player)

    def _enrol(self, seat: LocalSeat, *, is_first: bool) -> None:
        name = m.tidy(seat.entrant.name, m.NAME_LENGTH) or "Player"
        try:
            seat.player = self._session.me if is_first else self._session.create_player(name)
        except AnetError as error:
            self._stage.refuse(seat, str(error))
        else:
            self.sit(seat)
