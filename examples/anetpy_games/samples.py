"""Handing out the headers and samples that a game's package holds."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import typer


def copy(package: str, names: Iterable[str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        path = folder / name
        # Headers must match this release, but a sample may hold the user's own work by now.
        if path.exists() and path.suffix != ".h":
            typer.echo(f"kept {path}")
        else:
            path.write_bytes((files(package) / name).read_bytes())
            typer.echo(f"wrote {path}")
