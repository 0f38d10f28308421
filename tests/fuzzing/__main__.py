"""Fuzzes one target with atheris: `PYTHONPATH=tests python -m fuzzing TARGET FOLDER`."""

import argparse
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from random import Random

import atheris

from fuzzing import TARGETS
from fuzzing.faults import check
from fuzzing.inputs import Mutator

HANG_SECONDS = 10
LARGEST_INPUT = 1 << 16
# A hang in native code is beyond a signal handler, so libFuzzer has a limit too.
LIMITS = ["-timeout=60", "-rss_limit_mb=1024", f"-max_len={LARGEST_INPUT}"]
# A step that adds no coverage as it stands is still worth keeping, to be changed later.
KEEP_INPUTS_WHOLE = ["-len_control=0", "-reduce_inputs=0"]


class Hang(BaseException):
    """One input has taken too much CPU time."""


def hang(*_):
    raise Hang


def instrument(watched):
    """From now on, have the watched modules and packages report coverage as they are imported."""
    packages = sorted({name.partition(".")[0] for name in watched})
    roots = [Path(find_spec(package).origin).parent for package in packages]
    modules = [
        ".".join(file.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
        for root in roots
        for file in root.rglob("*.py")
    ]
    others = [name for name in modules if not name.startswith(watched)]
    return atheris.instrument_imports(include=packages, exclude=others)


class Run:
    """Tries inputs until its CPU time is up, and keeps the first input of each fault."""

    def __init__(self, target, folder, seconds):
        self._target, self._folder = target, folder
        self._began, self._seconds = time.process_time(), seconds
        self._faults = set()
        self._inputs = 0

    def try_input(self, data):
        self._inputs += 1
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            check(self._target, data)
        except (Exception, Hang) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._record(error, data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if (spent := time.process_time() - self._began) >= self._seconds:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"{spent:.0f} s, {self._inputs} inputs, {peak} MiB, {len(self._faults)} faults")
            sys.stdout.flush()
            os._exit(bool(self._faults))  # libFuzzer takes any other way out for a crash.

    def _record(self, error, data):
        place = traceback.extract_tb(error.__traceback__)[-1]
        name = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
        if name not in self._faults:
            self._faults.add(name)
            print(f"fault {name} at input {self._inputs}", flush=True)
            (self._folder / f"{name}.input").write_bytes(data)
            (self._folder / f"{name}.txt").write_text("".join(traceback.format_exception(error)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("folder", type=Path, help="for the corpus, and each fault's input")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    corpus, scratch = folder / "corpus", folder / "scratch"
    for each in corpus, scratch:
        each.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = str(scratch)
    signal.signal(signal.SIGPROF, hang)
    with instrument(TARGETS[arguments.target]):
        target = import_module(f"fuzzing.{arguments.target}")
        seeds = target.seeds()
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    mutator = Mutator(seeds, lambda data: atheris.Mutate(data or b"\0", 2 * len(data) + 16))

    def mutate(data, most, seed):
        rng = Random(seed)
        changed = mutator.mutate(rng.choice(seeds) if rng.random() < 0.1 else data, rng)
        return changed if len(changed) <= most else data

    atheris.Setup(
        [sys.argv[0], str(corpus), f"-artifact_prefix={folder}/", *LIMITS, *KEEP_INPUTS_WHOLE],
        Run(target, folder, arguments.seconds).try_input,
        custom_mutator=mutate,
    )
    atheris.Fuzz()


main()
