"""What every benchmark shares: timing beside a peer, peak memory, and the data folder."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("BEDSIDE_DATA", Path(__file__).parents[2] / "shared"))
BEDSIDE = [sys.executable, "-m", "bedside"]


@dataclass(frozen=True)
class Finding:
    """One row of the benchmark page. `met` is None where there is no target or no peer."""

    work: str
    target: str
    measured: str
    met: bool | None


def seconds(
    *contenders: Callable[[], object],
    rounds: int = 3,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """The best time of each contender. They take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for index, contender in enumerate(contenders):
            start = clock()
            contender()
            best[index] = min(best[index], clock() - start)
    return best


@dataclass(frozen=True)
class Usage:
    seconds: float
    gigabytes: float
    processor: float = math.nan
    """The seconds for which it had a core, which other work on the machine hardly changes."""


def run_command(*command: object, environment: Mapping[str, str] | None = None) -> Usage:
    """Run a program to its end, and give its times and peak resident memory."""
    # A child's peak starts from its parent's, so a small process in between does the measuring.
    probe = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - start, used.ru_maxrss, used.ru_utime + used.ru_stime)"
    )
    words = [sys.executable, "-c", probe, *map(str, command)]
    done = subprocess.run(words, check=True, stdout=subprocess.PIPE, env=environment)
    elapsed, peak, processor = map(float, done.stdout.split())
    return Usage(elapsed, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, processor)
