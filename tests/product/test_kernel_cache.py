"""A compiled kernel is kept until something that was compiled into it changes."""

import importlib
import math
import sys

import numpy as np

from bedside import jit
from bedside.networks import propagation

CALLER = """
import far
from bedside.jit import kernel

@kernel
def outer():
    return far.inner()
"""
CALLED = """
from bedside.jit import kernel
SCALE = {scale}

@kernel
def inner():
    return SCALE * {factor}

def no_kernel():
    return {unrelated}
"""


def test_a_change_in_another_file_recompiles_only_if_the_kernel_uses_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "near.py").write_text(CALLER)

    def after_writing(scale, factor, unrelated):
        source = CALLED.format(scale=scale, factor=factor, unrelated=unrelated)
        (tmp_path / "far.py").write_text(source)
        importlib.invalidate_caches()
        outer = importlib.import_module("near").outer
        answer = outer()
        del sys.modules["near"], sys.modules["far"]
        return answer, "kept" if outer.compiled.stats.cache_hits else "compiled"

    assert after_writing(2, 3, 0) == (6, "compiled")
    assert after_writing(2, 3, 10) == (6, "kept")
    assert after_writing(2, 500, 10) == (1000, "compiled")
    assert after_writing(3, 500, 10) == (1500, "compiled")


def test_a_patient_kernel_gives_the_same_bits_compiled_or_not(monkeypatch):
    rng = np.random.default_rng(0)
    table = np.log(rng.random((3, 500)))
    table[rng.random(table.shape) < 0.3] = -np.inf
    eliminate, results = jit.patient_kernel(propagation._eliminate.function), []
    for seconds in math.inf, -1:
        monkeypatch.setattr(jit, "_MOST_SECONDS_UNCOMPILED", seconds)
        eliminate(shares := table.copy(), -1, False, message := np.empty(500))
        results.append((shares.tobytes(), message.tobytes()))
        assert ("compiled" in vars(eliminate)) == (seconds < 0)
    assert results[0] == results[1]
