"""Tools for the tests of the serial, modem, TCP and native drivers."""

import select
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import pytest
import serial
from serial.rfc2217 import PortManager

from anetpy.driver import Status
from anetpy_drivers.native import C_FOLDER

PATIENCE = 30
HAS_PTYS = sys.platform == "linux"
needs_ptys = pytest.mark.skipif(not HAS_PTYS, reason="needs Linux's pseudo-terminals")

if HAS_PTYS:
    from anetpy_drivers.virtual import Cable, ModemPair
else:

    def _skip(*arguments, **options):
        pytest.skip(needs_ptys.kwargs["reason"])

    Cable = ModemPair = _skip


class Probe:
    """A driver, with all that it has received and every status that it has had."""

    def __init__(self, open_driver, address):
        self.driver = open_driver(address, lambda: None)
        self.heard, self.senders = [], []
        self.statuses = [self.driver.status]

    def poll(self):
        for remote, datagrams in self.driver.receive(time.perf_counter()):
            self.heard += datagrams
            self.senders.append(remote)
        if self.driver.status is not self.statuses[-1]:
            self.statuses.append(self.driver.status)

    def send(self, *datagrams):
        remote = self.senders[-1] if self.senders else self.driver.target
        self.driver.send(remote, datagrams, time.perf_counter())


class Bench(ExitStack):
    """Opens drivers and hardware, polls the drivers, and closes everything."""

    def __init__(self):
        super().__init__()
        self.probes = []

    def open(self, open_driver, address):
        probe = Probe(open_driver, address)
        self.probes.append(probe)
        self.callback(probe.driver.close)
        return probe

    def connect(self, driver, host_address, guest_address=None):
        host = self.open(driver.listen, host_address)
        guest = self.open(driver.dial, guest_address or host.driver.addresses()[0])
        self.until(lambda: host.driver.status is guest.driver.status is Status.READY)
        self.get_through(guest, host)
        self.get_through(host, guest)
        return host, guest

    def get_through(self, sender, receiver):
        """Send until something arrives, and then leave the line empty."""
        receiver.heard.clear()
        self.until(lambda: sender.send(b"?") or receiver.heard, pause=0.03)
        sender.send(b"!")
        self.until(lambda: b"!" in receiver.heard)
        receiver.heard.clear()

    def until(self, done, pause=0.005):
        give_up = time.monotonic() + PATIENCE
        while not done():
            assert time.monotonic() < give_up, [probe.statuses for probe in self.probes]
            time.sleep(pause)
            for probe in self.probes:
                probe.poll()

    def until_status(self, probe, status):
        self.until(lambda: probe.driver.status is status)
        return probe.driver.error

    def run(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)


def compile_driver(folder, *edits):
    """Build the shipped sample, with each (old, new) edit made to its source."""
    if sys.platform == "win32" or not shutil.which("cc"):
        pytest.skip("needs a C compiler and POSIX sockets")
    source = (C_FOLDER / "sample_driver.c").read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    library = folder / "sample.so"
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", f"-I{C_FOLDER}"]
    command = ["cc", *flags, "-o", library, "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return library


@contextmanager
def port_server(protocol, device):
    """Serve a device as `socket://` or `rfc2217://`, to one client after another."""
    stop = threading.Event()
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        serial.Serial(device, timeout=0) as port,
    ):
        thread = threading.Thread(target=_serve, args=(protocol, listener, port, stop))
        thread.start()
        try:
            yield f"{protocol}://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            stop.set()
            thread.join()


def _serve(protocol, listener, port, stop):
    while not stop.is_set():
        if select.select([listener], [], [], 0.05)[0]:
            with listener.accept()[0] as client, suppress(OSError):
                _relay(client, port, stop, _telnet(client) if protocol == "rfc2217" else None)


def _telnet(client):
    settings = serial.serial_for_url("loop://")  # A pty has no modem lines to set.
    return PortManager(settings, SimpleNamespace(write=client.sendall))


def _relay(client, port, stop, telnet):
    while not stop.is_set():
        readable = select.select([client, port], [], [], 0.05)[0]
        if port in readable:
            data = port.read(4096)
            client.sendall(b"".join(telnet.escape(data)) if telnet else data)
        if client in readable:
            if not (data := client.recv(4096)):
                return
            port.write(b"".join(telnet.filter(data)) if telnet else data)
