"""Whatever happens to up to eight machines, those that stay together agree.

ANETPY_SCHEDULES sets how many schedules are tried, and ANETPY_SEED which.
"""

import itertools
import math
import os
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import anetpy
from anetpy import ALL, Config, Delivery
from anetpy.sim import Network
from simulated import GAME

CONFIG = Config(timeout=6)
QUIET_PERIOD = 4 * CONFIG.timeout
FREEZE_PATIENCE = 120
anyone = st.integers(0, 7)
pauses = st.sampled_from([0, 0, 0.01, 0.1, 0.5, 3, 6.1])


class Member:
    """One machine's game, with all that it has seen and sent."""

    def __init__(self, session):
        self.session = session
        self.known = set()
        self.order = []
        self.received = []
        self.sent = {}
        self.ordered_sent = []

    def poll(self):
        for event in self.session.poll():
            match event:
                case anetpy.Message(sender, data, delivery=delivery):
                    assert sender.id in self.known
                    if delivery is Delivery.LOCKSTEP:
                        self.order.append(data)
                    else:
                        self.received.append((sender.machine, data))
                case anetpy.PlayerJoined(player) if player.id not in self.known:
                    self.known.add(player.id)
                    self.order.append(("joined", player.id))
                    if player.id == self.session.machine:
                        self.order.clear()  # Up to its own first player, it was told the roster.
                case anetpy.PlayerLeft(player):
                    self.known.remove(player.id)
                    self.order.append(("left", player.id))
                case anetpy.HostChanged(player):
                    self.order.append(("host", player and player.id))

    def view(self):
        session = self.session
        return (
            {id: (player.name, dict(player.vars)) for id, player in session.players.items()},
            {id: [player.id for player in group.members] for id, group in session.groups.items()},
            dict(session.vars),
            session.vars.pending,
        )


class Schedules(RuleBasedStateMachine):
    @initialize(seed=st.integers(0, 2**16), loss=st.sampled_from([0, 0.1, 0.3]), guests=anyone)
    def begin(self, seed, loss, guests):
        self.net = Network(seed, delay=0.03, jitter=0.02, reorder=0.05, duplicate=0.02, loss=loss)
        self.numbers = itertools.count()
        self.members = [Member(self.net.host("S", game=GAME, player="first", config=CONFIG))]
        self.was_disturbed = self.may_split = False
        self.patient_until = self.thawed_at = -math.inf
        for _ in range(guests):
            self.join(0, 0)
        self.wait(3)

    def wait(self, seconds):
        self.net.run(seconds)
        for member in self.members:
            was_in = member.session.me is not None
            member.poll()
            assert member.session.is_open or self.was_disturbed or not was_in
        self.members = [member for member in self.members if member.session.is_open]

    def disturb(self):
        self.was_disturbed = self.may_split = True
        if self.net.now < self.thawed_at + 3:  # Some may never hear that the freeze is over.
            self.patient_until = self.net.now + FREEZE_PATIENCE

    def pick(self, index, *, hosting=False):
        """Return a list of at most one joined member."""
        joined = [m for m in self.members if m.session.me and (m.session.is_host or not hosting)]
        return [joined[index % len(joined)]] if joined else []

    def pick_player(self, member, index):
        players = list(member.session.players.values())
        return players[index % len(players)]

    @rule(through=anyone, pause=pauses)
    def join(self, through, pause):
        for host in self.pick(through, hosting=True) if len(self.members) < 8 else ():
            name = f"p{next(self.numbers)}"
            session = self.net.join(host.session.address, game=GAME, player=name, config=CONFIG)
            self.members.append(Member(session))
        self.wait(pause)

    @rule(who=anyone, hosting=st.booleans(), crash=st.booleans(), pause=pauses)
    def leave(self, who, hosting, crash, pause):
        for member in self.pick(who, hosting=hosting):
            self.members.remove(member)
            if crash:
                self.disturb()
                self.net.machine(member.session).crash()
            else:
                member.session.close(wait=False)
        self.wait(pause)

    @rule(side=st.sets(anyone, min_size=1), pause=pauses)
    def partition(self, side, pause):
        self.disturb()
        sessions = [member.session for member in self.members]
        apart = [session for index, session in enumerate(sessions) if index in side]
        self.net.partition(apart, [session for session in sessions if session not in apart])
        self.wait(pause)

    @rule(pause=pauses)
    def heal(self, pause):
        self.net.heal()
        self.wait(pause)

    @rule(who=anyone, to=anyone, pause=pauses)
    def transfer(self, who, to, pause):
        for host in self.pick(who, hosting=True):
            try:
                host.session.transfer_host(self.pick_player(host, to))
            except anetpy.InvalidArgument, anetpy.NotPermitted:
                continue
        self.wait(pause)

    @rule(who=anyone, pause=pauses)
    def freeze(self, who, pause):
        for member in self.pick(who):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "freeze.dat")
                try:
                    member.session.freeze(path)
                except anetpy.FreezeError:
                    assert not member.session.is_open
                    self.patient_until = self.net.now + FREEZE_PATIENCE
                    continue
                self.net.run(pause)
                member.session = self.net.machine(member.session).thaw(path, config=CONFIG)
                self.thawed_at = self.net.now
                if self.may_split:
                    self.disturb()
        self.wait(0)

    @rule(who=anyone, pause=pauses)
    def add_or_remove_a_player(self, who, pause):
        for member in self.pick(who):
            local = [player for player in member.session.players.values() if player.is_local]
            if len(local) > 1:
                member.session.remove_player(local[-1])
            else:
                member.session.create_player("second").vars["new"] = True
        self.wait(pause)

    @rule(who=anyone, player=anyone)
    def change_a_group(self, who, player):
        for host in self.pick(who, hosting=True):
            group = next(iter(host.session.groups.values()), None) or host.session.create_group("g")
            chosen = self.pick_player(host, player)
            (group.remove if chosen in group else group.add)(chosen)

    @rule(who=anyone, key=st.integers(0, 2), size=st.sampled_from([None, 1, 5000]), pause=pauses)
    def change_a_variable(self, who, key, size, pause):
        for member in self.pick(who):
            session = member.session
            for variables in [session.me.vars, session.vars][: 1 + session.is_host]:
                if size is None:
                    variables.pop(key, None)
                else:
                    variables[key] = [next(self.numbers), bytes(size)]
        self.wait(pause)

    @rule(size=st.sampled_from([0, 3000]), pause=pauses)
    def everyone_sends(self, size, pause):
        for member in self.members:
            if member.session.me:
                data = b"%d " % next(self.numbers)
                member.session.send(ALL, data, delivery=Delivery.LOCKSTEP)
                member.ordered_sent.append(data)
                member.session.send(ALL, data + bytes(size))
                for machine in {player.machine for player in member.session.players.values()}:
                    member.sent.setdefault(machine, set()).add(data + bytes(size))
        self.wait(pause)

    @rule()
    def settle(self):
        self.net.heal()
        self.wait(max(self.patient_until - self.net.now, 0) + QUIET_PERIOD)
        self.may_split = False
        by_host = {}
        for member in self.members:
            by_host.setdefault(member.session.info.key, []).append(member)
        assert self.was_disturbed or len(by_host) <= 1
        for together in by_host.values():
            check_agreement(together)

    def teardown(self):
        if hasattr(self, "net"):
            self.settle()


def check_agreement(together):
    assert sum(member.session.is_host for member in together) == 1
    local = {p.id for m in together for p in m.session.players.values() if p.is_local}
    oldest = max(together, key=lambda member: len(member.order))
    for member in together:
        assert member.view() == oldest.view()
        assert member.known == set(member.session.players) == local
        assert member.order == oldest.order[len(oldest.order) - len(member.order) :]
        assert [data for data in member.order if data in member.ordered_sent] == member.ordered_sent
    for sender, receiver in itertools.permutations(together, 2):
        got = [data for machine, data in receiver.received if machine == sender.session.machine]
        assert got == sorted(set(got), key=lambda data: int(data.split()[0]))
        assert sender.sent.get(receiver.session.machine, set()) <= set(got)


TestSchedules = seed(int(os.environ.get("ANETPY_SEED", "1")))(Schedules).TestCase
TestSchedules.settings = settings(
    max_examples=int(os.environ.get("ANETPY_SCHEDULES", "60")),
    stateful_step_count=16,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
