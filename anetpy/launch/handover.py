"""Passes a session from a launcher to a game and back, through freeze.dat.

The file is in the game's folder, where the game runs. If that cannot be written, or another launch
is using it, the file is in a private folder instead; the environment always tells which. The
launcher holds a lock until the game ends, by which the game knows that someone is still waiting.
"""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from anetpy.errors import FreezeError, NotJoined
from anetpy.launch.foreign import ForeignMessages, fingerprint
from anetpy.launch.game import ENTRANCE, Game, LaunchError
from anetpy.node import freezing

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from anetpy.config import Config
    from anetpy.node.session import Session
    from anetpy.session.admission import Admit

FREEZE_FILE = "freeze.dat"
_FREEZE_VARIABLE = "ANETPY_FREEZE"
_LOCK_VARIABLE = "ANETPY_LAUNCHER"


class Outcome(Struct, frozen=True):
    """How a launched game ended."""

    status: int
    """Its exit status. By custom, anything but 0 asks the launcher to quit as well."""
    session: Session | None
    """The session, if the game handed it back or never took it."""


# The launcher's side.


def run(
    game: Game, session: Session, arguments: Sequence[str] = (), *, config: Config | None = None
) -> Outcome:
    """Freeze a session, start the game with it, and wait for the game to end.

    `arguments` follow those of anet.inf. `config` is for the session that comes back.
    """
    command = [*game.command(), *arguments]
    with _claim(game.folder) as (file, lock):
        session.freeze(file)
        try:
            status = _execute(game, command, {_FREEZE_VARIABLE: str(file), _LOCK_VARIABLE: lock})
        except (OSError, ValueError) as error:
            failure = LaunchError(f"cannot start {command[0]}: {error}")
            failure.session = _take_back(file, config)
            raise failure from error
        return Outcome(status, _take_back(file, config))


def _execute(game: Game, command: list[str], variables: dict[str, str]) -> int:
    import subprocess

    environment = os.environ | variables
    if settings := environment.get("ANETPY_INI"):
        environment["ANETPY_INI"] = os.path.abspath(settings)
    flags = 0
    if sys.platform == "win32" and game.new_console:
        flags = subprocess.CREATE_NEW_CONSOLE
    process = subprocess.Popen(command, cwd=game.folder, env=environment, creationflags=flags)
    while True:
        with suppress(KeyboardInterrupt):  # The game gets it too, and may want to say goodbye.
            return process.wait()


def _take_back(file: Path, config: Config | None) -> Session | None:
    if not file.exists():
        return None
    types = freezing.read(file).core.message_types
    messages = ForeignMessages(types.hex()) if types else None
    return ENTRANCE.thaw(file, messages=messages, config=config)


@contextmanager
def _claim(folder: Path) -> Iterator[tuple[Path, str]]:
    """Yield a freeze file that no other launch uses, and the path of the lock that says so."""
    from tempfile import TemporaryDirectory

    from platformdirs import user_cache_path

    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]
    locks = user_cache_path("anetpy", appauthor=False, ensure_exists=True)
    with _holding(locks / f"{name}.lock") as lock:
        if lock and os.access(folder, os.W_OK):
            if (file := folder / FREEZE_FILE).exists():
                raise LaunchError(f"{file} holds an earlier session; thaw it or delete it")
            yield file, lock.lock_file
            return
    with TemporaryDirectory(prefix="anetpy-") as private, _holding(Path(private, "lock")):
        yield Path(private, FREEZE_FILE), os.path.join(private, "lock")


@contextmanager
def _holding(path: Path) -> Iterator[BaseFileLock | None]:
    """Hold a lock, or yield None if someone else does."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, blocking=False)
    with suppress(Timeout):
        lock.acquire()
    try:
        yield lock if lock.is_locked else None
    finally:
        lock.release()


# The game's side.


def resume(
    *,
    messages: Sequence[type[Struct]] | None = None,
    config: Config | None = None,
    admit: Admit | None = None,
) -> Session | None:
    """Return the session that this game was launched with, or None if it was started by itself."""
    file = os.environ.get(_FREEZE_VARIABLE) or FREEZE_FILE
    if not os.path.exists(file):
        return None
    if freezing.read(file).core.message_types.hex() != (ours := fingerprint(messages)):
        needed = f"Messages={ours}" if ours else "no Messages key"
        raise FreezeError(f"the launcher expected other message types; anet.inf must have {needed}")
    return ENTRANCE.thaw(file, messages=messages, config=config, admit=admit)


def hand_back(session: Session) -> bool:
    """Return the session to the launcher, or close it if none waits. Tell which was done.

    Exit soon afterwards: the launcher thaws it then, and peers wait for two minutes.
    """
    if _launcher_waits():
        with suppress(NotJoined, FreezeError):
            session.freeze(os.environ[_FREEZE_VARIABLE])
            return True
    session.close()
    return False


def _launcher_waits() -> bool:
    if not (path := os.environ.get(_LOCK_VARIABLE)) or _FREEZE_VARIABLE not in os.environ:
        return False
    with _holding(Path(path)) as lock:
        return lock is None
