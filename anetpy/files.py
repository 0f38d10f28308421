"""The one reader for users' text and ini files, and a writer that never leaves half a file.

Text may be UTF-8, UTF-16 or Windows-1252, with any line endings. Every failure is a `ConfigError`
that names the file and the cause. Libraries load on first use, to keep `import anetpy` quick.
"""

import os
import re
import sys
import time
from collections.abc import Collection
from contextlib import suppress

from anetpy.errors import ConfigError
from anetpy.limits import MIB

type FilePath = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 * MIB

# In order of trust: Windows-1252 fits almost any bytes, and UTF-8 hardly ever fits by chance.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Windows refuses to replace a file that a reader or a virus scanner has open for a moment.
_REPLACE_PAUSES = (0.01, 0.05, 0.2, 0.5) if sys.platform == "win32" else ()
_DOS_END_OF_FILE = "\x1a"
# A lone "#" starts a comment, but "#ff0000" and "Game #2" are values.
_COMMENT = r";|\s#(?:\s|$)"
_QUOTED = rf"""(["'])((?:(?!\1).)*)\1\s*(?:$|{_COMMENT}|#)"""
_TITLES = {
    "address",
    "addresses",
    "agents",
    "hostname",
    "hosts",
    "ip",
    "machines",
    "servers",
    "url",
}
_TITLES_OR_NAMES = {"agent", "description", "host", "location", "machine", "name", "server"}


def read_text(path: FilePath) -> str:
    """Return a file's text, without a byte order mark and with "\\n" ending its lines."""
    try:
        with open(path, "rb") as file:
            return decode_text(file.read(MAX_TEXT_BYTES + 1), path)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeEncodeError as error:
        raise ConfigError(f"{path}: cannot be read: this locale cannot spell its name") from error


def decode_text(data: bytes, source: FilePath) -> str:
    """Do as `read_text`, with bytes that have been read already. Errors name `source`."""
    from charset_normalizer import from_bytes

    if len(data) > MAX_TEXT_BYTES:
        raise ConfigError(f"{source}: is larger than the limit of {MAX_TEXT_BYTES // MIB} MiB")
    # Maps and settings look like noise beside prose, so no amount of it disqualifies an encoding.
    fits = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    match = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise ConfigError(f"{source}: is not text; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text).rstrip(_DOS_END_OF_FILE)


def is_address_header(line: str) -> bool:
    """Tell whether a line in a list of machines is a header row, such as `Address, Name`."""
    words = re.findall(r"[^\s,;:\"']+", line.lower())
    least = 1 if _TITLES.intersection(words) else 2  # A machine may well be called "server".
    return len(words) >= least and _TITLES.union(_TITLES_OR_NAMES).issuperset(words)


def read_ini(
    path: FilePath, *, verbatim: Collection[str] = (), own: Collection[str] | None = None
) -> dict[str, dict[str, str]]:
    """Return `{section: {key: value}}`, with section and key names in lower case.

    The first of two equal keys wins. Keys above the first section are in the section "". A value
    loses its comment and the quotes around it, unless its key is in `verbatim`. Where a file is
    shared with other programs, a line that is no setting is an error only in the `own` sections.
    """
    import configparser

    lines = [line.strip() for line in read_text(path).split("\n")]
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True, default_section="\n")
    parser.read_file(["[ ]", *(_numbered(number, line) for number, line in enumerate(lines, 1))])

    kept_whole = {key.lower() for key in verbatim}
    checked = None if own is None else {title.lower() for title in own}
    sections: dict[str, dict[str, str]] = {}
    for title in parser.sections():
        section = sections.setdefault(title.strip(), {})
        for numbered_key, value in parser.items(title):
            number, _, key = numbered_key.partition(" ")
            if value is not None and key and ";" not in key:
                section.setdefault(key, value if key in kept_whole else _bare(value))
            elif checked is None or title.strip() in checked or key.startswith("["):
                raise ConfigError(
                    f"{path}, line {number}: expected [section] or key=value, "
                    f"not {lines[int(number) - 1][:80]!r}; a comment starts with ;"
                )
    if not sections[""]:
        del sections[""]
    return sections


def _numbered(number: int, line: str) -> str:
    """Prepare a line for configparser. Numbered keys differ, so it cannot drop the first of two."""
    if not line or line.startswith((";", "#", "//")):
        return ""
    if header := re.match(r"\[([^]]+)]", line):
        return f"[{header[1].strip().lower() or ' '}]"
    # configparser takes quadratic time over a run of spaces in a key.
    key = re.split("[=:]", line, maxsplit=1)[0]
    return f"{number} {' '.join(key.split())}{line[len(key) :]}"


def _bare(value: str) -> str:
    if quoted := re.match(_QUOTED, value):
        return quoted[2]
    return re.split(_COMMENT, value, maxsplit=1)[0].strip()


def write_atomically(path: FilePath, data: bytes | str, *, private: bool = False) -> None:
    """Replace a file whole or not at all. Text is written as UTF-8.

    With `private`, only its owner can read the file, at any moment. Its folder must exist.
    """
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        if not private and os.path.exists(target):
            os.chmod(draft, os.stat(target).st_mode)
        _replace(draft, target)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _replace(draft: str, target: str) -> None:
    for pause in _REPLACE_PAUSES:
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(pause)
    return os.replace(draft, target)
