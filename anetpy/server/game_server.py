"""A whole server on the real machine: a hub, with every service, on a database."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor

from anetpy.node.platform import REAL
from anetpy.server.accounts import Policy
from anetpy.server.cluster import Report
from anetpy.server.hub import Hub, Identity
from anetpy.server.keeper import Keeper
from anetpy.server.matchmaker import Matchmaker
from anetpy.server.settings import Settings
from anetpy.server.store import Database, StoreError, servers
from anetpy.server.store.database import secret

_log = logging.getLogger("anetpy.server")


class GameServer:
    """`hub.run()` serves. Closing it leaves the database open."""

    def __init__(self, at: str, database: Database, settings: Settings, policy: Policy) -> None:
        self.database = database
        keys = (
            database.run(secret, f"{use} key", REAL.entropy(32)) for use in ("static", "signing")
        )
        self.hub = Hub(REAL, at, Identity(*keys), settings)
        self._errands = ThreadPoolExecutor(1, "anetpy-cluster")
        self.matchmaker = Matchmaker(self.hub, self._exchange if database.is_shared else None)
        self.keeper = Keeper(self.hub, self.matchmaker.rooms, database, policy)

    def close(self) -> None:
        """Send the clients elsewhere, finish the writes under way, and leave the cluster."""
        self.hub.close()
        self.keeper.close()
        self._errands.shutdown()
        if self.database.is_shared:
            try:
                self.database.run(servers.leave, self.matchmaker.cluster.id)
            except StoreError as error:
                _log.warning("the cluster was not told of the shutdown: %s", error)

    def _exchange(self, report: Report) -> Future[list[Report]]:
        return self._errands.submit(self.database.run, servers.exchange, report)
