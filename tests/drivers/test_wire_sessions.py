"""Whole sessions over cables, modems, TCP and a C driver."""

import os
import select
import selectors
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import anetpy
from anetpy import ALL, HOST, Message, PlayerLeft, Reason, SessionLost
from anetpy.driver import Status
from anetpy.node import platform
from anetpy_drivers import serial_port
from anetpy_drivers.udp import sockets
from wire_bench import PATIENCE, Cable, ModemPair, compile_driver


class Table(ExitStack):
    """Sessions that are polled in turn, and the events that each has had."""

    def __init__(self):
        super().__init__()
        self.events = {}

    def add(self, session):
        self.events[session] = []
        self.callback(self._leave, session)
        return session

    def host(self, at, **options):
        return self.add(anetpy.host("Duel", game="wires", player="Host", at=at, **options))

    def join(self, where, **options):
        return self.add(anetpy.join(where, game="wires", player="Guest", **options))

    def seat(self, host_address, guest_address=None):
        host = self.host(host_address)
        guest = self.join(guest_address or host.address)
        self.until(lambda: len(host.players) == len(guest.players) == 2)
        return host, guest

    def until(self, done):
        give_up = time.monotonic() + PATIENCE
        while not done():
            assert time.monotonic() < give_up, str(self.events)[-2000:]
            for session, events in self.events.items():
                events += session.poll(0.002)

    def run(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def of(self, session, kind):
        return [event for event in self.events[session] if isinstance(event, kind)]

    def heard(self, session):
        return [message.data for message in self.of(session, Message)]

    def loss(self, session):
        self.until(lambda: self.of(session, SessionLost))
        return self.of(session, SessionLost)[0]

    def _leave(self, session):
        session.close(wait=False)
        self.until(lambda: not session.is_open)


@pytest.fixture
def hardware():
    """Plugs in hardware that outlasts the table's sessions."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def table(hardware):
    with Table() as table:
        yield table


@pytest.fixture(params=["serial", "modem", "tcp", "native"])
def addresses(request, hardware, tmp_path):
    if request.param == "tcp":
        return ["tcp://127.0.0.1:0"]
    if request.param == "native":
        return [f"native://{compile_driver(tmp_path)}?127.0.0.1:0"]
    return hardware(Cable() if request.param == "serial" else ModemPair(115_200)).addresses


def test_both_ends_freeze_and_thaw_and_lose_nothing(table, addresses, tmp_path):
    sessions = list(table.seat(*addresses))
    for side in (0, 1):
        frozen, other = sessions[side], sessions[1 - side]
        table.events[other].clear()
        frozen.send(ALL, b"before")
        frozen.freeze(tmp_path / "game", wait=False)
        table.until(lambda frozen=frozen: not frozen.is_open)
        other.send(ALL, b"meanwhile")
        table.run(0.1)
        thawed = sessions[side] = table.add(anetpy.thaw(tmp_path / "game"))
        table.until(lambda thawed=thawed: table.heard(thawed))
        thawed.send(ALL, b"after")
        table.until(lambda other=other: b"after" in table.heard(other))
        assert (table.heard(other), table.heard(thawed)) == ([b"before", b"after"], [b"meanwhile"])


def test_a_guest_leaves_with_its_last_words(table, addresses):
    host, guest = table.seat(*addresses)
    guest.send(HOST, b"good game")
    guest.close("dinner", wait=False)
    table.until(lambda: table.of(host, PlayerLeft) and not guest.is_open)
    [left] = table.of(host, PlayerLeft)
    assert (table.heard(host), left.reason, left.detail) == ([b"good game"], Reason.LEFT, "dinner")


def test_a_guest_outlives_a_host_that_closes(table, addresses):
    host, guest = table.seat(*addresses)
    host.close(wait=False)
    table.until(lambda: table.of(guest, PlayerLeft) and not host.is_open)
    assert guest.is_host
    assert isinstance(guest.address, str)


@pytest.fixture(params=["native", "as on Windows"])
def system(request, monkeypatch):
    """Leaves only `select`, `sendto` and `recvfrom`, and serial ports that have no descriptor."""
    if request.param != "native":
        monkeypatch.setattr(platform, "_Selector", selectors.SelectSelector)
        monkeypatch.setattr(selectors, "DefaultSelector", selectors.SelectSelector)
        monkeypatch.delattr(select, "poll", raising=False)
        monkeypatch.setattr(sockets, "OFFLOAD", False)
        monkeypatch.setattr(sockets, "ANCILLARY", False)
        monkeypatch.setattr(serial_port, "sys", SimpleNamespace(platform="win32"))


def test_a_call_outlasts_a_freeze_on_any_system(system, table, hardware, tmp_path):
    modems = hardware(ModemPair(115_200))
    host, guest = table.seat(*modems.addresses)
    guest.freeze(tmp_path / "game")
    table.run(0.2)
    table.add(anetpy.thaw(tmp_path / "game")).send(HOST, b"back")
    table.until(lambda: table.heard(host))
    assert sum(line.startswith("ATD") for line in modems.commands(1)) == 1


def test_guests_on_four_drivers_play_together(system, table, hardware):
    cable, modems = hardware(Cable(9600)), hardware(ModemPair())
    on_lan = ["udp://127.0.0.1:0", "tcp://127.0.0.1:0"]
    host = table.host([*on_lan, cable.addresses[0], modems.addresses[0]])
    guests = [
        table.join(at) for at in (*host.addresses[:2], cable.addresses[1], modems.addresses[1])
    ]
    table.until(lambda: all(len(guest.players) == 5 for guest in guests))
    sent = [bytes([number]) * 300 for number in range(4)]
    for guest, data in zip(guests, sent, strict=True):
        guest.send(ALL, data)
    table.until(lambda: all(len(table.heard(guest)) == 3 for guest in guests))
    for guest, own in zip(guests, sent, strict=True):
        assert sorted([own, *table.heard(guest)]) == sent


def test_the_guest_may_start_first(table, hardware):
    here, there = hardware(Cable()).addresses
    guest = table.join(there)
    table.run(0.5)
    table.host(here)
    table.until(lambda: len(guest.players) == 2)


def test_a_transfer_survives_noise_a_pulled_cable_and_an_unplugged_adapter(table, hardware):
    cable = hardware(Cable(noise=0.001))
    host, guest = table.seat(*cable.addresses)
    data = os.urandom(10_000)
    guest.send(HOST, data)
    table.run(0.2)
    cable.pulled = True
    table.run(0.5)
    cable.pulled = False
    cable.unplug_adapter(1)
    table.until(lambda: guest.status is Status.DOWN)
    cable.plug_in_adapter(1)
    table.until(lambda: table.heard(host))
    assert table.heard(host) == [data]


def test_silence_at_join_suggests_the_cable_and_the_baud_rate(table, hardware):
    guest = table.join(
        hardware(Cable()).addresses[1], config=anetpy.Config(timeout=1, join_timeout=1)
    )
    lost = table.loss(guest)
    assert lost.reason is Reason.NO_ANSWER
    assert "cable" in lost.detail
    assert "baud rate" in lost.detail


def test_a_busy_number_refuses_the_join(table, hardware):
    guest = table.join(f"modem://{hardware(ModemPair()).ports[1]}?dial=555-0101")
    with pytest.raises(anetpy.JoinRefused) as refusal:
        guest.wait_joined(PATIENCE)
    assert refusal.value.reason is Reason.BUSY


def test_a_dropped_call_ends_the_guests_session_and_the_host_takes_the_next(table, hardware):
    modems = hardware(ModemPair())
    _, guest = table.seat(*modems.addresses)
    modems.drop_carrier()
    assert table.loss(guest).reason is Reason.NO_CARRIER
    again = table.join(modems.addresses[1])
    table.until(lambda: again.me)


def test_all_six_drivers_are_listed():
    listed = {driver.scheme: driver for driver in anetpy.list_drivers()}
    assert set(listed) >= {"udp", "loopback", "tcp", "serial", "modem", "native"}
    assert listed["serial"].capabilities.bytes_per_second == 11_520
    assert "tcp://127.0.0.1" in [port.address for port in anetpy.list_ports("tcp")]
