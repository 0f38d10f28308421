"""Applies the log's entries to the roster, and reports them as events.

Every machine applies the same entries to the same state, so each reaches the same verdict on a
request, and the host has only to order them. An entry that makes no sense changes nothing.
"""

from typing import TYPE_CHECKING

from anetpy import events, limits
from anetpy.errors import Reason
from anetpy.session import protocol as p
from anetpy.session.handles import HOST, Delivery, Group, Player

if TYPE_CHECKING:
    from anetpy.session.core import Core


class Replica:
    """The only writer of a roster."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def append(self, entry: bytes, change: p.Change) -> None:
        """Log and apply the next entry, given both encoded and decoded."""
        core = self._core
        core.log.append(entry)
        if isinstance(change, p.Asked) and isinstance(change.request, p.Lockstep):
            self._asked(change)
            return
        core.outbox.forget_plan()
        core.roster.version += 1
        self._apply(change)
        core.roster_changed()

    def _apply(self, change: p.Change) -> None:
        match change:
            case p.Asked():
                self._asked(change)
            case p.MachineAdded(machine, player):
                self._add_machine(machine, player)
            case p.MachineRemoved(id, reason, detail):
                self._remove_machine(id, reason, detail)
            case p.MachineMoved(id, address):
                self._move_machine(id, address)
            case p.HostMoved():
                self._move_host(change)
            case p.Described(description):
                self._core.roster.description = description
                self._core.events.append(events.SessionChanged())
            case _:
                self._change_group(change)

    def _asked(self, asked: p.Asked) -> None:
        core = self._core
        machine = core.roster.machines.get(asked.machine)
        if machine is None:
            return
        machine.last_request = asked.number
        if machine.id == core.machine:
            core.requests.confirm(asked.number)
        match asked.request:
            case p.Lockstep() as message:
                self._deliver(machine.id, message)
            case p.Reachable() as news:
                self._note_server(machine, news)
            case p.AddPlayer(id, name):
                self._add_player(machine, id, name)
            case p.DropPlayer(id) if player := self._player_of(machine.id, id):
                self._remove_player(player, Reason.LEFT, "")
            case p.Relabel(id, name, blob) if player := self._player_of(machine.id, id):
                if not player.is_local:  # Our own changed at once, and perhaps again since.
                    player._name, player._blob = name, blob
                core.events.append(events.PlayerChanged(player))

    def _note_server(self, machine: p.Machine, news: p.Reachable) -> None:
        machine.server, machine.voucher = news.server, news.voucher
        if peer := self._core.peers.get(machine.id):
            self._core.peers.route(peer)

    def _player_of(self, machine: int, id: int) -> Player | None:
        player = self._core.roster.players.get(id)
        return player if player and player.machine == machine else None

    def _deliver(self, machine: int, message: p.Lockstep) -> None:
        core = self._core
        sender = core.inbox.sender(machine, message.sender)
        to = core.roster.recipient(message.to)
        if sender is None or to is None:
            return
        if machine == core.machine or (core.is_host if to is HOST else core.inbox.is_for_us(to)):
            core.inbox.deliver(sender, to, message.channel, Delivery.LOCKSTEP, [message.data])

    def _add_machine(self, machine: p.Machine, player: str | None) -> None:
        roster = self._core.roster
        if machine.id <= roster.last_machine or len(roster.machines) >= limits.MACHINES:
            return
        roster.last_machine = machine.id
        roster.machines[machine.id] = machine
        if player is not None:
            self._add_player(machine, machine.id, player)

    def _add_player(self, machine: p.Machine, id: int, name: str) -> None:
        core = self._core
        if id != machine.id + machine.players_made * p.MACHINE_IDS:
            return
        machine.players_made += 1
        early = core.seats.pending.pop(id, None)
        if refusal := core.roster.no_room(machine.id):
            if early:
                core.seats.forget(early)
                core.variables.forget(early.vars.table)
                core.events += [
                    events.PlayerJoined(early),
                    events.PlayerLeft(early, Reason.FULL, refusal),
                ]
            return
        player = early or Player(core, id, name)
        core.roster.add_player(player)
        core.events.append(events.PlayerJoined(player))
        if early:
            core.variables.spread_all(player.vars.table)

    def _remove_machine(self, id: int, reason: Reason, detail: str) -> None:
        core, roster = self._core, self._core.roster
        if id == core.machine:
            core.end(reason, detail)
        elif id in roster.machines and id != roster.host:
            for player in list(roster.players_on(id)):
                self._remove_player(player, reason, detail)
            del roster.machines[id]
            core.peers.remove(id, deposed=id == roster.previous_host and reason is Reason.TIMED_OUT)

    def _remove_player(self, player: Player, reason: Reason, detail: str) -> None:
        core = self._core
        for group in core.roster.remove_player(player):
            core.events.append(events.MemberRemoved(group, player))
        core.seats.forget(player)
        core.inbox.forget(player)
        core.variables.forget(player.vars.table)
        core.events.append(events.PlayerLeft(player, reason, detail))

    def _move_machine(self, id: int, address: str) -> None:
        if machine := self._core.roster.machines.get(id):
            machine.address = address
            if peer := self._core.peers.get(id):
                self._core.peers.route(peer)

    def _move_host(self, moved: p.HostMoved) -> None:
        core, roster = self._core, self._core.roster
        if moved.host not in roster.machines or moved.epoch <= roster.epoch:
            return
        roster.machines[roster.host].leaving = moved.old_host_leaving
        roster.previous_host, roster.host, roster.epoch = roster.host, moved.host, moved.epoch
        core.events.append(events.HostChanged(roster.first_player_on(moved.host)))
        core.role.host_moved()

    def _change_group(self, change: p.GroupAdded | p.GroupDropped | p.Membership) -> None:
        core, roster = self._core, self._core.roster
        match change:
            case p.GroupAdded(id, name) if roster.has_room_for_group(id):
                roster.last_group = id
                roster.groups[id] = Group(core, id, name)
                core.events.append(events.GroupCreated(roster.groups[id]))
            case p.GroupDropped(id) if id in roster.groups:
                core.events.append(events.GroupRemoved(roster.remove_group(id)))
            case p.Membership(id, player, is_member):
                if id in roster.groups and player in roster.players:
                    self._set_member(roster.groups[id], roster.players[player], is_member)

    def _set_member(self, group: Group, player: Player, is_member: bool) -> None:
        if is_member:
            self._core.roster.add_member(group, player)
            self._core.events.append(events.MemberAdded(group, player))
        elif player in group:
            self._core.roster.remove_member(group, player)
            self._core.events.append(events.MemberRemoved(group, player))
