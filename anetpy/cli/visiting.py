"""Commands that ask game servers what any player may: servers and leaderboard."""

from pathlib import Path
from typing import Annotated

from msgspec import structs
from typer import Argument, Option

import anetpy
from anetpy.cli.output import Columns, Json, listing, milliseconds, percent
from anetpy.lobby.messages import LARGEST_PAGE
from anetpy.lobby.scores import Order
from anetpy.node.survey import BOOTSERV

SERVER_COLUMNS: Columns = {
    "Name": "name",
    "Ping": lambda row: milliseconds(row["rtt"]),
    "Loss": lambda row: percent(row["loss"]),
    "Users": lambda row: None if row["rtt"] is None else row["users"],
    "Games": lambda row: None if row["rtt"] is None else row["games"],
    "Address": "address",
}
STANDING_COLUMNS: Columns = {
    field.title(): field for field in ("rank", "name", "points", "best", "wins", "games")
}


def servers(
    addresses: Annotated[list[str] | None, Argument(help="Servers to start from.")] = None,
    bootserv: Annotated[
        Path | None, Option(metavar="FILE", help=f"A list of more. [default: {BOOTSERV}]")
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="First drop the keys pinned for these addresses.")
    ] = False,
    timeout: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to ping.")] = 1.0,
    as_json: Json = False,
) -> None:
    """List game servers, the best first.

    They are those given, those in bootserv.txt, and those that any of them has told of.
    """
    for address in addresses or () if forget else ():
        anetpy.forget_server(address)
    found = anetpy.list_servers(addresses or (), bootserv=bootserv or BOOTSERV, timeout=timeout)
    empty = f"No servers are known. Give an address, or list some in {BOOTSERV}."
    listing(list(map(structs.asdict, found)), SERVER_COLUMNS, as_json=as_json, empty=empty)


def leaderboard(
    game: Annotated[str, Argument(help="The game's name, as it gives it to `host`.")],
    server: Annotated[str, Option(metavar="ADDRESS", envvar="ANET_SERVER", help="Whom to ask.")],
    by: Annotated[Order, Option(help="What to rank by.")] = "points",
    score_id: Annotated[int, Option(help="Which of the game's scores.")] = 0,
    after: Annotated[int, Option(min=0, help="How many lines to skip.")] = 0,
    limit: Annotated[int, Option(min=1, max=LARGEST_PAGE, help="How many to show.")] = 20,
    as_json: Json = False,
) -> None:
    """Show a game's best players on a server."""
    with anetpy.connect(server) as connection:
        connection.wait_connected()
        asked = connection.leaderboard(game, by=by, score_id=score_id, after=after, limit=limit)
        rows = list(map(structs.asdict, asked.result()))
    listing(rows, STANDING_COLUMNS, as_json=as_json, empty=f"No scores were found for {game}.")
