"""Discovery on real sockets, in network namespaces."""

import threading
from contextlib import ExitStack, contextmanager

import pytest

import anetpy
from anetpy_drivers.udp import lan
from isolated import isolated, other_machine, shell, still_wanted

FIRST, SECOND = ("10.71.1.1/24", "10.71.1.2/24"), ("10.71.2.1/24", "10.71.2.2/24")


@contextmanager
def hosting(*places):
    """Host a game at each place, named after it, and poll them all from a thread."""
    done = threading.Event()

    def poll():
        while not done.wait(0.002):
            for session in sessions:
                session.poll()

    with ExitStack() as stack:
        sessions = [
            stack.enter_context(anetpy.host(at, game="g", player="Ada", at=at)) for at in places
        ]
        thread = threading.Thread(target=poll)
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)
        yield sessions


def one_host(*others):
    with hosting("udp://:5000", *others) as sessions:
        print(sessions[0].address, flush=True)
        while still_wanted():
            threading.Event().wait(0.01)


def three_hosts():
    one_host("udp://10.71.1.2:5001", "udp://127.0.0.1:5002")


def found(count, at=None):
    """Wait for `count` sessions, then a little longer for any that should not be there."""
    with anetpy.browse("g", at=at) as browser:
        while len(browser.sessions) < count:
            assert browser.poll(timeout=20)
        while browser.poll(timeout=0.3):
            pass
        return sorted(browser.sessions, key=lambda info: info.name)


@isolated
def test_several_games_on_one_machine_are_all_found():
    places = ["udp://127.0.0.1:5002", "udp://:21157", "udp://:21158"]
    for lan.LOOPBACK_BROADCASTS in (True, False):  # macOS has to use multicast.
        with hosting(*places):
            assert [info.name for info in found(3)] == places


@isolated
def test_a_game_behind_the_adapter_without_the_default_route_is_found():
    shell(
        "ip link add wrong type veth peer name nowhere; ip address add 10.71.9.1/24 dev wrong;"
        "ip link set wrong up; ip link set nowhere up; ip route add default via 10.71.9.2"
    )
    with other_machine(three_hosts, [FIRST]) as address:
        assert address == "udp://10.71.1.2:5000"
        assert [info.address for info in found(2)] == ["udp://10.71.1.2:5001", address]


@isolated
def test_a_game_visible_on_two_adapters_is_listed_once_and_joined():
    with other_machine(three_hosts, [FIRST, SECOND]):
        _, everywhere = found(2)
        assert [info.address for info in found(1, "udp://10.71.2.1")] == ["udp://10.71.2.2:5000"]
        assert found(0, "udp://127.0.0.1") == []
        assert anetpy.list_players(everywhere, timeout=20) == ["Ada"]
        with anetpy.join(everywhere, game="g", player="Bo") as guest:
            guest.wait_joined(20)


@isolated
def test_a_host_answers_no_query_from_beyond_its_subnets():
    """This end's address is outside the host's subnet, though routes lead both ways."""
    cable = ("10.71.7.1/16", "10.71.1.2/24")
    with other_machine(one_host, [cable], "ip route add default dev far0") as address:
        with anetpy.join(address, game="g", player="Bo") as guest:
            guest.wait_joined(20)
        with pytest.raises(anetpy.DriverError, match="did not list"):
            anetpy.list_players(address, timeout=0.5)
        lan.broadcast_addresses = lambda near: ["10.71.1.2"]
        assert found(0) == []
        shell("ip address flush dev near0; ip address add 10.71.1.1/24 dev near0")
        assert found(1)


@isolated
def test_a_network_that_this_machine_is_not_on_is_refused():
    with pytest.raises(anetpy.DriverError, match="one of this machine's networks"):
        anetpy.browse(at="udp://10.71.1.1")
