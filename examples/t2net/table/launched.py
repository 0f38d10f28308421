"""A table in a session that a launcher made, and gets back."""

import time
from collections.abc import Sequence
from contextlib import suppress

from anetpy import AnetError, Session, launch
from t2net.rules import Settings
from t2net.table.messages import MESSAGES
from t2net.table.seat import Entrant
from t2net.table.table import Table

HANDOVER_SECONDS = 5.0


def take_session() -> Session | None:
    """Return the session that T2net was launched with, if it was."""
    return launch.resume(messages=MESSAGES)


class LaunchedTable(Table):
    """Closing it gives up the seats but not the session, so nobody sees this machine leave."""

    def __init__(self, session: Session, entrants: Sequence[Entrant], settings: Settings) -> None:
        super().__init__(session, entrants, settings, simulated=False)

    def close(self, *, wait: bool = True) -> None:
        """Stand up. With `wait`, which is for when the program ends, also hand the session back."""
        for seat in self.local_seats:
            self.remove_seat(seat)
        if wait and self.session.is_open:
            self._pass_host_on()
            launch.hand_back(self.session)

    def _pass_host_on(self) -> None:
        """A launcher cannot referee, so let a machine host that is still playing."""
        heirs = [each for each in self.clients() if not (each.is_local or each.is_spectator)]
        if not (heirs and self.session.is_host):
            return
        give_up = time.monotonic() + HANDOVER_SECONDS
        with suppress(AnetError):
            self.session.transfer_host(heirs[0].player)
            while self.session.is_open and self.session.is_host and time.monotonic() < give_up:
                self.poll(0.01)
