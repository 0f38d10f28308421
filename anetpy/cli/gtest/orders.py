"""What shells ask of each other. To any other program, an order is only an odd message."""

from msgspec import DecodeError, Struct, msgpack

CHANNEL = 255
_PREFIX = b"anet shell\n"


class RemoteQuit(Struct, tag="quit"):
    pass


class NewGroup(Struct, tag="newgroup"):
    name: str


class RemoveGroup(Struct, tag="delgroup"):
    group: int


class SetMember(Struct, tag="member"):
    group: int
    player: int
    is_member: bool


type GroupOrder = NewGroup | RemoveGroup | SetMember
"""Only the host changes groups, so a guest's shell asks the host's."""
type Order = RemoteQuit | GroupOrder

_decoder: msgpack.Decoder[Order] = msgpack.Decoder(Order)


def encode(order: Order) -> bytes:
    return _PREFIX + msgpack.encode(order)


def decode(data: object, channel: int) -> Order | None:
    """Return the order that a message holds, if it is one."""
    if not (channel == CHANNEL and isinstance(data, bytes) and data.startswith(_PREFIX)):
        return None
    try:
        return _decoder.decode(data.removeprefix(_PREFIX))
    except DecodeError, UnicodeDecodeError, RecursionError:
        return None
