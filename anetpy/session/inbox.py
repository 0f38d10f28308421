"""Turns records from the links into `Message` events.

A message names the roster version that its sender had, and waits here until this machine has it
too. So the game always sees a player join before it hears from it.
"""

from itertools import repeat
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.events import BadMessage, Message
from anetpy.session import protocol as p
from anetpy.session.handles import ALL, HOST, Delivery, Group, Player, Target
from anetpy.session.peers import Peer, Waiting

if TYPE_CHECKING:
    from anetpy.session.core import Core

_RELIABLE, _UNRELIABLE = Delivery.RELIABLE, Delivery.UNRELIABLE
_POSTCARDS = -1  # The lane in which unreliable messages wait; the others are channels.
_MOST_WAITING_POSTCARDS = 256
_COST_PER_RECORD = 100

_Parties = tuple[Player, Player | Group | Target]
"""A sender and a recipient."""


class Inbox:
    """Checks who a message is from and for, and reports it."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._holding: dict[Peer, None] = {}
        self._waiting_bytes = 0
        self._parties: dict[tuple[Peer, int], _Parties | None] = {}
        """What each channel's route stands for, until it or the roster changes."""
        self.received = 0

    def take_records(self, peer: Peer, channel: int, records: list[tuple[int, bytes]]) -> None:
        """Take the next reliable records of one of the game's channels."""
        if channel in peer.waiting:
            self.hold(peer, channel, 0, records)
            return
        for kind, record in (remaining := iter(records)):
            if kind == p.ROUTE:
                self._parties.pop((peer, channel), None)
                route = peer.routes_in[channel] = p.decode_route(record)
                if route[0] > self._core.roster.version or not self._core.is_joined:
                    self.hold(peer, channel, route[0], list(remaining))
                continue
            messages = [record] if kind == p.ONE else p.decode_batch(record)
            if parties := self._parties.get((peer, channel)) or self._follow_route(peer, channel):
                self.deliver(parties[0], parties[1], channel, _RELIABLE, messages)

    def take_postcard(self, peer: Peer, record: bytes) -> None:
        """Take a record of unreliable messages."""
        version, sender, to, channel, serial, data = p.decode_postcard(record)
        if version > self._core.roster.version or not self._core.is_joined:
            waiting = peer.waiting.get(_POSTCARDS)
            if waiting is None or len(waiting.records) < _MOST_WAITING_POSTCARDS:
                self.hold(peer, _POSTCARDS, version, [(p.POSTCARD, record)])
            return
        delivery = _UNRELIABLE
        if serial:
            if serial <= peer.latest.get((sender, channel), 0):
                return
            if self.sender(peer.machine, sender):
                peer.latest[sender, channel] = serial
            delivery = Delivery.LATEST
        if parties := self._look_up(peer, sender, to):
            messages = [data] if isinstance(data, bytes) else data
            self.deliver(parties[0], parties[1], channel, delivery, messages)

    def sender(self, machine: int, id: int) -> Player | None:
        """Return the sender with this id, if `machine` may speak for it."""
        roster = self._core.roster
        if id == p.FROM_HOST:
            # A host that has handed over may still have messages on their way.
            return HOST if machine in (roster.host, roster.previous_host) else None
        player = roster.players.get(id)
        return player if player and player.machine == machine else None

    def is_for_us(self, to: Player | Group | Target) -> bool:
        """Tell whether this machine is among a recipient's."""
        if to is ALL:
            return True
        core = self._core
        if isinstance(to, Group):
            return any(player in to for player in core.roster.players_on(core.machine))
        if to is HOST:
            return core.machine in (core.roster.host, core.roster.previous_host)
        return to.is_local

    def deliver(
        self,
        sender: Player,
        to: Player | Group | Target,
        channel: int,
        delivery: Delivery,
        messages: list[bytes],
    ) -> None:
        """Report messages to the game."""
        core = self._core
        self.received += len(messages)
        if core.codec.is_typed:
            for packed in messages:
                try:
                    data = core.codec.unpack(packed)
                    core.events.append(Message(sender, data, to, channel, delivery))
                except ValueError as error:
                    core.events.append(BadMessage(sender, str(error), channel))
        elif len(messages) == 1:
            core.events.append(Message(sender, messages[0], to, channel, delivery))
        else:
            core.events += map(
                Message, repeat(sender), messages, repeat(to), repeat(channel), repeat(delivery)
            )

    def hold(self, peer: Peer, lane: int, version: int, records: list[tuple[int, bytes]]) -> None:
        """Keep records until the roster reaches the version that their lane waits for."""
        waiting = peer.waiting.setdefault(lane, Waiting(version, []))
        waiting.records += records
        self._holding[peer] = None
        self._charge(peer, _cost(records))
        if peer.waiting_bytes > limits.PEER_BUDGET or self._waiting_bytes > limits.SESSION_BUDGET:
            raise p.Violation("too much waits for a roster that has not come")

    def release(self) -> None:
        """Deliver what the roster has caught up with."""
        self._parties.clear()
        for peer in list(self._holding):
            for lane in list(peer.waiting):
                waiting = peer.waiting.get(lane)
                if waiting and waiting.version <= self._core.roster.version:
                    del peer.waiting[lane]
                    self._charge(peer, -_cost(waiting.records))
                    self._retake(peer, lane, waiting.records)
            if not peer.waiting:
                self._holding.pop(peer, None)

    def adopt(self, peer: Peer) -> None:
        """Take over what a thawed peer has waiting."""
        if peer.waiting:
            self._holding[peer] = None
            self._waiting_bytes += peer.waiting_bytes

    def discard(self, peer: Peer) -> None:
        """Drop what waits from a machine that has left."""
        self._holding.pop(peer, None)
        self._charge(peer, -peer.waiting_bytes)
        peer.waiting.clear()

    def forget(self, player: Player) -> None:
        """Drop what is remembered of a sender that has left."""
        if peer := self._core.peers.get(player.machine):
            peer.latest = {key: n for key, n in peer.latest.items() if key[0] != player.id}

    def _follow_route(self, peer: Peer, channel: int) -> _Parties | None:
        if channel not in peer.routes_in:
            raise p.Violation("a message came before its route")
        _, sender, to = peer.routes_in[channel]
        parties = self._parties[peer, channel] = self._look_up(peer, sender, to)
        return parties

    def _look_up(self, peer: Peer, sender_id: int, to_id: int) -> _Parties | None:
        sender, roster = self.sender(peer.machine, sender_id), self._core.roster
        if to_id < p.TO_HOST:
            # Who was in the group is for the sender to say: it may have changed since.
            to: Player | Group | Target | None = roster.group_past_or_present(p.TO_HOST - to_id)
        elif (to := roster.recipient(to_id)) is not None and not self.is_for_us(to):
            return None
        return None if sender is None or to is None else (sender, to)

    def _retake(self, peer: Peer, lane: int, records: list[tuple[int, bytes]]) -> None:
        dispatch = self._core.dispatch
        if lane == _POSTCARDS:
            dispatch.link_unreliable(peer.link, records, self._core.now)
        else:
            dispatch.link_records(peer.link, lane, records, self._core.now)

    def _charge(self, peer: Peer, cost: int) -> None:
        peer.waiting_bytes += cost
        self._waiting_bytes += cost


def _cost(records: list[tuple[int, bytes]]) -> int:
    return sum(len(record) + _COST_PER_RECORD for _, record in records)
