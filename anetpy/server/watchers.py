"""Tells the clients that watch the list how it has changed.

Changes are gathered and go out in rounds, to a few clients at a time, so thousands of watchers
make the list a little less live and hold up nothing else.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from anetpy.lobby import envelope
from anetpy.lobby import messages as m

if TYPE_CHECKING:
    from anetpy.server.clients import Client
    from anetpy.server.hub import Hub

_GATHER_SECONDS = 0.2
_PUSHES_AT_ONCE, _SECONDS_BETWEEN = 40, 0.02


class Watchers:
    """Each client watches one game, or with None, all of them."""

    def __init__(self, hub: Hub, describe: Callable[[list[bytes]], m.Changes]) -> None:
        self._hub, self._describe = hub, describe
        self._by_game: dict[str | None, dict[Client, None]] = {}
        self._games: dict[Client, str | None] = {}
        self._changed: dict[str | None, dict[bytes, None]] = {}
        self._round: Iterator[tuple[Client, bytes]] | None = None
        hub.handle(m.Watch, self._watch)
        hub.handle(m.Unwatch, self._unwatch)
        hub.on_gone.append(self._unwatch)

    def note_change(self, listing: m.Listing) -> None:
        """Have the watchers told of a session, as it will be by then."""
        for game in (None, listing.offer.game):
            if game in self._by_game:
                self._changed.setdefault(game, {})[listing.id] = None
        self._begin_round()

    def _watch(self, client: Client, request: m.Watch) -> None:
        self._unwatch(client, request)
        self._games[client] = request.game
        self._by_game.setdefault(request.game, {})[client] = None

    def _unwatch(self, client: Client, _why: object) -> None:
        if client in self._games:
            game = self._games.pop(client)
            del self._by_game[game][client]
            if not self._by_game[game]:
                del self._by_game[game]

    def _begin_round(self) -> None:
        if self._changed and self._round is None:
            self._round = self._pushes()
            self._hub.later(_GATHER_SECONDS, self._push_some)

    def _pushes(self) -> Iterator[tuple[Client, bytes]]:
        changed, self._changed = self._changed, {}
        for game, sessions in changed.items():
            ids = list(sessions)
            for start in range(0, len(ids), m.LARGEST_PAGE):
                record = envelope.encode_push(self._describe(ids[start : start + m.LARGEST_PAGE]))
                yield from [(client, record) for client in self._by_game.get(game, ())]

    def _push_some(self) -> None:
        pushes = list(islice(self._round or (), _PUSHES_AT_ONCE))
        for client, record in pushes:
            client.send(envelope.MAIN, envelope.PUSH, record)
        if len(pushes) == _PUSHES_AT_ONCE:
            self._hub.later(_SECONDS_BETWEEN, self._push_some)
        else:
            self._round = None
            self._begin_round()
