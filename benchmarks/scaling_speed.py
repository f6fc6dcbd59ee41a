"""Time and memory at ten times the size.

Each run is the whole command, from a CSV file to the report, with its default model unless one is
named. Times are processor seconds, and include start-up, which lowers the ratios of the quick
commands. `fit` has one round of 5 folds at both sizes, so that the work is the same.
Patients are simulated with 8 predictors; for imputation, half of those lack a fifth of
their values. Each site has 20 cases a day for 140 days, reported 5 days late on average, or three
years of weekly counts for `forecast`.
"""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bedside.surveillance.nowcast.simulation import simulated_cases
from benchmarks import follow_up
from benchmarks.harness import BEDSIDE, Finding, Usage, run_command

MOST_TIMES = 13


def followed(rows, rng):
    found = follow_up.patients(rows, rng)
    return pl.DataFrame({"years": found.time + 1e-3, "y": found.status, "risk": found.risk})


def predicted(rows, rng):
    mean = rng.normal(size=rows)
    return pl.DataFrame({"mean": mean, "y": rng.normal(mean)})


def graded(rows, rng):
    score = rng.normal(size=rows)
    chances = np.diff(1 / (1 + np.exp(score[:, None] - [-np.inf, -1, 0, 1, np.inf])))
    return pl.DataFrame(chances, list("abcd")).with_columns(y=grade(score, rng))


def grade(score, rng):
    return np.digitize(rng.logistic(score), [-1, 0, 1])


def patients(outcome, gaps=0.0):
    def table(rows, rng):
        x = 0.5 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 8))
        score = x @ np.linspace(-0.3, 0.6, 8)
        x[:, :4][rng.random((rows, 4)) < gaps] = np.nan
        return pl.DataFrame(x.round(3)).fill_nan(None).with_columns(**outcome(score, rng))

    return table


def times(score, rng):
    event, censoring = rng.exponential(10 * np.exp(-score)), rng.exponential(10, len(score))
    return {"years": np.minimum(event, censoring) + 1e-3, "y": 1 * (event < censoring)}


def amounts(score, rng):
    return {"y": rng.normal(score)}


def grades(score, rng):
    return {"y": grade(score, rng)}


def events(score, rng):
    return {"y": 1 * (rng.logistic(score) > 1)}


def treated(score, rng):
    drug = 1 * (rng.logistic(score / 2) > 0)
    return {"drug": drug, **events(score - drug / 2, rng)}


def cases(sites, rng):
    every = pl.concat(
        simulated_cases(np.full(140, 20), rng).with_columns(site=pl.lit(f"Site {site}"))
        for site in range(sites)
    )
    return every.filter(pl.col("reported") <= pl.col("onset").max())


def weekly(sites, rng):
    weeks = np.arange(156)
    means = 50 * np.exp(np.cos(weeks[:, None] * 2 * np.pi / 52 + rng.normal(0, 0.2, sites)))
    return pl.DataFrame(
        {
            "week": (np.datetime64("2022-07-02") + weeks.astype("m8[W]")).repeat(sites),
            "site": [f"Site {site}" for site in range(sites)] * len(weeks),
            "count": rng.poisson(means).ravel(),
        }
    )


@dataclass(frozen=True)
class Work:
    name: str
    table: Callable[[int, np.random.Generator], pl.DataFrame]
    usual: int
    unit: str
    words: str


EVALUATE, FIT = "evaluate --outcome y", "fit --outcome y --folds 5 --repeats 1"
TIMED, ORDINAL = "--time years --horizon 5", "--kind ordinal"
ADJUSTED = ",".join(f"column_{at}" for at in range(8))
LATE = "--time onset --reported reported --site site"
WORKS = (
    Work("`evaluate`, time to event", followed, 10_000, "rows", f"{EVALUATE} {TIMED}"),
    Work("`evaluate`, continuous", predicted, 10_000, "rows", f"{EVALUATE} --kind continuous"),
    Work(
        "`evaluate`, ordinal", graded, 10_000, "rows", f"{EVALUATE} {ORDINAL} --predictions a,b,c,d"
    ),
    Work("`fit`, time to event", patients(times), 1000, "rows", f"{FIT} {TIMED}"),
    Work("`fit`, continuous", patients(amounts), 1000, "rows", f"{FIT} --kind continuous"),
    Work("`fit`, ordinal", patients(grades), 1000, "rows", f"{FIT} {ORDINAL}"),
    Work(
        "`fit --model logistic --imputations 20`",
        patients(events, gaps=0.2),
        1000,
        "rows",
        f"{FIT} --model logistic --imputations 20",
    ),
    Work(
        "`effect`, with gaps",
        patients(treated, gaps=0.2),
        3000,
        "rows",
        f"effect --treatment drug --outcome y --adjust {ADJUSTED}",
    ),
    Work("`nowcast`", cases, 5, "sites", f"nowcast {LATE}"),
    Work("`growth`", cases, 5, "sites", f"growth {LATE} --serial-interval 4.7,2.9"),
    Work("`bulletin`", cases, 5, "sites", f"bulletin {LATE}"),
    Work(
        "`forecast --quantiles`",
        weekly,
        5,
        "sites",
        "forecast --time week --site site --value count --quantiles",
    ),
)


def usage(work: Work, size: int) -> Usage:
    command, *options = work.words.split()
    with tempfile.TemporaryDirectory() as name:
        work.table(size, np.random.default_rng(0)).write_csv(path := Path(name) / "data.csv")
        return run_command(*BEDSIDE, command, path, *options, "--out", Path(name, "out"), "--quiet")


def scaled(work: Work) -> Finding:
    # The large one goes first, so that any compiling cannot flatter the ratio.
    large, usual = usage(work, 10 * work.usual), usage(work, work.usual)
    time, memory = large.processor / usual.processor, large.gigabytes / usual.gigabytes
    return Finding(
        f"{work.name}: {work.usual:,} and {10 * work.usual:,} {work.unit}",
        f"at most {MOST_TIMES} times",
        f"{time:.1f} times the time ({usual.processor:.1f} and {large.processor:.1f} s), "
        f"{memory:.1f} times the memory ({usual.gigabytes:.2f} and {large.gigabytes:.2f} GB)",
        max(time, memory) <= MOST_TIMES,
    )


def measure() -> Iterator[Finding]:
    yield from map(scaled, WORKS)
