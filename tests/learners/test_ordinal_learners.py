import json

import numpy as np
import polars as pl
import pytest

from bedside.learners.ordinal.assumption import cut_regressions
from bedside.learners.ordinal.auto import AutoGrade
from bedside.learners.ordinal.proportional_odds import ProportionalOdds, RidgeOdds, SplineOdds
from bedside.learners.training import TrainingRows
from bedside.metrics import grades


def graded(rows, seed, drift=0.0):
    """With `drift`, the first column matters more at the higher cuts."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1.5, 1.5, size=(rows, 3))
    cuts = np.array([-1.5, 0, 1.5]) - drift * np.outer(X[:, 0], [-1, 0, 1])
    return X, np.sum((X @ [1, -0.5, 0] + rng.logistic(size=rows))[:, None] > cuts, axis=1)


def test_proportional_odds_agrees_with_rms(shared):
    expected = json.loads((shared / "reference/modelling/asah_ordinal.json").read_text())
    table = pl.read_csv(shared / "data/clinical/asah.csv")
    X = np.c_[table["age", "wfns", "s100b"].to_numpy(), table["gender"] == "Male"]
    y = np.searchsorted(expected["levels"], table["gos6"])
    model = ProportionalOdds().fit(X, y)
    assert model.coefficients_.values == pytest.approx(expected["coefficients"])
    assert np.sqrt(model.coefficients_.covariance.diagonal()) == pytest.approx(expected["se"])
    assert -2 * model.coefficients_.log_likelihood == pytest.approx(expected["deviance"])
    risks = model.predict_proba(X)
    assert risks[:10] == pytest.approx(np.array(expected["probability_first_10"]))
    assert grades.at_least(risks[:10]) == pytest.approx(np.array(expected["at_least_first_10"]))
    assert grades.concordance(y, grades.expected_level(risks)).value == pytest.approx(expected["c"])


def test_a_weight_is_a_repeated_row_and_the_sandwich_is_the_rows_influence():
    X, y = graded(60, 0)
    weights = np.arange(60) % 3 + 1
    found = ProportionalOdds().fit(X, y, weights=weights).coefficients_
    repeated = ProportionalOdds().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert found.values == pytest.approx(repeated.coefficients_.values)
    nudged = [ProportionalOdds().fit(X, y, weights=weights * (1 + 1e-5 * e)) for e in np.eye(60)]
    influence = np.array([fit.coefficients_.values - found.values for fit in nudged]) / 1e-5
    assert found.covariance == pytest.approx(influence.T @ influence * 60 / 59, abs=1e-4)


def test_a_vanishing_penalty_gives_the_plain_fit():
    X, y = graded(200, 1)
    plain, ridge = (
        m.fit(5 + X, y).coefficients_ for m in (ProportionalOdds(), RidgeOdds(4, [1e-8]))
    )
    assert ridge.values == pytest.approx(plain.values)


def test_separation_is_named_and_gets_finite_coefficients():
    X, y = graded(100, 2)
    model = ProportionalOdds().fit(np.c_[X, (y == 3) & (X[:, 2] > 0)], y)
    assert "separation" in model.notes_[0]
    assert model.coefficients_.covariance is None
    assert np.abs(model.coefficients_.values).max() < 15


@pytest.mark.parametrize("learner", [ProportionalOdds(6), SplineOdds(6), AutoGrade(6)], ids=repr)
def test_risks_are_near_the_truth_and_levels_never_seen_keep_a_small_one(learner):
    (X, y), (new, _) = graded(800, 3), graded(500, 4)
    risks = learner.fit(X, y + 1).predict_proba(new)
    assert risks.sum(axis=1) == pytest.approx(1)
    assert 0 < risks[:, [0, 5]].min() <= risks[:, [0, 5]].max() < 0.01
    truth = 1 / (1 + np.exp(-(new @ [1, -0.5, 0])))
    assert np.abs(risks[:, 3:].sum(axis=1) - truth).mean() < 0.04


@pytest.mark.parametrize("weights", [None, np.arange(400) % 2 + 1])
def test_brants_test_holds_its_level(weights):
    samples = (TrainingRows.of(*graded(400, seed), None, weights) for seed in range(150))
    tests = [cut_regressions(rows).test() for rows in samples]
    assert {test.df for test in tests} == {6}
    assert np.mean([test.statistic for test in tests]) == pytest.approx(6, abs=0.8)


def test_brants_test_finds_the_term_at_fault():
    cuts = cut_regressions(TrainingRows.of(*graded(1_500, 5, drift=0.5), None, None))
    assert cuts.values[:, 0] == pytest.approx([0.5, 1, 1.5], abs=0.2)
    first, *others = (cuts.test(term).p for term in np.eye(3, dtype=bool))
    assert first < 1e-6 < 0.01 < min(others)
