"""Commands for a game server's accounts, scores, updates and crash reports."""

import anetpy
from anetpy import Player
from anetpy.cli.gtest.language import Commands, Failed, Fatal, Result
from anetpy.cli.gtest.serving import crash_reports
from anetpy.cli.gtest.state import Shell

command = Commands()

_LANGUAGES = {1: "en", 2: "de", 4: "fr", 8: "es", 16: "it", 32: "pt", 64: "ja"}


@command()
def login(shell: Shell, user: str, password: str) -> None:
    """Log in, for the sessions that are entered from now on."""
    shell.credentials = user, password
    account = shell.result(shell.connection.log_in(user, password))
    shell.say(f"logged in as {account.name}, uid {account.uid}")


@command()
def acctcreate(shell: Shell, user: str, password: str, email: str = "") -> None:
    """Make an account."""
    shell.credentials = user, password
    account = shell.result(shell.connection.create_account(user, password, email))
    shell.say(f"account {account.name} made{'' if account.is_active else '; it needs its code'}")


def _credentials(shell: Shell) -> tuple[str, str]:
    if shell.credentials is None:
        raise Failed("name the account with login first", Result.EMPTY)
    return shell.credentials


@command()
def acctactivate(shell: Shell, code: str) -> None:
    """Activate the account that was last named, and log in."""
    user, password = _credentials(shell)
    shell.result(shell.connection.activate(user, code))
    login(shell, user, password)


@command()
def requestcode(shell: Shell) -> None:
    """Have that account's activation code sent again."""
    shell.result(shell.connection.request_code(*_credentials(shell)))


@command()
def scorestart(shell: Shell) -> None:
    """Begin a report of scores."""
    shell.scores = {}


@command()
def scorereport(shell: Shell, id: Player, n: int) -> None:
    """Add a player's score to the report."""
    shell.scores[id] = n


@command()
def scoreend(shell: Shell) -> None:
    """Send the report, as the host. Every player must be logged in."""
    if (server := shell.session.server) is None:
        raise Failed("this session is on no server; use setGameServer before host", Result.CLOSED)
    shell.result(server.report_scores(shell.scores, round=f"{shell.session.clock:.6f}"))
    shell.scores = {}
    shell.say("scores recorded")


@command()
def patch(shell: Shell, apply: str | None = None) -> None:
    """Ask for an update of the picked game. `patch apply` downloads it, but never runs it."""
    app, server = shell.app, shell.connection
    if not (app and app.version and app.publisher):
        raise Failed("use pickapp, on a game with Version and Publisher keys", Result.EMPTY)
    asking = server.check_update(
        app.session_type,
        "{}.{}".format(*app.version),
        publisher=app.publisher,
        language=_LANGUAGES.get(app.language or 1, "en"),
    )
    if (update := shell.result(asking)) is None:
        shell.say(f"{app.name} is up to date")
        return
    shell.say(f"version {update.version}, {update.size} bytes: {update.notes}")
    if apply:
        path = shell.result(server.download_update(update, f"{update.version}.patch"))
        shell.say(f"downloaded to {path}")


@command()
def crash(shell: Shell) -> None:
    """Fail, and keep a crash report, which the next setGameServer uploads."""
    try:
        raise anetpy.AnetError("crashed on purpose")
    except anetpy.AnetError as error:
        crash_reports().record(error)
        raise Fatal(str(error)) from error
