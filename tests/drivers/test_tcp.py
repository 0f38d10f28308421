"""The TCP driver, on loopback."""

import select
import selectors
import socket
import time

import pytest

from anetpy.driver import Status
from anetpy.errors import DriverError, Reason
from anetpy_drivers.framing import Framing
from anetpy_drivers.tcp import TcpDriver, connections
from wire_bench import Bench

ANY_PORT = "tcp://127.0.0.1:0"


@pytest.fixture
def bench():
    with Bench() as bench:
        yield bench


def stranger(bench, host):
    port = int(host.driver.addresses()[0].rpartition(":")[2])
    return bench.enter_context(socket.create_connection(("127.0.0.1", port)))


def was_dropped(connection):
    return bool(select.select([connection], [], [], 0)[0])


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:99999", "tcp://127.0.0.1:1/game", "tcp://["])
def test_a_bad_address_is_explained(address):
    with pytest.raises(DriverError, match="write tcp://host:port"):
        TcpDriver.listen(address, lambda: None)


def test_a_port_in_use_is_explained(bench):
    host = bench.open(TcpDriver.listen, ANY_PORT)
    with pytest.raises(DriverError, match="in use"):
        bench.open(TcpDriver.listen, host.driver.addresses()[0])


@pytest.fixture
def unanswered(bench):
    """A port that is ours, and that refuses connections."""
    held = bench.enter_context(socket.socket())
    held.bind(("127.0.0.1", 0))
    return held, f"tcp://127.0.0.1:{held.getsockname()[1]}"


def test_a_refused_connection_is_explained(bench, unanswered):
    error = bench.until_status(bench.open(TcpDriver.dial, unanswered[1]), Status.FAILED)
    assert error.reason is Reason.NO_ANSWER
    assert "firewall" in str(error)


def test_the_guest_may_start_first(bench, unanswered):
    held, address = unanswered
    guest = bench.open(TcpDriver.dial, address)
    bench.run(0.15)
    held.close()
    bench.get_through(guest, bench.open(TcpDriver.listen, address))


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_it_works_over_ipv6(bench):
    try:
        host, _ = bench.connect(TcpDriver, "tcp://[::1]:0")
    except DriverError:
        pytest.skip("needs ::1")
    assert host.driver.describe(host.senders[0]) == "tcp://[::1]"
    assert host.driver.local_only


def test_guests_are_told_apart(bench):
    host, first = bench.connect(TcpDriver, ANY_PORT)
    second = bench.open(TcpDriver.dial, host.driver.addresses()[0])
    bench.get_through(second, host)
    host.send(b"for the second")
    bench.until(lambda: second.heard)
    assert (first.heard, len(set(host.senders))) == ([], 2)


def test_strangers_are_dropped_and_cannot_crowd_out_guests(bench):
    host, guest = bench.connect(TcpDriver, ANY_PORT)
    silent = []
    for _ in range(100):
        silent.append(stranger(bench, host))
        host.poll()
    silent[-1].sendall(b"GET / HTTP/1.1\r\n\r\n" + bytes(range(256)))
    bench.until(lambda: all(map(was_dropped, [*silent[:30], silent[-1]])))
    assert host.heard == []
    bench.get_through(bench.open(TcpDriver.dial, host.driver.addresses()[0]), host)
    assert Status.DOWN not in guest.statuses


def test_a_guest_that_stops_reading_makes_the_host_wait_and_loses_whole_datagrams(bench):
    host, guest = bench.connect(TcpDriver, ANY_PORT)
    sent = [number.to_bytes(2) * 600 for number in range(10_000)]
    host.send(*sent)
    assert host.driver.busy_until(host.senders[0]) > 0
    bench.until(lambda: host.driver.next_deadline() is None)
    host.send(b"end")
    bench.until(lambda: b"end" in guest.heard)
    assert host.driver.busy_until(host.senders[0]) < time.perf_counter()
    assert 200 < len(guest.heard) < len(sent)
    assert set(guest.heard[:-1]) < set(sent)


def test_a_guest_connects_again_as_the_same_remote(bench):
    host, guest = bench.connect(TcpDriver, ANY_PORT)
    state = host.driver.detach()
    bench.until_status(guest, Status.DOWN)
    resumed = bench.open(TcpDriver.resume, state)
    bench.get_through(guest, resumed)
    assert resumed.senders[0] == host.senders[0]


def test_it_works_with_only_select_as_on_windows(bench, monkeypatch):
    monkeypatch.setattr(selectors, "DefaultSelector", selectors.SelectSelector)
    host, guest = bench.connect(TcpDriver, ANY_PORT)
    guest.send(b"wake up")
    assert select.select(host.driver.handles(), [], [], 30)[0]


def test_a_host_with_only_select_never_holds_more_sockets_than_that_takes(bench, monkeypatch):
    monkeypatch.setattr(selectors, "DefaultSelector", selectors.SelectSelector)
    monkeypatch.setattr(connections, "_MOST_SELECTED", 3)
    host = bench.open(TcpDriver.listen, ANY_PORT)
    silent = [stranger(bench, host) for _ in range(2)]
    for number in range(8):
        greeting = connections.GREETING + number.to_bytes(connections.TOKEN_SIZE)
        stranger(bench, host).sendall(Framing().encode(greeting) + Framing().encode(b"hello"))
        bench.until(lambda number=number: len(host.heard) > number)
    assert len(host.driver.handles()) == 1 + len(silent) + 3
