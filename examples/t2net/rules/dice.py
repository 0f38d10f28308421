"""Seeded chance that is the same on every machine and in every Python.

`random` promises that only for `random()`. Dice are named by what they decide, so a game keeps no
generator state, and one player's luck doesn't depend on what the others have done.
"""

from hashlib import blake2b


class Dice:
    """A stream of rolls that depends only on its name."""

    def __init__(self, *name: int | str) -> None:
        self._name = "/".join(map(str, name))
        self._rolls = 0

    def below(self, limit: int) -> int:
        """Roll a number from 0 to `limit` - 1."""
        self._rolls += 1
        digest = blake2b(f"{self._name}#{self._rolls}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) % limit

    def weighted(self, odds: tuple[int, ...]) -> int:
        """Roll an index into `odds`, each as likely as its value."""
        faces = [index for index, weight in enumerate(odds) for _ in range(weight)]
        return faces[self.below(len(faces))]
