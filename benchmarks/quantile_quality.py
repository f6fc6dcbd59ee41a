"""Forecasts of counts and rates: other diseases, other steps, and peaks

Each row gives a model's mean weighted interval score over that of `persistence`, then how often its
50% and 95% intervals held the value.

New York City's COVID-19 has summer waves. It is tested from October 2023, after the data on which
settings were chosen. As with FluSight's seasons, the test is not blind for the simulations of calm
series, or for the handling of closed days, sparse rates and negative corrections. Together those
change no ratio by more than 0.03.

The peaks are those of FluSight's 52 locations, forecast from the archived versions of 2023-24 to
2025-26 without related files, in the weeks before each peak.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

import bedside
from benchmarks.forecast_data import FOLDER
from benchmarks.harness import Finding

BOROUGHS = [f"{name}_HOSPITALIZED_COUNT" for name in ("BX", "BK", "MN", "QN", "SI")]


def compared(work: str, data: pl.DataFrame, **options: Any) -> Finding:
    scores = bedside.forecast(
        data, time="date", quantiles=True, model="blend,trend", **options
    ).overall
    base = scores["persistence"].wis.value
    found = (
        f"`{name}` {one.wis.value / base:.2f}, {one.coverage_50.value:.0%} and "
        f"{one.coverage_95.value:.0%}"
        for name, one in scores.items()
        if name != "persistence"
    )
    return Finding(work, "", "; ".join(found), None)


def measure() -> Iterator[Finding]:
    days = pl.read_csv(FOLDER / "nyc_covid_data-by-day.csv").select(
        pl.col("date_of_interest").str.to_date("%m/%d/%Y").alias("date"), *BOROUGHS
    )
    days = days.filter(pl.col("date").is_between(pl.date(2020, 3, 2), pl.date(2025, 8, 31)))
    weeks, months = (
        days.group_by_dynamic("date", every=step).agg(pl.sum(BOROUGHS)) for step in ("1w", "1mo")
    )
    work = "COVID-19 admissions in five boroughs"
    yield compared(f"{work}, 1 to 4 weeks ahead", weeks, backtest_from="2023-10-02")
    yield compared(
        "The same, from only the last year before that", weeks.tail(152), backtest_from="2023-10-02"
    )
    yield compared("The same, 1 to 3 months ahead", months, backtest_from="2023-10-01", horizon=3)
    yield compared(
        "The same, 1 to 14 days ahead, in the summer of 2024",
        days.filter(pl.col("date") < pl.date(2024, 10, 1)),
        horizon=14,
    )

    versions = pl.read_csv(FOLDER / "flusight_admissions_vintages.csv.gz", infer_schema=False)
    peaks = bedside.forecast(
        versions.filter(pl.col("as_of") < "2026-05-15"),
        time="date",
        site="location",
        as_of="as_of",
        hub="peak",
        hub_tasks=FOLDER / "flusight_tasks.json",
        truth=FOLDER / "flusight_target-hospital-admissions.csv",
        backtest_from="2023-10-07",
        refit_every=13,
    ).hub.peak_backtest
    yield Finding(
        f"Influenza's peak, {peaks.forecasts:,} forecasts",
        "",
        f"Size in {peaks.coverage_50:.0%} and {peaks.coverage_95:.0%} of intervals; a chance of "
        f"{peaks.within_a_week:.0%} on its week or one beside it, against {peaks.by_chance:.0%} "
        "for an even guess",
        None,
    )
