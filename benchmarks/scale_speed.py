"""Several workers, here and on a Dask cluster.

The work is one whole command, from start-up to report: `bedside curve` with the default model on
the UCI heart data, at 6 sizes and 40 repeats. The scheduler and its workers run on loopback and
have done a short curve before; local processes are started by the command. Each time is the
better of two rounds. A round takes minutes, in which a shared machine's speed can drift by a
third, so the ratios are rough.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import BEDSIDE, DATA, Finding, Usage, run_command
from benchmarks.loopback import loopback

REPEATS = 40


def curve(out: Path, *options: object, repeats: int = REPEATS) -> Usage:
    data = (
        DATA / "data" / "clinical" / "heart_uci.csv",
        "--outcome",
        "disease",
        "--exclude",
        "num",
    )
    command = (*BEDSIDE, "curve", *data, "--repeats", repeats, "--out", out, "--quiet", *options)
    return run_command(*command)


def one_round() -> tuple[list[float], set[str]]:
    """The seconds of each setting, and what was saved."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with loopback(folder, 2) as cluster:
            remote = ("--scheduler", cluster.address)
            curve(folder / "warm", *remote, repeats=2)
            two_remote = curve(folder / "two remote", *remote)
            two = curve(folder / "two", "--jobs", 2)
            cluster.kill(cluster.workers[0])
            one_remote = curve(folder / "one remote", *remote)
        one = curve(folder / "one")
        results = {file.read_text() for file in folder.glob("[ot]*/results.json")}
    return [each.seconds for each in (one_remote, two_remote, one, two)], results


def measure() -> Iterator[Finding]:
    (first, saved), (second, saved_again) = one_round(), one_round()
    one_remote, two_remote, one, two = map(min, first, second)
    gain = one_remote / two_remote
    measured = f"{gain:.2f} times ({two_remote:.1f} s against {one_remote:.1f} s)"
    yield Finding("Two Dask workers against one", "at least 1.6 times", measured, gain >= 1.6)
    ratio = max(one_remote / one, two_remote / two)
    measured = f"{one_remote / one:.2f} times with one, {two_remote / two:.2f} with two"
    yield Finding("The cluster's time against processes", "at most 1.25", measured, ratio <= 1.25)
    same = len(saved | saved_again) == 1
    yield Finding("results.json of all four", "the same", "the same" if same else "differ", same)
