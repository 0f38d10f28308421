"""The host's part: it orders every change into the log, and decides who stays."""

import logging
import math
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import InvalidArgument, LimitExceeded, NotPermitted, Reason
from anetpy.link import CONTROL, RELAY
from anetpy.session import protocol as p
from anetpy.session.admission import Admission
from anetpy.session.feeds import control_checkpoint
from anetpy.session.handles import Group, Player, check_belongs
from anetpy.session.log import entries_after
from anetpy.session.role import Role
from anetpy.session.roster import can_meet

if TYPE_CHECKING:
    from anetpy.link import Checkpoint, Link, Path
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer

_log = logging.getLogger("anetpy")

_SETTLE_ENTRIES, _SETTLE_BYTES = 64, 256 * limits.KIB
_ROLL_CALL_INTERVAL = 0.5
# A machine that was dropped while asleep should learn why when it wakes.
_DROP_LINGER = 60.0
_OWN_REASONS = (Reason.RESTARTED, Reason.TIMED_OUT, Reason.PROTOCOL_ERROR)


class Authority(Role):
    """The hosting machine."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self.admission = Admission(core, self)
        self._settling: tuple[int, list[tuple[Peer, Checkpoint]]] = (0, [])
        self._unsettled = 0
        self._follow_by = math.inf
        self._excused: set[int] = set()
        self._deserted_at = [-math.inf, -math.inf]
        """When the last two guests said that the session has moved on without this host."""

    def begin(self) -> None:
        """Open the door, and call on every machine that is not yet following."""
        core = self._core
        core.endpoint.accepting = True
        core.carriers.serve(local_only=core.roster.charter.local_only)
        for machine in [id for id in core.roster.machines if id != core.machine]:
            peer = core.peers.open(machine)
            if peer.link.timeout is None:
                peer.link.timeout = core.config.timeout
            if not peer.following:
                peer.tell(p.Claim(core.roster.epoch))
        core.peers.route_all()
        # A guest follows only once it has lost the old host itself, which takes one time-out.
        self._follow_by = core.uptime + 2 * core.config.timeout
        self.deadline = core.now

    def audience(self) -> list[Peer]:
        return [peer for peer in self._core.peers.values() if peer.following]

    # The log.

    def publish(self, change: p.Change) -> None:
        """Make a change, here and everywhere."""
        core = self._core
        core.outbox.seal()
        if isinstance(change, p.MachineRemoved | p.HostMoved) or _drops_player(change):
            core.feeds.flush()
        entry, audience = p.encode(change), self.audience()
        for peer in audience:
            peer.link.send(CONTROL, p.ENTRY, entry)
        core.replica.append(entry, change)
        self._unsettled += max(len(entry), _SETTLE_BYTES // _SETTLE_ENTRIES)
        if self._unsettled >= _SETTLE_BYTES and core.role is self:
            self._settle()

    def ask(self, asked: p.Asked) -> None:
        self.publish(asked)

    def _settle(self) -> None:
        """Let everyone forget the entries that everyone has, and drop those too far behind."""
        core, (position, ends) = self._core, self._settling
        self._unsettled = 0
        peers = list(core.peers.values())
        has_all = (peer.ended or peer.link.has_delivered(end) for peer, end in ends)
        if all(peer.following for peer in peers) and all(has_all):
            core.log.forget_until(position)
            for peer in peers:
                peer.tell(p.Settled(position))
            self._mark_for_settling()
        for peer in peers:
            core.check_budget(peer)

    def _mark_for_settling(self) -> None:
        ends = [(peer, control_checkpoint(peer.link)) for peer in self._core.peers.values()]
        self._settling = (self._core.log.mark.position, ends)

    # What guests say.

    def take_notice(self, peer: Peer, notice: p.Notice) -> None:
        match notice:
            case p.Asked() if peer.following:
                self._take_request(peer, notice)
            case p.Following(self._core.roster.epoch, mark) if not peer.following:
                self._bring_up_to_date(peer, mark)
            case p.Ready() if peer.catching_up:
                peer.catching_up = False
                peer.tell(p.Ready())
            case p.Overrun(machine):
                self._arbitrate(peer, self._core.peers.get(machine))
            case p.Away(machine) if peer.machine == self._core.roster.previous_host:
                self._wait_for(self._core.peers.get(machine))

    def _take_request(self, peer: Peer, asked: p.Asked) -> None:
        roster = self._core.roster
        if asked.machine != peer.machine:
            raise p.Violation("a request in another machine's name")
        if isinstance(asked.request, p.Lockstep) and not roster.charter.guest_messages:
            to = roster.recipient(asked.request.to)
            if to is not None and not (isinstance(to, Player) and to.is_host):
                raise p.Violation("messages between guests are forbidden")
        if asked.number == roster.machines[peer.machine].last_request + 1:
            self.publish(asked)

    def _bring_up_to_date(self, peer: Peer, mark: p.Mark) -> None:
        core = self._core
        missed = entries_after(mark, core.log.tail())
        if missed is None:
            self.drop(peer, Reason.CUT_OFF, "it saw changes that the new host did not")
            return
        for entry in missed:
            peer.link.send(CONTROL, p.ENTRY, entry)
        peer.following = peer.catching_up = True
        core.feeds.send_everything(peer, core.variables.tables(core.roster.players.values()))

    def _wait_for(self, away: Peer | None) -> None:
        if away and not (away.following or away.link.paused or away.machine in self._excused):
            self._excused.add(away.machine)
            away.link.hold(limits.PAUSE_SECONDS, self._core.now)

    def _arbitrate(self, sender: Peer, receiver: Peer | None) -> None:
        """Two guests' link has failed, so one must go. A guest's word alone drops only itself."""
        if receiver is None:
            return
        link = receiver.link
        if (
            link.paused
            or link.queued > limits.MIB
            or self._core.presence.is_quiet(receiver.machine)
        ):
            self.overrun(receiver)
        else:
            self.drop(sender, Reason.TOO_SLOW, "it sent another guest more than could be carried")

    # Who stays.

    def drop(self, peer: Peer, reason: Reason, detail: str) -> None:
        """Remove a machine, and tell it why."""
        if peer.machine in self._core.peers:
            _log.info("machine %d is out: %s", peer.machine, reason)
            drain = reason in (Reason.KICKED, Reason.HOST_CLOSED)
            peer.hang_up(reason, detail, linger=_DROP_LINGER, drain=drain)
            if drain:
                self._core.keep_until_closed(peer.link)
            peer.following = False
            self.publish(p.MachineRemoved(peer.machine, reason, detail))

    def overrun(self, peer: Peer) -> None:
        self.drop(peer, Reason.TOO_SLOW, "it fell more than 32 MiB behind")

    def link_lost(self, peer: Peer, reason: Reason, detail: str) -> None:
        core = self._core
        is_stale_copy = peer.link.lifecycle.farewell is None  # The link found out, at a thaw.
        if reason is Reason.SUPERSEDED and (core.roster.charter.migrate or is_stale_copy):
            self._deserted_at = [self._deserted_at[1], core.uptime]
        # Anyone can join and desert as often as they like, so a host stays while one guest does.
        if len(core.peers) == 1 and core.uptime - self._deserted_at[0] < 2 * core.config.timeout:
            core.end(Reason.SUPERSEDED, "the session has moved to another host")
        else:
            self.drop(peer, reason if reason in _OWN_REASONS else Reason.LEFT, detail)

    def check_address(self, peer: Peer) -> None:
        """Tell everyone if a guest has moved, so that they can still find it."""
        path = peer.link.path
        if path and path[0] != RELAY:
            address = self.public_address(path)
            if address != self._core.roster.machines[peer.machine].address:
                self.publish(p.MachineMoved(peer.machine, address))

    def public_address(self, path: Path) -> str:
        """Return what other guests are told of where a guest is."""
        charter, dispatch = self._core.roster.charter, self._core.dispatch
        is_shared = charter.guest_messages and dispatch.path_capabilities(path).mesh
        return dispatch.describe(path)[: limits.DETAIL] if is_shared else ""

    def expect(self, link: Link) -> None:
        """Wait for a joiner's hello."""
        self.admission.expect(link)
        self.deadline = min(self.deadline, self.admission.deadline)

    def tick(self) -> None:
        self.admission.tick()
        self.deadline = self.admission.deadline
        if self._follow_by < math.inf:
            self._call_roll()

    def _call_roll(self) -> None:
        core = self._core
        absent = [peer for peer in core.peers.values() if not peer.following]
        if any(peer.link.paused for peer in absent):
            self._follow_by = core.uptime + 2 * core.config.timeout
        for peer in absent:
            if peer.ended:
                self.link_lost(peer, *peer.ended)
            elif peer.link.silence(core.now) >= core.config.timeout:
                self.drop(peer, Reason.TIMED_OUT, "it did not answer the new host")
            elif core.uptime >= self._follow_by:
                self.drop(peer, Reason.CUT_OFF, "it did not follow the new host")
        if absent:
            self.deadline = min(self.deadline, core.now + _ROLL_CALL_INTERVAL)
        else:
            self._follow_by = math.inf
            # At the very next entry, or the log would never settle under short-lived hosts.
            self._mark_for_settling()
            self._unsettled = _SETTLE_BYTES if core.roster.epoch else 0

    # Handing over.

    def hand_over(self, successor: int, *, leaving: bool) -> None:
        """Make another machine the host."""
        epoch = self._core.roster.epoch + 1
        for peer in self._core.peers.values():
            peer.unanswered_term = 0 if peer.following else epoch - 1
            if not peer.following:
                peer.tell(p.Abdicated(epoch, successor))
        self.publish(p.HostMoved(epoch, successor, leaving))

    def host_moved(self) -> None:
        core = self._core
        if core.roster.host == core.machine:
            return
        core.endpoint.accepting = False
        self.admission.turn_all_away()
        core.follow(core.peers[core.roster.host], in_step=False)

    def stranded_by(self, successor: p.Machine) -> list[Peer]:
        """Return the guests that would have no way to a new host."""
        machines = self._core.roster.machines
        return [
            peer
            for id, peer in self._core.peers.items()
            if id != successor.id
            and not (can_meet(machines[id], successor) or machines[id].leaving)
        ]

    # What the hosting game asks for.

    def transfer(self, player: Player) -> None:
        """Hand over to a player's machine, and stay as a guest."""
        core = self._core
        peer = self._peer_of(player, "take over")
        if peer is None or not peer.following or core.roster.machines[peer.machine].leaving:
            raise InvalidArgument(f"{player!r} is not there to take over")
        if not core.roster.charter.migrate:
            raise NotPermitted("host migration is off for this session")
        if self.stranded_by(core.roster.machines[peer.machine]):
            raise NotPermitted(f"some guests could not reach {player!r} without this machine")
        scheme, _, place = core.roster.machines[peer.machine].address.partition(":")
        if place and not core.roster.machines[core.machine].address:
            # The heir will say where the first host is. Should it die, the links to here will do.
            self.publish(p.MachineMoved(core.machine, f"{scheme}:"))
        self.hand_over(peer.machine, leaving=False)

    def kick(self, player: Player, detail: str) -> None:
        """Remove a player's machine."""
        if peer := self._peer_of(player, "be kicked"):
            self.drop(peer, Reason.KICKED, detail)

    def _peer_of(self, player: Player, verb: str) -> Peer | None:
        check_belongs(self._core, player, Player)
        if player.is_local:
            raise InvalidArgument(f"{player!r} is on the hosting machine, and cannot {verb}")
        is_present = player.id in self._core.roster.players
        return self._core.peers[player.machine] if is_present else None

    def create_group(self, name: str) -> Group:
        """Make an empty group."""
        roster = self._core.roster
        id = roster.last_group + 1
        if not roster.has_room_for_group(id):
            raise LimitExceeded(f"a session is limited to {limits.GROUPS} groups")
        self.publish(p.GroupAdded(id, name))
        return roster.groups[id]

    def remove_group(self, group: Group) -> None:
        """Remove a group, if it is still there."""
        check_belongs(self._core, group, Group)
        if group.id in self._core.roster.groups:
            self.publish(p.GroupDropped(group.id))

    def set_member(self, group: Group, player: Player, is_member: bool) -> None:
        """Put a player in a group, or take it out. Either may have gone meanwhile."""
        roster = self._core.roster
        check_belongs(self._core, player, Player)
        both_here = group.id in roster.groups and player.id in roster.players
        if both_here and (player in group) != is_member:
            self.publish(p.Membership(group.id, player.id, is_member))


def _drops_player(change: p.Change) -> bool:
    return isinstance(change, p.Asked) and isinstance(change.request, p.DropPlayer)
