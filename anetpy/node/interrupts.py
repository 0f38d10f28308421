"""Holds Ctrl-C back until the session that it would interrupt is in one piece.

Python raises KeyboardInterrupt between any two steps. Inside a session that can leave data neither
sent nor due to be, so that its channel is stuck and `close` waits in vain. A session's state only
changes under its lock, and that is never held while waiting, so the delay is that of one poll.
"""

import signal
import sys
import threading
import weakref
from types import FrameType
from typing import Any

_locks: set[weakref.ref[Any]] = set()


def guard(lock: threading.RLock) -> None:
    """Keep Ctrl-C from whoever holds a lock, unless the program has a handler of its own."""
    _locks.add(weakref.ref(lock, _locks.discard))
    _swap_handler(signal.default_int_handler, _on_interrupt)


def unguard(lock: threading.RLock) -> None:
    """Undo `guard`. Python's own handler comes back with the last of them."""
    _locks.discard(weakref.ref(lock))
    if not _locks:
        _swap_handler(_on_interrupt, signal.default_int_handler)


def _swap_handler(expected: object, handler: Any) -> None:
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGINT) is expected:
        signal.signal(signal.SIGINT, handler)


def _holds_a_lock() -> bool:
    return any((lock := each()) and lock._is_owned() for each in list(_locks))


def _on_interrupt(_number: int, _frame: FrameType | None) -> None:
    if sys.getprofile() is _raise_once_free:  # A second Ctrl-C, as for an `admit` that hangs.
        sys.setprofile(None)
    elif _holds_a_lock():
        # A hook that exists only from now on costs `send` and `poll` nothing.
        sys.setprofile(_raise_once_free)
        return
    raise KeyboardInterrupt


def _raise_once_free(_frame: FrameType, event: str, _argument: object) -> None:
    if event in ("call", "return") and not _holds_a_lock():
        raise KeyboardInterrupt  # Which also removes the hook.
