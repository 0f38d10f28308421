"""What both sides of a handshake share: its envelope, and the password exchange.

    KNOCK -> COOKIE, HELLO -> REPLY, FINISH -> the link's first packet; or REFUSAL, or RESTART

Only the initiator retries. Every message names the attempt with the initiator's random token, and
ends with a CRC, so that damage on the line costs a retry and is never taken for a refusal.
"""

from binascii import crc32
from enum import IntEnum
from unicodedata import normalize

from anetpy.link.noise import BadMessage
from anetpy.link.owner import Entropy
from anetpy.link.wire import HANDSHAKE, LINK_IDS, PAIR_IDS, TOKEN, VERSION

COOKIE_SIZE = 12
ID_SIZE = 3
PASSWORD_DELAY = 0.03
"""spake2's running time depends on the password, so its result is sent after this long instead."""

_CRC = 4


class Step(IntEnum):
    """The kinds of handshake message."""

    KNOCK = 1
    COOKIE = 2
    HELLO = 3
    REPLY = 4
    FINISH = 5
    REFUSAL = 6
    RESTART = 7


def wrap(step: Step, token: bytes, body: bytes) -> bytes:
    """Return a handshake datagram."""
    message = bytes((HANDSHAKE, step)) + token + body
    return message + crc32(message).to_bytes(_CRC)


def unwrap(datagram: bytes) -> tuple[int, bytes, bytes] | None:
    """Return the step, token and body, or None if the datagram is damaged."""
    message = datagram[:-_CRC]
    if len(message) < 2 + TOKEN or crc32(message).to_bytes(_CRC) != datagram[-_CRC:]:
        return None
    return message[1], message[2 : 2 + TOKEN], message[2 + TOKEN :]


def prologue(token: bytes) -> bytes:
    """Return what binds a Noise handshake to this protocol and this attempt."""
    return b"anetpy" + VERSION.to_bytes() + token


def read_link_id(payload: bytes) -> int:
    """Return the id that the peer wants on the packets sent to it."""
    link_id = int.from_bytes(payload[:ID_SIZE])
    if not PAIR_IDS <= link_id < LINK_IDS:
        raise BadMessage
    return link_id


class PasswordExchange:
    """One side of SPAKE2. Making it and finishing it each take some milliseconds."""

    def __init__(self, password: str, entropy: Entropy, *, initiator: bool) -> None:
        import spake2  # Slow to import, and most games have no password.

        side = spake2.SPAKE2_A if initiator else spake2.SPAKE2_B
        secret = normalize("NFC", password).encode(errors="surrogatepass")
        self._state = side(secret, idA=b"anetpy guest", idB=b"anetpy host", entropy_f=entropy)
        self.message: bytes = self._state.start()

    def finish(self, message: bytes) -> bytes:
        """Return the key, which is the same on both sides only if the password is."""
        if len(message) != len(self.message):
            raise BadMessage
        try:
            return bytes(self._state.finish(message))
        except Exception:  # spake2 reports a bad point in many ways, bare Exception among them.
            raise BadMessage from None
