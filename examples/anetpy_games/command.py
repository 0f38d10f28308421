"""What the games' commands have in common.

Results go to standard output, and all else to standard error. A failure is one line, and status 1;
for a mistyped command, 2.
"""

import getpass
import io
import json
import os
import sys
from typing import Annotated

import typer
from typer import Argument, Option

import anetpy

DEFAULT_ADDRESS = "udp://"

At = Annotated[
    str, Option(metavar="ADDRESS", help="Where to listen: udp://, tcp://, serial:// and so on.")
]
Address = Annotated[str, Argument(help="What the host printed, or just its name or IP.")]
Name = Annotated[str | None, Option(help="Your name.", show_default=False)]
Password = Annotated[
    str | None, Option(envvar="ANETPY_PASSWORD", help="Keeps strangers out of the game.")
]
Json = Annotated[bool, Option("--json", help="Draw nothing, and print the result as JSON.")]
Seed = Annotated[int | None, Option(help="Repeats the luck.")]


class Problem(Exception):
    """The command cannot do what was asked. The message is for the user."""


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(help=summary, add_completion=False, pretty_exceptions_enable=False)


def run(app: typer.Typer, name: str, *errors: type[Exception]) -> None:
    """Run a command. A mistake in it, a failure that users can mend, or `errors` is one line."""
    expected: tuple[type[Exception], ...] = (Problem, anetpy.AnetError, OSError, *errors)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot carry every name, and typer must see a closed one fail.
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        sys.exit(app(prog_name=name, standalone_mode=False))
    except typer.TyperException as error:
        tell(f"{name}: {error.format_message()}")
        sys.exit(error.exit_code)
    except expected as error:
        tell(f"{name}: {error}")
        try:
            print(end="", flush=True)
        except OSError:  # Or Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def printable(text: str) -> str:
    """Blank out control characters, with which a name could rewrite the screen."""
    return "".join(each if each.isprintable() else " " for each in text)


def tell(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def announce(session: anetpy.Session) -> None:
    tell(f"Hosting at {session.address}")


def print_json(result: object) -> None:
    print(json.dumps(result), flush=True)


def explain(reason: anetpy.Reason, detail: str) -> str:
    """Word the end of a session."""
    if detail.startswith(str(reason)):
        return detail
    return f"{reason}: {detail}" if detail else str(reason)


def login_name() -> str:
    """A name for a player who gave none."""
    try:
        return getpass.getuser()
    except OSError, KeyError:
        return "Player"
