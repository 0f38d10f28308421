"""Encrypted links between endpoints: handshake, packets, recovery, pacing and channels.

Nothing here does I/O, or reads a clock or a random source. docs/protocol.md gives the wire format.
"""

from anetpy.link.endpoint import Endpoint
from anetpy.link.frozen import FrozenEndpoint
from anetpy.link.link import Link
from anetpy.link.owner import RELAY, Checkpoint, Outgoing, Owner, Path, Record, Stats
from anetpy.link.wire import (
    BACKGROUND,
    CONTROL,
    MAX_RECORD,
    MAX_UNRELIABLE,
    PAIR_IDS,
    RECORD_OVERHEAD,
    STRAY,
)

__all__ = [
    "BACKGROUND",
    "CONTROL",
    "MAX_RECORD",
    "MAX_UNRELIABLE",
    "PAIR_IDS",
    "RECORD_OVERHEAD",
    "RELAY",
    "STRAY",
    "Checkpoint",
    "Endpoint",
    "FrozenEndpoint",
    "Link",
    "Outgoing",
    "Owner",
    "Path",
    "Record",
    "Stats",
]
