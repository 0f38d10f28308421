"""Reads the players file, with `name,id,path` on each line, and serverrc, with an address on each.

Both are taken as editors and spreadsheets save them. What is unclear is refused, by its line.
"""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from anetpy import files, limits
from gamenet.errors import GameNetError

DEMO = "demo"
LOCAL = "local"
COLUMNS = ["name", "id", "path"]
SEPARATORS = ",;\t|"
SUFFIXES = (".py", ".so", ".dll", ".dylib")
COMMENTED_PATH = re.compile(rf"(^{DEMO}|{'|'.join(map(re.escape, SUFFIXES))})\s*[#;].*", re.I)
MOST_ENTRANTS = 256
MOST_MACHINES = 64
LONGEST_PATH = 1000


class Entrant(Struct, frozen=True):
    name: str
    id: str
    path: str


def read_players(file: Path) -> tuple[Entrant, ...]:
    entrants: dict[str, Entrant] = {}
    for where, line, cells in _rows(file):
        if len(cells) != len(COLUMNS) or not all(cells):
            raise GameNetError(
                f"{where}: expected name,id,path, not {line[:80]!r}; "
                "quote a name that has a comma, and start a comment with #"
            )
        entrant = new_entrant(cells[0], cells[1], COMMENTED_PATH.sub(r"\1", cells[2]), where)
        if entrant.id in entrants:
            raise GameNetError(
                f"{where}: the id {entrant.id} is also {entrants[entrant.id].name}'s"
            )
        if len(entrants) == MOST_ENTRANTS:
            raise GameNetError(f"{file}: has more than the limit of {MOST_ENTRANTS} players")
        entrants[entrant.id] = entrant
    if not entrants:
        raise GameNetError(f"{file}: has no players; give name,id,path on each line")
    return tuple(entrants.values())


def new_entrant(name: str, id: str, path: str, where: str) -> Entrant:
    if max(len(name), len(id)) > limits.NAME or len(path) > LONGEST_PATH:
        raise GameNetError(
            f"{where}: a name or id has at most {limits.NAME} characters, a path {LONGEST_PATH}"
        )
    if path.lower() == DEMO:
        return Entrant(name, id, DEMO)
    if path.lower().endswith(".c"):
        raise GameNetError(f"{where}: compile it first: cc -shared -fPIC -o {path[:-2]}.so {path}")
    if not path.lower().endswith(SUFFIXES):
        raise GameNetError(f"{where}: the path {path!r} is not {DEMO}, or a {'/'.join(SUFFIXES)}")
    return Entrant(name, id, path)


def locate(entrants: Iterable[Entrant], folder: Path) -> dict[str, str]:
    """Map each path as it was written to the file on this machine."""
    programs = {}
    for entrant in entrants:
        file = folder.absolute() / os.path.expanduser(entrant.path.replace("\\", "/"))
        if entrant.path != DEMO and not os.path.isfile(file):
            raise GameNetError(f"{entrant.name}'s program is not there: {file}")
        programs[entrant.path] = DEMO if entrant.path == DEMO else _spelled(file)
    return programs


def _spelled(file: Path) -> str:
    """A path goes to other processes as UTF-8."""
    try:
        return str(file).encode().decode()
    except UnicodeEncodeError:
        raise GameNetError(f"{file}: this locale cannot spell its name") from None


def read_serverrc(file: Path) -> list[str]:
    addresses: list[str] = []
    for where, line in _lines(file, comment="[#;]"):
        address = re.split(r"\s[#;]", line.strip())[0].strip().strip("\"'")
        if not addresses and files.is_address_header(address):
            continue
        if re.search(r"[\s,;]", address):
            raise GameNetError(
                f"{where}: expected one address, not {line[:80]!r}; put a space before a comment"
            )
        addresses.append(LOCAL if address.lower() == LOCAL else address)
    if not 0 < len(addresses) <= MOST_MACHINES:
        raise GameNetError(f"{file}: must have 1 to {MOST_MACHINES} addresses, one on each line")
    return addresses


def _lines(file: Path, comment: str) -> Iterator[tuple[str, str]]:
    """Yield each line that says something, after where it is."""
    for number, line in enumerate(files.read_text(file).split("\n"), 1):
        if line.strip() and not re.match(comment, line.strip()):
            yield f"{file}, line {number}", line


def _rows(file: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield where each player's line is, the line, and what should be its name, id and path."""
    # "#1 Fan,7,demo" is a player, "#Ada,7,demo" one who was taken out, and ";Ada;7;demo" indented.
    lines = list(_lines(file, comment=r"#(?!\d)|;\s|;[^;]*$|sep=.?$"))
    for start, (where, line) in enumerate(lines, 1):
        for separator in SEPARATORS:
            titles = [cell.lower() for cell in _split(line, separator, where)]
            if all(titles.count(title) == 1 for title in COLUMNS):
                return _by_title(lines[start:], separator, titles)
        if len(_cells(line, where)) > 1:
            break  # Only a title may stand above the header.
    return ((where, line, cells) for where, line in lines if (cells := _cells(line, where)))


def _by_title(
    lines: list[tuple[str, str]], separator: str, titles: list[str]
) -> Iterator[tuple[str, str, list[str]]]:
    for where, line in lines:
        cells = _uncommented(_split(line, separator, where), len(titles))
        if any(cells[len(titles) :]):
            yield where, line, []
        elif any(cells):
            row = dict(zip(titles, cells, strict=False))
            yield where, line, [row.get(title, "") for title in COLUMNS]


def _cells(line: str, where: str) -> list[str]:
    """Split a line at whichever separator gives three cells, less any empty ones at its ends."""
    splits = []
    for separator in SEPARATORS:
        row = _uncommented(_split(line, separator, where), len(COLUMNS))
        filled = [index for index, cell in enumerate(row) if cell]
        splits.append(row[filled[0] : filled[-1] + 1] if filled else [])
    return next((cells for cells in splits if len(cells) in (0, len(COLUMNS))), splits[0])


def _uncommented(cells: list[str], width: int) -> list[str]:
    """Drop the cells that a separator in the last one's comment has made."""
    has_comment = len(cells) > width and COMMENTED_PATH.search(cells[width - 1])
    return cells[:width] if has_comment else cells


def _split(line: str, separator: str, where: str) -> list[str]:
    try:
        (row,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise GameNetError(f"{where}: {error}") from error
    return [cell.strip() for cell in row]
