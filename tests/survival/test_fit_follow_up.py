"""`fit`, `predict` and `curve` with follow-up, through the public functions."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bedside
from bedside import InputError
from bedside.commands.predict.calculator import at_horizon, patient_curve, patient_risks
from bedside.commands.written_model import equation_text
from bedside.modelfile import write
from bedside.outcomes.time_to_event.other_times import other_horizons
from bedside.report.document import Code
from bedside.validation.sample_size import hazard_r2, hazard_sample_size
from tests.survival.cohorts import gbsg, mgus, reference, simulated

QUICK = {"outcome": "status", "time": "years", "horizon": 1, "model": "cox", "holdout": 0.3}
GBSG_TERMS = ["age", "meno", "size", "grade2", "grade3", "nodes", "pgr", "hormon"]


def frame(X, y, names):
    return pl.DataFrame(np.c_[X, y], [*names, "years", "status"], orient="row")


def patients(rows=300, **options):
    X, y, _ = simulated(rows, **options)
    return frame(X, y, "abc").with_columns(ward=np.resize(["east", "north", "west"], rows))


def fitted(data, **options):
    return bedside.fit(data, **QUICK | options)


def risks(result, data, times):
    table = result.model.predict(data, horizon=times).table
    return table.select(f"risk_{time}" for time in times).to_numpy()


def close(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-6, atol=1e-7)


def on_all_rows(data, **options):
    return fitted(data, holdout=None, folds=2, repeats=1, **options)


@pytest.fixture(scope="module")
def plain():
    return on_all_rows(patients())


@pytest.mark.parametrize("variant", ["efron", "efron_strata", "efron_weighted"])
def test_cox_agrees_with_coxph(shared, variant):
    X, y, table = gbsg(shared)
    data, options, errors = frame(X, y, GBSG_TERMS), {}, "se"
    if variant == "efron_strata":
        options = {"strata": "meno"}
    if variant == "efron_weighted":
        data = data.with_columns(w=0.5 + table["pid"] % 4 / 2)
        options, errors = {"weights": "w"}, "robust_se"
    result = on_all_rows(data, horizon=1826, **options)
    theirs = reference(shared, "gbsg_cox")[variant]
    close([term.coefficient.value for term in result.equation.terms], theirs["coefficients"])
    close([term.standard_error for term in result.equation.terms], theirs[errors])
    close(risks(result, data[:10], [365, 1096, 1826]), theirs["risk_first_10"])
    baselines = theirs["baseline_cumulative_hazard"]
    ours = {each.stratum: each.cumulative_hazard[19] for each in result.hazard_equation.baselines}
    if variant == "efron_strata":
        close([ours["meno = 0"], ours["meno = 1"]], [baselines[f"meno={k}"][2] for k in (0, 1)])
    else:
        close(ours[None], baselines[2])
    if variant != "efron_weighted":
        tests = dict(zip(theirs["zph_km"]["terms"], theirs["zph_km"]["chisq"], strict=True))
        close(result.proportional_hazards.overall.statistic, tests["GLOBAL"])
        close(result.proportional_hazards.columns["pgr"].statistic, tests["pgr"])
        assert any("not proportional" in warning for warning in result.warnings)
    if variant == "efron":
        risk, low = result.model.predict(data[:10], explain=True).table["risk", "risk_low"]
        hazard = -np.log1p(-risk.to_numpy())
        spread = np.log(hazard / -np.log1p(-low.to_numpy())) / 1.959963984540054
        close(spread * hazard * (1 - risk), np.array(theirs["risk_se_first_10"])[:, 2])


@pytest.mark.parametrize("model", ["cox", "fine-gray"])
def test_competing_risks_agree_with_csc_and_crr(shared, model):
    data = frame(*mgus(shared), ["age", "male", "hgb", "creat", "mspike"])
    result = on_all_rows(data, positive=1, horizon=120, model=model)
    theirs = reference(shared, "mgus2_competing")
    theirs = theirs["cause_specific_efron" if model == "cox" else "fine_gray"]
    own = theirs.get("progression", theirs)
    close([term.coefficient.value for term in result.equation.terms], own["coefficients"])
    close([term.standard_error for term in result.equation.terms], own["se"])
    close(risks(result, data[:10], [60, 120, 240]), theirs["risk_progression"])
    if model == "cox":
        competing = result.hazard_equation.competing_terms
        close([term.coefficient.value for term in competing], theirs["death"]["coefficients"])
        assert any("on the competing event" in warning for warning in result.warnings)


def test_sample_size_agrees_with_pmsampsize(shared):
    cases = [case for case in reference(shared, "sample_size") if case["input"]["type"] == "s"]
    found = [
        hazard_sample_size(c["parameters"], c["rate"] * c["meanfup"], c["r2a"], 0) for c in cases
    ]
    assert [[each.for_shrinkage, each.for_optimism] for each in found] == [
        [row[0] for row in case["table"]["values"][:2]] for case in cases
    ]


def test_r2_from_concordance_is_near_that_of_the_likelihood():
    from bedside.metrics.survival.concordance import harrell_c
    from bedside.metrics.survival.risk_sets import risk_sets
    from bedside.solvers.cox import fit_cox

    X, y, risk = simulated(3000)
    fit, sets = fit_cox(X[:, :1], y[:, 0], y[:, 1] == 1), risk_sets(y[:, 0], y[:, 1].astype(int))
    r2 = -np.expm1(-2 * (fit.log_likelihood - fit.null_log_likelihood) / 3000)
    assert hazard_r2(harrell_c(sets, risk, 4).value, y[:, 1].mean()) == pytest.approx(r2, rel=0.15)


@pytest.mark.parametrize("options", [{}, {"model": "ridge"}, {"formula": "a + b + c"}])
def test_a_reader_can_compute_a_risk_from_the_printed_equation(options):
    data = patients().with_columns(pl.col("a") + 30)
    result = fitted(data, strata="ward", **options)
    blocks = [block for section in result._document().sections for block in section.blocks]
    page = "\n".join(block.text for block in blocks if isinstance(block, Code))
    terms = re.findall(r"([+-]) (\S+) +× \[(\w)\]", page)
    baselines = {w: float(h) for h, w in re.findall(r"H0 = (\S+) +for \[ward = (\w+)\]", page)}
    score = sum(float(sign + size) * data[name].to_numpy() for sign, size, name in terms)
    by_hand = -np.expm1(-np.array([baselines[ward] for ward in data["ward"]]) * np.exp(score))
    assert_allclose(by_hand, result.model.predict(data).table["risk"], atol=1e-5)


def test_fine_and_grays_sum_is_named_for_the_subdistribution_hazard():
    result = fitted(patients(competing=True).drop("ward"), positive=1, model="fine-gray")
    blocks = [block for section in result._document().sections for block in section.blocks]
    printed = "\n".join(block.text for block in blocks if isinstance(block, Code))
    for text in (printed, equation_text(result.saved)):
        assert text.startswith("log subdistribution hazard ratio = ")
        assert "log hazard ratio" not in text


def test_a_reader_can_follow_the_steps_for_competing_events():
    data = patients(competing=True).drop("ward")
    result = fitted(data, positive=1)
    found, X = result.hazard_equation, data["a", "b", "c"].to_numpy()
    own, other = (
        np.exp(X @ [term.coefficient.value for term in terms])
        for terms in (result.equation.terms, found.competing_terms)
    )
    (baseline,), risk, free = found.baselines, 0, 1
    sums = baseline.cumulative_hazard[:20], baseline.competing_cumulative_hazard[:20]
    for rise, competing_rise in np.diff(sums, prepend=0).T:
        a, b = rise * own, competing_rise * other
        risk += free * a / np.maximum(a + b, 1e-300) * -np.expm1(-a - b)
        free *= np.exp(-a - b)
    assert np.abs(risk - result.model.predict(data).table["risk"].to_numpy()).max() < 0.03


def test_the_unit_of_time_and_the_order_of_rows_change_nothing():
    data, new = patients(competing=True), patients(competing=True, seed=1)
    in_days = [each.with_columns(pl.col("years") * 365.25) for each in (data.reverse(), new)]
    first = fitted(data, positive=1, holdout=None, test=new)
    second = fitted(in_days[0], positive=1, holdout=None, test=in_days[1], horizon=365.25)
    for key in ("auc", "brier", "slope", "harrell_c"):
        ours, theirs = getattr(first.performance, key), getattr(second.performance, key)
        assert vars(ours) == pytest.approx(vars(theirs))


@pytest.mark.parametrize(
    "scheme", [{"bootstrap": 20}, {"site": "ward"}, {"validation": "leave-one-out"}]
)
def test_each_scheme_finds_the_true_accuracy(scheme):
    X, y, risk = simulated(120, score=lambda X: 1.5 * X[:, 0])
    data = frame(X, y, "abc").with_columns(ward=np.resize(["east", "north", "west"], 120))
    result = fitted(data, holdout=None, **scheme)
    best = bedside.evaluate(
        data.with_columns(risk=risk), outcome="status", time="years", horizon=1, predictions="risk"
    )
    assert result.performance.brier.value == pytest.approx(
        best.models["risk"].brier.value, abs=0.03
    )
    assert json.loads(result.to_json())["horizon"] == 1
    assert not any("has no AUC" in warning for warning in result.warnings)


def test_noise_is_not_flattered():
    X, y, _ = simulated(150, 30, score=lambda X: 0 * X[:, 0])
    result = on_all_rows(frame(X, y, [f"x{k}" for k in range(30)]))
    assert result.performance.auc.low < 0.5
    assert result.performance.scaled_brier.value < 0
    assert any("Riley" in warning for warning in result.warnings)


def test_a_test_file_may_be_followed_for_longer():
    data = patients().with_columns(
        status=pl.col("status") * (pl.col("years") < 1.5), years=pl.col("years").clip(0, 1.5)
    )
    assert fitted(data, holdout=None, test=patients(seed=1)).performance.auc.low > 0.5


def test_short_follow_up_in_a_stratum_is_told_wherever_it_matters():
    short = (pl.col("ward") == "east") & (pl.col("years") > 0.8)
    data = patients().with_columns(ward=pl.when(short).then(pl.lit("west")).otherwise("ward"))
    result = fitted(data, strata="ward")
    for warnings in (result.warnings, result.model.predict(data).warnings):
        assert any('ends before 1 year where "ward = east"' in text for text in warnings)
    by_site = fitted(data, holdout=None, site="ward")
    assert any('before the horizon in "ward: east"' in text for text in by_site.warnings)


def test_terms_without_an_estimate_are_named():
    rare = (pl.col("status") == 0) & (pl.col("c") > 1)
    result = fitted(patients().with_columns(rare=rare.cast(int), twice=2 * pl.col("b")))
    said = " ".join(result.warnings)
    assert 'No finite hazard ratio fits "rare"' in said
    assert 'cannot estimate "twice", so the equation gives no weight' in said


def test_an_extreme_patient_still_counts_against_the_slope(plain):
    assert plain.model.predict({"a": 50, "b": 0, "c": 0, "ward": "east"}).table["risk"][0] < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 50}, "past the last follow-up"),
        ({"horizon": 0.01}, "another --horizon"),
        ({"strata": "a"}, "must have from 2 to 200"),
        ({"strata": "status"}, "cannot be --strata too"),
        ({"strata": "ward", "features": "ward"}, "leaves none"),
        ({"select": "t-test"}, "--model lasso"),
        ({"calibrator": "platt"}, "bedside calibrate"),
        ({"time": None, "horizon": None}, "cox needs --time"),
        ({"time": None, "horizon": None, "model": "ridge", "strata": "ward"}, "needs --time"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        fitted(patients(), **options)


def test_horizons_are_named_as_typed_and_rise(plain):
    table = plain.model.predict(patients(5), horizon="6m,1,2y", name="p").table
    assert table.columns[-4:] == ["p", "p_6m", "p_1", "p_2y"]
    assert table["p"].equals(table["p_1"])
    assert (table["p_6m"] < table["p"]).all()
    assert (table["p"] < table["p_2y"]).all()
    assert "by 1 year" in str(plain.model.predict(patients(5)))


def test_a_horizon_needs_follow_up_behind_it(plain):
    with pytest.raises(InputError, match="past the last follow-up") as refusal:
        plain.model.predict(patients(5), horizon=9)
    ends = re.search(r"from (\S+) to (\S+) years", str(refusal.value)).groups()
    (warning,) = plain.model.predict(patients(5), horizon=ends).warnings
    assert "still at risk" in warning
    binary = bedside.fit(patients(), outcome="status", features="a", model="logistic", holdout=0.3)
    with pytest.raises(InputError, match="fitted with --time"):
        binary.model.predict(patients(5), horizon=1)


def test_the_calculator_and_its_curve_agree_with_predict(plain):
    patient = {"a": 0.5, "b": 0, "c": 0, "ward": "east"}
    expected = plain.model.predict(patient, horizon=2).table["risk_2"][0]
    later = at_horizon(plain.model, "24 months")
    (answer,), curve = patient_risks(later, [patient], explain=True), patient_curve(later, patient)
    assert answer.risk == pytest.approx(expected) == curve.risks[curve.horizon]
    assert answer.low is None
    assert np.all(np.diff(list(curve.risks.values())) >= 0)


def test_the_page_of_the_calculator_draws_the_curve(plain):
    from bedside.web import work
    from bedside.web.rendering import _templates

    write(plain.saved, file := io.BytesIO())
    patient = {"a": "0.5", "b": "0", "c": "0", "ward": "east"}
    found = work.one_risk(file.getvalue(), patient, "2y")
    form = work.model_form(file.getvalue())
    assert form.other_horizons == "In years, or like 3y."
    page = _templates().get_template("risk.html")
    text = page.render(model=form, found=found, patient=patient, message="")
    assert "risk of status = 1 by 2 years" in text
    assert re.search(r'<polyline points="44.0,150.0 [\d., ]+"', text)
    with pytest.raises(InputError, match=r"^9 years is past the last follow-up"):
        work.one_risk(file.getvalue(), patient, "9")


def test_the_calculator_offers_only_horizons_that_the_model_takes(plain):
    about = plain.saved.about

    def offered(**changes):
        return other_horizons(replace(plain.saved, about=about | changes))

    assert "3y" not in offered(follow_up=about["follow_up"] | {"unit": None})
    assert offered(only_times=[1, 2]) == "This model knows risks only by 1 year and 2 years."
    assert offered(only_times=[1]) == ""


def test_a_learning_curve_rises():
    data = patients(400, terms=3, score=lambda X: X[:, 0] - X[:, 1])
    result = bedside.curve(data, **QUICK | {"holdout": None}, sizes="30,300", repeats=5)
    small, large = result.models["cox"].points
    assert large.brier.value < small.brier.value
    assert "events by 1 year" in str(result)
