"""Each fuzz target on its seeds, and on a few changes to them that are the same in every run."""

from importlib import import_module
from random import Random

import pytest

from fuzzing import TARGETS
from fuzzing.faults import check
from fuzzing.inputs import Mutator

CHANGES = dict.fromkeys(TARGETS, 25) | {"link": 60, "serial_lines": 300, "replay": 150}


@pytest.mark.parametrize("name", TARGETS)
def test_bad_input_is_survived(name):
    target, rng = import_module(f"fuzzing.{name}"), Random(name)
    seeds = target.seeds()
    mutator = Mutator(seeds)
    changed = [mutator.mutate(rng.choice(seeds), rng) for _ in range(CHANGES[name])]
    assert len(set(changed) - set(seeds)) > len(changed) // 2
    for data in *seeds, *changed:
        check(target, data)
