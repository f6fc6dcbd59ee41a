"""The validation cannot flatter the model."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import bedside
from bedside import splits
from bedside.learners.procedure import Procedure
from bedside.learners.reweighting import Reweighting

QUICK = {"outcome": "died", "model": "logistic", "folds": 4, "repeats": 1}


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns)).round(3)
    frame = pl.DataFrame(values, [f"gene{n}" for n in range(columns)], orient="row")
    return frame.with_columns(died=np.arange(rows) % 2)


def test_the_auc_is_within_folds_and_the_rest_within_repeats(patients):
    result = bedside.fit(patients(gaps=False), **QUICK | {"repeats": 2})
    rows = result.tables["out_of_fold"]
    assert rows.columns == ["row", "repeat", "fold", "model", "outcome", "risk"]
    rows = rows.filter(model="logistic")
    assert rows.height == rows.select("row", "repeat").n_unique() == 600
    folds = [part for _, part in rows.group_by("repeat", "fold")]
    areas = [roc_auc_score(fold["outcome"], fold["risk"]) for fold in folds]
    assert result.performance.auc.value == pytest.approx(np.mean(areas), abs=1e-3)
    assert np.mean(areas) != pytest.approx(roc_auc_score(rows["outcome"], rows["risk"]), abs=1e-3)
    brier = brier_score_loss(rows["outcome"], rows["risk"])
    assert result.performance.brier.value == pytest.approx(brier)
    assert result.performance.n == 300
    assert result.models["event_rate"].auc.value == 0.5


def test_unequal_folds_count_by_the_inverse_of_their_variance(patients):
    site = np.repeat(["small", "middle", "large"], [24, 76, 200])
    frame = patients(gaps=False).with_columns(site=site)
    result = bedside.fit(frame, outcome="died", model="logistic", site="site")
    folds = result.tables["out_of_fold"].filter(model="logistic").partition_by("fold")
    areas = [roc_auc_score(fold["outcome"], fold["risk"]) for fold in folds]
    events, rows = np.array([(fold["outcome"].sum(), fold.height) for fold in folds]).T
    expected = np.average(areas, weights=events * (rows - events) / rows)
    assert result.performance.auc.value == pytest.approx(expected, abs=1e-12)
    for other in (None, rows, events * (rows - events)):
        assert expected != pytest.approx(np.average(areas, weights=other), abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"model": "ridge", "select": "t-test", "calibrator": "isotonic"}, {"model": "ridge,lasso"}],
)
def test_nothing_of_a_test_fold_reaches_its_model(patients, options):
    frame = patients(200)
    before = bedside.fit(frame, **QUICK | options).tables["out_of_fold"].filter(fold=1)
    kept, *others = before["row"].unique().sort()
    wild = pl.int_range(1, 201).is_in(others)
    changed = frame.with_columns(
        pl.when(wild).then(900).otherwise(c).alias(c) for c in ("age", "crp")
    )
    after = bedside.fit(changed, **QUICK | options).tables["out_of_fold"]
    assert after.filter(row=kept).equals(before.filter(row=kept))


@pytest.mark.parametrize("options", [{"select": "t-test", "model": "ridge"}, {"model": "auto"}])
def test_pure_noise_scores_as_chance(options):
    areas = [bedside.fit(noise(60, 2000, s), **QUICK | options).performance.auc for s in range(4)]
    assert np.mean([auc.value for auc in areas]) == pytest.approx(0.5, abs=0.1)


def test_the_interval_holds_a_half_when_the_outcome_is_shuffled():
    areas = [bedside.fit(noise(100, 5, s), seed=s, **QUICK).performance.auc for s in range(20)]
    assert sum(auc.low <= 0.5 <= auc.high for auc in areas) >= 18
    # Neither so wide that it holds anything, nor as narrow as the test rows alone would make it.
    standard_error = np.mean([auc.high - auc.low for auc in areas]) / (2 * 1.96)
    of_test_rows = np.sqrt(1 / 12 * (1 / 50 + 1 / 50))
    assert 1.2 * of_test_rows < standard_error < 1.5 * np.std([auc.value for auc in areas], ddof=1)


@pytest.mark.parametrize(
    "scheme", [{"folds": 3, "repeats": 1}, {"holdout": 0.3}, {"bootstrap": 20}]
)
def test_no_patient_is_on_both_sides_of_any_split(patients, scheme, monkeypatch):
    frame = (
        patients(60)
        .with_columns(crp=np.linspace(0, 1, 60))
        .with_row_index("id")[np.arange(60).repeat(3)]
    )
    grouped, deal, fit = [], splits._dealing_order, Procedure.fit

    def watched_deal(y, rng, groups):
        grouped.append(groups is not None and np.unique(groups, return_counts=True)[1].min() >= 3)
        return deal(y, rng, groups)

    def watched_fit(self, features, y, groups=None, *rest, **options):
        marks = features.values[:, -1]
        assert len(set(zip(groups, marks, strict=True))) == len(set(groups)) == len(set(marks))
        return fit(self, features, y, groups, *rest, **options)

    monkeypatch.setattr(splits, "_dealing_order", watched_deal)
    monkeypatch.setattr(Procedure, "fit", watched_fit)
    options = {"outcome": "died", "patient": "id", "model": "ridge", "calibrator": "platt"}
    rows = bedside.fit(frame, **options, **scheme).tables["out_of_fold"]
    assert len(grouped) > 10 and all(grouped)
    by_patient = rows.filter(model="ridge").group_by((pl.col("row") - 1) // 3)
    assert by_patient.agg(pl.col("fold").n_unique(), pl.len()).drop("row").unique().rows() == [
        (1, 3)
    ]


def test_leave_one_out_gives_no_auc():
    result = bedside.fit(noise(30, 2), outcome="died", model="logistic", validation="leave-one-out")
    assert result.to_dict()["performance"]["auc"]["value"] is None
    assert "Leave-one-out gives no AUC" in " ".join(result.warnings)
    assert "<h1>" in result.to_html()


def test_sites_with_different_rates_and_no_signal_score_as_chance():
    site = np.arange(900) % 3
    died = np.random.default_rng(1).random(900) < np.array([0.1, 0.5, 0.9])[site]
    frame = noise(900, 2).with_columns(site=site, died=died)
    result = bedside.fit(frame, outcome="died", model="logistic", site="site")
    pooled = result.tables["out_of_fold"].filter(model="logistic")
    assert roc_auc_score(pooled["outcome"], pooled["risk"]) < 0.3
    assert result.performance.auc.value == pytest.approx(0.5, abs=0.06)
    assert [part.n for part in result.sites] == [300] * 3


def test_a_test_file_is_judged_as_evaluate_would(patients):
    new = patients(200, seed=1)
    result = bedside.fit(patients(), outcome="died", model="logistic", test=new)
    judged = bedside.evaluate(result.model.predict(new).table, outcome="died", predictions="risk")
    assert result.n == 300
    for name in ("auc", "brier", "slope"):
        ours, theirs = (getattr(m, name).value for m in (result.performance, judged.models["risk"]))
        assert ours == pytest.approx(theirs)


def test_the_optimism_correction_matches_rms(shared, clinical):
    expected = json.loads((shared / "reference/risk/pima_validate.json").read_text())["indices"]
    found = bedside.fit(
        clinical / "pima_train.csv", outcome="type", model="logistic", bootstrap=1000
    ).optimism
    for ours, theirs in {"auc": "AUC", "brier": "B", "slope": "Slope"}.items():
        index = expected[theirs]
        assert found[ours].apparent == pytest.approx(index["apparent"], abs=1e-3)
        margin = 5 * index["monte_carlo_sd_one_run"]
        assert found[ours].corrected == pytest.approx(index["corrected"], abs=margin)


def test_several_models_are_compared_on_the_same_folds(patients):
    result = bedside.fit(patients(200), **QUICK | {"model": "logistic,tree"})
    assert set(result.models) == {"chosen", "logistic", "tree", "event_rate"}
    assert result.performance == result.models["chosen"]
    (pair,) = (c for c in result.comparisons if {c.first, c.second} == {"logistic", "tree"})
    first, second = (result.models[name].auc.value for name in (pair.first, pair.second))
    assert pair.auc_difference.value == pytest.approx(first - second)
    assert "tree" in {figure.name for figure in result._document().figures()}


def test_permutations_tell_signal_from_noise(patients):
    real, *none = (
        bedside.fit(frame, **QUICK, permutations=19).permutation_test.p
        for frame in (patients(gaps=False), *(noise(100, 3, seed) for seed in range(5)))
    )
    assert real == 0.05 and np.mean(none) > 0.25


def test_reweighted_replicates_give_the_intervals_of_fresh_fits(patients, monkeypatch):
    def errors():
        result = bedside.fit(gappy, outcome="died", model="logistic", folds=2, repeats=1)
        return result.saved.model.covariance

    rows = pl.int_range(pl.len())
    gappy = patients().with_columns(
        pl.when(rows % 7 > 0).then("crp"), pl.when(rows % 9 > 0).then("ward")
    )
    answers, original = [], Reweighting.coefficients
    monkeypatch.setattr(
        Reweighting, "coefficients", lambda *given: answers.append(original(*given)) or answers[-1]
    )
    quick = errors()
    assert sum(answer is not None for answer in answers) > 100
    monkeypatch.setattr(Reweighting, "coefficients", lambda *given: None)
    np.testing.assert_allclose(quick.diagonal(), errors().diagonal(), rtol=0.01, atol=1e-12)
