"""The CSV file of `bulletin`."""

import polars as pl

from bedside.commands.bulletin.result import BulletinStudy, Standing
from bedside.metrics.estimate import Estimate


def tables(study: BulletinStudy) -> dict[str, pl.DataFrame]:
    when = {"time": study.latest, "label": study.label}
    rows = [when | _cells(study.sites[at]) for at in study.ranking]
    return {"bulletin": pl.DataFrame(rows).fill_nan(None)}


def _cells(standing: Standing) -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, value in vars(standing).items():
        if isinstance(value, Estimate):
            cells |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
        elif value is not None:
            cells[name] = int(value) if isinstance(value, bool) else value
    return cells
