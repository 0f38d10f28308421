"""Finds traces and reads them, even while they are being written."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import DecodeError, json

from anetpy.errors import AnetError
from anetpy.files import FilePath
from anetpy.trace.records import SUFFIX, VERSION, Header, Record

_LONGEST_LINE = 1 << 20
_MALFORMED = (DecodeError, UnicodeDecodeError, RecursionError)
_decoder: json.Decoder[Record] = json.Decoder(Record)


class TraceError(AnetError):
    """A trace cannot be read."""


def find_traces(path: FilePath) -> list[Path]:
    """Return the traces in a folder, oldest first; or the file itself, if it is one."""
    place = Path(path)
    if place.is_file():
        return [place]
    written = ((file.stat(), file) for file in place.glob(f"*{SUFFIX}") if file.is_file())
    return [file for _, file in sorted((s.st_mtime, file) for s, file in written if s.st_size)]


class TraceReader:
    """Iterating gives the records that have been written since it was last iterated."""

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path)
        with self.path.open("rb") as file:
            line = file.readline(_LONGEST_LINE)
        try:
            self.header = json.decode(line, type=Header)
        except _MALFORMED:
            raise TraceError(f"{path} is not an anetpy trace") from None
        if self.header.version > VERSION:
            raise TraceError(f"{path} has format {self.header.version}, from a newer anetpy")
        self._position = len(line)

    def skip_to_last(self, size: int) -> bool:
        """Pass over all that is unread but about its last `size` bytes. Tell whether any was."""
        with self.path.open("rb") as file:
            if file.seek(max(0, file.seek(0, os.SEEK_END) - size)) <= self._position:
                return False
            file.readline(_LONGEST_LINE)
            self._position = file.tell()
            return True

    def __iter__(self) -> Iterator[Record]:
        with self.path.open("rb") as file:
            file.seek(self._position)
            while line := file.readline(_LONGEST_LINE):
                if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                    return  # It is being written, or its writer crashed.
                self._position += len(line)
                if not line.isspace():
                    yield self._decode(line)

    def _decode(self, line: bytes) -> Record:
        try:
            return _decoder.decode(line)
        except _MALFORMED as error:
            place = self._position - len(line)
            raise TraceError(f"{self.path} is damaged at byte {place}: {error}") from None
