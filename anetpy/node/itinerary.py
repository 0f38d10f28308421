"""Which servers a node tries, in what order, and which of them it trusts.

A server is trusted, with the game's calls and as the voucher for uids, if it has the key of one
that the game gave, as a cluster's servers all do. One that only the host has named is not.
"""

from typing import TYPE_CHECKING

from anetpy.lobby.addresses import ServerAddress
from anetpy.node.known_servers import KnownServers, parse_hearsay

if TYPE_CHECKING:
    from anetpy.lobby.messages import Greeting
    from anetpy.node.platform import Platform


class Itinerary:
    """The order is the same for every client, so those of one dead server meet at the next."""

    def __init__(self, platform: Platform, given: list[ServerAddress]) -> None:
        self._given: dict[str, ServerAddress] = {}
        self._siblings: list[ServerAddress] = []
        self._known = KnownServers(platform) if given else None
        self.hosts: ServerAddress | None = None
        """The one that the session's host is on."""
        if self._known:
            self._recall(self._known, given)

    def _recall(self, known: KnownServers, given: list[ServerAddress]) -> None:
        for address in map(known.pinned, given):
            self._given[address.url] = address
            told = (each for each, _ in known.told_of(address.url))
            self._siblings += [each for each in told if each.key and each.key == address.key]

    @property
    def given(self) -> list[ServerAddress]:
        """The game's own, with the keys that are known for them."""
        return list(self._given.values())

    def round(self, first: ServerAddress | None, last: ServerAddress | None) -> list[ServerAddress]:
        """Return every server once. Nobody's word replaces the key of one that was given."""
        by_url: dict[str, ServerAddress] = {}
        for choice in filter(None, [first, *self.given, *self._siblings, self.hosts, last]):
            given = self._given.get(choice.url)
            by_url.setdefault(choice.url, given if given and given.key else choice)
        return sorted(by_url.values(), key=lambda each: bool(last and each.url == last.url))

    def meet(self, server: ServerAddress, greeting: Greeting) -> bool:
        """Take note of a server that has answered, and tell whether it is trusted."""
        given, known = self._given.get(server.url), self._known
        if known and given and given.key in (b"", server.key):
            self._given[server.url] = server
            known.pin(server)
        cluster = [(parse_hearsay(address), name) for address, name in greeting.cluster]
        siblings = [(ServerAddress(each.url, server.key), name) for each, name in cluster if each]
        # The present server stays among them, as somewhere to come back to.
        self._siblings = sorted([server, *(address for address, _ in siblings)], key=str)
        if not (known and any(each.key == server.key for each in self.given)):
            return False
        told = [(str(address), name) for address, name in siblings]
        known.learn(server.url, told + greeting.others)
        return True
