"""The modem driver, on the virtual modem pair."""

import subprocess
import sys
from urllib.parse import quote

import pytest
import serial

from anetpy.driver import Status
from anetpy.errors import DriverError, Reason
from anetpy_drivers.hayes import connect_speed
from anetpy_drivers.modem import ModemDriver
from wire_bench import Bench, Cable, ModemPair, port_server


@pytest.fixture
def bench():
    with Bench() as bench:
        yield bench


@pytest.fixture
def pair(bench):
    return bench.enter_context(ModemPair())


def dial(bench, pair, options):
    return bench.open(ModemDriver.dial, f"modem://{pair.ports[1]}?{options}")


def test_a_call_is_dialled_answered_and_hung_up(bench, pair):
    host = bench.open(ModemDriver.listen, pair.addresses[0])
    bench.until_status(host, Status.WAITING)
    guest = bench.open(ModemDriver.dial, pair.addresses[1])
    bench.until(lambda: host.driver.status is guest.driver.status is Status.READY)
    assert guest.statuses == [Status.OPENING, Status.DIALLING, Status.READY]
    assert guest.driver.capabilities.bytes_per_second == 3360  # The call's speed, not the port's.

    guest.send(b"goodbye")
    guest.driver.close()
    bench.until_status(host, Status.WAITING)
    assert host.heard == [b"goodbye"]
    assert host.statuses[-3:] == [Status.READY, Status.DOWN, Status.WAITING]
    assert pair.commands(1)[-1] == "ATH0"

    next_guest = bench.open(ModemDriver.dial, pair.addresses[1])
    bench.until(lambda: host.driver.status is next_guest.driver.status is Status.READY)
    bench.get_through(next_guest, host)


@pytest.mark.parametrize(
    ("options", "command"),
    [
        ("dial=(555) 010-9.9", "ATDT55501099"),
        ("dial=9w555,,*1#&mode=pulse", "ATDP9W555,,*1#"),
        ("dial=+15550199", "ATDT+15550199"),
        ("init=AT&F&K0M0&dial=1", "AT&F&K0M0"),
        (f"dial=1&init={quote('at&f s7=30')}", "AT&FS7=30"),
        ("dial=1&init=X3", "ATX3"),
    ],
)
def test_numbers_and_init_strings_are_taken_as_people_type_them(bench, pair, options, command):
    dial(bench, pair, options)
    bench.until(lambda: pair.off_hook)
    assert command in [line.replace(" ", "") for line in pair.commands(1)]


@pytest.mark.parametrize(
    "options",
    [
        *(f"dial={number}" for number in ["", "1;H0", "1%0DATZ", "1\rATZ", "+++1", "1&W", "S=1"]),
        *("dial=1%0A", "dial=\N{ARABIC-INDIC DIGIT ONE}", "dial=" + "1" * 41, "dial=1&mode=loud"),
        "init=ATZ%0DATDT1",
    ],
)
def test_no_command_can_be_smuggled_in(bench, pair, options):
    with pytest.raises(DriverError, match=r"phone number|one line|tone or pulse"):
        dial(bench, pair, options)
    assert pair.commands(1) == []


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("dial=5550101", Reason.BUSY),
        ("dial=5550102", Reason.NO_ANSWER),
        ("dial=5550103", Reason.NO_DIAL_TONE),
        ("dial=5550104", Reason.NO_CARRIER),
        ("dial=1&init=ATS7=0", Reason.NO_ANSWER),
        ("dial=1&init=AT%C0", Reason.BAD_INIT_STRING),
        ("init=ATJUNK", Reason.BAD_INIT_STRING),
    ],
)
def test_each_failure_has_its_own_reason(bench, pair, options, reason):
    assert bench.until_status(dial(bench, pair, options), Status.FAILED).reason is reason


@pytest.mark.parametrize(
    ("result", "speed"),
    [
        ("CONNECT", None),
        ("CONNECT 2400", 2400),
        ("CONNECT 33,600", 33_600),
        ("CONNECT 14400/ARQ/V32/LAPM/V42BIS", 14_400),
        ("CONNECT 115200/V34/LAPM/V42B/TX=26400/RX=28800", 26_400),
    ],
)
def test_the_calls_speed_is_read_however_the_modem_words_it(result, speed):
    assert connect_speed(result) == speed


def test_a_port_without_a_modem_is_explained(bench):
    error = bench.until_status(dial(bench, bench.enter_context(Cable()), "dial=1"), Status.FAILED)
    assert error.reason is Reason.NO_MODEM
    assert "check its power" in str(error)


def test_closing_cancels_dialling(bench, pair):
    guest = dial(bench, pair, "dial=1")
    bench.until(lambda: pair.off_hook)
    guest.driver.close()
    bench.until(lambda: not pair.off_hook)


def test_a_modem_left_silent_and_numeric_is_found(bench, pair):
    with serial.Serial(pair.ports[1]) as port:
        port.write(b"ATQ1V0\r")
        bench.until(lambda: pair.commands(1))
    bench.connect(ModemDriver, *pair.addresses)


def test_any_payload_crosses_a_touchy_modem_and_only_a_real_hang_up_counts(bench, pair):
    no_guard_time_and_xon_xoff = "&init=ATS12=0&K4"
    addresses = [address + no_guard_time_and_xon_xoff for address in pair.addresses]
    host, guest = bench.connect(ModemDriver, *addresses)
    sent = [b"+++", b"+++ATH0\r", b"\r\nNO CARRIER\r\n", b"\r\nRING\r\n", b"\x11", b"\x13"]
    sent += [bytes(range(128)), bytes(range(128, 256))]
    guest.send(*sent)
    host.send(*sent)
    bench.until(lambda: host.heard == guest.heard == sent)
    assert Status.DOWN not in host.statuses

    pair.drop_carrier()
    assert bench.until_status(guest, Status.FAILED).reason is Reason.NO_CARRIER
    bench.until_status(host, Status.WAITING)
    assert host.statuses.count(Status.DOWN) == 1


def test_the_virtual_modem_is_as_touchy_as_that(bench, pair):
    bench.open(ModemDriver.listen, pair.addresses[0])
    with serial.Serial(pair.ports[1], timeout=30) as port:
        port.write(b"ATS12=0DT1\r")
        assert port.read_until(b"CONNECT").endswith(b"CONNECT")
        port.write(b"data+++data")
        assert port.read_until(b"OK").endswith(b"OK")


def test_a_frozen_call_stays_up(bench, pair):
    host, guest = bench.connect(ModemDriver, *pair.addresses)
    commands = pair.commands(1)
    state = guest.driver.detach()
    bench.run(0.3)
    assert pair.off_hook
    bench.get_through(bench.open(ModemDriver.resume, state), host)
    assert pair.commands(1) == commands


def test_thawing_never_dials_a_second_time(bench, pair):
    guest = dial(bench, pair, "dial=5550101")
    bench.until_status(guest, Status.FAILED)
    commands = pair.commands(1)
    bench.until_status(bench.open(ModemDriver.resume, guest.driver.detach()), Status.FAILED)
    assert pair.commands(1) == commands


def test_a_call_that_was_frozen_and_forgotten_is_ended_by_the_next(bench, pair):
    host, guest = bench.connect(ModemDriver, *pair.addresses)
    guest.driver.detach()
    next_guest = bench.open(ModemDriver.dial, pair.addresses[1])
    bench.until(lambda: host.driver.status is next_guest.driver.status is Status.READY)
    bench.get_through(next_guest, host)


def test_a_modem_on_a_port_server_is_told_to_ignore_dtr(bench, pair):
    url = bench.enter_context(port_server("socket", pair.ports[1]))
    bench.connect(ModemDriver, pair.addresses[0], f"modem://{url}?dial=1")
    assert "AT&D0" in pair.commands(1)


CALLER = """
import os, sys, time
from anetpy.driver import Status
from anetpy_drivers.modem import ModemDriver

driver = ModemDriver.dial(sys.argv[1], lambda: None)
for _ in range(3000):
    driver.receive(0)
    if driver.status is Status.READY:
        {ending}
    time.sleep(0.01)
sys.exit("no call")
"""


@pytest.mark.parametrize("ending", ["sys.exit(0)", "os._exit(0)"], ids=["exits", "dies"])
def test_a_game_that_never_closes_still_hangs_up(bench, pair, ending):
    bench.open(ModemDriver.listen, pair.addresses[0])
    command = [sys.executable, "-c", CALLER.format(ending=ending), pair.addresses[1]]
    subprocess.run(command, check=True)
    bench.until(lambda: not pair.off_hook)
