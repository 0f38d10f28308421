"""ENet through pyenet, with no bandwidth limit, large socket buffers and its throttle held open."""

import socket
from collections.abc import Sequence

import enet

from benchmarks.libraries.end import LOOPBACK, End, Library, enlarge_buffers

CHANNELS = 2
RECEIVE = enet.EVENT_TYPE_RECEIVE
RELIABLE = enet.PACKET_FLAG_RELIABLE


class EnetEnd(End):
    def __init__(self, peers: int) -> None:
        self._host = enet.Host(enet.Address(LOOPBACK.encode(), 0), peers, CHANNELS, 0, 0)
        self._peers: list[enet.Peer] = []
        with socket.fromfd(self._host.socket.fileno(), socket.AF_INET, socket.SOCK_DGRAM) as udp:
            enlarge_buffers(udp)
            self.port = udp.getsockname()[1]

    def connect(self, port: int) -> None:
        self._host.connect(enet.Address(LOOPBACK.encode(), port), CHANNELS)

    def connections(self) -> int:
        return len(self._peers)

    def send(self, messages: Sequence[bytes], channel: int = 0) -> None:
        send, packet = self._peers[0].send, enet.Packet
        for message in messages:
            send(channel, packet(message, RELIABLE))
        self._host.flush()

    def broadcast(self, message: bytes) -> None:
        self._host.broadcast(0, enet.Packet(message, 0))
        self._host.flush()

    def poll(self) -> list[bytes]:
        # One service call does the I/O; check_events hands over the rest with no system call.
        messages = []
        next_event = self._host.check_events
        event = self._host.service(0, True)
        while event is not None:
            if event.type == RECEIVE:
                messages.append(event.packet.data)
            elif event.type == enet.EVENT_TYPE_CONNECT:
                # The throttle would shrink the window whenever the round trip grows.
                event.peer.packetThrottleDeceleration = 0
                self._peers.append(event.peer)
            event = next_event()
        return messages

    def close(self) -> None:
        del self._peers, self._host  # pyenet closes the socket with the last reference.


def join(port: int) -> End:
    end = EnetEnd(1)
    end.connect(port)
    return end


TUNINGS = [Library(EnetEnd, join)]
