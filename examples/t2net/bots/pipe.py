"""What T2net and a bot's process say to each other: length-prefixed MessagePack.

The process first sends `Loaded`, then one `Answered` for each request, in order. `Failed` can take
the place of either, and is its last word.
"""

from collections.abc import Iterator
from typing import IO, TypeAlias

from msgspec import Struct, msgpack

from t2net.bots.interface import Action, BotInfo, Result, Setup, View

GRACE_SECONDS = 2.0
"""How long a dismissed bot has to finish what it was asked, such as saving what it learned."""
LENGTH_BYTES = 4


class Start(Struct, tag=True):
    setup: Setup


class Act(Struct, tag=True):
    view: View


class End(Struct, tag=True):
    result: Result


class Configure(Struct, tag=True):
    pass


class Loaded(Struct, tag=True):
    info: BotInfo


class Answered(Struct, tag=True):
    action: Action | None


class Failed(Struct, tag=True):
    reason: str


Request: TypeAlias = Start | Act | End | Configure
Reply: TypeAlias = Loaded | Answered | Failed


def write(stream: IO[bytes], message: Request | Reply) -> None:
    data = msgpack.encode(message)
    stream.write(len(data).to_bytes(LENGTH_BYTES) + data)
    stream.flush()


def frames(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each message's bytes, until the other side closes the stream."""
    while length := stream.read(LENGTH_BYTES):
        yield stream.read(int.from_bytes(length))
