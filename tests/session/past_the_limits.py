"""Goes past each limit with little memory and processor time to spare, and prints what happened.

A case sets things up, and returns the step to be capped. That step raises, or returns what a game
was told. Inputs are often far larger than the memory left, so that copying one fails.
"""

import json
import resource
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from msgspec import Struct, defstruct

import anetpy
from anetpy import ALL, Config, Delivery, limits
from anetpy.link import CONTROL
from anetpy.session import protocol as p
from anetpy.sim import Network
from simulated import GAME, only, party, seen_by

MIB = 1 << 20
SPARE_BYTES, SPARE_SECONDS = 80 * MIB, 10
HUGE = 1024 * MIB
LONG_TEXT = "x" * (SPARE_BYTES + MIB)


class Anything(Struct):
    value: Any


class Scene:
    def __init__(self, stack, **hosting):
        self.net = Network(1, delay=0.001)
        self.stack = stack
        self.host, self.guest = party(self.net, max_players=limits.PLAYERS, **hosting)

    def lower(self, owner, name, value):
        """For the limits that would take minutes, or gigabytes, to reach."""
        self.stack.enter_context(patch.object(owner, name, value))

    def join(self, **joining):
        self.net.join(self.host.address, **{"game": GAME, **joining}).wait_joined()

    def send(self, data, **how):
        return lambda: self.host.send(ALL, data, **how)

    def write(self, value, key="key"):
        return lambda: self.host.vars.set(key, value)

    def raw_link(self):
        """Return the guest's link to the host, to say what no correct build would."""
        return self.guest._core.peers[self.host.machine].link

    def outcome(self, kind, seconds=1):
        self.net.run(seconds)
        return repr(only(kind, self.host.poll()))


def nested(levels):
    value = []
    for _ in range(levels - 1):
        value = [value]
    return value


def after(repeats, step):
    """Take a step as often as is allowed, and return the next."""
    for number in range(repeats):
        step(number)
    return lambda: step(repeats)


def too_many_machines(s):
    s.lower(limits, "MACHINES", 3)
    return after(1, lambda _: s.join())


def too_many_in_a_life(s):
    s.lower(p, "MACHINE_IDS", 4)
    return after(1, lambda _: s.join())


def too_much_in_all_variables(s):
    s.lower(limits, "SESSION_BUDGET", MIB)
    s.guest.me.vars[0] = bytes(MIB // 2)
    s.net.run(2)
    return s.write(bytes(MIB // 2))


def too_much_queued_for_a_peer(s):
    data = bytes(11 * MIB)
    return after(2, lambda _: s.host.send(seen_by(s.host, s.guest), data))


def too_much_queued_in_all(s):
    for _ in range(8):
        s.join(player="More")
    others = [player for player in s.host.players.values() if not player.is_local]
    data = bytes(15 * MIB)
    return after(17, lambda number: s.host.send(others[number // 2], data))


def long_reason(s):
    def kick():
        s.host.kick(seen_by(s.host, s.guest), LONG_TEXT)
        s.net.run(1)
        return f"{len(s.guest.poll()[-1].detail)} characters"

    return kick


def long_stall(s):
    s.net.machine(s.guest).stall(1000)
    assert s.outcome(anetpy.PlayerLeft, limits.PAUSE_SECONDS) == "[]"
    return lambda: s.outcome(anetpy.PlayerLeft, Config().timeout + 5)


def long_freeze(s):
    s.guest.freeze("freeze.dat")
    assert s.outcome(anetpy.PlayerLeft, limits.PAUSE_SECONDS) == "[]"
    return lambda: s.outcome(anetpy.PlayerLeft, Config().timeout + 1)


def peer_sends_halves(s):
    data = bytes(16 * MIB)
    for channel in range(200):
        s.raw_link().send(channel, p.ONE, data)
    s.guest.poll()
    return lambda: s.outcome(anetpy.PlayerLeft, 5)


def peer_floods_the_forwarder(s):
    slow = s.net.join(s.host.address, game=GAME)
    slow.wait_joined()
    s.net.machine(slow).set(bandwidth=9600)
    record = slow.machine.to_bytes(3) + bytes(60_000)

    def flood():
        for _ in range(SPARE_BYTES // len(record) // 4):
            s.raw_link().send_unreliable(p.TO_FORWARD, record)
            s.guest.poll(0.002)
        return f"dropped: {s.host.stats.unreliable_dropped > 0}"

    return flood


def peer_sends_a_notice(record):
    def case(s):
        s.raw_link().send(CONTROL, p.NOTICE, record())
        s.guest.poll()
        return lambda: s.outcome(anetpy.PlayerLeft)

    return case


def peer_sends_a_typed(value):
    def case(s):
        s.raw_link().send(0, p.ROUTE, p.encode((0, s.guest.me.id, p.TO_ALL)))
        s.raw_link().send(0, p.ONE, b"\x01\x81\xa5value" + value())
        s.guest.poll()
        return lambda: s.outcome(anetpy.BadMessage)

    return case


def empty_maps(count=8 * MIB):
    return b"\xdd" + count.to_bytes(4) + b"\x80" * count


def hosting(s, **arguments):
    return lambda: s.net.host(**{"name": "Party", "game": GAME, **arguments})


# For each row of docs/limits.md: a name, what the outcome must say, and the case.
CASES = {
    "Reliable or `LOCKSTEP` message": [
        ("by one", "MessageTooLarge.*16777216", lambda s: s.send(bytes(16 * MIB + 1))),
        ("bytes", "MessageTooLarge.*16777216", lambda s: s.send(bytes(HUGE))),
        ("view", "MessageTooLarge.*16777216", lambda s: s.send(memoryview(bytes(HUGE)))),
        ("typed bytes", "MessageTooLarge.*16777216", lambda s: s.send(bytes(HUGE))),
        ("typed", "MessageTooLarge.*16777216", lambda s: s.send(Anything(bytes(17 * MIB)))),
        (
            "lockstep",
            "MessageTooLarge.*16777216",
            lambda s: s.send(bytes(HUGE), delivery=Delivery.LOCKSTEP),
        ),
    ],
    "Unreliable message": [
        ("by one", "TooLarge.*65536", lambda s: s.send(bytes(65537), delivery=Delivery.LATEST)),
        ("far", "TooLarge.*65536", lambda s: s.send(bytes(HUGE), delivery=Delivery.UNRELIABLE)),
    ],
    "Channels": [("", "LimitExceeded.*channel.*255", lambda s: s.send(b"", channel=256))],
    "Message types": [
        (
            "",
            "LimitExceeded.*255 types",
            lambda s: hosting(s, messages=[defstruct(f"T{n}", []) for n in range(256)]),
        )
    ],
    "Lists, dicts and structs in a typed message": [
        ("typed", "TooLarge.*1000000 lists", lambda s: s.send(Anything([[]] * 1_000_000))),
        ("typed by a peer", "BadMessage.*1000000 lists", peer_sends_a_typed(empty_maps)),
        ("typed deeply", "BadMessage.*too deeply", peer_sends_a_typed(lambda: b"\x91" * 900_000)),
    ],
    "Name of a game, session, player, group or variable": [
        ("game", "LimitExceeded.*game's name.*64", lambda s: hosting(s, game=LONG_TEXT)),
        ("session", "LimitExceeded.*session's name.*64", lambda s: hosting(s, name="x" * 65)),
        ("update", "LimitExceeded.*name.*64", lambda s: lambda: s.host.update(name=LONG_TEXT)),
        ("joiner", "LimitExceeded.*name.*64", lambda s: lambda: s.join(player=LONG_TEXT)),
        ("player", "LimitExceeded.*name.*64", lambda s: lambda: s.host.create_player(LONG_TEXT)),
        ("rename", "LimitExceeded.*name.*64", lambda s: lambda: s.host.me.rename(LONG_TEXT)),
        ("group", "LimitExceeded.*name.*64", lambda s: lambda: s.host.create_group(LONG_TEXT)),
        ("variable", "LimitExceeded.*key.*64", lambda s: s.write(1, key=LONG_TEXT)),
    ],
    "Password": [("", "LimitExceeded.*password.*1024", lambda s: hosting(s, password=LONG_TEXT))],
    "Reason for closing, kicking or refusing": [("", "^500 characters", long_reason)],
    "A session's `data`; a player's blob": [
        ("data", "LimitExceeded.*data.*256", lambda s: hosting(s, data=memoryview(bytes(HUGE)))),
        ("blob", "LimitExceeded.*blob.*256", lambda s: lambda: s.host.me.set_blob(bytes(257))),
    ],
    "A joiner's `data`": [
        ("by one", "TooLarge.*joiner.*4096", lambda s: lambda: s.join(data=bytes(4097))),
        ("far", "joiner.*4096", lambda s: lambda: s.join(data=[LONG_TEXT] * 1000)),
    ],
    "Players; groups": [
        ("max_players", "LimitExceeded.*max_players.*1024", lambda s: hosting(s, max_players=1025)),
        (
            "players",
            "LimitExceeded.*1024 players",
            lambda s: after(1022, lambda _: s.host.create_player("More")),
        ),
        (
            "groups",
            "LimitExceeded.*1024 groups",
            lambda s: after(1024, lambda _: s.host.create_group("More")),
        ),
    ],
    "Players on a guest": [
        ("", "LimitExceeded.*8 players", lambda s: after(7, lambda _: s.guest.create_player("P")))
    ],
    "Machines": [
        ("at once", "JoinRefused.*full.*machines", too_many_machines),
        ("in all", "JoinRefused.*full.*machines", too_many_in_a_life),
    ],
    "One variable": [
        ("by one", "MessageTooLarge.*16777216", lambda s: s.write(bytes(16 * MIB + 1))),
        ("view", "MessageTooLarge.*16777216", lambda s: s.write(memoryview(bytes(HUGE)))),
        ("text", "MessageTooLarge.*16777216", lambda s: s.write(LONG_TEXT)),
        ("repeats", "MessageTooLarge.*16777216", lambda s: s.write([bytes(MIB)] * 10_000)),
        ("keys", "MessageTooLarge.*16777216", lambda s: s.write([{bytes(MIB): 0}] * 10_000)),
        ("levels", "LimitExceeded.*32 levels", lambda s: s.write(nested(33))),
        ("items", "LimitExceeded.*100000 items", lambda s: s.write([[[0] * 999] * 999] * 999)),
        ("small items", "LimitExceeded.*1 MiB", lambda s: s.write(["x" * 16] * 70_000)),
    ],
    "Variables": [
        ("count", "LimitExceeded.*4096 var", lambda s: after(4096, lambda n: s.write(0, n)())),
        ("own", "Exceeded.*64 MiB", lambda s: after(15, lambda n: s.write(bytes(4 * MIB), n)())),
        ("all", "LimitExceeded.*256 MiB", too_much_in_all_variables),
    ],
    "Reliable data queued": [
        ("peer", "SendQueueFull.*32 MiB", too_much_queued_for_a_peer),
        ("all", "SendQueueFull.*256 MiB", too_much_queued_in_all),
    ],
    "A stall or a freeze": [
        ("stall", "TIMED_OUT", long_stall),
        ("freeze", "TIMED_OUT", long_freeze),
    ],
    "What a peer makes this machine hold": [
        ("half received", "PROTOCOL_ERROR.*half received", peer_sends_halves),
        ("forwarded", "dropped: True", peer_floods_the_forwarder),
        ("deep", "PROTOCOL_ERROR", peer_sends_a_notice(lambda: b"\x92\x16" + b"\x91" * MIB)),
        ("wide", "PROTOCOL_ERROR", peer_sends_a_notice(lambda: b"\x93\x1d\x00" + empty_maps())),
    ],
}


@contextmanager
def capped():
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    caps = {
        resource.RLIMIT_AS: in_use + SPARE_BYTES,
        resource.RLIMIT_CPU: round(time.process_time() + SPARE_SECONDS),
    }
    with ExitStack() as stack:
        for kind, cap in caps.items():
            soft, hard = resource.getrlimit(kind)
            stack.callback(resource.setrlimit, kind, (soft, hard))
            resource.setrlimit(kind, (cap, hard))
        yield


def holdings(session):
    return session.stats.queued, list(session.players), list(session.groups), list(session.vars)


def outcome_of(name, case):
    with ExitStack() as stack:
        scene = Scene(stack, messages=[Anything] if name.startswith("typed") else None)
        step = case(scene)
        before = holdings(scene.host)
        try:
            with capped():
                return step()
        except anetpy.JoinRefused as refusal:
            return f"JoinRefused: {refusal}"
        except Exception as error:
            return repr(error) if holdings(scene.host) == before else "something changed"


if __name__ == "__main__":
    for row, cases in CASES.items():
        for name, pattern, case in cases:
            print(json.dumps([row, name, pattern, outcome_of(name, case)]), flush=True)
