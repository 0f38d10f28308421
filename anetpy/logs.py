"""Applies a `Config`'s logging settings to the "anetpy" logger.

Without such settings the logger is left to the program, and prints nothing by itself but the
warning that the network is being simulated. The log is one for the process, so the last settings
given hold; a `Config` that has none changes nothing.
"""

import logging
import sys

from msgspec import structs

from anetpy.config import Conditions, Config, Logging
from anetpy.errors import ConfigError

log = logging.getLogger("anetpy")
log.addHandler(logging.NullHandler())

datagram_log = log.getChild("datagrams")
_simulation_log = log.getChild("simulation")

_FORMAT = logging.Formatter("%(asctime)s %(process)d %(levelname)s: %(message)s")


class _Reopened(logging.FileHandler):
    """Holds the file only while it writes, so that it can be moved or deleted at any time."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            super().emit(record)
        except OSError:
            self.handleError(record)
        self.close()


class _Output(logging.Handler):
    """Picks the records that the settings ask for, and writes them to the destination."""

    debug_print = False

    def __init__(self, settings: Logging) -> None:
        self.writers = _open_writers(settings)
        super().__init__()
        self.settings = settings
        self.everything = settings.everything
        for writer in self.writers:
            writer.setFormatter(_FORMAT)

    def emit(self, record: logging.LogRecord) -> None:
        if self._wants(record):
            for writer in self.writers:
                if record.levelno >= writer.level:
                    writer.handle(record)

    def _wants(self, record: logging.LogRecord) -> bool:
        settings = self.settings
        is_warning, is_error = record.levelno == logging.WARNING, record.levelno > logging.WARNING
        if (is_warning and settings.after_warning) or (is_error and settings.after_error):
            self.everything = True
        return (
            self.everything
            or record.name in (datagram_log.name, _simulation_log.name)
            or (is_warning and settings.warnings)
            or (is_error and settings.errors)
            or (settings.marked and str(record.msg).startswith("@"))
            or (settings.while_enabled and self.debug_print)
        )

    def close(self) -> None:
        for writer in self.writers:
            writer.close()
        super().close()


def _open_writers(settings: Logging) -> list[logging.Handler]:
    match settings.to:
        case "nowhere":
            return []
        case "stdout":
            return [logging.StreamHandler(sys.stdout)]
        case "stderr" | None:
            return [logging.StreamHandler(sys.stderr)]
    kind = logging.FileHandler if settings.to == "file" else _Reopened
    try:
        file = kind(settings.file, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise ConfigError(
            f"{settings.file}: the log cannot be written: {error.strerror}"
        ) from error
    if settings.to != "reopened+stderr":
        return [file]
    screen = logging.StreamHandler(sys.stderr)
    screen.setLevel(logging.ERROR)
    return [file, screen]


_announced: set[Conditions] = set()


def configure(config: Config) -> None:
    """Apply the logging settings, and warn of simulated trouble. Repeating it changes nothing."""
    if config.logging != Logging(file=config.logging.file):
        _install(config.logging)
    if config.conditions and config.conditions not in _announced:
        _announced.add(config.conditions)
        _announce(config.conditions)


def enable_debug_print(on: bool = True) -> None:
    """Start or end a stretch of the program that `IfEnabled` logs whole."""
    _Output.debug_print = on


def _install(settings: Logging) -> None:
    previous = [handler for handler in log.handlers if isinstance(handler, _Output)]
    if any(handler.settings == settings for handler in previous):
        return
    log.addHandler(_Output(settings))
    log.setLevel(logging.DEBUG)
    log.propagate = False  # Or the program's own handlers would get every debug message.
    for handler in previous:
        log.removeHandler(handler)
        handler.close()


def _announce(conditions: Conditions) -> None:
    perfect = structs.asdict(Conditions())
    changed = structs.asdict(conditions).items() - perfect.items()
    trouble = ", ".join(f"{name}={value:g}" for name, value in sorted(changed))
    # A forgotten dp.ini ruins a game, so this shows even where nobody has set up logging.
    is_heard = len(log.handlers) > 1 or logging.root.handlers
    screen = logging.NullHandler() if is_heard else logging.StreamHandler()
    _simulation_log.addHandler(screen)
    _simulation_log.warning("anetpy is simulating a bad network: %s", trouble)
    _simulation_log.removeHandler(screen)
