"""What special blocks and added lines do to a field, and how specials appear on one."""

from collections.abc import Callable

from t2net.rules.dice import Dice
from t2net.rules.field import (
    EMPTY,
    RUBBLE,
    Field,
    Special,
    empty_field,
    find,
    full_rows,
    painted,
    stack_height,
    without_rows,
)

ODDS = {"A": 32, "B": 14, "C": 18, "G": 1, "N": 1, "O": 14, "Q": 6, "R": 11, "S": 3}
QUAKE_ODDS = (11, 7, 3, 1)
"""How often a row shifts by 0, 1, 2 and 3 cells."""
HEADROOM = 6
"""The top rows, which bombs and swaps leave free."""
RANDOM_CLEARS = 10

PLAIN = range(1, RUBBLE + 1)
SPECIALS = range(min(Special), max(Special) + 1)


def plant_special(field: Field, dice: Dice) -> Field:
    """Turn one plain block, if there is any, into a special."""
    blocks = find(field, PLAIN)
    if not blocks:
        return field
    letter = list(ODDS)[dice.weighted(tuple(ODDS.values()))]
    return painted(field, {blocks[dice.below(len(blocks))]: ord(letter)})


def added_line(width: int, dice: Dice, *, ragged: bool = False) -> bytes:
    """Make a row with one hole; a ragged one has more, by chance."""
    row = bytearray(EMPTY if ragged and not dice.below(6) else RUBBLE for _ in range(width))
    row[dice.below(width)] = EMPTY
    return bytes(row)


def with_headroom(field: Field) -> Field:
    """Slide a swapped field down until its top is free, so that a swap never kills at once."""
    excess = max(0, stack_height(field) + HEADROOM - len(field))
    return without_rows(field, range(len(field) - excess, len(field)))


def _clear_line(field: Field, _: Dice) -> Field:
    return without_rows(field, [len(field) - 1])


def _clear_specials(field: Field, _: Dice) -> Field:
    return painted(field, dict.fromkeys(find(field, SPECIALS), RUBBLE))


def _gravity(field: Field, _: Dice) -> Field:
    columns = [bytes(filter(None, cells)) for cells in zip(*field, strict=True)]
    fallen = [column.rjust(len(field), bytes([EMPTY])) for column in columns]
    return tuple(bytes(row) for row in zip(*fallen, strict=True))


def _new_field(field: Field, _: Dice) -> Field:
    return empty_field(len(field[0]), len(field))


def _random_clear(field: Field, dice: Dice) -> Field:
    cells = [(dice.below(len(field[0])), dice.below(len(field))) for _ in range(RANDOM_CLEARS)]
    return painted(field, dict.fromkeys(cells, EMPTY))


def _bomb(field: Field, dice: Dice) -> Field:
    width, height = len(field[0]), len(field)
    debris = []
    for bomb_x, bomb_y in find(field, range(Special.BOMB, Special.BOMB + 1)):
        blast = [
            (x, y)
            for y in range(max(0, bomb_y - 1), min(height, bomb_y + 2))
            for x in range(max(0, bomb_x - 1), min(width, bomb_x + 2))
        ]
        debris += [field[y][x] for x, y in blast if (x, y) != (bomb_x, bomb_y)]
        field = painted(field, dict.fromkeys(blast, EMPTY))
    for cell in debris:
        spot = dice.below(width), HEADROOM + dice.below(height - HEADROOM)
        field = painted(field, {spot: EMPTY if cell == Special.BOMB else cell})
    return field


def _quake(field: Field, dice: Dice) -> Field:
    def shaken(row: bytes) -> bytes:
        gap = bytes(dice.weighted(QUAKE_ODDS))
        return (gap + row)[: len(row)] if dice.below(2) else (row + gap)[-len(row) :]

    return tuple(map(shaken, field))


EFFECTS: dict[Special, Callable[[Field, Dice], Field]] = {
    Special.CLEAR_LINE: _clear_line,
    Special.BLOCK_CLEAR: _clear_specials,
    Special.GRAVITY: _gravity,
    Special.NEW_FIELD: _new_field,
    Special.RANDOM_CLEAR: _random_clear,
    Special.BOMB: _bomb,
    Special.QUAKE: _quake,
}
"""The specials that change one field and cannot kill. `Game` sees to the other two."""


def affected(field: Field, special: Special, dice: Dice) -> Field:
    """Apply one of `EFFECTS`. Rows that it completes vanish, and earn nothing."""
    field = EFFECTS[special](field, dice)
    return without_rows(field, full_rows(field))
