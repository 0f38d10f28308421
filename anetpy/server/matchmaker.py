"""The services that bring players together. They keep nothing on disk."""

from anetpy.server.cluster import Cluster, Exchange
from anetpy.server.hub import Hub
from anetpy.server.listings import Listings
from anetpy.server.lobbies import Lobbies
from anetpy.server.relay import Relay
from anetpy.server.rooms import Rooms


class Matchmaker:
    """Adds the session list, rooms, the relay and lobbies to a hub."""

    def __init__(self, hub: Hub, exchange: Exchange | None = None) -> None:
        self.listings = Listings(hub)
        self.rooms = Rooms(hub, self.listings)
        self.relay = Relay(hub, self.rooms)
        self.cluster = Cluster(hub, self.listings, self.rooms, exchange)
        self.lobbies = Lobbies(hub)
