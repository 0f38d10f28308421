"""Figures as tables, for a terminal or as Markdown. The best library in a row is in bold."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from benchmarks.figures import Figure, Target
from benchmarks.libraries import MODULES

BOLD = "**"
VERDICTS = {True: "met", False: f"{BOLD}MISSED{BOLD}", None: ""}


def number(value: float) -> str:
    """Three significant digits, which is more than runs agree on."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def value_cell(figure: Figure, name: str) -> str:
    if name not in figure.values:
        return ""
    text = number(figure.values[name])
    is_best = len(figure.values) > 1 and text == number(figure.best(figure.values))
    return f"{BOLD}{text}{BOLD}" if is_best else text


def target_cells(figure: Figure, target: Target) -> list[str]:
    goal = f"{target.sign} {target.bound:g}"
    if target.of:
        goal += f" × {target.of}"
    if target.aim:
        goal += f" (aim {target.aim:g})"
    ratio = figure.against(target) if target.of else None
    return [goal, "" if ratio is None else f"{number(ratio)} ×", VERDICTS[figure.meets(target)]]


def rows(figures: Sequence[Figure], names: Sequence[str]) -> Iterator[list[str]]:
    """A row for each target, with what a row above has already said left blank."""
    workload = None
    for figure in figures:
        cells = [
            figure.workload if figure.workload != workload else "",
            ", ".join(filter(None, [figure.measure, figure.unit])),
            *(value_cell(figure, name) for name in names),
        ]
        workload = figure.workload
        for verdict in [target_cells(figure, target) for target in figure.targets] or [[""] * 3]:
            yield cells + verdict
            cells = [""] * len(cells)


def grid(figures: Sequence[Figure]) -> list[list[str]]:
    """The heading and the rows, without the columns that nothing fills."""
    names = [name for name in MODULES if any(name in figure.values for figure in figures)]
    shown = names if len(names) > 1 else ["Measured"]
    heading = ["Workload", "Measure", *shown, "Target", "Ratio", "Result"]
    columns = [
        column for column in zip(heading, *rows(figures, names), strict=True) if any(column[1:])
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def as_markdown(figures: Sequence[Figure]) -> str:
    heading, *body = grid(figures)
    rule = ["---:" if is_numeric(title) else "---" for title in heading]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *body])


def as_terminal_table(title: str, figures: Sequence[Figure]) -> Table:
    heading, *body = grid(figures)
    columns = [Column(text, justify="right" if is_numeric(text) else "left") for text in heading]
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in body:
        table.add_row(*(Text(cell.strip("*"), "bold" if BOLD in cell else "") for cell in row))
    return table


def is_numeric(heading: str) -> bool:
    return heading in (*MODULES, "Measured", "Ratio")
