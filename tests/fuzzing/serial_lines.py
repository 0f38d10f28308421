"""What a serial port brings: frames, noise, and a modem's replies. No port is opened.

A step is `[kind, bytes]`. The script is read by a cable, a modem that dials and one that answers.
"""

from contextlib import suppress
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from anetpy.driver import MAX_DATAGRAM, Status
from anetpy.errors import DriverError
from anetpy.sim import Network
from anetpy_drivers import hayes, serial_line
from anetpy_drivers.framing import DELIMITER
from anetpy_drivers.modem import ModemDriver, ModemLine
from anetpy_drivers.serial import OTHER_END, SerialDriver
from anetpy_drivers.serial_address import SerialAddress
from fuzzing.inputs import script, steps_of
from simulated import party

RAW, FRAMED, HALF_FRAMED, REPLY, SILENCE = range(5)
_TICK = 0.5
_NO_WRITER = SimpleNamespace(finish=lambda drain: None)


class _Port:
    """Plays a script to a line, and stops the line at its end. Each read takes virtual time."""

    is_posix_device = True

    def __init__(self, line, steps):
        self.now = 0.0
        self._reads = [read for step in steps for read in _reads(line.framing, *step)][::-1]
        self._spare_reads = count()

    def read(self):
        self.now += _TICK
        assert self._reads or next(self._spare_reads) < 100, "the line does not stop"
        return self._reads.pop() if self._reads else b""

    def is_set(self):
        return not self._reads

    def write(self, data):
        return len(data)

    def buffered_seconds(self):
        return 0.0

    def wait(self, seconds):
        self.now += seconds

    def drop_dtr_on_close(self, drop):
        pass


def _reads(framing, kind, data):
    kind %= 5
    if kind in (FRAMED, HALF_FRAMED):
        frame = framing.encode(data)
        return [frame] if kind == FRAMED else [frame[: len(frame) // 2], frame[len(frame) // 2 :]]
    if kind == SILENCE:
        return [b""] * min(len(data), 200)
    return [b"\r\n" + data + b"\r\n" if kind == REPLY else data]


def _work(driver_class, line, steps):
    line._stopping = port = _Port(line, steps)
    line.start = lambda: Status.OPENING
    driver = driver_class(line, lambda: None)
    line._wake = lambda: _poll(driver, port.now)
    clock = SimpleNamespace(monotonic=lambda: port.now)
    with patch.object(hayes, "time", clock), suppress(DriverError):
        line._use(port)
    assert len(line.framing._partial) < 2 * MAX_DATAGRAM
    after = line.framing.decode(DELIMITER + line.framing.encode(b"}+\r\0"))
    assert after[-1:] == [b"}+\r\0"], "the reader is out of step"


def _poll(driver, now):
    for _, datagrams in driver.receive(now):
        assert all(0 < len(datagram) <= MAX_DATAGRAM for datagram in datagrams)
    driver.send(OTHER_END, [b"answer"], now)
    driver.busy_until(OTHER_END)


def run(data):
    steps = steps_of(data, tuple[int, bytes])
    with patch.object(serial_line, "Writer", lambda *_: _NO_WRITER):
        cable = SerialAddress("", "none", 57_600, {})
        _work(SerialDriver, serial_line.Line(cable, None), steps)
        for options in {"dial": "5550100", "init": "AT&F"}, {}:
            phone = SerialAddress("", "none", 38_400, options)
            _work(ModemDriver, ModemLine(phone, None, None, False), steps)


def seeds():
    net, datagrams = Network(1, delay=0.01), []
    net.tap = lambda _source, _destination, datagram: datagrams.append(datagram)
    party(net)
    frames = [(FRAMED + index % 2, datagram) for index, datagram in enumerate(datagrams[:8])]
    ready = [(RAW, b"ATE0Q0V1\r"), *[(REPLY, b"OK")] * 6]
    call = [*frames, (RAW, b"\x11noise}"), (SILENCE, b"."), *frames[:2], (REPLY, b"NO CARRIER")]
    connects = [b"CONNECT", b"CONNECT 115200/V34/LAPM/TX=28,800", b"CONNECT 2400"]
    failures = [b"BUSY", b"NO DIALTONE", b"NO ANSWER", b"ERROR", b"DELAYED 00:05:00"]
    return [
        script(*frames, (RAW, b"x" * 2000), (FRAMED, bytes(MAX_DATAGRAM))),
        script((SILENCE, b"...."), *ready, (SILENCE, bytes(200)), (REPLY, b"CONNECT"), *call),
        *(script(*ready, (REPLY, b"RING"), (REPLY, line), *call, *ready) for line in connects),
        *(script(*ready, (REPLY, b"RING"), (REPLY, line), (RAW, b"")) for line in failures),
    ]
