"""A guest's part: it applies the host's log, and watches for the host's going."""

from itertools import islice
from typing import TYPE_CHECKING

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link import CONTROL, RELAY
from anetpy.session import protocol as p
from anetpy.session.authority import Authority
from anetpy.session.election import STANDING_SUCCESSORS, Election
from anetpy.session.log import entries_after
from anetpy.session.role import Role
from anetpy.session.roster import can_meet

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer

# After these the session may live on. After any other, the host meant this machine to go.
_HOST_GONE = (Reason.TIMED_OUT, Reason.RESTARTED, Reason.LEFT)


class Follower(Role):
    """A guest of one host. Each change of host makes a new one."""

    leader: Peer

    def __init__(self, core: Core, leader: Peer, epoch: int, *, in_step: bool) -> None:
        super().__init__(core)
        self.leader = leader
        self.epoch = epoch
        """The leader's epoch, which the roster may not have reached yet."""
        self.answered = in_step
        """The leader has been told that we follow, so it will take our requests."""
        self.caught_up = in_step
        """It has heard all that we had to offer."""
        self.election = Election(core, self)
        self.deadline = core.now
        self._has_waited = False
        was_host = core.roster.previous_host == core.machine
        self._former_guests = list(core.peers) if was_host else []

    def begin(self) -> None:
        """Turn towards the leader."""
        core, link = self._core, self.leader.link
        for peer in core.peers.values():
            peer.following = peer.catching_up = False
            if peer.ballot and peer.ballot.epoch < self.epoch:
                peer.ballot = None
            if peer is not self.leader and core.roster.previous_host == core.machine:
                peer.link.timeout = None
        link.watch_afresh(core.config.timeout)
        if link.path and link.path[0] != RELAY:
            core.peers.viewpoint = link.path
        core.peers.route_all()
        core.clock.ask_now()
        self.roster_changed()

    def audience(self) -> list[Peer]:
        return [self.leader] if self.answered else []

    def ask(self, asked: p.Asked) -> None:
        if self.answered:
            self.leader.tell(asked)

    def take_entry(self, peer: Peer, entry: bytes) -> None:
        if peer is self.leader and self.answered and not self.election.lost:
            self._core.replica.append(entry, p.decode_change(entry))

    def take_notice(self, peer: Peer, notice: p.Notice) -> None:
        core, leader = self._core, self.leader
        is_guess = leader.may_be_frozen and not leader.link.liveness.is_frozen
        if isinstance(notice, p.Claim | p.Ballot) and is_guess and leader.link.paused:
            # A host that had frozen would have told the others, and they would not be voting.
            leader.may_be_frozen = False
            leader.link.hold(0, core.now)
        match notice:
            case p.Claim(epoch):
                peer.claim, self.deadline = epoch, core.now
            case p.Abdicated():
                peer.abdication, self.deadline = notice, core.now
            case p.Ballot():
                self.election.take_ballot(peer, notice)
                self.deadline = core.now
            case p.Following(epoch, mark) if epoch == peer.unanswered_term > 0:
                self._send_on(peer, mark)
            case p.Away(leader.machine) if peer.machine == core.roster.previous_host:
                self._wait_for_heir()
            case p.Settled(position) if peer is self.leader:
                core.log.forget_until(position)
            case p.Quiet(machine, quiet) if peer is self.leader:
                core.presence.host_says(machine, quiet)
            case p.Ready() if peer is self.leader:
                self.caught_up = True

    def _wait_for_heir(self) -> None:
        if not (self.answered or self.leader.link.paused or self._has_waited):
            self._has_waited = True
            self.leader.link.hold(limits.PAUSE_SECONDS, self._core.now)

    def _send_on(self, laggard: Peer, mark: p.Mark) -> None:
        """Having handed over, give a guest the log that leads it to the next host."""
        laggard.unanswered_term = 0
        for entry in entries_after(mark, self._core.log.tail()) or ():
            laggard.link.send(CONTROL, p.ENTRY, entry)

    def link_lost(self, peer: Peer, reason: Reason, detail: str) -> None:
        core = self._core
        self.deadline = core.now
        if peer is not self.leader:
            return
        was_dropped = reason is Reason.TIMED_OUT and peer.ended
        if reason in _HOST_GONE and core.roster.charter.migrate and not was_dropped:
            self.election.lose_host(reason, detail)
        else:
            core.end(reason, detail)

    def overrun(self, peer: Peer) -> None:
        peer.hang_up(Reason.TOO_SLOW, "", linger=1.0, drain=False)
        if peer is self.leader:
            self._core.end(Reason.TOO_SLOW, "the host fell more than 32 MiB behind")
        else:
            self.leader.tell(p.Overrun(peer.machine))

    def roster_changed(self) -> None:
        """Keep links to the first successors alive, so that each knows who can reach it."""
        core, roster = self._core, self._core.roster
        if not roster.charter.migrate:
            return
        me = roster.machines[core.machine]
        for successor in islice(roster.successors(), STANDING_SUCCESSORS):
            if successor is not me and can_meet(me, successor):
                link = core.peers.open(successor.id).link
                if link.timeout is None:
                    link.timeout = core.config.timeout
                    link.ping()

    def host_moved(self) -> None:
        core, roster = self._core, self._core.roster
        if roster.epoch <= self.epoch:  # History, from the leader or from a voter.
            return
        if roster.host == core.machine:
            old_host = self.leader
            core.lead()
            if isinstance(core.role, Authority) and old_host.machine in roster.machines:
                core.role.check_address(old_host)  # As the first host, it had none in the roster.
        else:
            core.follow(core.peers.open(roster.host), in_step=False)

    def tick(self) -> None:
        core, abdication = self._core, self.leader.abdication
        self.leader.may_be_frozen &= self.leader.link.paused
        if self.leader.ended and not self.election.lost:
            self.link_lost(self.leader, *self.leader.ended)
        # The leader's log is the better guide, as long as it is there to send it.
        if (
            abdication
            and (self.election.lost or self.leader.link.paused)
            and abdication.epoch > self.epoch
            and core.peers.may_reach(abdication.successor)
        ):
            core.follow(
                core.peers.open(abdication.successor), in_step=False, epoch=abdication.epoch
            )
            return
        unanswered = self.epoch + 1 if self.answered else max(self.epoch, 1)
        if self.leader.claim >= unanswered and not self.election.lost:
            self._answer_claim()
        self._report_absences()
        if core.is_open:
            self.deadline = self.election.tick()

    def _report_absences(self) -> None:
        """Having handed over, pass on who is stalled or frozen: only their own links know."""
        for machine in [id for id in self._former_guests if self._is_away(id)]:
            self._former_guests.remove(machine)
            is_heir = machine == self.leader.machine
            for peer in self._core.peers.values() if is_heir else [self.leader]:
                peer.tell(p.Away(machine))

    def _is_away(self, machine: int) -> bool:
        peer = self._core.peers.get(machine)
        return bool(peer and peer.link.paused)

    def _answer_claim(self) -> None:
        core, leader = self._core, self.leader
        self.epoch, leader.claim = leader.claim, 0
        self.answered, self.caught_up = True, False
        leader.tell(p.Following(self.epoch, core.log.mark))
        core.requests.ask_again()
        mine = core.roster.players_on(core.machine)
        core.feeds.send_everything(leader, core.variables.tables(mine))
        leader.tell(p.Ready())
