"""Scenes played by real programs on the simulator, in which one machine's words are replaced.

A step is `[scene, number, lane, kind, record]`: the first step picks the scene, and the rogue's
record with that number gives way to every step that names it. So a forged record arrives in the
very state in which the true one is expected. A scene's seed is all that its rogue really said.
"""

from collections import defaultdict
from contextlib import contextmanager, suppress
from unittest.mock import patch

from anetpy import AnetError
from anetpy.link import BACKGROUND, MAX_UNRELIABLE, Link
from anetpy.sim import Network
from fuzzing.inputs import MOST_STEPS, script, steps_of

UNRELIABLE = -1
"""The lane of unreliable records. The others are channels."""


def refusable():
    """Surround a call that may be refused, since the rogue may have ended or changed anything."""
    return suppress(AnetError)


class Forger:
    def __init__(self, steps=()):
        self.net = Network(1, delay=0.005)
        self.rogue = self.net.add_machine()
        self.said = []
        self._instead = defaultdict(list)
        for _, number, *forged in steps:
            self._instead[number].append(forged)

    def machines(self, count, rogue):
        """Return machines for a scene, of which the one at this index is the rogue."""
        return [self.rogue if index == rogue else self.net.add_machine() for index in range(count)]

    def forge(self, lane, kind, record):
        """Return what to say in place of the rogue's next record."""
        self.said.append((len(self.said), lane, kind, bytes(record)))
        return self._instead.get(len(self.said) - 1, [(lane, kind, record)])


@contextmanager
def on_links(forger):
    """Forge the records that the rogue's links carry."""
    send, send_unreliable = Link.send, Link.send_unreliable

    def say(link, *true):
        is_rogue = link.shared.entropy == forger.rogue.platform.entropy and true[0] <= BACKGROUND
        for lane, kind, record in forger.forge(*true) if is_rogue else [true]:
            if lane == UNRELIABLE:
                send_unreliable(link, kind % 4, record[:MAX_UNRELIABLE])
            elif 0 <= lane <= BACKGROUND or not is_rogue:
                send(link, lane, kind % 4, record)

    with (
        patch.object(Link, "send", say),
        patch.object(Link, "send_unreliable", lambda link, *rest: say(link, UNRELIABLE, *rest)),
    ):
        yield


class Play:
    """Scenes, each a function of a `Forger` and the index of its rogue, and the way to forge."""

    def __init__(self, scenes, forging=on_links):
        self.scenes = [(scene, rogue) for scene, rogues in scenes.items() for rogue in rogues]
        self._forging = forging

    def run(self, data):
        if steps := steps_of(data, tuple[int, int, int, int, bytes]):
            self._perform(steps[0][0], steps)

    def seeds(self):
        return [self.seed(index) for index in range(len(self.scenes))]

    def seed(self, index):
        return script(*[(index, *said) for said in self._perform(index, []).said[:MOST_STEPS]])

    def _perform(self, index, steps):
        scene, rogue = self.scenes[index % len(self.scenes)]
        forger = Forger(steps)
        with self._forging(forger):
            scene(forger, rogue)
        return forger
