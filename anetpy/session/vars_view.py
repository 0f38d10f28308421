"""Variables as a game sees them: a mapping for each player, and one for the session."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

from anetpy.session.tables import Table

if TYPE_CHECKING:
    from anetpy.session.core import Core
    from anetpy.session.handles import Group, Player, Target


class Vars(MutableMapping[str | int, Any]):
    """Plain data by key, copied to every machine. The latest value wins.

    A player's last values stay readable after it has left.
    """

    __slots__ = ("_core", "table")

    def __init__(self, core: Core, owner: int) -> None:
        self._core = core
        self.table = Table(owner)

    def __repr__(self) -> str:
        return f"Vars({self.table.values!r})"

    def __getitem__(self, key: str | int) -> Any:
        return self.table.values[key]

    def __contains__(self, key: object) -> bool:
        return key in self.table.values

    def __iter__(self) -> Iterator[str | int]:
        return iter(list(self.table.values))

    def __len__(self) -> int:
        return len(self.table.values)

    def __setitem__(self, key: str | int, value: object) -> None:
        self.set(key, value)

    def __delitem__(self, key: str | int) -> None:
        with self._core.acting():
            self._core.variables.delete(self.table, key)

    def clear(self) -> None:
        """Delete every variable."""
        with self._core.acting():
            for key in self:
                self._core.variables.delete(self.table, key)

    def setdefault(self, key: str | int, default: Any = None) -> Any:
        """Return a variable, first writing `default` if there is none. The result is read-only."""
        if key not in self:
            self.set(key, default)
        return self[key]

    @property
    def pending(self) -> dict[str | int, tuple[int, int]]:
        """Large values on their way here: for each key, the bytes received and the total."""
        downloads = list(self.table.downloads.items())
        return {key: (download.buffer.tell(), download.size) for key, download in downloads}

    def set(self, key: str | int, value: object, *, on_demand: bool = False) -> None:
        """Write a variable. One that is `on_demand` goes only where `send` sends it."""
        with self._core.acting():
            self._core.variables.write(self.table, key, value, on_demand=on_demand)

    def send(self, key: str | int, to: Player | Group | Target) -> None:
        """Send an on-demand variable's present value."""
        with self._core.acting():
            self._core.variables.send(self.table, key, to)
