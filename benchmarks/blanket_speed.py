"""Speed of finding a Markov blanket in a wide table.

The table has 1,000 rows of 100,000 normal columns; 5 are parents of the target, 5 its children and
5 its spouses, and 500 are noisy copies of those. bedside is timed from the array to the blanket, at
the best of three rounds, and bnlearn once, from the frame to the parents and children. Times are
processor seconds. Memory is that of a process that makes the array and searches it.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bedside.networks.columns import prepare
from bedside.networks.knowledge import Knowledge
from bedside.networks.local import LocalSearch, Testing
from bedside.networks.structure import WIDE_SCREEN
from benchmarks.harness import Finding, run_command, seconds
from benchmarks.network_peers import bnlearn, f1, faster, has_bnlearn

ROWS, COLUMNS = 1000, 100_000


def wide_table():
    """Rows by columns. Column 0 is the target, and 1 to 15 its blanket."""
    columns = np.random.default_rng(0).standard_normal((COLUMNS, ROWS), np.float32)
    columns[0] += 0.6 * columns[1:6].sum(axis=0)
    columns[6:11] += 0.4 * columns[0] + 0.8 * columns[11:16]
    columns[16:516] += columns[1 + np.arange(500) % 15]
    return columns.T


def prepared(table):
    return prepare(lambda columns: table[:, columns], ROWS, np.zeros(table.shape[1], bool)).data


def wide_search(data):
    return LocalSearch(data, Testing(screen=WIDE_SCREEN), Knowledge())


def wide_blanket(table):
    return wide_search(prepared(table)).blanket(0)


def measure() -> Iterator[Finding]:
    table = wide_table()
    found, data = wide_blanket(table), prepared(table)
    mine, alone = seconds(
        lambda: wide_blanket(table),
        lambda: wide_search(replace(data)).parents_children(0),
        clock=time.process_time,
    )
    its, (close,) = bnlearn("wide", table) if has_bnlearn() else (None, [None])
    work = f"A blanket among {COLUMNS:,} columns"
    yield faster(f"{work}, against bnlearn's HITON-PC", 50, mine, its)
    search = faster("The parents and children alone, from typed and scaled columns", 1, alone, its)
    yield replace(search, target="", met=None)
    code = f"from {__name__} import *; wide_blanket(wide_table())"
    peak = run_command(sys.executable, "-c", code).gigabytes
    yield Finding(f"{work}: memory", "under 2 GB", f"{peak:.2f} GB", peak < 2)
    scores = f"blanket {f1(found.markov_blanket, range(1, 16)):.2f}"
    scores += f"; parents and children {f1(found.parents_children, range(1, 11)):.2f}"
    scores += "" if close is None else f", against bnlearn's {f1(close, range(1, 11)):.2f}"
    yield Finding(f"{work}: F1", "", scores, None)
