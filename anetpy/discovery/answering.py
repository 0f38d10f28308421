"""The host's side of discovery. It keeps no state, and never sends more bytes than it got."""

from collections.abc import Sequence
from zlib import crc32

from msgspec import msgpack

from anetpy.discovery import wire
from anetpy.discovery.info import SessionInfo

_PART_HEADER_BYTES = 40


def answer(datagram: bytes, info: SessionInfo, player_names: Sequence[str] | None) -> bytes | None:
    """Return the reply to a query, if it deserves one. `player_names` is None where hidden."""
    reply: wire.Message
    match wire.decode(datagram):
        case wire.AskSessions(token, game) if game in (None, info.game):
            reply = _listing(token, info)
        case wire.AskPlayers(token) if player_names is None:
            reply = wire.PlayersHidden(token)
        case wire.AskPlayers(token, offset) if len(datagram) > _PART_HEADER_BYTES:
            roster = msgpack.encode(list(player_names or ()))
            part = roster[offset : offset + len(datagram) - _PART_HEADER_BYTES]
            reply = wire.PlayersPart(token, crc32(roster), len(roster), offset, part)
        case _:
            return None
    encoded = wire.encode(reply)
    return encoded if len(encoded) <= len(datagram) else None


def _listing(token: bytes, info: SessionInfo) -> wire.Listing:
    return wire.Listing(
        token=token,
        id=info.id,
        key=info.key,
        game=info.game,
        name=info.name,
        player_count=info.player_count,
        max_players=info.max_players,
        has_password=info.has_password,
        data=info.data,
    )
