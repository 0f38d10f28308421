"""Updates: what a publisher signs, and the requests that fetch it.

The server only stores and forwards. A client believes nothing that the publisher has not signed,
so a server can withhold an update, but cannot make one up, alter one, or pass off an older one.
"""

import re
from typing import Annotated

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Meta

from anetpy import limits
from anetpy.errors import InvalidArgument, Problem, ServerError
from anetpy.lobby.envelope import BULK, MALFORMED, Request, Value, decoder, encode
from anetpy.session import checks
from anetpy.session.protocol import Name, Secret

ANY = "any"
"""The platform or language of an update that suits them all."""
CHUNK = 64 * limits.KIB
LARGEST_PATCH = 2048 * limits.MIB
LONGEST_NOTES = 4000

_SIGNATURE = 64
_PURPOSE = b"anetpy update 1\n"
_VERSION = r"\A[0-9]{1,9}(\.[0-9]{1,9}){0,5}\Z"


class Update(Value, frozen=True):
    """A newer version of a game. `size` is 0 if the publisher gave no patch."""

    game: Name
    platform: Name
    language: Name
    version: Annotated[str, Meta(pattern=_VERSION)]
    notes: Annotated[str, Meta(max_length=LONGEST_NOTES)]
    size: Annotated[int, Meta(ge=0, le=LARGEST_PATCH)]
    sha256: Secret


class CheckUpdate(Request[bytes | None]):
    """Ask for the newest update that suits, as it was signed."""

    game: Name
    platform: Name
    language: Name


class FetchChunk(Request[Annotated[bytes, Meta(max_length=CHUNK)]]):
    channel = BULK
    insists = True

    sha256: Secret
    number: Annotated[int, Meta(ge=0, lt=LARGEST_PATCH // CHUNK)]


def version_order(version: str) -> tuple[int, ...]:
    """Return what versions are compared by: 1.10 follows 1.9, and 2 equals 2.0."""
    if not re.match(_VERSION, checks.text(version, "a version")):
        raise InvalidArgument(f"{version!r} is not a version, which is like 1.4 or 2.0.3")
    return tuple(map(int, re.sub(r"(\.0+)+$", "", version).split(".")))


def sign(update: Update, private_key: Ed25519PrivateKey) -> bytes:
    """Return an update as servers keep it."""
    body = encode(update)
    return private_key.sign(_PURPOSE + body) + body


def unverified(signed: bytes) -> Update:
    """Return what a signed update says, for a server, which has no key to check it with."""
    update: Update = decoder(Update)(signed[_SIGNATURE:])
    return update


def verified(signed: bytes, publisher_key: bytes, asked: CheckUpdate) -> Update:
    """Return an update if the publisher signed it for what was asked, or raise `ServerError`."""
    try:
        public_key = Ed25519PublicKey.from_public_bytes(publisher_key)
        public_key.verify(signed[:_SIGNATURE], _PURPOSE + signed[_SIGNATURE:])
        update = unverified(signed)
    except (InvalidSignature, *MALFORMED):
        detail = "the server's update was not signed by the game's publisher"
        raise ServerError(Problem.NOT_AUTHENTIC, detail) from None
    suits = update.platform in (asked.platform, ANY) and update.language in (asked.language, ANY)
    if update.game != asked.game or not suits:
        detail = "the server's update was signed for another game, platform or language"
        raise ServerError(Problem.NOT_AUTHENTIC, detail)
    return update
