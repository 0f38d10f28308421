"""A day of 16 machines on the simulator, with churn and changing links."""

import argparse
import time
from collections import Counter, deque
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from anetpy.sim import Network
from soak import memory
from soak.member import OPTIONS, PATIENT, Member, ThrownOut

MACHINES = 16
STEP = 3.0
QUIET_PERIOD = 60.0
AUDITS = 24


class Soak:
    """The first machine stays throughout, in one process, so that whatever leaks adds up there."""

    def __init__(self, seed, folder, seconds_between_troubles=40.0):
        self.net = Network(seed, delay=0.02, jitter=0.01, loss=0.02)
        self.rng = Random(seed)
        self.happened = Counter()
        self._history = deque(maxlen=8)
        self._folder = folder
        self._trouble_chance = STEP / seconds_between_troubles
        self._machines = [self.net.add_machine() for _ in range(MACHINES)]
        first = self._machines[0].host("Soak", max_players=64, config=PATIENT, **OPTIONS)
        self.veteran = Member(first, self.rng)
        self.members = {self._machines[0]: self.veteran}

    def play(self, seconds):
        for _ in range(round(seconds / STEP)):
            self._step()
            self.rng.choice(self._awake()).play()
            if self.rng.random() < self._trouble_chance:
                self._make_trouble()

    def audit(self):
        """Let all settle, and check that everyone has everything."""
        self.net.heal()
        quiet_since = self.net.now
        give_up = quiet_since + 10 * QUIET_PERIOD
        while self.net.now < quiet_since + QUIET_PERIOD:
            assert self.net.now < give_up, "a join, leave or freeze does not end"
            self._step()
            if sum(member.is_playing for member in self.members.values()) < MACHINES:
                quiet_since = self.net.now
        members = self.members.values()
        last_words = {member.session.machine: member.ledger.last_words() for member in members}
        assert sum(member.session.is_host for member in members) == 1
        for member in members:
            member.check_has_all(last_words)
            assert member.view() == self.veteran.view()

    def _step(self):
        self.net.run(STEP)
        for machine in self._machines:
            if machine.absent[1] <= self.net.now:
                try:
                    self._attend(machine, self.members.get(machine))
                except ThrownOut as error:  # The run fails at its end, with the rest to show.
                    print(f"{self.net.now:.0f} s: {error}, after", *self._history, sep="\n  ")
                    self.happened["thrown out"] += 1

    def _attend(self, machine, member):
        if member and member.is_frozen:
            if self.rng.random() < 0.2:
                member.thaw(machine, self._freeze_file(machine), PATIENT)
        elif member and member.session.is_open:
            checked = member.ledger.checked
            member.poll()
            self.happened["messages checked"] += member.ledger.checked - checked
        elif member:
            member.poll()
            if not member.is_frozen:
                del self.members[machine]
        elif self.rng.random() < 0.2:
            session = machine.join(self.veteran.session.address, config=PATIENT, **OPTIONS)
            self.members[machine] = Member(session, self.rng)
            self.happened["join"] += 1

    def _awake(self):
        members = self.members.items()
        awake = [member for machine, member in members if machine.absent[1] <= self.net.now]
        return awake or [self.veteran]

    def _freeze_file(self, machine):
        return Path(self._folder, f"{self._machines.index(machine)}.dat")

    def _make_trouble(self):
        playing = [member for member in self._awake() if member.is_playing]
        if not playing:
            return
        hosts = [member for member in playing if member.session.is_host]
        member = self.rng.choice(hosts if hosts and self.rng.random() < 0.3 else playing)
        troubles = [self.change_link, self.move, self.stall, self.cut_off, self.cut_between]
        if member.session.is_host:
            troubles += [self.hand_over] * 3
        if member is not self.veteran:
            troubles += [self.leave, self.crash, self.freeze] * 2
        trouble = self.rng.choice(troubles)
        whose = " of the host" if member.session.is_host else ""
        what = trouble.__name__.replace("_", " ") + whose
        self.happened[what] += 1
        self._history.append(f"{self.net.now:.0f} s: {what}, machine {member.session.machine}")
        trouble(member, self.net.machine(member.session))

    def change_link(self, _member, machine):
        choose = self.rng.choice
        machine.set(
            loss=choose([0, 0, 0.01, 0.05, 0.2]),
            burst=choose([1, 3]),
            delay=choose([0.002, 0.02, 0.1]),
            jitter=choose([0, 0.02]),
            reorder=choose([0, 0.05]),
            duplicate=choose([0, 0.02]),
            bandwidth=choose([None, 10e6, 256e3]),
            mtu=choose([None, None, 1280]),
        )

    def move(self, _member, machine):
        """A machine that is not polling can't follow, as docs/sessions.md says."""
        if sum(member.is_playing for member in self._awake()) == len(self.members):
            machine.move(keep_ip=self.rng.random() < 0.5)
            self.net.run(STEP)

    def stall(self, _member, machine):
        machine.stall(self.rng.uniform(1, 40))

    def cut_off(self, _member, machine):
        self.net.partition([machine], [other for other in self._machines if other is not machine])
        self.net.run(self.rng.uniform(1, 5))
        self.net.heal()

    def cut_between(self, member, machine):
        """Part two guests for a while, so that the host has to forward."""
        other = self.rng.choice(self._machines)
        if other is not machine and not member.session.is_host:
            self.net.partition([machine], [other])
            self.net.call_at(self.net.now + 6, self.net.heal)

    def hand_over(self, member, _machine):
        member.hand_over()

    def leave(self, member, _machine):
        member.leave()

    def crash(self, _member, machine):
        machine.crash()
        del self.members[machine]

    def freeze(self, member, machine):
        member.freeze(self._freeze_file(machine))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    kib, blocks = [], []
    with TemporaryDirectory() as folder:
        soak = Soak(arguments.seed, folder)
        for _ in range(AUDITS):
            soak.play(arguments.hours * 3600 / AUDITS)
            soak.audit()
            kib.append(memory.kib_held_by(soak.veteran.session))
            blocks.append(memory.blocks_in_use())
            print(
                f"{soak.net.now / 3600:4.1f} h: the oldest session holds {kib[-1]} KiB, and the "
                f"process {blocks[-1]:,} blocks; {time.process_time():.0f} s of CPU",
                flush=True,
            )
    print(", ".join(f"{what}: {count:,}" for what, count in sorted(soak.happened.items())))
    memory.check_flat("KiB in the oldest session", kib)
    memory.check_flat("blocks in the process", blocks)
    assert not soak.happened["thrown out"]


if __name__ == "__main__":
    main()
