"""The tournament file: a line of JSON with the version and the plan, then one for each game.

Lines are only appended, so a crash can spoil at most the last. That game is played again.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import filelock
from msgspec import DecodeError, Struct, json

from anetpy import files
from gamenet.errors import GameNetError
from gamenet.tournament import Plan, Result, Tournament

VERSION = 1
SUFFIX = ".tournament"


class Stamp(Struct):
    gamenet_tournament: int


class Heading(Stamp):
    plan: Plan


def beside(players_file: Path) -> Path:
    return players_file.with_name(players_file.name + SUFFIX)


class Record:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other referees out."""
        lock = filelock.FileLock(f"{self.path}.lock", blocking=False)
        with self._errors("written"):
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def read(self) -> Tournament:
        with self._errors("read"):
            first, _, rest = self.path.read_bytes().partition(b"\n")
        tournament = Tournament(self._plan(first))
        for number, line in enumerate(rest.split(b"\n")[:-1], 2):
            try:
                tournament.add(json.decode(line, type=Result))
            except (DecodeError, UnicodeError, KeyError) as error:
                raise GameNetError(f"{self.path}, line {number}: is damaged") from error
        return tournament

    def write(self, tournament: Tournament) -> None:
        lines = [Heading(VERSION, tournament.plan), *tournament.results]
        files.write_atomically(self.path, json.Encoder().encode_lines(lines))

    def append(self, result: Result) -> None:
        with self._errors("written"), self.path.open("ab") as file:
            file.write(json.encode(result) + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def set_aside(self) -> Path:
        """Move the file to the first free name with a number."""
        names = (self.path.with_stem(f"{self.path.stem}.{number}") for number in count(1))
        with self._errors("renamed"):
            return self.path.rename(next(name for name in names if not name.exists()))

    def _plan(self, line: bytes) -> Plan:
        try:
            version = json.decode(line, type=Stamp).gamenet_tournament
            if version != VERSION:
                raise GameNetError(f"{self.path}: has version {version}; upgrade anetpy to read it")
            return json.decode(line, type=Heading).plan
        except (DecodeError, UnicodeError) as error:
            raise GameNetError(f"{self.path}: is not a tournament file") from error

    @contextmanager
    def _errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except filelock.Timeout as error:
            raise GameNetError(f"{self.path}: another referee is playing it") from error
        except OSError as error:
            raise GameNetError(f"{self.path}: cannot be {verb}: {error.strerror}") from error
