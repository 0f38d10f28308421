"""One machine's side of a session: it owns the parts, and moves between roles.

The node sets `now`, feeds the endpoint, calls `tick`, sends what `transmit` returns, and hands
`events` to the game.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from anetpy import limits
from anetpy.config import Config
from anetpy.driver import MAX_DATAGRAM, Capabilities
from anetpy.errors import NotJoined, NotPermitted, Reason
from anetpy.events import Event, Joined, PlayerJoined, SessionLost
from anetpy.link import RELAY, Endpoint, Link, Path
from anetpy.link.tapping import Tap
from anetpy.session import protocol as p
from anetpy.session import roster as rosters
from anetpy.session.admission import Admit
from anetpy.session.applicant import Applicant
from anetpy.session.authority import Authority
from anetpy.session.clock import Clock
from anetpy.session.codec import Codec
from anetpy.session.departure import Departure
from anetpy.session.dispatch import Dispatch
from anetpy.session.feeds import Feeds
from anetpy.session.follower import Follower
from anetpy.session.forwarding import Forwarding
from anetpy.session.inbox import Inbox
from anetpy.session.log import Log
from anetpy.session.outbox import Outbox
from anetpy.session.outside import Server
from anetpy.session.peers import Peer, Peers
from anetpy.session.presence import Pings, Presence
from anetpy.session.replica import Replica
from anetpy.session.requests import Requests
from anetpy.session.role import Role
from anetpy.session.seats import Seats
from anetpy.session.variables import Variables


class Carriers(Protocol):
    """What a core may ask of its node's drivers."""

    def capabilities(self, path: Path) -> Capabilities: ...
    def busy_until(self, path: Path) -> float: ...
    def describe(self, path: Path) -> str: ...
    def trouble(self, path: Path) -> str | None: ...
    def locate(self, address: str, told_by: Path) -> Path | None: ...
    def serve(self, *, local_only: bool) -> None: ...


class Core:
    """The state of a session, with no I/O."""

    def __init__(
        self,
        carriers: Carriers,
        *,
        acting: Callable[..., AbstractContextManager[None]],
        take_stray: Callable[[Path, bytes], None],
        game: str,
        codec: Codec,
        config: Config,
        entropy: Callable[[int], bytes],
        now: float,
        tap: Tap | None = None,
    ) -> None:
        self.carriers, self.take_stray, self.tap = carriers, take_stray, tap
        self.acting = acting
        """Surrounds whatever the game does between polls; with `sends=False`, what it reads."""
        self.game, self.codec, self.config, self.entropy = game, codec, config, entropy
        self.now = now
        self.excused = 0.0
        self.admit: Admit | None = None
        self.server: Server | None = None
        self.find_server: Callable[[], None] = lambda: None
        """Called while the host is on a game server, and this machine has none."""
        self.datagram_size = MAX_DATAGRAM
        self.events: list[Event] = []
        self.machine = 0
        self.is_joined = self.was_joined = False
        self.is_open = True
        self._seems_open = False
        """Lost, but the game may still be acting on earlier events. What it does goes nowhere."""
        self.ending: SessionLost | None = None
        self.departure: Departure | None = None
        self.closing_links: list[Link] = []

        self.roster = rosters.Roster(self, rosters.UNJOINED)
        self.log = Log(p.Tail(p.Mark(0, 0), []))
        self.role: Role = Applicant(self)
        self.replica, self.requests, self.seats = Replica(self), Requests(self), Seats(self)
        self.peers, self.forwarding = Peers(self), Forwarding(self)
        self.inbox, self.outbox = Inbox(self), Outbox(self)
        self.variables, self.feeds = Variables(self), Feeds(self)
        self.clock, self.pings, self.presence = Clock(self), Pings(self), Presence(self)
        self.dispatch = Dispatch(self)
        self.endpoint = Endpoint(
            self.dispatch, entropy=entropy, timeout=config.timeout, now=now, tap=tap
        )
        self.endpoint.accepting = False

    @property
    def is_host(self) -> bool:
        """Whether this machine orders the log."""
        return isinstance(self.role, Authority)

    @property
    def uptime(self) -> float:
        """A clock that stands still while this machine stalls, for waiting on others."""
        return self.now - self.excused

    # Beginning.

    def found(self, charter: p.Charter, description: p.Description, player: str | None) -> None:
        """Begin a session as its host."""
        self.machine = rosters.FIRST_HOST
        self.roster = rosters.Roster(self, rosters.blank(charter, description))
        me = p.Machine(self.machine, self.endpoint.public_key, "", MAX_DATAGRAM)
        self.role = authority = Authority(self)
        authority.publish(p.MachineAdded(me, player))
        authority.begin()
        self.announce_joined()

    def apply_at(
        self, path: Path, hello: p.Hello, host_key: bytes | None, patience: float, silence: str
    ) -> None:
        """Ask the host at the end of a path to let this machine in.

        `silence` is what to tell the game if nothing answers for `patience` seconds.
        """
        link = self.endpoint.connect(
            path, self.now, password=self.endpoint.password, host_key=host_key, patience=patience
        )
        self.role = applicant = Applicant(self)
        applicant.say_hello(link, hello, silence)

    def announce_joined(self) -> None:
        """Report the session to the game, as it stands."""
        self.is_joined = self.was_joined = True
        self.events = [Joined(), *map(PlayerJoined, self.roster.players.values())]
        self.roster_changed()

    # Changing role.

    def lead(self, *, taking: p.HostMoved | None = None) -> None:
        """Become the host: because the log says so, or by `taking` over and saying so in it."""
        self._leave_role()
        self.role = authority = Authority(self)
        for peer in self.peers.values():
            peer.following, peer.claim, peer.ballot = False, 0, None
            if not taking:  # The old host vouches for all, so their silence counts from now.
                peer.link.watch_afresh(self.config.timeout)
        if taking:
            authority.publish(taking)
        authority.begin()
        self.requests.ask_again()

    def follow(self, leader: Peer, *, in_step: bool, epoch: int | None = None) -> None:
        """Become a guest of `leader`."""
        if self.is_joined:
            self._leave_role()
        self.role = follower = Follower(self, leader, epoch or self.roster.epoch, in_step=in_step)
        follower.begin()

    def _leave_role(self) -> None:
        self.presence.host_moved()
        for peer in self.role.audience():
            self.variables.abandon_downloads(peer.machine)

    # Ending.

    def depart(self, detail: str) -> None:
        """Start leaving."""
        self.outbox.forget_plan()
        if not self.is_open:
            self._seems_open = False
        elif not self.is_joined:
            self.end(Reason.LEFT, detail)
            self.events.clear()
        elif self.departure is None:
            self.endpoint.rule_out_freezing()
            self.departure = Departure(self, detail)

    def end(self, reason: Reason, detail: str) -> None:
        """End the session on this machine. Whoever is listening is told, once."""
        if not self.is_open:
            return
        self.outbox.forget_plan()
        self.is_open = self.is_joined = self.endpoint.accepting = False
        self.ending = SessionLost(reason, detail)
        if self.departure is None:
            self.events.append(self.ending)
            self._seems_open = self.was_joined
        for link in list(self.endpoint.links.values()):
            link.context = None
            if not (self.server and link is self.server.link):  # It may carry the others' farewell.
                link.close(Reason.LEFT, "", linger=1.0, drain=False)

    def keep_until_closed(self, link: Link) -> None:
        """Make `depart` wait for a link that is still delivering its last words."""
        self.closing_links = [link, *(other for other in self.closing_links if not other.is_closed)]

    # Shared by the parts.

    def check_joined(self) -> None:
        """Raise unless the game may act in the session."""
        if self._seems_open:
            return
        if not self.is_open or self.departure:
            raise NotJoined("the session is closed")
        if not self.is_joined:
            raise NotJoined("the session is not joined yet; wait for the Joined event")

    def as_host(self, verb: str) -> Authority:
        """Return the host's powers, or raise."""
        self.check_joined()
        if not isinstance(self.role, Authority):
            raise NotPermitted(f"only the host may {verb}")
        return self.role

    def check_budget(self, peer: Peer) -> None:
        """Give up on a peer that is owed too much."""
        # Twice the budget, because the session's own records cannot be refused as a game's can.
        if peer.link.queued > 2 * limits.PEER_BUDGET:
            self.overrun(peer)

    def overrun(self, peer: Peer) -> None:
        """Give up on a peer that cannot keep up."""
        if not peer.ended:
            self.role.overrun(peer)

    def roster_changed(self) -> None:
        """Let whatever waited for the roster go on."""
        self.seats.changed()
        if self.is_joined:
            if not self.server and self.roster.machines[self.roster.host].server:
                self.find_server()
            if self.server:
                self.server.member.roster_changed()
            self.role.roster_changed()
            self.inbox.release()
            if self.outbox.held and not self.seats.pending:
                self.outbox.release()

    # Called by the node.

    def take_events(self) -> list[Event]:
        """Hand over what has happened. A game that has called `close` is told no more."""
        events, self.events = self.events, []
        if self.departure:
            return []
        if self.ending:
            self._seems_open &= self.ending in events
            return events[: events.index(self.ending) + 1] if self.ending in events else []
        return events

    def excuse(self, seconds: float) -> None:
        """Note that this machine has stalled, which is no fault of its peers."""
        self.excused += seconds
        self.endpoint.excuse(seconds, self.now)

    def tick(self) -> None:
        """Do what is due, after datagrams have been received."""
        while self.forwarding.arrived:
            self.forwarding.unwrap()
        now = self.now
        if self.role.deadline <= now and self.is_open:
            self.role.tick()
        if not self.is_joined:
            return
        if self.clock.deadline <= now:
            self.clock.tick()
        if self.pings.deadline <= now:
            self.pings.tick()
        if self.seats.draining:
            self.seats.tick()
        if self.feeds.active or self.feeds.deadline <= now:
            self.feeds.tick()
        if self.departure:
            self.departure.tick()

    def transmit(self) -> list[tuple[Path, list[bytes]]]:
        """Return the datagrams to send now, all on direct paths."""
        outgoing = self.endpoint.transmit(self.now)
        for path, _ in outgoing:
            if path[0] == RELAY:
                return self.forwarding.wrap(outgoing) + self.transmit()
        return outgoing

    def next_deadline(self) -> float:
        """Return when `tick` or `transmit` next has work, if nothing arrives before."""
        if not self.is_joined:
            return self.endpoint.next_deadline()
        return min(
            self.endpoint.next_deadline(),
            self.role.deadline,
            self.clock.deadline,
            self.pings.deadline,
            self.feeds.deadline,
            self.departure.deadline if self.departure else math.inf,
        )
