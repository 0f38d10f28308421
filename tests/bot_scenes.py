"""Games and positions to show to T2net's bots."""

import time

from msgspec.structs import replace

from t2net.bots import Result, Setup, View
from t2net.rules import EMPTY, PIECES, RUBBLE, spawn

SETUP = Setup(
    width=10,
    height=20,
    specials=True,
    pentominoes=False,
    teams=((1, 3), (2,), (4,)),
    player=1,
    team=1,
    delay_ms=200,
    names={1: "Ada", 2: "Zoë", 3: "Cy", 4: "Di"},
    seed=5,
)
RESULT = Result(
    ranking=(2, 1, 4, 3),
    team_ranking=(2, 1, 3),
    scores={1: 2, 2: 3, 3: 0, 4: 1},
    team_scores={1: 5, 2: 6, 3: 5, 4: 4},
    games={1: 7, 2: 8, 3: 9, 4: 10},
    lines={1: 12, 2: 40_000, 3: 0, 4: 1},
    lines_added={1: 4, 2: 5, 3: 0, 4: 0},
)
PIECE = {piece.name: index for index, piece in enumerate(PIECES)}


def drawn(*rows):
    """Make a 10 x 20 field from its bottom rows: "." is a gap, "#" a block, a letter a special."""
    cells = {".": EMPTY, "#": RUBBLE}
    rows = ("." * 10,) * (20 - len(rows)) + rows
    return tuple(bytes(cells.get(mark, ord(mark)) for mark in row) for row in rows)


def scene(field=None, piece="T", next_piece="O", others=None, **changes):
    field, falling = field or drawn(), spawn(PIECE[piece], 10)
    fields = {1: field, 2: drawn(), 3: drawn(), 4: drawn(), **(others or {})}
    position = falling.x, falling.y, falling.rotation
    view = View(field, falling.piece, PIECE[next_piece], *position, 0, (), 1, (1, 2, 3, 4), fields)
    return replace(view, **changes)


def until(check):
    """Call `check` until it returns something, as a game's frames would."""
    deadline = time.monotonic() + 60
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found
