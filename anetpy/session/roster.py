"""The state that the host replicates: machines, players and groups. `replica` changes it."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.session.handles import ALL, HOST, Group, Player, Target
from anetpy.session.protocol import (
    MACHINE_IDS,
    TO_ALL,
    TO_HOST,
    Charter,
    Description,
    Machine,
    Snapshot,
    Violation,
)

if TYPE_CHECKING:
    from anetpy.session.core import Core

FIRST_HOST = 1


def blank(charter: Charter, description: Description) -> Snapshot:
    """Return a roster with nobody in it."""
    return Snapshot(charter, description, 0, FIRST_HOST, 0, 0, 0, [], [], [])


UNJOINED = blank(
    Charter(b"", b"", migrate=False, guest_messages=False, screened=False, local_only=False),
    Description("", 0, b"", locked=False, players_per_machine=0),
)


class Roster:
    """One machine's copy."""

    def __init__(self, core: Core, snapshot: Snapshot) -> None:
        self.charter = snapshot.charter
        self.description = snapshot.description
        self.epoch = snapshot.epoch
        self.host = snapshot.host
        self.previous_host = 0
        self.version = snapshot.version
        """Counts the changes that a message can depend on."""
        self.last_machine = snapshot.last_machine
        self.last_group = snapshot.last_group
        self.machines = {machine.id: machine for machine in snapshot.machines}
        self.players: dict[int, Player] = {}
        self.groups: dict[int, Group] = {}
        self._former_groups: dict[int, Group] = {}
        self._seated: dict[int, list[Player]] = {}
        self._memberships: dict[int, set[Group]] = {}
        newest_group = max((group[0] for group in snapshot.groups), default=0)
        if max(self.machines, default=0) > self.last_machine or newest_group > self.last_group:
            raise Violation("the roster has an id that could be given out again")
        for id, name, blob in snapshot.players:
            if id % MACHINE_IDS not in self.machines or id in self.players:
                raise Violation("the roster has a player without a machine")
            self.add_player(Player(core, id, name, blob))
        for id, name, members in snapshot.groups:
            group = self.groups[id] = Group(core, id, name)
            for member in filter(None, map(self.players.get, members)):
                self.add_member(group, member)

    def snapshot(self) -> Snapshot:
        """Return the roster as plain data."""
        return Snapshot(
            self.charter,
            self.description,
            self.epoch,
            self.host,
            self.version,
            self.last_machine,
            self.last_group,
            list(self.machines.values()),
            [(player.id, player.name, player.blob) for player in self.players.values()],
            [(group.id, group.name, list(group.players)) for group in self.groups.values()],
        )

    def add_player(self, player: Player) -> None:
        """Seat a player at its machine."""
        self.players[player.id] = player
        self._seated.setdefault(player.machine, []).append(player)

    def remove_player(self, player: Player) -> list[Group]:
        """Undo `add_player`, and return the groups that it has thereby left, oldest first."""
        del self.players[player.id]
        self._seated[player.machine].remove(player)
        if not self._seated[player.machine]:
            del self._seated[player.machine]
        groups = sorted(self._memberships.pop(player.id, ()), key=lambda group: group.id)
        for group in groups:  # Former ones too, or they would keep its variables alive.
            del group.players[player.id]
        return [group for group in groups if group.id in self.groups]

    def add_member(self, group: Group, player: Player) -> None:
        """Put a player in a group."""
        group.players[player.id] = player
        self._memberships.setdefault(player.id, set()).add(group)

    def remove_member(self, group: Group, player: Player) -> None:
        """Undo `add_member`."""
        del group.players[player.id]
        self._memberships[player.id].remove(group)

    def players_on(self, machine: int) -> list[Player]:
        """Return a machine's players, oldest first. The list is the roster's own."""
        return self._seated.get(machine) or []

    def first_player_on(self, machine: int) -> Player | None:
        """Return the player that stands for a machine."""
        return next(iter(self.players_on(machine)), None)

    def no_room(self, machine: int, *, also: int = 0) -> str | None:
        """Say which limit one more player on `machine` would pass, after `also` others."""
        description = self.description
        if len(self.players) + also >= description.max_players:
            return f"the session is limited to {description.max_players} players"
        seated = len(self.players_on(machine)) + also
        if machine != self.host and seated >= description.players_per_machine:
            return f"a guest machine is limited to {description.players_per_machine} players"
        return None

    def recipient(self, to: int) -> Player | Group | Target | None:
        """Return whom an id on the wire names, if they are still here."""
        if to > 0:
            return self.players.get(to)
        if to == TO_ALL:
            return ALL
        return HOST if to == TO_HOST else self.groups.get(TO_HOST - to)

    def has_room_for_group(self, id: int) -> bool:
        """Tell whether a group can be made with an id, which must be new."""
        return id > self.last_group and len(self.groups) < limits.GROUPS

    def remove_group(self, id: int) -> Group:
        """Remove a group, but remember it for the messages that are on their way to it."""
        group = self._former_groups[id] = self.groups.pop(id)
        if len(self._former_groups) > limits.GROUPS:
            forgotten = self._former_groups.pop(next(iter(self._former_groups)))
            for player in forgotten.members:
                self.remove_member(forgotten, player)
        return group

    def group_past_or_present(self, id: int) -> Group | None:
        """Return a group, even one that has lately been removed."""
        return self.groups.get(id) or self._former_groups.get(id)

    def guests(self) -> Iterator[Machine]:
        """Yield the machines that neither host nor are on their way out, oldest first."""
        return (m for m in self.machines.values() if m.id != self.host and not m.leaving)

    def successors(self) -> Iterator[Machine]:
        """Yield the guests that could take over, in the order in which they would."""
        first_two = list(islice(self.guests(), 2))
        if len(first_two) < 2:
            yield from first_two
            return
        for has_player in (True, False):
            for machine in self.guests():
                is_reachable = machine.address or machine.server
                if is_reachable and (machine.id in self._seated) is has_player:
                    yield machine


def can_meet(one: Machine, other: Machine) -> bool:
    """Tell whether two guests might reach each other without the host."""
    if one.server and other.server:
        return True
    return bool(one.address) and one.address.split(":")[0] == other.address.split(":")[0]


def wire_id(to: Player | Group | Target) -> int:
    """Undo `Roster.recipient`."""
    if isinstance(to, Player):
        return TO_HOST if to is HOST else to.id
    return TO_HOST - to.id if isinstance(to, Group) else TO_ALL
