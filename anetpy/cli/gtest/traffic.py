"""Commands that send things, and measure how that goes."""

import time
from contextlib import suppress

from msgspec import structs

import anetpy
from anetpy import Delivery, Player, limits
from anetpy.cli.gtest.language import Commands, Failed, Fatal, Result, Text
from anetpy.cli.gtest.narration import CHAT_CHANNEL, named
from anetpy.cli.gtest.state import Shell
from anetpy.cli.gtest.values import Recipient

command = Commands()

_TEST_CHANNEL = 1
_TEST_BYTES = 100
_MOST_SENT = 100_000


@command()
def spam(shell: Shell, id: Recipient, size: int = _TEST_BYTES, ms: int = 200) -> None:
    """Keep sending unreliable messages. A size of 0 stops it."""
    if not 0 <= size <= limits.UNRELIABLE_MESSAGE or ms < 1:
        raise Fatal(f"SIZE is from 0 to {limits.UNRELIABLE_MESSAGE}, and MS at least 1")
    shell.chores.pop("spam", None)
    session, sender, due = shell.session, shell.speaker(), time.monotonic()

    def send_what_is_due() -> None:
        nonlocal due
        due = max(due, time.monotonic() - 1)
        with suppress(anetpy.AnetError):  # The sender or the session may have gone.
            while due <= time.monotonic():
                due += ms / 1000
                _send_unreliably(session, sender, id, size)

    if size:
        shell.chores["spam"] = send_what_is_due


def _send_unreliably(
    session: anetpy.Session, sender: Player | None, to: Recipient, size: int
) -> None:
    data = bytes(size)
    session.send(to, data, delivery=Delivery.UNRELIABLE, channel=_TEST_CHANNEL, sender=sender)


@command()
def statinit(shell: Shell) -> None:
    """Count traffic from now on."""
    shell.statistics_from = time.monotonic(), shell.session.stats


@command()
def statprint(shell: Shell) -> None:
    """Print the traffic since statinit, or since the session was entered."""
    stats = shell.session.stats
    since, start = shell.statistics_from
    seconds = max(time.monotonic() - since, 0.001)
    shell.say(f"in {seconds:.1f} s:")
    for name, total in structs.asdict(stats).items():
        if name.endswith(("sent", "received", "lost", "dropped")):
            count = total - getattr(start, name)
            shell.say(f"  {name.replace('_', ' ')}: {count} ({count / seconds:.1f} a second)")
    shell.say(f"  bytes queued now: {stats.queued}")


@command("setPingIntervals")
def set_ping_intervals(shell: Shell, a: int, b: int) -> None:
    """Have ldeltas ping every B ms. A is ignored: every packet is timed."""
    if b < 1:
        raise Fatal("B is at least 1")
    shell.ping_seconds = b / 1000


@command()
def ping(shell: Shell, name: Player) -> None:
    """Measure the round trip to a player."""
    shell.answers.pop(name, None)
    shell.session.ping(name)
    shell.expect(lambda: name in shell.answers or not shell.confirmed.get(name.id), "no answer")
    if shell.answers.get(name) is None:
        raise Failed(f"{named(name)} did not answer", Result.HOST_NOT_RESPONDING)


@command()
def ldeltas(shell: Shell, on: bool) -> None:
    """Keep reporting every player's round trip and loss."""
    shell.session.ping_every(shell.ping_seconds if on else None)


@command()
def send(shell: Shell, sender: Player, to: Recipient, n: int = 1) -> None:
    """Send N unreliable messages, then a reliable one. TO is a player, a group, or 0 for all."""
    if not 0 <= n <= _MOST_SENT:
        raise Fatal(f"N is from 0 to {_MOST_SENT}")
    for _ in range(n):
        _send_unreliably(shell.session, sender, to, _TEST_BYTES)
        shell.poll()
    shell.session.send(to, bytes(_TEST_BYTES), channel=_TEST_CHANNEL, sender=sender)


@command()
def chat(shell: Shell, text: Text) -> None:
    """Say something to everyone in the session, or else in the lobby."""
    if shell.server and not shell.current:
        shell.result(shell.server.say(text))
        return
    data = text.encode(errors="replace")
    shell.session.send(anetpy.ALL, data, channel=CHAT_CHANNEL, sender=shell.speaker())
