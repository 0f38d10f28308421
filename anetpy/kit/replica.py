"""A game's state, kept equal on every machine, late joiners included.

LOCKSTEP gives every machine the same events in the same order, so a state that changes only with
them is the same everywhere. A late joiner lacks the start. It asks with a LOCKSTEP message, and the
host answers with the state as of that message; the joiner holds back what follows until then.
A host that starts in a session which is already under way, as a launched game does, tells everyone
to ask again.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from anetpy import limits
from anetpy.errors import NotJoined, Reason, SendQueueFull
from anetpy.events import (
    Event,
    GroupCreated,
    GroupRemoved,
    HostChanged,
    Joined,
    MemberAdded,
    MemberRemoved,
    Message,
    PlayerJoined,
    PlayerLeft,
    SessionLost,
)
from anetpy.session.handles import ALL, Delivery, Player

if TYPE_CHECKING:
    from anetpy.node.session import Session


MOST_HELD_EVENTS = 100_000
_SECONDS_BETWEEN_ANSWERS = 1.0
_ASK_AGAIN = 0
"""No joiner's ticket: the host sends it."""
_ASK_LATER = b""
"""Sent in place of the state."""
_ROSTER_EVENTS = (
    *(PlayerJoined, PlayerLeft, HostChanged),
    *(GroupCreated, GroupRemoved, MemberAdded, MemberRemoved),
)


class ReplicaRequest(Struct, frozen=True, array_like=True):
    ticket: int


class ReplicaSnapshot(Struct, frozen=True, array_like=True):
    ticket: int
    state: bytes


MESSAGES = (ReplicaRequest, ReplicaSnapshot)


class CaughtUp(Event, frozen=True):
    """`Replica.state` is now the session's. Ordered events go on from here."""


class Replica[State: Struct]:
    """Holds `state`, which a joiner's replaces with the host's. Every guest needs a player."""

    def __init__(self, session: Session, state: State) -> None:
        self.state = state
        self.caught_up = False
        self._session = session
        self._founder = session.is_host
        self._ticket = 0
        self._snapshot: bytes | None = None
        self._held: list[Event] | None = None
        self._answered: dict[int, float] = {}
        self._unanswered: dict[Player, int] = {}
        """On the host: the tickets of joiners whose queues had no room for an answer."""
        self._retry_at: float | None = None

    def process(self, events: Iterable[Event]) -> Iterator[Event]:
        """Pass events on, less the ordered ones that the state already reflects.

        Apply each to the state before taking the next: a joiner may be answered in between.
        """
        if self._retry_at is not None and self._session.clock >= self._retry_at:
            self._ask()
        for joiner, ticket in list(self._unanswered.items()):
            self._reply(joiner, ticket, _ASK_LATER)
        for event in events:
            if _is_fresh_start(event):
                self._start_afresh()
            elif self.caught_up:
                yield from self._serve(event)
            else:
                yield from self._catch_up(event)

    def _start_afresh(self) -> None:
        self._answered.clear()
        if not self._session.is_host and (self.caught_up or self._held is not None):
            self.caught_up, self._snapshot = False, None
            self._ask()

    def _serve(self, event: Event) -> Iterator[Event]:
        match event:
            case Message(sender, ReplicaRequest(ticket)):
                self._answer(sender, ticket)
                return
            case Message(_, ReplicaSnapshot()):
                return
            case HostChanged():
                self._answered.clear()
            case PlayerLeft(player):
                self._answered.pop(player.id, None)
        yield event

    def _answer(self, joiner: Player, ticket: int) -> None:
        if not self._session.is_host:
            return
        # Seldom, or a few bytes from a guest could cost the host a snapshot every time.
        now, state = self._session.clock, _ASK_LATER
        if now >= self._answered.get(joiner.id, now):
            self._answered[joiner.id] = now + _SECONDS_BETWEEN_ANSWERS
            state = zlib.compress(msgspec.msgpack.encode(self.state))
        self._reply(joiner, ticket, state)

    def _reply(self, joiner: Player, ticket: int, state: bytes) -> None:
        self._unanswered[joiner] = ticket
        with suppress(NotJoined, SendQueueFull):
            self._session.send(joiner, ReplicaSnapshot(ticket, state))
            del self._unanswered[joiner]

    def _catch_up(self, event: Event) -> Iterator[Event]:
        match event:
            case Joined() if self._founder:
                self._found()
                yield from (event, CaughtUp())
            case Joined():
                yield event
                self._ask()
            case HostChanged():
                yield from self._turn_to_new_host()
            case Message(sender, ReplicaRequest(self._ticket)) if sender.is_local:
                self._held = []
            case Message(sender, ReplicaSnapshot() as answer):
                self._take_answer(sender, answer)
            case _ if not _is_ordered(event):
                yield event
            case _ if self._held is not None:
                self._held.append(event)
        yield from self._finish()

    def _take_answer(self, sender: Player, answer: ReplicaSnapshot) -> None:
        if not (sender.is_host and answer.ticket == self._ticket):
            return
        if answer.state == _ASK_LATER:
            self._retry_at = self._session.clock + _SECONDS_BETWEEN_ANSWERS
        else:
            self._snapshot = answer.state

    def _turn_to_new_host(self) -> Iterator[Event]:
        self._snapshot = None
        if self._session.is_host:
            # Leaving hands the session to a machine that does have the state.
            yield from self._give_up(Reason.HOST_CLOSED, "the host left before sending the game")
        elif self._held is not None:
            # Otherwise the request has not come back yet, and is for the new host to answer.
            self._ask()

    def _found(self) -> None:
        self.caught_up = True
        if not all(player.is_local for player in self._session.players.values()):
            with suppress(NotJoined):
                self._session.send(ALL, ReplicaRequest(_ASK_AGAIN), delivery=Delivery.LOCKSTEP)

    def _ask(self) -> None:
        self._ticket += 1
        self._held = self._retry_at = None
        with suppress(NotJoined):
            self._session.send(ALL, ReplicaRequest(self._ticket), delivery=Delivery.LOCKSTEP)

    def _finish(self) -> Iterator[Event]:
        if self._held is None:
            return
        if len(self._held) > MOST_HELD_EVENTS:
            yield from self._give_up(Reason.TOO_SLOW, "the host did not send the game")
        elif self._snapshot is not None:
            try:
                encoded = zlib.decompressobj().decompress(self._snapshot, limits.RELIABLE_MESSAGE)
                self.state = msgspec.msgpack.decode(encoded, type=type(self.state))
            except (zlib.error, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                yield from self._give_up(Reason.PROTOCOL_ERROR, f"unreadable game state: {error}")
                return
            held, self._held, self._snapshot, self.caught_up = self._held, None, None, True
            self._retry_at = None
            yield CaughtUp()
            yield from self.process(held)

    def _give_up(self, reason: Reason, detail: str) -> Iterator[Event]:
        self._snapshot = self._held = None
        if self._session.is_open:
            self._session.close(detail, wait=False)
            yield SessionLost(reason, detail)


def _is_fresh_start(event: Event) -> bool:
    match event:
        case Message(sender, ReplicaRequest(ticket), delivery=Delivery.LOCKSTEP):
            return ticket == _ASK_AGAIN and sender.is_host
    return False


def _is_ordered(event: Event) -> bool:
    if isinstance(event, Message):
        return event.delivery is Delivery.LOCKSTEP
    return isinstance(event, _ROSTER_EVENTS)
