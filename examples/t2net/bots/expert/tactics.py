"""What `expert` does with its current special: play it, throw it away, or save it (None)."""

from collections.abc import Iterable

from t2net.bots.interface import PlaySpecial, Setup, View
from t2net.rules import Discard, Special, stack_height

RESCUE_AT = {Special.CLEAR_LINE: 0.3, Special.GRAVITY: 0.45, Special.NEW_FIELD: 0.55}
"""The share of a friend's field that must be stacked up before each of these is spent on it."""
SWAP_GAIN = 0.3
"""The share of the field's height that a swap must win."""
SAVED_AT_MOST = 5
"""Saving a special holds up those behind it, so with more than this many, none is saved."""


def use_special(view: View, setup: Setup) -> PlaySpecial | Discard | None:
    special = view.inventory[0]
    stacks = {player: stack_height(view.fields[player]) / setup.height for player in view.alive}
    friends = [player for player in view.alive if player in setup.friends]
    opponents = [player for player in view.alive if player not in setup.friends]
    can_wait = len(view.inventory) <= SAVED_AT_MOST
    if special in RESCUE_AT:
        neediest = max(friends, key=stacks.__getitem__, default=setup.player)
        saved = can_wait and stacks.get(neediest, 0) < RESCUE_AT[special]
        return None if saved else PlaySpecial(neediest)
    if not opponents:
        return Discard()
    if special is Special.SWAP:
        lowest = min(opponents, key=stacks.__getitem__)
        if stacks.get(setup.player, 0) - stacks[lowest] >= SWAP_GAIN:
            return PlaySpecial(lowest)
        return None if can_wait and stacks.get(setup.player, 0) < SWAP_GAIN else Discard()
    if special is Special.BOMB:
        return _on_richest(opponents, view, [Special.BOMB])
    if special is Special.BLOCK_CLEAR:
        return _on_richest(opponents, view, Special)
    return PlaySpecial(max(opponents, key=stacks.__getitem__))


def _on_richest(players: list[int], view: View, wanted: Iterable[Special]) -> PlaySpecial | Discard:
    """Aim at the player whose field holds the most of some specials, if any holds one."""
    counts = {player: sum(map(b"".join(view.fields[player]).count, wanted)) for player in players}
    richest = max(players, key=counts.__getitem__)
    return PlaySpecial(richest) if counts[richest] else Discard()
