"""T2net's window. Importing this package does not load pygame; calling `run` does."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from t2net.table import Table


def run(table: Table | None = None, *, replay: Path | None = None) -> None:
    """Open the window at a table, a replay or the first screen, and return when it is closed."""
    from t2net.window.app import App

    with App(table=table, replay=replay) as app:
        app.run()
