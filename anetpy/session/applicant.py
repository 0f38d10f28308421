"""A machine from `join` until the host has shown it the session."""

from typing import TYPE_CHECKING

from anetpy.errors import Reason
from anetpy.session import protocol as p
from anetpy.session.log import Log
from anetpy.session.peers import Peer
from anetpy.session.role import Role
from anetpy.session.roster import Roster

if TYPE_CHECKING:
    from anetpy.link import Link
    from anetpy.session.core import Core


class Applicant(Role):
    """Says hello, and takes the welcome."""

    _silence = ""

    def say_hello(self, link: Link, hello: p.Hello, silence: str) -> None:
        """Queue the first record on the link to the host, whose machine id is not yet known."""
        self.leader = link.context = Peer(0, link)
        self.leader.tell(hello)
        self._silence = silence

    def take_notice(self, peer: Peer, notice: p.Notice) -> None:
        if isinstance(notice, p.Welcome) and not peer.machine:
            _take_welcome(self._core, peer, notice)
        elif isinstance(notice, p.Ready) and peer.machine:
            self._core.follow(peer, in_step=True)
            self._core.announce_joined()
        else:
            raise p.Violation("the host did not begin with a welcome")

    def link_lost(self, peer: Peer, reason: Reason, detail: str) -> None:
        self._core.end(reason, self._silence if reason is Reason.NO_ANSWER else detail)


def _take_welcome(core: Core, peer: Peer, welcome: p.Welcome) -> None:
    host, listed = welcome.snapshot.host, {machine.id for machine in welcome.snapshot.machines}
    if welcome.machine == host or not {host, welcome.machine} <= listed:
        raise p.Violation("the welcome lacks the host or the joiner")
    core.machine = welcome.machine
    core.roster = Roster(core, welcome.snapshot)
    core.log = Log(p.Tail(welcome.mark, []))
    core.clock.set(welcome.microseconds)
    peer.machine = host
    core.peers.add(peer)
