"""Speed of Farrington's method

The 140 districts of fluBYBW are tested in the first 13 weeks of 2008, with five past years and
Noufaily's settings. These are weeks of an influenza season: out of season bedside gains more,
because it fits nothing where there are too few cases to test. The peer is R's
`farringtonFlexible`, in the same run. Both use one core, and the first row times the method alone,
without starting up or reading. The whole command includes those, and the report. Times are
processor seconds, with kernels already compiled.
"""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from bedside.surveillance.alarms.farrington import Farrington
from benchmarks.harness import BEDSIDE, DATA, Finding, run_command, seconds

FIRST, WEEKS = 7 * 52, 13


def in_r(counts, first, folder, settings=()):
    """R's bounds and alarms from period `first` on, and the seconds that it took."""
    pl.DataFrame(counts).write_csv(folder / "counts.csv")
    script = Path(__file__).with_name("farrington.R")
    words = ["Rscript", script, folder / "counts.csv", str(first + 1), folder / "r.csv", *settings]
    elapsed = float(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)
    result = pl.read_csv(folder / "r.csv", schema={"upper": pl.Float64, "alarm": pl.Float64})
    upper, alarm = (column.to_numpy().reshape(counts.shape[1], -1).T for column in result)
    return upper, alarm == 1, elapsed


def measure() -> Iterator[Finding]:
    table = pl.read_csv(DATA / "data" / "surveillance" / "flubybw_counts.csv").head(FIRST + WEEKS)
    counts = table.drop("year", "week").to_numpy().astype(float)

    def bounds():
        return Farrington().bounds(counts, np.ones_like(counts), FIRST).upper[FIRST:]

    (ours,) = seconds(bounds, clock=time.process_time)
    work = f"Farrington, 140 districts, {WEEKS} weeks"
    if shutil.which("Rscript") is None:
        yield Finding(work, "20 times faster than R", f"{ours:.2f} s; R is not installed", None)
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        upper, alarm, theirs = in_r(counts, FIRST, folder)
        table.write_csv(folder / "flu.csv")
        options = ["--time", "year,week", "--method", "farrington", "--since", "2008-W01"]
        options += ["--jobs", "1", "--out", folder / "out", "--quiet"]
        words = [*BEDSIDE, "detect", folder / "flu.csv", *options]
        whole = min(run_command(*words).processor for _ in range(3))

    def against_r(own):
        return f"{theirs / own:.1f} times ({own:.3g} s against {theirs:.3g} s)"

    yield Finding(work, "20 times faster than R", against_r(ours), theirs / ours >= 20)
    yield Finding(
        "The whole command, against R's method alone",
        "12 times faster",
        against_r(whole),
        theirs / whole >= 12,
    )
    alarms = np.sum((counts[FIRST:] > bounds()) == alarm)
    equal = np.isclose(bounds(), upper, rtol=0, atol=0, equal_nan=True).sum()
    yield Finding(
        "Agreement with R in that run",
        "the same alarms",
        f"{alarms:,} of {alarm.size:,} decisions ({alarm.sum()} alarms) and {equal:,} bounds",
        bool(alarms == alarm.size),
    )
