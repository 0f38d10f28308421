"""anetpy through its public API, with the default `Config` and so with encryption."""

from collections.abc import Sequence
from urllib.parse import urlsplit

import anetpy
from anetpy import Message
from benchmarks.libraries.end import LOOPBACK, End, Library

GAME = "benchmark"


class AnetpyEnd(End):
    def __init__(self, session: anetpy.Session) -> None:
        self._session = session
        self._other: anetpy.Player | None = None
        session.flush()  # From the first flush on, sends share datagrams.

    def connections(self) -> int:
        return max(len(self._session.players) - 1, 0)

    def send(self, messages: Sequence[bytes], channel: int = 0) -> None:
        send, other = self._session.send, self._other or self._find_other()
        for message in messages:
            send(other, message, channel=channel)
        self._session.flush()

    def _find_other(self) -> anetpy.Player:
        players = self._session.players.values()
        others = (player for player in players if not player.is_local)
        self._other = next(p for p in others if self._session.is_host or p.is_host)
        return self._other

    def broadcast(self, message: bytes) -> None:
        self._session.send(anetpy.ALL, message, delivery=anetpy.Delivery.UNRELIABLE)
        self._session.flush()

    def poll(self) -> list[bytes]:
        return [event.data for event in self._session.poll() if type(event) is Message]

    def close(self) -> None:
        self._session.close(wait=False)
        del self._session, self._other  # While it exists, an unpolled session sends heartbeats.


def host(guests: int) -> End:
    at = f"udp://{LOOPBACK}:0"
    session = anetpy.host("Benchmark", game=GAME, player="Host", at=at, max_players=guests + 1)
    end = AnetpyEnd(session)
    end.port = urlsplit(session.address).port or 0
    return end


def join(port: int) -> End:
    return AnetpyEnd(anetpy.join(f"udp://{LOOPBACK}:{port}", game=GAME, player="Guest"))


TUNINGS = [Library(host, join)]
