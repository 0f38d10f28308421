"""Lets a script that is both host and guest use the calls that wait.

`wait_joined`, `close` and `freeze` wait for the other end. Where the same thread made that end,
nothing else could poll it, so it is kept going meanwhile. Its events stay for its own `poll`.
"""

import threading
from collections.abc import Callable

from anetpy.node.node import Node

_TURN_SECONDS = 0.001


def wait_until(node: Node, is_done: Callable[[], object], timeout: float) -> None:
    """Do as `Node.wait_until`, and service the node's companions too."""
    others = [other for other in node.platform.unattended() if _is_companion(node, other)]
    give_up = node.platform.now() + timeout
    while others and not (is_done() or node.is_released) and node.platform.now() < give_up:
        for other in others:
            other.service()
        node.wait_until(is_done, _TURN_SECONDS)
    node.wait_until(is_done, give_up - node.platform.now())


def _is_companion(node: Node, other: object) -> bool:
    if not isinstance(other, Node) or other is node or other.is_busy:
        return False
    if other.thread != threading.get_ident():
        return False
    ours, theirs = node.core, other.core
    if not ours.was_joined:
        return theirs.is_host
    is_linked = theirs.machine in ours.peers
    return is_linked and theirs.roster.charter.id == ours.roster.charter.id
