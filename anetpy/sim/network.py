"""The simulated network: its machines, its clock, and what happens to datagrams between them."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable
from random import Random
from typing import TYPE_CHECKING, Any

from anetpy.config import Conditions
from anetpy.errors import AnetError, InvalidArgument
from anetpy.node.opening import Entrance
from anetpy.node.session import Session
from anetpy.sim.driver import OVERHEAD, Endpoint, parse, url
from anetpy.sim.machine import Machine
from anetpy.sim.nat import Nat, Router

if TYPE_CHECKING:
    from anetpy.node.connection import ServerCalls
    from anetpy.sim.server import Server

type Tap = Callable[[str, str, bytes], Iterable[bytes] | None]
"""Sees each datagram with its source and destination. Returns what to send instead, if anything."""

_NOWHERE = ("", 0)
_MOST_STEPS_AT_ONE_TIME = 1_000_000


class Network(Entrance):
    """Has the `host`, `join`, `thaw`, `discover` and `browse` of `anetpy`; each adds a machine.

    The keywords are those of `Conditions`, and describe the way into each machine. Time passes
    only in `run`, `run_until` and calls that would wait, such as `poll(timeout)`. Meanwhile every
    session is kept going, and its events are kept for its next `poll`.
    """

    def __init__(self, seed: int = 0, *, start: float = 0.0, **conditions: Any) -> None:
        super().__init__(lambda: self.add_machine().platform)
        self.now = start
        """Virtual seconds."""
        self.conditions = Conditions(**conditions)
        self.machines: list[Machine] = []
        self.tap: Tap | None = None
        self.by_ip: dict[str, Machine] = {}
        self.routers: dict[str, Router] = {}
        self.touched: dict[Machine, None] = {}
        """Machines whose deadlines may have changed since they were scheduled."""
        self._rng = Random(seed)
        self._by_platform: dict[object, Machine] = {}
        self._blocked: set[tuple[Machine, Machine]] = set()
        self._agenda: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self._order = itertools.count()
        self._addresses = itertools.count(1)

    # Machines.

    def add_machine(self, nat: Nat | str | Router | None = None, **conditions: Any) -> Machine:
        """Add a machine, to `host` or `join` on. Keywords override the network's conditions.

        `nat` is a kind of NAT for the machine to have to itself, or a router to share.
        """
        router = nat if nat is None or isinstance(nat, Router) else self.add_router(nat)
        machine = Machine(self, Random(self._rng.getrandbits(64)), router)
        machine.set(**conditions)
        self.machines.append(machine)
        self._by_platform[machine.platform] = machine
        return machine

    def add_router(self, nat: Nat | str, *, hairpin: bool = False, timeout: float = 30.0) -> Router:
        """Add a NAT, for machines to share. It forgets a port that sends nothing for `timeout`."""
        router = Router(self.new_ip(), nat, Random(self._rng.getrandbits(64)), hairpin, timeout)
        self.routers[router.ip] = router
        return router

    def server(self, *, beside: Server | None = None, **settings: Any) -> Server:
        """Start a game server on a new machine, alone or in a cluster `beside` another."""
        from anetpy.sim.server import Server

        return Server(self.add_machine(), beside, settings)

    def machine(self, session: Session | ServerCalls | Machine) -> Machine:
        """Return the machine that a session runs on."""
        if isinstance(session, Machine):
            return session
        if machine := self._by_platform.get(session._node.platform):
            return machine
        raise InvalidArgument(f"{session!r} is not on this network")

    def new_ip(self) -> str:
        """Return an address that no machine has had."""
        return "10.{}.{}.{}".format(*next(self._addresses).to_bytes(3))

    # Trouble.

    def set(self, **conditions: Any) -> None:
        """Change the conditions, for every machine there is and will be."""
        self.conditions = self.conditions.replace(**conditions)
        for machine in self.machines:
            machine.set(**conditions)

    def block(self, source: Session | Machine, destination: Session | Machine) -> None:
        """Drop everything from one machine to another, in that direction only."""
        self._blocked.add((self.machine(source), self.machine(destination)))

    def partition(self, *sides: Iterable[Session | Machine]) -> None:
        """Cut each side off from the others. Machines on no side still reach everyone."""
        groups = [[self.machine(member) for member in side] for side in sides]
        for one, other in itertools.permutations(groups, 2):
            self._blocked.update(itertools.product(one, other))

    def heal(self) -> None:
        """Undo every `block` and `partition`."""
        self._blocked.clear()

    def inject(self, source: str, destination: str, datagram: bytes) -> None:
        """Deliver a datagram now, as if it came from `source`."""
        self._arrive(parse(source), parse(destination), datagram)

    # Time.

    def run(self, seconds: float) -> None:
        """Let time pass."""
        self.advance(self.now + seconds, lambda: False)

    def run_until(self, is_done: Callable[[], object], timeout: float = 60.0) -> None:
        """Let time pass until something is so, or raise TimeoutError."""
        if not self.advance(self.now + timeout, is_done):
            raise TimeoutError(f"still not so after {timeout:g} virtual seconds")

    def advance(self, until: float, is_done: Callable[[], object]) -> bool:
        """Let time pass up to a moment, and tell whether `is_done` stopped it first."""
        agenda, steps = self._agenda, 0
        while not is_done():
            while self.touched:
                self.touched.popitem()[0].schedule()
            if not agenda or agenda[0][0] > until:
                if until == math.inf:
                    raise AnetError("waiting for ever on a network where nothing more will happen")
                self.now = max(self.now, until)
                return False
            time, _, action, arguments = heapq.heappop(agenda)
            if time > self.now:
                self.now, steps = time, 0
            elif (steps := steps + 1) > _MOST_STEPS_AT_ONE_TIME:
                raise AnetError("virtual time is stuck; give the network some delay")
            action(*arguments)
        return True

    def call_at(self, time: float, action: Callable[..., None], *arguments: Any) -> None:
        """Have something done at a moment of virtual time."""
        heapq.heappush(self._agenda, (time, next(self._order), action, arguments))

    # Datagrams.

    def carry(self, sender: Machine, source: Endpoint, target: Endpoint, datagram: bytes) -> None:
        """Take a datagram from a machine towards an address."""
        instead = self.tap(url(source), url(target), datagram) if self.tap else None
        source, target = self._translate(sender, source, target)
        receiver = self.by_ip.get(target[0])
        if receiver is None or (sender, receiver) in self._blocked:
            return
        for data in (datagram,) if instead is None else instead:
            for time in receiver.impairment.arrivals(len(data) + OVERHEAD, self.now):
                self.call_at(time, self._arrive, source, target, data)

    def _translate(
        self, sender: Machine, source: Endpoint, target: Endpoint
    ) -> tuple[Endpoint, Endpoint]:
        """Return a datagram's addresses once it has passed the NATs on its way, if it does."""
        if receiver := self.by_ip.get(target[0]):
            if receiver.router is sender.router:
                return source, target
            if receiver.router:
                return source, _NOWHERE
        if sender.router:
            source = sender.router.let_out(source, target, self.now)
        if router := self.routers.get(target[0]):
            target = router.let_in(source, target[1], self.now) or _NOWHERE
        return source, target

    def _arrive(self, source: Endpoint, target: Endpoint, datagram: bytes) -> None:
        if machine := self.by_ip.get(target[0]):
            machine.take(source, target[1], datagram)
