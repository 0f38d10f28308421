"""Runs a user's bot in a process of its own, so that a crash or a hang costs only its game."""

import logging
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from queue import Empty

from msgspec.structs import replace

from anetpy_games.child import Child, Failed
from t2net.bots import pipe
from t2net.bots.interface import Action, Result, Setup, View
from t2net.bots.runner import Runner

HANG_SECONDS = 5.0
LOAD_SECONDS = 20.0

log = logging.getLogger(__name__)


class IsolatedRunner(Runner):
    def __init__(
        self, path: Path, *, hang_seconds: float = HANG_SECONDS, load_seconds: float = LOAD_SECONDS
    ) -> None:
        super().__init__()
        self._path = path.absolute()
        self._hang_seconds = hang_seconds
        self._load_seconds = load_seconds
        self._child: Child[pipe.Request, pipe.Reply] | None = None
        self._unanswered: deque[pipe.Request] = deque()
        self._counts_late = False
        self._launch()

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self._counts_late = setup.delay_ms > 0
        if self._child is None:
            self._launch()
        self._ask(pipe.Start(setup))

    def step(self, look: Callable[[], View], *, wait: bool = False) -> Action | None:
        self.collect(wait=wait)
        if self._child is None:
            return None
        if self._unanswered or self._answers:
            self._late += self._counts_late
            return super().poll()
        view = self._with_news(look())
        self._ask(pipe.Act(replace(view, fields=dict(view.fields))))
        self.collect(wait=wait)
        return super().poll()

    def end(self, result: Result, *, wait: bool = False) -> None:
        self._answers.clear()
        self._ask(pipe.End(result))
        self.collect(wait=wait)

    def configure(self) -> None:
        if self._child is None:
            self._launch()
        if pipe.Configure() not in self._unanswered:
            self._ask(pipe.Configure())

    def poll(self) -> Action | None:
        self.collect()
        return super().poll()

    def close(self) -> None:
        super().close()
        if self._child is not None:
            self._child.dismiss()
            self._child = None

    def collect(self, *, wait: bool = False) -> None:
        """Take in the replies that have come, or `wait` for all that are due."""
        while self._child is not None:
            patience = self._patience()
            try:
                reply = self._child.replies.get(wait and patience is not None, patience)
            except Empty:
                if self._patience() != 0:
                    return
                reply = Failed(f"did not answer within {self._limit():g} seconds")
            self._receive(reply)

    def _launch(self) -> None:
        self.error = None
        self._unanswered.clear()
        self._child = Child("t2net.bots.worker", str(self._path), replies=pipe.Reply)
        self._loading = True
        self._waiting_since = time.monotonic()

    def _limit(self) -> float:
        return self._load_seconds if self._loading else self._hang_seconds

    def _patience(self) -> float | None:
        """Return the seconds left for the next reply, or None if nothing is waiting for one."""
        if self._loading or any(request != pipe.Configure() for request in self._unanswered):
            return max(0, self._waiting_since + self._limit() - time.monotonic())
        return None

    def _ask(self, request: pipe.Request) -> None:
        if self._child is None:
            return
        if self._patience() is None:
            self._waiting_since = time.monotonic()
        self._unanswered.append(request)
        self._child.send(request)

    def _receive(self, reply: pipe.Reply) -> None:
        self._waiting_since = time.monotonic()
        match reply:
            case pipe.Loaded(info):
                self.info = info
                self._loading = False
            case pipe.Answered(action) if self._unanswered:
                request = self._unanswered.popleft()
                outdated = isinstance(request, pipe.Act) and any(
                    isinstance(later, pipe.End | pipe.Start) for later in self._unanswered
                )
                if action is not None and not outdated:
                    self._answers.append(action)
            case Failed(reason):
                self._fail(f"{self._path.name} {reason}")

    def _fail(self, error: str) -> None:
        assert self._child is not None
        self._child.dismiss(grace=0)
        self._child = None
        self.error = error
        starts = [later for later in list(self._unanswered)[1:] if isinstance(later, pipe.Start)]
        if starts and not self._loading:
            # The fault belongs to an earlier game, and must not cost the one that has begun.
            log.warning("%s", error)
            self._launch()
            self._ask(starts[-1])
