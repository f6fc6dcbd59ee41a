"""The AUC within folds, and clustered means, under sampling weights."""

import numpy as np
import pytest

from bedside.metrics.discrimination import delong
from bedside.metrics.tally import tally
from bedside.targets import Events
from bedside.validation import fold_auc, scheme
from bedside.validation.averaging import clustered_mean
from bedside.validation.held_out import HeldOut

ROWS = 240
_rng = np.random.default_rng(0)
EVENTS = _rng.random(ROWS) < 0.4
SCORES = (_rng.normal(size=ROWS) + EVENTS).round(1)
REFITS = SCORES + _rng.normal(0, 0.3, (1, 3, ROWS))
COPIES = _rng.integers(0, 5, ROWS)
EVERY = np.arange(ROWS)


def held(rows, weights, folds=3, refits=REFITS):
    return HeldOut(
        scheme.CROSS_VALIDATION,
        Events.where(EVENTS[rows], weights),
        None,
        rows[None] % folds,
        {"m": SCORES[None, rows]},
        np.arange(rows.size),
        {"m": refits[..., rows]},
    )


def spread(out):
    return fold_auc.uncertainty(fold_auc.fold_auc(out, "m"), out)


def test_a_whole_weight_is_that_many_rows():
    both = held(EVERY, COPIES / 7), held(np.repeat(EVERY, COPIES), None)
    weighted, repeated = (fold_auc.fold_auc(out, "m").value for out in both)
    assert weighted == pytest.approx(repeated)
    weighted, repeated = (fold_auc.mean_roc(out, "m").sensitivity for out in both)
    assert weighted == pytest.approx(repeated)


def test_one_fold_of_a_stable_model_has_the_sandwich_error():
    out = held(EVERY, COPIES + 0.5, folds=1, refits=np.tile(SCORES, (1, 3, 1)))
    expected = delong(tally(EVENTS, SCORES, COPIES + 0.5))[1]
    assert spread(out).standard_error == pytest.approx(expected)


def test_weights_that_differ_only_between_the_outcomes_change_nothing():
    plain, weighted = (spread(held(EVERY, w, folds=1)) for w in (None, np.where(EVENTS, 2.0, 50)))
    assert plain.widening > 1.01
    assert vars(weighted) == pytest.approx(vars(plain))


def test_a_clustered_mean_takes_a_weight_for_copies_within_the_patient():
    rows = np.repeat(EVERY, COPIES)
    weighted = clustered_mean(SCORES, EVERY // 2, COPIES * 0.3)
    assert vars(weighted) == pytest.approx(vars(clustered_mean(SCORES[rows], rows // 2)))
