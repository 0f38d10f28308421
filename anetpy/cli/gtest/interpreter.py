"""Runs lines, and decides what a failure means: a value of `theError`, or the script's end."""

from collections.abc import Iterable

import anetpy
from anetpy import Problem, Reason
from anetpy.cli.gtest import accounts, apps, players, scripting, serving, sessions, traffic, values
from anetpy.cli.gtest.language import (
    Commands,
    Failed,
    Fatal,
    Quit,
    Result,
    Status,
    comment_hint,
    split,
)
from anetpy.cli.gtest.state import Shell
from anetpy.cli.output import tell

COMMANDS = Commands()

# This is gtest's order, and decides what a prefix means: `pl` is players, and `new` is newplayer.
_ORDER = """
    help quit remotequit wait sleep set show assert busy spam statinit statprint enumtransports
    gameservers setGameServer login acctcreate acctactivate requestcode scorestart scorereport
    scoreend dpCreate dpDestroy freeze thaw species host lobby sessions join joinany dpClose
    dpGetSessionDesc setPingIntervals ping sdeltas gdeltas pdeltas ldeltas players rplayers xplayers
    xrplayers enableNewPlayers newplayer delplayer setpname setpblob groups newgroup delgroup
    gaddplayer gdelplayer gplayers pset fpset pget send chat scap enumapp pickapp launchapp patch
    crash
"""

_RESULTS = {
    Reason.FULL: Result.FULL,
    Reason.NO_ANSWER: Result.HOST_NOT_RESPONDING,
    Reason.LOCKED: Result.ACCESS,
    Reason.NOT_ADMITTED: Result.ACCESS,
    Reason.WRONG_PASSWORD: Result.ACCESS,
    Reason.NOT_LISTED: Result.EMPTY,
    Problem.NO_ANSWER: Result.HOST_NOT_RESPONDING,
    Problem.NOT_FOUND: Result.EMPTY,
    Problem.FULL: Result.FULL,
    Problem.TAKEN: Result.ALREADY,
    Problem.BAD_LOGIN: Result.ACCESS,
    Problem.NOT_LOGGED_IN: Result.ACCESS,
    Problem.NOT_ACTIVATED: Result.NOT_YET,
}


@COMMANDS("help", sets_error=False)
def help_(shell: Shell, command: str | None = None) -> None:
    """List the commands, or explain one."""
    listed = COMMANDS if command is None else [COMMANDS.find(command)]
    width = max(len(each.usage) for each in listed)
    for each in listed:
        shell.say(f"{each.usage:{width}}  {each.summary}")


for _module in (scripting, serving, accounts, sessions, players, traffic, apps):
    COMMANDS += _module.command
COMMANDS.sort(key=lambda command: _ORDER.split().index(command.name))


def execute(shell: Shell, line: str, where: str = "") -> None:
    """Run one line. Raises `Fatal` or `Quit`; any other failure is printed after `where`."""
    if not (words := split(line)):
        return
    command = COMMANDS.find(words[0][0])
    arguments = command.arguments(words[1:])
    try:
        command.function(shell, *(values.convert(shell, kind, word) for kind, word in arguments))
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        raise
    except (anetpy.AnetError, OSError) as error:
        if getattr(error, "reason", None) is Reason.DRIVER_FAILED:
            raise Fatal(f"{command.name}: {error}", Status.DRIVER_FAILURE) from error
        shell.error = _result_of(error)
        tell(f"{shell.label}{where}{command.name}: {error}")
    else:
        if command.sets_error:
            shell.error = Result.OK
    shell.poll()


def _result_of(error: Exception) -> Result:
    match error:
        case Failed():
            return error.result
        case anetpy.JoinRefused() | anetpy.DriverError():
            return _RESULTS.get(error.reason, Result.BAD)
        case anetpy.ServerError():
            return _RESULTS.get(error.problem, Result.BAD)
        case anetpy.NotPermitted():
            return Result.ACCESS
        case anetpy.SendQueueFull():
            return Result.FULL
    return Result.BAD


def run_script(shell: Shell, lines: Iterable[str], source: str) -> int:
    """Run lines until they end or one ends the script, and return the exit status."""
    where = line = ""
    try:
        for number, line in enumerate(lines, 1):
            execute(shell, line, where := f"{source}, line {number}: ")
    except Fatal as error:
        hint = comment_hint(line) if error.status is Status.USAGE else ""
        tell(f"{shell.label}{where}{error}{hint}")
        return error.status
    except Quit as quitting:
        return quitting.status
    return Status.SUCCESS
