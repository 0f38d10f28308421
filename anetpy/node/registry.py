"""Finds the driver for an address: ours by import, other people's by entry point."""

import contextlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from anetpy.driver import DEFAULT_PORT, Capabilities, Driver, Port
from anetpy.errors import DriverError, InvalidArgument

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

_BUILT_IN = ("udp", "loopback", "tcp", "serial", "modem", "native")


class DriverInfo(Struct, frozen=True):
    """An installed driver."""

    scheme: str
    description: str
    capabilities: Capabilities


def list_drivers() -> list[DriverInfo]:
    """List the drivers that are installed and can be loaded."""
    found = []
    for scheme in _schemes():
        with contextlib.suppress(DriverError):
            driver = driver_class(scheme)
            summary = (driver.__doc__ or "").strip().partition("\n")[0]
            found.append(DriverInfo(scheme, summary, driver.capabilities))
    return found


def list_ports(scheme: str = "serial") -> list[Port]:
    """List the places where a driver could be opened: serial ports, interfaces and so on."""
    return driver_class(scheme).ports()


def driver_class(scheme: str) -> type[Driver]:
    """Return the driver for a scheme, or raise `DriverError`."""
    return _built_in(scheme) or _plugged_in(scheme)


def complete_address(address: str, port: int | None = None) -> tuple[str, str]:
    """Return the scheme and the whole URL of an address as a person would type it.

    `port` stands in for the default UDP port.
    """
    if not isinstance(address, str) or not address.strip():
        raise InvalidArgument(f"{address!r} is not an address; try 'udp://host:port'")
    if address.strip().startswith("/dev/"):
        raise InvalidArgument(f"a serial port's address is serial://{address.strip()}")
    scheme, separator, rest = address.strip().partition("://")
    scheme, rest = (scheme.lower(), rest) if separator else ("udp", scheme)
    if scheme == "udp":
        rest = _with_port(rest.rstrip("/"), port or DEFAULT_PORT)
    return scheme, f"{scheme}://{rest}"


def complete_addresses(at: str | Iterable[str], port: int) -> list[tuple[str, str]]:
    """Complete one address or several, so that all are checked before any is opened."""
    if isinstance(at, str) or not isinstance(at, Iterable):
        at = [at]
    return [complete_address(address, port) for address in at]


def _with_port(place: str, port: int) -> str:
    if place.count(":") > 1 and not place.startswith("["):
        return f"[{place}]:{port}"
    return place if ":" in place.rpartition("]")[2] else f"{place}:{port}"


def _built_in(scheme: str) -> type[Driver] | None:
    # Spelled out, so that PyInstaller sees them and only the driver in use is loaded.
    match scheme:
        case "udp":
            from anetpy_drivers.udp import UdpDriver

            return UdpDriver
        case "loopback":
            from anetpy_drivers.loopback import LoopbackDriver

            return LoopbackDriver
        case "tcp":
            from anetpy_drivers.tcp import TcpDriver

            return TcpDriver
        case "serial":
            from anetpy_drivers.serial import SerialDriver

            return SerialDriver
        case "modem":
            from anetpy_drivers.modem import ModemDriver

            return ModemDriver
        case "native":
            from anetpy_drivers.native import NativeDriver

            return NativeDriver
    return None


def _plugged_in(scheme: str) -> type[Driver]:
    for entry in _entry_points().select(name=scheme):
        try:
            driver: type[Driver] = entry.load()
        except Exception as error:
            raise DriverError(f"the {scheme} driver failed to load: {error}") from error
        return driver
    raise DriverError(f"no driver handles {scheme}://; there are {', '.join(_schemes())}")


def _schemes() -> list[str]:
    return [*_BUILT_IN, *sorted(_entry_points().names.difference(_BUILT_IN))]


def _entry_points() -> EntryPoints:
    from importlib.metadata import entry_points

    return entry_points(group="anetpy.drivers")
