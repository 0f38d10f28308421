"""A prompt that lets the game go on while someone types. Commands can also be piped in."""

import asyncio
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from anetpy_games.command import printable
from strategia.chart import Styled
from strategia.rules import Forbidden

FRAME = 0.02


class Desk(ABC):
    """What stands behind the prompt."""

    @abstractmethod
    def step(self) -> bool:
        """Do what is due, without waiting, and tell whether there is more to come."""

    @abstractmethod
    def obey(self, line: str) -> None:
        """Carry out a command, or raise `Forbidden`."""

    @abstractmethod
    def heading(self) -> Styled:
        """What stands above the prompt."""

    def is_listening(self) -> bool:
        """Whether it is time for the next piped command."""
        return True


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


def attend(desk: Desk) -> None:
    """Run a desk until it is done, or until Ctrl-C or, at a prompt, Ctrl-D."""
    with suppress(KeyboardInterrupt):
        if sys.stdin.isatty() and sys.stdout.isatty():
            asyncio.run(_prompt(desk))
        else:
            _follow_script(desk)


def _obey(desk: Desk, line: str) -> None:
    try:
        if line.strip():
            desk.obey(line.strip())
    except Forbidden as refusal:
        say(f"Refused: {refusal}.")


async def _prompt(desk: Desk) -> None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.formatted_text import FormattedText
    from prompt_toolkit.patch_stdout import patch_stdout

    prompt: PromptSession[str] = PromptSession(
        lambda: FormattedText([*desk.heading(), ("bold", "> ")]),
        refresh_interval=0.1,
        erase_when_done=True,
    )

    async def read() -> None:
        with suppress(EOFError, KeyboardInterrupt):
            while True:
                line = await prompt.prompt_async()
                say(f"> {line}")
                _obey(desk, line)

    with patch_stdout():
        reading = asyncio.create_task(read())
        while not reading.done() and desk.step():
            await asyncio.sleep(FRAME)
        reading.cancel()
        with suppress(asyncio.CancelledError):
            await reading


def _follow_script(desk: Desk) -> None:
    lines: SimpleQueue[str] = SimpleQueue()

    def read() -> None:
        # Python cannot exit cleanly while a thread is blocked on `sys.stdin` itself.
        with open(sys.stdin.fileno(), errors="replace", closefd=False) as script:
            for line in script:
                lines.put(line)

    Thread(target=read, daemon=True).start()
    while desk.step():
        if desk.is_listening() and not lines.empty():
            _obey(desk, lines.get())
        time.sleep(FRAME)
