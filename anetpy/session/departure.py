"""Leaves a session in good order: hand over, let everything sent arrive, then say why."""

import math
from typing import TYPE_CHECKING

from anetpy.errors import Reason
from anetpy.link import CONTROL
from anetpy.session.authority import Authority
from anetpy.session.follower import Follower
from anetpy.session.protocol import SESSION_OWNER, Machine

if TYPE_CHECKING:
    from anetpy.link import Link
    from anetpy.session.core import Core

_BEAT = 0.1
_FAREWELL_SECONDS = 2.0


class Departure:
    """Runs from `close` until the session is over. It waits only while it is getting somewhere."""

    def __init__(self, core: Core, detail: str) -> None:
        self._core = core
        self._detail = detail
        self._awaited: list[Link] | None = None
        self._least_unacked = math.inf
        self._give_up = math.inf
        self.delivered = False
        self.deadline = core.now

    def tick(self) -> None:
        """Take the next step, if the last is done. This runs at every poll."""
        core = self._core
        self.deadline = core.now + _BEAT
        if self._awaited is None:
            awaits_heir = isinstance(core.role, Authority) and not self._hand_over(core.role)
            is_drained = not awaits_heir and self._is_drained()
            if is_drained or self._is_stuck():
                self.delivered = is_drained
                self._say_farewell()
        if self._awaited is None or not all(link.is_closed for link in self._awaited):
            return
        if all(link.is_closed for link in core.closing_links) or core.uptime >= self._give_up:
            self.delivered &= all(link.delivered_all for link in self._awaited)
            core.end(Reason.LEFT, self._detail)

    def _hand_over(self, authority: Authority) -> bool:
        """Name the next host, if there is to be one. Return False to be asked again."""
        core = self._core
        if not (heirs := self._heirs()):
            return True
        # Games take HostChanged to mean that the old host has had its say.
        if any(self._is_owed_messages(id) and self._is_awaited(id) for id in core.peers):
            return False
        if following := [machine for machine in heirs if core.peers[machine.id].following]:
            successor = min(following, key=lambda machine: self._is_absent(machine.id))
            for peer in authority.stranded_by(successor):
                authority.drop(peer, Reason.HOST_CLOSED, self._detail)
            authority.hand_over(successor.id, leaving=True)
        return bool(following)

    def _heirs(self) -> list[Machine]:
        roster, peers = self._core.roster, self._core.peers
        successors = roster.successors() if roster.charter.migrate else ()
        return [machine for machine in successors if not peers[machine.id].ended]

    def _is_owed_messages(self, machine: int) -> bool:
        peer = self._core.peers[machine]
        return not peer.ended and min(peer.link.checkpoint(), default=CONTROL) < CONTROL

    def _is_awaited(self, machine: int) -> bool:
        """A guest on a lossy path is often quiet. Half the patience is left for the hand-over."""
        core = self._core
        has_time = self._give_up - core.uptime > core.config.close_timeout / 2
        return not core.peers[machine].link.paused and (has_time or not self._is_absent(machine))

    def _is_absent(self, machine: int) -> bool:
        return self._core.peers[machine].link.paused or self._core.presence.is_quiet(machine)

    def _is_drained(self) -> bool:
        core, role = self._core, self._core.role
        core.feeds.flush()
        if core.server and core.server.is_busy:
            return False
        if isinstance(role, Follower) and not role.leader.ended:
            session_uploads = any(owner == SESSION_OWNER for owner, _ in role.leader.feed.uploads)
            if core.requests.unconfirmed or not role.caught_up or session_uploads:
                return False
        elif core.requests.unconfirmed and self._can_still_be_confirmed():
            return False
        return not any(peer.link.queued for peer in core.peers.values() if not peer.ended)

    def _can_still_be_confirmed(self) -> bool:
        return any(not peer.ended for peer in self._core.peers.values())

    def _is_stuck(self) -> bool:
        core = self._core
        links = [peer.link for peer in core.peers.values()]
        unacked = sum(link.unacked(channel) for link in links for channel in link.checkpoint())
        if unacked < self._least_unacked:
            self._least_unacked = unacked
            self._give_up = core.uptime + core.config.close_timeout
        return core.uptime >= self._give_up

    def _say_farewell(self) -> None:
        core = self._core
        # Heirs that could not be handed the session will elect one of themselves.
        reason = Reason.HOST_CLOSED if core.is_host and not self._heirs() else Reason.LEFT
        # Guests hear of a guest's going from the host, so only the host's answer is awaited.
        self._awaited = []
        self._give_up = core.uptime + _FAREWELL_SECONDS  # For those that were kicked just before.
        for peer in core.peers.values():
            if not peer.ended and (core.is_host or peer is core.role.leader):
                self._awaited.append(peer.link)
            linger = max(_FAREWELL_SECONDS, 4 * (peer.link.rtt or 0))
            peer.hang_up(reason, self._detail, linger=linger, drain=True)
        core.role.deadline = math.inf
