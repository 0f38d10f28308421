"""Downloading a patch, and running it when the game asks.

Until all of it has arrived and matches the hash that the publisher signed, a patch lies under
another name, which holds the start of that hash: another version's leftovers are never resumed.
Pieces are written at their own places, so two downloads to one path cannot garble it.
"""

from __future__ import annotations

import glob
import hashlib
import os
import subprocess
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from anetpy.errors import Problem, ServerError
from anetpy.lobby.calls import Call
from anetpy.lobby.updates import CHUNK, FetchChunk, Update

if TYPE_CHECKING:
    from anetpy.files import FilePath
    from anetpy.node.uplink import Uplink

_WIDEST_WINDOW = 8
_TAG_DIGITS = 12


class Download(Call[Path]):
    """A call whose result is the patch's path. `received` of its `size` bytes have arrived."""

    def __init__(
        self, uplink: Uplink, lock: AbstractContextManager[object], update: Update, path: FilePath
    ) -> None:
        super().__init__(uplink)
        self._caller, self._lock, self._update = uplink.caller, lock, update
        self._path = Path(path).absolute()
        self._part = Path(f"{self._path}.{update.sha256.hex()[:_TAG_DIGITS]}.part")
        self._early: dict[int, bytes] = {}
        self._window, self._next = 1, 0
        self._hash = hashlib.sha256()
        self.size, self.received = update.size, 0
        try:
            self._resume()
        except OSError as error:
            self._fail_to_write(error)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return self.received / self.size

    def cancel(self) -> None:
        """Stop. What has arrived is kept for the next attempt."""
        with self._lock:
            if not self.done:
                self.settle(error=ServerError(Problem.CLOSED, "the download was cancelled"))

    def _resume(self) -> None:
        if self._finish_if_there():
            return
        self._part.parent.mkdir(parents=True, exist_ok=True)
        parts = f"{glob.escape(self._path.name)}.{'[0-9a-f]' * _TAG_DIGITS}.part"
        for leftover in set(self._path.parent.glob(parts)) - {self._part}:
            leftover.unlink(missing_ok=True)
        with self._part.open("a+b") as file:
            self._next = min(file.tell(), self.size - 1) // CHUNK
            self.received = file.truncate(self._next * CHUNK)
            file.seek(0)
            self._hash = hashlib.file_digest(file, "sha256")
        self._fill_window()

    def _finish_if_there(self) -> bool:
        if is_there := self._path.exists() and _is_patch(self._path, self._update):
            self.received = self.size
            self.settle(self._path)
        return is_there

    def _fill_window(self) -> None:
        while self._next * CHUNK < min(self.size, self.received + self._window * CHUNK):
            self._next += 1
            self._ask(self._next - 1)

    def _ask(self, number: int) -> None:
        call = self._caller.ask(FetchChunk(self._update.sha256, number))
        call.when_done(partial(self._take, number))

    def _take(self, number: int, call: Call[bytes]) -> None:
        if self.done:
            return
        if call.error and call.error.problem is Problem.BUSY:
            self._window = 1
            self._ask(number)
        elif call.error:
            self.settle(error=call.error)
        elif len(data := call.result()) != min(CHUNK, self.size - number * CHUNK):
            self._reject()
        else:
            self._early[number * CHUNK] = data
            # A slow line never gets so many requests at once that the last ones time out.
            self._window = min(self._window + 1, _WIDEST_WINDOW)
            try:
                self._write()
            except OSError as error:
                self._fail_to_write(error)

    def _write(self) -> None:
        if not self._part.exists() and self._finish_if_there():
            return
        with self._part.open("r+b") as file:
            file.seek(self.received)
            while data := self._early.pop(self.received, b""):
                self.received += file.write(data)
                self._hash.update(data)
        if self.received < self.size:
            self._fill_window()
        elif self._hash.digest() == self._update.sha256:
            self.settle(self._part.replace(self._path))
        else:
            self._part.unlink()
            self._reject()

    def _reject(self) -> None:
        self.settle(error=ServerError(Problem.NOT_AUTHENTIC, "the patch is not the publisher's"))

    def _fail_to_write(self, error: OSError) -> None:
        detail = f"{self._path} cannot be written: {error.strerror}"
        self.settle(error=ServerError(Problem.FAILED, detail))


def run_update(
    update: Update, path: FilePath, arguments: Sequence[str] = (), *, opener: Sequence[str] = ()
) -> subprocess.Popen[bytes]:
    """Check a downloaded patch once more, and start it. The game should then exit.

    `opener` is the command that takes the patch's path, if the patch is not itself a program.
    """
    path = Path(path).absolute()
    if not _is_patch(path, update):
        raise ServerError(Problem.NOT_AUTHENTIC, f"{path} is not the publisher's patch")
    if not opener:
        os.chmod(path, 0o700)
    return subprocess.Popen([*opener, path, *arguments])


def _is_patch(path: Path, update: Update) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest() == update.sha256
