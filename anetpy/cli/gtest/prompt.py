"""The shell at a terminal: a prompt with history and completion, under which polling goes on."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.patch_stdout import patch_stdout

from anetpy.cli.gtest.interpreter import COMMANDS, execute
from anetpy.cli.gtest.language import Fatal, Quit, Status, split
from anetpy.cli.gtest.state import TICK, Shell
from anetpy.cli.gtest.values import VARIABLES
from anetpy.cli.output import printable, tell


class _Completer(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.get_word_before_cursor(WORD=True)
        is_command = document.text_before_cursor.strip() == typed
        for word in [each.name for each in COMMANDS] if is_command else self._arguments():
            if word.casefold().startswith(typed.casefold()):
                yield Completion(f'"{word}"' if " " in word else word, -len(typed))

    def _arguments(self) -> list[str]:
        names = [info.name for info in self._shell.listed]
        if session := self._shell.current:
            names += [player.name for player in session.players.values()]
            names += [group.name for group in session.groups.values()]
        return [*dict.fromkeys(map(printable, names)), *VARIABLES]


class _History(FileHistory):
    """Leaves out the lines that hold a password."""

    def store_string(self, string: str) -> None:
        with suppress(Fatal, OSError):
            if (words := split(string)) and "PASSWORD" not in COMMANDS.find(words[0][0]).usage:
                super().store_string(string)


def _history() -> History:
    try:
        folder = user_state_path("anetpy", appauthor=False, ensure_exists=True)
    except OSError:
        return InMemoryHistory()
    return _History(folder / "shell-history")


def interact(shell: Shell) -> int:
    """Take commands until the user quits, and return the exit status."""
    prompt: PromptSession[str] = PromptSession(
        "gtest> ", history=_history(), completer=_Completer(shell), complete_while_typing=False
    )
    tell("`help` lists the commands, Tab completes, and Ctrl-D quits.")
    while True:
        try:
            execute(shell, _ask(shell, prompt))
        except Fatal as error:
            tell(error)
        except KeyboardInterrupt:
            continue
        except EOFError:
            return Status.SUCCESS
        except Quit as quitting:
            return quitting.status


def _ask(shell: Shell, prompt: PromptSession[str]) -> str:
    async def keep_polling() -> None:
        try:
            while True:
                shell.poll()
                await asyncio.sleep(TICK / 4)
        except Quit as quitting:
            prompt.app.exit(exception=quitting)

    def start_polling() -> None:
        prompt.app.create_background_task(keep_polling())

    with patch_stdout():
        return prompt.prompt(pre_run=start_polling)
