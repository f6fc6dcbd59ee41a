"""`fit --imputations` and `--imputed`."""

import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.errors import InputError
from bedside.fitted.features import Features
from tests.modelfile.examples import saved_bytes

QUICK = {"folds": 2, "repeats": 1}
KINDS = {
    "binary": {"outcome": "died", "model": "logistic"},
    "weighted": {"outcome": "died", "model": "logistic", "weights": "weight", "patient": "who"},
    "continuous": {"outcome": "score", "kind": "continuous", "model": "linear"},
    "ordinal": {"outcome": "grade", "kind": "ordinal", "model": "ordinal"},
    "competing": {"outcome": "grade", "time": "days", "horizon": 1, "positive": 2, "model": "cox"},
}


def cohort(rows=200, seed=0, gaps=True):
    rng = np.random.default_rng(seed)
    age, ward = rng.normal(size=rows), rng.choice(["east", "north", "west"], rows)
    crp = np.exp(0.8 * age + 0.3 * rng.normal(size=rows))
    score = np.log(crp) + (ward == "west") + rng.logistic(size=rows)
    frame = pl.DataFrame(
        {
            "age": age,
            "crp": crp,
            "ward": ward,
            "died": (score > 0.5).astype(int),
            "score": score,
            "grade": np.digitize(score, [-1, 0.5]),
            "days": rng.exponential(np.exp(-score / 2)),
            "weight": rng.uniform(1, 3, rows),
            "who": np.arange(rows) // 2,
        }
    )
    for name in ("crp", "ward") * gaps:
        frame[np.flatnonzero(rng.random(rows) < 0.25).tolist(), name] = None
    return frame


def stacked(count=3):
    """The originals as 0, then completions that take known values at random."""
    original = cohort().select("age", "crp", "ward", "died").with_row_index(".id")
    copies = [
        original.with_columns(
            pl.col(name).fill_null(
                original[name].drop_nulls().sample(200, with_replacement=True, seed=n)
            )
            for name in ("crp", "ward")
        )
        for n in range(count)
    ]
    return pl.concat(
        each.with_columns(pl.lit(n).alias(".imp")) for n, each in enumerate([original, *copies])
    )


def pooled(frame, **options):
    return bedside.fit(frame, outcome="died", model="logistic", imputed=".imp", **QUICK, **options)


def table(equation):
    return np.array(
        [[*vars(t.coefficient).values(), t.standard_error, t.p] for t in equation.terms]
    )


def test_a_stack_from_mice_is_pooled_as_mice_pools_it(shared):
    folder = shared / "reference" / "modelling"
    expected = json.loads((folder / "pima_rubin.json").read_text())
    result = bedside.fit(
        folder / "pima_completed.csv",
        outcome="type",
        model="logistic",
        imputed="imputation",
        patient="row",
        **QUICK,
    )
    keys = ("estimate", "ci95_lower", "ci95_upper", "se", "p")
    assert (
        pytest.approx(np.array([expected[k] for k in keys]), rel=1e-8) == table(result.equation).T
    )
    assert [t.df for t in result.imputation.terms] == pytest.approx(expected["df"])
    assert [t.missing_information for t in result.imputation.terms] == pytest.approx(
        expected["fmi"]
    )
    assert result.n == 300
    assert any("saw the outcome" in warning for warning in result.warnings)


def test_imputing_agrees_with_mice(shared):
    folder = shared / "reference" / "modelling"
    mice = json.loads((folder / "pima_mice.json").read_text())
    result = bedside.fit(
        folder / "pima_missing.csv", outcome="type", model="logistic", imputations=100, **QUICK
    )
    found = table(result.equation)
    assert np.abs((found[:, 0] - mice["estimate"]) / mice["monte_carlo_sd_one_run"]).max() < 4
    assert found[:, 3] == pytest.approx(mice["se"], rel=0.1)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_pools_a_formula_and_its_file_fills_gaps(kind):
    options = {"formula": "age + rcs(log(crp),3) + ward", **KINDS[kind], **QUICK}
    result = bedside.fit(cohort(), imputations=6, **options)
    assert "Rubin" in result.equation.intervals
    assert not any("missing" in term.term for term in result.equation.terms)
    tests = {test.term: test for test in result.equation.tests}
    (age,) = (term for term in result.equation.terms if term.term == "age")
    (contrast,) = (each for each in result.equation.contrasts if each.column == "age")
    assert [tests["age"].p, contrast.p] == pytest.approx([age.p, age.p])
    assert tests["ward"].df == 2

    model, new = bedside.load(saved_bytes(result)), cohort(30, 1).select("age", "crp", "ward")
    numbers = pl.selectors.numeric() - pl.selectors.by_name("age", "crp")
    together = model.predict(new).table.select(numbers).to_numpy()
    assert np.isfinite(together).all()
    for row in np.flatnonzero(new["crp"].is_null())[:2]:
        alone = model.predict(new.row(row, named=True)).table.select(numbers).to_numpy()
        assert alone[0] == pytest.approx(together[row])


@pytest.mark.parametrize("model", ["logistic", "ridge", "splines"])
def test_the_pooled_equation_is_the_saved_model(model):
    result = bedside.fit(
        cohort(), outcome="died", features="age,crp", model=model, imputations=7, **QUICK
    )
    equation, complete = result.equation, cohort(20, 1, gaps=False)
    rows = Features(("age", "crp"), complete["age", "crp"].to_numpy())
    log_odds = (
        equation.encoding.matrix(rows) @ equation.weights + equation.terms[0].coefficient.value
    )
    assert (equation.model, result.imputation.fits_averaged) == (model, 7)
    assert result.model.predict(complete).table["risk"].to_numpy() == pytest.approx(
        1 / (1 + np.exp(-log_odds))
    )


def test_a_tested_patients_outcome_has_no_part_in_their_risk():
    def risks(test):
        options = {"features": "age,crp,ward", "model": "logistic", "imputations": 8}
        result = bedside.fit(cohort(), outcome="died", test=test, **options)
        return result.model, result.out_of_fold.filter(model="logistic")["risk"].to_numpy()

    test = cohort(60, 1)
    (model, real), (_, flipped) = risks(test), risks(test.with_columns(died=1 - pl.col("died")))
    assert real.tolist() == flipped.tolist()
    assert real == pytest.approx(model.predict(test).table["risk"].to_numpy())


def test_completions_that_give_the_outcome_away_do_not_flatter_the_validation():
    frame = stacked()
    gaps = np.tile(frame["crp"][:200].is_null().to_numpy(), 4) & (frame[".imp"] > 0).to_numpy()
    telling = frame.with_columns(crp=np.where(gaps, 50.0 * frame["died"], frame["crp"]))
    honest, found = pooled(frame), pooled(telling)
    assert found.out_of_fold.equals(honest.out_of_fold)
    assert found.equation.terms != honest.equation.terms


def test_every_layout_of_a_stack_gives_the_same_equation(tmp_path):
    frame = stacked()
    expected = table(pooled(frame).equation)
    incomplete = frame.filter(pl.col("crp").is_null() | pl.col("ward").is_null())[".id"]
    frame.write_csv(from_r := tmp_path / "long.csv", null_value="NA")
    layouts = [
        from_r,
        frame.drop(".id").sort("age", ".imp"),
        frame.sample(fraction=1, shuffle=True, seed=0),
        frame.filter((pl.col(".imp") == 0) | pl.col(".id").is_in(incomplete.implode())),
        frame.filter(pl.col(".imp") > 0).drop(".id"),
    ]
    for layout in layouts:
        assert table(pooled(layout).equation) == pytest.approx(expected, rel=1e-6)


def test_a_row_whose_outcome_was_imputed_is_left_out():
    frame = stacked()
    frame[0, "died"] = None
    result = pooled(frame)
    assert (result.n, result.rows_left_out) == (199, 1)


def changed(frame, row, column, value):
    frame[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (lambda: stacked(1), {}, "1 completion,"),
        (lambda: stacked()[:-1], {}, "completion 3 has 199"),
        (lambda: changed(stacked(), 205, "age", 9.0), {}, '"age": the value is not that of'),
        (lambda: changed(stacked(), 205, "crp", None), {}, '"crp": a completion has a gap'),
        (lambda: changed(stacked(), 5, ".imp", None), {}, "number of the completion is missing"),
        (lambda: stacked().with_row_index("w", 1), {"weights": "w"}, "another weight"),
        (stacked, {"imputations": 5}, "Choose one"),
    ],
)
def test_a_faulty_stack_is_refused(frame, options, message):
    with pytest.raises(InputError, match=message):
        pooled(frame(), **options)


def test_a_stack_that_is_not_declared_draws_a_warning():
    result = bedside.fit(stacked(), outcome="died", model="logistic", features="age", **QUICK)
    assert any("--imputed .imp" in warning for warning in result.warnings)


def test_without_gaps_imputing_changes_nothing():
    options = {"features": "age,crp,ward", **KINDS["binary"], **QUICK}
    plain, imputed = (bedside.fit(cohort(gaps=False), imputations=m, **options) for m in (None, 5))
    assert table(imputed.equation).tolist() == table(plain.equation).tolist()
    assert imputed.imputation is None


def test_the_model_file_does_not_grow_with_the_patients():
    def size(rows):
        options = {"features": "age,crp,ward", "imputations": 2, **KINDS["binary"], **QUICK}
        archive = zipfile.ZipFile(io.BytesIO(saved_bytes(bedside.fit(cohort(rows), **options))))
        return [each.file_size for each in archive.filelist if each.filename.endswith(".npy")]

    assert size(100) == size(400)
