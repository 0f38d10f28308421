"""The players' processes on this machine, and their way into the session that it hosts.

It starts only the programs that it was given. What a referee asks for is a key to look up, and is
never used as a path.
"""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import structs

import anetpy
from anetpy_games.child import Child, Failed
from gamenet.errors import GameNetError
from gamenet.nursery import Launch
from gamenet.protocol import MOST_SEATS, Exited, Seated, Start, Stop


class Stable:
    """`programs` maps each path, as a players file has it, to the file that is run."""

    def __init__(
        self,
        session: anetpy.Session,
        game: str,
        programs: Mapping[str, str],
        password: str | None = None,
    ) -> None:
        self._session = session
        self._programs = programs
        self._password = password
        self._nursery: Child[Launch | Stop, Exited] = Child("gamenet.nursery", game, replies=Exited)
        self._machines: dict[str, int | None] = {}
        """For each seat whose process runs, its machine id once it has been admitted."""

    def start(self, order: Start) -> None:
        if order.program not in self._programs:
            self._nursery.replies.put(Exited(order.seat, "is not listed on that machine"))
        elif len(self._machines) >= MOST_SEATS:
            self._nursery.replies.put(Exited(order.seat, "found that machine full"))
        else:
            self._machines[order.seat] = None
            order = structs.replace(order, program=self._programs[order.program])
            self._nursery.send(Launch(order, self._session.addresses[-1], self._password))

    def stop(self, seat: str) -> None:
        self._send_away(self._machines.get(seat))
        self._nursery.send(Stop(seat))

    def admit(self, request: anetpy.JoinRequest) -> bool:
        seat = request.data
        if isinstance(seat, str) and seat in self._machines and self._machines[seat] is None:
            self._machines[seat] = request.machine
            return True
        return False

    def reports(self, events: Iterable[object]) -> Iterator[Seated | Exited]:
        """Tell which players have come, among the session's events, and which have gone."""
        for event in events:
            if isinstance(event, anetpy.PlayerJoined):
                for seat, machine in list(self._machines.items()):
                    if machine == event.player.id:
                        yield Seated(seat, machine)
        while not self._nursery.replies.empty():
            report = self._nursery.replies.get()
            if isinstance(report, Failed):
                raise GameNetError(f"the process that starts players {report.reason}")
            self._send_away(self._machines.pop(report.seat, None))
            yield report

    def close(self) -> None:
        self._nursery.dismiss()

    def _send_away(self, machine: int | None) -> None:
        if machine is not None and (player := self._session.players.get(machine)):
            self._session.kick(player)
