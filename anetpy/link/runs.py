"""Datagrams that are handled together, because Python pays per call.

Packets numbered in a row are opened together. On a fast, clean path a packet may also be longer
than a datagram: it is sealed once and travels in parts, which all start alike. Nothing in a part is
trusted. If one is lost, forged or out of order, the whole fails its tag, and is a lost packet.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import repeat
from operator import add, itemgetter
from struct import Struct

from anetpy.driver import MAX_DATAGRAM
from anetpy.link.wire import HEADER, MOST_PARTS, PART, PART_HEAD

_part_head = Struct("B3sBB").pack
_part_data = itemgetter(slice(PART_HEAD, None))


def cut(packet: bytes, size: int) -> list[bytes]:
    """Return a long packet's parts, as datagrams of at most `size` bytes."""
    shares = _splitter(len(packet), size - PART_HEAD)(packet)
    head = _part_head(PART, packet, packet[HEADER - 1], len(shares))
    return list(map(add, repeat(head), shares))


@lru_cache(64)
def _splitter(total: int, size: int) -> Callable[[bytes], tuple[bytes, ...]]:
    """Return what cuts `total` bytes into pieces of `size`, with no Python run for each."""
    whole, rest = divmod(total, size)
    return Struct(f"{size}s" * whole + (f"{rest}s" if rest else "")).unpack


class Parts:
    """What has come of a link's latest long packet."""

    __slots__ = ("_head", "_held", "_missing")

    def __init__(self) -> None:
        self._head = self._held = b""
        self._missing = 0

    def add(self, parts: list[bytes]) -> bytes | None:
        """Take a run of parts, and return the packet if it is now whole."""
        head, packet = parts[0][:PART_HEAD], b"".join(map(_part_data, parts))
        missing = head[-1] - len(parts)
        if missing and head == self._head:
            packet, missing = self._held + packet, self._missing - len(parts)
        if missing > 0 and len(packet) < MOST_PARTS * MAX_DATAGRAM:
            self._head, self._held, self._missing = head, packet, missing
            return None
        self._head = self._held = b""
        return packet


def runs(datagrams: list[bytes]) -> list[list[bytes]]:
    """Group the parts of a packet, and packets that count up by one. Opening proves the guess."""
    found = []
    start, total = 0, len(datagrams)
    while start < total:
        first = datagrams[start]
        if len(first) > PART_HEAD and first[0] == PART:
            run = datagrams[start : start + (first[HEADER] or 1)]
            if not run[-1].startswith(first[:PART_HEAD]):
                run = run[: _run_length(datagrams, start, step=0)]
        elif _header(datagrams[-1]) - _header(first) == total - start - 1:
            run = datagrams[start:]
        else:
            run = datagrams[start : start + _run_length(datagrams, start, step=1)]
        found.append(run)
        start += len(run)
    return found


def _header(datagram: bytes) -> int:
    return int.from_bytes(datagram[:HEADER])


def _run_length(datagrams: list[bytes], start: int, step: int) -> int:
    header, end = _header(datagrams[start]), start + 1
    while end < len(datagrams) and _header(datagrams[end]) == header + step * (end - start):
        end += 1
    return end - start
