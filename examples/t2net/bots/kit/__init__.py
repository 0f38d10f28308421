"""What a bot's author starts from: the C headers, and a sample in each language."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

KIT = files(__name__)
FILES = ("T2net_it.h", "T2net_ct.h", "sample_c.c", "sample_python.py")


def kit_command(folder: Annotated[Path, typer.Argument(help="Where to put them.")]) -> None:
    """Copy sample bots, in Python and in C, and the C headers into a folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            path = folder / name
            # Headers must match this release, but a sample may hold the user's own work by now.
            if path.exists() and path.suffix != ".h":
                typer.echo(f"kept {path}")
            else:
                path.write_bytes((KIT / name).read_bytes())
                typer.echo(f"wrote {path}")
    except OSError as error:
        raise typer.BadParameter(str(error), param_hint="FOLDER") from None
