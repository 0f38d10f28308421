"""The real game server on a simulated machine. What it would keep in a database is in memory."""

from concurrent.futures import Future
from hashlib import sha256
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from anetpy.errors import AnetError
from anetpy.lobby.addresses import key_text
from anetpy.lobby.updates import ANY, CHUNK, Update, sign, version_order
from anetpy.server.cluster import STALE_SECONDS, Report
from anetpy.server.hub import Hub, Identity
from anetpy.server.matchmaker import Matchmaker
from anetpy.server.settings import Settings

if TYPE_CHECKING:
    from anetpy.server.store import Database
    from anetpy.sim.machine import Machine


class Server:
    """From `Network.server`. Pass its `address` as `server`."""

    def __init__(self, machine: Machine, beside: Server | None, settings: dict[str, Any]) -> None:
        self.machine = machine
        self.identity: Identity = (
            beside.identity if beside else Identity.new(machine.platform.entropy)
        )
        self._accounts = settings.pop("accounts", {})
        self._settings = Settings(**settings)
        self.database: Database | None = beside.database if beside else None
        """With the `server` extra, holds accounts, scores, updates and crash reports."""
        self._reports: dict[bytes, tuple[float, Report]] = beside._reports if beside else {}
        self.start()

    @property
    def address(self) -> str:
        """Where the server is, with the key that pins it."""
        return self.hub.address

    @property
    def url(self) -> str:
        """The same, without the key."""
        return self.hub.url

    def start(self) -> None:
        """Start again after `stop` or `crash`, at the same address and with `identity`."""
        self.hub = Hub(self.machine.platform, "udp://", self.identity, self._settings)
        self.matchmaker = Matchmaker(self.hub, self._exchange)
        if find_spec("sqlalchemy"):
            self._add_keeper()

    def _add_keeper(self) -> None:
        from anetpy.server.accounts import Policy
        from anetpy.server.keeper import Keeper
        from anetpy.server.store import Database

        self.database = self.database or Database.in_memory()
        Keeper(self.hub, self.matchmaker.rooms, self.database, Policy(**self._accounts))

    def publish(self, game: str, version: str, patch: bytes = b"", notes: str = "") -> str:
        """Offer an update for every platform and language, and return its publisher's key."""
        if self.database is None:
            raise AnetError("updates need an extra: pip install 'anetpy[server]'")
        from anetpy.server.store import updates

        version_order(version)
        key = Ed25519PrivateKey.from_private_bytes(sha256(game.encode()).digest())
        update = Update(game, ANY, ANY, version, notes, len(patch), sha256(patch).digest())
        pieces = (patch[start : start + CHUNK] for start in range(0, len(patch), CHUNK))
        self.database.run(updates.publish, sign(update, key), pieces)
        return key_text(key.public_key().public_bytes_raw())

    def stop(self) -> None:
        """Shut down, and tell the clients."""
        self.hub.close()
        self._reports.pop(self.matchmaker.cluster.id, None)

    def crash(self) -> None:
        """Die without a word."""
        self.machine.crash()

    def _exchange(self, own: Report) -> Future[list[Report]]:
        now = self.machine.network.now
        self._reports[own.id] = (now, own)
        fresh = [report for at, report in self._reports.values() if now - at < STALE_SECONDS]
        done: Future[list[Report]] = Future()
        done.set_result([report for report in fresh if report is not own])
        return done
