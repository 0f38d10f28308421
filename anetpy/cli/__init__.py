"""The `anet` command. Results go to standard output, and all else to standard error.

A command is a typer function, or a `typer.Typer` of several, named in `COMMANDS`. Only the one that
was asked for is imported. To fail, it raises an `AnetError`, which becomes one line and status 1.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer

from anetpy.cli.output import say, tell
from anetpy.errors import AnetError

COMMANDS = {
    "drivers": "looking",
    "ports": "looking",
    "sessions": "looking",
    "ping": "looking",
    "shell": "shell",
    "spawn": "shell",
    "games": "launching",
    "register": "launching",
    "unregister": "launching",
    "launch": "launching",
    "fingerprint": "launching",
    "monitor": "measuring",
    "report": "measuring",
    "server": "serving",
    "servers": "visiting",
    "leaderboard": "visiting",
    "admin": "operating",
}
"""Each command, in the order of the help, and the module of this package that defines it."""

FAILED = 1
INTERRUPTED = 130


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"anetpy {version('anetpy')}")
        raise typer.Exit


def _anet(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Tools for games that use anetpy: look at the network, test, launch and measure."""


def _application(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_anet,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        command = getattr(import_module(f"{__name__}.{COMMANDS[name]}"), name.replace("-", "_"))
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["help"]
    if arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    app = _application(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)
    try:
        return int(app(arguments, prog_name="anet", standalone_mode=False) or 0)
    except KeyboardInterrupt, typer.Abort:
        return INTERRUPTED
    except typer.TyperException as error:
        tell(f"anet: {error.format_message()}")
    except (AnetError, OSError) as error:
        tell(f"anet: {error}")
    except UnicodeEncodeError as error:
        letters = error.object[error.start : error.end]
        tell(f"anet: this locale cannot spell {letters!r:.80} in a name; use a UTF-8 one")
    finally:
        _drop_unwritable_output()
    return FAILED


def _drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and complain."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
