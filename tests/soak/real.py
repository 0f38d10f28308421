"""Twenty minutes of 32 machines in four processes, over UDP on loopback, with loss and churn."""

import argparse
import itertools
import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import anetpy
from soak import memory
from soak.member import OPTIONS, PATIENT, Member

PROCESSES, MACHINES_EACH = 4, 8
CONFIG = PATIENT.replace(conditions=anetpy.Conditions(loss=0.02))
FRAME = 0.05
SECONDS_BETWEEN_MOVES = 2.0
SECONDS_BETWEEN_TROUBLES = 120
QUIET_PERIOD = 20
SAMPLES = 30


class Room:
    """One process's machines. The first stays throughout, so that whatever leaks adds up there."""

    def __init__(self, first, seed, folder):
        self.rng = Random(seed)
        self.happened = Counter()
        self.veteran = Member(first, self.rng)
        self.members = [self.veteran]
        self._folder = folder

    def run(self, seconds, *, playing):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(FRAME)
            for member in list(self.members):
                self._attend(member)
                if playing and member.is_playing:
                    self._play(member)
            if len(self.members) < MACHINES_EACH and self.veteran.is_playing:
                session = anetpy.join(self.veteran.session.address, config=CONFIG, **OPTIONS)
                self.members.append(Member(session, self.rng))
                self.happened["join"] += 1

    def _attend(self, member):
        checked = member.ledger.checked
        member.poll()
        self.happened["messages checked"] += member.ledger.checked - checked
        if member.is_frozen:
            member.thaw(anetpy, self._freeze_file(member), CONFIG)
        elif not member.session.is_open:
            assert member is not self.veteran
            self.members.remove(member)

    def _play(self, member):
        if self.rng.random() < FRAME / SECONDS_BETWEEN_MOVES:
            member.play()
        if self.rng.random() < FRAME / SECONDS_BETWEEN_TROUBLES:
            self._make_trouble(member)

    def _make_trouble(self, member):
        troubles = {"hand over": member.hand_over} if member.session.is_host else {}
        if member is not self.veteran:
            troubles["leave"] = member.leave
            troubles["freeze"] = lambda: member.freeze(self._freeze_file(member))
        if troubles:
            name = self.rng.choice(list(troubles))
            self.happened[name] += 1
            troubles[name]()

    def _freeze_file(self, member):
        return Path(self._folder, f"{member.session.machine}.dat")


def run_process(index, seconds, addresses, last_words):
    if index == 0:
        first = anetpy.host(
            "Soak", at="udp://127.0.0.1:0", max_players=80, config=CONFIG, **OPTIONS
        )
        for _ in range(PROCESSES - 1):
            addresses.put(first.address)
    else:
        first = anetpy.join(addresses.get(timeout=60), config=CONFIG, **OPTIONS)
    kib, blocks = [], []
    with TemporaryDirectory() as folder:
        room = Room(first, index, folder)
        for _ in range(SAMPLES):
            room.run(seconds / SAMPLES, playing=True)
            kib.append((first.is_host, memory.kib_held_by(first)))
            blocks.append(memory.blocks_in_use())
        room.run(QUIET_PERIOD, playing=False)
    last_words.update({each.session.machine: each.ledger.last_words() for each in room.members})
    room.run(QUIET_PERIOD / 4, playing=False)
    everyone = dict(last_words)
    assert len(everyone) == PROCESSES * MACHINES_EACH
    for member in room.members:
        member.check_has_all(everyone)
    views = [member.view() for member in room.members]
    return views, room.happened, kib, blocks, time.process_time()


def in_one_role(samples):
    """Return the longest stretch as host, or as guest, since hosting takes more memory."""
    stretches = itertools.groupby(samples, key=lambda sample: sample[0])
    return max(([size for _, size in stretch] for _, stretch in stretches), key=len)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    seconds = parser.parse_args().minutes * 60
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(PROCESSES, spawn) as pool:
        shared = seconds, manager.Queue(), manager.dict()
        jobs = [pool.submit(run_process, index, *shared) for index in range(PROCESSES)]
        for failure in filter(None, (job.exception() for job in jobs)):
            print(failure.__cause__)  # One failure brings on others, and any may be the first.
        views, happened, kib, blocks, cpu = zip(*(job.result() for job in jobs), strict=True)
    assert all(view == views[0][0] for room in views for view in room)
    print(", ".join(f"{what}: {count:,}" for what, count in sum(happened, Counter()).items()))
    print(f"{sum(cpu) / seconds:.0%} of a core")
    for index in range(PROCESSES):
        print(" ".join(f"{size}{'h' * is_host}" for is_host, size in kib[index]))
    for index in range(PROCESSES):
        memory.check_flat(f"KiB in the oldest session of process {index}", in_one_role(kib[index]))
        memory.check_flat(f"blocks in process {index}", blocks[index])


if __name__ == "__main__":
    main()
