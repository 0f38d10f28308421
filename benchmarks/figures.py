"""What a workload is told and what it reports: settings, figures and their targets."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from benchmarks.libraries import ANETPY, MODULES

BEST_PEER = "best peer"
COMPARISONS: dict[str, Callable[[float, float], bool]] = {"≤": operator.le, "≥": operator.ge}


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

    def best(self, names: Iterable[str]) -> float:
        """The best figure among these libraries; 0 if none of them ran."""
        values = [self.values[name] for name in names if name in self.values]
        return (max if self.more_is_better else min)(values, default=0)

    def against(self, target: Target) -> float | None:
        """anetpy's figure in the target's terms; None if the run left out a library it needs."""
        own = self.values.get(ANETPY)
        if own is None or target.of is None:
            return own
        peer = self.best(MODULES.keys() - {ANETPY} if target.of == BEST_PEER else [target.of])
        return own / peer if peer else None

    def meets(self, target: Target) -> bool | None:
        measured = self.against(target)
        if measured is None or (target.of == BEST_PEER and len(self.values) < len(MODULES)):
            return None  # The peer that was left out might have been the best.
        return COMPARISONS[target.sign](measured, target.bound)


Workload = Callable[[Settings], list[Figure]]


def percentile(ordered: Sequence[float], percent: float) -> float:
    """The nearest-rank percentile: always a value that was measured."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]
