"""Who has which loopback name: one small file a name, in a folder of the user's own.

A name is held by keeping its file open: locked on POSIX, and so undeletable on Windows. The system
lets go however the program ends, and whoever next comes across the stale file removes it.
"""

import os
import sys
import tempfile
import unicodedata
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl


class Claim:
    """Holds a name for a port. Raises `FileExistsError` if a running program has it."""

    def __init__(self, name: str, port: int) -> None:
        self._path = _path(name)
        _remove_if_stale(self._path)
        self._file = _create(self._path, f"{port} {name}\n".encode())

    def release(self) -> None:
        if not self._file.closed:
            self._file.close()
            _remove_if_stale(self._path)


def port_of(name: str) -> int | None:
    """Return the port of the running program that has this name."""
    return next(iter(_read(_path(name))), None)


def everyone() -> dict[int, str]:
    """Return the names of all running programs, by port."""
    return {port: name for path in _folder().glob("*.name") for port, name in _read(path).items()}


def _read(path: Path) -> dict[int, str]:
    _remove_if_stale(path)
    try:
        port, name = path.read_bytes().decode().split(" ", 1)
        return {int(port): name.removesuffix("\n")}
    except OSError, ValueError:
        return {}


def _path(name: str) -> Path:
    plain = unicodedata.normalize("NFC", name).casefold()
    return _folder() / f"{sha256(plain.encode()).hexdigest()[:32]}.name"


if sys.platform == "win32":

    def _folder() -> Path:
        folder = Path(tempfile.gettempdir(), "anetpy-loopback")
        folder.mkdir(exist_ok=True)
        return folder

    def _create(path: Path, content: bytes) -> BinaryIO:
        file = path.open("xb", buffering=0)
        file.write(content)
        return file

    def _remove_if_stale(path: Path) -> None:
        with suppress(OSError):
            path.unlink()

else:

    def _folder() -> Path:
        folder = Path(tempfile.gettempdir(), f"anetpy-loopback-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid != os.getuid():
            raise PermissionError(f"{folder} belongs to another user")
        return folder

    def _create(path: Path, content: bytes) -> BinaryIO:
        # It gets its name only once it is locked, or it could be taken for stale.
        descriptor, draft = tempfile.mkstemp(dir=path.parent)
        file = os.fdopen(descriptor, "wb", buffering=0)
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(content)
            os.link(draft, path)
        except OSError:
            file.close()
            raise
        finally:
            os.unlink(draft)
        return file

    def _remove_if_stale(path: Path) -> None:
        with suppress(OSError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # Not yet claimed anew.
                path.unlink()
