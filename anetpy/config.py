"""Settings: `Config`, and the `Conditions` and `Logging` inside it.

All are immutable and checked when made. Times are seconds and shares run from 0 to 1; the units
of dp.ini, and its key names, live in `anetpy.dpini`.
"""

import os
from typing import Any, Literal, Self, get_args

from msgspec import Struct, structs

from anetpy import limits
from anetpy.driver import DEFAULT_PORT
from anetpy.errors import ConfigError
from anetpy.files import FilePath

Destination = Literal["nowhere", "stdout", "stderr", "file", "reopened", "reopened+stderr"]

_A_YEAR = 365 * 24 * 3600


class _Settings(Struct, frozen=True):
    def replace(self, **changes: Any) -> Self:
        """Return a checked copy with some settings changed."""
        return type(self)(**structs.asdict(self) | changes)

    def _check_range(self, name: str, low: float, high: float, *, whole: bool = False) -> None:
        value = getattr(self, name)
        is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
        if not (is_number and low <= value <= high):
            self._refuse(name, f"a {'whole ' if whole else ''}number from {low:,} to {high:,}")

    def _check_type(self, name: str, kind: type) -> None:
        if not isinstance(getattr(self, name), kind):
            self._refuse(name, f"a {kind.__name__}")

    def _refuse(self, name: str, allowed: str) -> None:
        value = getattr(self, name)
        raise ConfigError(f"{type(self).__name__}.{name} must be {allowed}, not {value!r}")


class Conditions(_Settings, frozen=True, kw_only=True):
    """How bad a simulated path is, in one direction. False if it is perfect."""

    loss: float = 0
    """The share of datagrams that are lost."""
    burst: float = 1
    """How many are lost in a row, on average. At 1, losses are independent."""
    delay: float = 0
    jitter: float = 0
    """Up to this much more delay. Jitter alone keeps datagrams in order."""
    reorder: float = 0
    """The share of datagrams held back for 5 to 50 ms, so that later ones overtake them."""
    duplicate: float = 0
    """The share of datagrams that arrive twice."""
    bandwidth: float | None = None
    """Bits a second, headers included."""
    queue: float = 0.1
    """The longest wait for that bandwidth before a datagram is dropped."""
    mtu: int | None = None
    """The largest IP packet that passes, in bytes."""

    def __post_init__(self) -> None:
        for share in ("loss", "reorder", "duplicate"):
            self._check_range(share, 0, 1)
        for seconds in ("delay", "jitter", "queue"):
            self._check_range(seconds, 0, 3600)
        self._check_range("burst", 1, 1_000_000)
        if self.bandwidth is not None:
            self._check_range("bandwidth", 1, 10**12)
        if self.mtu is not None:
            self._check_range("mtu", 1, 65535, whole=True)

    def __bool__(self) -> bool:
        chances = self.loss or self.reorder or self.duplicate
        return bool(chances or self.delay or self.jitter or self.bandwidth or self.mtu)


class Logging(_Settings, frozen=True, kw_only=True):
    """What the "anetpy" logger writes, and where. By default it is left to the program."""

    everything: bool = False
    warnings: bool = False
    errors: bool = False
    after_warning: bool = False
    """Everything, from the first warning on."""
    after_error: bool = False
    """Everything, from the first error on."""
    marked: bool = False
    """Messages that start with "@"."""
    datagrams: bool = False
    """Every datagram, in hexadecimal, as it is on the wire."""
    while_enabled: bool = False
    """Everything, while `anetpy.logs.enable_debug_print` is on."""
    to: Destination | None = None
    file: str = "dp.log"

    def __post_init__(self) -> None:
        self._check_type("file", str)
        if self.to is not None and self.to not in get_args(Destination):
            self._refuse("to", f"one of {', '.join(get_args(Destination))}")


class Config(_Settings, frozen=True, kw_only=True):
    """A machine's settings. Where none is passed, `Config.load()` is used."""

    timeout: float = 15.0
    """The silence after which a machine counts as gone."""
    join_timeout: float = 5.0
    """How long a join goes without progress before it fails."""
    close_timeout: float = 5.0
    """How long `close` goes without progress before it gives up delivering."""
    players_per_machine: int = 8
    """How many players the host allows each guest."""
    port: int = DEFAULT_PORT
    """The UDP port, where an address names none."""
    lan: str = "udp://"
    """Where discovery looks: every interface, or the network of one address."""
    conditions: Conditions = Conditions()
    """Simulated trouble for everything that comes in."""
    seed: int | None = None
    """Makes that trouble repeat. It never touches keys."""
    logging: Logging = Logging()
    trace: FilePath | None = None
    """A folder in which each session records its packets, for `anet monitor` and `anet report`."""
    trace_payloads: bool = False
    """Whether traces also hold the game's messages, in the clear."""
    fault: bool = False
    """Fail on purpose when a session is made, to try out crash handling."""
    upload_crashes: bool = True
    """Whether crash reports that the game recorded may be sent to a game server."""

    def __post_init__(self) -> None:
        self._check_range("timeout", 0.1, _A_YEAR)
        self._check_range("join_timeout", 0.01, _A_YEAR)
        self._check_range("close_timeout", 0, _A_YEAR)
        self._check_range("players_per_machine", 1, limits.PLAYERS, whole=True)
        self._check_range("port", 0, 65535, whole=True)
        self._check_type("lan", str)
        self._check_type("conditions", Conditions)
        self._check_type("logging", Logging)
        if not isinstance(self.trace, str | os.PathLike | None):
            self._refuse("trace", "the path of a folder")
        if self.seed is not None:
            self._check_type("seed", int)

    @classmethod
    def from_ini(cls, path: FilePath) -> Self:
        """Read the [Debug] section of a dp.ini file, or raise `ConfigError`."""
        from anetpy.dpini import read_settings

        found = read_settings(path)
        return cls(
            conditions=Conditions(**found.conditions),
            logging=Logging(**found.logging),
            **found.config,
        )

    @classmethod
    def load(cls) -> Self:
        """Read the file that ANETPY_INI names, else dp.ini in the working folder, if any."""
        if named := os.environ.get("ANETPY_INI"):
            return cls.from_ini(named)
        for name in ("dp.ini", "DP.INI", "Dp.ini", "DP.ini", "dp.INI"):
            if os.path.isfile(name):
                return cls.from_ini(name)
        return cls()
