"""Runs players on this machine for referees on others.

The agent only hosts. Referees and players both join it, so it dials nothing that a referee names,
and a referee can reach it over any driver. Its owner chooses the game and the programs.
"""

from collections.abc import Mapping
from contextlib import suppress

import anetpy
from anetpy import kit
from gamenet import games
from gamenet.protocol import (
    GAME,
    LOCALLY,
    MESSAGES,
    MOST_SEATS,
    Exited,
    Inquire,
    Offer,
    Seated,
    Start,
    Stop,
)
from gamenet.stable import Stable

MOST_REFEREES = 8


class Agent:
    def __init__(self, at: str, game: str, programs: Mapping[str, str], password: str) -> None:
        self._offer = Offer(games.find(game).title, list(programs))
        self.session = anetpy.host(
            "GameNet agent",
            game=GAME,
            at=[at, LOCALLY],
            max_players=MOST_SEATS + MOST_REFEREES,
            password=password,
            admit=lambda request: request.data is None or self._stable.admit(request),
            messages=MESSAGES,
        )
        self._stable: Stable = Stable(self.session, game, programs, password)
        self._requests = kit.Requests(self.session)
        self._referees: dict[str, anetpy.Player] = {}

    def poll(self, timeout: float) -> None:
        events = self.session.poll(timeout)
        for event in events:
            self._handle(event)
        for report in self._stable.reports(events):
            self._tell(self._referees[report.seat], report)
            if isinstance(report, Exited):
                del self._referees[report.seat]

    def close(self) -> None:
        self._stable.close()
        self.session.close("the agent was stopped")

    def _handle(self, event: anetpy.Event) -> None:
        match event:
            case anetpy.Message(_, Inquire()):
                with suppress(anetpy.SendQueueFull):
                    self._requests.reply(event, self._offer)
            case anetpy.Message(sender, Start(seat) as order) if seat not in self._referees:
                self._referees[seat] = sender
                self._stable.start(order)
            case anetpy.Message(sender, Stop(seat)) if self._referees.get(seat) is sender:
                self._stable.stop(seat)
            case anetpy.PlayerLeft(player):
                for seat, referee in self._referees.items():
                    if referee is player:
                        self._stable.stop(seat)

    def _tell(self, referee: anetpy.Player, report: Seated | Exited) -> None:
        try:
            self.session.send(referee, report)
        except anetpy.SendQueueFull:
            self.session.kick(referee, "too slow")
