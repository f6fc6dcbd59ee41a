"""What the reports on series share: the time axis, and a panel as rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside.arrays import Floats
from bedside.errors import in_words, listing, shorten
from bedside.report.chart.ticks import as_numbers
from bedside.report.drawing import label
from bedside.tables.panel import LONE_CHANNEL, Panel
from bedside.tables.timeline import Timeline

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes

_MOST_ROW_LABELS = 30


def time_axis(axes: "Axes", timeline: Timeline, most_ticks: int = 8) -> None:

    if timeline.dated:
        axes.xaxis.scale.is_dated = True
        axes.locator_params("x", nbins=most_ticks)


def time_extent(timeline: Timeline, first: int, stop: int) -> tuple[float, float]:
    """The left and right edge of a picture with one column for each period."""

    left, right = as_numbers(timeline.axis([first, stop]))
    half = (right - left) / (stop - first) / 2
    return left - half, right - half


def name_rows(axes: "Axes", names: list[str]) -> None:
    shown = range(0, len(names), -(-len(names) // _MOST_ROW_LABELS))
    axes.set_yticks(shown, [label(names[row]) for row in shown], size=7)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def some_names(names: Sequence[str], most: int = 6) -> str:
    hidden = [f"{len(names) - most:,} more"] if len(names) > most else []
    return in_words([*map(shorten, names[:most]), *hidden])


def measured(panel: Panel) -> str:
    """What the values are, to open a subtitle."""
    return "" if panel.channels == (LONE_CHANNEL,) else f"{listing(panel.channels, 5)}: "


def named_cells(panel: Panel, period: np.ndarray, site: np.ndarray) -> dict[str, pl.Series]:
    """The `time` and `site` columns of a long table."""
    return {
        "time": pl.Series(panel.timeline.labels()).gather(period),
        "site": pl.Series(panel.sites).gather(site),
    }


def number_column(values: Floats) -> pl.Series:
    """Gaps as empty cells, and counts without a decimal point."""
    column = pl.Series(values, nan_to_null=True)
    known = values[~np.isnan(values)]
    whole = np.all((known == np.rint(known)) & (np.abs(known) < 2**53))
    return column.cast(pl.Int64) if whole else column
