"""The interface between anetpy and a transport.

A driver moves unreliable datagrams and nothing more. It may lose, repeat or reorder them, and no
method may block. The SDK never calls one driver from two threads at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from enum import Enum
from typing import Any, ClassVar, Self

from msgspec import Struct

from anetpy.errors import DriverError

DEFAULT_PORT = 21157
MIN_DATAGRAM = 160
MAX_DATAGRAM = 1200

type Remote = Hashable
"""A driver's own name for another machine: a string, an integer or a tuple of them."""

type Arrival = tuple[Remote, list[bytes]]
"""Datagrams that came in a row from one machine."""

type Wake = Callable[[], None]
"""Ends a waiting `poll`, so that it calls `receive`. Safe to call from any thread."""


class Capabilities(Struct, frozen=True, kw_only=True):
    """What a transport can carry."""

    datagram_size: int = MAX_DATAGRAM
    """The largest datagram, from `MIN_DATAGRAM` to `MAX_DATAGRAM` bytes."""
    overhead: int = 0
    """Bytes that the transport adds to each datagram."""
    bytes_per_second: int | None = None
    """The line's speed, overhead included, where it is fixed and known."""
    broadcast: bool = False
    """Whether `broadcast` works, so that games can be discovered."""
    mesh: bool = False
    """Whether guests can reach each other without the host."""


class Port(Struct, frozen=True):
    """A place where a driver could be opened, such as a serial port or a network interface."""

    address: str
    description: str


class Status(Enum):
    """What a transport is doing. Datagrams pass only while it is `READY`."""

    OPENING = "opening"
    DIALLING = "dialling"
    WAITING = "waiting for a call"
    READY = "ready"
    DOWN = "down"
    """Interrupted, and trying to come back."""
    FAILED = "failed"
    """Over for good; `Driver.error` says why."""


class Driver(ABC):
    """One open transport."""

    scheme: ClassVar[str]
    capabilities: Capabilities = Capabilities()
    """The class holds typical values; an open driver may refine them."""
    silence_hint: ClassVar[str] = "check the address, and that the game is being hosted"
    """What to suggest when a join gets no answer."""

    status: Status = Status.READY
    error: DriverError | None = None
    """Why the status is `DOWN` or `FAILED`."""
    target: Remote | None = None
    """The machine that `dial` was asked for, known by the time the status is `READY`."""
    local_only: bool = False
    """Whether only programs on this machine can reach it."""

    @classmethod
    @abstractmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        """Open the transport for a host, or raise `DriverError`."""

    @classmethod
    @abstractmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        """Open the transport towards a host, or raise `DriverError`.

        Slow work, such as looking up a name or dialling, goes on behind `status`.
        """

    @classmethod
    def ports(cls) -> list[Port]:
        """List the places where this driver could be opened."""
        return []

    @abstractmethod
    def addresses(self) -> list[str]:
        """Return what another machine could dial to get here, best first."""

    @abstractmethod
    def describe(self, remote: Remote) -> str:
        """Return the address of another machine, as a URL."""

    @abstractmethod
    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        """Send datagrams to one machine. Whatever cannot be sent or queued is lost quietly."""

    @abstractmethod
    def receive(self, now: float) -> list[Arrival]:
        """Do whatever is due, and return a bounded amount of what has arrived."""

    @abstractmethod
    def close(self) -> None:
        """Release the transport. Closing twice is harmless."""

    def handles(self) -> Sequence[int]:
        """Return the descriptors that turn readable when `receive` has work.

        They must be sockets on Windows. A driver without any calls `wake` or sets a deadline.
        """
        return ()

    def next_deadline(self) -> float | None:
        """Return when `receive` must next be called, even if nothing arrives."""
        return None

    def busy_until(self, remote: Remote) -> float:
        """Return when the line will have room for more; the SDK holds datagrams until then."""
        return 0.0

    def locate(self, address: str, told_by: Remote) -> Remote | None:
        """With `mesh`: find the machine that the host, `told_by`, described as `address`.

        The address comes from the network, so no name is looked up and nothing is opened.
        """
        return None

    def serve(self, *, local_only: bool) -> None:  # noqa: B027
        """Start acting for a host, on a driver that either listened or dialled.

        From now on, `receive` also returns what neighbours `broadcast`. With `local_only`, the
        game was hosted for this machine alone, and other machines must not get through.
        """

    def is_neighbour(self, remote: Remote) -> bool:
        """Tell whether a machine is on one of this one's own networks, and so may list its game."""
        return True

    @classmethod
    def browse(cls, address: str, wake: Wake) -> Self:
        """With `broadcast`: open the transport to look for games, where `address` says."""
        raise DriverError(f"games cannot be discovered over {cls.scheme}")

    def broadcast(self, datagram: bytes, now: float) -> None:  # noqa: B027
        """With `broadcast`: send a datagram to every neighbour that serves."""

    def detach(self) -> Any:
        """Release the transport but keep the connection, and return plain data for `resume`."""
        raise DriverError(f"a session over {self.scheme} cannot be frozen")

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        """Reopen, perhaps in another process, what `detach` released. Remotes keep their names.

        `state` has been through MessagePack, so its tuples have become lists.
        """
        raise DriverError(f"a session over {cls.scheme} cannot be thawed")
