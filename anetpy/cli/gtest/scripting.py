"""Commands that steer a script: quitting, waiting, variables and assertions."""

import operator
import time
from collections.abc import Callable

import anetpy
from anetpy.cli.gtest import orders, values
from anetpy.cli.gtest.language import Commands, Failed, Fatal, Quit, Result, Status
from anetpy.cli.gtest.state import Shell

command = Commands()

_PATIENCE = 30.0
_ONLY_GROW = ("n_messages", "n_leaves")
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


@command()
def quit(shell: Shell, code: int = 0) -> None:
    """Leave the session, and exit."""
    if not 0 <= code <= 255:
        raise Fatal("an exit code is from 0 to 255")
    raise Quit(code)


@command()
def remotequit(shell: Shell) -> None:
    """Make the session's other shells exit."""
    # Through the host, so that its own leaving cannot overtake the order.
    shell.session.send(
        anetpy.ALL,
        orders.encode(orders.RemoteQuit()),
        delivery=anetpy.Delivery.LOCKSTEP,
        channel=orders.CHANNEL,
        sender=shell.speaker(),
    )
    _settle(shell)


@command(sets_error=False)
def wait(
    shell: Shell,
    a: str | None = None,
    op: str | None = None,
    b: str | None = None,
    secs: float = _PATIENCE,
) -> None:
    """Wait until all that was sent has arrived, or until an assertion holds."""
    if a is None:
        _settle(shell)
    elif op is None or b is None:
        raise Fatal("usage: wait, or wait A OP B [SECS]")
    else:
        if op == "==" and values.variable_named(a) in _ONLY_GROW:
            op = ">="  # One poll can take it past the number, and it would never come back.
        shell.until(lambda: _holds(shell, a, op, b), secs)
        assert_(shell, a, op, b)


def _settle(shell: Shell) -> None:
    def is_settled() -> bool:
        if (session := shell.current) is None:
            return True
        return not session.stats.queued and not any(
            player.vars.pending for player in session.players.values()
        )

    shell.poll()
    if not shell.until(is_settled, _PATIENCE):
        raise Failed(f"data is still on its way after {_PATIENCE:g} seconds", Result.NOT_YET)


@command(sets_error=False)
def sleep(shell: Shell, secs: float) -> None:
    """Pause, still polling."""
    shell.until(lambda: False, secs)


@command("set", sets_error=False)
def set_(shell: Shell, var: str, n: int) -> None:
    """Assign to theVar or dwUser1."""
    if (name := values.variable_named(var)) not in shell.settings:
        raise Fatal(f"only {' and '.join(shell.settings)} can be set")
    shell.settings[name] = n


@command(sets_error=False)
def show(shell: Shell, var: str | None = None) -> None:
    """Print a variable, or all of them."""
    for name in values.VARIABLES if var is None else [values.variable_named(var) or var]:
        shell.say(f"{name} = {values.number(shell, name)}")


@command("assert", sets_error=False)
def assert_(shell: Shell, a: str, op: str, b: str) -> None:
    """End a script with status 3 unless a comparison holds."""
    if not _holds(shell, a, op, b):
        found = f"{values.number(shell, a)} {op} {values.number(shell, b)}"
        raise Fatal(f"assertion failed: {a} {op} {b}, which is {found}", Status.FAILED_ASSERTION)


def _holds(shell: Shell, a: str, op: str, b: str) -> bool:
    if op not in _COMPARISONS:
        raise Fatal(f"{op[:80]!r} is not one of {' '.join(_COMPARISONS)}")
    return _COMPARISONS[op](values.number(shell, a), values.number(shell, b))


@command()
def busy(shell: Shell, n: int) -> None:
    """Spend N times 10 ms between polls, as a slow game would."""

    def burn() -> None:
        until = time.monotonic() + n / 100
        while time.monotonic() < until:
            pass

    shell.chores["busy"] = burn
