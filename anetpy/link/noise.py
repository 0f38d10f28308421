"""Noise_XX_25519_AESGCM_SHA256, and its XXpsk3 variant.

    -> e
    <- e, ee, s, es
    -> s, se, [psk]

A message that fails to read spoils the state, so callers read on a `copy.copy` of it.
"""

from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from anetpy.link.crypto import KEY, KeyPair, hkdf
from anetpy.link.wire import TAG


class BadMessage(Exception):
    """A handshake message is malformed, or is not from the same handshake."""


class WrongPsk(BadMessage):
    """The last message is right up to the point where the pre-shared key enters."""


class Noise:
    """One side of a handshake."""

    def __init__(self, static: KeyPair, ephemeral: KeyPair, prologue: bytes, *, psk: bool) -> None:
        name = b"Noise_XX%s_25519_AESGCM_SHA256" % (b"psk3" if psk else b"")
        self._hash = name.ljust(32, b"\0") if len(name) <= 32 else sha256(name).digest()
        self._chain = self._hash
        self._key = b""
        self._nonce = 0
        self._static = static
        self._ephemeral = ephemeral
        self._uses_psk = psk
        self._remote_ephemeral = b""
        self.remote_static = b""
        self._mix_hash(prologue)

    def write_first(self, payload: bytes) -> bytes:
        """-> e"""
        return self._mix_ephemeral(self._ephemeral.public) + self._encrypt(payload)

    def read_first(self, message: bytes) -> bytes:
        """Return the payload of `write_first`."""
        self._remote_ephemeral = self._mix_ephemeral(message[:KEY])
        return self._decrypt(message[KEY:])

    def write_second(self, payload: bytes) -> bytes:
        """<- e, ee, s, es"""
        message = self._mix_ephemeral(self._ephemeral.public)
        self._mix_agreement(self._ephemeral, self._remote_ephemeral)
        message += self._encrypt(self._static.public)
        self._mix_agreement(self._static, self._remote_ephemeral)
        return message + self._encrypt(payload)

    def read_second(self, message: bytes) -> bytes:
        """Return the payload of `write_second`."""
        self._remote_ephemeral = self._mix_ephemeral(message[:KEY])
        self._mix_agreement(self._ephemeral, self._remote_ephemeral)
        return self._decrypt(self._read_static(message[KEY:]))

    def write_third(self, payload: bytes, psk: bytes) -> bytes:
        """-> s, se, [psk]"""
        message = self._encrypt(self._static.public)
        self._mix_agreement(self._static, self._remote_ephemeral)
        self._mix_psk(psk)
        return message + self._encrypt(payload)

    def read_third(self, message: bytes, psk: bytes) -> bytes:
        """Return the payload of `write_third`."""
        rest = self._read_static(message)
        self._mix_psk(psk)
        try:
            return self._decrypt(rest)
        except BadMessage:
            if self._uses_psk:
                raise WrongPsk from None
            raise

    def split(self) -> list[bytes]:
        """Return the initiator's sending secret, then the responder's."""
        return hkdf(self._chain, b"", 2)

    def _read_static(self, message: bytes) -> bytes:
        self.remote_static = self._decrypt(message[: KEY + TAG])
        self._mix_agreement(self._ephemeral, self.remote_static)
        return message[KEY + TAG :]

    def _mix_hash(self, data: bytes) -> None:
        self._hash = sha256(self._hash + data).digest()

    def _mix_key(self, material: bytes) -> None:
        self._chain, self._key = hkdf(self._chain, material, 2)
        self._nonce = 0

    def _mix_ephemeral(self, public: bytes) -> bytes:
        self._mix_hash(public)
        if self._uses_psk:
            self._mix_key(public)
        return public

    def _mix_agreement(self, ours: KeyPair, theirs: bytes) -> None:
        try:
            self._mix_key(ours.agree(theirs))
        except ValueError:
            raise BadMessage from None

    def _mix_psk(self, psk: bytes) -> None:
        if self._uses_psk:
            self._chain, digest, self._key = hkdf(self._chain, psk, 3)
            self._nonce = 0
            self._mix_hash(digest)

    def _next_nonce(self) -> bytes:
        self._nonce += 1
        return (self._nonce - 1).to_bytes(12)

    def _encrypt(self, data: bytes) -> bytes:
        if self._key:
            data = AESGCM(self._key).encrypt(self._next_nonce(), data, self._hash)
        self._mix_hash(data)
        return data

    def _decrypt(self, data: bytes) -> bytes:
        plain = data
        if self._key:
            try:
                plain = AESGCM(self._key).decrypt(self._next_nonce(), data, self._hash)
            except InvalidTag:
                raise BadMessage from None
        self._mix_hash(data)
        return plain
