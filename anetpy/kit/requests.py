"""Questions that expect an answer in time.

A game's messages derive from `Request` or `Reply`, which adds the ticket that pairs them. Every
request ends in exactly one event, `Answered` or `Unanswered`. A reply that comes late, twice or
from someone who was not asked is dropped.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from anetpy.errors import InvalidArgument, NotJoined, Reason
from anetpy.events import Event, HostChanged, Message, PlayerLeft, SessionLost
from anetpy.session.handles import HOST, Player

if TYPE_CHECKING:
    from anetpy.node.session import Session


class Request(Struct, frozen=True, kw_only=True):
    """The base of a message that is sent with `Requests.ask`."""

    ticket: int = 0


class Reply(Struct, frozen=True, kw_only=True):
    """The base of a message that is sent with `Requests.reply`."""

    ticket: int = 0


class Answered(Event, frozen=True):
    """A request that this machine made has its reply."""

    player: Player
    request: Request
    reply: Reply


class Unanswered(Event, frozen=True):
    """`reason` is NO_ANSWER once the time is up, or else why the answer can no longer come."""

    player: Player
    request: Request
    reason: Reason


class _Pending(Struct, frozen=True):
    player: Player
    request: Request
    deadline: float
    host: int
    """The machine that was hosting. `Player.is_host` may have changed since its reply came."""


class Requests:
    """Pairs this machine's requests with their replies. `timeout` is in seconds."""

    def __init__(self, session: Session, *, timeout: float = 10.0) -> None:
        self._session = session
        self._timeout = timeout
        self._tickets = 0
        self._pending: dict[int, _Pending] = {}

    @property
    def pending(self) -> list[Request]:
        """The requests that have not ended, oldest first."""
        return [each.request for each in self._pending.values()]

    def ask[SomeRequest: Request](
        self,
        player: Player,
        request: SomeRequest,
        *,
        timeout: float | None = None,
        sender: Player | None = None,
    ) -> SomeRequest:
        """Send a request to a player or HOST, and return it with its ticket filled in."""
        if not (isinstance(player, Player) and isinstance(request, Request)):
            raise InvalidArgument(f"ask takes a player and a Request, not {player!r}, {request!r}")
        deadline = self._session.clock + (self._timeout if timeout is None else timeout)
        request = structs.replace(request, ticket=self._tickets + 1)
        self._session.send(player, request, sender=sender)
        self._tickets += 1
        host = (self._session.host_player or HOST).machine
        self._pending[request.ticket] = _Pending(player, request, deadline, host)
        return request

    def reply(self, asked: Message, reply: Reply) -> None:
        """Answer the `Message` that brought a request, now or at any later time."""
        if not (isinstance(asked.data, Request) and isinstance(reply, Reply)):
            raise InvalidArgument("reply takes a Message that holds a Request, and a Reply")
        sender = asked.to if isinstance(asked.to, Player) and asked.to.is_local else None
        with suppress(NotJoined):
            reply = structs.replace(reply, ticket=asked.data.ticket)
            self._session.send(asked.sender, reply, sender=sender)

    def process(self, events: Iterable[Event]) -> Iterator[Event]:
        """Pass events on, with `Answered` in place of replies, and add `Unanswered`."""
        for event in events:
            match event:
                case Message(sender, Reply() as reply):
                    yield from self._take(sender, reply)
                    continue
                case PlayerLeft(player, reason):
                    yield from self._give_up_on(player, reason)
                case HostChanged():
                    yield from self._give_up_on(HOST, Reason.NOT_HOSTING)
                case SessionLost(reason):
                    yield from self._give_up(lambda _: True, reason)
            yield event
        # Last, so that an answer that waited while this machine stalled still counts.
        if self._pending:
            now = self._session.clock
            yield from self._give_up(lambda each: each.deadline <= now, Reason.NO_ANSWER)

    def _take(self, sender: Player, reply: Reply) -> Iterator[Event]:
        asked = self._pending.get(reply.ticket)
        if asked is None:
            return
        if sender is asked.player or (asked.player is HOST and sender.machine == asked.host):
            del self._pending[reply.ticket]
            yield Answered(asked.player, asked.request, reply)

    def _give_up_on(self, player: Player, reason: Reason) -> Iterator[Event]:
        return self._give_up(lambda each: each.player is player, reason)

    def _give_up(self, is_over: Callable[[_Pending], bool], reason: Reason) -> Iterator[Event]:
        for asked in list(filter(is_over, self._pending.values())):
            del self._pending[asked.request.ticket]
            yield Unanswered(asked.player, asked.request, reason)
