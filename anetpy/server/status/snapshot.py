"""A copy of a server's state, for threads that may not touch the original."""

from concurrent.futures import Future

from msgspec import Struct

from anetpy.lobby.messages import Listing, LobbyInfo
from anetpy.server.cluster import Report
from anetpy.server.game_server import GameServer

_PATIENCE_SECONDS = 5


class Snapshot(Struct):
    address: str
    servers: list[Report]
    """This one first."""
    listings: list[Listing]
    lobbies: list[LobbyInfo]
    logged_in: int
    counters: dict[str, int]
    waiting: dict[str, int]
    """The jobs that wait for each crew of workers."""


def of(server: GameServer) -> Snapshot:
    """Have the packet loop take a snapshot, or raise TimeoutError."""
    taken: Future[Snapshot] = Future()
    server.hub.soon(lambda: taken.set_result(_take(server)))
    return taken.result(_PATIENCE_SECONDS)


def _take(server: GameServer) -> Snapshot:
    hub, matchmaker = server.hub, server.matchmaker
    games = sum(room.listing is not None for room in matchmaker.rooms.rooms.values())
    own = Report(b"", hub.url, hub.settings.name, len(hub.clients), games, b"")
    return Snapshot(
        address=hub.address,
        servers=[own, *matchmaker.cluster.others],
        listings=matchmaker.listings.all(),
        lobbies=matchmaker.lobbies.all(),
        logged_in=sum(client.account is not None for client in hub.clients.values()),
        counters=dict(hub.counters),
        waiting={name: crew.waiting for name, crew in server.keeper.crews.items()},
    )
