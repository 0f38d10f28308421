"""Keeps a session's machine in its room on the server, and the roster told of that.

The host's request carries the listing. Whenever the request would differ from the last one, or the
link is new, it is made again, so nothing special happens at a migration or a server's restart.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Protocol

from anetpy.events import PlayerChanged, Published
from anetpy.lobby import vouchers
from anetpy.lobby.messages import MOST_NAMES, Enter, HostMovedAway, Offer, Room
from anetpy.session import protocol as p
from anetpy.session.outside import room_pass

if TYPE_CHECKING:
    from anetpy.lobby.calls import Call, Caller, Login
    from anetpy.lobby.relay import Relay
    from anetpy.session.core import Core

_ASK_AGAIN_SECONDS = 1.0
_SECONDS_BETWEEN_MOVES = 10.0


class Whereabouts(Protocol):
    """What a member needs from the keeper of the link."""

    caller: Caller
    relay: Relay
    signing_key: bytes

    @property
    def place(self) -> str: ...
    def suggest(self, address: str, *, move: bool) -> None: ...
    def move_within_cluster(self, address: str) -> None: ...


class Member:
    """Does nothing until the session is joined."""

    def __init__(
        self, core: Core, uplink: Whereabouts, public_names: Callable[[], list[str] | None]
    ) -> None:
        self._core, self._uplink, self._public_names = core, uplink, public_names
        self._asked: tuple[Enter, Login | None, int, str] | None = None
        self._is_waiting = False
        self._announced: p.Reachable | None = None
        self._checked: dict[int, tuple[bytes, bytes, int | None]] = {}
        self._seen_players: set[int] = set()
        self._published = ""
        self._may_move_at = self._retry_at = -math.inf
        self.code = ""
        self.deadline = math.inf
        uplink.caller.on_push(HostMovedAway, self._ask_again)

    def roster_changed(self) -> None:
        """Bring the uids up to date at once, and the server at the end of this poll."""
        self._uplink.relay.forget_leavers()
        self._vouch_for_players()
        self.deadline = self._core.now

    def link_changed(self) -> None:
        """Start again, with a new link or none."""
        self._asked, self._is_waiting, self._retry_at = None, False, -math.inf
        if self._core.is_joined:
            self.roster_changed()

    def _ask_again(self, _why: HostMovedAway) -> None:
        self._retry_at = self.deadline = self._core.now

    def tick(self) -> None:
        """Ask the server, if there is news for it or the last answer would not do."""
        core, uplink = self._core, self._uplink
        self.deadline = math.inf
        if not core.is_joined or (core.departure and core.is_host):
            return
        host = core.roster.machines[core.roster.host]
        if not core.is_host:
            uplink.suggest(host.server, move=False)
        if uplink.caller.greeting is None:
            self._announce_absence()
        elif not self._is_waiting:
            request = self._request()
            asking = (request, uplink.caller.login, host.id, "" if core.is_host else host.server)
            if asking != self._asked or self._retry_at <= core.now:
                self._asked, self._is_waiting, self._retry_at = asking, True, math.inf
                uplink.caller.chore(request, partial(self._take_answer, request))
            self.deadline = self._retry_at

    def _request(self) -> Enter:
        core, roster = self._core, self._core.roster
        if not core.is_host:
            return Enter(room_pass(roster.charter.secret))
        offer = Offer(
            game=core.game,
            name=roster.description.name,
            player_count=len(roster.players),
            max_players=roster.description.max_players,
            has_password=core.endpoint.password is not None,
            data=roster.description.data,
            locked=roster.description.locked,
            listed=roster.charter.listed,
            message_types=core.codec.fingerprint,
        )
        names = self._public_names() if len(roster.players) <= MOST_NAMES else None
        return Enter(room_pass(roster.charter.secret), offer, names)

    def _take_answer(self, request: Enter, call: Call[Room]) -> None:
        core = self._core
        self._is_waiting, self.deadline = False, core.now
        room = None if call.error else call.result()
        if not (room and (room.is_yours if request.offer else room.has_host)):
            self._retry_at = core.now + _ASK_AGAIN_SECONDS
        if room is None or not core.is_joined:
            return
        self.code = room.code or self.code
        self._announce(p.Reachable(self._uplink.place if room.has_host else "", room.voucher))
        if room.is_yours and room.code != self._published:
            self._published = room.code
            self._uplink.caller.report(Published(room.code))
        elif not (room.has_host or core.is_host):
            self._go_to_host(room)

    def _go_to_host(self, room: Room) -> None:
        core = self._core
        if room.host_server:
            self._uplink.move_within_cluster(room.host_server)
        elif core.now >= self._may_move_at:
            self._may_move_at = core.now + _SECONDS_BETWEEN_MOVES
            self._uplink.suggest(core.roster.machines[core.roster.host].server, move=True)

    def _announce_absence(self) -> None:
        core = self._core
        if not core.is_host:  # A host's entry also tells its successor where to publish.
            me = core.roster.machines[core.machine]
            self._announce(p.Reachable("", (self._announced or me).voucher))

    def _announce(self, news: p.Reachable) -> None:
        core = self._core
        me = core.roster.machines[core.machine]
        told = self._announced or me
        is_news = (
            news.server != told.server if core.is_host else bool(news.server) != bool(told.server)
        )
        if (is_news or news.voucher != told.voucher) and not core.departure:
            self._announced = news
            core.requests.submit(news)

    # Who is who.

    def recall_uids(self) -> None:
        """After a thaw, work out the uids again."""
        self._vouch_for_players()

    def uid(self, voucher: bytes, key: bytes) -> int | None:
        """Return the account of the machine with a key, if a server of our own vouches for it."""
        said = vouchers.read(voucher, self._uplink.signing_key) if voucher else None
        is_good = said and (said.key, said.session) == (key, self._core.roster.charter.id)
        return said.uid if said and is_good else None

    def _vouch_for_players(self) -> None:
        core, roster = self._core, self._core.roster
        self._checked = {id: self._check(machine) for id, machine in roster.machines.items()}
        for player in roster.players.values():
            is_first = player is roster.first_player_on(player.machine)
            uid = self._checked[player.machine][2] if is_first else None
            player._voucher = b"" if uid is None else roster.machines[player.machine].voucher
            if uid != player.uid:
                player.uid = uid
                if player.id in self._seen_players:
                    core.events.append(PlayerChanged(player))
        self._seen_players = set(roster.players)

    def _check(self, machine: p.Machine) -> tuple[bytes, bytes, int | None]:
        known, basis = self._checked.get(machine.id), (machine.voucher, self._uplink.signing_key)
        if known and known[:2] == basis:
            return known
        return *basis, self.uid(machine.voucher, machine.key)
