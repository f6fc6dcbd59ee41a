"""Hub forecasts: three seasons of FluSight

Each figure is a ratio: a model's mean weighted interval score, over that of the hub's ensemble.
Below 1 is better than the ensemble. The first ratio is on the scale of counts, and the second after
log(1 + x). The forecasts are of weekly influenza admissions at 52 locations and 4 horizons, scored
against the final data wherever both the model and the ensemble made one. UMass-flusion is another
team's model at the hub.

Each forecast used only the archived version of the admissions for its date, and models were
refitted every 4 weeks. The related files are ILINet by state and by region, and the shares of
emergency visits. They are in their final versions, cut a week before each refit.

In judging these figures, note that:

- The seed alone moves a ratio by as much as 0.05, which is more than the margin by which 2025-26
  meets its target.
- The forecasts were made in retrospect. A version is dated by its last observed week and not its
  release day, so it may hold corrections that reached the teams after their deadline.
- Most settings were chosen on data from before October 2023: admissions in 2022-23, ILINet,
  influenza in southern Germany, COVID-19 in New York City and Germany, and Ebola. The allowance for
  revisions was not, since no earlier versions were available.
- The test is not blind for two more parts of the model: its simulations of calm series, and its
  handling of closed days, sparse rates and negative corrections. Both concern other kinds of
  series, but were set with these seasons' scores known, on data that are not recorded. Together
  they change no ratio with related files by more than 0.01.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

import bedside
from bedside.report.format import interval
from bedside.surveillance.quantiles.distribution import QUANTILES, weighted_interval_scores
from benchmarks.forecast_data import FOLDER
from benchmarks.harness import Finding

RELATED = (
    "ilinet_states_fluview.csv.gz",
    "ilinet_hhs_regions_fluview.csv",
    "flusight_target-ed-visits-prop.csv",
)
TARGETS = {2023: 0.82, 2024: 0.95, 2025: 0.88}
KEY = ["reference_date", "location", "horizon"]


def forecast(**options: Any) -> Any:
    return bedside.forecast(
        FOLDER / "flusight_admissions_vintages.csv.gz",
        time="date",
        site="location",
        value="value",
        as_of="as_of",
        hub="rate-change,quantiles",
        populations=FOLDER / "flusight_locations.csv",
        hub_files=FOLDER / "flusight_hub_rate_change_pmf_2025-26.csv.gz",
        truth=FOLDER / "flusight_target-hospital-admissions.csv",
        backtest_from="2023-10-07",
        refit_every=4,
        **options,
    )


def scored(result: Any, ensemble: pl.DataFrame) -> pl.DataFrame:
    rows = result.tables["hub_backtest"].filter(output_type="quantile")
    ours = rows.group_by(KEY).agg(pl.col("value").sort()).join(ensemble, KEY)
    quantiles = ours["value"].list.to_array(len(QUANTILES)).to_numpy()
    observed = ours["observed"].to_numpy()
    return ours.select(KEY).with_columns(
        wis=weighted_interval_scores(quantiles, observed),
        wis_log=weighted_interval_scores(np.log1p(quantiles), np.log1p(observed)),
    )


def ratios(scores: pl.DataFrame, ensemble: pl.DataFrame, year: int) -> list[float]:
    season = pl.col("reference_date").is_between(pl.lit(f"{year}-09"), pl.lit(f"{year + 1}-09"))
    both = scores.join(ensemble.filter(season), KEY)
    return [both[name].sum() / both[f"{name}_right"].sum() for name in ("wis", "wis_log")]


def measure() -> Iterator[Finding]:
    teams = pl.read_csv(
        FOLDER / "flusight_team_scores.csv.gz", schema_overrides={"location": pl.String}
    )
    ensemble = teams.filter(model="FluSight-ensemble")
    related = [FOLDER / name for name in RELATED]
    result = forecast(related=related)
    models = {
        "with related files": scored(result, ensemble),
        "the same with another seed": scored(forecast(related=related, seed=1), ensemble),
        "admissions alone": scored(forecast(), ensemble),
        "UMass-flusion": teams.filter(model="UMass-flusion"),
    }
    for year, target in TARGETS.items():
        for name, scores in models.items():
            found, judged = ratios(scores, ensemble, year), name == "with related files"
            yield Finding(
                f"{year}-{year - 1999}, {name}",
                f"{target} on both scales" * judged,
                "{:.2f} and {:.2f}".format(*found),
                max(found) <= target if judged else None,
            )
    ours, theirs = result.overall["blend"], result.overall["FluSight-ensemble"]
    yield Finding(
        "Coverage of the 50% and 95% intervals, with related files",
        "",
        f"{ours.coverage_50.value:.0%} and {ours.coverage_95.value:.0%}",
        None,
    )
    difference = theirs.rps_difference
    yield Finding(
        "Rate changes in 2025-26: ranked probability score, against the ensemble's",
        "within 3%, or better",
        f"{theirs.rps.value + difference.value:.3f} against {theirs.rps.value:.3f}; "
        f"difference {interval(difference)}",
        difference.value <= 0.03 * theirs.rps.value,
    )
