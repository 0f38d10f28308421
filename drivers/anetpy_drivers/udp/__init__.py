"""UDP over IPv4 and IPv6: `udp://host:port`."""

from anetpy_drivers.udp.driver import UdpDriver

__all__ = ["UdpDriver"]
