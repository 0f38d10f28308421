"""The keys of dp.ini: their names, units and ranges, and the settings that they become.

A bad value, or a key that looks like a slip for a known one, is an error. Other keys and sections
belong to the game and are left alone. A key without a value counts as absent.
"""

import os
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

from msgspec import Struct

from anetpy.errors import ConfigError
from anetpy.files import FilePath, read_ini

_YES = ("1", "yes", "on", "true")
_NO = ("0", "no", "off", "false")
_GROUPED_THOUSANDS = r"[1-9]\d{0,2}([,.'_\s]\d{3})+"


class Settings(Struct):
    """Keyword arguments for `Config`, `Conditions` and `Logging`."""

    config: dict[str, Any] = {}
    conditions: dict[str, Any] = {}
    logging: dict[str, Any] = {}


class _Number(Struct, frozen=True):
    """Parses a number within a range. Its unit may be written after it."""

    low: int
    high: int
    unit: str = ""
    whole: bool = True
    divisor: int = 1

    def __call__(self, text: str) -> float:
        digits = text.partition("#")[0].strip().lower().removesuffix(self.unit).strip()
        if self.whole and re.fullmatch(_GROUPED_THOUSANDS, digits):
            digits = re.sub(r"\D", "", digits)
        digits = re.sub(r"\.00?$", "", digits)
        try:
            value = int(digits) if self.whole else float(digits.replace(",", "."))
        except ValueError:
            value = self.low - 1
        if not self.low <= value <= self.high:
            kind = "whole number" if self.whole else "number"
            raise ValueError(f"a {kind} from {self.low} to {self.high} {self.unit}".strip())
        return value if self.divisor == 1 else value / self.divisor


def _switch(text: str) -> bool:
    word = text.partition("#")[0].strip().lower()
    if word not in _YES + _NO and not word.isdecimal():
        raise ValueError(f"one of {', '.join(_YES + _NO)}")
    return word not in _NO and bool(word.strip("0"))


def _file_name(text: str) -> str:
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        raise ValueError("a name that this locale can spell") from None
    return text


def _trace_folder(text: str) -> str | None:
    if text.lower() in _YES + _NO:
        return "traces" if _switch(text) else None
    return _file_name(text)


_PERCENT = _Number(0, 100, "%", whole=False, divisor=100)
_MILLISECONDS = _Number(0, 5000, "ms", divisor=1000)
_BITS_PER_SECOND = _Number(0, 100_000_000, "bps")

_KEYS: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    "pktloss": ("conditions", "loss", _PERCENT),
    "burst": ("conditions", "burst", _Number(1, 100, whole=False)),
    "backbone_ms": ("conditions", "delay", _MILLISECONDS),
    "jitter_ms": ("conditions", "jitter", _MILLISECONDS),
    "reorder": ("conditions", "reorder", _PERCENT),
    "duplicate": ("conditions", "duplicate", _PERCENT),
    "bitsPerSec": ("conditions", "bandwidth", lambda text: _BITS_PER_SECOND(text) or None),
    "queue_ms": ("conditions", "queue", _MILLISECONDS),
    "mtu": ("conditions", "mtu", _Number(576, 65535)),
    "seed": ("config", "seed", _Number(0, 2**64 - 1)),
    "timeout": ("config", "timeout", _Number(10, 86400, "s")),
    "portnum": ("config", "port", _Number(1024, 65535)),
    "lan": ("config", "lan", str),
    "trace": ("config", "trace", _trace_folder),
    "trace_payloads": ("config", "trace_payloads", _switch),
    "fault": ("config", "fault", _switch),
    "nouploadcrash": ("config", "upload_crashes", lambda text: not _switch(text)),
    "All": ("logging", "everything", _switch),
    "Warning": ("logging", "warnings", _switch),
    "Error": ("logging", "errors", _switch),
    "OnceWarning": ("logging", "after_warning", _switch),
    "OnceError": ("logging", "after_error", _switch),
    "At": ("logging", "marked", _switch),
    "DumpBuffer": ("logging", "datagrams", _switch),
    "IfEnabled": ("logging", "while_enabled", _switch),
    "Logfile": ("logging", "file", _file_name),
    # Of the destinations that are switched on, the first in this table wins.
    "ToNull": ("logging", "to", lambda text: "nowhere" if _switch(text) else None),
    "ToStdout": ("logging", "to", lambda text: "stdout" if _switch(text) else None),
    "ToMono": ("logging", "to", lambda text: "stderr" if _switch(text) else None),
    "ToLog": ("logging", "to", lambda text: "file" if _switch(text) else None),
    "ToALog": ("logging", "to", lambda text: "reopened" if _switch(text) else None),
    "ToALogScr": ("logging", "to", lambda text: "reopened+stderr" if _switch(text) else None),
}


def read_settings(path: FilePath) -> Settings:
    """Return what the file sets, in the SDK's names and units."""
    sections = read_ini(path, own=["", "Debug"])
    written = sections.get("debug", {}) | sections.get("", {})
    if "debug" not in sections:
        _refuse_slips(path, "section", sections, ["Debug"])
    _refuse_slips(path, "key", written, _KEYS)

    settings = Settings()
    for key, (part, name, parse) in _KEYS.items():
        if text := written.get(key.lower()):
            try:
                value = parse(text)
            except ValueError as allowed:
                raise ConfigError(f"{path}: {key} must be {allowed}, not {text[:80]!r}") from None
            if value is not None:
                getattr(settings, part).setdefault(name, value)
    folder = os.path.dirname(os.path.abspath(path))
    if "trace" in settings.config:
        settings.config["trace"] = os.path.join(folder, settings.config["trace"])
    if settings.logging:
        settings.logging["file"] = os.path.join(folder, settings.logging.get("file", "dp.log"))
    return settings


def _refuse_slips(path: FilePath, kind: str, written: Iterable[str], known: Iterable[str]) -> None:
    spellings = {name.lower(): name for name in known}
    for name in written:
        if name not in spellings and (near := get_close_matches(name, spellings, 1, cutoff=0.78)):
            raise ConfigError(
                f"{path}: unknown {kind} {name!r}; did you mean {spellings[near[0]]}?"
            )
