"""The serial driver, on pseudo-terminals."""

import errno
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
import serial

from anetpy.driver import Port, Status
from anetpy.errors import DriverError
from anetpy_drivers.framing import Framing
from anetpy_drivers.serial import SerialDriver
from wire_bench import HAS_PTYS, Bench, Cable, needs_ptys, port_server


@pytest.fixture
def bench():
    with Bench() as bench:
        yield bench


@pytest.fixture
def cable(bench):
    return bench.enter_context(Cable())


@pytest.fixture
def pty(bench):
    """A port whose other end is the test's own."""
    if not HAS_PTYS:
        pytest.skip("needs Linux's pseudo-terminals")
    master, slave = os.openpty()
    far_end = bench.enter_context(open(master, "r+b", buffering=0))  # noqa: SIM115
    bench.callback(os.close, slave)
    os.set_blocking(master, False)
    return SimpleNamespace(far_end=far_end, slave=slave, name=os.ttyname(slave))


def refusal(address):
    with pytest.raises(DriverError) as caught:
        SerialDriver.listen(address, lambda: None)
    return str(caught.value)


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        ("serial://", "name a serial port"),
        ("serial://a%00b", "name a serial port"),
        ("serial://COM3?baud=300", "from 9600 to 921600"),
        ("serial://COM3?baud=fast", "from 9600 to 921600"),
        ("serial://COM3?baud=9600&baud=19200", "twice"),
        ("serial://COM3?speed=9600", "unknown option 'speed'"),
        ("serial://loop://", "not a device"),
        ("serial://SPY://COM3", "not a device"),
        ("serial://spy%3A//COM3", "not a device"),
        ("serial://socket://127.0.0.1", "not a device"),
        ("serial://socket://127.0.0.1:1%3Flogging=debug", "not a device"),
    ],
)
def test_a_bad_address_is_explained(address, complaint):
    assert complaint in refusal(address)


def test_a_missing_port_is_explained(tmp_path):
    assert "plug in the adapter" in refusal(f"serial://{tmp_path}/ttyUSB9")


@needs_ptys
def test_a_file_is_not_taken_for_a_port(tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "not a serial port" in refusal(f"serial://{tmp_path}/notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_busy_port_is_explained(bench, cable):
    bench.open(SerialDriver.listen, cable.addresses[0])
    assert "close the other program" in refusal(cable.addresses[0])


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ((errno.EACCES, "could not open port"), "dialout"),
        (
            ("could not open port 'COM3': PermissionError(13, 'Access is denied.', None, 5)",),
            "busy",
        ),
        (("could not open port 'COM3': FileNotFoundError(2, 'Not found.', None, 2)",), "plug in"),
    ],
    ids=["no permission", "busy on Windows", "missing on Windows"],
)
def test_errors_that_a_pty_cannot_give_are_explained(monkeypatch, error, advice):
    def fail(port):
        raise serial.SerialException(*error)

    monkeypatch.setattr(serial.Serial, "open", fail)
    assert advice in refusal("serial://COM3")


def test_ports_are_listed_as_addresses(monkeypatch):
    from serial.tools import list_ports, list_ports_common

    found = list_ports_common.ListPortInfo("/dev/ttyUSB0")
    found.description = "FT232R"
    monkeypatch.setattr(list_ports, "comports", lambda: [found])
    assert SerialDriver.ports() == [Port("serial:///dev/ttyUSB0", "FT232R")]


def test_a_port_can_be_reopened_at_once(bench, cable):
    host, guest = bench.connect(SerialDriver, *cable.addresses)
    guest.send(b"goodbye")
    guest.driver.close()
    again = bench.open(SerialDriver.dial, cable.addresses[1])
    bench.until(lambda: host.heard == [b"goodbye"])
    bench.get_through(again, host)


def test_it_is_busy_for_as_long_as_the_baud_rate_says(bench, pty):
    driver = bench.open(SerialDriver.listen, f"serial://{pty.name}?baud=9600").driver
    assert (driver.capabilities.bytes_per_second, driver.capabilities.datagram_size) == (960, 200)
    driver.send(driver.target, [b"x" * 188] * 5, 100.0)
    assert 100.9 < driver.busy_until(driver.target) < 101.0


def test_a_port_that_sends_too_slowly_is_given_no_more(bench, pty, monkeypatch):
    monkeypatch.setattr(serial.Serial, "out_waiting", 100)
    end = bench.open(SerialDriver.listen, f"serial://{pty.name}?baud=9600")
    end.send(b"x" * 100)
    bench.run(0.3)
    end.driver.receive(1e9)
    assert not pty.far_end.read()
    assert end.driver.busy_until(end.driver.target) > 1e9


def test_an_end_that_never_reads_neither_blocks_nor_spins_nor_breaks_frames(bench, pty):
    end = bench.open(SerialDriver.listen, f"serial://{pty.name}?baud=921600")
    sent = [number.to_bytes(2) * 100 for number in range(1000)]
    end.send(*sent)
    cpu_before = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - cpu_before < 0.2
    end.driver.receive(1e9)
    assert end.driver.busy_until(end.driver.target) > 1e9

    reader, arrived = Framing(), []

    def read_all():
        while data := pty.far_end.read(4096):
            arrived.extend(reader.decode(data))
        return len(arrived) == len(sent)

    bench.until(read_all)
    assert arrived == sent


def test_a_stuck_port_is_released_on_close(bench, pty):
    import termios

    termios.tcflow(pty.slave, termios.TCOOFF)
    end = bench.open(SerialDriver.listen, f"serial://{pty.name}")
    end.send(b"stuck")
    end.driver.close()
    bench.until_status(bench.open(SerialDriver.listen, f"serial://{pty.name}"), Status.READY)
    termios.tcflow(pty.slave, termios.TCOON)


def test_noise_loses_datagrams_and_never_changes_them(bench):
    cable = bench.enter_context(Cable(921_600, noise=0.002))
    host, guest = bench.connect(SerialDriver, *cable.addresses)
    sent = [bytes([number]) * 200 for number in range(100)]
    guest.send(*sent)
    bench.until(lambda: guest.send(b"end") or b"end" in host.heard)
    arrived = [datagram for datagram in host.heard if datagram != b"end"]
    assert 40 < len(arrived) < 90
    assert set(arrived) < set(sent)


def is_open_here(device):
    folder = "/proc/self/fd"
    names = [os.path.realpath(f"{folder}/{fd}") for fd in os.listdir(folder)]
    return f"{device} (deleted)" in names


def test_an_adapter_vanishes_mid_frame_and_returns_with_noise(bench, cable):
    host = bench.open(SerialDriver.listen, cable.addresses[0])
    far_end = bench.enter_context(serial.Serial(cable.ports[1]))
    device, frame = os.path.realpath(cable.ports[0]), Framing().encode(b"hello")
    bench.until(lambda: far_end.write(frame + frame[:4] + b"\0") and host.heard)
    far_end.write(frame[:4])
    bench.run(0.1)

    cable.unplug_adapter(0)
    assert "plug it back in" in str(bench.until_status(host, Status.DOWN))
    assert not is_open_here(device)
    host.send(b"lost quietly")
    bench.run(0.6)

    cable.plug_in_adapter(0)
    assert bench.until_status(host, Status.READY) is None
    noise_and_frame = bytes(range(256)) + b"\0" + Framing().encode(b"back")
    bench.until(lambda: far_end.write(noise_and_frame) and b"back" in host.heard, pause=0.05)
    assert set(host.heard) == {b"hello", b"back"}
    assert host.statuses == [Status.READY, Status.DOWN, Status.READY]


def test_a_closed_ptys_name_is_not_reopened(bench, pty):
    end = bench.open(SerialDriver.listen, f"serial://{pty.name}")
    pty.far_end.close()
    assert "unplugged or closed" in str(bench.until_status(end, Status.FAILED))


@pytest.mark.filterwarnings("ignore::DeprecationWarning:serial.rfc2217")
@pytest.mark.parametrize("protocol", ["socket", "rfc2217"])
def test_a_port_server_carries_datagrams(bench, cable, protocol):
    url = bench.enter_context(port_server(protocol, cable.ports[1]))
    host, guest = bench.connect(SerialDriver, cable.addresses[0], f"serial://{url}?baud=115200")
    sent = [bytes(range(128)), bytes(range(128, 256)), b"\xff" * 250]
    guest.send(*sent)
    host.send(*sent)
    bench.until(lambda: host.heard == guest.heard == sent)
    assert guest.statuses == [Status.OPENING, Status.READY]


def test_a_port_server_that_stops_is_explained(bench, cable):
    with port_server("socket", cable.ports[1]) as url:
        end = bench.open(SerialDriver.dial, f"serial://{url}")
        bench.until_status(end, Status.READY)
    assert "check the port server" in str(bench.until_status(end, Status.DOWN))


@needs_ptys
@pytest.mark.parametrize("hardware", ["cable", "modems"])
def test_virtual_hardware_runs_from_a_terminal_and_cleans_up(hardware):
    command = [sys.executable, "-m", "anetpy_drivers.virtual", hardware, "--baud", "9600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        port = process.stdout.readline().partition("://")[2].partition("?")[0]
        existed = os.path.exists(port)
        process.send_signal(signal.SIGTERM)
    assert (existed, process.returncode, os.path.lexists(port)) == (True, 0, False)
