"""TCP, for networks that block UDP: `tcp://host:port`."""

from anetpy_drivers.tcp.driver import TcpDriver

__all__ = ["TcpDriver"]
