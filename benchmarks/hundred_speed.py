"""A hundred Dask workers, on paper.

The work is the `curve` of the section above, run on one Dask worker that has done a short curve
before. The processor times of the command, the worker and the scheduler are taken apart. The figure
for 100 workers adds four terms: all of the command's own time; the fits, shared evenly, plus the
longest one, for which all may have to wait; the time to schedule each batch, as if none of it
overlapped the fits; and a copy of the data for each worker, one after another at 1 Gbit/s. No such
cluster was run. The longest fit is its share by the clock, which a busy machine exaggerates.
"""

import pickle
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from bedside.parallel import batch_slices
from bedside.remote import connected
from benchmarks.clinical import clinical
from benchmarks.harness import Finding
from benchmarks.loopback import Loopback, loopback
from benchmarks.scale_speed import REPEATS, curve

WORKERS, TARGET = 100, 50
BYTES_A_SECOND = 125e6
_EMPTY_BATCHES = 400


def workers_time(cluster: Loopback) -> float:
    return sum(cluster.client.run(time.process_time).values())


def seconds_a_batch(cluster: Loopback) -> float:
    """Of the scheduler and of the command that feeds it."""

    def spent() -> float:
        return time.process_time() + cluster.client.run_on_scheduler(time.process_time)

    with connected(cluster.address) as remote:
        start = spent()
        list(remote.map(abs, range(_EMPTY_BATCHES)))
        return (spent() - start) / _EMPTY_BATCHES


def measure() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name, loopback(folder := Path(name), 1) as cluster:
        remote = ("--scheduler", cluster.address)
        curve(folder / "warm", *remote, repeats=2)
        before = workers_time(cluster)
        own = curve(folder / "whole", *remote).processor
        fitting = workers_time(cluster) - before
        overhead = seconds_a_batch(cluster)
        runs = pl.read_csv(folder / "whole" / "curve.csv")
    tasks = runs.group_by("training_rows", "repeat").agg(pl.sum("seconds"))["seconds"]
    size = len(pickle.dumps(clinical("heart"))) + 8 * REPEATS * len(clinical("heart")[1])
    terms = {
        "start-up, reading and the report": own,
        "the fits": fitting * (1 / WORKERS + tasks.max() / tasks.sum()),
        "scheduling": overhead * len(list(batch_slices(len(tasks), WORKERS))),
        "copying the data": WORKERS * size / BYTES_A_SECOND,
    }
    total, whole = sum(terms.values()), own + fitting
    measured = f"{whole / total:.0f} times ({total:.1f} s against {whole:.0f} s)"
    work = f"{WORKERS} workers against one"
    yield Finding(work, f"at least {TARGET} times", measured, whole / total >= TARGET)
    parts = "; ".join(f"{name} {seconds:.1f} s" for name, seconds in terms.items())
    yield Finding("Where that time goes", "", parts, None)
    yield Finding("Scheduling one batch", "", f"{1000 * overhead:.1f} ms", None)
