"""The services that keep something in the database, and the workers that they have."""

from anetpy.server.accounts import Accounts, Policy, Staff
from anetpy.server.credentials import HASH_KIB
from anetpy.server.hub import Hub
from anetpy.server.rooms import Rooms
from anetpy.server.scores import Scores
from anetpy.server.store import Database
from anetpy.server.store.database import secret
from anetpy.server.upkeep import Upkeep
from anetpy.server.workers import Workers

# Threads, and how many jobs may wait for them. Hashing takes 19 MiB a thread.
_CREWS = {
    "accounts": (2, 4096),
    "hashing": (2, 256),
    "post": (1, 64),
    "scores": (1, 256),
    "leaderboards": (1, 256),
    "upkeep": (1, 512),
    "patches": (1, 256),
}
_SIMULATED_HASH_KIB = 8


class Keeper:
    """Adds accounts, scores, updates and crash reports to a hub."""

    def __init__(self, hub: Hub, rooms: Rooms, database: Database, policy: Policy) -> None:
        is_simulated = hub.platform.works_between_polls
        crews = self.crews = {
            name: Workers(hub, database, 0 if is_simulated else threads, most_waiting)
            for name, (threads, most_waiting) in _CREWS.items()
        }
        hash_kib = _SIMULATED_HASH_KIB if is_simulated else HASH_KIB
        staff = Staff(crews["accounts"], crews["hashing"], crews["post"], hash_kib)
        Accounts(hub, staff, database.run(secret, "token key", hub.platform.entropy(32)), policy)
        Scores(hub, rooms, crews["scores"], crews["leaderboards"])
        Upkeep(hub, crews["upkeep"], crews["patches"])

    def close(self) -> None:
        """Finish the work that has been started."""
        for crew in self.crews.values():
            crew.close()
