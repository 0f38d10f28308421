"""Who is connected to a server: the owner of its endpoint, and the limits on coming and staying."""

from collections import Counter
from ipaddress import ip_network
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import Reason
from anetpy.lobby import envelope
from anetpy.lobby.envelope import Push
from anetpy.lobby.messages import SeenAt
from anetpy.server.quotas import Bucket

if TYPE_CHECKING:
    from anetpy.driver import Capabilities
    from anetpy.link import Link, Path, Record
    from anetpy.lobby.messages import Account
    from anetpy.server.hub import Hub

_CALLS_PER_SECOND, _CALLS_AT_ONCE = 500, 2000
_MOST_QUEUED = 4 * limits.MIB
_MOST_QUEUED_IN_ALL = 96 * limits.MIB
_RECEIVE_BUDGET = 4 * envelope.LARGEST_REQUEST
_FAREWELL_SECONDS = 1.0


class Client:
    """One connection."""

    def __init__(self, hub: Hub, link: Link, address: str) -> None:
        self._hub = hub
        self.link = link
        self.key = link.remote_key
        self.label = self.key[: envelope.LABEL]
        self.path, self.address = link.path, address
        self.ip = _origin(address)
        """What limits are counted against: its IPv4 address, or its IPv6 network."""
        self.account: Account | None = None
        self.log_outs = 0
        """By which a login under way knows that it is no longer wanted."""
        self.is_greeted = False
        self.allowance = Bucket(_CALLS_PER_SECOND, _CALLS_AT_ONCE, hub.now)
        self.working = 0
        """How many of its calls are waiting for slow work."""

    @property
    def is_connected(self) -> bool:
        return self.link.context is self

    def push(self, push: Push) -> None:
        """Tell the client something."""
        self.send(envelope.MAIN, envelope.PUSH, envelope.encode_push(push))

    def send(self, channel: int, kind: int, record: bytes) -> None:
        """Queue a record. A client that lets too much pile up is dropped."""
        hub, link = self._hub, self.link
        if link.context is not self:
            return
        link.send(channel, kind, record)
        is_short = hub.endpoint.queued > _MOST_QUEUED_IN_ALL
        if link.queued > (_MOST_QUEUED // 64 if is_short else _MOST_QUEUED):
            link.close(Reason.TOO_SLOW, "too much was unread", linger=0, drain=False)
            # Later, because whoever is sending may be going through a table of clients.
            hub.soon(lambda: hub.clients.drop(self, Reason.TOO_SLOW, ""))


def _origin(address: str) -> str:
    host = address.partition("://")[2].rpartition(":")[0]
    return str(ip_network((host[1:-1], 64), strict=False)) if host.startswith("[") else host


class Clients(dict[bytes, Client]):
    """The clients by static key. One that connects again takes its own place."""

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub = hub
        self._per_ip: Counter[str] = Counter()

    def drop(self, client: Client, reason: Reason, detail: str) -> None:
        """End a connection, tell the client why, and let the services forget it."""
        if not client.is_connected:
            return
        client.link.context = None
        client.link.close(reason, detail, linger=_FAREWELL_SECONDS, drain=False)
        del self[client.key]
        self._per_ip[client.ip] -= 1
        if not self._per_ip[client.ip]:
            del self._per_ip[client.ip]
        for listener in self._hub.on_gone:
            listener(client, reason)

    def _refusal(self, client: Client) -> str | None:
        settings = self._hub.settings
        if len(self) >= settings.max_clients:
            return "the server is full"
        if self._per_ip[client.ip] >= settings.max_clients_per_ip:
            return "the server has too many connections from this address"
        return None

    # What the endpoint calls.

    def link_opened(self, link: Link, now: float) -> None:
        assert link.path is not None
        client = Client(self._hub, link, self._hub.driver.describe(link.path[1]))
        if former := self.get(client.key):
            self.drop(former, Reason.RESTARTED, "it has connected again")
        if refusal := self._refusal(client):
            self._hub.counters["turned_away"] += 1
            link.close(Reason.FULL, refusal, linger=_FAREWELL_SECONDS)
            return
        link.receive_budget = _RECEIVE_BUDGET
        self[client.key] = link.context = client
        self._per_ip[client.ip] += 1

    def link_records(self, link: Link, channel: int, records: list[Record], now: float) -> None:
        for _, record in records:
            if link.context:
                self._hub.services.take_call(link.context, channel, record)

    def link_unreliable(self, link: Link, records: list[Record], now: float) -> None:
        if client := link.context:
            if link.path != client.path and link.path:
                client.path, client.address = link.path, self._hub.driver.describe(link.path[1])
                client.push(SeenAt(client.address))  # So that it can punch through again.
            self._hub.relay(client, records, now)

    def link_timed_out(self, link: Link, now: float) -> None:
        self.link_closed(link, Reason.TIMED_OUT, "", now)
        link.abort()

    def link_closed(self, link: Link, reason: Reason, detail: str, now: float) -> None:
        if link.context:
            self.drop(
                link.context, Reason.TIMED_OUT if reason is Reason.TIMED_OUT else Reason.LEFT, ""
            )

    def stray_datagram(self, path: Path, datagram: bytes, now: float) -> None:
        self._hub.answer_ping(path, datagram)

    def path_capabilities(self, path: Path) -> Capabilities:
        return self._hub.driver.capabilities

    def path_busy_until(self, path: Path) -> float:
        return 0.0

    def link_wanted(self, link_id: int, now: float) -> None:
        """A server has no links without a handshake."""

    def link_quiet(self, link: Link, quiet: bool, now: float) -> None:
        """Only a time-out matters."""
