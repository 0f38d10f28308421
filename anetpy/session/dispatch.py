"""Takes the endpoint's calls, and passes each record to the part that it is for.

This is the boundary with the network: whatever a peer says, no exception gets past it.
"""

import logging
from typing import TYPE_CHECKING

from msgspec import DecodeError

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link import CONTROL, RELAY
from anetpy.session import checks
from anetpy.session import protocol as p
from anetpy.session.authority import Authority

if TYPE_CHECKING:
    from anetpy.driver import Capabilities
    from anetpy.link import Link, Path
    from anetpy.session.core import Core
    from anetpy.session.outside import Server
    from anetpy.session.peers import Peer

_log = logging.getLogger("anetpy")

_MALFORMED = (p.Violation, DecodeError, UnicodeDecodeError, RecursionError)


class Dispatch:
    """The owner of a session's endpoint."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def path_capabilities(self, path: Path) -> Capabilities:
        if path[0] == RELAY:
            return self._core.forwarding.capabilities(path)
        return self._core.carriers.capabilities(path)

    def path_busy_until(self, path: Path) -> float:
        return 0.0 if path[0] == RELAY else self._core.carriers.busy_until(path)

    def stray_datagram(self, path: Path, datagram: bytes, now: float) -> None:
        if path[0] != RELAY:
            self._core.take_stray(path, datagram)

    def link_wanted(self, link_id: int, now: float) -> Link | None:
        core = self._core
        if core.is_joined and link_id not in core.peers and core.peers.may_reach(link_id):
            return core.peers.open(link_id).link
        return None

    def link_opened(self, link: Link, now: float) -> None:
        role = self._core.role
        if link.context is not None:
            return
        if server := self._server_on(link):
            server.link_opened()
        elif isinstance(role, Authority):
            role.expect(link)
        else:
            link.close(Reason.NOT_HOSTING, "the host has changed", linger=1.0)

    def link_records(
        self, link: Link, channel: int, records: list[tuple[int, bytes]], now: float
    ) -> None:
        core = self._core
        try:
            if channel < limits.CHANNELS and link.context:
                core.inbox.take_records(link.context, channel, records)
                return
            for kind, record in records:
                self._take_control(link, kind, record)
        except _MALFORMED as error:
            self._expel(link, error)

    def link_unreliable(self, link: Link, records: list[tuple[int, bytes]], now: float) -> None:
        core = self._core
        try:
            for kind, record in records:
                if (peer := link.context) is None:
                    if server := self._server_on(link):
                        server.relay.take(records)
                    return
                if kind == p.POSTCARD:
                    core.inbox.take_postcard(peer, record)
                elif kind == p.FORWARDED:
                    core.forwarding.accept(peer, record)
                elif kind == p.TO_FORWARD:
                    core.forwarding.pass_on(peer, record)
                else:
                    core.clock.take(peer, record)
        except _MALFORMED as error:
            self._expel(link, error)

    def link_quiet(self, link: Link, quiet: bool, now: float) -> None:
        if link.context and self._core.is_joined:
            self._core.presence.link_says(link.context.machine, quiet)

    def link_timed_out(self, link: Link, now: float) -> None:
        if link.context and self._core.is_open:
            detail = f"nothing was heard for {self._core.config.timeout:g} seconds"
            if link.path and link.path[0] != RELAY:
                detail = checks.detail(self._core.carriers.trouble(link.path) or detail)
            self._core.role.link_lost(link.context, Reason.TIMED_OUT, detail)

    def link_closed(self, link: Link, reason: Reason, detail: str, now: float) -> None:
        if (peer := link.context) and self._core.is_open:
            peer.ended = (reason, checks.detail(detail))
            self._core.role.link_lost(peer, *peer.ended)
        elif server := self._server_on(link):
            server.link_closed(reason, checks.detail(detail))

    def describe(self, path: Path) -> str:
        """Return the address of a joiner, which may have come through the game server."""
        server, (carrier, remote) = self._core.server, path
        if server and carrier == RELAY and isinstance(remote, bytes):
            return server.relay.describe(remote)
        return self._core.carriers.describe(path)

    def _server_on(self, link: Link) -> Server | None:
        server = self._core.server
        return server if server and server.link is link else None

    def _take_control(self, link: Link, kind: int, record: bytes) -> None:
        core, peer = self._core, link.context
        if peer is None:
            if server := self._server_on(link):
                server.link_record(kind, record)
            elif isinstance(core.role, Authority):
                core.role.admission.take_hello(link, record)
        elif core.is_open and not peer.ended:
            if kind == p.ENTRY:
                core.role.take_entry(peer, record)
            else:
                self._take_notice(peer, record)
                core.check_budget(peer)

    def _take_notice(self, peer: Peer, record: bytes) -> None:
        core = self._core
        match p.decode_notice(record):
            case p.Updates(version) if version > core.roster.version:
                core.inbox.hold(peer, CONTROL, version, [(p.NOTICE, record)])
            case p.Updates(_, updates):
                core.variables.take_updates(peer, updates)
            case p.Census() as census:
                core.variables.take_census(peer, census)
            case p.Chunk() as chunk:
                core.variables.take_chunk(peer, chunk)
            case p.Fetch() as fetch:
                core.feeds.serve(peer, fetch)
            case p.Ping() as ping:
                core.pings.take(peer, ping)
            case p.Candidates() as candidates:
                if core.server and core.is_joined:
                    core.server.relay.take_candidates(peer, candidates)
            case notice:
                core.role.take_notice(peer, notice)

    def _expel(self, link: Link, error: Exception) -> None:
        detail = checks.detail(error)
        _log.info("closing a link that broke the protocol: %r", detail)
        link.close(Reason.PROTOCOL_ERROR, detail, linger=1.0, drain=False)
        self.link_closed(link, Reason.PROTOCOL_ERROR, detail, self._core.now)
