"""Addresses of the form `scheme://port?option=value&option=value`.

Phone numbers and init strings are full of characters that mean something in a URL, and people
type them as they are. So `+` and `#` are plain, `&` separates only before an option's name, and
`%` escapes only ASCII: `init=AT&F%C0` and its quoted form say the same.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from anetpy.errors import DriverError

BAUD_RANGE = range(9_600, 921_600 + 1)

_NEXT_OPTION = re.compile(r"&(?=[a-z]{3,}=)", re.IGNORECASE)
_ESCAPE = re.compile(r"%([0-7][0-9a-f])", re.IGNORECASE)
_PORT_SERVER = re.compile(r"(socket|rfc2217)://([\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})")


@dataclass(frozen=True)
class SerialAddress:
    """A port, its speed, and the options that the driver takes besides."""

    text: str
    port: str
    baud: int
    options: dict[str, str]

    @classmethod
    def parse(cls, text: str, *, default_baud: int, options: Collection[str] = ()) -> Self:
        port, _, query = text.partition("://")[2].partition("?")
        given = _parse_options(query, known=("baud", *options))
        baud = _check_baud(given.pop("baud", str(default_baud)))
        return cls(text, _check_port(_unescape(port)), baud, given)

    @property
    def is_networked(self) -> bool:
        """Whether the port is on a port server, and so slow to open."""
        return "://" in self.port


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def _parse_options(query: str, known: Collection[str]) -> dict[str, str]:
    options = {}
    for option in filter(None, _NEXT_OPTION.split(query)):
        name, _, value = option.partition("=")
        name = name.lower()
        if name not in known:
            raise DriverError(f"unknown option {name!r}; the options are: {', '.join(known)}")
        if name in options:
            raise DriverError(f"the option {name!r} is given twice")
        options[name] = _unescape(value)
    return options


def _check_baud(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,7}", text) or int(text) not in BAUD_RANGE:
        raise DriverError(f"baud must be from {BAUD_RANGE[0]} to {BAUD_RANGE[-1]}, not {text!r}")
    return int(text)


def _check_port(port: str) -> str:
    if not port or not port.isprintable():
        raise DriverError("name a serial port, as in serial:///dev/ttyUSB0 or serial://COM3")
    # pyserial has more kinds of URL, but one writes files and another loads classes by name.
    server = _PORT_SERVER.fullmatch(port)
    if "://" in port and not (server and 0 < int(server[3]) <= 0xFFFF):
        raise DriverError(f"{port!r} is not a device, socket://HOST:PORT or rfc2217://HOST:PORT")
    return port
