"""Every driver that ships passes the public conformance suite."""

import uuid

import pytest

from anetpy.testing.conformance import DriverConformance, connected
from anetpy_drivers.loopback import LoopbackDriver
from anetpy_drivers.modem import ModemDriver
from anetpy_drivers.native import NativeDriver
from anetpy_drivers.serial import SerialDriver
from anetpy_drivers.tcp import TcpDriver
from anetpy_drivers.udp import UdpDriver
from wire_bench import Cable, ModemPair, compile_driver


class TestUdp(DriverConformance):
    driver = UdpDriver

    @pytest.fixture
    def host_address(self):
        return "udp://127.0.0.1:0"


class TestLoopback(DriverConformance):
    driver = LoopbackDriver

    @pytest.fixture
    def host_address(self):
        return f"loopback://{uuid.uuid4()}"


class TestTcp(DriverConformance):
    driver = TcpDriver

    @pytest.fixture
    def host_address(self):
        return "tcp://127.0.0.1:0"


class TestNative(DriverConformance):
    driver = NativeDriver

    @pytest.fixture(scope="class")
    @classmethod
    def host_address(cls, tmp_path_factory):
        return f"native://{compile_driver(tmp_path_factory.mktemp('native'))}?127.0.0.1:0"


class OnVirtualHardware(DriverConformance):
    @pytest.fixture
    def addresses(self):
        with self.hardware(115_200) as hardware:
            yield hardware.addresses

    @pytest.fixture
    def host_address(self, addresses):
        return addresses[0]

    @pytest.fixture
    def guest_address(self, addresses):
        return addresses[1]


class TestSerial(OnVirtualHardware):
    driver = SerialDriver
    hardware = Cable


class TestModem(OnVirtualHardware):
    driver = ModemDriver
    hardware = ModemPair


class Truncating(UdpDriver):
    """Cuts long datagrams short."""

    def send(self, remote, datagrams, now):
        super().send(remote, [datagram[:1000] for datagram in datagrams], now)


class Asleep(UdpDriver):
    """Never asks to be called."""

    def handles(self):
        return ()


@pytest.mark.parametrize(
    ("faulty", "complaint"),
    [(Truncating, "arrive whole"), (Asleep, "be woken")],
)
def test_the_suite_catches_a_faulty_driver(faulty, complaint):
    with (
        pytest.raises(AssertionError, match=complaint),
        connected(faulty, "udp://127.0.0.1:0", patience=0.5) as ends,
    ):
        DriverConformance().test_any_datagram_arrives_whole_from_the_same_remote(ends)
