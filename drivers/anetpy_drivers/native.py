"""The native driver: `native:///path/to/library.so?ADDRESS` loads a transport written in C.

`c/anet_driver.h` is the contract, and also what cffi reads, so the two cannot drift apart.
Loading a library runs its code: such an address must come from the game, never from the network.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

from cffi import FFI

from anetpy.driver import (
    MAX_DATAGRAM,
    MIN_DATAGRAM,
    Arrival,
    Capabilities,
    Driver,
    Remote,
    Status,
    Wake,
)
from anetpy.errors import DriverError

C_FOLDER = Path(__file__).parent / "c"
"""Holds `anet_driver.h` and `sample_driver.c`."""

_STATUSES = dict(enumerate([Status.READY, Status.OPENING, Status.DOWN]))
_REQUIRED = ("anet_open", "anet_send", "anet_receive", "anet_close")
_DATAGRAMS_PER_RECEIVE = 512
_POLL_INTERVAL = 0.005


@cache
def _ffi() -> Any:
    header = (C_FOLDER / "anet_driver.h").read_text(encoding="utf-8")
    declarations = header.partition("from here. */")[2].partition("/* anetpy reads")[0]
    ffi = FFI()
    ffi.cdef(declarations.replace("ANET_API ", ""))
    return ffi


@cache  # Never unloaded, as the library may have threads of its own.
def _load(path: str) -> Any:
    try:
        library = _ffi().dlopen(path)
    except OSError as error:
        raise DriverError(f"{path} is not a shared library that loads here ({error})") from error
    _require(library, path, "anet_driver_version")
    if (version := library.anet_driver_version()) != library.ANET_DRIVER_VERSION:
        raise DriverError(
            f"{path} was built for version {version} of anet_driver.h, and this is version "
            f"{library.ANET_DRIVER_VERSION}: rebuild it against the header in {C_FOLDER}"
        )
    _require(library, path, *_REQUIRED)
    return library


def _require(library: Any, path: str, *functions: str) -> None:
    if missing := [name for name in functions if not hasattr(library, name)]:
        raise DriverError(f"{path} does not define {', '.join(missing)}: see anet_driver.h")


def _text(characters: Any) -> str:
    text: bytes = _ffi().string(characters)
    return text.decode(errors="replace")


class NativeDriver(Driver):
    """A transport written in C, loaded from a shared library."""

    scheme = "native"

    def __init__(self, path: str) -> None:
        ffi = _ffi()
        self._path = path
        self._library = _load(path)
        self._info = ffi.new("anet_info *", {"datagram_size": MAX_DATAGRAM, "handle": -1})
        self._sender = ffi.new("anet_remote *")
        self._datagram = ffi.new("uint8_t[]", MAX_DATAGRAM)
        self._transport: Any = None
        self._next_receive: float | None = 0.0

    @classmethod
    def listen(cls, address: str, wake: Wake) -> Self:
        return cls._open(address, hosting=True)

    @classmethod
    def dial(cls, address: str, wake: Wake) -> Self:
        return cls._open(address, hosting=False)

    def addresses(self) -> list[str]:
        return [f"native://{self._path}?{_text(self._info.address)}"]

    def describe(self, remote: Remote) -> str:
        return f"native://{Path(self._path).name}#{remote}"

    def send(self, remote: Remote, datagrams: Sequence[bytes], now: float) -> None:
        if self._transport:
            for datagram in datagrams:
                self._library.anet_send(self._transport, remote, datagram, len(datagram), now)

    def receive(self, now: float) -> list[Arrival]:
        if not self._transport:
            return []
        arrivals: list[Arrival] = []
        view = _ffi().buffer(self._datagram)
        self._next_receive = now + _POLL_INTERVAL if self._info.handle < 0 else None
        for _ in range(_DATAGRAMS_PER_RECEIVE):
            size = self._library.anet_receive(
                self._transport, self._sender, self._datagram, MAX_DATAGRAM, now
            )
            if not size:
                break
            if not arrivals or arrivals[-1][0] != self._sender[0]:
                arrivals.append((self._sender[0], []))
            arrivals[-1][1].append(view[: min(size, MAX_DATAGRAM)])
        else:
            self._next_receive = now
        self._read_status()
        return arrivals

    def handles(self) -> Sequence[int]:
        return (self._info.handle,) if self._transport and self._info.handle >= 0 else ()

    def next_deadline(self) -> float | None:
        deadlines = (self._next_receive, self._info.deadline or None)
        return min((deadline for deadline in deadlines if deadline is not None), default=None)

    def busy_until(self, remote: Remote) -> float:
        return float(self._info.busy_until)

    def close(self) -> None:
        if self._transport:
            transport, self._transport = self._transport, None
            self._library.anet_close(transport)

    def detach(self) -> Any:
        _require(self._library, self._path, "anet_detach", "anet_resume")
        state = _ffi().new("uint8_t[]", self._library.ANET_MAX_STATE)
        size = self._library.anet_detach(self._transport, state)
        self.close()
        return {"library": self._path, "state": bytes(state)[:size]}

    @classmethod
    def resume(cls, state: Any, wake: Wake) -> Self:
        driver, saved = cls(state["library"]), state["state"]
        _require(driver._library, driver._path, "anet_resume")
        driver._adopt(driver._library.anet_resume(saved, len(saved), driver._info))
        return driver

    @classmethod
    def _open(cls, address: str, *, hosting: bool) -> Self:
        path, _, own_address = address.partition("://")[2].partition("?")
        if not path or not address.isprintable():
            raise DriverError("name a library, as in native:///path/to/library.so?ADDRESS")
        # Made absolute, so that the system searches nowhere else, and a thaw finds the same file.
        driver = cls(str(Path(path).absolute()))
        driver._adopt(driver._library.anet_open(own_address.encode(), hosting, driver._info))
        return driver

    def _adopt(self, transport: Any) -> None:
        if not transport:
            raise self._reported_error()
        self._transport = transport
        info = self._info
        if not MIN_DATAGRAM <= info.datagram_size <= MAX_DATAGRAM:
            self.close()
            raise DriverError(
                f"{self._path} has a datagram_size of {info.datagram_size}, "
                f"and it must be from {MIN_DATAGRAM} to {MAX_DATAGRAM}"
            )
        self.capabilities = Capabilities(
            datagram_size=info.datagram_size,
            overhead=info.overhead,
            bytes_per_second=info.bytes_per_second or None,
        )
        self._read_status()

    def _read_status(self) -> None:
        self.target = self._info.target
        self.status = _STATUSES.get(self._info.status, Status.FAILED)
        troubled = self.status in (Status.DOWN, Status.FAILED)
        self.error = self._reported_error() if troubled else None

    def _reported_error(self) -> DriverError:
        return DriverError(f"{Path(self._path).name}: {_text(self._info.error) or 'it failed'}")
