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


def _cohort(seed):
    rng = np.random.default_rng(seed)
    crp, smoker = rng.gamma(4, 2, 300), rng.integers(0, 2, 300)
    event, lost = rng.exponential(20 / np.exp(crp / 8 + smoker)), rng.uniform(1, 12, 300)
    time, died = np.minimum(event, lost), (event < lost).astype(int)
    return pl.DataFrame({"crp": crp, "smoker": smoker, "time": time, "died": died})


FIRST, LATER = _cohort(0), _cohort(1)
BINARY = {"outcome": "died", "features": "crp,smoker", "model": "logistic", "holdout": 0.3}
TIMED = BINARY | {"model": "cox", "time": "time", "horizon": 5}
ONE_TWO = pl.col("died") + 1


@pytest.fixture(scope="module")
def logistic():
    return bedside.fit(FIRST, **BINARY).model


@pytest.fixture(scope="module")
def cox():
    return bedside.fit(FIRST, **TIMED).model


def _said(result):
    return " ".join(result.warnings)


def test_a_model_of_0_and_1_asks_about_1_and_2(logistic):
    with pytest.raises(bedside.InputError, match="Say which is the event"):
        bedside.evaluate(LATER.with_columns(ONE_TWO), model_file=logistic)


@pytest.mark.parametrize(("options", "codes"), [(BINARY, {}), (TIMED, {"censored": 1})])
def test_a_model_of_1_and_2_takes_1_for_the_event_among_0_and_1(options, codes):
    model = bedside.fit(FIRST.with_columns(ONE_TWO), positive=2, **options, **codes).model
    alike = bedside.evaluate(LATER.with_columns(ONE_TWO), model_file=model)
    found = bedside.evaluate(LATER, model_file=model)
    assert found.models["model"].auc == alike.models["model"].auc
    assert 'that was taken to be "1"' in _said(found)


def test_a_model_of_no_is_a_model_of_0():
    words = FIRST.with_columns(pl.col("died").replace_strict({0: "no", 1: "yes"}))
    model = bedside.fit(words, positive="no", **BINARY).model
    assert bedside.evaluate(LATER, model_file=model).outcome.event == "0"


def test_a_flag_may_be_yes_or_no(logistic):
    words = LATER.with_columns(pl.col("smoker").replace_strict({0: "No", 1: "Yes"}))
    assert logistic.predict(words).table["risk"].equals(logistic.predict(LATER).table["risk"])


def test_another_unit_or_a_lost_column_is_named_in_a_test_file_too(logistic):
    other = LATER.with_columns(pl.col("crp") * 10, smoker=None)
    tested = bedside.fit(FIRST, test=other, **BINARY | {"holdout": None})
    applied = bedside.evaluate(other, model_file=logistic)
    for said in map(_said, (tested, applied)):
        assert '"crp" lies outside the training range' in said and '300 in "smoker"' in said
    assert "--scores" not in _said(applied)
    assert "lies outside" not in _said(logistic.predict(LATER))


def test_follow_up_in_another_unit_is_questioned(cox):
    months = LATER.with_columns(pl.col("time") * 12)
    tested = bedside.fit(FIRST, test=months, **TIMED | {"holdout": None})
    assert "may be in another unit" in _said(tested)
    assert "may be in another unit" in _said(bedside.evaluate(months, model_file=cox))
    # The same patients, but one of them followed for very long.
    longer = pl.concat([LATER, LATER.head(1).with_columns(time=60.0, died=pl.lit(0, pl.Int64))])
    assert "another unit" not in _said(bedside.evaluate(longer, model_file=cox))


def test_a_models_competing_event_is_not_its_event():
    causes = pl.col("died") * (1 + (pl.int_range(300) % 3 == 0))
    model = bedside.fit(FIRST.with_columns(causes), positive=1, **TIMED).model
    found = bedside.evaluate(LATER.with_columns(causes), model_file=model, positive=2)
    assert '"2" is a competing event' in _said(found)


def test_a_last_column_is_not_taken_for_the_outcome_in_silence(logistic):
    found = bedside.evaluate(LATER.rename({"died": "icu"}), model_file=logistic)
    assert '"icu", was taken for the outcome' in _said(found)


def test_a_prevalence_is_not_taken_for_a_weighting(logistic):
    for prevalence, is_said in (("2%", True), (LATER["died"].mean(), False)):
        found = bedside.evaluate(LATER, model_file=logistic, prevalence=prevalence)
        assert ("only the predictive values" in _said(found)) == is_said


def test_other_classes_than_the_models_are_named():
    wards = FIRST.with_columns(died=pl.Series(list("abcd") * 75))
    model = bedside.fit(wards, **BINARY).model
    with pytest.raises(bedside.InputError, match="the model's classes are"):
        bedside.evaluate(wards.filter(pl.col("died") != "b"), model_file=model)
