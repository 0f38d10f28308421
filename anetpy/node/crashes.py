"""Crash and assertion reports, kept on the player's machine. Nothing here sends them anywhere.

A report is a JSON file that holds a traceback, but no variables, and `~` for the home folder.
Recording never raises: it happens when the game is in trouble already.
"""

import faulthandler
import logging
import os
import re
import sys
import threading
import traceback
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, NoReturn, Self

from msgspec import DecodeError, json

from anetpy import files, limits
from anetpy.errors import AnetError, ConfigError
from anetpy.lobby.crashes import LONGEST_TRACEBACK, CrashReport
from anetpy.session import checks

_log = logging.getLogger("anetpy")

MOST_KEPT = 20

_SOURCE_LINE = re.compile(r"^[ |]*File \".*\n(?:[ |]*    (?!File \").*\n)+", re.MULTILINE)
_LITERAL = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1?""")

_installed: list[CrashReports] = []


class CrashReports:
    """One game's reports. In a `with` block, or after `install`, uncaught errors are recorded."""

    def __init__(self, game: str, version: str = "", folder: files.FilePath | None = None) -> None:
        self._game = checks.text(game, "a game's name")
        self._version = checks.text(version, "a version")
        if folder is None:
            from platformdirs import user_data_path

            folder = user_data_path("anetpy", appauthor=False) / "crashes" / _digest(game)
        self.folder = Path(folder).absolute()
        self._hooks = ExitStack()

    def __enter__(self) -> Self:
        return self.install()

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.uninstall()
        if isinstance(error, Exception):
            self.record(error)

    def install(self) -> Self:
        """Record what no thread catches, and faults of the interpreter. Both are still fatal."""
        if self not in _installed:
            _installed.append(self)
            self._hooks.callback(_installed.remove, self)
            self._hook_exceptions()
            if not faulthandler.is_enabled():
                with suppress(OSError):
                    self._hook_faults()
        return self

    def uninstall(self) -> None:
        """Undo `install`."""
        self._hooks.close()

    def record(self, error: BaseException) -> bool:
        """Keep a report of an exception, and tell whether it is a new one."""
        kind: Any = "assertion" if isinstance(error, AssertionError) else "crash"
        text = "".join(traceback.format_exception(error))
        summary = f"{type(error).__name__}: {traceback.TracebackException.from_exception(error)}"
        return self._keep(kind, summary, text, _places(error.__traceback__) or summary)

    def record_assertion(self, claim: str) -> bool:
        """Keep a report that something the caller relies on is not so, and carry on."""
        stack = "".join(traceback.format_stack(sys._getframe(1)))
        return self._keep("assertion", str(claim), stack, stack)

    def pending(self) -> list[CrashReport]:
        """Return the reports that have not been uploaded."""
        reports = []
        for path in sorted(self.folder.glob("*.json")):
            with suppress(OSError, DecodeError, UnicodeDecodeError):  # Another version's, perhaps.
                reports.append(json.decode(path.read_bytes(), type=CrashReport))
        return reports

    def discard(self, report: CrashReport) -> None:
        """Delete a report."""
        with suppress(OSError):
            for path in self.folder.glob(f"*-{report.id}.json"):
                path.unlink()

    def _keep(
        self, kind: Literal["crash", "assertion"], summary: str, text: str, place: str
    ) -> bool:
        report = CrashReport(
            id=os.urandom(16).hex(),
            game=self._game,
            version=self._version,
            platform=f"{sys.platform}, Python {sys.version_info[0]}.{sys.version_info[1]}",
            kind=kind,
            summary=_private(summary)[: limits.DETAIL],
            traceback=_private(_SOURCE_LINE.sub(_without_literals, text))[-LONGEST_TRACEBACK:],
        )
        fingerprint = _digest(f"{self._version}\n{kind}\n{place}")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            kept = list(self.folder.glob("*.json"))
            if any(path.name.startswith(fingerprint) for path in kept):
                return False
            for path in sorted(kept, key=os.path.getmtime, reverse=True)[MOST_KEPT - 1 :]:
                path.unlink()
            path = self.folder / f"{fingerprint}-{report.id}.json"
            files.write_atomically(path, json.format(json.encode(report)), private=True)
        except (OSError, ConfigError) as error:
            _log.warning("a crash report was not saved: %s", error)
            return False
        return True

    def _hook_exceptions(self) -> None:
        main_hook, thread_hook = sys.excepthook, threading.excepthook

        def in_main(kind: type[BaseException], error: BaseException, trace: Any) -> None:
            if isinstance(error, Exception):
                self.record(error)
            main_hook(kind, error, trace)

        def in_thread(uncaught: threading.ExceptHookArgs) -> None:
            if isinstance(uncaught.exc_value, Exception):
                self.record(uncaught.exc_value)
            thread_hook(uncaught)

        sys.excepthook, threading.excepthook = in_main, in_thread
        self._hooks.callback(setattr, sys, "excepthook", main_hook)
        self._hooks.callback(setattr, threading, "excepthook", thread_hook)

    def _hook_faults(self) -> None:
        """A dying interpreter can only append to an open file, so the next run makes the report."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"fatal-{_digest(self._version)}.txt"
        file = self._hooks.enter_context(path.open("ab"))
        if dump := path.read_bytes().decode(errors="replace"):
            self._keep("crash", dump.partition("\n")[0], dump, dump.partition("File")[2])
            file.truncate(0)
        faulthandler.enable(file, all_threads=False)
        self._hooks.callback(faulthandler.disable)


def fail_on_purpose() -> NoReturn:
    """Do as `fault=1` asks. The report is kept even if the game catches the error."""
    try:
        raise AnetError("failing on purpose, because the settings say fault=1")
    except AnetError as error:
        for reports in _installed:
            reports.record(error)
        raise


def _places(trace: TracebackType | None) -> str:
    """Name where an error arose, whatever its message and whoever caught it."""
    return "".join(f"{each.filename}:{each.lineno}" for each in traceback.extract_tb(trace)[-1:])


def _without_literals(frame: re.Match[str]) -> str:
    """Blank the strings in a frame's source, where a program may have typed its password."""
    place, _, source = frame[0].partition("\n")
    return place + "\n" + _LITERAL.sub(r"\1...\1", source)


def _private(text: str) -> str:
    home = os.path.expanduser("~")
    if len(home) > 1:
        text = text.replace(repr(home)[1:-1], "~").replace(home, "~")
    return text.encode(errors="replace").decode()


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]
