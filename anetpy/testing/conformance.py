"""The tests that every driver must pass. Subclass `DriverConformance` in a pytest module.

They check the promises of `anetpy.driver.Driver` through two real ends, waiting just as `poll`
does, and then play a session. They allow for loss, and never assert on how long something takes.
"""

import selectors
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from random import Random
from typing import ClassVar

import msgspec
import pytest

import anetpy
from anetpy.driver import MAX_DATAGRAM, MIN_DATAGRAM, Driver, Remote, Status

_RESEND_SECONDS = 1.0
_AWKWARD = [b"\0", b"\xff", bytes(100), b"+++", b"\r\nNO CARRIER\r\n", b"\x11\x13", b"}}]\r"]


class _End:
    """One driver, serviced as the SDK does it: only when it has asked to be."""

    def __init__(self, open_driver: Callable[[Callable[[], None]], Driver]) -> None:
        self.bell, self._button = socket.socketpair()
        self._button.setblocking(False)
        self.heard: list[tuple[Remote, bytes]] = []
        self.peer: Remote | None = None
        self.driver = open_driver(self.wake)
        self.wake()

    def wake(self) -> None:
        with suppress(OSError):
            self._button.send(b"!")

    def deadline(self) -> float:
        deadline = self.driver.next_deadline()
        return float("inf") if deadline is None else deadline

    def service(self, readable: set[int]) -> None:
        now = time.perf_counter()
        if self.bell.fileno() in readable:
            self.bell.recv(4096)
        elif readable.isdisjoint(self.driver.handles()) and now < self.deadline():
            return
        for remote, datagrams in self.driver.receive(now):
            self.heard += [(remote, datagram) for datagram in datagrams]
        assert self.driver.status is not Status.FAILED, f"it failed: {self.driver.error}"

    def close(self) -> None:
        self.driver.close()
        self.bell.close()
        self._button.close()


class Ends:
    """A host's driver and a guest's, which have heard from each other."""

    def __init__(self, host: _End, guest: _End, patience: float) -> None:
        self.host, self.guest, self._patience = host, guest, patience
        self.run_until(self._are_ready, "both ends to be READY")
        assert guest.driver.target is not None, "a driver that dialled must set `target`"
        guest.peer = guest.driver.target
        self.carry(guest, [b"hello"])
        host.peer = host.heard[0][0]
        self.carry(host, [b"welcome"])

    def step(self, until: float) -> None:
        """Wait for either driver to ask for service, at most until then, and give it."""
        ends = (self.host, self.guest)
        with selectors.SelectSelector() as selector:
            for end in ends:
                for handle in (end.bell.fileno(), *end.driver.handles()):
                    selector.register(handle, selectors.EVENT_READ)
            wait = min(until, *(end.deadline() for end in ends)) - time.perf_counter()
            readable = {key.fd for key, _ in selector.select(wait)}
        for end in ends:
            end.service(readable)

    def run_until(self, done: Callable[[], bool], what: str) -> None:
        give_up = time.perf_counter() + self._patience
        while not done():
            assert time.perf_counter() < give_up, f"gave up waiting for {what}"
            self.step(time.perf_counter() + 0.01)

    def carry(self, sender: _End, datagrams: list[bytes]) -> None:
        """Send datagrams, heeding `busy_until`, and again until all have arrived."""
        receiver = self.guest if sender is self.host else self.host
        resend_at = 0.0

        def arrived() -> bool:
            nonlocal resend_at
            heard = {datagram for _, datagram in receiver.heard}
            missing = [datagram for datagram in datagrams if datagram not in heard]
            if time.perf_counter() >= resend_at:
                for datagram in missing:
                    self.run_until(lambda: self._has_room(sender), "`busy_until` to pass")
                    sender.driver.send(sender.peer, [datagram], time.perf_counter())
                resend_at = time.perf_counter() + _RESEND_SECONDS
            return not missing

        self.run_until(arrived, "datagrams to arrive whole, and for the receiver to be woken")

    def _has_room(self, end: _End) -> bool:
        return end.driver.busy_until(end.peer) <= time.perf_counter()

    def _are_ready(self) -> bool:
        return self.host.driver.status is self.guest.driver.status is Status.READY


@contextmanager
def connected(
    driver: type[Driver], host_address: str, guest_address: str | None = None, *, patience: float
) -> Iterator[Ends]:
    """Open a driver at both ends, for the length of a `with` block."""
    with closing(_End(lambda wake: driver.listen(host_address, wake))) as host:
        address = guest_address or host.driver.addresses()[0]
        with closing(_End(lambda wake: driver.dial(address, wake))) as guest:
            yield Ends(host, guest, patience)


class DriverConformance:
    """Set `driver`, and define the fixture `host_address`."""

    driver: ClassVar[type[Driver]]
    can_freeze: ClassVar[bool] = True
    patience: ClassVar[float] = 30.0
    """Seconds to wait for anything before failing."""

    @pytest.fixture
    def host_address(self) -> str:
        """Where the host listens."""
        raise NotImplementedError("define the fixture `host_address`")

    @pytest.fixture
    def guest_address(self) -> str | None:
        """What the guest dials, where that is not the host's first address, as on a cable."""
        return None

    @pytest.fixture
    def ends(self, host_address: str, guest_address: str | None) -> Iterator[Ends]:
        with connected(self.driver, host_address, guest_address, patience=self.patience) as ends:
            yield ends

    def test_it_describes_itself(self, ends: Ends) -> None:
        assert self.driver.__doc__, "`list_drivers` shows the first line of the docstring"
        urls = [port.address for port in self.driver.ports()]
        assert ends.host.driver.addresses(), "a host needs an address"
        for end in (ends.host, ends.guest):
            size = end.driver.capabilities.datagram_size
            assert MIN_DATAGRAM <= size <= MAX_DATAGRAM, f"datagram_size cannot be {size}"
            urls += [*end.driver.addresses(), end.driver.describe(end.peer)]
        for url in urls:
            assert url.startswith(f"{self.driver.scheme}://"), f"{url!r} lacks the scheme"

    def test_any_datagram_arrives_whole_from_the_same_remote(self, ends: Ends) -> None:
        for sender, receiver in ((ends.guest, ends.host), (ends.host, ends.guest)):
            size = sender.driver.capabilities.datagram_size
            datagrams = [*_AWKWARD, bytes(range(128)), bytes(range(128, 256))]
            datagrams += [bytes(size), b"\xff" * size, Random(size).randbytes(size)]
            ends.carry(sender, datagrams)
            for remote, datagram in receiver.heard:
                assert remote == receiver.peer, f"{receiver.peer!r} became {remote!r}"
                assert type(datagram) is bytes, f"a datagram came as {type(datagram)}"
                assert datagram in (*datagrams, b"hello", b"welcome"), f"nobody sent {datagram!r}"

    def test_remotes_can_be_stored(self, ends: Ends) -> None:
        for remote in (ends.host.peer, ends.guest.peer):
            parts = remote if isinstance(remote, tuple) else (remote,)
            assert all(isinstance(part, str | int) for part in parts), f"{remote!r} is not plain"

    def test_a_batch_gets_out_without_another_call(self, ends: Ends) -> None:
        """While a game is too busy to poll, only `send` is called."""
        missing = {b"first", b"second", b"third"}
        give_up = time.perf_counter() + self.patience
        while missing and time.perf_counter() < give_up:
            ends.guest.driver.send(ends.guest.peer, sorted(missing), time.perf_counter())
            time.sleep(0.05)
            for _, datagrams in ends.host.driver.receive(time.perf_counter()):
                missing.difference_update(datagrams)
        assert not missing, f"{missing} never arrived"

    def test_a_flood_neither_blocks_nor_breaks_it(self, ends: Ends) -> None:
        guest = ends.guest
        flood = [bytes(guest.driver.capabilities.datagram_size)] * 100
        for _ in range(100):
            guest.driver.send(guest.peer, flood, time.perf_counter())
        if guest.driver.capabilities.bytes_per_second:
            busy_for = guest.driver.busy_until(guest.peer) - time.perf_counter()
            assert busy_for > 0, "a line of known speed must say when it is busy"
        ends.carry(guest, [b"still here"])

    def test_it_lets_an_idle_game_sleep(self, ends: Ends) -> None:
        until, steps = time.perf_counter() + 0.25, 0
        while time.perf_counter() < until:
            ends.step(until)
            steps += 1
        assert steps < 250, "a handle stays readable, or a deadline stays in the past"

    def test_closing_twice_is_harmless_and_the_other_end_survives(self, ends: Ends) -> None:
        ends.guest.driver.close()
        ends.guest.driver.close()
        for _ in range(5):
            ends.host.driver.send(ends.host.peer, [b"anyone?"], time.perf_counter())
            time.sleep(0.01)
            ends.host.driver.receive(time.perf_counter())
        assert ends.host.driver.status is not Status.FAILED, "a host must outlive a guest"

    @pytest.mark.parametrize("side", ["host", "guest"])
    def test_it_resumes_with_the_same_remotes(self, ends: Ends, side: str) -> None:
        end: _End = getattr(ends, side)
        if not self.can_freeze:
            with pytest.raises(anetpy.DriverError):
                end.driver.detach()
            return
        state = msgspec.msgpack.decode(msgspec.msgpack.encode(end.driver.detach()))
        end.driver = self.driver.resume(state, end.wake)
        end.wake()
        ends.carry(ends.guest, [b"back"])
        ends.carry(ends.host, [b"good"])
        assert (ends.host.peer, b"back") in ends.host.heard, "the guest has a new name"
        assert (ends.guest.peer, b"good") in ends.guest.heard, "the host has a new name"

    def test_a_session_plays_over_it(self, host_address: str, guest_address: str | None) -> None:
        """This finds the driver by its scheme, so it also checks the entry point."""
        sent = [b"small", Random(0).randbytes(3000), b"last"]
        with ExitStack() as stack:
            host = anetpy.host("Test", game="conformance", player="Host", at=host_address)
            stack.callback(host.close, wait=False)
            guest = anetpy.join(guest_address or host.address, game="conformance", player="Guest")
            stack.callback(guest.close, wait=False)
            assert _echo(host, guest, sent, self.patience) == sent, "messages were lost"


def _echo(
    host: anetpy.Session, guest: anetpy.Session, messages: list[bytes], patience: float
) -> list[object]:
    """Have the guest send messages once it has joined, and return what the host sends back."""
    echoed: list[object] = []
    give_up = time.perf_counter() + patience
    while len(echoed) < len(messages) and time.perf_counter() < give_up:
        for event in host.poll(0.005):
            if isinstance(event, anetpy.Message):
                host.send(event.sender, event.data)
        for event in guest.poll(0.005):
            assert not isinstance(event, anetpy.SessionLost), f"the guest got {event}"
            if isinstance(event, anetpy.Joined):
                for message in messages:
                    guest.send(anetpy.HOST, message)
            elif isinstance(event, anetpy.Message):
                echoed.append(event.data)
    return echoed
