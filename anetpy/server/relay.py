"""Passes datagrams between the clients in a room. They are encrypted for each other, not for us."""

import math
from typing import TYPE_CHECKING

from anetpy.driver import MAX_DATAGRAM
from anetpy.lobby.envelope import LABEL, RELAYED, STALLED, VISITING
from anetpy.server.quotas import Bucket, Buckets

if TYPE_CHECKING:
    from anetpy.link import Record
    from anetpy.server.clients import Client
    from anetpy.server.hub import Hub
    from anetpy.server.rooms import Rooms, Seat

_COST_PER_DATAGRAM = 56  # The headers around it, so that tiny ones are not free.
_LARGEST_RECORD = LABEL + MAX_DATAGRAM


class Relay:
    """What is over a quota, or for anyone out of the sender's reach, is dropped and counted."""

    def __init__(self, hub: Hub, rooms: Rooms) -> None:
        self._seats, self._counters = rooms.seats, hub.counters
        rate = hub.settings.relay_total_rate
        self._total = Bucket(rate, rate, hub.now)
        rate = hub.settings.relay_rate_per_ip
        self._per_ip = Buckets(rate, rate)
        hub.relay = self._take

    def _take(self, client: Client, records: list[Record], now: float) -> None:
        seat, passed, size = self._seats.get(client), 0, 0
        for _, record in records:
            if seat and self._pass_on(seat, record, now):
                passed += 1
                size += len(record)
        counters = self._counters
        counters["relayed"] += passed
        counters["relayed_bytes"] += size
        if passed < len(records):
            counters["relay_dropped"] += len(records) - passed

    def _pass_on(self, seat: Seat, record: bytes, now: float) -> bool:
        room, label, client = seat.room, record[:LABEL], seat.client
        target = room.members.get(label) or (seat is room.host and room.visitors.get(label))
        is_visitor = seat.visit_ends < math.inf
        if not target or len(record) > _LARGEST_RECORD or (is_visitor and target is not room.host):
            return False
        cost = len(record) + _COST_PER_DATAGRAM
        is_allowed = seat.quota.take(now, cost) and self._per_ip.take(client.ip, now, cost)
        if not (is_allowed and self._total.take(now, cost)):
            return False
        link = target.client.link
        if link.paused:  # It would only pile up here, and be stale when the machine is back.
            client.link.send_unreliable(STALLED, label)
            return False
        if is_visitor:
            head = client.label + client.address.encode() + b"\0"
            link.send_unreliable(VISITING, head + record[LABEL:])
        else:
            link.send_unreliable(RELAYED, client.label + record[LABEL:])
        return True
