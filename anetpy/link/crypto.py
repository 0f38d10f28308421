"""Key derivation, and the sealing and opening of packets.

A packet's number is its nonce, and also picks its key: each key serves `KEY_LIFETIME` packets, well
inside what AES-GCM allows, so keys change without a word on the wire.
"""

import hmac
from collections.abc import Callable
from io import BytesIO
from itertools import repeat
from operator import add, itemgetter
from struct import Struct

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from anetpy.link.wire import HEADER

KEY = 32
KEY_LIFETIME = 1 << 22

type _Cipher = Callable[[bytes, bytes, None], bytes]

# Runs of packets are chained through `map`, so that no bytecode runs for each.
_nonce = Struct(">4xQ").pack
_after_header = itemgetter(slice(HEADER, None))
_NO_DATA = repeat(None)


def derive(secret: bytes, label: bytes) -> bytes:
    """HMAC-SHA256."""
    return hmac.digest(secret, label, "sha256")


def hkdf(salt: bytes, material: bytes, count: int) -> list[bytes]:
    """HKDF-SHA256 with no info, cut into keys, as Noise uses it."""
    secret = derive(salt, material)
    keys = [b""]
    for index in range(1, count + 1):
        keys.append(derive(secret, keys[-1] + index.to_bytes()))
    return keys[1:]


class KeyPair:
    """An X25519 key."""

    __slots__ = ("_key", "private", "public")

    def __init__(self, private: bytes) -> None:
        self.private = private
        self._key = X25519PrivateKey.from_private_bytes(private)
        self.public = self._key.public_key().public_bytes_raw()

    def agree(self, public: bytes) -> bytes:
        """Return the shared secret. Raises ValueError if the other key is malformed or weak."""
        return self._key.exchange(X25519PublicKey.from_public_bytes(public))


def _packet_key(secret: bytes, number: int) -> AESGCM:
    return AESGCM(derive(secret, (number // KEY_LIFETIME).to_bytes(8)))


class Sealer:
    """Numbers and encrypts the packets of one direction."""

    __slots__ = ("_encrypt", "_expiry", "_header", "_secret", "number")
    _encrypt: _Cipher
    _secret: bytes

    def __init__(self) -> None:
        self.number = 0
        """The next packet's."""
        self._header = self._expiry = 0

    def install(self, link_id: int, secret: bytes) -> None:
        """Use a new secret. The numbering carries on."""
        self._header = link_id << 16
        self._secret = secret
        self._expiry = 0

    def seal(self, frames: bytes) -> bytes:
        """Return the next packet."""
        number = self.number
        if number >= self._expiry:
            self._encrypt = _packet_key(self._secret, number).encrypt
            self._expiry = (number // KEY_LIFETIME + 1) * KEY_LIFETIME
        self.number = number + 1
        header = (self._header | number & 0xFFFF).to_bytes(HEADER)
        return header + self._encrypt(number.to_bytes(12), frames, None)

    def seal_train(self, head: bytes, data: bytes, size: int) -> list[bytes]:
        """Return a packet for every `size` bytes of `data`, each starting with `head`."""
        first, count = self.number, len(data) // size
        frames = map(add, repeat(head), map(BytesIO(data).read, repeat(size, count)))
        if first + count > min(self._expiry, (first | 0xFFFF) + 1):
            return list(map(self.seal, frames))
        self.number += count
        header = self._header | first & 0xFFFF
        headers = map(int.to_bytes, range(header, header + count), repeat(HEADER))
        sealed = map(self._encrypt, map(_nonce, range(first, first + count)), frames, _NO_DATA)
        return list(map(add, headers, sealed))


class Opener:
    """Decrypts the packets of one direction."""

    __slots__ = ("_decrypt", "_end", "_secret", "_start")
    _decrypt: _Cipher

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._start = self._end = 0

    def open(self, number: int, datagram: bytes) -> bytes | None:
        """Return a packet's frames, or None if it is not genuine."""
        if not self._start <= number < self._end:
            self._decrypt = _packet_key(self._secret, number).decrypt
            self._start = number - number % KEY_LIFETIME
            self._end = self._start + KEY_LIFETIME
        try:
            return self._decrypt(number.to_bytes(12), datagram[HEADER:], None)
        except InvalidTag:
            return None

    def open_run(self, first: int, datagrams: list[bytes]) -> list[bytes] | None:
        """Open consecutive packets, or return None if they must be taken one by one."""
        if not self._start <= first <= self._end - len(datagrams):
            return None
        nonces = map(_nonce, range(first, first + len(datagrams)))
        try:
            return list(map(self._decrypt, nonces, map(_after_header, datagrams), _NO_DATA))
        except InvalidTag:
            return None
