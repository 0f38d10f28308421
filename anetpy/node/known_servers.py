"""What a user's machine remembers of servers between runs: their keys, and whom they told of.

The file, servers.json, is `_Known` as JSON. One that cannot be read is an error and is left alone,
because starting afresh would accept any key.
"""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import DecodeError, Struct, json

from anetpy.errors import ConfigError, InvalidArgument
from anetpy.lobby.addresses import ServerAddress, key_text, read_key
from anetpy.node.registry import complete_address

if TYPE_CHECKING:
    from anetpy.node.platform import Platform

_log = logging.getLogger("anetpy")

VERSION = 1
_FILE = "servers.json"


class _Versioned(Struct):
    version: int


class _Known(_Versioned):
    keys: dict[str, str] = {}
    """By address."""
    told_of: dict[str, list[tuple[str, str]]] = {}
    """The addresses and names that each server gave when last met."""


def parse(address: str) -> ServerAddress:
    """Read a server's address as a person would type it."""
    place, mark, key = address.partition("#") if isinstance(address, str) else (address, "", "")
    scheme, url = complete_address(place)
    if scheme != "udp":
        raise InvalidArgument(f"a server's address is udp://host:port, not {address!r}")
    return ServerAddress(url.lower(), read_key(key.strip()) if mark else b"")


def parse_hearsay(address: str) -> ServerAddress | None:
    """The same for an address that came from the network, where a bad one is no error."""
    try:
        return parse(address)
    except InvalidArgument:
        return None


class KnownServers:
    """The file as it was when this was made, and changes to it as it is now."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._known = self._decode(platform.recall(_FILE))

    def pinned(self, address: ServerAddress) -> ServerAddress:
        """Return an address with its remembered key, unless it brings one."""
        key = self._known.keys.get(address.url)
        return ServerAddress(address.url, read_key(key)) if key and not address.key else address

    def told_of(self, url: str) -> list[tuple[ServerAddress, str]]:
        """Return the servers, with names, that one has told of. A key of our own beats its word."""
        told = ((parse_hearsay(each), name) for each, name in self._known.told_of.get(url, ()))
        return [(self._overrule(address), name) for address, name in told if address]

    def _overrule(self, address: ServerAddress) -> ServerAddress:
        remembered = self.pinned(ServerAddress(address.url))
        return remembered if remembered.key else address

    def pin(self, address: ServerAddress) -> None:
        """Remember the key that a server had when first met."""
        if address.url not in self._known.keys:
            self._try(lambda known: known.keys.setdefault(address.url, key_text(address.key)))

    def learn(self, url: str, servers: list[tuple[str, str]]) -> None:
        """Remember the servers that one tells of."""
        if servers != self._known.told_of.get(url, []):
            self._try(lambda known: known.told_of.update({url: servers}))

    def forget(self, url: str) -> None:
        """Drop all that is known of a server."""
        self._change(lambda known: (known.keys.pop(url, None), known.told_of.pop(url, None)))

    def _try(self, change: Callable[[_Known], object]) -> None:
        try:
            self._change(change)
        except ConfigError as error:  # A read-only home must not stop a game.
            _log.warning("what is known of servers was not saved: %s", error)

    def _change(self, change: Callable[[_Known], object]) -> None:
        def rewrite(text: str) -> str:
            self._known = self._decode(text)
            change(self._known)
            return json.format(json.encode(self._known)).decode() + "\n"

        self._platform.remember(_FILE, rewrite)

    def _decode(self, text: str) -> _Known:
        if not text.strip():
            return _Known(VERSION)
        try:
            if json.decode(text, type=_Versioned).version > VERSION:
                raise InvalidArgument("it is from a newer anetpy; upgrade this one")
            known = json.decode(text, type=_Known)
            for key in known.keys.values():
                read_key(key)
        except (DecodeError, InvalidArgument, RecursionError) as error:
            raise ConfigError(f"{self._platform.memory_path(_FILE)}: {error}") from None
        return known
