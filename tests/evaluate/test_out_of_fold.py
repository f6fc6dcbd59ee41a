"""`evaluate` on the file of held-out predictions that `fit` or `calibrate` wrote."""

import numpy as np
import polars as pl
import pytest

import bedside
from bedside import modelfile


def cohort(rows=160):
    rng = np.random.default_rng(4)
    x = rng.normal(size=rows)
    latent = 1.2 * x + rng.logistic(size=rows)
    return pl.DataFrame(
        {
            "x": x,
            "z": rng.normal(size=rows),
            "died": (latent > 0.5).astype(int),
            "grade": np.digitize(latent, [-0.8, 0.8]),
            "amount": latent,
            "days": rng.exponential(100 * np.exp(-x)),
            "person": np.arange(rows) // 2,
            "sampled": rng.uniform(1, 4, rows),
        }
    )


def fitted(folder, **options):
    options = {"outcome": "died", "features": "x,z", "model": "logistic"} | options
    if not {"holdout", "validation"} & set(options):
        options |= {"folds": 3, "repeats": 2}
    result = bedside.fit(cohort(40 if "validation" in options else 160), **options)
    result.tables["out_of_fold"].write_csv(path := folder / "out_of_fold.csv")
    return result, path


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("plain"), model="logistic,firth")


@pytest.fixture(scope="module")
def model_file(plain):
    with (path := plain[1].with_name("model.bedside")).open("wb") as file:
        modelfile.write(plain[0].saved, file)
    return path


def test_every_model_gets_the_figures_of_fit(plain):
    fit, path = plain
    found = bedside.evaluate(path)
    assert (found.n, found.events, [*found.models, "event_rate"]) == (
        160,
        fit.events,
        list(fit.models),
    )
    assert (found.validation.folds, found.validation.repeats) == (3, 2)
    for name in ("chosen", "logistic", "firth"):
        assert found.models[name].auc.value == pytest.approx(fit.models[name].auc.value)
        assert vars(found.models[name].brier) == pytest.approx(vars(fit.models[name].brier))
    assert any(text.startswith('Left out "event_rate"') for text in found.warnings)
    assert "3 folds in each of 2 repeats" in " ".join(str(found).split())
    assert any("narrower" in text for text in found.warnings)
    assert not any("repeat an" in text for text in found.warnings)


@pytest.mark.parametrize(
    ("options", "again", "measure"),
    [
        ({"weights": "sampled"}, {}, "auc"),
        ({"prevalence": 0.05}, {}, "brier"),
        ({"outcome": "grade", "kind": "multiclass"}, {}, "auc"),
        ({"outcome": "amount", "kind": "continuous", "model": "linear"}, {}, "rmse"),
        ({"time": "days", "horizon": 60, "model": "cox"}, {"horizon": 60}, "auc"),
        ({"validation": "leave-one-out"}, {}, "auc"),
    ],
)
def test_other_designs_agree(tmp_path, options, again, measure):
    fit, path = fitted(tmp_path, **options)
    found = bedside.evaluate(path, **again)
    wanted = getattr(fit.performance, measure).value
    assert getattr(found.models[fit.chosen], measure).value == pytest.approx(wanted, nan_ok=True)
    assert "predictions" in str(found)


def test_a_holdout_has_the_very_interval(tmp_path):
    fit, path = fitted(tmp_path, holdout=0.4)
    found = bedside.evaluate(path)
    assert vars(found.models["logistic"].auc) == pytest.approx(vars(fit.performance.auc))
    assert not any("narrower" in text for text in found.warnings)


def test_out_of_bag_predictions_are_called_so(tmp_path, plain):
    path = fitted(tmp_path, validation="bootstrap", bootstrap=20)[1]
    assert any("out-of-bag" in text for text in bedside.evaluate(path).warnings)
    assert not any("out-of-bag" in text for text in bedside.evaluate(plain[1]).warnings)


def test_patients_stay_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("bedside.validation.held_out_measures.PATIENT_REPLICATES", 20)
    assert bedside.evaluate(fitted(tmp_path, patient="person")[1], bootstrap=20).patients == 80


def test_a_sorted_file_with_a_column_added_and_one_model_named(plain):
    fit, path = plain
    lines = pl.read_csv(path).sort("risk").with_columns(weight=50 + 30 * (pl.col("row") % 2))
    found = bedside.evaluate(lines, predictions="logistic", by="weight")
    assert list(found.models) == ["logistic"] and found.weighting is None
    assert found.models["logistic"].auc.value == pytest.approx(fit.models["logistic"].auc.value)
    assert [group.n for group in found.subgroups] == [80, 80]


def test_the_file_of_calibrate(tmp_path):
    risks = cohort().select(risk=1 / (1 + (-2 * pl.col("x")).exp()), died="died")
    repaired = bedside.calibrate(risks)
    found = bedside.evaluate(repaired.tables["out_of_fold"])
    assert found.n == 160
    assert found.models["after"].brier.value == pytest.approx(repaired.after.brier.value)


def test_what_cannot_be_lined_up_is_refused(plain):
    lines = pl.read_csv(plain[1])
    for broken in (lines[1:], pl.concat([lines, lines])):
        with pytest.raises(bedside.InputError, match="one line for each row, repeat and model"):
            bedside.evaluate(broken)
    with pytest.raises(bedside.InputError, match='"repeat" differs from an earlier line'):
        bedside.evaluate(lines, by="repeat")


@pytest.mark.parametrize("design", [{"weights": "sampled"}, {"prevalence": 0.05}])
@pytest.mark.parametrize("is_update", [False, True])
def test_the_file_of_calibrate_keeps_its_weights_and_patients(model_file, design, is_update):
    patients = cohort().with_columns(risk=1 / (1 + (-2 * pl.col("x")).exp()))
    source = {"model_file": model_file} if is_update else {"predictions": "risk"}
    options = {"outcome": "died", "method": "logistic", "patient": "person"} | source | design
    repaired = bedside.calibrate(patients, **options)
    found = bedside.evaluate(repaired.tables["out_of_fold"], bootstrap=20)
    assert found.models["after"].brier.value == pytest.approx(repaired.after.brier.value)
    assert found.patients == 80


def test_a_model_judged_on_the_patients_that_made_it_is_said_to_be_flattered(model_file):
    own, other = (bedside.evaluate(cohort(rows), model_file=model_file) for rows in (160, 161))
    assert "fitted to these very patients" in own.warnings[0]
    assert "very patients" not in str(other.warnings)
