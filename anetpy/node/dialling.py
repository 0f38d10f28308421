"""Waits for a joiner's driver to be ready, and then starts the handshake."""

import math
from typing import TYPE_CHECKING

from anetpy.driver import Status

if TYPE_CHECKING:
    from anetpy.node.node import Node
    from anetpy.session.protocol import Hello


class Dialling:
    """The errand that begins every join."""

    deadline = math.inf  # The driver wakes the node when its status changes.

    def __init__(self, node: Node, hello: Hello, host_key: bytes | None) -> None:
        self._node = node
        self._hello = hello
        self._host_key = host_key

    def tick(self) -> bool:
        """Start the handshake if the driver is ready."""
        core, driver = self._node.core, self._node.drivers[0]
        if driver.status is not Status.READY or driver.target is None:
            return False
        patience = core.config.join_timeout
        if driver.capabilities.bytes_per_second:
            # On a cable, the other end may well be started second.
            patience = max(patience, core.config.timeout)
        silence = f"no answer from {driver.describe(driver.target)}; {driver.silence_hint}"
        core.apply_at((0, driver.target), self._hello, self._host_key, patience, silence)
        return True
