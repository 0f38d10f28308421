"""What a workload is told and what it reports: settings, figures and their targets."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from benchmarks.libraries import ANETPY

BEST_PEER = "best peer"
COMPARISONS = {"≤": operator.le, "≥": operator.ge}


class Settings(NamedTuple):
    libraries: Sequence[str]
    effort: float  # Scales how long each workload runs; 1 is the documented run.
    seed: int


class Target(NamedTuple):
    """A bound on anetpy's figure: in the figure's unit, or as a multiple `of` a peer's."""

    sign: Literal["≤", "≥"]
    bound: float
    of: str | None = None
    aim: float | None = None  # A further goal, which is not required.


@dataclass
class Figure:
    """One measure of one workload, by library."""

    workload: str
    measure: str
    unit: str
    values: dict[str, float]
    targets: Sequence[Target] = ()
    more_is_better: bool = False
    samples: dict[str, list[float]] = field(default_factory=dict)  # Sorted.

    def best(self, *, of_peers: bool = False) -> float | None:
        values = [value for name, value in self.values.items() if name != ANETPY or not of_peers]
        return (max if self.more_is_better else min)(values, default=None)

    def against(self, target: Target) -> float | None:
        """anetpy's figure in the target's terms; None if the run left out a library it needs."""
        own = self.values.get(ANETPY)
        if own is None or target.of is None:
            return own
        peer = self.best(of_peers=True) if target.of == BEST_PEER else self.values.get(target.of)
        return own / peer if peer else None

    def meets(self, target: Target) -> bool | None:
        measured = self.against(target)
        return None if measured is None else COMPARISONS[target.sign](measured, target.bound)


Workload = Callable[[Settings], list[Figure]]


def percentile(ordered: Sequence[float], percent: float) -> float:
    """The nearest-rank percentile: always a value that was measured."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]
