"""Chained equations, the saved imputer and Rubin's rules."""

import numpy as np
import pytest

from bedside.fitted.features import Features
from bedside.learners.rubin import RubinsRules
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.preparation.chained_equations import DONORS, impute, nearest_at_random
from bedside.preparation.encode import learn_encoding
from bedside.preparation.imputer import learn_imputer


def test_a_donor_is_any_of_the_nearest():
    rng = np.random.default_rng(0)
    offered = rng.normal(size=(2, 30))
    for wanted in (-9, 0.3, 9):
        found = nearest_at_random(offered, np.full((2, 200), wanted), rng)
        for own, places in zip(offered, found, strict=True):
            assert set(places) == set(np.argsort(np.abs(own - wanted))[:DONORS])


def test_every_row_of_a_tied_cell_can_be_a_donor():
    offered = np.tile(np.repeat([0.0, 1.0], 20), (50, 1))
    found = nearest_at_random(offered, np.full((50, 30), 0.9), np.random.default_rng(0))
    assert set(found.ravel()) == set(range(20, 40))


def related(rows, rng):
    """The levels of the category lie at the corners of a triangle, so no order suits them."""
    level = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    x, z = rng.normal([2.5 * (level == 1), 2.5 * (level == 2)])
    return np.c_[x, z, level, np.exp(x / 2 + rng.normal(0, 0.3, rows))]


def features(values):
    return Features(("x", "z", "ward", "dose"), values, {"ward": ("a", "b", "c")})


def test_completions_keep_what_is_known_and_restore_the_relations():
    rng = np.random.default_rng(1)
    truth = related(3000, rng)
    outcome = truth[:, :1] + rng.normal(size=(3000, 1))
    gaps = (rng.random(truth.shape) < np.where(outcome > 0.7, 0.5, 0.1)) & [
        True,
        False,
        True,
        False,
    ]
    found = impute(features(np.where(gaps, np.nan, truth)), outcome, 3, rng)
    values = found[2].values
    assert values[~gaps].tolist() == truth[~gaps].tolist()
    assert np.isin(values[:, 0], truth[~gaps[:, 0], 0]).all()
    assert np.polyfit(values[:, 0], outcome[:, 0], 1) == pytest.approx([1, 0], abs=0.06)
    for level in range(3):
        own, real = (each[each[:, 2] == level, :2] for each in (values, truth))
        assert len(own) == pytest.approx(len(real), rel=0.08)
        assert own.mean(axis=0) == pytest.approx(real.mean(axis=0), abs=0.12)


def test_a_category_that_little_predicts_costs_no_more_than_its_gaps():
    rng = np.random.default_rng(4)
    values = np.c_[rng.normal(size=(800, 10)), rng.choice(3, 800, p=[0.6, 0.39, 0.01])]
    values[:200, -1] = np.nan
    rows = Features(tuple("abcdefghijk"), values, {"k": ("x", "y", "z")})
    drawn = impute(rows, rng.integers(2, size=(800, 1)), 60, rng).drawn
    # The chance of 200 draws, and the doubt that 600 known rows leave.
    assert np.mean(drawn == 0, axis=1).std() == pytest.approx(
        np.sqrt(0.24 / 200 + 0.24 / 600), rel=0.3
    )
    assert np.mean(drawn == 2) == pytest.approx(np.mean(values[200:, -1] == 2), rel=0.4)


def test_columns_with_next_to_nothing_known_do_no_harm():
    values = related(40, np.random.default_rng(2))
    values[:, 0], values[1:, 1], values[:, 2] = np.nan, np.nan, np.r_[[1] * 30, [np.nan] * 10]
    found = impute(features(values), np.zeros((40, 1)), 2, np.random.default_rng(0))[1].values
    assert np.isnan(found[:, 0]).all()
    assert (set(found[:, 1]), set(found[:, 2])) == ({values[0, 1]}, {1})


def test_the_saved_imputer_draws_from_what_the_other_columns_say():
    rng = np.random.default_rng(3)
    known, new = features(related(3000, rng)), related(1000, rng)
    imputer = learn_imputer(learn_encoding(known).columns, [known])
    drawn = imputer.completed(np.where([False, False, True, True], np.nan, new))
    assert (drawn[:, :, :2] == new[:, :2]).all()
    # Drawing from the shares alone would be right 38% of the time.
    assert np.mean(drawn[:, :, 2] == new[:, 2]) > 0.55
    assert np.bincount(drawn[:, :, 2].astype(int).ravel()) / 20_000 == pytest.approx(
        [0.5, 0.3, 0.2], abs=0.06
    )
    errors = np.log(drawn[:, :, 3]) - new[:, 0] / 2
    assert [errors.mean(), errors.std()] == pytest.approx([0, 0.3], abs=0.05)


def test_the_outcome_of_follow_up_is_the_event_and_the_nelson_aalen_hazard():
    target = EventTimes(np.array([[4.0, 1], [1, 1], [2, 0], [3, 2]]), horizon=3)
    expected = [[1, 0, 1.25, 0.5], [1, 0, 0.25, 0], [0, 0, 0.25, 0], [0, 1, 0.25, 0.5]]
    assert target.imputation_terms.tolist() == expected


def test_the_joint_test_is_that_of_mitml():
    estimates = np.array([[0.5, -0.2], [0.7, -0.1], [0.4, -0.4], [0.6, 0.0], [0.3, -0.3]])
    rules = RubinsRules(estimates, np.array([[0.04, 0.01], [0.01, 0.09]]), 60)
    assert rules.test(np.arange(2))[:2] == pytest.approx((2.504798464, 16.88972991))


def test_tied_donors_are_taken_in_the_order_of_their_rows():
    """So that a seed gives the same completions on every processor."""
    offered = np.random.default_rng(0).permutation(np.repeat(np.arange(200.0), 2))[None]
    wanted = np.linspace(0, 199, 50)[None] + 0.1
    apart = offered + 1e-9 * np.arange(400)
    found = (nearest_at_random(each, wanted, np.random.default_rng(1)) for each in (offered, apart))
    assert np.array_equal(*found)
