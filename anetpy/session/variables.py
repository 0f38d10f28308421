"""Writes variables, takes in other machines' writes, and decides who is told of each."""

from collections import Counter
from collections.abc import Iterable
from io import BytesIO
from typing import TYPE_CHECKING, Any

from anetpy import limits
from anetpy.errors import InvalidArgument, LimitExceeded
from anetpy.events import VarChanged
from anetpy.session import checks, values
from anetpy.session import protocol as p
from anetpy.session.addressing import address
from anetpy.session.handles import HOST, Delivery
from anetpy.session.tables import Download, Entry, Table
from anetpy.session.vars_view import Vars

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.handles import Group, Player, Target
    from anetpy.session.peers import Peer

# The session's counters start afresh, higher, in each epoch, so a new host's writes always win.
_EPOCH_SHIFT = 40
# Others may see a writer's changes in another order, and so briefly more than it ever held.
_SLACK = 2


class Variables:
    """Owners write to the host, and the host passes each write on to everyone else."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.of_session = Vars(core, p.SESSION_OWNER)
        self._spent: Counter[int] = Counter()
        self._spent_in_all = 0
        self._downloading: dict[Table, None] = {}

    def table(self, owner: int) -> Table | None:
        """Return an owner's table, if it is in the roster."""
        if owner == p.SESSION_OWNER:
            return self.of_session.table
        player = self._core.roster.players.get(owner)
        return player.vars.table if player else None

    def tables(self, players: Iterable[Player]) -> list[Table]:
        """Return the session's table, and those of some players."""
        return [self.of_session.table, *(player.vars.table for player in players)]

    # This machine's writes.

    def write(self, table: Table, key: str | int, value: object, *, on_demand: bool) -> None:
        """Set a variable, or raise and change nothing."""
        self._check_writable(table)
        key = _checked_key(key)
        encoded, value, cost = values.capture(value)
        old = table.entries.get(key)
        if excess := self._excess(table, key, cost - (old.cost if old else 0), slack=1):
            raise LimitExceeded(excess)
        if on_demand and old and not old.on_demand:
            self._erase(table, key, self._next_counter(table), source=None, report=False)
        entry = Entry(self._next_counter(table), encoded, on_demand, cost)
        self._store(table, key, entry, value, source=None)
        self._take_census_if_due(table)

    def delete(self, table: Table, key: str | int) -> None:
        """Delete a variable, or raise KeyError."""
        self._check_writable(table)
        if key not in table.entries:
            raise KeyError(key)
        self._erase(table, _checked_key(key), self._next_counter(table), source=None)
        self._take_census_if_due(table)

    def send(self, table: Table, key: str | int, to: Player | Group | Target) -> None:
        """Send an on-demand variable straight to some machines."""
        self._check_writable(table)
        key = _checked_key(key)
        if not table.entries[key].on_demand:
            raise InvalidArgument(f"{key!r} goes to everyone already; set it with on_demand=True")
        if addressed := address(self._core, HOST, to, Delivery.RELIABLE):
            self._core.feeds.mark(addressed.peers, table.owner, key, on_demand=True)

    def _check_writable(self, table: Table) -> None:
        core = self._core
        if table.owner == p.SESSION_OWNER:
            core.as_host("write the session's variables")
        else:
            core.seats.check_owns(table.owner)

    def _next_counter(self, table: Table) -> int:
        first = self._core.roster.epoch << _EPOCH_SHIFT if table.owner == p.SESSION_OWNER else 0
        return max(table.counter, first) + 1

    def _take_census_if_due(self, table: Table) -> None:
        if not table.needs_census:
            return
        # A new host does not know all of the session's keys until it has heard every guest.
        peers = self._core.peers.values() if table.owner == p.SESSION_OWNER else ()
        if all(peer.following and not peer.catching_up for peer in peers):
            self._adopt(table, table.count_keys(), source=None)

    # Other machines' writes.

    def take_updates(self, peer: Peer, updates: list[p.Update]) -> None:
        """Take what a peer says of some variables, where it is news and the peer's to say."""
        for update in updates:
            table, key = self.table(update.owner), update.key
            if table is None or not self._may_tell(peer, table, update.counter, update.on_demand):
                continue
            if not table.is_news(key, update.counter, on_demand=update.on_demand):
                continue
            if isinstance(update.value, int):
                self._fetch(peer, table, key, update.counter, update.value)
            elif update.value is None:
                self._erase(table, key, update.counter, source=peer)
            else:
                self._take(peer, table, key, update.counter, update.value, update.on_demand)

    def take_census(self, peer: Peer, census: p.Census) -> None:
        """Take a list of all the keys that an owner had, on the same terms."""
        table = self.table(census.owner)
        if table is None or census.counter <= table.census.counter:
            return
        if self._may_tell(peer, table, census.counter, on_demand=False):
            self._adopt(table, census, source=peer)

    def take_chunk(self, peer: Peer, chunk: p.Chunk) -> None:
        """Take part of a large value that was fetched."""
        table, key = self.table(chunk.owner), chunk.key
        download = table.downloads.get(key) if table else None
        if table is None or download is None or download.source != peer.machine:
            return
        if chunk.offset == 0:
            self._reserve(table, key, download, chunk.size)
            download.counter, download.buffer = chunk.counter, BytesIO()
        if (chunk.counter, chunk.offset) != (download.counter, download.buffer.tell()):
            return
        download.buffer.write(chunk.data)
        if download.buffer.tell() >= download.size:
            encoded, download.buffer = download.buffer.getvalue(), BytesIO()
            if table.is_news(key, chunk.counter, on_demand=chunk.on_demand):
                self._take(peer, table, key, chunk.counter, encoded, chunk.on_demand)

    def _may_tell(self, peer: Peer, table: Table, counter: int, on_demand: bool) -> bool:
        core = self._core
        if peer is core.role.leader:
            return table.machine != core.machine
        if table.owner == p.SESSION_OWNER:
            # A new host gathers what the old one managed to tell anybody.
            return peer.catching_up and counter >> _EPOCH_SHIFT < core.roster.epoch
        return table.machine == peer.machine and (on_demand or core.is_host)

    def _fetch(self, peer: Peer, table: Table, key: str | int, counter: int, size: int) -> None:
        download = table.downloads.get(key)
        if download and download.source == peer.machine:
            download.wanted = max(download.wanted, counter)
        elif download and download.wanted >= counter:
            return
        else:
            self._end_download(table, key)
            self.start_download(table, key, Download(peer.machine, counter, size))
        peer.tell(p.Fetch(table.owner, key))

    def start_download(self, table: Table, key: str | int, download: Download) -> None:
        """Set memory aside for a large value."""
        size, download.size = download.size, 0
        self._reserve(table, key, download, size)
        table.downloads[key] = download
        self._downloading[table] = None

    def _reserve(self, table: Table, key: str | int, download: Download, size: int) -> None:
        if excess := self._excess(table, key, size - download.size, slack=_SLACK):
            raise p.Violation(excess)
        self._spend(table, size - download.size)
        download.size = size

    def _end_download(self, table: Table, key: str | int) -> None:
        if download := table.downloads.pop(key, None):
            self._spend(table, -download.size)
            if not table.downloads:
                del self._downloading[table]

    def _take(
        self, peer: Peer, table: Table, key: str | int, counter: int, data: bytes, on_demand: bool
    ) -> None:
        value, cost = values.decode(data)
        self._supersede_download(table, key, counter)
        old = table.entries.get(key)
        if excess := self._excess(table, key, cost - (old.cost if old else 0), slack=_SLACK):
            raise p.Violation(excess)
        self._store(table, key, Entry(counter, data, on_demand, cost), value, source=peer)

    def _supersede_download(self, table: Table, key: str | int, counter: int) -> None:
        download = table.downloads.get(key)
        if download and download.wanted <= counter:
            self._end_download(table, key)

    def abandon_downloads(self, source: int) -> None:
        """Stop expecting values from a machine that has left, or no longer hosts."""
        for table in list(self._downloading):
            for key in [k for k, download in table.downloads.items() if download.source == source]:
                self._end_download(table, key)

    # Storing, for both.

    def restore(self, table: Table, key: str | int, entry: Entry) -> None:
        """Put back a frozen value."""
        table.put(key, entry, values.decode(entry.encoded)[0])
        self._spend(table, entry.cost)

    def forget(self, table: Table) -> None:
        """Stop counting the variables of a player that has left."""
        for key in list(table.downloads):
            self._end_download(table, key)
        self._spend(table, -sum(entry.cost for entry in table.entries.values()))
        if not self._spent[table.machine]:
            del self._spent[table.machine]

    def spread_all(self, table: Table) -> None:
        """Pass on what was written for a new player before the host had confirmed it."""
        for key, entry in table.entries.items():
            self._report(table, key, table.values[key])
            if not entry.on_demand:
                self._spread(table, key, source=None)

    def _store(
        self, table: Table, key: str | int, entry: Entry, value: Any, source: Peer | None
    ) -> None:
        old = table.entries.get(key)
        self._spend(table, entry.cost - (old.cost if old else 0))
        table.put(key, entry, value)
        self._report(table, key, value)
        if not entry.on_demand:
            self._spread(table, key, source)

    def _erase(
        self,
        table: Table,
        key: str | int,
        counter: int,
        source: Peer | None,
        *,
        report: bool = True,
    ) -> None:
        self._supersede_download(table, key, counter)
        table.note_deletion(key, counter)
        self._drop(table, key, report=report)
        self._spread(table, key, source)

    def _drop(self, table: Table, key: str | int, *, report: bool) -> None:
        if old := table.entries.pop(key, None):
            del table.values[key]
            self._spend(table, -old.cost)
            if report:
                self._report(table, key, None)

    def _adopt(self, table: Table, census: p.Census, source: Peer | None) -> None:
        entries, downloads = table.adopt(census)
        for key in entries:
            self._drop(table, key, report=True)
        for key in downloads:
            self._end_download(table, key)
        self._core.feeds.mark_census(self._audience(table, source), table.owner)

    def _report(self, table: Table, key: str | int, value: Any) -> None:
        core = self._core
        if core.is_joined and table.owner not in core.seats.pending:
            core.events.append(VarChanged(core.roster.players.get(table.owner), key, value))

    def _spread(self, table: Table, key: str | int, source: Peer | None) -> None:
        if audience := self._audience(table, source):
            self._core.feeds.mark(audience, table.owner, key, on_demand=False)

    def _audience(self, table: Table, source: Peer | None) -> list[Peer]:
        core = self._core
        if (source and not core.is_host) or table.owner in core.seats.pending:
            return []
        return [peer for peer in core.role.audience() if peer is not source]

    def _spend(self, table: Table, cost: int) -> None:
        self._spent[table.machine] += cost
        self._spent_in_all += cost

    def _excess(self, table: Table, key: str | int, cost: int, *, slack: int) -> str | None:
        is_new = key not in table.entries and key not in table.downloads
        held = len(table.entries) + len(table.downloads)
        if is_new and held >= slack * limits.VARIABLES_PER_OWNER:
            return f"a player or session is limited to {limits.VARIABLES_PER_OWNER} variables"
        if cost > 0 and self._spent[table.machine] + cost > slack * limits.VARIABLE_BUDGET:
            return "a machine's variables are limited to 64 MiB"
        if cost > 0 and self._spent_in_all + cost > slack * limits.SESSION_BUDGET:
            return "all of a session's variables together are limited to 256 MiB"
        return None


def _checked_key(key: object) -> str | int:
    if isinstance(key, str):
        return checks.text(key, "a variable's key")
    if isinstance(key, int):
        return checks.number(key, "a variable's key", -(1 << 63), (1 << 63) - 1)
    raise InvalidArgument(f"a variable's key must be a str or an int, not {type(key).__name__}")
