"""A trace as one HTML page, which runs no script and loads nothing."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from anetpy.cli.charts import COLOURS, Plot, Series, text
from anetpy.cli.output import byte_count, milliseconds, percent
from anetpy.trace import Header
from anetpy.trace.summary import OVERHEAD, Summary, Tally, Traffic, total

_MOST_SERIES = len(COLOURS) - 2
_OTHER = "other"
_LOSS_REACH = 4  # One slot holds too few packets: its loss would leap from none to all.
_STYLE = """
:root { color-scheme: light dark; --faint: color-mix(in srgb, currentColor 15%, transparent) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }
h1, li, td { overflow-wrap: anywhere }
td:first-child { min-width: 7em }
tr > :nth-child(n+3) { white-space: nowrap }
h1 { margin-bottom: 0 }
h2 { font-size: 1.1em; margin: 1.8em 0 0 }
p { margin: 0 0 .5em; opacity: .75 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25em .6em; border-bottom: 1px solid var(--faint); text-align: right }
tr > :nth-child(-n+2) { text-align: left }
svg text { font-size: 12px; fill: currentColor; opacity: .75 }
.grid { stroke: var(--faint) }
.line { fill: none; stroke-width: 1.8; stroke-linejoin: round; stroke-linecap: round }
ul { display: flex; flex-wrap: wrap; gap: 0 1.4em; list-style: none; margin: 0 0 0 3em }
i { display: inline-block; width: .75em; height: .75em; margin-right: .4em; border-radius: 2px }
"""
_HEAD = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{_STYLE}</style>"""


def render(header: Header, summary: Summary) -> str:
    """Return the page."""
    numbers = summary.ordered(filter(None, summary.tallies))
    links = {link: total(summary.tallies[link].values()) for link in numbers}
    slots = [
        total(tallies[slot] for tallies in summary.tallies.values() if slot in tallies)
        for slot in range(int(summary.duration / summary.step) + 1)
    ]
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(header.started))
    ending = f"ended: {summary.ending}" if summary.ending else "not ended"
    return "\n".join(
        [
            _HEAD,
            f"<title>Network report: {text(header.game)}</title>",
            f"<h1>Network report: <span>{text(header.game)}</span></h1>",
            f"<p>One machine's traffic for {summary.duration:.1f} s from {started}; {text(ending)}."
            f" Plots are averages over {summary.step:g} s.</p>",
            _links_table(summary, links),
            *_link_plots(summary, links, len(slots)),
            *_bandwidth_plots(summary, slots),
            _contents_table(total(slots)),
            "</html>\n",
        ]
    )


def _section(title: str, note: str, body: str) -> str:
    return f"<h2>{title}</h2>\n<p>{note}</p>\n{body}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{text(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(["<table>", row("th", headings), *(row("td", r) for r in rows), "</table>"])


def _links_table(summary: Summary, links: dict[int, Tally]) -> str:
    rows = [
        (
            summary.label(link),
            summary.states[link].address if link in summary.states else "",
            milliseconds(tally.rtt),
            f"{percent(tally.loss)} of {tally.awaited:,}",
            f"{percent(tally.loss_in)} of {tally.received.packets + max(tally.missed, 0):,}",
            byte_count(tally.sent.size),
            byte_count(tally.received.size),
        )
        for link, tally in links.items()
    ]
    headings = ["To", "Address", "RTT", "Loss out", "Loss in", "Sent", "Received"]
    note = "Loss is a share of packets." if rows else "This machine had no link to another."
    return _section("Links", note, _table(headings, rows))


def _link_plots(summary: Summary, links: dict[int, Tally], count: int) -> list[str]:
    busiest = summary.ordered(
        sorted(links, key=lambda link: -links[link].sent.packets)[:_MOST_SERIES]
    )
    labels = Counter(map(summary.label, busiest))
    names = {
        link: label if labels[label := summary.label(link)] == 1 else f"{label} (link {link})"
        for link in busiest
    }

    def series(measure: Callable[[Tally], float | None], reach: int) -> dict[str, Series]:
        return {
            name: [measure(_around(summary.tallies[link], slot, reach)) for slot in range(count)]
            for link, name in names.items()
        }

    plot = Plot(summary.step, summary.duration, dict(zip(names.values(), COLOURS, strict=False)))
    some = f" The {len(busiest)} busiest links are shown." if len(links) > len(busiest) else ""
    trips = plot.lines(series(lambda it: it.rtt, 0), lambda it: f"{it * 1000:g} ms", least=0.001)
    lost_out, lost_in = (
        plot.lines(series(attrgetter(way), _LOSS_REACH), lambda it: f"{it * 100:g}%", least=0.05)
        for way in ("loss", "loss_in")
    )
    window = f"over {(2 * _LOSS_REACH + 1) * summary.step:g} s.{some}"
    return [
        _section("Round-trip time", f"Smoothed, less the time that the peer took.{some}", trips),
        _section("Loss on the way out", f"Of the packets that awaited an ack, {window}", lost_out),
        _section("Loss on the way in", f"From gaps in the packets' numbers, {window}", lost_in),
    ]


def _around(slots: dict[int, Tally], middle: int, reach: int) -> Tally:
    return total(slots[slot] for slot in range(middle - reach, middle + reach + 1) if slot in slots)


def _bandwidth_plots(summary: Summary, slots: list[Tally]) -> list[str]:
    whole = total(slots)
    sizes = whole.sent.lanes() + whole.received.lanes()
    del sizes[OVERHEAD]
    shown = sorted((lane for lane, _ in sizes.most_common(_MOST_SERIES)), key=_natural_order)
    colours = {
        OVERHEAD: COLOURS[-1],
        **dict(zip(shown, COLOURS, strict=False)),
        _OTHER: COLOURS[-2],
    }
    plot = Plot(summary.step, summary.duration, colours)

    def stacked(direction: list[Traffic]) -> str:
        series: dict[str, Series] = {lane: [0.0] * len(direction) for lane in colours}
        for slot, traffic in enumerate(direction):
            for lane, size in traffic.lanes().items():
                rates = series.get(lane, series[_OTHER])
                rates[slot] = (rates[slot] or 0) + size / summary.step
        used = {lane: rates for lane, rates in series.items() if any(rates)}
        return plot.stack(used, lambda rate: f"{byte_count(rate)}/s", least=100)

    note = "Bytes of datagrams on all links, resends included."
    return [
        _section("Sent, by channel", note, stacked([slot.sent for slot in slots])),
        _section("Received, by channel", note, stacked([slot.received for slot in slots])),
    ]


def _natural_order(lane: str) -> tuple[bool, int, str]:
    return not lane.startswith("channel"), len(lane), lane


def _contents_table(whole: Tally) -> str:
    sent, received = whole.sent.contents, whole.received.contents
    both = sent + received
    rows = [
        (
            kind,
            "" if channel is None else channel,
            byte_count(sent[kind, channel]),
            byte_count(received[kind, channel]),
            percent(size / both.total()),
        )
        for (kind, channel), size in both.most_common()
    ]
    table = _table(["Kind", "Channel", "Sent", "Received", "Share"], rows)
    return _section("Contents", "LOCKSTEP messages and small variables count as control.", table)
