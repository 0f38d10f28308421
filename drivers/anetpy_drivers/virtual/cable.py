"""A virtual null-modem cable."""

from anetpy_drivers.virtual.parts import Hardware


class Cable(Hardware):
    """Two ports joined at `baud`, with the share `noise` of the bytes corrupted."""

    def __init__(self, baud: int = 115_200, *, noise: float = 0.0, seed: int = 0) -> None:
        super().__init__(baud, noise, seed)
        self.pulled = False
        """While this is set, both ports stay open and nothing crosses."""

    @property
    def addresses(self) -> list[str]:
        """One address for `host`, and one for `join`."""
        return [f"serial://{port}?baud={self.baud}" for port in self.ports]

    def _step(self, typed: list[bytes], now: float) -> None:
        for data, wire, far_end in zip(typed, self._wires, reversed(self._jacks), strict=True):
            arrived = wire.take(now)
            wire.put(data, now)
            if not self.pulled:
                far_end.write(arrived)
