import errno
import select
import socket
import sys
import threading
import tracemalloc
from random import Random

import pytest
from msgspec import msgpack

from anetpy.driver import Status
from anetpy.errors import DriverError, Reason
from anetpy_drivers.udp import UdpDriver, lan, sockets
from driving import collect, greet, no_wake, port_of, until
from isolated import isolated, shell

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8")


def has_ipv6():
    try:
        UdpDriver.listen("udp://[::1]:0", no_wake).close()
    except DriverError:
        return False
    return True


needs_ipv6 = pytest.mark.skipif(not has_ipv6(), reason="needs IPv6")


@pytest.fixture(params=["linux", "macos", "windows"])
def features(request, monkeypatch):
    """Switches off what each system lacks."""
    if request.param != "linux":
        monkeypatch.setattr(sockets, "OFFLOAD", False)
    if request.param == "windows":
        monkeypatch.setattr(sockets, "ANCILLARY", False)
        monkeypatch.delattr(select, "poll", raising=False)


@pytest.fixture
def pair(opened, monkeypatch):
    monkeypatch.setattr(lan, "DISCOVERY_PORT", 0)  # Out of earshot of other tests' queries.

    def connect(at="127.0.0.1", dial="127.0.0.1"):
        host = opened(UdpDriver.listen, f"udp://{at}:0")
        host.serve(local_only=False)
        return host, opened(UdpDriver.dial, f"udp://{dial}:{port_of(host)}")

    return connect


@pytest.fixture
def failures(monkeypatch):
    """Errors that the next socket calls raise, in order. None lets one call through."""
    planned = {"send": [], "recv": []}

    def failing(name):
        real, plan = getattr(socket.socket, name), planned[name[:4]]

        def call(*arguments):
            if plan and (error := plan.pop(0)):
                raise OSError(error, "planned")
            return real(*arguments)

        return call

    for name in ("sendto", "sendmsg", "recvfrom", "recvmsg"):
        if hasattr(socket.socket, name):
            monkeypatch.setattr(socket.socket, name, failing(name))
    return planned


@pytest.mark.parametrize(
    ("at", "dial"),
    [
        ("127.0.0.1", "localhost"),
        ("localhost", "127.0.0.1"),
        ("", "127.0.0.1"),
        ("0.0.0.0", "0.0.0.0"),
        pytest.param("", "[::1]", marks=needs_ipv6),
        pytest.param("[::1]", "[::1]", marks=needs_ipv6),
    ],
)
def test_a_guest_and_a_host_reach_each_other(features, pair, at, dial):
    host, guest = pair(at, dial)
    assert host.describe(greet(guest, host)).endswith(f":{port_of(guest)}")


def test_any_batch_arrives_as_the_same_datagrams(features, pair):
    host, guest = pair()
    rng = Random(1)
    for sizes in [[1200] * 60, *(rng.choices([0, 1, 700, 1200], k=30) for _ in range(30))]:
        batch = [rng.randbytes(size) for size in sizes]
        guest.send(guest.target, batch, 0)
        assert [datagram for _, datagram in collect(host, len(batch))] == batch


def test_oversized_datagrams_are_dropped(features, pair):
    host, guest = pair()
    guest.send(guest.target, [bytes(1201), bytes(1201), bytes(5000)], 0)
    greet(guest, host)


@linux_only
@pytest.mark.parametrize("at", ["", "0.0.0.0"])
def test_replies_come_from_the_address_that_was_dialled(pair, at):
    host, guest = pair(at, "127.0.0.2")
    host.send(greet(guest, host), [b"a", b"b"], 0)
    assert {guest.describe(remote) for remote, _ in collect(guest, 2)} == {
        f"udp://127.0.0.2:{port_of(host)}"
    }


@linux_only
def test_many_strangers_leave_memory_flat(pair):
    host, guest = pair("", "127.0.0.2")

    def visit(numbers):
        for number in numbers:
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
                stranger.bind((f"127.1.{number >> 8}.{number & 255}", 0))
                stranger.sendto(b"?", ("127.0.0.1", port))
            host.receive(0)

    port = port_of(host)
    tracemalloc.start()
    visit(range(17_000))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2_000_000
    greet(guest, host)


def test_connection_resets_between_datagrams_lose_none(features, pair, failures):
    host, guest = pair()
    for datagram in (b"1", b"22", b"333"):
        guest.send(guest.target, [datagram], 0)
    select.select(host.handles(), [], [], 5)
    failures["recv"] += [errno.ECONNRESET, None, errno.ECONNRESET, errno.ECONNRESET, None]
    assert [datagrams for _, datagrams in host.receive(0)] == [[b"1", b"22", b"333"]]


@pytest.mark.parametrize("error", [errno.ENETUNREACH, errno.ENOBUFS, errno.EAGAIN, errno.EPERM])
def test_a_failing_send_is_only_loss(features, pair, failures, error):
    host, guest = pair("")
    remote = greet(guest, host)
    failures["send"] += [error] * 100
    host.send(remote, [b"lost"], 0)
    host.send(remote, [b"lost"] * 5, 0)
    failures["send"].clear()
    greet(guest, host)


@linux_only
def test_an_adapter_that_cannot_segment_loses_nothing(pair, failures):
    host, guest = pair()
    failures["send"].append(errno.EIO)
    for _ in range(2):
        guest.send(guest.target, [b"a", b"b"], 0)
    assert [datagram for _, datagram in collect(host, 4)] == [b"a", b"b"] * 2


def test_a_name_is_looked_up_behind_the_status(opened, monkeypatch):
    host = opened(UdpDriver.listen, "udp://127.0.0.1:0")
    may_answer, woken = threading.Event(), threading.Event()

    def resolver(name, port, **options):
        may_answer.wait(20)
        return [
            (socket.AF_INET6, 2, 17, "", ("::1", port, 0, 0)),
            (2, 2, 17, "", ("127.0.0.1", port)),
        ]

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    guest = opened(lambda url, _: UdpDriver.dial(url, woken.set), f"udp://a.test:{port_of(host)}")
    assert (guest.receive(0), guest.status) == ([], Status.OPENING)
    may_answer.set()
    assert woken.wait(20)
    assert (guest.receive(0), guest.status) == ([], Status.READY)
    greet(guest, host)


def test_an_unknown_name_fails_by_name(opened, monkeypatch):
    def resolver(*arguments, **options):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    guest = opened(UdpDriver.dial, "udp://nobody.test:1")
    until(guest, lambda _: guest.status is Status.FAILED)
    assert guest.error.reason is Reason.UNKNOWN_ADDRESS
    assert "nobody.test" in str(guest.error)


@pytest.mark.parametrize("place", ["localhost:70000", "localhost:x", "[::1:5", "localhost:5/x"])
def test_a_malformed_address_is_explained(place):
    with pytest.raises(DriverError, match="write udp://host:port"):
        UdpDriver.dial(f"udp://{place}", no_wake)


def test_a_port_in_use_is_explained(opened):
    host = opened(UdpDriver.listen, "udp://127.0.0.1:0")
    with pytest.raises(DriverError, match="in use"):
        UdpDriver.listen(f"udp://:{port_of(host)}", no_wake)


def test_guests_find_each_other_by_the_hosts_description(pair, opened):
    host, first = pair()
    second = opened(UdpDriver.dial, host.addresses()[0])
    remote = second.locate(host.describe(greet(first, host)), second.target)
    second.send(remote, [b"psst"], 0)
    [(back, _)] = collect(first)
    first.send(back, [b"yes"], 0)
    assert collect(second) == [(remote, b"yes")]


@pytest.mark.parametrize(
    "address",
    [
        *("udp://a.test:5", "udp://224.0.0.1:5", "udp://255.255.255.255:5", "udp://[ff02::1]:5"),
        *("udp://0.0.0.0:5", "udp://127.0.0.1:0", "tcp://127.0.0.1:5", "udp://[", "", "udp://\0:5"),
    ],
)
def test_only_numeric_unicast_addresses_are_located(pair, address):
    _, guest = pair()
    assert guest.locate(address, guest.target) is None


def test_a_loopback_address_from_a_distant_host_means_that_host(pair):
    _, guest = pair()
    distant = guest.locate("udp://192.0.2.1:5", guest.target)
    assert guest.describe(guest.locate("udp://127.0.0.1:6", distant)) == "udp://192.0.2.1:6"


@pytest.mark.parametrize("port_taken", [False, True])
def test_a_detached_guest_resumes(pair, opened, port_taken):
    host, guest = pair()
    before, port = greet(guest, host), port_of(guest)
    state = msgpack.decode(msgpack.encode(guest.detach()))
    if port_taken:
        opened(UdpDriver.listen, f"udp://:{port}")
    assert (greet(opened(UdpDriver.resume, state), host) != before) == port_taken


@isolated
def test_a_host_that_loses_the_dialled_address_answers_from_another():
    shell("ip address add 10.71.1.1/32 dev lo")
    host = UdpDriver.listen("udp://:5000", no_wake)
    host.serve(local_only=False)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as guest:
        guest.settimeout(20)
        guest.bind(("127.0.0.1", 0))
        guest.sendto(b"hello", ("10.71.1.1", 5000))
        [(remote, _)] = collect(host)
        shell("ip address del 10.71.1.1/32 dev lo")
        host.send(remote, [b"moved"], 0)
        assert guest.recvfrom(100) == (b"moved", ("127.0.0.1", 5000))


@isolated
def test_a_guest_that_inherits_a_local_game_keeps_other_machines_out():
    shell("ip address add 10.71.1.1/24 dev lo")
    heir = UdpDriver.dial("udp://127.0.0.1:5000", no_wake)
    heir.serve(local_only=True)
    stranger = UdpDriver.dial(f"udp://10.71.1.1:{port_of(heir)}", no_wake)
    stranger.send(stranger.target, [b"let me in"], 0)
    assert heir.addresses() == [f"udp://127.0.0.1:{port_of(heir)}"]
    greet(UdpDriver.dial(heir.addresses()[0], no_wake), heir)
