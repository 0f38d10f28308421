"""A link's secrets, and how they change when either end is thawed.

Each end has a current X25519 key, at first its static one. A thawed end takes a new key and
announces it, with the fingerprints of the keys that it descends from. The peer adopts it only if
the key that it holds is among those, so of two copies of one freeze file only the first is
accepted. Packet keys depend on both current keys, so no two copies ever share one.
"""

import hmac
from hashlib import sha256

from msgspec import Struct

from anetpy.link.crypto import KEY, KeyPair, derive
from anetpy.link.wire import SIGNAL, TAG

_FINGERPRINT = 4
_MAX_ANCESTORS = 8
_SIGNAL_HEADER = 4


class FrozenKeyring(Struct):
    """A `Keyring` at rest."""

    remote_id: int
    remote_static: bytes
    sending: bytes
    receiving: bytes
    theirs: bytes
    lineage: list[bytes]
    confirmed: int


def _fingerprint(public: bytes) -> bytes:
    return sha256(public).digest()[:_FINGERPRINT]


class Keyring:
    """Derives the packet secrets, signs signals, and follows both ends' current keys."""

    __slots__ = (
        "_agreed",
        "_confirmed",
        "_lineage",
        "_ours",
        "_receiving",
        "_sending",
        "_theirs",
        "remote_id",
        "remote_static",
    )

    def __init__(
        self, remote_id: int, remote_static: bytes, sending: bytes, receiving: bytes, ours: KeyPair
    ) -> None:
        self.remote_id = remote_id
        self.remote_static = self._theirs = remote_static
        self._sending = sending
        self._receiving = receiving
        self._ours = ours
        self._agreed = b""
        self._lineage = [_fingerprint(ours.public)]
        self._confirmed = 0

    @property
    def is_confirmed(self) -> bool:
        """Whether the peer is known to hold our current key."""
        return self._confirmed == len(self._lineage) - 1

    def packet_secrets(self) -> tuple[bytes, bytes]:
        """Return the secrets for sending and for receiving."""
        label = b"packets" + self._agreed
        return derive(self._sending, label), derive(self._receiving, label)

    def sign(self, body: bytes) -> bytes:
        """Return a signal. It is authenticated but not encrypted, so it needs no nonce."""
        header = (SIGNAL << 24 | self.remote_id).to_bytes(_SIGNAL_HEADER)
        return header + body + derive(self._sending, b"signal" + body)[:TAG]

    def verify(self, signal: bytes) -> bytes:
        """Return a signal's body, or nothing if it is not genuine."""
        body = signal[_SIGNAL_HEADER:-TAG]
        tag = derive(self._receiving, b"signal" + body)[:TAG]
        return body if hmac.compare_digest(tag, signal[-TAG:]) else b""

    def renew(self, ours: KeyPair) -> None:
        """Take a new key, which the peer has yet to confirm."""
        self._ours = ours
        self._lineage.append(_fingerprint(ours.public))
        self._agreed = ours.agree(self._theirs)

    def announcement(self) -> bytes:
        """Return our key, the fingerprint of the peer's, and those of ours that it may hold."""
        ancestors = self._lineage[self._confirmed : -1]
        del ancestors[1 : 1 - _MAX_ANCESTORS]
        return self._ours.public + _fingerprint(self._theirs) + b"".join(ancestors)

    def adopt(self, announcement: bytes) -> bool:
        """Take the announced key if it succeeds the one held."""
        starts = range(KEY + _FINGERPRINT, len(announcement), _FINGERPRINT)
        if _fingerprint(self._theirs) not in [announcement[i : i + _FINGERPRINT] for i in starts]:
            return False
        try:
            self._agreed = self._ours.agree(announcement[:KEY])
        except ValueError:
            return False
        self._theirs = announcement[:KEY]
        return True

    def confirm(self, announcement: bytes) -> bool:
        """Note which of our keys the peer holds. Return False if it is another copy's."""
        held = announcement[KEY : KEY + _FINGERPRINT]
        if held not in self._lineage:
            return False
        self._confirmed = max(self._confirmed, self._lineage.index(held))
        return True

    def freeze(self) -> FrozenKeyring:
        """Return all but our current private key, which a thaw replaces."""
        return FrozenKeyring(
            self.remote_id,
            self.remote_static,
            self._sending,
            self._receiving,
            self._theirs,
            list(self._lineage),
            self._confirmed,
        )

    @classmethod
    def thaw(cls, frozen: FrozenKeyring, ours: KeyPair) -> Keyring:
        """Restore a keyring, with a new key of our own."""
        keyring = cls(
            frozen.remote_id, frozen.remote_static, frozen.sending, frozen.receiving, ours
        )
        keyring._theirs = frozen.theirs
        keyring._lineage = list(frozen.lineage)
        keyring._confirmed = frozen.confirmed
        keyring.renew(ours)
        return keyring
