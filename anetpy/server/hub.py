"""The server's packet loop: one socket, one endpoint, timers, and the services that plug in.

It runs on a `Platform`, so the simulator runs the same code. Nothing on the loop may block.
"""

import logging
import math
import types
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future
from heapq import heappop, heappush
from itertools import count
from typing import Any, Self

from msgspec import Struct

from anetpy.errors import InvalidArgument, Problem, Reason, ServerError
from anetpy.link import Endpoint, Path, Record
from anetpy.lobby import census
from anetpy.lobby.addresses import ServerAddress
from anetpy.lobby.envelope import Request
from anetpy.lobby.messages import MOST_SERVERS, Census, Greet, Greeting
from anetpy.lobby.vouchers import Notary
from anetpy.node.platform import Platform, driver_deadline
from anetpy.node.registry import complete_address
from anetpy.server.clients import Client, Clients
from anetpy.server.services import Services
from anetpy.server.settings import Settings

_log = logging.getLogger("anetpy.server")

_LAST_WORD_REPEATS = 2


class Identity(Struct, frozen=True):
    """The secrets by which clients know a server. The servers of a cluster share them."""

    static_key: bytes
    signing_key: bytes

    @classmethod
    def new(cls, entropy: Callable[[int], bytes]) -> Self:
        """Make the secrets of a new server."""
        return cls(entropy(32), entropy(32))


class Hub:
    """A server with no services but the greeting. Only `soon` and `stop` are for other threads."""

    def __init__(
        self, platform: Platform, at: str, identity: Identity, settings: Settings | None = None
    ) -> None:
        scheme, url = complete_address(at)
        if scheme != "udp":
            raise InvalidArgument(f"a server listens on udp://, not {scheme}://")
        self.platform = platform
        self.settings = settings or Settings()
        self.now = platform.now()
        self.notary = Notary(identity.signing_key)
        self.counters: Counter[str] = Counter()
        self.clients, self.services = Clients(self), Services(self)
        self.games = 0
        self.siblings: list[tuple[str, str]] = []
        """The addresses and names of the cluster's other servers."""
        self.on_gone: list[Callable[[Client, Reason], None]] = []
        self.resume_login: Callable[[Client, bytes], Awaitable[None]] | None = None
        """Sets `client.account`, if the token that a client brings is good; raises if in doubt."""
        self.relay: Callable[[Client, list[Record], float], None] = lambda *_: None
        self.endpoint = Endpoint(
            self.clients,
            entropy=platform.entropy,
            timeout=self.settings.timeout,
            now=self.now,
            private_key=identity.static_key,
        )
        self.endpoint.accepting = True
        self._timers: list[tuple[float, int, Callable[[], object]]] = []
        self._tiebreak = count()
        self._soon: deque[Callable[[], object]] = deque()
        self._is_stopping = self._is_closed = False
        self._waiter = platform.waiter()
        self.driver = platform.driver_class(scheme).listen(url, self._waiter.wake)
        self.driver.serve(local_only=self.driver.local_only)
        self._own_url = self.driver.addresses()[0]
        self.handle(Greet, self._greet)
        platform.watch(self)

    @property
    def url(self) -> str:
        """Where clients reach the server."""
        public = self.settings.public_address
        return complete_address(public)[1] if public else self._own_url

    @property
    def address(self) -> str:
        """The same, with the key that pins it."""
        return str(ServerAddress(self.url, self.endpoint.public_key))

    # For services.

    def handle[Asked: Request[Any]](
        self, kind: type[Asked], handler: Callable[[Client, Asked], object]
    ) -> None:
        """Answer a kind of request with what a function or coroutine returns, or raises."""
        self.services.handlers[kind.__name__] = (kind, handler)

    @types.coroutine
    def wait[Value](self, future: Future[Value]) -> Generator[Future[Value], None, Value]:
        """Await work that another thread does."""
        if not future.done():
            yield future
        return future.result()

    def spawn(self, work: Coroutine[Any, None, object]) -> None:
        """Run a coroutine that answers no call."""
        self.services.run(work, _log_failure)

    def every(self, seconds: float, action: Callable[[], object]) -> None:
        """Have something done at an interval."""

        def again() -> None:
            self.later(seconds, again)
            action()

        self.later(seconds, again)

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        """Have something done once, after a while."""
        heappush(self._timers, (self.now + seconds, next(self._tiebreak), action))

    def soon(self, action: Callable[[], object]) -> None:
        """Have something done on the loop."""
        self._soon.append(action)
        self._waiter.wake()

    # Running.

    def run(self) -> None:
        """Serve until `stop`."""
        while not self._is_stopping:
            if not self._turn():
                self._waiter.wait(self.handles(), self.next_deadline())

    def stop(self) -> None:
        """Make `run` return."""
        self._is_stopping = True
        self._waiter.wake()

    def close(self) -> None:
        """Tell the clients to go elsewhere, and let go of the socket."""
        if self._is_closed:
            return
        self._is_closed = True
        self.on_gone.clear()
        for client in list(self.clients.values()):
            self.clients.drop(client, Reason.HOST_CLOSED, "the server is shutting down")
        for (_, remote), datagrams in self.endpoint.transmit(self.platform.now()):
            self.driver.send(remote, datagrams * _LAST_WORD_REPEATS, self.now)
        self.platform.unwatch(self)
        self.driver.close()
        self._waiter.close()

    def service(self) -> None:
        """Receive, run timers and transmit, without waiting."""
        self._turn()

    def handles(self) -> list[int]:
        """Return the descriptors that turn readable when `service` has work."""
        return list(self.driver.handles())

    def next_deadline(self) -> float:
        """Return when `service` is next due, even if nothing arrives."""
        timer = self._timers[0][0] if self._timers else math.inf
        return min(self.endpoint.next_deadline(), driver_deadline([self.driver]), timer)

    def beat(self) -> None:
        """A server never stops polling, so it has no stalls to announce."""

    def _turn(self) -> bool:
        """Do one round of work, and tell whether anything arrived."""
        driver, receive = self.driver, self.endpoint.receive
        now = self.now = self.platform.now()
        arrivals = driver.receive(now)
        for remote, datagrams in arrivals:
            receive((0, remote), datagrams, now)
        while self._timers and self._timers[0][0] <= now:
            self._soon.append(heappop(self._timers)[2])
        for _ in range(len(self._soon)):
            try:
                self._soon.popleft()()
            except Exception:
                _log.exception("a task failed")
        for (_, remote), datagrams in self.endpoint.transmit(now):
            driver.send(remote, datagrams, now)
        return bool(arrivals)

    # Meeting clients.

    def answer_ping(self, path: Path, datagram: bytes) -> None:
        """Tell a stranger how busy the server is, in no more bytes than it sent."""
        ping = census.decode(datagram)
        if ping and not ping.is_answer:
            counted = Census(ping.token, True, self.settings.name, len(self.clients), self.games)
            if len(answer := census.encode(counted)) <= len(datagram):
                self.driver.send(path[1], [answer], self.now)

    async def _greet(self, client: Client, greet: Greet) -> Greeting:
        if client.is_greeted:  # Each token costs a query.
            raise ServerError(Problem.BAD_REQUEST, "a link has one greeting")
        client.is_greeted, is_in_doubt = True, False
        if greet.login_token and self.resume_login:
            try:
                await self.resume_login(client, greet.login_token)
            except ServerError:
                is_in_doubt = True
        return Greeting(
            name=self.settings.name,
            seen_at=client.address,
            signing_key=self.notary.public_key,
            account=client.account,
            users=len(self.clients),
            games=self.games,
            cluster=self.siblings[:MOST_SERVERS],
            others=list(self.settings.other_servers[:MOST_SERVERS]),
            is_login_in_doubt=is_in_doubt,
        )


def _log_failure(_: object, error: Exception | None) -> None:
    if error:
        _log.error("a task failed", exc_info=error)
