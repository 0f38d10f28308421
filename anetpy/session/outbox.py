"""Gathers what a game sends into runs, and hands each run to the links as one record.

Python pays per call. So consecutive messages with the same recipient, delivery, channel and
sender form a run: it is checked and addressed once, and `Session.send` adds to it with a bare
append while there is `room`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import InvalidArgument, MessageTooLarge, SendQueueFull
from anetpy.session import checks
from anetpy.session import protocol as p
from anetpy.session.addressing import Plan, plan
from anetpy.session.budgets import Budgets
from anetpy.session.handles import HOST, Delivery, Group, Player, Target

if TYPE_CHECKING:
    from anetpy.session.core import Core

FRAMING = 3
"""The most that a batch adds to each message."""

_NOBODY = object()
_SMALLEST_RUN = 256
# None of a run is delivered until all of it has arrived, so it must not take long to send.
_RUN_SECONDS = 0.02
# Unreliable runs fit one datagram, even a forwarded one, so that a loss takes no more with it.
_POSTCARD_OVERHEAD = 96


class Held(p.Packed):
    """A message that waits for the host to confirm a new local player."""

    sender: int
    to: int
    delivery: Delivery
    channel: int
    data: bytes


class Outbox:
    """The open run, whose key is `to`, `delivery`, `channel` and `sender` as the game gave them."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._budgets = Budgets(core)
        self._plan: Plan | None = None
        self.to: object = _NOBODY
        self.delivery = Delivery.RELIABLE
        self.channel = 0
        self.sender: Player | None = None
        self.messages: list[bytes] = []
        self.room = -1
        self.held: list[Held] = []
        self.held_bytes = 0
        self.serial = 0
        self.sent = 0

    def start_run(
        self,
        to: Player | Group | Target,
        data: bytes,
        delivery: Delivery,
        channel: int,
        sender: Player | None,
    ) -> None:
        """Seal the open run, and start another with a packed message."""
        if self.messages:
            self.seal()
        same_key = delivery is self.delivery and channel is self.channel and sender is self.sender
        if not (same_key and to is self.to):
            self._address(to, delivery, channel, sender)
        if len(data) > limits.UNRELIABLE_MESSAGE:
            self._check_size(data)
        if (addressed := self._plan) is None:
            return
        if delivery is Delivery.LOCKSTEP:
            self._order(addressed, data)
        elif self._core.seats.pending:
            self._hold(addressed, data)
        else:
            self._open(addressed, data)

    def seal(self) -> None:
        """Hand the open run to the links, and to this machine if it is addressed."""
        messages, addressed = self.messages, self._plan
        if not messages or addressed is None:
            return
        self.messages, self.room = [], -1
        self.sent += len(messages)
        if self.delivery is Delivery.RELIABLE:
            self._send_reliably(addressed, messages)
        elif addressed.peers:
            self._send_postcard(addressed, messages)
        if addressed.is_local:
            self._core.inbox.deliver(
                addressed.sender, addressed.to, self.channel, self.delivery, messages
            )

    def forget_plan(self) -> None:
        """Seal, and address the next message afresh: who is where is about to change."""
        self.seal()
        self.to, self._plan = _NOBODY, None

    def release(self) -> None:
        """Send what was held, now that every local player is confirmed or refused."""
        roster = self._core.roster
        held, self.held, self.held_bytes = self.held, [], 0
        for message in held:
            sender = HOST if message.sender == p.FROM_HOST else roster.players.get(message.sender)
            to = roster.recipient(message.to)
            if sender and to and self._core.is_joined:
                self._plan = plan(self._core, sender, to, message.delivery)
                self.delivery, self.channel = message.delivery, message.channel
                self.messages.append(message.data)
                self.forget_plan()

    def _address(
        self, to: Player | Group | Target, delivery: Delivery, channel: int, sender: Player | None
    ) -> None:
        self.to = _NOBODY
        self._core.check_joined()
        if not isinstance(delivery, Delivery):
            raise InvalidArgument(f"delivery must be a Delivery, not {delivery!r}")
        self.channel = checks.number(channel, "a channel", 0, limits.CHANNELS - 1)
        self._plan = plan(self._core, self._core.seats.speaker(sender), to, delivery)
        self.to, self.delivery, self.sender = to, delivery, sender

    def _check_size(self, data: bytes) -> None:
        size = len(data) - self._core.codec.is_typed
        if self.delivery in (Delivery.UNRELIABLE, Delivery.LATEST):
            kind, limit = "an unreliable", limits.UNRELIABLE_MESSAGE
        else:
            kind, limit = "a reliable", limits.RELIABLE_MESSAGE
        if size > limit:
            raise MessageTooLarge(f"{kind} message is limited to {limit} bytes, and has {size}")

    def _order(self, addressed: Plan, data: bytes) -> None:
        _, sender, to = addressed.route
        self._core.requests.submit(p.Lockstep(sender, to, self.channel, data))
        self.sent += 1

    def _hold(self, addressed: Plan, data: bytes) -> None:
        cost = len(data) + 100
        if self.held_bytes + cost <= limits.PEER_BUDGET:
            _, sender, to = addressed.route
            self.held.append(Held(sender, to, self.delivery, self.channel, data))
            self.held_bytes += cost
        elif self.delivery is Delivery.RELIABLE:
            raise SendQueueFull("the host has yet to confirm a new player; poll and try again")
        else:
            self._core.endpoint.stats.unreliable_dropped += 1

    def _open(self, addressed: Plan, data: bytes) -> None:
        if self.delivery is not Delivery.RELIABLE:
            self.messages.append(data)
            self.room = self._core.datagram_size - _POSTCARD_OVERHEAD - len(data)
            return
        room = p.LARGEST_BATCH
        for peer in addressed.peers:
            link = peer.link
            room = min(
                room,
                int(link.rate * _RUN_SECONDS) + _SMALLEST_RUN,
                limits.PEER_BUDGET - link.queued,
            )
        overrun = []
        if room < len(data) or self._core.endpoint.queued > limits.SESSION_BUDGET - room:
            overrun = self._budgets.check(addressed, len(data))
        self.messages.append(data)
        self.room = room - len(data)
        for peer in overrun:
            self._core.overrun(peer)

    def _send_reliably(self, addressed: Plan, messages: list[bytes]) -> None:
        kind, record = (p.ONE, messages[0]) if len(messages) == 1 else (p.BATCH, p.encode(messages))
        channel, route = self.channel, addressed.route
        for peer in addressed.peers:
            if peer.routes_out.get(channel) != route:
                peer.routes_out[channel] = route
                peer.link.send(channel, p.ROUTE, p.encode(route))
            peer.link.send(channel, kind, record)
        if len(record) > p.LARGEST_BATCH:
            self._budgets.note_shared(addressed.peers, len(record))

    def _send_postcard(self, addressed: Plan, messages: list[bytes]) -> None:
        serial = 0
        if self.delivery is Delivery.LATEST:
            serial = self.serial = self.serial + 1
        data = messages[0] if len(messages) == 1 else messages
        record = p.encode((*addressed.route, self.channel, serial, data))
        for peer in addressed.peers:
            peer.link.send_unreliable(p.POSTCARD, record)
