"""The examples in docs/protocol.md are what the code sends and understands."""

import re
import struct
from pathlib import Path
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

import stranger
from anetpy import Reason
from anetpy.link import CONTROL
from anetpy.sim import Network
from link_harness import Net, Peer
from simulated import GAME
from stranger import LINK_ID, TOKEN, Party, Socket

PAGE = Path(__file__).parents[2] / "docs" / "protocol.md"
EXAMPLES = re.findall(r"\| `([0-9a-f ]+)` \|$", PAGE.read_text("utf-8"), re.MULTILINE)
KNOCK, REFUSAL, PACKET, RESET, *PARTS, HEARTBEAT = map(bytes.fromhex, EXAMPLES[:7])
*FRAMES, ACK, ACK_WITH_GAPS = map(bytes.fromhex, EXAMPLES[7:])
PING = b"\x03"
PATH = 0, "stranger"


class Wire:
    """A bare endpoint, which has shaken hands with the second implementation."""

    def __init__(self):
        self.host, self.party = Peer(Net(), "host"), Party(TOKEN)
        self.host.endpoint.accepting = True
        self.now = 1000.0
        (cookie,) = self.exchange(KNOCK)
        (reply,) = self.exchange(self.party.hello(cookie))
        self.exchange(self.party.finish(reply))
        self.link = self.host.link

    def exchange(self, *datagrams, after=0.0):
        for datagram in datagrams:
            self.host.endpoint.receive(PATH, [datagram], self.now)
        self.now += after
        return [each for _, batch in self.host.endpoint.transmit(self.now) for each in batch]

    def say(self, *packets, after=0.0):
        answers = self.exchange(*map(self.party.seal, packets), after=after)
        return list(map(self.party.open, answers))


@pytest.fixture
def wire():
    return Wire()


def test_a_guest_knocks_and_a_host_refuses_and_resets_as_documented():
    net = Network(1)
    socket, machine = Socket(net), net.add_machine()
    machine.platform.entropy = lambda size: bytes(range(0x11, 0x11 + size))
    machine.join(socket.address, game=GAME)
    assert socket.wait() == [KNOCK]
    machine.crash()
    socket.other = net.host("A", game=GAME, password="word").address
    assert socket.ask(KNOCK) == [REFUSAL]
    assert socket.ask(PACKET) == [RESET]


def test_the_second_implementation_seals_and_signs_as_documented():
    assert stranger.packet(bytes(32), LINK_ID, 261, PING) == PACKET
    assert stranger.parts(PACKET, 11) == PARTS
    assert stranger.signal(bytes(32), LINK_ID, struct.pack(">BIQB", 1, 1, 262, 4)) == HEARTBEAT


def test_the_documented_frames_are_understood(wire):
    *data, challenge, farewell = FRAMES
    wire.say(*data)
    assert wire.host.records == [(5, 1, b"hi"), (CONTROL, 0, b""), (5, 0, b"there")]
    assert wire.host.unreliable == [(2, b"a"), (2, b"bc"), (3, b"xyz")]
    assert b"\x05" + challenge[1:] in wire.say(challenge)
    wire.say(farewell)
    assert wire.host.events == [(Reason.LEFT, "bye")]


def test_a_long_packet_is_joined_from_its_parts(wire):
    record = Random(1).randbytes(4000)
    wire.exchange(*stranger.parts(wire.party.seal(b"\x80\0\0\x80\x7d" + record), 1194))
    assert wire.host.records == [(0, 0, record)]


def test_the_documented_frames_are_sent(wire):
    wire.link.send(5, 1, b"hi")
    assert wire.say() == [FRAMES[0]]
    wire.link.send(CONTROL, 0, b"")
    assert wire.say() == [FRAMES[1]]
    wire.say(b"\x01\x00\x02\x00\x20")
    wire.link.send_unreliable(2, b"a")
    wire.link.send_unreliable(2, b"bc")
    assert wire.say() == [FRAMES[2]]
    wire.link.send(5, 0, b"there")
    wire.say()
    wire.link.close(Reason.LEFT, "bye", linger=1)
    assert wire.say() == [PING + FRAMES[-1]]


def test_the_documented_acks_are_sent(wire):
    assert wire.say(PING) == [ACK]
    wire.party.number += 1
    assert wire.say(PING, PING, after=0.03) == [ACK_WITH_GAPS]


def test_signals_go_both_ways(wire):
    ((_, [heartbeat]),) = wire.host.endpoint.stall_heartbeats(wire.now)
    assert wire.party.verify(heartbeat) == struct.pack(">BIQB", 1, 1, 1, 4)
    (answer,) = wire.exchange(wire.party.sign(struct.pack(">BIQB", 2, 9, 0, 120)))
    assert wire.party.verify(answer) == struct.pack(">BI", 3, 9)
    assert wire.link.paused


def test_the_key_changes_with_the_packet_number(wire):
    wire.party.number = (1 << 22) - 1
    wire.exchange(wire.party.sign(struct.pack(">BIQB", 1, 1, wire.party.number, 0)))
    wire.say(b"\x10old key", b"\x10new key")
    assert wire.host.unreliable == [(0, b"old key"), (0, b"new key")]


def test_guests_derive_their_secrets_as_documented():
    guest, private = Peer(Net(), "guest"), X25519PrivateKey.from_private_bytes(bytes(range(32)))
    ours, theirs = private.public_key().public_bytes_raw(), guest.endpoint.public_key
    salt = Random(1).randbytes(32)
    guest.endpoint.pair(local_id=3, remote_id=2, remote_key=ours, secret=salt, now=0)
    agreement = private.exchange(X25519PublicKey.from_public_bytes(theirs))
    material = agreement + min(ours, theirs) + max(ours, theirs) + b"[2, 3]"
    secrets = HKDF(SHA256(), 64, salt, b"").derive(material)
    secret = secrets[:32] if ours < theirs else secrets[32:]
    guest.endpoint.receive(PATH, [stranger.packet(secret, (2).to_bytes(3), 0, b"\x10hi")], 0)
    assert guest.unreliable == [(0, b"hi")]
