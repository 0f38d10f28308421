"""The other machines that this one has a link to, and the paths that those links take."""

from typing import TYPE_CHECKING, Any

from msgspec import field

from anetpy import events, limits
from anetpy.errors import Reason
from anetpy.link import CONTROL, RELAY, Link, Path
from anetpy.session import protocol as p
from anetpy.session.feeds import Feed

if TYPE_CHECKING:
    from anetpy.session.core import Core

    _LiveLink = Link
else:
    _LiveLink = Any  # In a freeze file, the link's id stands here.


class Waiting(p.Packed):
    """Records that depend on a roster version that has not arrived."""

    version: int
    records: list[tuple[int, bytes]]


class Peer(p.Packed, eq=False):
    """All that is kept about one other machine. Part of the freeze file's format."""

    machine: int
    link: _LiveLink
    ended: tuple[Reason, str] | None = None
    """Why the link is over, while the roster still lists the machine."""

    routes_out: dict[int, p.Route] = field(default_factory=dict)
    routes_in: dict[int, p.Route] = field(default_factory=dict)
    latest: dict[tuple[int, int], int] = field(default_factory=dict)
    waiting: dict[int, Waiting] = field(default_factory=dict)
    waiting_bytes: int = 0
    feed: Feed = field(default_factory=Feed)

    may_be_frozen: bool = False
    """After a thaw: its link is held on a guess, not on its word."""
    following: bool = False
    """On the host: it is sent the log."""
    catching_up: bool = False
    """On a new host: it is between `Following` and `Ready`."""
    claim: int = 0
    """On a guest: the epoch for which it claims to host."""
    abdication: p.Abdicated | None = None
    ballot: p.Ballot | None = None
    unanswered_term: int = 0
    """On a former host: the epoch whose claim it had not answered by the hand-over."""

    @property
    def needs_no_host(self) -> bool:
        """Whether it has been heard directly, or is heard through the game server."""
        link = self.link
        return link.heard_directly or bool(link.heard and link.path and type(link.path[1]) is bytes)

    def tell(self, notice: p.Notice, channel: int = CONTROL) -> None:
        """Send a notice."""
        self.link.send(channel, p.NOTICE, p.encode(notice))

    def hang_up(self, reason: Reason, detail: str, *, linger: float, drain: bool) -> None:
        """Close the link, unless it is over already."""
        if self.ended is None:
            self.ended = (reason, detail)
            self.link.close(reason, detail, linger=linger, drain=drain)


class Peers(dict[int, Peer]):
    """Peers by machine id. A link between guests is made on first use, and only ever once."""

    def __init__(self, core: Core) -> None:
        super().__init__()
        self._core = core
        self.watched = False
        self.viewpoint: Path | None = None
        """The way to the host, from whose side the roster's addresses were seen."""

    def add(self, peer: Peer) -> Peer:
        """Take on a peer whose link exists."""
        self[peer.machine] = peer.link.context = peer
        self._report(peer, is_open=True)
        return peer

    def open(self, machine: int) -> Peer:
        """Return the peer for another machine of the roster, making its link if need be."""
        if peer := self.get(machine):
            return peer
        peer = self.add(self._paired(machine))
        self.route(peer)
        return peer

    def _paired(self, machine: int) -> Peer:
        core = self._core
        try:
            link = core.endpoint.pair(
                local_id=core.machine,
                remote_id=machine,
                remote_key=core.roster.machines[machine].key,
                secret=core.roster.charter.secret,
                now=core.now,
            )
        except ValueError as error:  # The host has listed a key that is no good.
            ended = (Reason.PROTOCOL_ERROR, str(error))
            return Peer(machine, core.endpoint.ended_link(core.now), ended)
        return Peer(machine, link)

    def may_reach(self, machine: int) -> bool:
        """Tell whether this machine is allowed a link to another."""
        core, roster = self._core, self._core.roster
        if machine == core.machine or machine not in roster.machines:
            return False
        return roster.charter.guest_messages or roster.host in (machine, core.machine)

    def route(self, peer: Peer) -> None:
        """Give a link its paths: direct if that works, else through the host."""
        core = self._core
        leader = core.role.leader
        address = core.roster.machines[peer.machine].address
        direct = core.carriers.locate(address, self.viewpoint) if self.viewpoint else None
        relay = (RELAY, peer.machine) if leader and leader is not peer else None
        if core.server:
            core.server.relay.route(peer, [direct] if direct else [], relay)
        else:
            peer.link.set_paths([direct] if direct else [], relay)

    def route_all(self) -> None:
        """Choose every link's paths afresh, because the host has changed."""
        for peer in self.values():
            self.route(peer)

    def remove(self, machine: int, *, deposed: bool) -> None:
        """Forget a machine that has left the roster."""
        peer = self.pop(machine, None)
        self._core.presence.forget(machine)
        self._core.pings.forget(machine)
        self._core.endpoint.unpair(machine)
        if peer is None:
            return
        if deposed:  # It may only have been asleep, and must not wake up as a second host.
            detail = "the session has moved to another host"
            peer.hang_up(Reason.SUPERSEDED, detail, linger=limits.PAUSE_SECONDS, drain=False)
        elif peer.ended is None:
            peer.link.abort()
        peer.link.context = None
        self._core.inbox.discard(peer)
        self._core.feeds.discard(peer)
        self._core.variables.abandon_downloads(machine)
        self._report(peer, is_open=False)

    def address_of(self, machine: int) -> str:
        """Return where a machine is, as far as this one knows."""
        peer = self.get(machine)
        path = peer.link.path if peer else None
        if path and path[0] != RELAY:
            return self._core.carriers.describe(path)
        listed = self._core.roster.machines.get(machine)
        return listed.address if listed else ""

    def _report(self, peer: Peer, *, is_open: bool) -> None:
        if self.watched:
            address = self.address_of(peer.machine)
            self._core.events.append(events.LinkChanged(peer.machine, address, is_open, len(self)))
