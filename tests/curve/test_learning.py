import numpy as np
import pytest
from scipy import stats

from bedside.fitted.features import Features
from bedside.targets import Events
from bedside.validation import scheme
from bedside.validation.learning import Measured, growing_splits, mean_over_repeats, rows_holding
from bedside.validation.sample import Sample

FOLDS = scheme.Scheme(scheme.CROSS_VALIDATION, 5)


def sample(y, groups=None):
    return Sample(Features(("x",), np.zeros((len(y), 1))), Events(np.array(y)), groups)


def test_every_training_size_keeps_the_share_of_events():
    own = sample([1] * 50 + [0] * 450)
    splits = growing_splits(own, FOLDS, 10, seed=0)
    assert (np.bincount(np.concatenate([split.test for split in splits])) == 2).all()
    assert len({split.train[:40].tobytes() for split in splits}) == 10
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(500))
        assert np.abs(own.target.y[train].cumsum() - 0.1 * np.arange(1, 401)).max() < 1
        needed = rows_holding(own, train, 5)
        assert (own.target.y[train[: needed - 1]].sum(), own.target.y[train[:needed]].sum()) == (
            4,
            5,
        )
        assert rows_holding(own, train, 41) is None


def test_training_sets_grow_by_patients_who_are_never_tested():
    rng = np.random.default_rng(0)
    groups = rng.integers(60, size=300)
    for train, test in growing_splits(sample(rng.integers(2, size=300), groups), FOLDS, 7, seed=1):
        assert not set(groups[train]) & set(groups[test])
        assert np.count_nonzero(np.diff(groups[train])) == len(set(groups[train])) - 1


def test_testing_the_same_patients_again_narrows_no_interval():
    values = np.random.default_rng(0).normal(size=200)
    once = Measured(values.mean(), (values - values.mean()) / 200)
    found = mean_over_repeats([once] * 50, [np.arange(200)] * 50)
    assert found.high - found.value == pytest.approx(
        stats.t.ppf(0.975, 49) * stats.sem(values, ddof=0)
    )


def test_shared_training_rows_take_nadeau_and_bengios_variance():
    values = [0.1, 0.4, 0.2, 0.3, 0.5]
    measures, tested = [Measured(v, np.zeros(4)) for v in values], np.arange(20).reshape(5, 4)
    found = mean_over_repeats([*measures, Measured()], [*tested, tested[0]], shared_training=True)
    error = np.sqrt((1 / 5 + 4 / 16) * np.var(values, ddof=1))
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 4, 0.3, error))
