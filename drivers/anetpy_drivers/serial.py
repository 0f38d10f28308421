"""The serial driver: `serial:///dev/ttyUSB0?baud=57600`.

A cable has one machine at each end, so hosting and joining open it alike. The driver keeps count
of when the line will have sent all that it was given, and has the SDK hold datagrams until
shortly before then: a queue anywhere further on would make urgent messages wait behind bulk.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from anetpy.driver import Arrival, Capabilities, Driver, Port, Remote, Status, Wake
from anetpy_drivers.framing import frame_overhead
from anetpy_drivers.serial_address import SerialAddress
from anetpy_drivers.serial_line import Change, Line
from anetpy_drivers.serial_port import BITS_PER_BYTE, TICK, list_devices

OTHER_END = "other end"

_LOOKAHEAD = 0.04
"""How early the line asks for more: enough to keep it full for a game that polls at 30 Hz."""
_LONGEST_QUEUE = 3.0
_DATAGRAMS_PER_RECEIVE = 512
_DETACH_SECONDS = 5.0


def line_capabilities(bytes_per_second: int) -> Capabilities:
    """Size frames for a line. Longer ones waste less on headers, but more on noise and waiting."""
    size = 200 if bytes_per_second < 1400 else 250
    return Capabilities(
        datagram_size=size, overhead=frame_overhead(size), bytes_per_second=bytes_per_second
    )


class SerialDriver(Driver):
    """A null-modem cable between two machines."""

    scheme = "serial"
    default_baud: ClassVar[int] = 115_200
    capabilities = line_capabilities(default_baud // BITS_PER_BYTE)
    silence_hint = (
        "check that the cable is a null-modem cable and is plugged in, that both ends use the "
        "same baud rate, and that the game is being hosted"
    )
    target = OTHER_END
    _release_seconds: ClassVar[float] = 2 * TICK

    def __init__(self, line: Line, wake: Wake) -> None:
        self._line = line
        self._wake = wake
        self._now = self._idle_at = 0.0
        self._change(Change(line.start()))

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        parsed = SerialAddress.parse(address, default_baud=cls.default_baud)
        return cls(Line(parsed, wake), wake)

    @classmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        return cls.listen(address, wake)

    @classmethod
    def ports(cls) -> list[Port]:
        return [Port(f"{cls.scheme}://{device}", about) for device, about in list_devices()]

    def addresses(self) -> list[str]:
        return [self.describe(OTHER_END)]

    def describe(self, remote: Remote) -> str:
        address = self._line.address
        return f"{self.scheme}://{address.port}?baud={address.baud}"

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        if self.status is not Status.READY or remote != OTHER_END:
            return
        line = self._line
        self._now = now
        for datagram in datagrams:
            if max(self._idle_at - now, self._unwritten_seconds()) > _LONGEST_QUEUE:
                return
            frame = line.framing.encode(datagram)
            line.outbox.add(frame)
            self._idle_at = max(self._idle_at, now) + len(frame) / line.bytes_per_second

    def receive(self, now: float) -> list[Arrival]:
        self._now = now
        inbox = self._line.inbox
        datagrams: list[bytes] = []
        while inbox and len(datagrams) < _DATAGRAMS_PER_RECEIVE:
            if isinstance(item := inbox[0], Change):
                # A change has a call to itself, so that it is seen, and after what led up to it.
                if not datagrams:
                    inbox.popleft()
                    self._change(item)
                break
            datagrams.append(item)
            inbox.popleft()
        if inbox:
            self._wake()
        return [(OTHER_END, datagrams)] if datagrams else []

    def busy_until(self, remote: Remote) -> float:
        due = self._idle_at - _LOOKAHEAD
        if self._is_behind():
            return max(due, self._now + _LOOKAHEAD / 2)
        return due

    def close(self) -> None:
        self._line.stop(wait=self._release_seconds)
        self._line.inbox.clear()

    def detach(self) -> Any:
        self._line.stop(wait=_DETACH_SECONDS, keep_connection=True)
        return {"address": self._line.address.text}

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        return cls.listen(state["address"], wake)

    def _change(self, change: Change) -> None:
        self.status, self.error = change
        self.capabilities = line_capabilities(self._line.bytes_per_second)

    def _unwritten_seconds(self) -> float:
        return self._line.outbox.size / self._line.bytes_per_second

    def _is_behind(self) -> bool:
        """Whether the port takes bytes more slowly than its baud rate says, or not at all."""
        expected = max(0.0, self._idle_at - self._now)
        return self.status is Status.READY and self._unwritten_seconds() > expected + _LOOKAHEAD
