"""What is said of a second cohort: that it repeats the first, or codes a column another way."""

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.fitted.features import Features
from bedside.studies.repeats import rows_in_both


def _coarse(rng, rows):
    age = rng.normal(60, 10, rows).round()
    return np.column_stack([age, age > 65, rng.integers(0, 2, rows), rng.integers(0, 4, rows)])


def _shared(first, later):
    values = np.vstack([first, later]).astype(float)
    return rows_in_both(Features(tuple("abcd"), values), len(first))


@pytest.mark.parametrize(("first", "later"), [(40, 20), (100, 50), (60, 400)])
def test_patients_who_are_alike_by_chance_are_not_called_shared(first, later):
    rng = np.random.default_rng(0)
    assert not any(_shared(_coarse(rng, first), _coarse(rng, later)) for _ in range(100))


def test_shared_patients_are_found_among_coarse_columns():
    first = _coarse(np.random.default_rng(0), 100)
    assert _shared(first, first[::2]) == 50


def test_one_shared_patient_is_found_among_fine_columns():
    values = np.random.default_rng(0).normal(size=(150, 4)).round(2)
    assert _shared(values[:100], values[99:]) == 1


def test_a_column_coded_another_way_is_the_first_warning():
    rng = np.random.default_rng(0)
    size = rng.integers(5, 60, 200)
    rows = pl.DataFrame({"size": size, "died": (rng.random(200) < size / 80).astype(int)})
    banded = rows.with_columns(size=pl.Series(np.where(size > 20, "large", "small")))
    fitted = bedside.fit(banded, outcome="died", model="logistic", holdout=0.3)
    warning = fitted.model.predict(rows).warnings[0]
    assert 'without "size" in 200 of 200 rows' in warning
    assert '"large" and "small"' in warning
    assert not fitted.model.predict(banded).warnings
