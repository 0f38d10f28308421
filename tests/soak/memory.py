"""Weighs a session, and judges whether a series of weights is flat."""

import gc
import statistics
import sys
from types import FunctionType, ModuleType

from anetpy.node.platform import Platform
from anetpy.sim import Machine

_NOT_ITS_OWN = (type, ModuleType, FunctionType, Platform, Machine)
_MOST_GROWTH = 1.15


def kib_held_by(session):
    """Add up every object that a session keeps alive."""
    seen, waiting, size = set(), [session], 0
    while waiting:
        held = waiting.pop()
        if id(held) not in seen and not isinstance(held, _NOT_ITS_OWN):
            seen.add(id(held))
            size += sys.getsizeof(held)
            waiting += gc.get_referents(held)
    return size // 1024


def blocks_in_use():
    gc.collect()
    return sys.getallocatedblocks()


def check_flat(what, samples):
    """Compare the last third with the middle one. In the first, what is bounded fills up."""
    third = len(samples) // 3
    middle, last = statistics.fmean(samples[third:-third]), statistics.fmean(samples[-third:])
    print(f"{what}: {middle:,.0f} in the middle third, {last:,.0f} in the last")
    assert last <= middle * _MOST_GROWTH, f"{what} grows: {samples}"
