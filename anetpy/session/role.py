"""What a machine is to its session: an applicant, a guest or the host."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anetpy.errors import Reason
    from anetpy.session import protocol as p
    from anetpy.session.core import Core
    from anetpy.session.peers import Peer


class Role(ABC):
    """The behaviour that differs between them. What a role has no use for, it ignores."""

    leader: Peer | None = None
    """The host, as far as this machine is concerned; None on the host."""
    deadline = math.inf

    def __init__(self, core: Core) -> None:
        self._core = core

    @abstractmethod
    def take_notice(self, peer: Peer, notice: p.Notice) -> None:
        """Act on a notice that is not about variables or pings."""

    @abstractmethod
    def link_lost(self, peer: Peer, reason: Reason, detail: str) -> None:
        """Act on a link that has ended or timed out."""

    def audience(self) -> Iterable[Peer]:
        """Return the peers that this machine tells of variables."""
        return ()

    def take_entry(self, peer: Peer, entry: bytes) -> None:  # noqa: B027
        """Act on an entry of the log."""

    def ask(self, asked: p.Asked) -> None:  # noqa: B027
        """Get one of this machine's requests into the log."""

    def overrun(self, peer: Peer) -> None:  # noqa: B027
        """Deal with a peer that is over its budget."""

    def roster_changed(self) -> None:  # noqa: B027
        """Act on a change that has just been applied."""

    def host_moved(self) -> None:  # noqa: B027
        """Act on the roster's naming another host."""

    def tick(self) -> None:  # noqa: B027
        """Do what is due at `deadline`."""
