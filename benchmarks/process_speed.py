"""Two processes against one.

The work is one whole command, from start-up to report: `bedside curve` with the default model on
the UCI heart data, at 6 sizes and 30 repeats. The command starts its own workers. It is timed once
by the clock with `--jobs 1` and once with `--jobs 2`, so both cores must be idle. Processor time
shows whether they were: with one process it should be the same as the clock's.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Finding
from benchmarks.scale_speed import curve

TARGET, REPEATS = 1.7, 30


def measure() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        curve(folder / "warm", repeats=2)
        one, two = (
            curve(folder / f"jobs {jobs}", "--jobs", jobs, repeats=REPEATS) for jobs in (1, 2)
        )
        same = len({file.read_text() for file in folder.glob("jobs*/results.json")}) == 1
    ratio = one.seconds / two.seconds
    measured = f"{ratio:.2f} times ({two.seconds:.1f} s against {one.seconds:.1f} s)"
    yield Finding(
        "Two processes against one", f"at least {TARGET} times", measured, ratio >= TARGET
    )
    yield Finding("Processor time of the one", "", f"{one.processor:.1f} s", None)
    yield Finding("results.json of both", "the same", "the same" if same else "differ", same)
