"""Keeps a node linked to one of its servers, on the socket that the session's own links use.

Servers are tried in rounds, for as long as the node lives.
"""

import logging
import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct, msgpack

from anetpy import limits
from anetpy.driver import Driver, Status
from anetpy.errors import DriverError, InvalidArgument, Problem, Reason, ServerError
from anetpy.events import Event, ServerConnected, ServerLost
from anetpy.lobby.addresses import ServerAddress, key_text
from anetpy.lobby.calls import Call, Caller, Login
from anetpy.lobby.chatting import Chat
from anetpy.lobby.member import Member
from anetpy.lobby.messages import Greeting, SeenAt
from anetpy.lobby.relay import Relay
from anetpy.lobby.watching import LiveList
from anetpy.node import reports
from anetpy.node.itinerary import Itinerary
from anetpy.node.known_servers import parse_hearsay

if TYPE_CHECKING:
    from anetpy.link import FrozenEndpoint, Link
    from anetpy.node.node import Node

_log = logging.getLogger("anetpy")

_TIMEOUT = 15.0
_SILENCE = 5.0  # Well short of a session's time-out, so that relayed games outlive a server.
_PATIENCE_WITH_CHOICE = 2.0
_SHUN_SECONDS = 4.0
_FIRST_REST, _LONGEST_REST = 0.2, 3.0
_RECEIVE_BUDGET = 4 * limits.MIB


class Standing(Struct):
    """What an uplink hands on: to a session that a connection opens, or through a freeze."""

    given: list[ServerAddress]
    first: ServerAddress | None = None
    """The one to try before them."""
    signing_key: bytes = b""
    login: Login | None = None


class Uplink:
    """The link, and the parts that use it."""

    def __init__(self, node: Node, standing: Standing) -> None:
        self._node, self._core = node, node.core
        self._carrier = _udp_carrier(node)
        self._itinerary = Itinerary(node.platform, standing.given)
        self._untried: list[ServerAddress] = []
        self._errors: list[ServerError] = []
        self._resolver: Driver | None = None
        self._rest, self._due = _FIRST_REST, -math.inf
        self._last_lost = ("", -math.inf)
        self._login_seen = standing.login
        self.link: Link | None = None
        self.target = standing.first or ServerAddress("")
        """The server that is linked to or being tried, or was last."""
        self.failure: ServerError | None = None
        """Why the last round found no server, until one is found."""
        self.signing_key = standing.signing_key
        self.speaks_unjoined = False
        self.caller: Caller = Caller(self._core, self, self._report)
        self.caller.login = standing.login
        self.relay = Relay(self._core, self.caller)
        self.member = Member(self._core, self, partial(reports.public_names, self._core))
        self.sessions = LiveList(self.caller, lambda: self.target)
        self.chat = Chat(self.caller)
        self.caller.on_push(SeenAt, self._take_new_address)
        self._begin_round(standing.first)
        node.uplink = self._core.server = self

    @property
    def standing(self) -> Standing:
        first = self.target if self.caller.greeting else None
        return Standing(self._itinerary.given, first, self.signing_key, self.caller.login)

    @property
    def place(self) -> str:
        """The present server's address in numbers, as a roster may hold it."""
        if self.link is None or self.link.path is None:
            return ""
        return f"{self._node.drivers.describe(self.link.path)}#{key_text(self.link.remote_key)}"

    @property
    def is_busy(self) -> bool:
        """Whether closing now would lose a call that might yet be answered."""
        return self.caller.is_busy

    @property
    def deadline(self) -> float:
        """When `tick` is next due."""
        return min(self._due, self.member.deadline, self.caller.deadline + self._core.excused)

    def tick(self) -> None:
        """Do what is due."""
        core, caller = self._core, self.caller
        if self._resolver:
            self._await_address(self._resolver)
        if core.now >= self._due:
            self._look_again()
        if caller.deadline <= core.uptime:
            caller.expire()
        if core.now >= self.member.deadline or caller.login is not self._login_seen:
            self._login_seen = caller.login
            self.member.tick()

    def close(self) -> None:
        """Say goodbye, if the node is still there to send it, and end the calls."""
        self._let_go()
        self._due = math.inf
        self.caller.close()

    def freeze(self, endpoint: FrozenEndpoint) -> bytes:
        """Return what `thaw` needs, and take the link out of `endpoint`: a new one replaces it."""
        if self.link:
            endpoint.links[:] = [link for link in endpoint.links if link.id != self.link.id]
        return msgpack.encode((self.standing, self.member.code))

    @classmethod
    def thaw(cls, node: Node, frozen: bytes) -> None:
        """Undo `freeze`."""
        standing, code = msgpack.decode(frozen, type=tuple[Standing, str])
        cls(node, standing).member.code = code

    def wait_until(self, is_done: Callable[[], object], timeout: float) -> None:
        self._node.service()
        self._node.wait_until(is_done, timeout)

    def until(self, is_done: Callable[[], object]) -> Awaitable[None]:
        return self._node.platform.until(is_done)

    def _report(self, event: Event) -> None:
        core = self._core
        if core.is_open and (core.is_joined or self.speaks_unjoined):
            core.events.append(event)

    # Which server.

    def suggest(self, address: str, *, move: bool) -> None:
        """Take the host's word on where it is. No name of its choosing is looked up."""
        told, viewpoint = parse_hearsay(address), self._core.peers.viewpoint
        teller = viewpoint or (self.link.path if self.link else None)
        path = self._node.drivers.locate(told.url, teller) if told and teller else None
        if not (told and told.key and path):
            return
        hosts = self._itinerary.hosts = ServerAddress(self._node.drivers.describe(path), told.key)
        if self._due == math.inf and not (self.link or self._resolver):
            self._begin_round(None)
        elif move and str(hosts) != self.place:
            self._move(hosts)

    def move_within_cluster(self, address: str) -> None:
        """Go to the server that the present one has named."""
        if (told := parse_hearsay(address)) and told.url != self.target.url:
            self._move(ServerAddress(told.url, self.target.key))

    def _move(self, address: ServerAddress) -> None:
        # Word of where the host is lags, and may name the very server that has just died.
        url, lost_at = self._last_lost
        if address.url != url or self._core.now >= lost_at + _SHUN_SECONDS:
            self._hang_up()
            self._begin_round(address)

    def _begin_round(self, first: ServerAddress | None, last: ServerAddress | None = None) -> None:
        self._untried, self._errors = self._itinerary.round(first, last), []
        self._due = self._core.now if self._untried else math.inf

    # Trying one.

    def _look_again(self) -> None:
        core = self._core
        if self._resolver:
            self._fail(Problem.NO_ANSWER, f"the name in {self.target.url} was not found in time")
        elif self.link is None:
            self._dial(self._untried.pop(0))
        elif self.caller.greeting is None:
            self._fail(Problem.NO_ANSWER, f"the server at {self.target.url} did not greet us")
        elif (silence := self.link.silence(core.now)) >= _SILENCE:
            self._fail(Problem.NO_ANSWER, f"the server at {self.target.url} stopped answering")
        else:
            self._due = core.now + max(_SILENCE - silence, 0.01)

    def _dial(self, address: ServerAddress) -> None:
        node = self._node
        self.target, self._due = address, self._core.now + self._core.config.timeout
        try:
            # A driver of its own looks the name up, without waiting.
            self._resolver = node.platform.driver_class("udp").dial(address.url, node.waiter.wake)
        except DriverError as error:
            self._fail(Problem.NO_ANSWER, str(error))
        else:
            self._await_address(self._resolver)

    def _await_address(self, resolver: Driver) -> None:
        core = self._core
        resolver.receive(core.now)
        if resolver.status is Status.OPENING:
            return
        found, error = resolver.target if resolver.status is Status.READY else None, resolver.error
        path = found and core.carriers.locate(resolver.describe(found), (self._carrier, found))
        self._stop_resolving()
        if not isinstance(path, tuple):
            detail = f"{self.target.url} cannot be reached from where this session listens"
            self._fail(Problem.NO_ANSWER, str(error or detail))
            return
        patience = core.config.join_timeout
        self._due = math.inf
        self.link = core.endpoint.connect(
            path,
            core.now,
            password=None,
            host_key=self.target.key or None,
            patience=min(patience, _PATIENCE_WITH_CHOICE) if self._untried else patience,
        )

    def _stop_resolving(self) -> None:
        if self._resolver:
            self._resolver.close()
            self._resolver = None

    def link_opened(self) -> None:
        assert self.link is not None
        self.link.timeout, self.link.receive_budget = _TIMEOUT, _RECEIVE_BUDGET
        self._due = self._core.now + 2 * _SILENCE
        self.caller.open(self.link, self._take_greeting)

    def link_record(self, kind: int, record: bytes) -> None:
        self.caller.take(kind, record)

    def link_closed(self, reason: Reason, detail: str) -> None:
        url = self.target.url
        if reason is Reason.WRONG_HOST:
            self._fail(
                Problem.WRONG_KEY,
                f"the server at {url} has another key than the pinned one. If its operator has "
                "changed it, use the new address, or call anetpy.forget_server on this one",
            )
        elif reason is Reason.NO_ANSWER:
            self._fail(Problem.NO_ANSWER, f"no answer from the server at {url}")
        else:
            problem = Problem.FULL if reason is Reason.FULL else Problem.NO_ANSWER
            self._fail(problem, f"{url}: {detail or reason}")

    def _take_greeting(self, call: Call[Greeting]) -> None:
        assert self.link is not None
        if call.error:
            self._fail(call.error.problem, f"{self.target.url}: {call.error}")
            return
        greeting, key = call.result(), self.link.remote_key
        self.target = ServerAddress(self.target.url, key)
        if is_trusted := self._itinerary.meet(self.target, greeting):
            self.signing_key = greeting.signing_key
        self.failure, self._rest, self._due = None, _FIRST_REST, self._core.now + _SILENCE
        self._report(ServerConnected(str(self.target)))
        self.caller.begin(greeting, is_trusted=is_trusted)
        self._tell_session()

    def _take_new_address(self, seen_at: SeenAt) -> None:
        if self.caller.greeting:
            self.caller.greeting.seen_at = seen_at.address
            self._reroute()

    # Losing one.

    def _let_go(self) -> None:
        if self.link:
            self.link.close(Reason.LEFT, "", linger=1.0, drain=False)
        self._stop_resolving()
        self.link = None

    def _hang_up(self) -> None:
        self._let_go()
        was_connected = self.caller.greeting is not None
        self.caller.lose_link()
        if was_connected:
            self._tell_session()

    def _tell_session(self) -> None:
        self.member.link_changed()
        self._reroute()

    def _reroute(self) -> None:
        self.relay.reroute(self._node.drivers[self._carrier].addresses())

    def _fail(self, problem: Problem, detail: str) -> None:
        _log.info("%s", detail)
        was_connected = self.caller.greeting is not None
        self._hang_up()
        self._errors.append(ServerError(problem, detail))
        self._last_lost = (self.target.url, self._core.now)
        self._due = self._core.now
        if was_connected:
            self._report(ServerLost(problem, detail))
            self._begin_round(None, last=self.target)
            self._take_a_rest()
        elif not self._untried:
            self._end_round()

    def _end_round(self) -> None:
        error = min(self._errors, key=lambda error: error.problem is Problem.NO_ANSWER)
        if self.failure is None or self.failure.problem is not error.problem:
            self._report(ServerLost(error.problem, error.detail))
        self.failure = error
        if all(each.problem is Problem.WRONG_KEY for each in self._errors):
            self.caller.fail_all(error)
        self._begin_round(None, last=self.target)
        self._take_a_rest()

    def _take_a_rest(self) -> None:
        # Of random length, so that a server's clients do not all come back in one moment.
        self._due += self._rest * (0.5 + self._core.entropy(1)[0] / 256)
        self._rest = min(2 * self._rest, _LONGEST_REST)


def _udp_carrier(node: Node) -> int:
    for index, driver in enumerate(node.drivers):
        if driver.scheme == "udp":
            return index
    raise InvalidArgument("a session needs a udp:// address to use a server")
