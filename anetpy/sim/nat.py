"""The four classic kinds of NAT, as RFC 3489 defines them."""

from __future__ import annotations

from enum import Enum
from random import Random
from typing import TYPE_CHECKING

from msgspec import Struct

from anetpy.errors import InvalidArgument

if TYPE_CHECKING:
    from anetpy.sim.driver import Endpoint

_PORTS = (1024, 65535)


class Nat(Enum):
    """Who may send to the public port that a machine's socket has been given."""

    FULL_CONE = "full cone"
    """Anyone."""
    RESTRICTED = "restricted"
    """Any port of an address that the socket has sent to."""
    PORT_RESTRICTED = "port restricted"
    """The addresses and ports that it has sent to."""
    SYMMETRIC = "symmetric"
    """One address and port: the socket gets another public port for each."""


class _Mapping(Struct):
    inside: Endpoint
    port: int
    used_at: float = 0.0
    sent_to: dict[object, float] = {}


class Router:
    """One public address. The machines behind it reach each other at their own addresses."""

    def __init__(self, ip: str, nat: Nat | str, rng: Random, hairpin: bool, timeout: float) -> None:
        try:
            self.nat = Nat(nat)
        except ValueError:
            kinds = ", ".join(repr(kind.value) for kind in Nat)
            raise InvalidArgument(f"a NAT is one of {kinds}, not {nat!r}") from None
        self.ip = ip
        self._rng, self._hairpin, self._timeout = rng, hairpin, timeout
        self._by_inside: dict[tuple[Endpoint, Endpoint | None], _Mapping] = {}
        self._by_port: dict[int, _Mapping] = {}

    def __repr__(self) -> str:
        return f"<Router {self.ip} {self.nat.value}>"

    def reboot(self) -> None:
        """Forget every port that was given out."""
        self._by_inside.clear()
        self._by_port.clear()

    def let_out(self, source: Endpoint, target: Endpoint, now: float) -> Endpoint:
        """Return the public address that a datagram leaves with."""
        key = (source, target if self.nat is Nat.SYMMETRIC else None)
        mapping = self._by_inside.get(key)
        if mapping is None or now - mapping.used_at > self._timeout:
            if mapping:
                del self._by_port[mapping.port]
            mapping = self._by_inside[key] = _Mapping(source, self._free_port())
            self._by_port[mapping.port] = mapping
        mapping.used_at = mapping.sent_to[self._as_filtered(target)] = now
        return self.ip, mapping.port

    def let_in(self, source: Endpoint, port: int, now: float) -> Endpoint | None:
        """Return where a datagram for a public port goes, if anywhere."""
        mapping = self._by_port.get(port)
        if mapping is None or (source[0] == self.ip and not self._hairpin):
            return None
        sent_at = mapping.sent_to.get(self._as_filtered(source))
        return mapping.inside if sent_at is not None and now - sent_at <= self._timeout else None

    def _as_filtered(self, outside: Endpoint) -> object:
        if self.nat is Nat.FULL_CONE:
            return None
        return outside[0] if self.nat is Nat.RESTRICTED else outside

    def _free_port(self) -> int:
        while (port := self._rng.randint(*_PORTS)) in self._by_port:
            pass
        return port
