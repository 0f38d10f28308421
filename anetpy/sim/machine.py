"""A simulated machine: what can go wrong with it, and the platform that its sessions run on."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any

from anetpy.config import Config
from anetpy.driver import Driver
from anetpy.errors import DriverError
from anetpy.impair import Impairment
from anetpy.node import heartbeat
from anetpy.node.opening import Entrance
from anetpy.node.platform import Platform, Serviced, Waiter
from anetpy.sim.driver import Endpoint, SimDriver
from anetpy.sim.nat import Router

if TYPE_CHECKING:
    from anetpy.sim.network import Network


class Machine(Entrance):
    """One computer, with `host`, `join`, `thaw`, `discover` and `browse` of its own."""

    def __init__(self, network: Network, rng: Random, router: Router | None = None) -> None:
        super().__init__(lambda: self.platform)
        self.network = network
        self.platform = _SimPlatform(self, Random(rng.getrandbits(64)))
        self.impairment = Impairment(network.conditions, rng)
        self.router = router
        """The NAT that the machine is behind, if any."""
        self.ip = network.new_ip()
        network.by_ip[self.ip] = self
        self.frame: float | Callable[[], float] | None = None
        """Seconds between the game's polls, or a function for them; None reacts at once."""
        self.clock_tick = 0.0
        """The resolution of the machine's clock."""
        self.sent_datagrams = self.sent_bytes = 0
        """Totals so far. Bytes include IP and UDP headers."""
        self.sockets: dict[int, SimDriver] = {}
        self.programs: dict[Serviced, None] = {}
        self.has_news = False
        self.absent = (-math.inf, -math.inf)
        self._due = math.inf
        self._next_frame = -math.inf

    def __repr__(self) -> str:
        return f"<Machine {self.ip}>"

    def set(self, **conditions: Any) -> None:
        """Change the conditions on the way into this machine."""
        self.impairment.conditions = self.impairment.conditions.replace(**conditions)

    def crash(self) -> None:
        """Kill every program on the machine, without a word to anyone. New ones can be started."""
        self.programs.clear()
        for driver in list(self.sockets.values()):
            driver.close()

    def stall(self, seconds: float) -> None:
        """Keep the game from polling for a while, as loading a level does."""
        self.suspend(seconds)
        self.network.call_at(self.network.now + heartbeat.INTERVAL, self._beat, self.absent)

    def suspend(self, seconds: float) -> None:
        """Stop the whole process for a while, helper thread and all."""
        now, (start, end) = self.network.now, self.absent
        self.absent = (start if now < end else now, now + seconds)
        self.wake()

    def move(self, *, keep_ip: bool = False) -> None:
        """Change the machine's address, or only its ports, as roaming or a NAT would."""
        if keep_ip:
            for driver in list(self.sockets.values()):
                driver.rebind()
        else:
            del self.network.by_ip[self.ip]
            self.ip = self.network.new_ip()
            self.network.by_ip[self.ip] = self

    # Called by the network, the drivers and the platform.

    def take(self, source: Endpoint, port: int, datagram: bytes) -> None:
        """Accept a datagram from the network."""
        if driver := self.sockets.get(port):
            driver.enqueue(source, datagram)
            self.wake()

    def wake(self) -> None:
        """Note that the machine's programs have something to do."""
        self.has_news = True
        self.network.touched[self] = None

    def schedule(self) -> None:
        """Put the machine's next turn on the network's agenda."""
        now, due = self.network.now, math.inf
        for program in self.programs:
            deadline = now if self.has_news else self.when_clock_reaches(program.next_deadline())
            if deadline < due:
                due = deadline
        if self.frame and due < math.inf:
            while self._next_frame < now:
                self._skip_frame()
            due = self._next_frame
        if due < self.absent[1]:
            due = self.absent[1]
        if due < self._due:
            self._due = due
            self.network.call_at(due, self._take_turn, due)

    def read_clock(self) -> float:
        """Return the time as this machine sees it."""
        now, tick = self.network.now, self.clock_tick
        return math.floor(now / tick) * tick if tick else now

    def when_clock_reaches(self, time: float) -> float:
        """Return the network's time at which this machine's clock shows at least `time`."""
        tick = self.clock_tick
        return (math.floor(time / tick) + 1.001) * tick if tick and time < math.inf else time

    def _skip_frame(self) -> None:
        frame = self.frame() if callable(self.frame) else self.frame or 0.0
        if self._next_frame == -math.inf:
            self._next_frame = self.network.now
        self._next_frame += max(frame, 1e-6)

    def _take_turn(self, due: float) -> None:
        if due != self._due:
            return
        self._due = math.inf
        self.network.touched[self] = None
        if self.network.now < self.absent[1]:
            return
        self.has_news = False
        self.platform.turns += 1
        for program in list(self.programs):
            program.service()
        if self.frame and self._next_frame <= self.network.now:
            self._skip_frame()

    def _beat(self, stall: tuple[float, float]) -> None:
        if stall is self.absent and self.network.now < stall[1]:
            for program in self.programs:
                program.beat()
            self.network.call_at(self.network.now + heartbeat.INTERVAL, self._beat, stall)


class _SimWaiter(Waiter):
    """Waiting lets the whole network run, until this machine has had a turn."""

    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self._machine = machine

    def wake(self) -> None:
        self._machine.wake()

    def wait(self, handles: Sequence[int], until: float) -> None:
        machine, platform = self._machine, self._machine.platform
        turns = platform.turns
        until = machine.when_clock_reaches(until)
        machine.network.advance(
            until, lambda: platform.turns != turns or (machine.has_news and not machine.programs)
        )
        if not machine.programs:
            machine.has_news = False


class _SimPlatform(Platform):
    works_between_polls = True

    def __init__(self, machine: Machine, rng: Random) -> None:
        self._machine = machine
        self._driver = type("SimDriver", (SimDriver,), {"machine": machine})
        self.now, self.entropy = self._now, rng.randbytes
        self.turns = 0
        self._memory: dict[str, str] = {}

    def _now(self) -> float:
        # Whatever reads the clock may be about to change its deadlines.
        self._machine.network.touched[self._machine] = None
        return self._machine.read_clock()

    def absence(self, since: float) -> float:
        start, end = self._machine.absent
        return min(end, self._machine.network.now) - max(start, since)

    def sleep(self, seconds: float) -> None:
        self._machine.network.run(seconds)

    def memory_path(self, name: str) -> str:
        return name

    def recall(self, name: str) -> str:
        return self._memory.get(name, "")

    def remember(self, name: str, rewrite: Callable[[str], str]) -> None:
        self._memory[name] = rewrite(self.recall(name))

    def default_config(self) -> Config:
        return Config()

    def driver_class(self, scheme: str) -> type[Driver]:
        if scheme != "udp":
            raise DriverError(f"the simulator has only udp://, not {scheme}://")
        return self._driver

    def waiter(self) -> Waiter:
        return _SimWaiter(self._machine)

    def watch(self, serviced: Serviced) -> None:
        self._machine.programs[serviced] = None
        self._machine.wake()

    def unwatch(self, serviced: Serviced) -> None:
        self._machine.programs.pop(serviced, None)
