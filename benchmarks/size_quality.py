"""Sample sizes, beside pmsampsize.

Each kind has every combination of three numbers of parameters, three values of R² and three
outcomes. The peer is pmsampsize 1.1.3 in R. The two differ on purpose where the precision of a
continuous outcome's mean is the criterion that needs most patients. There pmsampsize adds one
patient to what the other criteria need, and stops, while bedside goes on until the mean is known
within 10%. Those plans have a row of their own.
"""

import shutil
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

import bedside
from benchmarks.harness import Finding

_OUTCOMES: dict[str, list[dict[str, Any]]] = {
    "binary": [{"prevalence": share} for share in (0.05, 0.174, 0.5)],
    "time-to-event": [{"rate": r, "follow_up": 2.07, "horizon": 2.0} for r in (0.03, 0.065, 0.3)],
    "continuous": [{"mean": mean, "sd": 0.6} for mean in (0.4, 1.9, 20.0)],
}


def measure() -> Iterator[Finding]:
    if not shutil.which("Rscript"):
        yield Finding("All", "", "skipped: no Rscript", None)
        return
    plans = [
        {"kind": kind, "parameters": parameters, "r2": r2, **outcome}
        for kind, outcomes in _OUTCOMES.items()
        for outcome, parameters, r2 in product(outcomes, (3, 12, 40), (0.02, 0.1, 0.25))
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "plans.csv")
        pl.DataFrame(plans).write_csv(path)
        script = Path(__file__).with_name("pmsampsize.R")
        subprocess.run(["Rscript", script, path], check=True, stdout=subprocess.DEVNULL)
        peer = pl.read_csv(path)["peer"]
    same: dict[tuple[str, bool], list[bool]] = {}
    for plan, theirs in zip(plans, peer, strict=True):
        ours = bedside.size(**plan)
        by_mean = "mean" in ours.criteria and ours.criteria["mean"].needed == ours.needed
        same.setdefault((plan["kind"], by_mean), []).append(ours.needed == theirs)
    for (kind, by_mean), found in same.items():
        measured = f"{sum(found)} of {len(found)} the same"
        if by_mean:
            yield Finding(f"{kind}, where the mean asks most", "", measured, None)
        else:
            yield Finding(kind, "the same number", measured, all(found))
