"""`Session`: everything that a game does once it has hosted or joined."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from msgspec import structs

from anetpy import limits
from anetpy.discovery import SessionInfo
from anetpy.driver import Status
from anetpy.errors import JoinRefused, NotJoined, Reason
from anetpy.events import Event
from anetpy.files import FilePath
from anetpy.node import companions, freezing, reports
from anetpy.node.node import Node
from anetpy.session import checks
from anetpy.session.admission import Admit
from anetpy.session.handles import Delivery, Group, Player, Target, check_belongs
from anetpy.session.outbox import FRAMING
from anetpy.session.protocol import Described
from anetpy.session.vars_view import Vars

if TYPE_CHECKING:
    from anetpy.node.connection import ServerCalls


class Session:
    """This machine's place in a game. Get one from `host`, `join` or `thaw`.

    Any thread may use it. Leaving a `with` block closes it.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._core = node.core
        self._lock = node.lock
        self._outbox = node.core.outbox
        self._sent_as_is = None if node.core.codec.is_typed else bytes

    def __repr__(self) -> str:
        state = "closed" if not self.is_open else "hosting" if self.is_host else "a guest of"
        return f"<Session {state} {self._core.roster.description.name!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    # The game loop.

    def poll(self, timeout: float | None = 0) -> list[Event]:
        """Do the session's work, and return what has happened.

        Returns as soon as there is an event, or after `timeout` seconds; None waits for one.
        """
        node, core = self._node, self._core
        with self._lock:
            node.work()
            events = core.take_events()
        if events or timeout == 0:
            return events
        seconds = checks.seconds(timeout)
        if node.is_released and seconds < math.inf:
            node.platform.sleep(seconds)  # A loop that is paced by `poll` must not start to spin.
        node.wait_until(lambda: core.events, seconds)
        with self._lock:
            return core.take_events()

    def send(
        self,
        to: Player | Group | Target,
        data: Any,
        *,
        delivery: Delivery = Delivery.RELIABLE,
        channel: int = 0,
        sender: Player | None = None,
    ) -> None:
        """Send bytes, or one of the session's message types, to a player, a group, ALL or HOST.

        It goes at once until the first `flush`, and from then on with the next `flush` or `poll`.
        Raises `SendQueueFull`, and sends nothing, if a single recipient is too far behind.
        """
        if type(data) is not self._sent_as_is:
            data = self._core.codec.pack(data)
        run = self._outbox.run
        if to is run.to and channel is run.channel and delivery is run.delivery:
            run.room = room = run.room - len(data) - FRAMING
            if room >= 0 and sender is run.sender:
                run.messages.append(data)
                if run.is_sealed:
                    with self._node.acting():
                        self._outbox.gather(run)
                return
        with self._lock:
            self._outbox.start_run(to, data, delivery, channel, sender)
            self._node.push()

    def flush(self) -> None:
        """Transmit what has been sent. From the first call on, sends wait and share datagrams."""
        with self._lock:
            self._node.is_buffered = True
            self._node.transmit()

    def wait_joined(self, timeout: float | None = None) -> None:
        """Wait until joined, or raise `JoinRefused`. The events are left for the next `poll`.

        If `timeout` seconds pass first, the attempt is given up.
        """
        core = self._core
        self._node.service()
        companions.wait_until(self._node, lambda: core.was_joined, checks.seconds(timeout))
        if core.was_joined:
            return
        with self._lock:
            core.end(Reason.NO_ANSWER, f"the join took more than {timeout} seconds")
            self._node.service()
        if core.ending is None or core.ending.reason is Reason.LEFT:
            raise NotJoined("the session is closed")
        raise JoinRefused(core.ending.reason, core.ending.detail)

    def close(self, reason: str = "", *, wait: bool = True) -> bool:
        """Leave: hand over if hosting, deliver what was sent, and then give the reason.

        Returns whether all of it is known to have arrived. With `wait=False`, keep polling until
        `is_open` is false; calling it again then gives the answer.
        """
        node, core = self._node, self._core
        if not node.depart(checks.detail(reason)):
            return False
        if wait:
            companions.wait_until(node, lambda: False, math.inf)
        return core.departure.delivered if core.departure else core.endpoint.queued == 0

    def freeze(self, path: FilePath, *, wait: bool = True) -> None:
        """Move the session into a file, for `thaw` in another process. Peers wait two minutes.

        Raises `FreezeError`, and carries on, if that fails. With `wait=False`, a `Frozen` event
        tells how it went.
        """
        errand = freezing.start(self._node, path, report=not wait)
        if wait:
            companions.wait_until(self._node, errand.is_over, math.inf)
            errand.check()

    # Where things stand.

    @property
    def is_open(self) -> bool:
        """True from `host` or `join` until the session is closed, lost or frozen."""
        return not self._node.is_released

    @property
    def is_host(self) -> bool:
        """Whether this machine hosts."""
        return self._core.is_host

    @property
    def machine(self) -> int:
        """This machine's id, or 0 before `Joined`."""
        return self._core.machine

    @property
    def me(self) -> Player | None:
        """This machine's first player; None before `Joined`, or if it has none."""
        return self._core.seats.first() if self._core.was_joined else None

    @property
    def host_player(self) -> Player | None:
        """The hosting machine's first player, if it has one."""
        return self._core.roster.first_player_on(self._core.roster.host)

    @property
    def players(self) -> Mapping[int, Player]:
        """Everyone by id, as of now: later changes do not touch the mapping that is returned."""
        with self._lock:
            return self._core.seats.players()

    @property
    def groups(self) -> Mapping[int, Group]:
        """The groups by id, as of now."""
        return MappingProxyType(dict(self._core.roster.groups))

    @property
    def vars(self) -> Vars:
        """The session's variables, which the host writes."""
        return self._core.variables.of_session

    @property
    def clock(self) -> float:
        """Seconds since the session began: the same on every machine, and never going back."""
        with self._node.acting(sends=False):
            return self._core.clock.read()

    @property
    def addresses(self) -> list[str]:
        """Every address at which the host can be joined, as far as this machine knows."""
        with self._lock:
            leader = self._core.role.leader
            if self.is_host:
                return self._node.drivers.addresses() if self.is_open else []
            return (
                [self._core.peers.address_of(leader.machine)] if leader and leader.machine else []
            )

    @property
    def address(self) -> str:
        """An address that another machine can pass to `join`; empty if there is none."""
        return next(iter(self.addresses), "")

    @property
    def code(self) -> str:
        """What joins the session on its game server; empty until that has listed it."""
        return self._core.server.member.code if self._core.server else ""

    @property
    def server(self) -> ServerCalls | None:
        """The game server, if there is one. Its answers and events come through `poll`."""
        if self._node.uplink is None:
            return None
        from anetpy.node.connection import ServerCalls

        return ServerCalls(self._node, self._node.uplink)

    @property
    def status(self) -> Status:
        """What the first driver is doing, such as dialling."""
        return self._node.drivers[0].status if self._node.drivers else Status.READY

    @property
    def info(self) -> SessionInfo:
        """The session's description."""
        with self._lock:
            return reports.session_info(self._core, self.address)

    @property
    def stats(self) -> reports.Stats:
        """This machine's traffic so far."""
        with self._lock:
            return reports.stats(self._core)

    # Players.

    def create_player(self, name: str) -> Player:
        """Add a player on this machine. It can be used at once; `PlayerJoined` follows."""
        with self._node.acting():
            return self._core.seats.create(checks.text(name, "a name"))

    def remove_player(self, player: Player) -> None:
        """Take one of this machine's players out. What it has sent arrives first."""
        with self._node.acting():
            self._core.seats.remove(player)

    def ping(self, player: Player) -> None:
        """Measure the way to a player now. A `Pong` follows within three seconds."""
        with self._node.acting():
            self._core.check_joined()
            check_belongs(self._core, player, Player)
            self._core.pings.ping(player)

    def ping_every(self, seconds: float | None) -> None:
        """Get a `Pong` for every other machine's players at an interval. None stops it."""
        with self._node.acting():
            self._core.pings.repeat(None if seconds is None else checks.seconds(seconds))

    def watch_links(self, watch: bool = True) -> None:
        """Get a `LinkChanged` whenever a link to another machine opens or closes."""
        self._core.peers.watched = watch

    # The host's powers.

    @property
    def admit(self) -> Admit | None:
        """Decides on joiners, whenever this machine hosts."""
        return self._core.admit

    @admit.setter
    def admit(self, admit: Admit | None) -> None:
        self._core.admit = admit

    def update(
        self, *, name: str | None = None, max_players: int | None = None, data: bytes | None = None
    ) -> None:
        """Change the description. A lower player limit removes nobody."""
        changes: dict[str, object] = {}
        if name is not None:
            changes["name"] = checks.text(name, "a name")
        if max_players is not None:
            changes["max_players"] = checks.number(max_players, "max_players", 1, limits.PLAYERS)
        if data is not None:
            changes["data"] = checks.binary(data, "a session's data", limits.SESSION_DATA)
        self._describe(changes)

    def lock(self) -> None:
        """Refuse newcomers, and hide the session from discovery."""
        self._describe({"locked": True})

    def unlock(self) -> None:
        """Undo `lock`."""
        self._describe({"locked": False})

    def kick(self, player: Player, reason: str = "") -> None:
        """Remove a player's machine, with every player on it."""
        with self._node.acting():
            self._core.as_host("kick").kick(player, checks.detail(reason))

    def transfer_host(self, player: Player) -> None:
        """Make a player's machine the host, and stay as a guest."""
        with self._node.acting():
            self._core.as_host("transfer the session").transfer(player)

    def create_group(self, name: str) -> Group:
        """Make an empty group."""
        with self._node.acting():
            return self._core.as_host("change groups").create_group(checks.text(name, "a name"))

    def remove_group(self, group: Group) -> None:
        """Remove a group. Its members stay in the session."""
        with self._node.acting():
            self._core.as_host("change groups").remove_group(group)

    def _describe(self, changes: dict[str, object]) -> None:
        with self._node.acting():
            authority, old = self._core.as_host("change the session"), self._core.roster.description
            if (new := structs.replace(old, **changes)) != old:
                authority.publish(Described(new))
