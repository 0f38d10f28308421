"""Which way a link's packets go.

A direct path is used only after it has echoed a challenge, so nobody can point a link at a third
party. Until one has, or when it goes silent, the relay is used.
"""

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING

from anetpy.link.owner import RELAY, Path
from anetpy.link.wire import CHALLENGE, RESPONSE, TOKEN

if TYPE_CHECKING:
    from anetpy.link.link import Link

_MAX_CANDIDATES = 12
_FIRST_WAIT = 0.1
_LONGEST_WAIT = 15.0
_TRIES_FOR_A_SIGHTING = 8
_SILENT_SECONDS = 0.5


class _Candidate:
    __slots__ = ("due_at", "token", "tries")

    def __init__(self, token: bytes) -> None:
        self.token = token
        self.due_at = -inf
        self.tries = 0


class Paths:
    """The path in use, the ones offered, and the ones being tried."""

    __slots__ = (
        "_candidates",
        "_carrier",
        "_fell_back_for",
        "_link",
        "direct",
        "may_be_busy",
        "offered",
        "proven",
        "relay",
        "round_trip_guess",
    )

    def __init__(self, link: Link) -> None:
        self._link = link
        self.direct: Path | None = None
        """The direct path in use."""
        self.proven: Path | None = None
        """The last direct path that worked."""
        self.relay: Path | None = None
        self.offered: list[Path] = []
        self.may_be_busy = False
        """Whether the path's driver pushes back."""
        self.round_trip_guess = 0.0
        self._carrier: int | None = None
        """The one that the sender is set up for."""
        self._candidates: dict[Path, _Candidate] = {}
        self._fell_back_for = -inf

    def trust(self, path: Path) -> None:
        """Use a path that has answered."""
        if path[0] == RELAY:
            self.relay = path
        else:
            self.direct = self.proven = path
            self._candidates.clear()
        self.follow()

    def offer(self, direct: Sequence[Path], relay: Path | None) -> None:
        """Take the owner's word on where the peer may be."""
        self.offered, self.relay = list(direct)[: _MAX_CANDIDATES - 2], relay
        if self.direct is None:
            self._try_all()
        self.follow()

    def possible(self) -> list[Path]:
        """Return every path where the peer may be."""
        paths = [self._link.path, self.relay, *self.offered, *self._candidates]
        return [path for path in dict.fromkeys(paths) if path is not None]

    def follow(self) -> None:
        """Move the link to the best path, at the next `run`."""
        link = self._link
        old, link.path = link.path, self.direct or self.relay or self.proven
        if link.path != old and link.sender.flight.bytes:
            link.sender.flight.forget_timing()
            link.ping()
        link.liveness.in_doubt = True
        link.review()

    def sighted(self, path: Path) -> None:
        """The peer was last heard from by this path: try it, if it is new."""
        if path[0] != RELAY and path != self.direct:
            candidate = self._candidates.get(path)
            if candidate is None or candidate.tries > _TRIES_FOR_A_SIGHTING:
                self._try(path)

    def on_packet(self, path: Path, *, is_probe: bool) -> None:
        """The peer's newest packet came by this path."""
        link = self._link
        if not (is_probe and self.direct):
            self.sighted(path)
        owes_ack = link.receiver.acks.due_at < inf
        if path[0] == RELAY and self.direct and owes_ack and not link.sender.flight.bytes:
            link.ping()  # The peer has given up on the direct path; see whether we should too.

    def on_frame(self, path: Path, code: int, token: bytes) -> None:
        """Echo a challenge, or take the echo of one."""
        if code == CHALLENGE:
            self._send(path, RESPONSE, token)
            return
        for tried, candidate in list(self._candidates.items()):
            if candidate.token == token:
                self.trust(tried)

    def fall_back_at(self) -> float:
        """Return when the wait for an ack will have been long enough to blame the path."""
        since = self._link.sender.flight.progress_at
        if since <= self._fell_back_for or not (self.relay or self.offered):
            return inf
        return since + max(_SILENT_SECONDS, 2.5 * self._link.liveness.patience())

    def fall_back(self) -> None:
        """Use the relay, and look for a direct path again."""
        self._fell_back_for = self._link.sender.flight.progress_at
        self.direct = None
        self._try_all()
        self.follow()
        self._prepare_sender()

    def run(self, now: float) -> None:
        """Send the challenges that are due."""
        self._prepare_sender()
        if not self._link.is_keyed:
            return
        for path, candidate in list(self._candidates.items()):
            lasting = path in self.offered or path == self.proven
            if candidate.due_at > now:
                continue
            if candidate.tries >= _TRIES_FOR_A_SIGHTING and not lasting:
                del self._candidates[path]
                continue
            wait = _FIRST_WAIT * 1.3 ** min(candidate.tries, 30)
            candidate.due_at = now + min(_LONGEST_WAIT, wait)
            candidate.tries += 1
            self._send(path, CHALLENGE, candidate.token)

    def deadline(self) -> float:
        """Return when `run` is next due."""
        if not (self._candidates and self._link.is_keyed):
            return inf
        return min(candidate.due_at for candidate in self._candidates.values())

    def _prepare_sender(self) -> None:
        link = self._link
        if link.path is not None and link.path[0] != self._carrier:
            self._carrier = link.path[0]
            capabilities = link.shared.owner.path_capabilities(link.path)
            self.may_be_busy = bool(capabilities.bytes_per_second) or not capabilities.mesh
            round_trip = link.rtt or self.round_trip_guess
            link.sender.use_path(capabilities, round_trip, is_forwarded=self._carrier == RELAY)

    def _send(self, path: Path, code: int, token: bytes) -> None:
        self._link.send_aside(path, self._link.sender.seal_alone(code.to_bytes() + token))

    def _try_all(self) -> None:
        for path in self.offered:
            if path not in self._candidates:
                self._try(path)
        if self.proven:
            self._try(self.proven)

    def _try(self, path: Path) -> None:
        old = self._candidates.pop(path, None)
        if len(self._candidates) >= _MAX_CANDIDATES:
            self._candidates.popitem()
        self._candidates[path] = _Candidate(old.token if old else self._link.shared.entropy(TOKEN))
        self._link.review()
