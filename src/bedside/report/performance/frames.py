"""Performance as the tables that are saved as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from bedside.metrics.estimate import Estimate
from bedside.metrics.performance import Comparison, Performance
from bedside.unrecorded import recorded_items


def frames(
    models: Mapping[str, Performance], comparisons: Sequence[Comparison]
) -> dict[str, pl.DataFrame]:
    """Tables without a row are left out."""
    rows: dict[str, list[dict[str, Any]]] = {
        "comparisons": [flat(pair) for pair in comparisons],
        "thresholds": [
            {"model": name, "chosen": "youden" if point is model.youden else "given", **flat(point)}
            for name, model in models.items()
            for point in filter(None, (*model.thresholds, model.youden))
        ],
        "reliability": [
            {"model": name, "groups": kind, **flat(group)}
            for name, model in models.items()
            for kind, groups in (("deciles", model.deciles), ("fixed", model.fixed_bins))
            for group in groups
        ],
    }
    tables = {"measures": measures(models)}
    tables |= {name: frame(listed) for name, listed in rows.items() if listed}
    return tables | curves(models)


def curves(models: Mapping[str, Any]) -> dict[str, pl.DataFrame]:
    tables = {}
    fields = {"roc": "ranking", "calibration_curve": "smooth", "decision_curve": "decision"}
    for table, field in fields.items():
        parts = [
            pl.DataFrame({"model": name, **vars(curve)}).fill_nan(None)
            for name, model in models.items()
            if (curve := getattr(model, field)) is not None
        ]
        if parts:
            tables[table] = pl.concat(parts)
    return tables


def measures(models: Mapping[str, object], key: str = "model") -> pl.DataFrame:
    return frame([{key: name, **row} for name, model in models.items() for row in estimates(model)])


def frame(rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)


def estimates(record: object) -> Iterator[dict[str, Any]]:
    """A row for each estimate that a result holds."""
    for measure, estimate in recorded_items(record).items():
        if isinstance(estimate, Estimate):
            yield {"measure": measure, **vars(estimate)}


def flat(record: object) -> dict[str, Any]:
    return flat_items(recorded_items(record))


def flat_items(items: Mapping[str, Any]) -> dict[str, Any]:
    """One row, in which an estimate takes three columns."""
    row: dict[str, Any] = {}
    for name, value in items.items():
        if isinstance(value, Estimate):
            row |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
        else:
            row[name] = value
    return row
