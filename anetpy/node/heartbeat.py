"""The helper thread that speaks for games while they are too busy to poll."""

import threading
import time
import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anetpy.node.platform import Serviced

INTERVAL = 0.5

_lock = threading.Lock()
# Weak, so that a session which the game has let go of falls silent and is timed out.
_watched: weakref.WeakSet[Serviced] = weakref.WeakSet()
_thread: threading.Thread | None = None


def watch(serviced: Serviced) -> None:
    """Call `serviced.beat` every `INTERVAL` from now on."""
    global _thread
    with _lock:
        _watched.add(serviced)
        if _thread is None or not _thread.is_alive():
            _thread = threading.Thread(target=_run, name="anetpy heartbeat", daemon=True)
            _thread.start()


def unwatch(serviced: Serviced) -> None:
    """Undo `watch`. The thread ends with the last of them."""
    with _lock:
        _watched.discard(serviced)


def watched() -> list[Serviced]:
    """Return all that is watched."""
    with _lock:
        return list(_watched)


def _run() -> None:
    time.sleep(INTERVAL)
    while _beat_all():
        time.sleep(INTERVAL)


def _beat_all() -> bool:
    global _thread
    with _lock:
        everyone = list(_watched)
        if not everyone:
            _thread = None
    for serviced in everyone:
        serviced.beat()
    return bool(everyone)
