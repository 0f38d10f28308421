import subprocess
import sys

import pytest
from msgspec import msgpack

from anetpy.driver import Status
from anetpy.errors import DriverError, Reason
from anetpy_drivers.loopback import LoopbackDriver
from driving import collect, greet, no_wake, until

pytestmark = pytest.mark.usefixtures("own_names")

ECHO = """
import select, sys
from anetpy_drivers.loopback import LoopbackDriver
host = LoopbackDriver.listen("loopback://echo", lambda: None)
print(flush=True)
select.select(host.handles(), [], [], 60)
host.send(*host.receive(0)[0], 0)
sys.stdin.read()
"""


def test_a_name_works_between_programs_and_dies_with_its_owner(opened, own_names):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ECHO], **pipes) as program:
        program.stdout.readline()
        guest = opened(LoopbackDriver.dial, "loopback://echo")
        guest.send(guest.target, [b"hi"], 0)
        assert collect(guest) == [(guest.target, b"hi")]
        with pytest.raises(DriverError, match="in use"):
            LoopbackDriver.listen("loopback://Echo", no_wake)
        program.kill()
    assert LoopbackDriver.ports() == []
    opened(LoopbackDriver.listen, "loopback://echo").close()
    assert [path for path in own_names.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("address", ["loopback://../Zoë's game?", "loopback://con", "loopback://"])
def test_a_host_can_be_dialled_at_its_address(opened, address):
    host = opened(LoopbackDriver.listen, address)
    greet(opened(LoopbackDriver.dial, host.addresses()[0]), host)


def test_a_guest_may_start_before_its_host(opened):
    guest = opened(LoopbackDriver.dial, "loopback://late")
    assert (guest.receive(0), guest.status) == ([], Status.OPENING)
    host = opened(LoopbackDriver.listen, "loopback://late")
    until(guest, lambda _: guest.status is Status.READY)
    greet(guest, host)


def test_a_name_that_nobody_takes_fails(opened):
    guest = opened(LoopbackDriver.dial, "loopback://nobody")
    while (deadline := guest.next_deadline()) is not None:
        assert deadline < 4
        guest.receive(deadline)
    assert (guest.status, guest.error.reason) == (Status.FAILED, Reason.NO_ANSWER)


def test_guests_reach_each_other_and_one_that_serves_is_found(opened):
    host = opened(LoopbackDriver.listen, "loopback://game")
    first, second = (opened(LoopbackDriver.dial, "loopback://game") for _ in range(2))
    second.send(second.locate(host.describe(greet(first, host)), second.target), [b"psst"], 0)
    assert collect(first)[0][1] == b"psst"

    first.serve(local_only=True)
    browser = opened(LoopbackDriver.browse, "loopback://")
    browser.broadcast(b"?", 0)
    for server in (host, first):
        server.send(collect(server)[0][0], [b"!"], 0)
    found = {browser.describe(remote) for remote, _ in collect(browser, 2)}
    assert found == {"loopback://game", first.addresses()[0]}


@pytest.mark.parametrize("name_taken", [False, True])
def test_a_detached_host_resumes(opened, name_taken):
    host = opened(LoopbackDriver.listen, "loopback://game")
    guest = opened(LoopbackDriver.dial, "loopback://game")
    state = msgpack.decode(msgpack.encode(host.detach()))
    if name_taken:
        opened(LoopbackDriver.listen, "loopback://game")
    host = opened(LoopbackDriver.resume, state)
    greet(guest, host)
    assert (host.addresses() != ["loopback://game"]) == name_taken
