import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import bedside
from bedside import InputError
from bedside.commands.effect.contrasts import TreatmentContrast, e_value, number_needed
from bedside.metrics.estimate import Z95, Estimate

MAIN = "sex,race,age,C(education),smokeintensity,smokeyrs,C(exercise),C(active),wt71"
SQUARES = "I(age**2) + I(smokeintensity**2) + I(smokeyrs**2) + I(wt71**2)"
MODELS = {
    "book": {"adjust": f"{MAIN} + {SQUARES} + qsmk:smokeintensity"},
    "main_effects": {"adjust": MAIN},
    "by_arm": {"adjust": MAIN, "by_arm": True},
}
METHODS = {"standardisation": "standardised", "ipw": "weighted", "aipw": "doubly_robust"}


def cohort(rows=600, pull=0.8, seed=0):
    rng = np.random.default_rng(seed)
    x, site = rng.normal(size=rows), rng.choice(["a", "b", "c"], rows)
    drug = rng.random(rows) < expit(pull * x + 0.5 * (site == "a"))
    died = rng.random(rows) < expit(x - 0.5 - 0.8 * drug)
    change = 2 * x + drug + rng.normal(size=rows)
    return pl.DataFrame(
        {"x": x, "site": site, "drug": drug * 1, "died": died * 1, "change": change}
    )


def effect(data, **options):
    return bedside.effect(data, **{"treatment": "drug", "outcome": "died", "adjust": "x"} | options)


def ends(estimate):
    return [estimate.value, estimate.low, estimate.high]


@pytest.mark.parametrize("outcome", ["death", "wt82_71"])
@pytest.mark.parametrize("model", MODELS)
def test_nhefs_agrees_with_delicatessen(shared, model, outcome):
    reference = json.loads((shared / "reference/decisions/nhefs.json").read_text())
    file = shared / "data/clinical/nhefs_quitting.csv"
    found = bedside.effect(file, treatment="qsmk", outcome=outcome, **MODELS[model])
    expected = {METHODS[name]: own for name, own in reference[model][outcome].items()}
    for name, own in (expected | {"crude": reference["crude"][outcome]}).items():
        method = found.methods[name]
        for measure in {"difference", "ratio"} & own.keys():
            wanted = [own[measure], *own[f"interval_{measure}"]]
            assert ends(getattr(method, measure)) == pytest.approx(wanted, abs=1e-8)
        assert method.treated.high == pytest.approx(own["treated"] + Z95 * own["se_treated"])
    if balance := reference[model].get("balance"):
        rows = {"=".join(filter(None, [r.variable, r.level])): r for r in found.balance}
        assert rows.keys() == balance.keys()
        for name, own in balance.items():
            assert [rows[name].before, rows[name].after] == pytest.approx(list(own.values()))
        weights = reference[model]["stabilised_weights"]
        assert found.overlap.largest_weight == pytest.approx(weights["max"])
        assert found.overlap.effective_treated == pytest.approx(weights["effective_n_treated"])
    assert found.warnings == ()


def test_with_saturated_models_every_method_is_the_stratified_estimate():
    data = cohort()
    cells = data.group_by("site", "drug").agg(
        risk=pl.col("died").mean(), spread=pl.col("died").var(ddof=0) / pl.len(), rows=pl.len()
    )
    cells = cells.sort("site", "drug").drop("site", "drug").to_numpy().reshape(3, 2, 3)
    shares, gaps = cells[..., 2].sum(axis=1) / 600, cells[:, 1, 0] - cells[:, 0, 0]
    value = shares @ gaps
    variance = shares**2 @ cells[..., 1].sum(axis=1) + shares @ (gaps - value) ** 2 / 600
    found = effect(data, adjust="site", by_arm=True)
    for name in METHODS.values():
        own = found.methods[name].difference
        assert [own.value, own.high - own.value] == pytest.approx([value, Z95 * variance**0.5])


def test_spelling_units_and_redundant_columns_change_nothing():
    data = cohort()
    plain = effect(data, adjust="x,site")
    other = data.with_columns(
        pl.col("drug").replace_strict({1: "Aspirin", 0: "Placebo"}),
        (pl.col("x") * 1e4 + 1e7).alias("Age, in (ms)"),
        twice=2 * pl.col("x"),
    )
    same = effect(other, treated="aspirin", adjust=["age, in (ms)", "twice"], formula="site")
    assert ends(same.difference) == pytest.approx(ends(plain.difference))
    turned = effect(other, treated="Placebo", adjust="x + site")
    assert turned.ratio.low == pytest.approx(1 / plain.ratio.high)
    with pytest.raises(InputError, match="which is the treated arm with --treated"):
        effect(other)


def test_rows_of_one_patient_count_once():
    data = cohort(300).with_row_index("patient_id")
    once, thrice = effect(data), effect(pl.concat([data] * 3), patient="patient_id")
    assert ends(thrice.difference) == pytest.approx(ends(once.difference), abs=1e-3)
    assert "--patient" in " ".join(effect(pl.concat([data] * 3)).warnings)


def test_a_stack_of_imputations_is_not_mended_by_naming_its_patients():
    data = cohort(100).with_row_index(".id")
    stack = pl.concat([data.with_columns(pl.lit(copy).alias(".imp")) for copy in (1, 2)])
    assert "stack of imputed copies" in " ".join(effect(stack, patient=".id").warnings)


def test_gaps_in_a_confounder_are_imputed_without_leaving_its_bias():
    data = cohort(3000)
    gaps = np.random.default_rng(1).random(3000) < expit(data["change"].to_numpy() / 2 - 1)
    holed = data.with_columns(data["x"].set(pl.Series(gaps), None))
    whole, filled = (effect(each, outcome="change", imputations=5) for each in (data, holed))
    assert filled.difference.value == pytest.approx(whole.difference.value, abs=0.08)
    assert np.ptp(ends(filled.difference)) > np.ptp(ends(whole.difference))
    assert (filled.n, filled.imputations, filled.crude) == (3000, 5, whole.crude)
    assert effect(holed, complete_cases=True).n == (~gaps).sum()


def test_poor_overlap_is_said_above_the_estimate():
    assert not effect(cohort()).overlap.poor
    text = repr(effect(cohort(pull=3)))
    assert text.index("overlap poorly") < text.index("Had all")
    barred = cohort().with_columns(pl.col("drug") * (pl.col("site") != "c"))
    found = effect(barred, adjust="x,site")
    assert found.overlap.poor
    assert "site = c" in " ".join(found.warnings)
    with pytest.raises(InputError, match="do not overlap at all"):
        effect(cohort().with_columns(dose=pl.col("drug") * 5), adjust="x,dose")


def test_a_column_that_restates_the_outcome_is_not_adjusted_for_in_silence():
    data = cohort().with_columns(copy=pl.col("died"), near=pl.col("died") + pl.col("change") / 8)
    with pytest.raises(InputError, match="follows exactly"):
        effect(data, adjust="x,copy")
    assert "known only after treatment" in " ".join(effect(data, adjust="near").warnings)
    assert 'dot stands for "x", "site" and "change"' in " ".join(
        effect(cohort(), adjust=".").warnings
    )


def test_an_arm_without_events_has_no_ratio():
    found = effect(cohort().with_columns(pl.col("died") * (1 - pl.col("drug"))))
    assert found.to_dict()["ratio"]["value"] is None
    assert "Warning: The treated have 0 events" in repr(found)


def test_censored_outcomes_are_refused():
    data = cohort().with_columns(follow_up_days=np.random.default_rng(0).integers(3, 900, 600))
    for options in ({}, {"outcome": "follow_up_days"}, {"time": "follow_up_days"}):
        with pytest.raises(InputError, match="censored outcome"):
            effect(data, **options)
    whole = data.with_columns(pl.col("follow_up_days").clip(900 * (1 - pl.col("died"))))
    assert effect(whole).difference == effect(data, uncensored=True).difference
    gapped = whole.with_columns(whole["follow_up_days"].scatter(0, None))
    assert effect(gapped).difference == effect(whole).difference


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treatment": "site"}, "the treatment must have two values"),
        ({"adjust": "x,died"}, "named by --outcome"),
        ({"kind": "continuous", "positive": 0}, "an amount has none"),
        ({"adjust": "log(x)"}, "has no logarithm"),
        ({"outcome": "drug"}, "a different column"),
        ({"kind": "ordinal"}, "--kind does not know"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        effect(cohort(60), **options)


def test_e_values_and_numbers_needed_by_hand():
    def of(ratio):
        return e_value(TreatmentContrast(ratio, ratio, ratio, ratio), 1)

    found = of(Estimate(3.9, 1.8, 8.7))
    assert (found.estimate, found.interval) == pytest.approx((7.263, 3.0), abs=1e-3)
    assert of(Estimate(1 / 3.9, 1 / 8.7, 1 / 1.8)).interval == pytest.approx(3.0)
    assert of(Estimate(2, 0.9, 4)).interval == 1
    assert ends(number_needed(Estimate(-0.1, -0.2, -0.05))) == [10, 5, 20]
    assert ends(number_needed(Estimate(0.1, -0.05, 0.25))) == [10, 4, np.inf]


def test_the_command_uses_labels_in_the_report_alone(run, tmp_path):
    cohort().write_csv(tmp_path / "c.csv")
    (tmp_path / "labels.csv").write_text("column,label\nx,<b>Frailty\n")
    graph = "x->drug,x->died,drug->change->died"
    options = f"--treatment drug --outcome died --labels labels.csv --graph {graph} --out o"
    assert run("effect", "c.csv", *options.split()).status == 0
    page = (tmp_path / "o/report.html").read_text("utf-8")
    assert "&lt;b&gt;Frailty" in page
    assert "<b>Frailty" not in page
    assert pl.read_csv(tmp_path / "o/balance.csv")["variable"].to_list() == ["x"]
