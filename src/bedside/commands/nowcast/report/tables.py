"""The CSV files of `nowcast`."""

import numpy as np
import polars as pl

from bedside.commands.nowcast.study import HIGH, LOW, MEDIAN, NowcastStudy
from bedside.report.series import number_column
from bedside.surveillance.quantiles.distribution import QUANTILES


def tables(study: NowcastStudy) -> dict[str, pl.DataFrame]:
    done, panel = study.completed, study.completed.panel
    names, labels = pl.Series(panel.series_names), pl.Series(panel.timeline.labels())
    period, series = np.indices(done.expected.shape).reshape(2, -1)
    period += len(labels) - done.open_periods
    cells = pl.DataFrame(
        {
            "time": labels.gather(period),
            "site": names.gather(series),
            "reported": number_column(panel.by_series[period, series]),
        }
    )
    quantiles = study.quantiles.reshape(len(cells), -1)
    delay, of_delay = np.indices(done.delay_shares.shape).reshape(2, -1)
    earlier = study.earlier
    origin, lag, of_earlier = known = np.nonzero(~np.isnan(earlier.later))
    return {
        "nowcast": cells[np.arange(len(cells)).repeat(len(QUANTILES))].with_columns(
            quantile=np.tile(QUANTILES, len(cells)), value=number_column(quantiles.ravel())
        ),
        "estimates": cells.with_columns(
            expected=pl.Series(done.expected.ravel(), nan_to_null=True), **_interval(quantiles)
        ),
        "delays": pl.DataFrame(
            {
                "site": names.gather(of_delay),
                "delay": delay,
                "probability": np.diff(done.delay_shares, axis=0, prepend=0).ravel(),
                "cumulative": done.delay_shares.ravel(),
            }
        ).sort(pl.Series(of_delay), maintain_order=True),
        "backtest": pl.DataFrame(
            {
                "origin": labels.gather(earlier.origins[origin]),
                "time": labels.gather(earlier.origins[origin] - lag),
                "site": names.gather(of_earlier),
                "reported": number_column(earlier.reported[known]),
                **_interval(study.earlier_quantiles[known]),
                "later": number_column(earlier.later[known]),
            }
        ),
    }


def _interval(quantiles: np.ndarray) -> dict[str, pl.Series]:
    places = {"median": MEDIAN, "low": LOW, "high": HIGH}
    return {name: number_column(quantiles[:, place]) for name, place in places.items()}
