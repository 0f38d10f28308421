"""Works out which machines a message goes to."""

from typing import TYPE_CHECKING

from msgspec import Struct

from anetpy.errors import NotPermitted
from anetpy.session.handles import ALL, HOST, Delivery, Group, Player, Target, check_belongs
from anetpy.session.peers import Peer
from anetpy.session.protocol import Route
from anetpy.session.roster import wire_id

if TYPE_CHECKING:
    from anetpy.session.core import Core


class Plan(Struct):
    """Where a run of messages goes. Good until the roster changes."""

    sender: Player
    to: Player | Group | Target
    route: Route
    peers: list[Peer]
    is_local: bool


def address(
    core: Core, sender: Player, to: Player | Group | Target, delivery: Delivery
) -> Plan | None:
    """Address a message, opening the links that it needs. None means that nobody would get it."""
    if to is not ALL and to is not HOST:
        check_belongs(core, to, Player, Group)
    addressed = Plan(sender, to, (core.roster.version, sender.id, wire_id(to)), [], False)
    if isinstance(to, Player) and to is not HOST and not core.seats.is_present(to):
        return None
    if isinstance(to, Group) and to.id not in core.roster.groups:
        return None
    if not (core.roster.charter.guest_messages or core.is_host):
        _check_allowed(to, delivery)
    if delivery is not Delivery.LOCKSTEP:
        machines, addressed.is_local = _destinations(core, sender, to)
        peers = core.peers
        addressed.peers = [peers.open(machine) for machine in machines if peers.may_reach(machine)]
    return addressed


def _check_allowed(to: Player | Group | Target, delivery: Delivery) -> None:
    if isinstance(to, Player):
        allowed = to.is_host or (to.is_local and delivery is not Delivery.LOCKSTEP)
    else:
        allowed = delivery is not Delivery.LOCKSTEP
    if not allowed:
        raise NotPermitted("the host forbids messages between guests")


def _destinations(
    core: Core, sender: Player, to: Player | Group | Target
) -> tuple[list[int], bool]:
    if isinstance(to, Player):
        machine = core.roster.host if to is HOST else to.machine
        return [machine], machine == core.machine
    if isinstance(to, Group):
        machines = dict.fromkeys(player.machine for player in to.players.values())
        local = [player for player in to.players.values() if player.is_local]
    else:
        machines = dict.fromkeys(core.roster.machines)
        local = core.roster.players_on(core.machine)
    return list(machines), any(player is not sender for player in local)
