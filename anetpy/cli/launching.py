"""Commands that register games and launch them."""

import getpass
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import anetpy
from anetpy import launch as launcher
from anetpy.cli.looking import nearby
from anetpy.cli.output import Columns, CommandError, Json, Password, Row, Server, listing, say, tell
from anetpy.launch.game import fingerprint_of

_ACCOUNT_PASSWORD = "ANETPY_ACCOUNT_PASSWORD"
_LISTING_SECONDS = 5.0
_TICK = 0.05
_SIGNALLED = 128


def register(path: Annotated[Path, Argument(help="An anet.inf, or its folder.")]) -> None:
    """Add a game to those that can be launched by name."""
    game = launcher.register(path)
    say(f"Registered {game.name}: {game.path}")


def unregister(game: Annotated[str, Argument(help="Its name, anet.inf or folder.")]) -> None:
    """Forget a registered game. Its files stay."""
    say(f"Unregistered {launcher.unregister(game)}")


def games(as_json: Json = False) -> None:
    """List the games that can be launched by name."""
    columns: Columns = {
        "Name": "name",
        "Session type": "session_type",
        "Version": "version",
        "File": lambda row: row["problem"] or row["path"],
    }
    rows = list(map(_game_row, launcher.games()))
    listing(rows, columns, as_json=as_json, empty="No games; `anet register` adds one.")


def _game_row(listed: launcher.Listing) -> Row:
    game = listed.game
    keys = ("name", "session_type", "run", "arguments", "platform", "language")
    return {key: game and getattr(game, key) for key in keys} | {
        "version": game and game.version and "{}.{}".format(*game.version),
        "path": str(listed.path),
        "problem": listed.problem,
    }


def fingerprint(
    types: Annotated[
        str, Argument(metavar="MODULE:NAME", help="The list that the game passes as `messages`.")
    ],
) -> None:
    """Print the Messages line for a game's anet.inf."""
    say(f"Messages={fingerprint_of(types, os.getcwd())}")


def launch(
    game: Annotated[str, Argument(help="A name from `anet games`, an anet.inf, or its folder.")],
    arguments: Annotated[
        list[str] | None, Argument(help="More arguments for the game, after --.")
    ] = None,
    host: Annotated[
        str | None, Option(metavar="NAME", help="Host a session of this name (the default).")
    ] = None,
    join: Annotated[
        str | None, Option(metavar="SESSION", help="Join: an address, a name, or a server's code.")
    ] = None,
    join_any: Annotated[
        bool, Option("--any", help="Join whichever session the server chooses.")
    ] = False,
    player: Annotated[
        str | None, Option(metavar="NAME", help="Your name; by default, your login.")
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", help="Where to host, or to look for a name. May be repeated."),
    ] = None,
    max_players: Annotated[int, Option(metavar="N", help="The limit, when hosting.")] = 16,
    password: Password = None,
    server: Server = None,
    account: Annotated[
        str | None,
        Option(metavar="NAME", help=f"Log in to the server; ${_ACCOUNT_PASSWORD} saves asking."),
    ] = None,
    stay: Annotated[
        bool | None,
        Option(
            "--stay/--leave",
            help="Whether to keep a session that the game hands back, and offer to play again. "
            "By default, only at a terminal.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Host or join a session, and start a game in it.

    The session reaches the game through freeze.dat. This waits for the game, and exits with its
    status.
    """
    if (host is not None) + (join is not None) + join_any > 1:
        raise CommandError("give only one of --host, --join and --any")
    if (join_any or account) and not server:
        raise CommandError("--any and --account need a --server")
    found, config = launcher.find(game), anetpy.Config.load()
    found.command()
    player = player or account or _login_name()
    with _connected(server, account, config) as connection:
        shared = {"player": player, "password": password, "server": connection, "config": config}
        if join is None and not join_any:
            name = host or f"{player}'s game"
            session = found.host(name, at=at or "udp://", max_players=max_players, **shared)
        else:
            where = anetpy.ANY if join is None else _locate(join, found, at, connection, config)
            session = found.join(where, **shared)
    try:
        _settle_in(session, on_server=bool(server))
    except anetpy.JoinRefused as error:
        if error.reason is anetpy.Reason.UNKNOWN_ADDRESS and join and ":" not in join:
            message = f"no session of {found.name} is called {join!r}, and no machine either"
            raise CommandError(message) from error
        raise
    status = _play(found, session, arguments or [], sys.stdin.isatty() if stay is None else stay)
    raise Exit(status if status >= 0 else _SIGNALLED - status)


@contextmanager
def _connected(
    server: str | None, account: str | None, config: anetpy.Config
) -> Iterator[anetpy.ServerConnection | None]:
    if server is None:
        yield None
        return
    with anetpy.connect(server, config=config) as connection:
        connection.wait_connected()
        if account:
            password = os.environ.get(_ACCOUNT_PASSWORD) or getpass.getpass()
            connection.log_in(account, password).result()
        yield connection


def _settle_in(session: anetpy.Session, *, on_server: bool) -> None:
    """Wait until the session can be told of, leaving its events for the game."""
    session.wait_joined()
    give_up = time.monotonic() + _LISTING_SECONDS
    while on_server and session.server and not session.code and time.monotonic() < give_up:
        session.server.lobbies().result()  # Any call will do: it waits without polling.
    tell(f"{'Hosting' if session.is_host else 'Joined'} at {session.address}")
    if session.code:
        tell(f"The code is {session.code}")


def _login_name() -> str:
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "Player"


def _locate(
    wanted: str,
    game: launcher.Game,
    at: list[str] | None,
    server: anetpy.ServerConnection | None,
    config: anetpy.Config,
) -> anetpy.SessionInfo | str:
    """Return the session that has this name; anything else is taken as an address or a code."""
    if ":" in wanted and " " not in wanted:
        return wanted
    places = at or nearby(config)
    for info in anetpy.discover(game.session_type, at=places, server=server, config=config):
        if info.name.casefold() == wanted.casefold():
            return info
    if " " in wanted:
        raise CommandError(f"no session of {game.name} is called {wanted!r}")
    return wanted


def _play(game: launcher.Game, session: anetpy.Session, arguments: list[str], stay: bool) -> int:
    """Run the game as often as the user likes, and then leave the session."""
    try:
        while True:
            outcome = launcher.run(game, session, arguments)
            if outcome.session is None:
                return outcome.status
            session = outcome.session
            if outcome.status:
                return outcome.status
            names = ", ".join(player.name for player in session.players.values())
            tell(f"Back from {game.name}, in a session of: {names}")
            if not (stay and _wants_another(session)):
                return 0
    except launcher.LaunchError as error:
        session = error.session or session
        raise
    finally:
        session.close()


def _wants_another(session: anetpy.Session) -> bool:
    """Keep the session alive until the user answers."""
    typed: list[bytes] = []
    keyboard = threading.Thread(
        target=lambda: typed.append(os.read(sys.stdin.fileno(), 1024)), daemon=True
    )
    tell("Press Enter to play again, or type q to leave.")
    keyboard.start()
    present = set(session.players)
    with suppress(KeyboardInterrupt):
        while keyboard.is_alive():
            for event in session.poll(_TICK):
                _mention(event, present)
    return bool(typed) and typed[0].isspace()


def _mention(event: anetpy.Event, present: set[int]) -> None:
    match event:
        case anetpy.PlayerJoined(player) if player.id not in present:
            tell(f"{player.name} joined.")
        case anetpy.PlayerLeft(player):
            tell(f"{player.name} left.")
        case anetpy.SessionLost(reason, detail):
            raise CommandError(f"the session is over ({reason}) {detail}".strip())
