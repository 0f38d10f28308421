"""UDP as the simulator provides it."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from anetpy import limits
from anetpy.driver import Arrival, Capabilities, Driver, Remote, Status, Wake
from anetpy.errors import DriverError, Reason

if TYPE_CHECKING:
    from anetpy.sim.machine import Machine

type Endpoint = tuple[str, int]

OVERHEAD = 28
_RECEIVE_BUFFER = 4 * limits.MIB
_FIRST_FREE_PORT = 49152
_THIS_MACHINE = ("", "localhost", "127.0.0.1")


def parse(address: str) -> Endpoint:
    """Return the host and port of a URL."""
    host, _, port = address.removeprefix("udp://").rpartition(":")
    if not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise DriverError(f"{address} needs a port from 0 to 65535")
    return host, int(port)


def url(endpoint: Endpoint) -> str:
    """Undo `parse`."""
    return f"udp://{endpoint[0]}:{endpoint[1]}"


class SimDriver(Driver):
    """A socket on a simulated machine. Each machine has its own subclass."""

    scheme = "udp"
    capabilities = Capabilities(overhead=OVERHEAD, broadcast=True, mesh=True)
    machine: ClassVar[Machine]

    def __init__(self, port: int) -> None:
        if port in self.machine.sockets:
            raise DriverError(f"port {port} is in use on {self.machine.ip}")
        self._port = port or self._free_port()
        self._arrivals: list[Arrival] = []
        self._buffered = 0
        self._is_open = True
        self.is_serving = False
        self.machine.sockets[self._port] = self

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        return cls(parse(address)[1])

    @classmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        host, port = parse(address)
        driver = cls(0)
        driver.target = (cls.machine.ip if host in _THIS_MACHINE else host, port)
        if host not in _THIS_MACHINE and not host.replace(".", "").isdecimal():
            driver.status = Status.FAILED
            driver.error = DriverError(f"no machine is called {host}", Reason.UNKNOWN_ADDRESS)
        return driver

    @classmethod
    def browse(cls, address: str, wake: Wake) -> Self:
        return cls(0)

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        return cls(0 if state in cls.machine.sockets else state)

    def addresses(self) -> list[str]:
        return [url((self.machine.ip, self._port))]

    def describe(self, remote: Remote) -> str:
        return url(cast(Endpoint, remote))

    def locate(self, address: str, told_by: Remote) -> Remote | None:
        try:
            return parse(address)
        except DriverError:
            return None

    def serve(self, *, local_only: bool) -> None:
        self.is_serving = True

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        machine = self.machine
        if self._is_open:
            for datagram in datagrams:
                machine.sent_datagrams += 1
                machine.sent_bytes += len(datagram) + OVERHEAD
                source = (machine.ip, self._port)
                machine.network.carry(machine, source, cast(Endpoint, remote), datagram)

    def broadcast(self, datagram: bytes, now: float) -> None:
        for machine in self.machine.network.machines:
            for port, driver in machine.sockets.items():
                if driver.is_serving and machine.router is self.machine.router:
                    self.send((machine.ip, port), [datagram], now)

    def receive(self, now: float) -> list[Arrival]:
        arrivals, self._arrivals, self._buffered = self._arrivals, [], 0
        return arrivals

    def detach(self) -> int:
        self.close()
        return self._port

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            del self.machine.sockets[self._port]

    def enqueue(self, source: Endpoint, datagram: bytes) -> None:
        """Keep a datagram for `receive`, if there is room."""
        if self._buffered < _RECEIVE_BUFFER:
            self._buffered += len(datagram) + OVERHEAD
            if self._arrivals and self._arrivals[-1][0] == source:
                self._arrivals[-1][1].append(datagram)
            else:
                self._arrivals.append((source, [datagram]))

    def rebind(self) -> None:
        """Move to another port."""
        old, self._port = self._port, self._free_port(self._port + 1)
        self.machine.sockets[self._port] = self.machine.sockets.pop(old)

    def _free_port(self, lowest: int = _FIRST_FREE_PORT) -> int:
        return next(port for port in itertools.count(lowest) if port not in self.machine.sockets)
