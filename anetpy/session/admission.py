"""The host's door: decides on each joiner, before anything of the session is shown to it."""

import logging
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from anetpy import limits
from anetpy.errors import Reason
from anetpy.link import RELAY
from anetpy.session import checks, values
from anetpy.session import protocol as p
from anetpy.session.peers import Peer

if TYPE_CHECKING:
    from anetpy.link import Link, Path
    from anetpy.session.authority import Authority
    from anetpy.session.core import Core

_log = logging.getLogger("anetpy")

_MOST_WAITING = 1024
_JOINER_BUDGET = 16 * limits.KIB
_REFUSAL_LINGER = 5.0
_GHOST_SECONDS, _GHOST_INTERVAL = 3.0, 0.1


class JoinRequest(Struct, frozen=True):
    """What `admit` is told of a joiner."""

    name: str | None
    """Its player's name, if it brings one."""
    address: str
    data: Any
    machine: int
    """The id that its machine, and its player, will have if it is admitted."""
    uid: int | None = None
    """Its account, if the game server vouches for one."""


type Admit = Callable[[JoinRequest], bool | str | None]
"""Returns None or True to admit a joiner, and False or a reason to refuse it."""


class Admission:
    """Holds links from the end of their handshake until their `Hello` is answered."""

    def __init__(self, core: Core, authority: Authority) -> None:
        self._core = core
        self._authority = authority
        self._waiting: dict[Link, float] = {}
        self._haunted: dict[Link, tuple[p.Hello, float]] = {}
        """Joiners that wait, until a time, for the place of whoever had their address before."""

    @property
    def deadline(self) -> float:
        """When the oldest joiner's time is up."""
        oldest = next(iter(self._waiting.values()), math.inf)
        return min(oldest, self._core.now + _GHOST_INTERVAL) if self._haunted else oldest

    def expect(self, link: Link) -> None:
        """Wait for a new link's `Hello`."""
        link.receive_budget = _JOINER_BUDGET
        self._waiting[link] = self._core.now + self._core.config.timeout
        if len(self._waiting) > _MOST_WAITING:
            self._abort_oldest()

    def tick(self) -> None:
        """Look again at joiners that wait for a place, and give up on those that never spoke."""
        haunted, self._haunted = self._haunted, {}
        for link, (hello, until) in haunted.items():
            if link.is_open and link.path:
                self._answer(link, link.path, hello, until)
        while self.deadline <= self._core.now:
            link = next(iter(self._waiting))
            if link.paused:
                del self._waiting[link]
                self.expect(link)
            else:
                self._abort_oldest()

    def turn_all_away(self) -> None:
        """Refuse everyone who waits, because this machine no longer hosts."""
        for link in (*self._waiting, *self._haunted):
            link.close(Reason.NOT_HOSTING, "the host has changed", linger=_REFUSAL_LINGER)
        self._waiting.clear()
        self._haunted.clear()

    def take_hello(self, link: Link, record: bytes) -> None:
        """Admit or refuse a joiner."""
        if self._waiting.pop(link, None) is None or link.path is None:
            return
        hello = p.decode_notice(record)
        if not isinstance(hello, p.Hello):
            raise p.Violation("a joiner must begin with hello")
        self._answer(link, link.path, hello, self._core.now + _GHOST_SECONDS)

    def _answer(self, link: Link, path: Path, hello: p.Hello, until: float) -> None:
        core = self._core
        # A member at the joiner's own address has most likely crashed, which a probe will show.
        ghosts = [peer.link for peer in core.peers.values() if peer.link.path == path]
        for ghost in ghosts:
            ghost.ping()
        refusal = self._refusal(hello)
        if ghosts and refusal and refusal[0] is Reason.FULL and core.now < until:
            self._haunted[link] = hello, until
            self._authority.deadline = min(self._authority.deadline, self.deadline)
        elif refusal := refusal or self._screen(link, path, hello):
            _log.info("refused %s: %s", core.dispatch.describe(path), refusal[0])
            link.close(*refusal, linger=_REFUSAL_LINGER)
        else:
            self._welcome(link, path, hello)

    def _abort_oldest(self) -> None:
        link = next(iter(self._waiting))
        del self._waiting[link]
        link.abort()

    def _refusal(self, hello: p.Hello) -> tuple[Reason, str] | None:
        core, roster = self._core, self._core.roster
        if not core.is_host:
            return Reason.NOT_HOSTING, "the host has changed"
        if hello.game != core.game:
            return Reason.WRONG_GAME, "another game is hosted at that address"
        if hello.message_types != core.codec.fingerprint:
            return Reason.WRONG_MESSAGES, "the host's build has other message types"
        if roster.description.locked or core.departure:
            return Reason.LOCKED, "the session is closed to newcomers"
        if len(roster.machines) >= limits.MACHINES or roster.last_machine + 1 >= p.MACHINE_IDS:
            return Reason.FULL, "the session can take no more machines"
        if hello.player is not None and (full := roster.no_room(roster.last_machine + 1)):
            return Reason.FULL, full
        return None

    def _screen(self, link: Link, path: Path, hello: p.Hello) -> tuple[Reason, str] | None:
        core = self._core
        data = values.decode(hello.data)[0]
        if core.admit is None:
            # Letting anyone in would quietly undo the first host's rule.
            unguarded = Reason.NOT_ADMITTED, "the session's new host has no way to admit players"
            return unguarded if core.roster.charter.screened else None
        address = core.dispatch.describe(path)
        uid = core.server.member.uid(hello.voucher, link.remote_key) if core.server else None
        try:
            verdict = core.admit(
                JoinRequest(hello.player, address, data, core.roster.last_machine + 1, uid)
            )
        except Exception:  # A joiner's data must not be able to raise out of the host's poll.
            _log.exception("admit raised, so the joiner is refused")
            verdict = False
        if isinstance(verdict, str):
            return Reason.NOT_ADMITTED, checks.detail(verdict)
        if verdict is None or verdict:
            return self._refusal(hello)  # `admit` may have changed the session.
        return Reason.NOT_ADMITTED, "the host declined"

    def _welcome(self, link: Link, path: Path, hello: p.Hello) -> None:
        core, roster = self._core, self._core.roster
        way = core.dispatch.path_capabilities(path)
        address = self._authority.public_address(path)
        machine = p.Machine(
            roster.last_machine + 1,
            link.remote_key,
            address,
            way.datagram_size,
            way.bytes_per_second,
            server=core.server.place if core.server and path[0] == RELAY else "",
            voucher=hello.voucher,
        )
        link.receive_budget = limits.PEER_BUDGET
        peer = core.peers.add(Peer(machine.id, link))
        self._authority.publish(p.MachineAdded(machine, hello.player))
        peer.tell(
            p.Welcome(machine.id, roster.snapshot(), core.log.mark, core.clock.microseconds())
        )
        peer.following = True
        core.feeds.send_everything(peer, core.variables.tables(roster.players.values()))
        peer.tell(p.Ready())
        if machine.server:
            core.peers.route(peer)
