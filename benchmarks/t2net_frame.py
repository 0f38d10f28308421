"""The time of one whole frame of T2net's window, at 1280 x 720 with 8 fields and every panel open.
A person and seven bots, each on a simulated machine of its own, play Classic 2 with effects and the
network overlay on, while chat arrives once a second. Only the window's own frame is timed: its
input, its table's network poll, and drawing into memory (SDL's dummy driver, so no copy to a
screen). Times are the thread's CPU time.

Run it with `python -m benchmarks.t2net_frame`.
"""

import os
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from anetpy.sim import Network
from t2net.bots import open_bot
from t2net.rules import Settings
from t2net.table import Entrant, Table
from t2net.views import Phase
from t2net.window import preferences

FRAME = 1 / 60
FRAMES = 3600
SEED = 11


def frame_times() -> tuple[list[float], int]:
    """Return each frame's milliseconds, and how many lines had been cleared by the end."""
    from t2net.window.app import App

    net = Network(SEED, delay=0.02)
    table = Table.host([Entrant("Ada")], settings=Settings(seed=SEED, games=100), net=net)
    guests = [
        Table.join(table.session.address, [Entrant(f"Bot {n}", bot=open_bot("expert"))], net=net)
        for n in range(7)
    ]
    times: list[float] = []
    with App(table, net=net) as app:
        while len(times) < FRAMES:
            net.run(FRAME)
            for guest in guests:
                guest.poll()
            began = time.thread_time()
            app.frame(FRAME)
            spent = time.thread_time() - began
            if table.phase is not Phase.LOBBY:
                times.append(spent * 1000)
                if len(times) % 60 == 0:
                    guests[0].say(rf"\bwatch\b this, line {len(times)} is \Ryours")
            elif len(table.standings()) == 8 and not times:
                table.start()
        return times, sum(view.lines for view in table.fields())


def run() -> None:
    with (
        TemporaryDirectory() as folder,
        patch.object(preferences, "folder", lambda: Path(folder)),
        patch.dict(os.environ, SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy"),
    ):
        panels = preferences.Panels(network=True)
        preferences.save(preferences.Preferences(panels=panels, save_replays=False))
        times, lines = frame_times()
    percentiles = statistics.quantiles(times, n=100)
    print(f"T2net window, 8 fields at 1280 x 720: {len(times)} frames, {lines} lines cleared")
    print(
        f"ms a frame: mean {statistics.fmean(times):.2f}, median {percentiles[49]:.2f}, "
        f"p95 {percentiles[94]:.2f}, p99 {percentiles[98]:.2f}, worst {max(times):.2f} (target: 4)"
    )


if __name__ == "__main__":
    run()
