"""The CSV files of `detect`."""

import numpy as np
import polars as pl

from bedside.commands.detect.result import DetectionStudy
from bedside.report.series import named_cells, number_column


def detection_tables(study: DetectionStudy) -> dict[str, pl.DataFrame]:
    panel, shown = study.panel, slice(study.first, None)
    period, site, channel = np.indices(panel.values[shown].shape).reshape(3, -1)
    columns = {
        "channel": pl.Series(panel.channels).gather(channel),
        "observed": number_column(panel.values[shown].ravel()),
        "upper": pl.Series(study.upper[shown].ravel(), nan_to_null=True),
        "alarm": pl.Series(study.raised[shown].ravel(), dtype=pl.Int8),
    }
    if study.completed.open_periods:
        tested = ~np.isnan(study.upper[shown].ravel())
        columns["reported"] = number_column(study.completed.panel.values[shown].ravel())
        chances = np.where(tested, study.probabilities[shown].ravel(), np.nan)
        columns["probability"] = pl.Series(chances, nan_to_null=True)
    tables = {"alarms": pl.DataFrame(named_cells(panel, period + study.first, site) | columns)}
    if study.method == "joint":
        schema = dict.fromkeys(("time", "kind", "centre", "sites", "channels"), pl.String)
        tables["clusters"] = pl.DataFrame(
            [
                vars(cluster)
                | {"sites": "; ".join(cluster.sites), "channels": "; ".join(cluster.channels)}
                for cluster in study.all_clusters
            ],
            schema={**schema, "statistic": pl.Float64, "threshold": pl.Float64},
        )
    return tables
