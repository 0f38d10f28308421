"""A core as plain data, and back. These structs, with `Peer` and `Feed`, are a stored format."""

from typing import TYPE_CHECKING, Any, cast

from msgspec import Struct, structs

from anetpy import events, limits
from anetpy.errors import Reason
from anetpy.link import Endpoint, FrozenEndpoint
from anetpy.link.frozen import as_tuples
from anetpy.session import frozen_events
from anetpy.session import protocol as p
from anetpy.session.authority import Authority
from anetpy.session.follower import Follower
from anetpy.session.handles import Player
from anetpy.session.log import Log
from anetpy.session.outbox import Held
from anetpy.session.peers import Peer
from anetpy.session.roster import Roster
from anetpy.session.tables import Download, Entry, Table

if TYPE_CHECKING:
    from anetpy.session.core import Core


class FrozenDownload(Struct):
    source: int
    wanted: int
    size: int
    counter: int
    received: bytes


class FrozenTable(Struct):
    counter: int
    entries: dict[str | int, Entry]
    deleted: dict[str | int, int]
    downloads: dict[str | int, FrozenDownload]
    census: p.Census | None = None


class FrozenFollower(Struct):
    leader: int
    epoch: int
    answered: bool
    caught_up: bool
    lost: tuple[Reason, str] | None


class FrozenCore(Struct):
    """Everything about a session that its links' other ends rely on, and the game has not seen."""

    game: str
    message_types: bytes
    password: str | None
    machine: int
    endpoint: FrozenEndpoint
    peers: list[Peer]
    answering: list[int]
    """The machines that answered the notice of the freeze, and were not leaving."""
    viewpoint: Any
    follower: FrozenFollower | None
    """None on the host."""
    snapshot: p.Snapshot
    previous_host: int
    log: p.Tail
    clock: tuple[float, float]
    tables: dict[int, FrozenTable]
    pending_players: list[tuple[int, str, bytes]]
    removed_players: list[int]
    draining_players: list[int]
    request_count: int
    unconfirmed: list[p.Asked]
    held: list[Held]
    serial: int
    events: list[frozen_events.FrozenEvent]


def freeze(core: Core) -> FrozenCore:
    """Describe a joined core, without changing it."""
    role, seats = core.role, core.seats
    return FrozenCore(
        game=core.game,
        message_types=core.codec.fingerprint,
        password=core.endpoint.password,
        machine=core.machine,
        endpoint=core.endpoint.freeze(),
        peers=[structs.replace(peer, link=peer.link.id) for peer in core.peers.values()],
        answering=[id for id, peer in core.peers.items() if _may_freeze(peer)],
        viewpoint=core.peers.viewpoint,
        follower=_freeze_follower(role) if isinstance(role, Follower) else None,
        snapshot=core.roster.snapshot(),
        previous_host=core.roster.previous_host,
        log=core.log.tail(),
        clock=core.clock.freeze(),
        tables={table.owner: _freeze_table(table) for table in _tables(core)},
        pending_players=[(new.id, new.name, new.blob) for new in seats.pending.values()],
        removed_players=sorted(seats.removed),
        draining_players=list(seats.draining),
        request_count=core.requests.count,
        unconfirmed=list(core.requests.unconfirmed),
        held=core.outbox.held,
        serial=core.outbox.serial,
        events=frozen_events.freeze(core),
    )


def _may_freeze(peer: Peer) -> bool:
    return peer.link.is_open and peer.link.signals.may_freeze


def _tables(core: Core) -> list[Table]:
    return core.variables.tables([*core.roster.players.values(), *core.seats.pending.values()])


def _freeze_follower(role: Follower) -> FrozenFollower:
    lost = role.election.lost
    return FrozenFollower(role.leader.machine, role.epoch, role.answered, role.caught_up, lost)


def _freeze_table(table: Table) -> FrozenTable:
    downloads = {
        key: FrozenDownload(d.source, d.wanted, d.size, d.counter, d.buffer.getvalue())
        for key, d in table.downloads.items()
    }
    return FrozenTable(table.counter, table.entries, table.deleted, downloads, table.census)


def thaw(core: Core, frozen: FrozenCore) -> None:
    """Make a new core carry on from a frozen one."""
    core.machine = frozen.machine
    core.roster = Roster(core, frozen.snapshot)
    core.roster.previous_host = frozen.previous_host
    core.log = Log(frozen.log)
    core.clock.thaw(*frozen.clock)
    _thaw_own_players(core, frozen)
    _thaw_tables(core, frozen)
    _thaw_peers(core, frozen)
    core.is_joined = core.was_joined = True
    unseen = frozen_events.thaw(core, frozen.events)
    core.events = [events.Joined(), *map(events.PlayerJoined, _seen_players(core, unseen)), *unseen]
    _thaw_role(core, frozen.follower)
    for link in list(core.endpoint.links.values()):
        core.dispatch.link_opened(link, core.now)  # Joiners that had yet to say hello.


def _thaw_own_players(core: Core, frozen: FrozenCore) -> None:
    seats, outbox = core.seats, core.outbox
    seats.pending = {id: Player(core, id, name, blob) for id, name, blob in frozen.pending_players}
    seats.removed = set(frozen.removed_players)
    seats.draining = dict.fromkeys(frozen.draining_players)
    core.requests.count = frozen.request_count
    for asked in frozen.unconfirmed:
        core.requests.keep(asked)
    outbox.held, outbox.serial = frozen.held, frozen.serial
    outbox.held_bytes = sum(len(message.data) for message in frozen.held)


def _thaw_tables(core: Core, frozen: FrozenCore) -> None:
    for table in _tables(core):
        stored = frozen.tables[table.owner]
        for key, entry in stored.entries.items():
            core.variables.restore(table, key, entry)
        table.counter, table.deleted = stored.counter, stored.deleted
        table.census = stored.census or table.census
        for key, partial in stored.downloads.items():
            download = Download(partial.source, partial.wanted, partial.size)
            download.counter = partial.counter
            download.buffer.write(partial.received)
            core.variables.start_download(table, key, download)


def _thaw_peers(core: Core, frozen: FrozenCore) -> None:
    core.endpoint = Endpoint.thaw(
        core.dispatch, frozen.endpoint, entropy=core.entropy, now=core.now, tap=core.tap
    )
    core.endpoint.password, core.endpoint.accepting = frozen.password, False
    core.peers.viewpoint = as_tuples(frozen.viewpoint)
    might_freeze = {m.id for m in frozen.snapshot.machines if not m.leaving} & {*frozen.answering}
    for peer in frozen.peers:
        link = core.endpoint.links.get(cast(int, peer.link))
        if link is None:  # It had ended, and the roster has yet to say so.
            link = core.endpoint.ended_link(core.now)
            peer.ended = peer.ended or (Reason.LEFT, "")
        elif peer.machine in might_freeze and not link.paused:
            # It may have frozen since, and could not tell us. If not, it answers at once.
            link.hold(min(frozen.clock[1] - core.now, 0) + limits.PAUSE_SECONDS, core.now)
            peer.may_be_frozen = True
        peer.link, peer.feed.next_round = link, 0.0
        core.peers.add(peer)
        core.inbox.adopt(peer)
        core.feeds.active[peer] = None


def _thaw_role(core: Core, frozen: FrozenFollower | None) -> None:
    if frozen is None:
        core.role = authority = Authority(core)
        authority.begin()
        return
    core.role = follower = Follower(core, core.peers[frozen.leader], frozen.epoch, in_step=False)
    follower.answered, follower.caught_up = frozen.answered, frozen.caught_up
    if frozen.lost:
        follower.election.lose_host(*frozen.lost)
    follower.begin()


def _seen_players(core: Core, unseen: list[events.Event]) -> list[Player]:
    """Return the players as the frozen game last saw them, for the unseen events to start from."""
    left = [event.player for event in unseen if isinstance(event, events.PlayerLeft)]
    joined = {event.player for event in unseen if isinstance(event, events.PlayerJoined)}
    return [player for player in (*core.roster.players.values(), *left) if player not in joined]
