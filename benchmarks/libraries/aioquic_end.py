"""aioquic's I/O-free core on a plain socket, which spares it asyncio's costs.

It gets CUBIC, AES-128-GCM, full Ethernet datagrams from the start and flow-control windows that
never bind. A channel is a stream of length-prefixed messages; unreliable ones are DATAGRAM frames.
"""

import math
import ssl
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from aioquic.buffer import Buffer
from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import pull_quic_header
from aioquic.tls import CipherSuite
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from benchmarks.libraries.end import (
    ETHERNET_DATAGRAM,
    LOOPBACK,
    Address,
    End,
    Library,
    loopback_socket,
    waiting_datagrams,
)

PREFIX = 4
CLIENT = QuicConfiguration(
    cipher_suites=[CipherSuite.AES_128_GCM_SHA256],
    congestion_control_algorithm="cubic",
    max_data=32 * 1024 * 1024,
    max_stream_data=32 * 1024 * 1024,
    max_datagram_size=ETHERNET_DATAGRAM,
    max_datagram_frame_size=65535,
    verify_mode=ssl.CERT_NONE,
)


class Connection:
    def __init__(self, quic: QuicConnection) -> None:
        self.quic = quic
        self.streams: defaultdict[int, bytearray] = defaultdict(bytearray)
        self.is_ready = False
        self.due = math.inf

    def read_into(self, messages: list[bytes]) -> None:
        while event := self.quic.next_event():
            if isinstance(event, events.StreamDataReceived):
                self.streams[event.stream_id] += event.data
                take_messages(self.streams[event.stream_id], messages)
            elif isinstance(event, events.DatagramFrameReceived):
                messages.append(event.data)
            elif isinstance(event, events.HandshakeCompleted):
                self.is_ready = True


def take_messages(stream: bytearray, messages: list[bytes]) -> None:
    start, size = 0, len(stream)
    while (end := start + PREFIX + int.from_bytes(stream[start : start + PREFIX])) <= size:
        messages.append(bytes(stream[start + PREFIX : end]))
        start = end
    del stream[:start]


class AioquicEnd(End):
    def __init__(self, configuration: QuicConfiguration, guests: int = 0) -> None:
        self._configuration = configuration
        self._guests = guests
        self._socket = loopback_socket()
        self._connections: dict[Address, Connection] = {}
        self.port = self._socket.getsockname()[1]

    def connect(self, port: int) -> None:
        connection = Connection(QuicConnection(configuration=self._configuration))
        connection.quic.connect((LOOPBACK, port), time.monotonic())
        self._connections[LOOPBACK, port] = connection
        self._transmit(connection)

    def _accept(self, datagram: bytes, remote: Address) -> Connection | None:
        if len(self._connections) >= self._guests:
            return None
        header = pull_quic_header(Buffer(data=datagram), self._configuration.connection_id_length)
        quic = QuicConnection(
            configuration=self._configuration,
            original_destination_connection_id=header.destination_cid,
        )
        return self._connections.setdefault(remote, Connection(quic))

    def _transmit(self, connection: Connection) -> None:
        for datagram, remote in connection.quic.datagrams_to_send(time.monotonic()):
            self._socket.sendto(datagram, remote)
        connection.due = connection.quic.get_timer() or math.inf

    def connections(self) -> int:
        return sum(connection.is_ready for connection in self._connections.values())

    def send(self, messages: Sequence[bytes], channel: int = 0) -> None:
        (connection,) = self._connections.values()
        one_way_stream = 4 * channel + (2 if self._configuration.is_client else 3)
        for message in messages:
            framed = len(message).to_bytes(PREFIX) + message
            connection.quic.send_stream_data(one_way_stream, framed)
        self._transmit(connection)

    def broadcast(self, message: bytes) -> None:
        for connection in self._connections.values():
            connection.quic.send_datagram_frame(message)
            self._transmit(connection)

    def poll(self) -> list[bytes]:
        now = time.monotonic()
        busy = set()
        for datagram, remote in waiting_datagrams(self._socket):
            if connection := self._connections.get(remote) or self._accept(datagram, remote):
                connection.quic.receive_datagram(datagram, remote, now)
                busy.add(connection)
        messages: list[bytes] = []
        for connection in self._connections.values():
            if connection.due <= now:
                connection.quic.handle_timer(now)
            elif connection not in busy:
                continue
            connection.read_into(messages)
            self._transmit(connection)
        return messages

    def unfinished_bytes(self) -> int:
        connections = self._connections.values()
        return sum(len(stream) for each in connections for stream in each.streams.values())

    def close(self) -> None:
        self._socket.close()


def host(guests: int) -> End:
    key = Ed25519PrivateKey.generate()
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now = datetime.now(UTC)
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(days=1)
    ).sign(key, None)
    server = replace(CLIENT, is_client=False, certificate=certificate, private_key=key)
    return AioquicEnd(server, guests)


def join(port: int) -> End:
    end = AioquicEnd(CLIENT)
    end.connect(port)
    return end


TUNINGS = [Library(host, join)]
