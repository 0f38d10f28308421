"""The libraries under test, each behind the same small interface.

A library's module is imported on first use, so a run needs only the ones that it names.
"""

from importlib import import_module

from benchmarks.libraries.end import Library

ANETPY = "anetpy"
MODULES = {ANETPY: "anetpy_end", "ENet": "enet_end", "KCP": "kcp_end", "aioquic": "aioquic_end"}


def tunings(name: str) -> list[Library]:
    """A library under each of the settings worth trying for a download."""
    found: list[Library] = import_module(f"{__name__}.{MODULES[name]}").TUNINGS
    return found


def library(name: str) -> Library:
    """A library under the settings that suit it where no bottleneck is to be filled."""
    return tunings(name)[0]
