"""Finds bots: the built-in ones by name, and users' files by path or in the algorithm folder.

A user's file is only ever loaded in a child process, even to read its name.
"""

import os
import time
from collections import deque
from pathlib import Path

from msgspec import Struct

from t2net.bots.expert import Expert
from t2net.bots.interface import Bot, BotError, BotInfo
from t2net.bots.isolated import HANG_SECONDS, LOAD_SECONDS, IsolatedRunner
from t2net.bots.novice import Novice
from t2net.bots.runner import DirectRunner, Runner

BUILT_IN: dict[str, type[Bot]] = {"expert": Expert, "novice": Novice}
SUFFIXES = (".py", ".so", ".dll", ".dylib")
LOADING_AT_ONCE = 4


class BotEntry(Struct, frozen=True):
    """A bot that can be chosen, with its `info`, or a file that is not one, with the `error`."""

    source: str
    """What `open_bot` takes."""
    info: BotInfo | None
    error: str | None = None


def open_bot(
    source: str | Path,
    folder: Path | None = None,
    *,
    wait: bool = True,
    hang_seconds: float = HANG_SECONDS,
) -> Runner:
    """Load a built-in bot, a file, or the file of that name in `folder`; or raise `BotError`.

    Unless told to `wait`, a file loads in the background, and a failure shows in `Runner.error`.
    """
    if source in BUILT_IN:
        return DirectRunner(BUILT_IN[str(source)]())
    runner = IsolatedRunner(_find(str(source), folder), hang_seconds=hang_seconds)
    if wait:
        runner.collect(wait=True)
        if runner.error:
            raise BotError(runner.error)
    return runner


class BotScan:
    """Lists the built-in bots and those in a folder, without ever making a frame wait."""

    def __init__(self, folder: Path | None, *, load_seconds: float = LOAD_SECONDS) -> None:
        self._entries = [BotEntry(name, bot().describe()) for name, bot in BUILT_IN.items()]
        self._waiting = deque(_files(folder))
        self._loading: dict[Path, Runner] = {}
        self._load_seconds = load_seconds

    @property
    def done(self) -> bool:
        return not self._waiting and not self._loading

    def poll(self) -> list[BotEntry]:
        """Return the entries so far. Later ones are added at the end."""
        for path, runner in list(self._loading.items()):
            runner.poll()
            if runner.info or runner.error:
                self._entries.append(BotEntry(str(path), runner.info, runner.error))
                self._loading.pop(path).close()
        if self._waiting and len(self._loading) < LOADING_AT_ONCE:
            path = self._waiting.popleft()
            self._loading[path] = IsolatedRunner(path, load_seconds=self._load_seconds)
        return list(self._entries)

    def close(self) -> None:
        self._waiting.clear()
        while self._loading:
            self._loading.popitem()[1].close()


def list_bots(folder: Path | None, *, load_seconds: float = LOAD_SECONDS) -> list[BotEntry]:
    """Wait for a whole `BotScan`: the built-in bots, then the files by name."""
    scan = BotScan(folder, load_seconds=load_seconds)
    while not scan.done:
        scan.poll()
        time.sleep(0.01)
    return sorted(scan.poll(), key=lambda entry: (entry.source not in BUILT_IN, entry.source))


def _files(folder: Path | None) -> list[Path]:
    """List a folder's bots. A name that starts with "_" is a helper's, and with "." is hidden."""
    found = folder.expanduser().absolute().glob("[!_.]*") if folder else ()
    return sorted(path for path in found if path.suffix.lower() in SUFFIXES and path.is_file())


def _find(source: str, folder: Path | None) -> Path:
    path = Path(os.path.expanduser(source))
    if os.path.isfile(path) and path.suffix.lower() in SUFFIXES:
        return path
    files = _files(folder)
    named = [file for file in files if source in (file.name, file.stem)]
    if len(named) == 1:
        return named[0]
    if named:
        raise BotError(f"{source!r} could be {' or '.join(file.name for file in named)}: say which")
    if path.suffix.lower() in (".c", ".cpp"):
        raise BotError(f"compile {path.name} first: cc -shared -fPIC -o {path.stem}.so {source}")
    names = ", ".join([*BUILT_IN, *(file.name for file in files)])
    raise BotError(
        f"there is no bot {source!r}: choose {names}, or the path of a {'/'.join(SUFFIXES)} file"
    )
