"""A small command loads nothing that would take longer than its own work."""

import subprocess
import sys

import numpy as np
import polars as pl

SLOW = {"matplotlib", "numba", "scipy.signal", "scipy.stats", "sklearn"}
NETWORK = """network small {}
variable flu { type discrete [ 2 ] { yes, no }; }
variable fever { type discrete [ 2 ] { yes, no }; }
probability ( flu ) { table 0.1, 0.9; }
probability ( fever | flu ) { (yes) 0.8, 0.2; (no) 0.1, 0.9; }
"""
COMMANDS = ["evaluate risks.csv", "detect cases.csv --time day", "query small.bif"]


def test_small_commands_load_no_slow_library(tmp_path):
    rng, days = np.random.default_rng(0), np.arange("2024-01-01", "2024-06-01", dtype="M8[D]")
    risks = rng.random(60)
    pl.DataFrame({"p": risks, "y": (rng.random(60) < risks) * 1}).write_csv(tmp_path / "risks.csv")
    pl.DataFrame({"day": days, "n": rng.poisson(9, days.size)}).write_csv(tmp_path / "cases.csv")
    (tmp_path / "small.bif").write_text(NETWORK)
    runs = [[*words.split(), "--quiet", "--out", words.split()[0]] for words in COMMANDS]
    code = (
        f"import sys; from bedside.cli.app import main; assert not any(map(main, {runs}));"
        f"sys.exit(' '.join({SLOW} & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
