"""What a bot's author starts from: the C headers, and a sample in each language."""

from pathlib import Path
from typing import Annotated

import typer

from anetpy_games import samples

FILES = ("T2net_it.h", "T2net_ct.h", "sample_c.c", "sample_python.py")


def kit_command(folder: Annotated[Path, typer.Argument(help="Where to put them.")]) -> None:
    """Copy sample bots, in Python and in C, and the C headers into a folder."""
    samples.copy(__name__, FILES, folder)
