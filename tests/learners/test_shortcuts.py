"""What makes large fits quick must give the answers of the plain way."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from bedside.fitted.features import Features
from bedside.learners.refilling import Refilling, Shifted
from bedside.preparation.encode import fills, learn_encoding
from bedside.preparation.tuning import held_out_losses, inner_folds, ridge_penalties
from bedside.solvers import ridge
from bedside.solvers.logistic import fit_logistic, with_intercept
from bedside.solvers.standardised import Standardised


def cohort(rows, terms):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, terms))
    return X, (rng.random(rows) < expit(X[:, :5].sum(axis=1) - 2)).astype(np.int64), rng


@pytest.mark.parametrize("weighted", [False, True])
def test_a_hurried_path_has_the_losses_of_exact_fits(weighted, monkeypatch):
    X, y, rng = cohort(3000, 30)
    # Every level of a category, a copy and a constant: nothing but the penalty settles them.
    X = np.c_[X, np.eye(3)[rng.integers(3, size=len(y))], X[:, 0], np.ones(len(y))]
    weights = rng.uniform(0.2, 2, len(y)) if weighted else None
    problem, folds = ridge.RidgeProblem(Standardised(X), y, weights), inner_folds(y, None, 3, 0)
    penalties = ridge_penalties(problem.X)
    monkeypatch.setattr(ridge, "_MANY_CELLS", 0)
    hurried = held_out_losses(problem, y, penalties, folds, None)
    assert problem._for_tuning.dtype == np.float32
    path = problem.path
    monkeypatch.setattr(problem, "path", lambda *given, **_: path(*given, precise=True))
    problem._for_tuning = problem.design
    exact = held_out_losses(problem, y, penalties, folds, None)
    np.testing.assert_allclose(hurried, exact, atol=1e-5)
    assert hurried.argmin() == exact.argmin()


def test_gaps_are_refilled_as_if_the_sample_had_been_drawn():
    values, _, rng = cohort(60, 3)
    values[:, 1], values[:, 2] = values[:, 1].round(), rng.integers(3, size=60)
    values[rng.random(values.shape) < 0.3] = np.nan
    features = Features(("age", "pulse", "ward"), values, {"ward": ("a", "b", "c")})
    encoding = learn_encoding(features)
    terms = encoding.with_gaps(features)
    refilling = Refilling(encoding, terms)
    for rows in rng.integers(60, size=(20, 60)):
        found = refilling.fills(np.bincount(rows, minlength=60).astype(float))
        np.testing.assert_allclose(found, fills(terms[rows], encoding.level), atol=1e-14)


@pytest.mark.parametrize("rows", [200, 3000])
def test_a_shifted_design_is_fitted_as_its_copy_would_be(rows):
    X, y, rng = cohort(rows, 30)
    matrix = with_intercept(X)
    gaps, change = rng.random(matrix.shape) < 0.1, rng.normal(size=31)
    shifted = Shifted(matrix, sparse.csc_array(gaps, dtype=float), change)
    found, expected = (
        fit_logistic(design, y.astype(float), penalty=0.1).coefficients
        for design in (shifted, matrix + gaps * change)
    )
    np.testing.assert_allclose(found, expected, atol=1e-10)
