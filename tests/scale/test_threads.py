"""--jobs bounds the threads of every library, whenever it is loaded."""

import os
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import bedside
from tests.modelfile.examples import patients

WATCHED = """
import sys
from threadpoolctl import threadpool_info
from bedside.threads import one_thread

def threads():
    return {pool["num_threads"] for pool in threadpool_info()}
"""
LATECOMER = """
with one_thread():
    import sklearn.ensemble
    assert threads() == {1}, threads()
assert threads() == {2}, threads()
"""
COMMAND = """
from bedside.cli.app import main
assert main(["simulate", "city", "--periods", "60", "--sites", "2", "--jobs", "3"]) == 0
import polars
assert (threads(), polars.thread_pool_size()) == ({1}, 3)
"""


@pytest.mark.parametrize("code", [LATECOMER, COMMAND], ids=["python", "command"])
def test_a_library_that_loads_late_is_bound_too(code):
    many = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "2")
    subprocess.run([sys.executable, "-c", WATCHED + code], env=os.environ | many, check=True)


def test_boosting_runs_on_one_thread_and_the_callers_setting_returns(monkeypatch):
    from sklearn.ensemble import HistGradientBoostingClassifier as Boosting

    def threads():
        return {pool["num_threads"] for pool in threadpool_info()}

    seen, fit = set(), Boosting.fit
    monkeypatch.setattr(Boosting, "fit", lambda *a, **k: seen.update(threads()) or fit(*a, **k))
    with threadpool_limits(2):
        options = {"features": "age,smoker", "model": "boosting", "folds": 2, "repeats": 1}
        bedside.fit(patients(60, 0), outcome="died", **options)
        assert (seen, threads()) == ({1}, {2})
