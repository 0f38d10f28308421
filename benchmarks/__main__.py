"""`python -m benchmarks`: run workloads, and report each figure against its target."""

import argparse
import sys
import time
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from benchmarks import cost, delay, download, fairness, growth, page, tables
from benchmarks.figures import Figure, Settings
from benchmarks.harness import in_fresh_process, printed_by
from benchmarks.libraries import MODULES

TABLES = {
    "delay": delay.WORKLOADS,
    "download": download.WORKLOADS,
    "fairness": fairness.WORKLOADS,
    "cost": cost.WORKLOADS,
    "growth": growth.WORKLOADS,
}
# Modules whose run() prints its own report.
SCRIPTS = ("sweep", "serial_line", "calls", "server", "t2net_frame")
LIBRARIES = {name.lower(): name for name in MODULES}


def parse_arguments() -> argparse.Namespace:
    listing = [f"  {table}: {' '.join(workloads)}" for table, workloads in TABLES.items()]
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure anetpy beside ENet, KCP and aioquic. Needs Linux and a quiet machine.",
        epilog="\n".join(["tables and their workloads:", *listing, f"also: {' '.join(SCRIPTS)}"]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="tables or workloads to run (default: all)")
    add("-l", "--library", action="append", choices=LIBRARIES, help="repeatable (default: all)")
    add("-e", "--effort", type=float, default=1.0, help="scale each workload's time (default: 1)")
    add("--seed", type=int, default=1, help="of the relay's losses (default: 1)")
    add("--markdown", action="store_true", help="print the tables as Markdown")
    add("--chart", type=Path, metavar="PNG", help="draw the delays and goodput")
    add("--write-docs", action="store_true", help="refresh docs/performance.md and its chart")
    arguments = parser.parse_args()
    sections = {*TABLES, *SCRIPTS}
    names = arguments.names = set(arguments.names) or sections
    if unknown := names - sections.union(*TABLES.values()):
        parser.error(f"no such table or workload: {', '.join(sorted(unknown))} (see --help)")
    if not 0.01 <= arguments.effort <= 100:
        parser.error("--effort must be from 0.01 to 100")
    if arguments.write_docs and (arguments.library or arguments.effort < 1 or names - sections):
        parser.error("--write-docs takes whole tables, every library and full effort")
    return arguments


class Run:
    """Results so far. A workload that fails is reported and costs only its own table."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        chosen = [
            name for key, name in LIBRARIES.items() if key in (arguments.library or LIBRARIES)
        ]
        self._settings = Settings(chosen, arguments.effort, arguments.seed)
        self._markdown = arguments.markdown
        self._write_docs = arguments.write_docs
        self._console = Console(width=None if sys.stdout.isatty() else 160)
        self.figures: dict[str, list[Figure]] = {table: [] for table in TABLES}
        self.failed: list[str] = []

    @contextmanager
    def _attempt(self, name: str) -> Iterator[None]:
        print(f"{name} ... ", end="", file=sys.stderr, flush=True)
        start = time.monotonic()
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.failed.append(name)
        else:
            print(f"{time.monotonic() - start:.0f} s", file=sys.stderr)

    def table(self, table: str, names: Collection[str]) -> None:
        figures = self.figures[table]
        for name, workload in TABLES[table].items():
            if table in names or name in names:
                with self._attempt(name):
                    figures += workload(self._settings)
        if not figures:
            return
        if self._markdown:
            print(f"\n{tables.as_markdown(figures)}\n", flush=True)
        else:
            self._console.print(tables.as_terminal_table(table.capitalize(), figures))
        if self._write_docs and self.is_whole(table):
            page.fill(table, tables.as_markdown(figures))

    def script(self, script: str) -> None:
        with self._attempt(script):
            report = in_fresh_process(printed_by, script)
        if script in self.failed:
            return
        fenced = f"```text\n{report}\n```"
        print(f"\n{fenced if self._markdown else report}\n", flush=True)
        if self._write_docs:
            page.fill(script, fenced)

    def is_whole(self, table: str) -> bool:
        return bool(self.figures[table]) and TABLES[table].keys().isdisjoint(self.failed)

    def draw(self, path: Path) -> None:
        from benchmarks import chart  # matplotlib is slow to load, and most runs draw nothing.

        chart.draw(self.figures["delay"], self.figures["download"], path)

    def summary(self) -> str:
        figures = [figure for table in self.figures.values() for figure in table]
        verdicts = [figure.meets(target) for figure in figures for target in figure.targets]
        return (
            f"Targets: {verdicts.count(True)} met, {verdicts.count(False)} missed, "
            f"{verdicts.count(None)} not judged for want of a library."
        )


def main() -> None:
    arguments = parse_arguments()
    run = Run(arguments)
    for table in TABLES:
        run.table(table, arguments.names)
    for script in SCRIPTS:
        if script in arguments.names:
            run.script(script)
    if arguments.chart and (run.figures["delay"] or run.figures["download"]):
        run.draw(arguments.chart)
    if arguments.write_docs:
        page.fill("machine", page.machine())
        if run.is_whole("delay") and run.is_whole("download"):
            run.draw(page.CHART)
    print(run.summary())
    if run.failed:
        sys.exit(f"Failed to run: {', '.join(run.failed)}")


if __name__ == "__main__":
    main()
