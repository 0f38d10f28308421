"""Gathers what a game sends into runs, and hands each run to the links as one record.

Python pays per call. So consecutive messages with the same recipient, delivery, channel and
sender form a run: it is checked and addressed once, and `Session.send` adds to it with a bare
append while there is `room`. A run outlives a flush, so even one message a frame is an append.
"""

from typing import TYPE_CHECKING, Any

from anetpy import limits
from anetpy.errors import InvalidArgument, MessageTooLarge, SendQueueFull
from anetpy.session import checks
from anetpy.session import protocol as p
from anetpy.session.addressing import Plan, address
from anetpy.session.budgets import Budgets
from anetpy.session.handles import Delivery, Group, Player, Target

if TYPE_CHECKING:
    from collections.abc import Sequence

    from anetpy.session.core import Core
    from anetpy.session.peers import Peer

FRAMING = 3
"""The most that a batch adds to each message."""

# Looking a member up on its enum takes as long as a function call.
_RELIABLE, _LATEST, _LOCKSTEP = Delivery.RELIABLE, Delivery.LATEST, Delivery.LOCKSTEP
_COST_PER_HELD = 100
_SMALLEST_RUN = 256
# None of a run is delivered until all of it has arrived, so it must not take long to send.
_RUN_SECONDS = 0.02
_FAST_ENOUGH = (p.LARGEST_BATCH - _SMALLEST_RUN) / _RUN_SECONDS
# Unreliable runs fit one datagram, even a forwarded one, so that a loss takes no more with it.
_POSTCARD_OVERHEAD = 96


class Held(p.Packed):
    """A message that waits for the host to confirm a new local player."""

    sender: int
    to: int
    delivery: Delivery
    channel: int
    data: bytes


class Run:
    """Messages that share a key: `to`, `delivery`, `channel` and `sender`, as the game gave them.

    Any thread may append to `messages` without the lock, if it then finds `is_sealed` false.
    Otherwise its message may have been left behind, and it must call `Outbox.gather`.
    """

    __slots__ = ("channel", "delivery", "is_sealed", "messages", "plan", "room", "sender", "to")

    def __init__(
        self, to: Any, delivery: Delivery, channel: int, sender: Player | None, plan: Plan | None
    ) -> None:
        self.to, self.delivery, self.channel, self.sender = to, delivery, channel, sender
        self.plan = plan
        self.messages: list[bytes] = []
        self.room = -1
        self.is_sealed = True


class Outbox:
    """Holds the newest run, which is open until it is full or something else happens."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._budgets = Budgets(core)
        self.run = _NO_RUN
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
        run = self.run
        if not run.is_sealed:
            self.seal()
        plan, size = run.plan, len(data)
        same_key = delivery is run.delivery and channel is run.channel and sender is run.sender
        if not (same_key and to is run.to):
            plan = self._plan(to, delivery, channel, sender)
            run = Run(to, delivery, channel, sender, plan)
        elif size > _SMALLEST_RUN:  # It may leave no room for another thread's late append.
            run = Run(to, delivery, channel, sender, plan)
        if size > limits.UNRELIABLE_MESSAGE:
            self._check_size(data, delivery)
        if plan is None:
            return
        if delivery is _LOCKSTEP:
            self._budgets.check_lockstep(plan, size)
            self._core.requests.submit(p.Lockstep(*plan.route[1:], channel, data))
            self.sent += 1
        elif self._core.seats.pending:
            self._hold(Held(*plan.route[1:], delivery, channel, data))
        else:
            self._open(run, plan, data)

    def seal(self) -> None:
        """Send what the open run holds, and make the next message start another."""
        self.drain(False)

    def drain(self, keep_open: bool) -> None:
        """Hand the open run's messages to the links, and to this machine if it is addressed."""
        run = self.run
        if run.is_sealed or (plan := run.plan) is None:
            return
        if not keep_open:
            run.is_sealed, run.room = True, -1
        if not (messages := run.messages[:]):
            return
        del run.messages[: (count := len(messages))]
        self.sent += count
        if run.delivery is _RELIABLE:
            self._send_reliably(plan, run.channel, messages)
        elif plan.peers:
            self._send_postcard(plan, run, messages)
        if plan.is_local:
            self._core.inbox.deliver(plan.sender, plan.to, run.channel, run.delivery, messages)

    def gather(self, run: Run) -> None:
        """Send what was appended to a run while another thread was sealing it."""
        late = run.messages[:]
        del run.messages[: len(late)]
        for data in late:
            self.start_run(run.to, data, run.delivery, run.channel, run.sender)

    def forget_plan(self) -> None:
        """Seal, and address the next message afresh: who is where is about to change."""
        self.seal()
        self.run = _NO_RUN

    def release(self) -> None:
        """Send what was held, now that every local player is confirmed or refused."""
        core = self._core
        held, self.held, self.held_bytes = self.held, [], 0
        for message in held:
            sender = core.inbox.sender(core.machine, message.sender)
            to = core.roster.recipient(message.to)
            if sender and to:
                plan = address(core, sender, to, message.delivery)
                run = self.run = Run(to, message.delivery, message.channel, sender, plan)
                run.messages, run.is_sealed = [message.data], False
                self.forget_plan()

    def _plan(
        self, to: Player | Group | Target, delivery: Delivery, channel: int, sender: Player | None
    ) -> Plan | None:
        self._core.check_joined()
        if type(delivery) is not Delivery:
            raise InvalidArgument(f"delivery must be a Delivery, not {delivery!r}")
        checks.number(channel, "a channel", 0, limits.CHANNELS - 1)
        if not self._core.is_open:
            return None
        return address(self._core, self._core.seats.speaker(sender), to, delivery)

    def _check_size(self, data: bytes, delivery: Delivery) -> None:
        size = len(data) - self._core.codec.is_typed
        if delivery in (_RELIABLE, _LOCKSTEP):
            kind, limit = "a reliable", limits.RELIABLE_MESSAGE
        else:
            kind, limit = "an unreliable", limits.UNRELIABLE_MESSAGE
        if size > limit:
            raise MessageTooLarge(f"{kind} message is limited to {limit} bytes, and has {size}")

    def _hold(self, message: Held) -> None:
        cost = len(message.data) + _COST_PER_HELD
        if self.held_bytes + cost <= limits.PEER_BUDGET:
            self.held.append(message)
            self.held_bytes += cost
        elif message.delivery is _RELIABLE:
            raise SendQueueFull("the host has yet to confirm a new player; poll and try again")
        else:
            self._core.endpoint.stats.unreliable_dropped += 1

    def _open(self, run: Run, plan: Plan, data: bytes) -> None:
        core, size = self._core, len(data)
        overrun: Sequence[Peer] = ()
        if run.delivery is _RELIABLE:
            slowest = _FAST_ENOUGH
            for peer in plan.peers:
                if (rate := peer.link.rate) < slowest:
                    slowest = rate
            room = int(slowest * _RUN_SECONDS) + _SMALLEST_RUN
            # No budget is near while all the queues together are within one peer's.
            if core.endpoint.queued + size + room > limits.PEER_BUDGET:
                overrun = self._budgets.check(plan, size)
                fullest = max((peer.link.queued for peer in plan.peers), default=0)
                room = min(room, limits.PEER_BUDGET - fullest)
        else:
            room = core.datagram_size - _POSTCARD_OVERHEAD
        run.messages.append(data)
        run.room, run.is_sealed, self.run = room - size, False, run
        for peer in overrun:
            core.overrun(peer)

    def _send_reliably(self, plan: Plan, channel: int, messages: list[bytes]) -> None:
        kind, record = (p.ONE, messages[0]) if len(messages) == 1 else (p.BATCH, p.encode(messages))
        route = plan.route
        for peer in plan.peers:
            if peer.routes_out.get(channel) != route:
                peer.routes_out[channel] = route
                peer.link.send(channel, p.ROUTE, p.encode(route))
            peer.link.send(channel, kind, record)
        if len(record) > p.LARGEST_BATCH:
            self._budgets.note_shared(plan.peers, len(record))

    def _send_postcard(self, plan: Plan, run: Run, messages: list[bytes]) -> None:
        serial = 0
        if run.delivery is _LATEST:
            serial = self.serial = self.serial + 1
        data = messages[0] if len(messages) == 1 else messages
        record = p.encode((*plan.route, run.channel, serial, data))
        for peer in plan.peers:
            peer.link.send_unreliable(p.POSTCARD, record)


_NO_RUN = Run(object(), _RELIABLE, 0, None, None)
