"""The delay distributions and goodput as one picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import NullFormatter

from benchmarks.figures import Figure
from benchmarks.libraries import ANETPY
from benchmarks.tables import number

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = {ANETPY: "#0072B2", "ENet": "#D55E00", "KCP": "#E69F00", "aioquic": "#009E73"}
COLUMNS = 4


def draw(delay: Sequence[Figure], download: Sequence[Figure], path: Path) -> None:
    """A panel for each delay distribution that was measured, and for each goodput."""
    panels = [
        *((draw_delays, "60 Hz messages", f) for f in delay if f.samples),
        *((draw_goodput, "8 MiB download at 20 Mbit/s", f) for f in download if f.more_is_better),
        *((draw_delays, "Messages during the download", f) for f in download if f.samples),
    ]
    row_count = -(-len(panels) // COLUMNS)
    canvas = Canvas(figsize=(13, 3.3 * row_count + 0.3), dpi=100, layout="constrained")
    for place, (draw_panel, subject, figure) in enumerate(panels, start=1):
        axes = canvas.add_subplot(row_count, COLUMNS, place)
        axes.set_title(f"{subject}\n{figure.workload}", loc="left", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        draw_panel(axes, figure)
    handles, names = canvas.axes[0].get_legend_handles_labels()
    canvas.legend(handles, names, loc="outside upper center", ncols=len(names), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    canvas.savefig(path)


def draw_delays(axes: Axes, figure: Figure) -> None:
    """The share of messages later than each delay, on log scales: players feel the tail."""
    for name, delays in figure.samples.items():
        later = [100 * (len(delays) - rank) / len(delays) for rank in range(len(delays))]
        is_ours = name == ANETPY
        axes.loglog(
            delays, later, color=COLOURS[name], label=name, lw=1.3 + is_ours, zorder=2 + is_ours
        )
    axes.axhline(1, color="grey", linestyle=":", linewidth=1)
    axes.text(1, 1.05, "p99", color="grey", ha="right", transform=axes.get_yaxis_transform())
    longest = max(delays[-1] for delays in figure.samples.values())
    ticks = [50, 100, 200, 500, 1000] if longest < 1500 else [50, 200, 1000, 5000, 20000]
    axes.set_xticks(ticks, [number(tick) for tick in ticks])
    axes.set_yticks([0.1, 1, 10, 100], ["0.1%", "1%", "10%", "100%"])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlim=(45, max(longest, 200) * 1.1), ylim=(0.1, 120))
    axes.set(xlabel="delay, ms", ylabel="messages later than that")


def draw_goodput(axes: Axes, figure: Figure) -> None:
    names, rates = list(figure.values), list(figure.values.values())
    bars = axes.bar(names, rates, color=[COLOURS[name] for name in names])
    axes.bar_label(bars, [number(rate) for rate in rates])
    axes.set(ylim=(0, 20), yticks=range(0, 21, 5), ylabel="goodput, Mbit/s")
