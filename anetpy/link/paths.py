"""Which way a link's packets go.

A direct path is used only after it has echoed a challenge, so nobody can point a link at a third
party. Until one has, or when it goes silent, the relay is used.
"""

import math
from collections.abc import Sequence

from anetpy.link.owner import Entropy, Path
from anetpy.link.wire import TOKEN

_MAX_CANDIDATES = 12
_FIRST_WAIT = 0.1
_LONGEST_WAIT = 15.0
_TRIES_FOR_A_SIGHTING = 8


class _Candidate:
    __slots__ = ("due_at", "token", "tries")

    def __init__(self, token: bytes) -> None:
        self.token = token
        self.due_at = -math.inf
        self.tries = 0


class Paths:
    """The path in use, the ones offered, and the ones being tried."""

    __slots__ = ("_candidates", "_entropy", "direct", "due_at", "offered", "proven", "relay")

    def __init__(self, entropy: Entropy) -> None:
        self._entropy = entropy
        self.direct: Path | None = None
        """The direct path in use."""
        self.proven: Path | None = None
        """The last direct path that worked."""
        self.relay: Path | None = None
        self.offered: list[Path] = []
        self.due_at = math.inf
        """When `challenges` next has something to do."""
        self._candidates: dict[Path, _Candidate] = {}

    @property
    def current(self) -> Path | None:
        """The path to send on."""
        return self.direct or self.relay or self.proven

    def untried(self) -> list[Path]:
        """Return the direct paths where the peer may be."""
        return [*self.offered, *self._candidates]

    def offer(self, direct: Sequence[Path], relay: Path | None) -> None:
        """Take the owner's word on where the peer may be."""
        self.offered = list(direct)[: _MAX_CANDIDATES - 2]
        self.relay = relay
        if self.direct is None:
            self._try_offered()

    def adopt(self, path: Path) -> None:
        """Use a direct path that has answered."""
        self.direct = self.proven = path
        self._candidates.clear()
        self.due_at = math.inf

    def sighted(self, path: Path) -> None:
        """The peer's newest packet came by a direct path that is not in use."""
        candidate = self._candidates.get(path)
        if candidate is None or candidate.tries > _TRIES_FOR_A_SIGHTING:
            self._try(path)

    def went_silent(self) -> None:
        """Fall back on the relay, and look for a direct path again."""
        if self.relay is not None or self.offered:
            self.direct = None
            self._try_offered()

    def answered(self, token: bytes) -> None:
        """Take the echo of a challenge."""
        for path, candidate in self._candidates.items():
            if candidate.token == token:
                self.adopt(path)
                return

    def challenges(self, now: float) -> list[tuple[Path, bytes]]:
        """Return the paths that are due a challenge, with their tokens."""
        due = []
        for path, candidate in list(self._candidates.items()):
            if candidate.due_at > now:
                continue
            lasting = path in self.offered or path == self.proven
            if candidate.tries >= _TRIES_FOR_A_SIGHTING and not lasting:
                del self._candidates[path]
                continue
            candidate.due_at = now + min(
                _LONGEST_WAIT, _FIRST_WAIT * 1.3 ** min(candidate.tries, 30)
            )
            candidate.tries += 1
            due.append((path, candidate.token))
        self.due_at = min((each.due_at for each in self._candidates.values()), default=math.inf)
        return due

    def _try_offered(self) -> None:
        for path in [*self.offered, *filter(None, [self.proven])]:
            if path not in self._candidates or path == self.proven:
                self._try(path)

    def _try(self, path: Path) -> None:
        if path in self._candidates:
            self._candidates[path].tries = 0
            self._candidates[path].due_at = -math.inf
        else:
            if len(self._candidates) >= _MAX_CANDIDATES:
                self._candidates.popitem()
            self._candidates[path] = _Candidate(self._entropy(TOKEN))
        self.due_at = -math.inf
