"""The commands that start test shells."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import anetpy
from anetpy.cli.output import Password, Server, tell
from anetpy.files import read_text

if TYPE_CHECKING:
    from anetpy.cli.gtest.state import Options

_SETTINGS_FILE = "gtest.ini"
_GTEST_GAME = "55"

Game = Annotated[str, Option("--game", "-t", metavar="NAME", help="The session type.")]
Ini = Annotated[
    Path | None, Option(help=f"Settings to use in place of {_SETTINGS_FILE} or dp.ini.")
]


def shell(
    script: Annotated[
        Path | None, Argument(help="A file of commands, in place of standard input.")
    ] = None,
    at: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Where to host and look for sessions: by default, the LAN. "
            "loopback://NAME keeps to this machine.",
        ),
    ] = None,
    game: Game = _GTEST_GAME,
    server: Server = None,
    password: Password = None,
    ini: Ini = None,
) -> None:
    """Drive the SDK with commands, typed or from a script.

    The language is that of Anet's gtest; `help` lists the commands. The exit status is 0, or 1 for
    bad usage, 2 if the driver fails, and 3 if an assertion does.
    """
    from anetpy.cli.gtest import pipe, serving, sessions
    from anetpy.cli.gtest.interpreter import run_script
    from anetpy.cli.gtest.language import Status
    from anetpy.cli.gtest.state import Shell

    with closing(Shell(_options(at, game, password, ini, server))) as started:
        try:
            sessions.load(started)
        except anetpy.DriverError as error:
            tell(f"anet: {error}")
            raise Exit(Status.DRIVER_FAILURE) from error
        if server:
            serving.set_game_server(started, server)
        if script:
            raise Exit(run_script(started, read_text(script).split("\n"), str(script)))
        if not sys.stdin.isatty():
            raise Exit(run_script(started, pipe.input_lines(started), pipe.SOURCE))
        from anetpy.cli.gtest.prompt import interact

        raise Exit(interact(started))


def spawn(
    count: Annotated[int, Argument(min=1, max=64, help="How many shells.")],
    script: Annotated[
        Path | None, Argument(help="Commands that each runs once all have joined.")
    ] = None,
    at: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Where to host: by default, loopback://spawnCOUNT."),
    ] = None,
    game: Game = _GTEST_GAME,
    password: Password = None,
    ini: Ini = None,
) -> None:
    """Run a session of several shells, to test against.

    `anet spawn 3` hosts spawn3, with the players user0, user1 and user2, until another shell says
    `remotequit` or you press Ctrl-C.
    """
    from anetpy.cli.gtest.crowd import Crowd

    name, lines = f"spawn{count}", read_text(script).split("\n") if script else []
    options = _options(at or f"loopback://{name}", game, password, ini)
    raise Exit(Crowd(count, options, lines, str(script)).run(name))


def _options(
    at: str | None, game: str, password: str | None, ini: Path | None, server: str | None = None
) -> Options:
    from anetpy.cli.gtest.state import Options

    if ini is None and not os.environ.get("ANETPY_INI") and os.path.isfile(_SETTINGS_FILE):
        ini = Path(_SETTINGS_FILE)
    config = anetpy.Config.from_ini(ini) if ini else anetpy.Config.load()
    return Options(at=at, game=game, password=password, config=config, server=server)
