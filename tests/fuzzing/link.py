"""Datagrams for a bare endpoint: from a stranger, in a handshake, and from a peer with the keys.

A step is `[kind, number, bytes]`. Whatever the rogue sends, an honest peer must still be heard.
"""

from unittest.mock import patch

from anetpy.errors import Reason
from anetpy.link import BACKGROUND, CONTROL, RELAY, handshake
from anetpy.link.crypto import KeyPair, Opener
from anetpy.link.keyring import Keyring
from anetpy.link.noise import Noise
from anetpy.link.runs import cut
from fuzzing.inputs import script, steps_of
from link_harness import Net, Peer

KINDS = FRAMES, PARTS, RAW, SIGNAL, HANDSHAKE, WAIT, SEND, SKIP, JOIN, JOIN_PAYLOAD = range(10)
_PATHS = [(0, "guest"), (0, "guest"), (0, "elsewhere"), (RELAY, "guest")]
_WAITS = [0.001, 0.02, 0.1, 0.5, 4]
_SIZES = [1, 100, 3000, 40_000]
_NOISE_WRITERS = ["write_first", "write_second", "write_third"]
_MOST_JOINS = 2


class _World:
    def __init__(self):
        self.net = Net(1, delay=0.005)
        self.victim, self.rogue = Peer(self.net, "host"), Peer(self.net, "guest")
        self.victim.endpoint.accepting = True
        self.link = self.rogue.connect("host")
        self.net.run(0.05)
        self.attacked = self.victim.link
        self.honest = Peer(self.net, "honest")
        for peer, other, ids in (
            (self.victim, self.honest, (1, 2)),
            (self.honest, self.victim, (2, 1)),
        ):
            key, now = other.endpoint.public_key, self.net.now
            self.paired = peer.endpoint.pair(
                local_id=ids[0], remote_id=ids[1], remote_key=key, secret=b"s", now=now
            )
        self.paired.set_paths([(0, "host")], None)
        self._run, self._joins = [], 0

    def take(self, kind, number, data):
        if kind in (FRAMES, PARTS, RAW):
            self._run += self._datagrams(kind, number, data)
            if number & 4:  # Datagrams that arrive together have a fast path of their own.
                return
        self._receive(number, self._run)
        self._run = []
        if kind == SIGNAL:
            self._receive(number, [self.link.signals.keyring.sign(data)])
        elif kind == HANDSHAKE:
            self._receive(0, [handshake.wrap(number % 9, data[:8], data[8:])])
        elif kind == WAIT:
            self.net.run(_WAITS[number % len(_WAITS)])
        elif kind == SEND:
            self.attacked.send(0, 0, bytes(_SIZES[number % len(_SIZES)]))
            self.attacked.send_unreliable(0, data)
            self.net.run(0.002)
        elif kind == SKIP:
            self.link.sender.sealer.number += number % (1 << 24)
        elif kind in (JOIN, JOIN_PAYLOAD) and self._joins < _MOST_JOINS:
            (self._join if kind == JOIN else self._join_with_payload)(number, data)

    def _datagrams(self, kind, number, data):
        if kind == RAW:
            return [data]
        packet = self.link.sender.sealer.seal(data)
        if kind == FRAMES:
            return [packet]
        parts, skip = cut(packet, max(30, len(packet) // 5)), number // 8 % 8
        return parts[skip:] + parts[: skip * (number // 64 % 3)]

    def _receive(self, number, datagrams):
        if datagrams:
            self.victim.endpoint.receive(_PATHS[number % len(_PATHS)], datagrams, self.net.now)
            self.net.run(0)

    def join(self, with_password):
        self._joins += 1
        password = self.victim.endpoint.password = "word" if with_password else None
        joiner = Peer(self.net, f"joiner {self._joins}")
        joiner.connect("host", password)
        self.net.run(0.3)
        joiner.running = False

    def _join(self, number, data):
        """Replace a handshake's message, in either direction, by one with a good token and CRC."""
        waiting = [number % 8]

        def tap(source, path, datagram):
            message = handshake.unwrap(datagram)
            if message and message[0] in waiting and data:
                waiting.clear()
                return [handshake.wrap(data[0], message[1], data[1:])]
            return [datagram]

        with patch.object(self.net, "tap", tap):
            self.join(number % 64 >= 56)

    def _join_with_payload(self, number, data):
        """Replace what a handshake's message carries under its encryption."""
        name = _NOISE_WRITERS[number % 64 % 3]
        write = getattr(Noise, name)
        with patch.object(Noise, name, lambda noise, _, *rest: write(noise, data[:900], *rest)):
            self.join(number % 64 >= 56)


def run(data):
    world = _World()
    world.rogue.running = False
    for kind, number, payload in steps_of(data, tuple[int, int, bytes]):
        world.take(kind % len(KINDS), number, payload[:1400])
    world.paired.send(1, 0, b"still here")
    world.net.run(0.5)
    assert b"still here" in world.victim.payloads(1)
    world.attacked.close(Reason.LEFT, "", linger=1)
    world.honest.running = False
    world.net.run(12)  # A closed link is remembered for ten seconds.
    assert world.attacked.buffered == world.attacked.queued == 0


def _recorded(play):
    """Return the steps that repeat what the rogue's own endpoint says in `play`."""
    world, steps = _World(), []
    sealer, keyring = world.link.sender.sealer, world.link.signals.keyring
    opener, sign = Opener(keyring.packet_secrets()[0]), Keyring.sign
    numbers = iter(range(sealer.number, 1 << 16))

    def tap(source, path, datagram):
        if source == "guest" and int.from_bytes(datagram[:3]) == world.attacked.id:
            steps.append((FRAMES, 4 * (len(datagram) > 1000), opener.open(next(numbers), datagram)))
        return [datagram]

    def signed(signer, body):
        steps.extend([(SIGNAL, 0, body)] * (signer is keyring))
        return sign(signer, body)

    def both(*step):
        steps.append(step)
        world.take(*step)

    world.net.tap = tap
    with patch.object(Keyring, "sign", signed):
        play(world, both)
    return script(*steps)


def _talk(world, both):
    for channel in 0, 70, CONTROL, BACKGROUND:
        world.link.send(channel, channel % 4, b"record")
        world.link.send_unreliable(channel % 4, b"postcard")
        both(SEND, 1, b"reply")
        both(WAIT, 1, b"")
    world.link.send_unreliable(0, bytes(2500))
    both(WAIT, 2, b"")


def _bulk(world, both):
    world.link.send(0, 0, bytes(9000))
    world.net.loss = 0.2
    both(SEND, 3, b"")
    for _ in range(4):
        both(WAIT, 1, b"")


def _pause(world, both):
    world.rogue.endpoint.stall_heartbeats(world.net.now)
    world.rogue.endpoint.pause(world.net.now)
    both(WAIT, 2, b"")
    world.rogue.endpoint.unpause(world.net.now)
    world.link.set_paths([(0, "host"), (0, "elsewhere")], None)
    both(WAIT, 2, b"")
    world.link.send(0, 0, b"last words")
    world.link.close(Reason.LEFT, "bye", linger=1)
    both(WAIT, 2, b"")


def _new_key(world, both):
    """Announce a new key, as a thawed endpoint does."""
    both(SEND, 2, b"")
    world.link.signals.keyring.renew(KeyPair(bytes(range(32))))
    world.link.signals._announce(5)
    world.rogue.running = False
    both(WAIT, 2, b"")


def _handshakes(password):
    world = _World()
    world.net.log.clear()
    world.join(password)
    messages = filter(None, (handshake.unwrap(datagram) for _, datagram in world.net.log))
    for step, token, body in messages:
        yield script(
            (JOIN, step + 56 * password, bytes([step]) + body), (HANDSHAKE, step, token + body)
        )
    for number in range(57 * password, 57 * password + 3):
        yield script((JOIN_PAYLOAD, number, b"\x20\0\1" + bytes(33 * password)))


def seeds():
    others = [(SKIP, 40_000, b""), (FRAMES, 2, b"\4" + bytes(8)), (FRAMES, 3, b"\5" + bytes(8))]
    reset = b"\xfd" + _World().link.id.to_bytes(3) + b"\0\1"
    parts = [(PARTS, number, b"\x10" + bytes(300)) for number in (0, 4, 8, 72, 12, 136)]
    part = b"\xfb" + _World().attacked.id.to_bytes(3) + b"\2\2" + bytes(30)
    return [
        script(*parts, (RAW, 4, part), (RAW, 0, part), (RAW, 0, part)),
        *map(_recorded, [_talk, _bulk, _pause, _new_key]),
        script(*others, (RAW, 0, reset), (RAW, 2, b"\xffstray"), (WAIT, 4, b"")),
        *_handshakes(False),
        *_handshakes(True),
    ]
