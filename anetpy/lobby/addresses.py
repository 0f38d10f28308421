"""How a server is written, `udp://host:port#KEY`, and a session, `anet://host:port/CODE#KEY`."""

import base64
import re

from msgspec import Struct

from anetpy.errors import InvalidArgument

SHORTEST_CODE = 6

# Crockford's base 32, which has no two letters that look alike.
_ALPHABET = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "0123456789ABCDEFGHJKMNPQRSTVWXYZ")
_AS_MEANT = str.maketrans("OIL", "011", "- ")
_CODE = re.compile(r"[0-9A-HJKMNP-TV-Z]{6,26}")
_KEY = re.compile(r"[A-Za-z0-9_-]{43}")


class ServerAddress(Struct, frozen=True):
    """Where a server is, and the key that it must have, if that is known."""

    url: str
    key: bytes = b""

    def __str__(self) -> str:
        return f"{self.url}#{key_text(self.key)}" if self.key else self.url

    def of_session(self, code: str) -> str:
        """Return the address that joins a session on this server."""
        return f"anet://{self.url.removeprefix('udp://')}/{code}#{key_text(self.key)}"


def key_text(key: bytes) -> str:
    """Return a key as it is written in an address."""
    return base64.urlsafe_b64encode(key).decode().rstrip("=")


def read_key(text: str) -> bytes:
    """Undo `key_text`."""
    if not _KEY.fullmatch(text):
        raise InvalidArgument(f"{text!r} is not a server's key, which has 43 letters and digits")
    return base64.urlsafe_b64decode(text + "=")


def split_session_address(address: str) -> tuple[str, str]:
    """Undo `ServerAddress.of_session`: return the server's address and the code."""
    place, mark, key = address.strip().partition("://")[2].partition("#")
    host, _, code = place.partition("/")
    return f"udp://{host}{mark}{key}", read_code(code)


def longest_code(session: bytes) -> str:
    """Return the text of which a session's code is the start."""
    return base64.b32encode(session).decode().rstrip("=").translate(_ALPHABET)


def read_code(typed: str) -> str:
    """Return a code that may have been typed in any case, with gaps, or with O for 0."""
    code = typed.strip().upper().translate(_AS_MEANT)
    if not _CODE.fullmatch(code):
        raise InvalidArgument(f"{typed!r} is not a game's code, which is like K7Q2MX")
    return code
