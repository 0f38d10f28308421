"""Moves a node into a file and back: the format, and the order of the steps.

A file is the magic line, a format version, a SHA-256 of the rest, and one MessagePack `FrozenNode`.
"""

import hashlib
import os
from typing import TYPE_CHECKING, Any

import msgspec

from anetpy import files, limits
from anetpy.errors import AnetError, DriverError, FreezeError, InvalidArgument
from anetpy.events import Frozen
from anetpy.files import FilePath
from anetpy.link.wire import CONTROL, ProtocolError
from anetpy.node import freeze_checks
from anetpy.session import frozen as frozen_cores
from anetpy.session.protocol import Violation

if TYPE_CHECKING:
    from anetpy.node.node import Node

MAGIC = b"anetpy freeze\n"
VERSION = 1

_DIGEST_SIZE = 32
_NOTICE_SECONDS = 3.0  # How long peers are given to acknowledge that a freeze is coming.
_DAMAGE = (Violation, ProtocolError, LookupError, ValueError, TypeError, RecursionError)


class FrozenNode(msgspec.Struct):
    """All that a freeze file holds."""

    drivers: list[tuple[str, Any]]
    core: frozen_cores.FrozenCore
    server: bytes = b""
    """The servers, their keys and the login, as `Uplink` encodes them."""


class Freezing:
    """The errand that asks the peers to wait, and then writes the file."""

    def __init__(self, node: Node, path: FilePath, *, report: bool) -> None:
        self._node = node
        self._path = path
        self._report = report
        self.error: str | None = None
        self.deadline = node.core.now + _NOTICE_SECONDS
        node.core.endpoint.pause(node.core.now)

    def tick(self) -> bool:
        """Write the file once the peers have heard, or have had their chance."""
        node, core = self._node, self._node.core
        if not self._have_all_heard() and core.now < self.deadline:
            return False
        try:
            self._write()
        except (AnetError, OSError, ValueError) as error:  # The last for an impossible path.
            self.error = f"cannot freeze to {os.fspath(self._path)}: {error}"
            core.endpoint.unpause(core.now)
        else:
            core.events = []
            node.release()
        if self._report:
            core.events.append(Frozen(os.fspath(self._path), self.error))
        return True

    def _have_all_heard(self) -> bool:
        core, uplink = self._node.core, self._node.uplink
        # A guest that had not heard of our handing over would wait for us, and lose its place.
        links = [peer.link for peer in core.peers.values() if not (peer.ended or peer.link.paused)]
        is_former_host = core.roster.previous_host == core.machine
        if is_former_host and any(link.unacked(CONTROL) for link in links):
            return False
        return core.endpoint.pause_acknowledged and not (uplink and uplink.is_busy)

    def is_over(self) -> bool:
        """Tell whether there is an outcome."""
        return self._node.errand is not self or self._node.is_released

    def check(self) -> None:
        """Once it is over, raise `FreezeError` unless the file was written."""
        if self.error:
            raise FreezeError(self.error)
        if not self._node.is_released or self._node.core.ending:
            raise FreezeError("the session ended before it could be frozen")

    def _write(self) -> None:
        node = self._node
        node.core.outbox.seal()  # Or another thread could add to a run that the file does not hold.
        core = frozen_cores.freeze(node.core)
        server = node.uplink.freeze(core.endpoint) if node.uplink else b""
        detached: list[tuple[str, Any]] = []
        try:
            for driver in node.drivers:
                detached.append((driver.scheme, driver.detach()))
            body = msgspec.msgpack.encode(FrozenNode(detached, core, server))
            header = MAGIC + bytes([VERSION]) + hashlib.sha256(body).digest()
            files.write_atomically(self._path, header + body, private=True)
        except BaseException:
            for index, (scheme, state) in enumerate(_as_stored(detached)):
                driver = node.platform.driver_class(scheme).resume(state, node.waiter.wake)
                node.drivers.replace(index, driver)
            if node.core.is_host:
                node.drivers.serve(local_only=node.core.roster.charter.local_only)
            raise


def _as_stored(detached: list[tuple[str, Any]]) -> Any:
    return msgspec.msgpack.decode(msgspec.msgpack.encode(detached))


def start(node: Node, path: FilePath, *, report: bool) -> Freezing:
    """Start freezing. With `report`, the outcome comes as a `Frozen` event."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidArgument(f"cannot freeze to {path!r}, which is not a path")
    with node.acting():
        node.core.check_joined()
        if not node.core.is_open:
            raise FreezeError("the session ended before it could be frozen")
        if node.is_servicing:
            raise FreezeError("a session cannot be frozen from inside its own `admit`")
        if node.errand:
            raise FreezeError("the session is being frozen already")
        node.errand = errand = Freezing(node, path, report=report)
    node.service()
    return errand


def read(path: FilePath) -> FrozenNode:
    """Read and check a freeze file."""
    name = os.fspath(path)
    try:
        with open(path, "rb") as file:
            magic, version = file.read(len(MAGIC)), file.read(1)
            if magic != MAGIC:
                raise FreezeError(f"{name} is not a freeze file, or is damaged")
            digest, body = file.read(_DIGEST_SIZE), file.read()
    except FileNotFoundError:
        raise FreezeError(f"{name} does not exist; a freeze file is used up by thawing") from None
    except OSError as error:
        raise FreezeError(f"cannot read {name}: {error.strerror}") from error
    except ValueError as error:
        raise FreezeError(f"cannot read {name!r}: {error}") from error
    if version > bytes([VERSION]):
        raise FreezeError(f"{name} has format {version[0]}, from a newer anetpy; upgrade this one")
    if version != bytes([VERSION]) or hashlib.sha256(body).digest() != digest:
        raise FreezeError(f"{name} is damaged")
    try:
        frozen = msgspec.msgpack.decode(body, type=FrozenNode)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FreezeError(f"{name} is damaged: {error}") from None
    if len(frozen.core.game) > limits.NAME:
        raise FreezeError(f"{name} is damaged: the game's name is too long")
    return frozen


def thaw(node: Node, frozen: FrozenNode, path: FilePath) -> None:
    """Bring a new node to life from a file, which is removed only if all goes well."""
    name = os.fspath(path)
    if frozen.core.message_types != node.core.codec.fingerprint:
        raise FreezeError(f"{name} was frozen with other `messages`; pass the same types")
    try:
        for scheme, state in frozen.drivers:
            node.add_driver(node.platform.driver_class(scheme).resume(state, node.waiter.wake))
        freeze_checks.check(frozen.core, node.drivers)
        if frozen.server:
            from anetpy.node.uplink import Uplink

            Uplink.thaw(node, frozen.server)
        frozen_cores.thaw(node.core, frozen.core)
        if node.uplink:
            node.uplink.member.recall_uids()
        os.remove(path)
    except (DriverError, OSError) as error:
        raise FreezeError(f"cannot thaw {name}: {error}") from error
    except _DAMAGE as error:
        raise FreezeError(f"{name} is damaged: {error!r}") from error
    node.service()
