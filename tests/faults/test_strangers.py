"""What anyone who can reach a host's port may try."""

import gc
import logging
import random
import struct
import sys

from anetpy import HOST, Reason
from anetpy.sim import Network
from simulated import GAME, names, party, received
from stranger import COOKIE, HELLO, REPLY, RESET, Party, Socket, knock, unwrap, wrap

PING = b"\x03"
CONTROL, FAREWELL = 256, 264


class Flood:
    """Starts handshakes, echoes their cookies, and goes no further."""

    def __init__(self, net, host, *, sources, password=False):
        self.net, self.host, self.sources, self.password = net, host.address, sources, password
        self.rng = random.Random(1)
        self.replies = 0
        net.tap = self._answer

    def run(self, count, seconds):
        for _ in range(count):
            source = "udp://10.200.{}.{}:9".format(*self.rng.randrange(self.sources).to_bytes(2))
            self.net.inject(source, self.host, knock(self.rng.randbytes(8), password=self.password))
        self.net.run(seconds)

    def _answer(self, source, destination, datagram):
        if destination.startswith("udp://10.200."):
            step, token, cookie = unwrap(datagram)
            self.replies += step == REPLY
            if step == COOKIE and self.password:  # Random bytes would be refused with no work.
                self.net.inject(destination, source, Party(token, "guess").hello(datagram))
            elif step == COOKIE:
                hello = wrap(HELLO, token, cookie + self.rng.randbytes(32))
                self.net.inject(destination, source, hello)


def allocations():
    gc.collect()
    return sys.getallocatedblocks()


def test_ten_thousand_unfinished_handshakes_cost_flat_memory_and_no_log(caplog):
    caplog.set_level(logging.DEBUG, "anetpy")
    net = Network(1, delay=0.01)
    host, guest = party(net)
    flood = Flood(net, host, sources=60_000)
    flood.run(2000, 1)
    before = allocations()
    joiner = net.join(host.address, game=GAME, player="Cal")
    for _ in range(80):
        guest.send(HOST, b"playing")
        flood.run(100, 0.05)
    assert flood.replies == 10_000
    assert allocations() - before < 4000
    assert caplog.records == []
    assert names(host) == names(joiner) == ["Ada", "Ben", "Cal"]
    assert received(host) == [b"playing"] * 80


def test_one_address_cannot_crowd_out_a_distant_joiner():
    net = Network(1, delay=0.3)
    host = net.host("A", game=GAME)
    flood = Flood(net, host, sources=1)
    joiner = net.join(host.address, game=GAME, player="Ben")
    for _ in range(30):
        flood.run(250, 0.1)
    assert joiner.me
    assert flood.replies < 1000


def test_a_flood_of_guesses_from_one_address_keeps_out_nobody():
    net = Network(1, delay=0.02)
    host = net.host("A", game=GAME, password="word")
    flood = Flood(net, host, sources=1, password=True)
    flood.run(40, 0.05)
    joiner = net.join(host.address, game=GAME, player="Ben", password="word")
    for _ in range(30):
        flood.run(5, 0.05)
    assert joiner.me
    assert flood.replies > 5


def test_a_close_with_a_bad_tag_drops_nobody():
    net = Network(1, delay=0.01)
    host, guest = party(net)
    withheld = []
    net.tap = lambda *datagram: withheld.append(datagram) or []
    guest.close("forged", wait=False)
    net.run(0.01)
    net.machine(guest).crash()
    for source, destination, datagram in withheld:
        for at in range(3, len(datagram)):
            flipped = datagram[:at] + bytes([datagram[at] ^ 1]) + datagram[at + 1 :]
            net.inject(source, destination, flipped)
    net.run(0.5)
    assert host.poll() == []
    assert host.stats.rejected["bad tag"] > 30
    for datagram in withheld:
        net.inject(*datagram)
    (left,) = host.poll(0.5)
    assert (left.reason, left.detail) == (Reason.LEFT, "forged")


def refused(net, host):
    """Shake hands, and say something that makes the host close the link."""
    socket = Socket(net, host.address)
    stranger, finish = socket.begin()
    socket.ask(finish)
    socket.send(stranger.seal(bytes([0xBF, CONTROL - 63, 0, 0, 1 << 2, 0xC1])))
    return socket, stranger


def test_a_refused_joiner_cannot_keep_its_link_by_acknowledging_only_probes():
    net = Network(1)
    host = net.host("A", game=GAME)
    socket, stranger = refused(net, host)
    probed_at = []
    for _ in range(300):
        for datagram in socket.wait():
            if datagram[0] != RESET and len(stranger.open(datagram)) < 10:
                probed_at.append(net.now)
                socket.send(stranger.seal(b"\x01" + datagram[3:5] + b"\0\x01"))
    assert len(probed_at) > 5
    assert probed_at[-1] < 10


def test_a_member_that_has_left_cannot_make_its_old_link_hold_data():
    net = Network(1)
    host, guest = party(net)
    sealer = guest._core.role.leader.link.sender.sealer
    guest.close()
    socket = Socket(net, host.address)
    for offset in range(1000, 50_000, 1000):
        socket.send(sealer.seal(bytes([0xFF, FAREWELL - 63]) + offset.to_bytes(4) + bytes(1000)))
        answers = socket.wait(0.01)
    assert [answer[0] for answer in answers] == [RESET]


def test_a_member_cannot_claim_a_packet_number_that_a_freeze_file_cannot_hold(tmp_path):
    net = Network(1)
    host, rogue = party(net)
    link, socket = rogue._core.role.leader.link, Socket(net, host.address)
    net.machine(rogue).crash()
    socket.send(link.signals.keyring.sign(struct.pack(">BIQB", 1, 99, 2**64 - 1, 0)))
    link.sender.sealer.number = 2**64
    socket.ask(link.sender.sealer.seal(PING))
    host.freeze(tmp_path / "frozen")
    assert net.thaw(tmp_path / "frozen").is_open
