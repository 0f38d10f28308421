"""Commands that look and change nothing: drivers, ports, sessions and ping."""

import time
from contextlib import closing, suppress
from statistics import median
from typing import Annotated, Any

from msgspec import structs
from typer import Argument, Option

import anetpy
from anetpy.cli.output import (
    Columns,
    CommandError,
    Json,
    Row,
    Server,
    listing,
    milliseconds,
    say,
    say_json,
)
from anetpy.node.platform import REAL
from anetpy.node.probing import Prober

_SESSION_COLUMNS: Columns = {
    "Name": "name",
    "Game": "game",
    "Players": lambda row: f"{row['player_count']}/{row['max_players']}",
    "Password": "has_password",
    "Ping": lambda row: milliseconds(row["rtt"]),
}


def drivers(as_json: Json = False) -> None:
    """List the installed drivers.

    An address picks its driver by its scheme, as in udp://host:port.
    """
    rows = [
        {"scheme": each.scheme, "description": each.description} | structs.asdict(each.capabilities)
        for each in anetpy.list_drivers()
    ]
    columns = {"Scheme": "scheme", "Discovery": "broadcast", "Description": "description"}
    listing(rows, columns, as_json=as_json, empty="No driver is installed.")


def ports(
    scheme: Annotated[str | None, Argument(help="List only this driver's.")] = None,
    as_json: Json = False,
) -> None:
    """List network interfaces, serial ports and loopback names."""
    schemes = [each.scheme for each in anetpy.list_drivers()] if scheme is None else [scheme]
    rows = [
        {"scheme": name} | structs.asdict(port)
        for name in (each.lower().removesuffix("://") for each in schemes)
        for port in anetpy.list_ports(name)
    ]
    columns = {"Address": "address", "Description": "description"}
    listing(rows, columns, as_json=as_json, empty="No ports were found.")


def sessions(
    game: Annotated[str | None, Argument(help="List only this game's.")] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", help="Look only here, such as udp://127.0.0.1 or loopback://."),
    ] = None,
    timeout: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to look.")] = 1.0,
    server: Server = None,
    as_json: Json = False,
) -> None:
    """List the sessions on the LAN, or on a game server."""
    config = anetpy.Config.load()
    found = anetpy.discover(
        game, timeout=timeout, at=at or nearby(config), server=server, config=config
    )
    rows = list(map(_session_row, found))
    columns = {**_SESSION_COLUMNS, **({"Code": "code"} if server else {"Address": "address"})}
    listing(rows, columns, as_json=as_json, empty="No sessions were found.")


def nearby(config: anetpy.Config) -> list[str]:
    """Return where commands look for sessions, unless they are told."""
    return list(dict.fromkeys([config.lan, "loopback://"]))


def _session_row(info: anetpy.SessionInfo) -> Row:
    """Describe a session as plain data."""
    fields = structs.asdict(info).items()
    return {name: value.hex() if isinstance(value, bytes) else value for name, value in fields}


def ping(
    address: Annotated[str, Argument(help="Where a session or a game server is.")],
    count: Annotated[int, Option("--count", "-c", min=1, help="How many probes to send.")] = 4,
    interval: Annotated[
        float, Option(min=0, max=3600, metavar="SECONDS", help="The time between probes.")
    ] = 0.25,
    timeout: Annotated[
        float, Option(min=0.01, metavar="SECONDS", help="How long to wait for each answer.")
    ] = 1.0,
    as_json: Json = False,
) -> None:
    """Measure the round trip and the loss to an address.

    Nobody joins, so no password is needed. A game answers when it polls, which adds up to a frame.
    Fails if nothing answers.
    """
    times: list[float | None] = []
    with closing(Prober(REAL, address, anetpy.Config.load())) as prober:
        with suppress(KeyboardInterrupt):
            for number in range(1, count + 1):
                time.sleep(interval if times else 0)
                times.append(rtt := prober.probe(timeout))
                if not as_json:
                    say(f"{number}: {'no answer' if rtt is None else milliseconds(rtt)}")
        summary: Row = {"address": prober.address} | _summarise(times)
    if as_json:
        say_json(summary)
    if not summary["received"]:
        raise CommandError(f"no answer from {prober.address}")
    if not as_json:
        spread = ", ".join(f"{key} {milliseconds(summary[key])}" for key in _SPREAD)
        say(f"{summary['received']} of {len(times)} answered, {summary['loss']:.0%} lost; {spread}")


_SPREAD: dict[str, Any] = {"min": min, "median": median, "max": max}


def _summarise(times: list[float | None]) -> dict[str, Any]:
    answered = [rtt for rtt in times if rtt is not None]
    loss = 1 - len(answered) / len(times) if times else 1.0
    spread = {key: measure(answered) if answered else None for key, measure in _SPREAD.items()}
    return {"sent": len(times), "received": len(answered), "loss": loss, **spread, "times": times}
