"""Password hashes, and the tokens that log a client in again without its password.

A token is stored nowhere. It is signed over the account's password hash, so changing the password
ends every login.
"""

import hmac
import struct
import time
import unicodedata

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from anetpy.errors import Problem, ServerError
from anetpy.lobby.accounts import SHORTEST_PASSWORD
from anetpy.server.store.accounts import Holder

HASH_KIB = 19 * 1024
_HASH_PASSES = 2
_TOKEN_SECONDS = 30 * 24 * 3600
_CLAIM = struct.Struct(">iQ")  # The uid, and when the token expires.


def check_strength(password: str) -> None:
    """Refuse a new password that is too easy to guess."""
    if len(password) < SHORTEST_PASSWORD:
        detail = f"a password needs at least {SHORTEST_PASSWORD} characters"
        raise ServerError(Problem.BAD_REQUEST, detail)


def hash_password(password: str, salt: bytes, kib: int = HASH_KIB) -> str:
    """Return a hash that names its own costs, so that they can be raised later."""
    hasher = Argon2id(salt=salt, length=32, iterations=_HASH_PASSES, lanes=1, memory_cost=kib)
    return hasher.derive_phc_encoded(_as_typed_anywhere(password))


def is_password(password: str, password_hash: str) -> bool:
    """Tell whether this is the password that was hashed."""
    try:
        Argon2id.verify_phc_encoded(_as_typed_anywhere(password), password_hash)
    except InvalidKey:
        return False
    return True


def _as_typed_anywhere(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode()


class Tokens:
    """Makes and checks what only holders of the database's secret can."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def issue(self, account: Holder) -> bytes:
        """Return a new token."""
        return self._sealed(_CLAIM.pack(account.uid, int(time.time()) + _TOKEN_SECONDS), account)

    def claimed_uid(self, token: bytes) -> int | None:
        """Return whose a token says that it is, unless it has expired."""
        if len(token) < _CLAIM.size:
            return None
        uid, expiry = _CLAIM.unpack_from(token)
        return int(uid) if time.time() < expiry else None

    def is_genuine(self, token: bytes, account: Holder) -> bool:
        """Tell whether a token was issued for an account, with its present password."""
        return hmac.compare_digest(token, self._sealed(token[: _CLAIM.size], account))

    def disguise(self, ip: str) -> bytes:
        """Return something by which to know an address again."""
        return hmac.digest(self._secret, b"origin" + ip.encode(), "sha256")[:8]

    def _sealed(self, claim: bytes, account: Holder) -> bytes:
        signed = b"token" + claim + account.password_hash.encode()
        return claim + hmac.digest(self._secret, signed, "sha256")
