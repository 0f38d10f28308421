"""Decides what happens to a reliable message that would take a queue over its budget."""

from collections import deque
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from anetpy import limits
from anetpy.errors import SendQueueFull
from anetpy.session.handles import Player

if TYPE_CHECKING:
    from anetpy.link import Checkpoint
    from anetpy.session.addressing import Plan
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer


class _Shared(Struct):
    """A large record that several peers' queues hold."""

    size: int
    holders: int


class Budgets:
    """A peer's budget counts all that it is owed; the session's counts a shared message once."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._owed: dict[Peer, deque[tuple[Checkpoint, _Shared]]] = {}
        self._counted_twice = 0

    def check(self, addressed: Plan, size: int) -> list[Peer]:
        """Return the peers to drop for being too slow, or raise `SendQueueFull`."""
        core = self._core
        over = [
            peer
            for peer in addressed.peers
            if peer.link.queued + size > limits.PEER_BUDGET and not peer.ended
        ]
        if over and (isinstance(addressed.to, Player) or core.role.leader in over):
            raise SendQueueFull(
                f"machine {over[0].machine} is near its limit of 32 MiB queued; poll and try again"
            )
        kept = core.endpoint.queued - sum(peer.link.queued for peer in over)
        self._prune()
        if kept + size > limits.SESSION_BUDGET + self._counted_twice:
            raise SendQueueFull("the session is near its limit of 256 MiB queued; poll first")
        return over

    def check_lockstep(self, addressed: Plan, size: int) -> None:
        """Raise `SendQueueFull` if the log would take anyone over budget for one player's sake."""
        core = self._core
        if core.is_host and isinstance(addressed.to, Player):
            self.check(structs.replace(addressed, peers=list(core.peers.values())), size)

    def note_shared(self, peers: list[Peer], size: int) -> None:
        """Record that one large record has just been queued for all of `peers`."""
        if len(peers) > 1:
            self._prune()
            shared = _Shared(size, len(peers))
            self._counted_twice += size * (len(peers) - 1)
            for peer in peers:
                self._owed.setdefault(peer, deque()).append((peer.link.checkpoint(), shared))

    def _prune(self) -> None:
        for peer, owed in list(self._owed.items()):
            while owed and (peer.link.is_closed or peer.link.has_delivered(owed[0][0])):
                _, shared = owed.popleft()
                shared.holders -= 1
                self._counted_twice -= shared.size if shared.holders else 0
            if not owed:
                del self._owed[peer]
