"""A ping that needs no link. It is padded, so that a server never answers with more than it got."""

from anetpy.link import STRAY
from anetpy.lobby import envelope
from anetpy.lobby.messages import Census

_START = bytes([STRAY]) + b"census"
_PING_SIZE = 320


def encode(census: Census) -> bytes:
    """Return a ping or an answer as a datagram."""
    body = envelope.encode(census)
    datagram = _START + len(body).to_bytes(2) + body
    return datagram if census.is_answer else datagram.ljust(_PING_SIZE, b"\0")


def decode(datagram: bytes) -> Census | None:
    """Undo `encode`, or return None for anything else."""
    if not datagram.startswith(_START):
        return None
    rest = datagram.removeprefix(_START)
    try:
        census: Census = envelope.decoder(Census)(rest[2 : 2 + int.from_bytes(rest[:2])])
    except envelope.MALFORMED:
        return None
    return census
