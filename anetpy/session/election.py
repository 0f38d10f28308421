"""Chooses a new host when the old one has gone without naming one.

Once the host has been silent for half the time-out, a guest is in doubt: it finds the first
successor that is alive, and shows it its log. When the time-out comes, its ballot becomes a vote.
So the slow work is done beforehand, and the successor takes over as soon as a majority of the
guests that can reach it have voted, with the newest log that any of them had.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import DecodeError

from anetpy.errors import Reason
from anetpy.session import protocol as p
from anetpy.session.log import entries_after
from anetpy.session.roster import can_meet

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.follower import Follower
    from anetpy.session.peers import Peer

STANDING_SUCCESSORS = 2
_MOST_CANVASSED = 8
_LONGEST_BEAT = 0.25


class Election:
    """One guest's view of the contest that would follow its host's going."""

    def __init__(self, core: Core, follower: Follower) -> None:
        self._core = core
        self._follower = follower
        self._timeout = core.config.timeout
        self._shown: tuple[int, p.Mark, bool] | None = None
        self._next_canvass = -math.inf
        self._alerted: set[int] = set()
        self._lost_at = self._give_up = math.inf
        self.lost: tuple[Reason, str] | None = None
        """Why the host is gone. There is no way back to it."""

    def lose_host(self, reason: Reason, detail: str) -> None:
        """Start voting."""
        if self.lost is None:
            self.lost = (reason, detail)
            self._lost_at = self._core.uptime
            self._wait_for_others()

    def take_ballot(self, peer: Peer, ballot: p.Ballot) -> None:
        """Keep a guest's ballot. Of all their logs only the newest is kept, to bound memory."""
        tail = ballot.tail or (peer.ballot.tail if peer.ballot else None)
        peer.ballot = p.Ballot(ballot.epoch, ballot.lost, tail)
        ballots = sorted(self._ballots_with_logs(), key=_newness)
        for older in ballots[:-1]:
            older.tail = None
        self._follower.leader.link.ping()  # If the host has restarted, this finds out.

    def tick(self) -> float:
        """Do what the host's silence calls for, and return when to look again."""
        core = self._core
        until_doubt = self._timeout / 2 - self._follower.leader.link.silence(core.now)
        if not core.roster.charter.migrate:
            return math.inf
        if until_doubt > 0 and not self.lost:
            return core.now + max(until_doubt, _LONGEST_BEAT / 10)
        if self.lost and (claimant := self._claimant()):
            core.follow(claimant, in_step=False, epoch=claimant.claim)
            return math.inf
        if core.departure is None:
            self._campaign()
        return core.now + self._beat()

    def _beat(self) -> float:
        return min(_LONGEST_BEAT, self._timeout / 16)

    def _wait_for_others(self) -> None:
        # One that has stalled needs a whole time-out, after it wakes, to lose the host too.
        self._give_up = self._core.uptime + 1.25 * self._timeout + 1

    def _campaign(self) -> None:
        core = self._core
        candidate = self._candidate()
        if candidate is not None and candidate != core.machine:
            self._cast_ballot(core.peers[candidate])
        if self.lost is None:
            return
        others = [peer for peer in core.peers.values() if peer is not self._follower.leader]
        if any(peer.link.paused and not peer.ended for peer in others):
            self._wait_for_others()
        if candidate == core.machine and self._has_won():
            self._take_over(*self.lost)
        elif core.uptime >= self._give_up or not any(map(self._is_heard, others)):
            core.end(*self.lost)
        elif candidate == core.machine:
            self._alert(others)

    def _alert(self, others: list[Peer]) -> None:
        """Make those that have shown no doubt check on the host; one just thawed would not."""
        for peer in others:
            if not peer.ballot and peer.machine not in self._alerted:
                self._alerted.add(peer.machine)
                peer.tell(p.Ballot(self._core.roster.epoch, False, None))

    def _is_heard(self, peer: Peer) -> bool:
        is_recent = peer.link.silence(self._core.now) < self._timeout / 3
        return not peer.ended and (is_recent or peer.link.paused)

    def _contenders(self) -> Iterator[p.Machine]:
        """Yield the successors, less the leader and those known to have left."""
        peers, leader = self._core.peers, self._follower.leader
        return (
            machine
            for machine in self._core.roster.successors()
            if machine.id != leader.machine
            and not (machine.id in peers and peers[machine.id].ended)
        )

    def _candidate(self) -> int | None:
        """Return the first successor that is alive, pinging those that might be."""
        core = self._core
        me = core.roster.machines[core.machine]
        reachable = (m for m in self._contenders() if m is me or can_meet(me, m))
        is_due = core.now >= self._next_canvass
        if is_due:
            self._next_canvass = core.now + self._beat()
        hopeful: int | None = None
        for machine in islice(reachable, _MOST_CANVASSED):
            if machine is me:
                return hopeful or me.id
            peer = core.peers.open(machine.id)
            if is_due:
                peer.link.ping()
            if self._is_heard(peer) and not peer.link.paused:
                hopeful = hopeful or machine.id
                if peer.needs_no_host:
                    break
        return hopeful

    def _cast_ballot(self, candidate: Peer) -> None:
        core = self._core
        showing = (candidate.machine, core.log.mark, self.lost is not None)
        if showing != self._shown:
            has_log = self._shown is not None and self._shown[:2] == showing[:2]
            tail = None if has_log else core.log.tail()
            candidate.tell(p.Ballot(core.roster.epoch, showing[2], tail))
            self._shown = showing

    def _claimant(self) -> Peer | None:
        core = self._core
        claimants = [
            peer
            for peer in core.peers.values()
            if peer.claim > core.roster.epoch
            and not (peer.abdication and peer.abdication.epoch > peer.claim)
            and peer is not self._follower.leader
            and self._is_heard(peer)
        ]
        return max(claimants, key=lambda peer: peer.claim, default=None)

    def _has_won(self) -> bool:
        core = self._core
        contenders = list(self._contenders())
        rank = [machine.id for machine in contenders].index(core.machine)
        voters = [core.peers.get(id) for id in self._electorate(contenders, rank)]
        if not voters:
            # Nobody could reach us even before. Only the first in line may go on alone.
            return rank == 0
        votes = 1 + sum(bool(peer and peer.ballot and peer.ballot.lost) for peer in voters)
        # One that is alive and has not shown its log may have seen more than the rest.
        awaited = any(peer and not peer.ballot and self._is_heard(peer) for peer in voters)
        has_waited = core.uptime >= self._lost_at + self._timeout / 8
        return 2 * votes > len(voters) + 1 and (has_waited or not awaited)

    def _electorate(self, contenders: list[p.Machine], rank: int) -> list[int]:
        """Return the other guests that can reach this machine without the host."""
        core = self._core
        me = core.roster.machines[core.machine]
        others = [m.id for m in contenders if m is not me and can_meet(me, m)]
        if rank >= STANDING_SUCCESSORS:  # Few have ever had reason to try, so all count.
            return others
        return [id for id in others if id in core.peers and core.peers[id].needs_no_host]

    def _ballots_with_logs(self) -> list[p.Ballot]:
        ballots = (peer.ballot for peer in self._core.peers.values())
        return [ballot for ballot in ballots if ballot and ballot.tail]

    def _take_over(self, reason: Reason, detail: str) -> None:
        core, follower = self._core, self._follower
        lost_leader, lost_epoch = follower.leader.machine, follower.epoch
        follower.epoch = 1 << 62  # Hosts named in a voter's log are history.
        self._catch_up()
        if core.is_open:
            epoch = max(core.roster.epoch, lost_epoch) + 1
            core.lead(taking=p.HostMoved(epoch, core.machine, old_host_leaving=False))
            authority = core.as_host("take over")
            for id in dict.fromkeys((core.roster.previous_host, lost_leader)):
                if id != core.machine and id in core.roster.machines:
                    authority.publish(p.MachineRemoved(id, reason, detail))

    def _catch_up(self) -> None:
        core = self._core
        for ballot in self._ballots_with_logs():
            for entry in (ballot.tail and entries_after(core.log.mark, ballot.tail)) or ():
                try:
                    change = p.decode_change(entry)
                except DecodeError, UnicodeDecodeError:
                    return
                core.replica.append(entry, change)


def _newness(ballot: p.Ballot) -> tuple[int, int]:
    tail = ballot.tail
    return ballot.epoch, tail.start.position + len(tail.entries) if tail else 0
