"""KCP in its fastest mode: no-delay, 10 ms interval, fast resend 2, no congestion window.

KCP is only a reliable pipe, so the rest is supplied as cheaply as it can be. Each channel is its
own conversation, which keeps a download from holding small messages back. Sends and
acknowledgements are flushed at once rather than at the next interval. Unreliable messages are
bare datagrams.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from kcp.extension import KCP

from benchmarks.libraries.end import (
    ETHERNET_DATAGRAM,
    LOOPBACK,
    Address,
    End,
    Library,
    loopback_socket,
    waiting_datagrams,
)

# A datagram's first byte is the low byte of its conversation id, here the channel.
HELLO = 254
UNRELIABLE = 255

# KCP refuses a message of 128 segments. A piece of exactly this size means that more follows.
PIECE = 64 * (ETHERNET_DATAGRAM - 24)


class Conversation:
    def __init__(self, kcp: KCP) -> None:
        self.kcp = kcp
        self.pieces: list[bytes] = []

    def send(self, messages: Sequence[bytes]) -> None:
        enqueue = self.kcp.enqueue
        for message in messages:
            if len(message) < PIECE:
                enqueue(message)
            else:
                for start in range(0, len(message) + 1, PIECE):
                    enqueue(message[start : start + PIECE])
        self.kcp.update(milliseconds())
        self.kcp.flush()

    def read_into(self, messages: list[bytes]) -> None:
        receive: Callable[[], Any] = self.kcp.get_received  # Its bytearrays are spared a copy.
        while piece := receive():
            if len(piece) == PIECE:
                self.pieces.append(piece)
            elif self.pieces:
                messages.append(b"".join([*self.pieces, piece]))
                self.pieces.clear()
            else:
                messages.append(piece)


class KcpEnd(End):
    def __init__(self, window: int) -> None:
        self._window = window
        self._socket = loopback_socket()
        self._conversations: dict[tuple[Address, int], Conversation] = {}
        self._remotes: list[Address] = []
        self.port = self._socket.getsockname()[1]

    def connect(self, port: int) -> None:
        self._conversation((LOOPBACK, port), HELLO).send([b"hello"])

    def _conversation(self, remote: Address, channel: int) -> Conversation:
        if (remote, channel) not in self._conversations:
            kcp = KCP(
                channel,
                max_transmission=ETHERNET_DATAGRAM,
                no_delay=True,
                update_interval=10,
                resend_count=2,
                no_congestion_control=True,
                send_window_size=self._window,
                receive_window_size=2 * self._window,
            )
            kcp.include_outbound_handler(partial(self._transmit, remote))
            self._conversations[remote, channel] = Conversation(kcp)
            if channel == HELLO:
                self._remotes.append(remote)
        return self._conversations[remote, channel]

    def _transmit(self, remote: Address, _: KCP, datagram: bytes) -> None:
        self._socket.sendto(datagram, remote)

    def connections(self) -> int:
        return len(self._remotes)

    def send(self, messages: Sequence[bytes], channel: int = 0) -> None:
        self._conversation(self._remotes[0], channel).send(messages)

    def broadcast(self, message: bytes) -> None:
        datagram = bytes([UNRELIABLE]) + message
        for remote in self._remotes:
            self._socket.sendto(datagram, remote)

    def poll(self) -> list[bytes]:
        now = milliseconds()
        for conversation in self._conversations.values():
            conversation.kcp.update(now)
        messages, heard = [], set()
        for datagram, remote in waiting_datagrams(self._socket):
            if datagram[0] == UNRELIABLE:
                messages.append(datagram[1:])
            else:
                conversation = self._conversation(remote, datagram[0])
                conversation.kcp.receive(datagram)
                heard.add((datagram[0], conversation))
        for channel, conversation in heard:
            conversation.read_into([] if channel == HELLO else messages)
            conversation.kcp.flush()
        return messages

    def unfinished_bytes(self) -> int:
        return sum(PIECE * len(each.pieces) for each in self._conversations.values())

    def close(self) -> None:
        self._socket.close()


def milliseconds() -> int:
    return time.monotonic_ns() // 1_000_000 & 0x7FFF_FFFF


def with_window(window: int) -> Library:
    def join(port: int) -> End:
        end = KcpEnd(window)
        end.connect(port)
        return end

    return Library(lambda guests: KcpEnd(window), join, f"window {window}")


TUNINGS = [with_window(window) for window in (512, 256, 128)]
