"""The figures of `profile`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.profile.column import ColumnHistogram, ColumnProfile
from bedside.commands.profile.study import ProfileStudy
from bedside.report import naming
from bedside.report.chart.colours import to_rgb
from bedside.report.document import Figure
from bedside.report.drawing import BLUE, GREEN, GUIDE, INK, VERMILION, as_percent, label
from bedside.report.format import are_years
from bedside.studies.table_one import Characteristic

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

_ACROSS = 4
_PANELS = 20
_MOST_BARS = 5
_ACROSS_A_PHONE = 2


def distributions(study: ProfileStudy, names: Sequence[str]) -> Iterator[Figure]:
    suspect = {c.columns[0] for c in study.concerns if c.kind in ("impossible", "disguised")}
    drawn = [name for name in names if study.columns[name].histogram or study.columns[name].levels]
    for number, start in enumerate(range(0, len(drawn), _PANELS), 1):
        part = {name: study.columns[name] for name in drawn[start : start + _PANELS]}
        caption = (
            "Distributions. Numbers over their whole range; the commonest levels of categories."
        )
        if suspect & part.keys():
            caption += " Orange and † mark a column with impossible or disguised values."
        size = (8.2, 1.35 * -(-len(part) // _ACROSS))
        draw, on_phone = partial(_panels, part, suspect), 1.2 * -(-len(part) // _ACROSS_A_PHONE)
        yield Figure(f"distributions_{number}", caption, draw, size, on_phone)


def _panels(columns: Mapping[str, ColumnProfile], suspect: set[str], canvas: "Canvas") -> None:
    panels = canvas.wrapped(len(columns), _ACROSS_A_PHONE if canvas.is_for_phone else _ACROSS)
    for axes, (name, column) in zip(panels, columns.items(), strict=True):
        axes.set_title(naming.in_figure(name, 22) + " †" * (name in suspect))
        axes.set_yticks([])
        axes.hide_lines("y")
        if column.histogram:
            _histogram(axes, column.histogram, VERMILION if name in suspect else BLUE)
        elif column.levels:
            _bars(axes, column.levels, VERMILION if name in suspect else GREEN)


def _histogram(axes: "Axes", histogram: ColumnHistogram, colour: str) -> None:
    edges = np.linspace(histogram.low, histogram.high, len(histogram.counts) + 1)
    # A bin with one row in 40,000 is just what the reader is looking for.
    heights = np.maximum(histogram.counts, 0.03 * histogram.counts.max() * (histogram.counts > 0))
    axes.stairs(heights, edges, fill=True, color=colour)
    axes.locator_params("x", nbins=4, integer=histogram.low % 1 == 0.5)
    mark = "" if are_years(histogram.low, histogram.high) else ","
    axes.xaxis.set_major_formatter(lambda value: f"{value:z{mark}.6g}".replace("-", "−"))


def _bars(axes: "Axes", levels: Mapping[str, int], colour: str) -> None:
    shown = list(levels.items())[:_MOST_BARS]
    counts = [count for _, count in shown]
    axes.barh(range(len(shown)), counts, color=colour, alpha=0.35)
    for place, (level, count) in enumerate(shown):
        axes.text(0.02 * counts[0], place, label(level, 17), va="center", size=7.5)
        axes.text(counts[0] * 0.99, place, f"{count:,}", va="center", ha="right", size=7.5)
    axes.set(xticks=[], xlim=(0, counts[0]), ylim=(max(len(shown), 3) - 0.5, -0.5))
    axes.hide_lines("x")


def differences(rows: Sequence[Characteristic], canvas: "Canvas") -> None:
    axes = canvas.subplot()
    reaches = np.abs([astuple(row.difference) for row in rows])
    edge = 1.1 * reaches.max(where=np.isfinite(reaches), initial=0.2)
    for place, row in enumerate(rows):
        size, margin = abs(row.difference.value), (row.difference.high - row.difference.low) / 2
        axes.plot(min(size, edge), place, "o" if size < edge else ">", color=BLUE, markersize=4.5)
        axes.hlines(place, max(0, size - margin), size + margin, color=BLUE, linewidth=1)
    axes.axvline(0.1, **GUIDE)
    axes.set_yticks(range(len(rows)), [naming.in_figure(row.name, lines=1) for row in rows])
    axes.set(
        xlabel="Size of the standardised difference", ylim=(len(rows) - 0.4, -0.6), xlim=(0, None)
    )
    axes.grid(axis="y")


def missing(study: ProfileStudy, canvas: "Canvas") -> None:
    gaps = study.missingness
    shares, patterns = canvas.subplots(1, 2, sharey=True, width_ratios=[2, 3])
    places = range(len(gaps.columns))
    shares.barh(
        places, [study.columns[name].missing / study.n for name in gaps.columns], color=BLUE
    )
    shares.set_yticks(places, [naming.in_figure(name, lines=1) for name in gaps.columns])
    shares.set(xlabel="Missing", ylim=(len(places) - 0.5, -0.5))
    shares.locator_params("x", nbins=5)
    shares.grid(axis="x")
    as_percent(shares.xaxis)
    absent = np.array([[name in p.missing for p in gaps.patterns] for name in gaps.columns])
    patterns.cells(to_rgb(["#E6E6E6", INK])[absent.astype(int)], gap=1.5)
    counts = [f"{pattern.rows:,}" for pattern in gaps.patterns]
    patterns.set_xticks(range(len(counts)), counts, rotation=45 if study.n >= 10_000 else 0)
    patterns.set_xlabel("Rows with this pattern")
    patterns.tick_params(length=0)
    patterns.hide_lines()
