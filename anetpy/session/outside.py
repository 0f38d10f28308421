"""What a session needs from its game server, if it has one. The layers above provide it."""

import hashlib
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from anetpy.driver import Capabilities
    from anetpy.errors import Reason
    from anetpy.link import Link, Path, Record
    from anetpy.session.peers import Peer
    from anetpy.session.protocol import Candidates


def room_pass(secret: bytes) -> bytes:
    """Return what proves to a server that a machine is a member, and tells it nothing else."""
    return hashlib.blake2s(secret, person=b"pass").digest()


def session_id(room_pass: bytes) -> bytes:
    """Return the public name of the session that a pass belongs to."""
    return hashlib.blake2s(room_pass, person=b"id", digest_size=16).digest()


class Relay(Protocol):
    """The paths through the server. Their remotes are bytes, where the host's are machine ids."""

    capabilities: Capabilities

    def send(self, label: bytes, datagrams: list[bytes]) -> None: ...
    def take(self, records: list[Record]) -> None: ...
    def describe(self, label: bytes) -> str: ...
    def route(self, peer: Peer, direct: list[Path], forwarded: Path | None) -> None: ...
    def take_candidates(self, peer: Peer, candidates: Candidates) -> None: ...


class Member(Protocol):
    """The session's standing on the server."""

    code: str

    def roster_changed(self) -> None: ...
    def uid(self, voucher: bytes, key: bytes) -> int | None: ...


class Server(Protocol):
    """The link to the server, whose context is None like a joiner's."""

    link: Link | None

    @property
    def relay(self) -> Relay: ...
    @property
    def member(self) -> Member: ...
    @property
    def place(self) -> str: ...
    @property
    def is_busy(self) -> bool: ...
    def link_opened(self) -> None: ...
    def link_record(self, kind: int, record: bytes) -> None: ...
    def link_closed(self, reason: Reason, detail: str) -> None: ...
