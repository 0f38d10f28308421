"""The wire as docs/protocol.md gives it, written without anetpy, and a socket to speak it from."""

import hmac
from binascii import crc32

import spake2
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from noise.connection import Keypair, NoiseConnection

KNOCK, COOKIE, HELLO, REPLY, FINISH, REFUSAL, RESTART = range(1, 8)
PART, SIGNAL, RESET, HANDSHAKE = 0xFB, 0xFC, 0xFD, 0xFE
TOKEN = bytes(range(0x11, 0x19))
LINK_ID = bytes.fromhex("abcdef")
PRIVATE_KEY = bytes(range(32))


def wrap(step, token, body=b""):
    message = bytes([HANDSHAKE, step]) + token + body
    return message + crc32(message).to_bytes(4)


def unwrap(datagram):
    assert datagram == wrap(datagram[1], datagram[2:10], datagram[10:-4])
    return datagram[1], datagram[2:10], datagram[10:-4]


def step_of(datagram):
    return datagram[1] if datagram[0] == HANDSHAKE else None


def knock(token, *, password=False, version=1):
    return wrap(KNOCK, token, bytes([version, password]) + bytes(10))


def mac(key, text):
    return hmac.digest(key, text, "sha256")


def _cipher(secret, number):
    return AESGCM(mac(mac(secret, b"packets"), (number >> 22).to_bytes(8)))


def packet(secret, link_id, number, frames):
    sealed = _cipher(secret, number).encrypt(number.to_bytes(12), frames, None)
    return link_id + (number % 0x10000).to_bytes(2) + sealed


def parts(whole, size):
    shares = [whole[start : start + size] for start in range(0, len(whole), size)]
    return [bytes([PART, *whole[:3], whole[4], len(shares)]) + share for share in shares]


def signal(secret, link_id, body):
    return bytes([SIGNAL]) + link_id + body + mac(secret, b"signal" + body)[:16]


class Party:
    """One end of a handshake, made of the `noiseprotocol` package, and then of a link."""

    def __init__(self, token, password=None, *, is_host=False):
        self.token, self.number = token, 0
        pattern = b"XXpsk3" if password else b"XX"
        self.noise = NoiseConnection.from_name(b"Noise_%s_25519_AESGCM_SHA256" % pattern)
        self.noise.set_as_responder() if is_host else self.noise.set_as_initiator()
        self.noise.set_keypair_from_private_bytes(Keypair.STATIC, PRIVATE_KEY)
        self.noise.set_prologue(b"anetpy\x01" + token)
        self.spake, self.spake_message = None, b""
        if password:
            side = spake2.SPAKE2_B if is_host else spake2.SPAKE2_A
            self.spake = side(password.encode(), idA=b"anetpy guest", idB=b"anetpy host")
            self.spake_message = self.spake.start()
            self.noise.set_psks(bytes(32))  # The package wants one before the real one is known.
        self.noise.start_handshake()

    def hello(self, cookie):
        message = self.noise.write_message(self.spake_message)
        return wrap(HELLO, self.token, unwrap(cookie)[2] + message)

    def reply(self, hello):
        self._agree(self.noise.read_message(unwrap(hello)[2][12:]))
        return wrap(REPLY, self.token, self.noise.write_message(LINK_ID + self.spake_message))

    def finish(self, reply):
        payload = bytes(self.noise.read_message(unwrap(reply)[2]))
        self.remote_id = payload[:3]
        self._agree(payload[3:])
        return wrap(FINISH, self.token, self.noise.write_message(LINK_ID))

    def accept(self, finish):
        self.remote_id = bytes(self.noise.read_message(unwrap(finish)[2]))

    def seal(self, frames):
        self.number += 1
        return packet(self._sending, self.remote_id, self.number - 1, frames)

    def sign(self, body):
        return signal(self._sending, self.remote_id, body)

    def open(self, datagram):
        assert datagram[:3] == LINK_ID
        number, secret = int.from_bytes(datagram[3:5]), self._receiving
        return _cipher(secret, number).decrypt(number.to_bytes(12), datagram[5:], None)

    def verify(self, datagram):
        assert datagram == signal(self._receiving, LINK_ID, datagram[4:-16])
        return datagram[4:-16]

    @property
    def _sending(self):
        return self.noise.noise_protocol.cipher_state_encrypt.k

    @property
    def _receiving(self):
        return self.noise.noise_protocol.cipher_state_decrypt.k

    def _agree(self, message):
        if self.spake:
            self.noise.set_psks(self.spake.finish(bytes(message)))


class Socket:
    """An address on a simulated network at which no anetpy runs. It takes the network's tap."""

    def __init__(self, net, other=None, address="udp://10.9.9.9:9"):
        self.net, self.other, self.address = net, other, address
        self._arrived = []
        net.tap = self._tap

    def _tap(self, source, destination, datagram):
        if destination == self.address:
            self.other = source
            self._arrived.append(datagram)

    def send(self, datagram):
        self.net.inject(self.address, self.other, datagram)

    def wait(self, seconds=0.1):
        """Return what arrives in so long."""
        self.net.run(seconds)
        arrived, self._arrived = self._arrived, []
        return arrived

    def ask(self, datagram):
        self.send(datagram)
        return self.wait()

    def begin(self, token=TOKEN, password=None):
        """Go as far as a host's reply. Return the party and its FINISH, unless none came."""
        party = Party(token, password)
        (cookie,) = self.ask(knock(token, password=bool(password)))
        replies = self.ask(party.hello(cookie))
        return party, party.finish(replies[0]) if replies else None
