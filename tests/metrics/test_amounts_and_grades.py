import numpy as np
import pytest

from bedside.metrics import amounts, grades

RNG = np.random.default_rng(0)
PREDICTED = RNG.normal(size=40).round(1)
OBSERVED = PREDICTED + RNG.normal(size=40)
LEVELS = np.digitize(OBSERVED, [-1, 0, 1])
WEIGHTS = RNG.integers(1, 4, 40).astype(float)
MEASURES = {
    **{
        name: (getattr(amounts, name), OBSERVED, PREDICTED)
        for name in ("r2", "rmse", "mae", "slope", "calibration_in_the_large")
    },
    "coverage": (amounts.coverage, OBSERVED, PREDICTED - 1, PREDICTED + 1),
    "c": (grades.concordance, LEVELS, PREDICTED),
    "rps": (grades.rps, LEVELS, RNG.dirichlet(np.ones(4), 40)),
}


@pytest.mark.parametrize("name", MEASURES)
def test_a_weight_is_a_repeated_row_and_influence_is_its_derivative(name):
    measure, *arrays = MEASURES[name]
    found = measure(*arrays, WEIGHTS)
    repeated = measure(*(array.repeat(WEIGHTS.astype(int), axis=0) for array in arrays))
    assert found.value == pytest.approx(repeated.value)
    nudged = np.array([measure(*arrays, WEIGHTS * (1 + 1e-6 * e)).value for e in np.eye(40)])
    assert found.influence == pytest.approx((nudged - found.value) / 1e-6, abs=1e-6)


def test_concordance_counts_the_pairs_at_different_levels():
    higher = LEVELS[:, None] > LEVELS
    agreement = (np.sign(PREDICTED[:, None] - PREDICTED) + 1) / 2
    assert grades.concordance(LEVELS, PREDICTED).value == pytest.approx(agreement[higher].mean())


def test_rps_is_the_mean_of_the_cuts_brier_scores():
    found = grades.rps(np.array([1]), np.array([[0.2, 0.5, 0.3]]))
    assert found.value == pytest.approx((0.2**2 + 0.3**2) / 2)


def test_the_calibration_curve_follows_a_line_and_survives_equal_predictions():
    curve = amounts.calibration_curve(3 + 2 * PREDICTED, PREDICTED, WEIGHTS)
    assert curve.observed == pytest.approx(3 + 2 * curve.predicted)
    flat = amounts.calibration_curve(OBSERVED, np.ones(40))
    assert flat.observed == pytest.approx([OBSERVED.mean()])
    assert np.isnan(amounts.slope(OBSERVED, np.ones(40)).value)


def test_groups_share_out_the_rows_and_their_misses():
    groups = amounts.amount_groups(OBSERVED, PREDICTED[:, None] + [0, -1, 1])
    assert sum(group.n for group in groups) == 40
    assert sum(g.n * g.above for g in groups) == pytest.approx(np.sum(OBSERVED > PREDICTED + 1))
    assert all(g.coverage.value + g.below + g.above == pytest.approx(1) for g in groups)


def test_risks_with_one_expected_level_tie():
    ends = np.arange(1, 41) / 81
    risks = np.c_[ends, 0.5 - ends, 0.5 - ends, ends]
    assert grades.concordance(LEVELS, grades.expected_level(risks)).value == pytest.approx(0.5)
