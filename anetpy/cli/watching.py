"""Follows the traces in a folder, and draws their links as they are now."""

import time
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from anetpy.cli.output import Columns, Row, byte_count, milliseconds, percent, printable, table
from anetpy.trace import TraceReader, find_traces
from anetpy.trace.summary import Summary, Tally, total

_STEP = 1.0
_HISTORY_SLOTS = 12
_RATE_SLOTS = 2
_SILENT_SECONDS = 5.0
_GONE_SECONDS = 30.0
_CATCH_UP_BYTES = 4_000_000
_BARS = "▁▂▃▄▅▆▇█"
_WIDTH_FOR = {"Trend": 96, "Address": 120}


class _Followed:
    def __init__(self, path: Path) -> None:
        self._reader = TraceReader(path)
        self.summary = Summary(_STEP, _HISTORY_SLOTS, widen=False)
        self.silence = 0.0

    def update(self, age: float) -> None:
        if self._reader.skip_to_last(_CATCH_UP_BYTES):
            self.summary.skip()
        self.summary.add(self._reader)
        self.silence = 0 if self.summary.ending else age

    def snapshot(self) -> dict[str, Any]:
        summary = self.summary
        # Only whole slots count. A game that is writing has yet to tell of the last moments.
        now = summary.duration + max(0, self.silence - _STEP / 2)
        end = int(now / _STEP)
        recent = range(max(0, end - _RATE_SLOTS), end)
        lately = {
            link: total(slots[slot] for slot in recent if slot in slots)
            for link, slots in summary.tallies.items()
        }
        seconds, whole = max(len(recent), 1) * _STEP, total(lately.values())
        sent, received = whole.sent.lanes(), whole.received.lanes()
        return {
            "trace": str(self._reader.path),
            "game": self._reader.header.game,
            "seconds": summary.duration,
            "silence": self.silence,
            "ended": summary.ending,
            "links": [
                self._link(link, lately.get(link) or Tally(), seconds, end)
                for link in summary.ordered(summary.states)
            ],
            "lanes": [
                {
                    "lane": lane,
                    "sending": sent[lane] / seconds,
                    "receiving": received[lane] / seconds,
                }
                for lane in sorted(sent + received)
            ],
        }

    def _link(self, link: int, lately: Tally, seconds: float, end: int) -> Row:
        state, slots = self.summary.states[link], self.summary.tallies[link]
        history = (slots.get(slot) for slot in range(end - _HISTORY_SLOTS, end))
        fields = ("machine", "players", "address", "state", "rtt", "loss", "queued")
        return {name: getattr(state, name) for name in fields} | {
            "to": self.summary.label(link),
            "loss_in": total(slots.values()).loss_in,
            "sending": lately.sent.size / seconds,
            "receiving": lately.received.size / seconds,
            "rtt_history": [tally and tally.rtt for tally in history],
        }


class Watcher:
    """Follows every trace that is being written at a path, or else the last one that was."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._followed: dict[Path, _Followed] = {}
        self._growth: dict[Path, tuple[int, float]] = {}

    def snapshots(self) -> list[dict[str, Any]]:
        """Read what is new, and describe each trace as plain data."""
        found = find_traces(self.path)
        ages = {path: self._age(path) for path in found}
        fresh = [path for path in found if ages[path] < _GONE_SECONDS] or found[-1:]
        self._followed = {path: self._followed.get(path) or _Followed(path) for path in fresh}
        for path, each in self._followed.items():
            each.update(ages[path])
        running = sorted(path for path, each in self._followed.items() if not each.summary.ending)
        return [self._followed[path].snapshot() for path in running or fresh[-1:]]

    def _age(self, path: Path) -> float:
        """Return the time since a trace grew. Windows may not date a file until it is closed."""
        stat, now = path.stat(), time.time()
        size, grew_at = self._growth.get(path, (stat.st_size, 0.0))
        grew_at = max(stat.st_mtime, grew_at if stat.st_size == size else now)
        self._growth[path] = stat.st_size, grew_at
        return max(0, now - grew_at)


def _sparkline(row: Row) -> str:
    times = list(filter(None, row["rtt_history"])) or [1]
    top = max(*times, 3 * min(times))  # A steady link draws a low line.
    return "".join(
        " " if rtt is None else _BARS[round(rtt / top * (len(_BARS) - 1))]
        for rtt in row["rtt_history"]
    )


_RATES: Columns = {
    "Sending": lambda row: f"{byte_count(row['sending'])}/s",
    "Receiving": lambda row: f"{byte_count(row['receiving'])}/s",
}
_LINKS: Columns = {
    "To": lambda row: row["to"][:24],
    "Address": "address",
    "State": "state",
    "RTT": lambda row: milliseconds(row["rtt"]),
    "Trend": _sparkline,
    "Loss out": lambda row: percent(row["loss"]),
    "Loss in": lambda row: percent(row["loss_in"]),
    **_RATES,
    "Queued": lambda row: byte_count(row["queued"]),
}


def draw(snapshots: list[dict[str, Any]], width: int) -> RenderableType:
    """Lay snapshots out for a terminal."""
    columns = {name: cell for name, cell in _LINKS.items() if width >= _WIDTH_FOR.get(name, 0)}
    parts: list[RenderableType] = []
    for each in snapshots:
        heading = Text(printable(f"Game {each['game']}"), "bold cyan")
        heading.append(printable(f"  {_status(each)}  {Path(each['trace']).name}"), "not bold dim")
        parts += [heading, table(each["links"], columns) if each["links"] else "No links.", ""]
        if each["lanes"]:
            parts += [table(each["lanes"], {"Traffic": "lane", **_RATES}), ""]
    return Group(*parts)


def _status(snapshot: Row) -> str:
    minutes, seconds = divmod(int(snapshot["seconds"]), 60)
    if snapshot["ended"]:
        return f"ended after {minutes}:{seconds:02} ({snapshot['ended']})"
    if snapshot["silence"] > _SILENT_SECONDS:
        return f"no traffic for {snapshot['silence']:.0f} s"
    return f"running for {minutes}:{seconds:02}"
