"""A server's signed word that a machine in a session is logged in to an account.

It names the machine's static key, which every link proves, so it is of no use to anyone else.
"""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from anetpy.lobby.envelope import MALFORMED, Packed, decoder, encode
from anetpy.lobby.messages import Account

_SIGNATURE = 64
_PURPOSE = b"anetpy voucher 1\n"


class Voucher(Packed):
    """What is signed."""

    uid: int
    name: str
    key: bytes
    session: bytes


def read(voucher: bytes, signing_key: bytes) -> Voucher | None:
    """Return what a voucher says, if the server with this public key signed it."""
    signature, body = voucher[:_SIGNATURE], voucher[_SIGNATURE:]
    try:
        Ed25519PublicKey.from_public_bytes(signing_key).verify(signature, _PURPOSE + body)
        said: Voucher = decoder(Voucher)(body)
    except (InvalidSignature, ValueError, *MALFORMED):
        return None
    return said


class Notary:
    """The server's side."""

    def __init__(self, private_key: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(private_key)
        self.public_key = self._key.public_key().public_bytes_raw()

    def vouch(self, account: Account | None, key: bytes, session: bytes) -> bytes:
        """Return a voucher, which is empty for a client that is not logged in."""
        if account is None:
            return b""
        body = encode(Voucher(account.uid, account.name, key, session))
        return self._key.sign(_PURPOSE + body) + body

    def read(self, voucher: bytes) -> Voucher | None:
        """Return what a voucher says, if it is one of ours."""
        return read(voucher, self.public_key)
