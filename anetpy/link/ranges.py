"""A set of integers, kept as half-open ranges."""

from bisect import bisect_left, bisect_right


class Ranges(list[int]):
    """The edges of the ranges, in order: each even index starts one, and the next ends it."""

    __slots__ = ()

    def include(self, start: int, end: int) -> None:
        """Add a range that is not empty."""
        low, high = bisect_left(self, start), bisect_right(self, end)
        self[low:high] = [start][low % 2 :] + [end][high % 2 :]

    def exclude(self, start: int, end: int) -> None:
        """Remove a range that is not empty."""
        low, high = bisect_left(self, start), bisect_right(self, end)
        self[low:high] = [start][: low % 2] + [end][: high % 2]

    def gaps(self, start: int, end: int) -> list[tuple[int, int]]:
        """Return the parts of a range that are not in the set."""
        if start >= end:
            return []
        low, high = bisect_right(self, start), bisect_left(self, end)
        edges = [start][low % 2 :] + self[low:high] + [end][high % 2 :]
        return list(zip(edges[::2], edges[1::2], strict=True))
