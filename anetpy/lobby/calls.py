"""The client's half of calls: the handle that a game holds, and the queue behind it.

A call is kept until it is answered, and is sent again on each new link. A game's calls and its
login token go only to a server that it trusts, which one that only the host has named is not.
"""

import math
from collections.abc import Awaitable, Callable, Generator
from itertools import count
from typing import TYPE_CHECKING, Any, Protocol, cast, overload

from msgspec import Raw, Struct, structs

from anetpy.errors import LimitExceeded, Problem, ServerError
from anetpy.lobby import envelope
from anetpy.lobby.envelope import Push, Request, decoder, encode
from anetpy.lobby.messages import Account, Greet, Greeting, LoginChanged
from anetpy.session import checks

if TYPE_CHECKING:
    from anetpy.events import Event
    from anetpy.link import Link
    from anetpy.session.core import Core

_MOST_WAITING = 1024
_INSIST_SECONDS = 1.0


class Waits(Protocol):
    """How a call is waited for, which is the node's business."""

    def wait_until(self, is_done: Callable[[], object], timeout: float) -> None: ...
    def until(self, is_done: Callable[[], object]) -> Awaitable[None]: ...


class Call[Result]:
    """An answer that a server has yet to give. Polling brings it in."""

    def __init__(self, waits: Waits) -> None:
        self._waits = waits
        self._value: Any = None
        self._listeners: list[Callable[[Call[Result]], None]] = []
        self.done = False
        self.error: ServerError | None = None

    def result(self, timeout: float | None = None) -> Result:
        """Return the answer, waiting for it if need be, or raise `ServerError`.

        A call that outlasts `timeout` is still going on, and can be waited for again.
        """
        if not self.done:
            self._waits.wait_until(lambda: self.done, checks.seconds(timeout))
        if not self.done:
            raise ServerError(Problem.NO_ANSWER, "the server has not answered yet")
        if self.error:
            raise self.error
        return cast(Result, self._value)

    def __await__(self) -> Generator[Any, None, Result]:
        yield from self._waits.until(lambda: self.done).__await__()
        return self.result(0)

    @overload
    def then[Next](self, step: Callable[[Result], Call[Next]]) -> Call[Next]: ...
    @overload
    def then[Next](self, step: Callable[[Result], Next]) -> Call[Next]: ...
    def then(self, step: Callable[[Result], Any]) -> Call[Any]:
        """Return the call of what `step` makes of the answer: a value, or another call."""
        later: Call[Any] = Call(self._waits)

        def go_on(_: Call[Result]) -> None:
            try:
                made = step(self.result())
            except ServerError as error:
                later.settle(error=error)
                return
            if isinstance(made, Call):
                made.when_done(lambda last: later.settle(last._value, last.error))
            else:
                later.settle(made)

        self.when_done(go_on)
        return later

    def when_done(self, listener: Callable[[Call[Result]], None]) -> None:
        """Have a function called with this call, by the `poll` in which it ends."""
        if self.done:
            listener(self)
        else:
            self._listeners.append(listener)

    def settle(self, value: Any = None, error: ServerError | None = None) -> None:
        """End the call."""
        self._value, self.error, self.done = value, error, True
        while self._listeners:
            self._listeners.pop(0)(self)


class Login(Struct, frozen=True):
    """What logs a client in again, and the key of the servers that may see it. Freezes hold it."""

    server_key: bytes
    token: bytes
    account: Account
    is_in_doubt: bool = False
    """The present server cannot check it yet, and so vouches for nothing."""


class _Pending(Struct):
    request: Request[Any]
    record: bytes
    call: Call[Any]
    give_up: float
    is_chore: bool
    is_sent: bool = False
    rests_until: float | None = None
    """Set between a busy server's refusal and the next try."""


class Caller:
    """The calls of one client, over whichever link it has."""

    def __init__(self, core: Core, waits: Waits, report: Callable[[Event], None]) -> None:
        self._core, self._waits = core, waits
        self._ids = count(1)
        self._pending: dict[int, _Pending] = {}
        self._in_flight = 0
        self._pushes: dict[str, tuple[type[Push], Callable[[Any], None]]] = {}
        self._is_closed = False
        self.report = report
        self.link: Link | None = None
        self.greeting: Greeting | None = None
        """None until the server on the present link has answered."""
        self.is_trusted = False
        self.login: Login | None = None
        self.on_connected: list[Callable[[], None]] = []
        """Called on each new link before the waiting calls go, to set up what a link holds."""
        self.on_push(LoginChanged, lambda changed: self._take_verdict(changed.account))

    @property
    def is_busy(self) -> bool:
        """Whether the game has calls that are not answered."""
        return any(not pending.is_chore for pending in self._pending.values())

    @property
    def deadline(self) -> float:
        """When `expire` next has something to do, on the core's `uptime`."""
        times = (each.rests_until or each.give_up for each in self._pending.values())
        return min(times, default=math.inf)

    def ask[Result](self, request: Request[Result]) -> Call[Result]:
        """Make a call for the game."""
        if len(self._pending) >= _MOST_WAITING:
            raise LimitExceeded(f"calls to a server are limited to {_MOST_WAITING} at a time")
        call = self._add(request, is_chore=False)
        if self._is_closed:
            self.close()
        self._send_waiting()
        return call

    def chore[Result](
        self, request: Request[Result], listener: Callable[[Call[Result]], None]
    ) -> None:
        """Make a call for the SDK itself, at once. It is forgotten if the link ends first."""
        if self.link:
            self._add(request, is_chore=True).when_done(listener)
            self._send(next(reversed(self._pending.values())))

    def on_push[SomePush: Push](
        self, kind: type[SomePush], handler: Callable[[SomePush], None]
    ) -> None:
        """Say what to do with a kind of push."""
        self._pushes[kind.__name__] = (kind, handler)

    def log_in(self, token: bytes, account: Account) -> None:
        """Keep a login that the present server has just given."""
        if self.link:
            self.login = Login(self.link.remote_key, token, account)

    def log_out(self) -> None:
        """Forget the login."""
        self.login = None

    def cancel(self, kinds: tuple[type, ...], error: ServerError) -> None:
        """End the calls of some kinds, whatever the server goes on to answer."""
        for id in [id for id, each in self._pending.items() if isinstance(each.request, kinds)]:
            self._end(id, None, error)
        self._send_waiting()

    def _take_verdict(self, account: Account | None, *, is_in_doubt: bool = False) -> None:
        if self.login and self.link and self.login.server_key == self.link.remote_key:
            is_kept = account or is_in_doubt
            self.login = structs.replace(self.login, is_in_doubt=is_in_doubt) if is_kept else None

    # What the keeper of the link does.

    def open(self, link: Link, on_greeting: Callable[[Call[Greeting]], None]) -> None:
        """Greet the server on a new link."""
        self.link = link
        login = self.login if self.login and self.login.server_key == link.remote_key else None
        self.chore(Greet(login.token if login else b""), on_greeting)

    def begin(self, greeting: Greeting, *, is_trusted: bool) -> None:
        """Send what has been waiting for a server."""
        self.greeting, self.is_trusted = greeting, is_trusted
        self._take_verdict(greeting.account, is_in_doubt=greeting.is_login_in_doubt)
        for listener in self.on_connected:
            listener()
        self._send_waiting()

    def lose_link(self) -> None:
        """Keep the game's calls for the next link."""
        self.link, self.greeting, self._in_flight = None, None, 0
        self._pending = {id: each for id, each in self._pending.items() if not each.is_chore}
        for pending in self._pending.values():
            pending.is_sent = False

    def fail_all(self, error: ServerError) -> None:
        """End every call of the game's."""
        for id in [id for id, pending in self._pending.items() if not pending.is_chore]:
            self._end(id, None, error)

    def close(self) -> None:
        """End every call, now and from now on."""
        self._is_closed = True
        self.lose_link()
        self.fail_all(ServerError(Problem.CLOSED, "the connection to the server is closed"))

    def expire(self) -> None:
        """End the calls that have waited too long, and send again those that have rested."""
        now = self._core.uptime
        for pending in self._pending.values():
            if pending.rests_until and pending.rests_until <= now:
                pending.rests_until = None
        for id in [id for id, pending in self._pending.items() if pending.give_up <= now]:
            self._end(id, None, ServerError(Problem.NO_ANSWER, "no server answered in time"))
        self._send_waiting()

    def take(self, kind: int, record: bytes) -> None:
        """Take a reliable record from the server. Raises one of `MALFORMED`."""
        if kind == envelope.PUSH:
            telling = decoder(envelope.Telling)(record)
            if known := self._pushes.get(telling.name):
                known[1](decoder(known[0])(telling.push))
            return
        reply = decoder(envelope.Reply)(record)
        if (pending := self._pending.get(reply.id)) is None or not pending.is_sent:
            return
        if reply.problem:
            problem = next((p for p in Problem if p.value == reply.problem), Problem.FAILED)
            self._take_refusal(reply.id, ServerError(problem, reply.detail))
        else:
            self._end(reply.id, decoder(envelope.result_type(pending.request))(reply.result), None)
        self._send_waiting()

    def _take_refusal(self, id: int, error: ServerError) -> None:
        pending, again = self._pending[id], self._core.uptime + _INSIST_SECONDS
        has_time = again + _INSIST_SECONDS < pending.give_up
        if error.problem is Problem.BUSY and pending.request.insists and has_time:
            pending.is_sent, pending.rests_until = False, again
            self._in_flight -= 1
        else:
            self._end(id, None, error)

    def _add[Result](self, request: Request[Result], *, is_chore: bool) -> Call[Result]:
        id, body = next(self._ids), encode(request)
        if len(body) > envelope.LARGEST_REQUEST:
            raise LimitExceeded(f"a request is limited to {envelope.LARGEST_REQUEST} bytes")
        record = encode(envelope.Asking(id, type(request).__name__, Raw(body)))
        give_up = math.inf if is_chore else self._core.uptime + 2 * self._core.config.timeout
        call: Call[Result] = Call(self._waits)
        self._pending[id] = _Pending(request, record, call, give_up, is_chore)
        return call

    def _send_waiting(self) -> None:
        if self.greeting is None:
            return
        if not self.is_trusted:
            detail = "only the host named this server; pass it as `server` to `join` to use it"
            self.fail_all(ServerError(Problem.NOT_TRUSTED, detail))
        for pending in self._pending.values():
            if self._in_flight >= envelope.CALLS_IN_FLIGHT:
                break
            if not (pending.is_sent or pending.rests_until):
                self._send(pending)

    def _send(self, pending: _Pending) -> None:
        assert self.link is not None
        pending.is_sent = True
        self._in_flight += 1
        self.link.send(pending.request.channel, envelope.CALL, pending.record)

    def _end(self, id: int, value: Any, error: ServerError | None) -> None:
        if pending := self._pending.pop(id, None):
            self._in_flight -= pending.is_sent
            pending.call.settle(value, error)
