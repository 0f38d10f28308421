"""Events that the game had not polled when it froze, as plain data and back."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from anetpy import events
from anetpy.errors import Reason
from anetpy.session import values
from anetpy.session.handles import ALL, HOST, Delivery, Group, Player

if TYPE_CHECKING:
    from anetpy.session.core import Core

type _Field = tuple[str, Any]
"""What kind of thing a field holds, and that thing as plain data."""

_NOT_KEPT = (events.Joined, events.Frozen, events.ServerEvent, events.ListEvent)
_CONSTANTS = {"all": ALL, "host": HOST}


class FrozenEvent(Struct):
    """An event's class by name, and its fields by name."""

    kind: str
    fields: dict[str, _Field]


def freeze(core: Core) -> list[FrozenEvent]:
    """Describe the core's events. `Joined` is left out, since a thaw begins with its own."""
    return [
        FrozenEvent(
            type(event).__name__,
            {
                name: _freeze_field(core, name, value)
                for name, value in structs.asdict(event).items()
            },
        )
        for event in core.events
        if not isinstance(event, _NOT_KEPT)
    ]


def _freeze_field(core: Core, name: str, value: Any) -> _Field:
    if name == "data":
        return "message", core.codec.pack(value)
    if value is ALL or value is HOST:
        return "constant", "all" if value is ALL else "host"
    if isinstance(value, Player | Group):
        return type(value).__name__.lower(), (value.id, value.name)
    if isinstance(value, Reason | Delivery):
        return type(value).__name__.lower(), value.value
    return "value", values.encode(value)


def thaw(core: Core, frozen: list[FrozenEvent]) -> list[events.Event]:
    """Undo `freeze`, with new objects for the players and groups that have since gone."""
    players, groups = dict(core.roster.players), dict(core.roster.groups)
    readers: dict[str, Any] = {
        "message": bytes,
        "constant": _CONSTANTS.__getitem__,
        "player": lambda pair: players.setdefault(pair[0], Player(core, *pair)),
        "group": lambda pair: groups.setdefault(pair[0], Group(core, *pair)),
        "reason": Reason,
        "delivery": Delivery,
        "value": lambda encoded: values.decode(encoded)[0],
    }
    kinds = {kind.__name__: kind for kind in events.Event.__subclasses__()}
    thawed = (
        kinds[event.kind](
            **{name: readers[how](data) for name, (how, data) in event.fields.items()}
        )
        for event in frozen
    )
    return [_unpacked(core, e) if isinstance(e, events.Message) else e for e in thawed]


def _unpacked(core: Core, message: events.Message) -> events.Event:
    """Decode a message's data, which a launcher passes on without being able to check it."""
    try:
        return structs.replace(message, data=core.codec.unpack(message.data))
    except ValueError as error:
        return events.BadMessage(message.sender, str(error), message.channel)
