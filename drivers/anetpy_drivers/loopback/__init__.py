"""Between one user's programs on one machine: `loopback://name`."""

from anetpy_drivers.loopback.driver import LoopbackDriver

__all__ = ["LoopbackDriver"]
