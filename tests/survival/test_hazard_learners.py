import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from bedside.errors import InputError
from bedside.fitted import hazards
from bedside.learners.binned import Binned
from bedside.learners.export import voting_trees
from bedside.learners.survival.cox import Cox, FineGray
from bedside.learners.survival.names import HAZARD_LEARNERS
from bedside.learners.survival.penalised import LassoCox, RidgeCox
from bedside.modelfile.parts import packed, unpacked
from bedside.solvers.partial_likelihood import PartialLikelihood
from bedside.solvers.risk_sets import CoxRiskSets
from tests.survival.cohorts import gbsg, mgus, reference, simulated


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cause_specific_risks_agree_with_csc(shared, ties):
    X, y = mgus(shared)
    expected = reference(shared, "mgus2_competing")[f"cause_specific_{ties}"]
    model = Cox(ties=ties).fit(X, y)
    death = model.competing_coefficients_
    assert_allclose(death.values, expected["death"]["coefficients"], rtol=1e-6)
    assert_allclose(model.predict(X[:10], [60, 120, 240]), expected["risk_progression"], rtol=1e-6)


def test_fine_gray_risks_agree_with_crr(shared):
    X, y = mgus(shared)
    expected = reference(shared, "mgus2_competing")["fine_gray"]
    model = FineGray().fit(X, y)
    assert_allclose(np.sqrt(model.coefficients_.covariance.diagonal()), expected["se"], rtol=1e-6)
    assert_allclose(model.predict(X[:10], [60, 120, 240]), expected["risk_progression"], rtol=1e-6)


def test_strata_have_their_own_baselines_and_an_unknown_one_has_everyones(shared):
    X, y, _ = gbsg(shared)
    expected = reference(shared, "gbsg_cox")["efron_strata"]["risk_first_10"]
    model = Cox(1826, strata=[1]).fit(X, y)
    assert_allclose(model.predict(X[:10], [365, 1096, 1826]), expected, rtol=1e-6)
    alike = np.tile(X[0], (3, 1))
    alike[:, 1] = 0, 0.5, 1
    before, unknown, after = model.predict(alike)
    assert before < unknown < after


@pytest.mark.parametrize("name", HAZARD_LEARNERS)
def test_every_model_finds_the_true_risk_and_survives_a_file(name):
    X, y, truth = simulated(1200, competing=True)
    model = HAZARD_LEARNERS[name].make(horizon=1.0).fit(X[:800], y[:800])
    risks = model.predict(X[800:], [0, 0.5, 1, 99])
    assert np.abs(risks[:, 2] - truth[800:]).mean() < 0.35 * np.abs(truth - truth.mean()).mean()
    assert not risks[:, 0].any() and np.all(np.diff(risks) >= 0) and risks.max() <= 1
    arrays = []
    stored = unpacked(packed(model.formula_, arrays), arrays.__getitem__)
    assert_allclose(stored(X[800:])[:, 0], risks[:, 2], atol=1e-12)


@pytest.mark.parametrize("name", HAZARD_LEARNERS)
def test_row_order_units_and_weightless_rows_change_no_risk(name):
    X, y, _ = simulated(150)
    weights = np.arange(150) % 3
    make, rows = HAZARD_LEARNERS[name].make, np.flatnonzero(weights)[::-1]
    first = make(horizon=1.0).fit(X, y, weights=weights)
    second = make(horizon=12.0).fit(X[rows], y[rows] * [12, 1], weights=weights[rows] * 50)
    assert_allclose(first.predict(X), second.predict(X), atol=1e-6)


@pytest.mark.parametrize(("rows", "terms"), [(100, 5), (40, 200), (200, 170), (160, 300)])
def test_penalised_fits_are_at_their_optimum(rows, terms):
    X, y, _ = simulated(rows, terms)
    X = (X - X.mean(axis=0)) / X.std(axis=0)

    def fitted(learner, matrix):
        weights = learner(penalties=[8.0]).fit(matrix, y).coefficients_.values
        return weights, PartialLikelihood(CoxRiskSets(y[:, 0], y[:, 1] == 1), X @ weights).gradient(
            X
        )

    for matrix in (X, sparse.csr_array(X)):
        weights, gradient = fitted(RidgeCox, matrix)
        assert_allclose(gradient, -8 * weights, atol=1e-3)
    weights, gradient = fitted(LassoCox, X)
    kept = weights != 0
    assert_allclose(gradient[kept], -8 * np.sign(weights[kept]), atol=1e-3)
    assert kept.any() and np.abs(gradient).max() < 8.001


def test_yearly_times_do_not_inflate_a_competing_risk():
    X, y, _ = simulated(5_000, competing=True)
    y[:, 0] = np.ceil(y[:, 0])
    observed = np.mean((y == 1).all(axis=1))
    assert Cox(1.0).fit(X, y).predict(X).mean() == pytest.approx(observed, abs=0.015)


def test_merging_the_steps_of_a_long_curve_hardly_moves_it(monkeypatch):
    X, y, _ = simulated(8_000, competing=True)
    model = Cox().fit(X, y)
    merged = model.predict(X[:50], [0.3, 1, 2])
    monkeypatch.setattr(hazards, "_MOST_STEPS", 10_000)
    assert 0 < np.abs(merged - model.predict(X[:50], [0.3, 1, 2])).max() < 1e-3


def test_a_level_without_events_gets_a_finite_ratio_and_a_note():
    X, y, _ = simulated(200, 2)
    model = Cox().fit(np.c_[X, (y[:, 1] == 0) & (np.arange(200) % 5 == 0)], y)
    assert -6 < model.coefficients_.values[2] < -1
    assert "monotone likelihood" in next(model.notes_on_terms("abcd"))


def test_trees_grown_on_bins_answer_the_same_on_the_terms():
    from sklearn.tree import DecisionTreeClassifier

    X, y, _ = simulated(300)
    X[:, 1] = X[:, 1].round()
    binned = Binned.of(X)
    trees = voting_trees([DecisionTreeClassifier(random_state=0).fit(binned.codes, y[:, 1])])
    assert_allclose(binned.on_terms(trees)(X), trees(binned.codes))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 2], "two columns"),
        ([[1, 1], [-2, 0]], "not -2"),
        ([[1, 1], [2, 3]], "not 3"),
        ([[1, 0], [2, 2]], "never occurs"),
    ],
)
def test_outcomes_that_cannot_be_learnt_are_refused(y, message):
    with pytest.raises(InputError, match=message):
        Cox().fit([[0], [1]], y)
