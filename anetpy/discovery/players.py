"""Fetches the names of a session's players, a datagram at a time, without joining it."""

from contextlib import suppress
from typing import Annotated
from zlib import crc32

from msgspec import DecodeError, Meta, msgpack

from anetpy import limits
from anetpy.discovery import wire

_SMALLEST_PART = 100
_Names = Annotated[list[wire.Name], Meta(max_length=limits.PLAYERS)]


class PlayerListing:
    """Send `query()` until `names` or `is_hidden` is set. A changed roster starts it afresh."""

    def __init__(self, token: bytes) -> None:
        self.names: list[str] | None = None
        self.is_hidden = False
        self.furthest = 0
        """The most bytes ever held, which is bounded however the host behaves."""
        self._token = token
        self._checksum = 0
        self._roster = bytearray()

    def query(self) -> wire.AskPlayers:
        return wire.AskPlayers(self._token, len(self._roster))

    def receive(self, datagram: bytes) -> None:
        match wire.decode(datagram):
            case wire.PlayersHidden(self._token):
                self.is_hidden = True
            case wire.PlayersPart(self._token) as reply if reply.offset == len(self._roster):
                self._add(reply)

    def _add(self, reply: wire.PlayersPart) -> None:
        missing = reply.size - reply.offset
        if reply.offset and reply.checksum != self._checksum:
            self._roster.clear()
        elif min(missing, _SMALLEST_PART) <= len(reply.part) <= missing:
            self._checksum = reply.checksum
            self._roster += reply.part
            self.furthest = max(self.furthest, len(self._roster))
            if len(reply.part) == missing:
                self._finish()

    def _finish(self) -> None:
        roster, self._roster = self._roster, bytearray()
        if crc32(roster) == self._checksum:
            with suppress(DecodeError, UnicodeDecodeError):
                self.names = msgpack.decode(roster, type=_Names)
