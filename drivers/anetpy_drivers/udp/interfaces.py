"""This machine's network interfaces. They are read without any traffic, and kept for a moment."""

import time
from functools import lru_cache
from ipaddress import IPv4Interface, IPv6Interface, ip_interface

from msgspec import Struct

from anetpy_drivers.udp.addresses import IP

_FRESH_SECONDS = 3
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "bridge", "utun", "tun", "tap", "wg")
_VIRTUAL_ON_WINDOWS = ("virtual", "vpn", "tap-")


class Interface(Struct, frozen=True):
    name: str
    address: IPv4Interface | IPv6Interface

    def rank(self) -> tuple[bool, ...]:
        """Sort first what a player on the same network is most likely to reach."""
        ip, name = self.address.ip, self.name.lower()
        is_virtual = name.startswith(_VIRTUAL) or any(word in name for word in _VIRTUAL_ON_WINDOWS)
        return ip.is_loopback, ip.is_link_local, is_virtual, ip.version == 6


def interfaces() -> list[Interface]:
    """Return every address of every interface, best first."""
    return _read(int(time.monotonic() / _FRESH_SECONDS))


def on_own_subnet(ip: IP, *, of: IP | None = None) -> bool:
    """Whether `ip` shares a subnet with this machine's address `of`, or with any of them."""
    return any(
        ip in interface.address.network
        for interface in interfaces()
        if of is None or interface.address.ip.packed == of.packed
    )


@lru_cache(maxsize=1)
def _read(period: int) -> list[Interface]:
    import ifaddr

    try:
        adapters = ifaddr.get_adapters()
    except OSError:  # Sandboxes and Android forbid it; loopback works without.
        return []
    found = [
        Interface(
            adapter.nice_name,
            ip_interface((ip.ip if isinstance(ip.ip, str) else ip.ip[0], ip.network_prefix)),
        )
        for adapter in adapters
        for ip in adapter.ips
    ]
    return sorted(found, key=Interface.rank)
