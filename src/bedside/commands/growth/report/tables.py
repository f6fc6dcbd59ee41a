"""The CSV file of `growth`."""

import numpy as np
import polars as pl

from bedside.commands.growth.study import GrowthStudy, doubling_times
from bedside.report.series import named_cells


def tables(study: GrowthStudy) -> dict[str, pl.DataFrame]:
    panel = study.completed.panel
    numbers = dict(zip(("rate", "rate_low", "rate_high"), study.rates, strict=True))
    numbers["doubling_time"] = doubling_times(study.rates[0])
    first = study.window - 1
    if study.rts is not None:
        numbers |= zip(("rt", "rt_low", "rt_high"), study.rts, strict=True)
        first = min(first, study.rt_window or first)
    period, site, channel = np.indices(panel.values[first:].shape).reshape(3, -1)
    columns = named_cells(panel, period + first, site)
    columns["channel"] = pl.Series(panel.channels).gather(channel)
    for name, values in numbers.items():
        columns[name] = pl.Series(values[first:].ravel(), nan_to_null=True)
    return {"growth": pl.DataFrame(columns)}
