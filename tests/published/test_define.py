import math
import re

import polars as pl
import pytest
from scipy.special import expit

import bedside
from bedside.commands.predict.calculator import patient_curve, patient_risks

PAPER = {"(Intercept)": -5, "age": 0.04, "sex=male": 0.5, "log(crp)": 0.3, "age:sex=male": -0.01}
MAN = {"age": 70, "sex": "male", "crp": 12}


def risks(path, *patients, **options):
    return bedside.predict(path, list(patients), **options).table


def test_risks_are_the_papers_arithmetic(defined):
    woman, unknown = MAN | {"sex": "Female"}, MAN | {"crp": None}
    found = bedside.predict(defined(PAPER), [MAN, woman, unknown])
    base = -5 + 2.8 + 0.3 * math.log(12)
    assert found.table["risk"].to_list() == pytest.approx([expit(base - 0.2), expit(base), None])
    assert any('"Female" counted as the reference' in text for text in found.warnings)
    answers = patient_risks(bedside.load(defined(PAPER)), [woman, unknown], explain=True)
    assert "took it for the reference" in answers[0].warnings[0]
    assert answers[1].warnings == ('There is no risk without "crp".',)


def test_a_table_as_a_journal_prints_it(run, tmp_path):
    (tmp_path / "paper.csv").write_text(
        "Predictor;β;SE;Mean;Knots\n"
        "Constant;−1,5;0,2;;\nAge;0,02;0,01;60;40 60 80\nage';0,01;0,01;;\n\n"
        "stage=I;ref;;;\nstage=II;0,7;0,3;;\n65<=age<75;-0,25;0,1;;\n",
        "utf-8",
    )
    done = run("define", "paper.csv", "--example", "age=80,stage=ii", "--out", "paper")
    bend = (40**3 - 2 * 20**3) / 40**2
    assert f"{expit(-1.5 + 0.4 + 0.01 * bend + 0.7):.2%}" in done.out


def test_baseline_survival_holds_at_its_own_times_only(defined):
    path = defined({"age": 0.02}, baseline_survival="0.95,0.8", horizon="12m,5y")
    row = risks(path, MAN, horizon="1y").row(0, named=True)
    assert [row["risk_1y"], row["risk"]] == pytest.approx(
        [1 - s ** math.exp(1.4) for s in (0.95, 0.8)]
    )
    assert patient_curve(bedside.load(path), MAN) is None
    with pytest.raises(bedside.InputError, match="only by 1 year and 5 years"):
        risks(path, MAN, horizon="3y")


def test_points_become_risks(defined):
    score = {"age>=65": 1, "sex=male": 2, "crp>100": 1}
    table = pl.DataFrame({"points": ["0-1", "2", "3+"], "risk": ["1.5%", "9%", "22%"]})
    patients = MAN, MAN | {"age": 50}, MAN | {"sex": "female"}, MAN | {"crp": 200}
    found = risks(defined(score, "points", risks=table), *patients)["risk"]
    assert found.to_list() == pytest.approx([0.22, 0.09, 0.015, 0.22])
    by_line = defined(score | {"(intercept)": -3}, "points", per_point=0.5)
    assert risks(by_line, MAN)["risk"][0] == pytest.approx(expit(-1.5))


def test_the_other_kinds(defined):
    line = {"(intercept)": 100, "age": 0.5}
    assert risks(defined(line, kind="continuous"), MAN).row(0)[3:] == (135,)
    with_interval = risks(defined(line, kind="continuous", sd=10), MAN)
    assert with_interval.row(0)[3:] == pytest.approx((135, 115.4, 154.6), abs=0.001)
    for cuts in ({"(intercept)>=b": -1, "(intercept) >= c": -3}, {"a|b": 1, "b|c": 3}):
        found = risks(defined(cuts | {"age": 0.02}, order="a,b,c"), MAN)
        assert found.row(0)[3::2] == pytest.approx((expit(-0.4), expit(-1.6)))
    table = pl.DataFrame({"term": ["(intercept)", "age"], "b": [-7.0, 0.1], "c": [0.0, -0.01]})
    path = defined.written(bedside.define(table, kind="multiclass", order="a,b,c"))
    assert risks(path, MAN)["risk_b"][0] == pytest.approx(1 / (2 + math.exp(-0.7)))


def test_ratios_draw_a_question(defined):
    ratios, timed = {"age": 1.03, "sex=male": 1.6}, {"baseline_survival": 0.9, "horizon": 5}
    with pytest.raises(bedside.InputError, match=r"odds or hazard ratios\?"):
        defined(ratios, **timed)
    table = pl.DataFrame(
        {"term": ["(intercept)", *ratios], "coefficient": [-4.0, *ratios.values()]}
    )
    assert "odds or hazard ratios?" in bedside.define(table).warnings[0]
    assert not bedside.define(table[:2], scale="coefficients").warnings
    for path in (defined(ratios, scale="ratios", **timed), defined(ratios, "HR", **timed)):
        assert risks(path, MAN)["risk"][0] == pytest.approx(1 - 0.9 ** (1.03**70 * 1.6))


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        (PAPER | {"lg(crp)": 1}, 'row 6, character 1, "▶lg(crp)": There is no function "lg". Did'),
        (PAPER | {"sex=Male:AGE": 1}, "row 5 too"),
        (PAPER | {"age": "0.04 (0.01)"}, 'row 2, column "coefficient"'),
        (PAPER | {"age": ""}, '"age" needs a number'),
        ({"age": 0.1}, "no row (intercept)"),
    ],
)
def test_a_mistake_is_shown_at_its_place(defined, terms, said):
    with pytest.raises(bedside.InputError, match=re.escape(said)):
        defined(terms)


@pytest.mark.parametrize(
    ("more", "patients", "said"),
    [
        ({}, [MAN, MAN | {"crp": 0}], r"row 2.*0 has no logarithm"),
        ({"agee": 1}, [MAN], r'row 6: .* no column "agee". The nearest names are "age"'),
        ({}, [MAN | {"sex": "M"}, MAN | {"sex": "F"}], r'row 3: "sex" is never "male"'),
        ({"sexother": 1}, [MAN], "write the term as sex=other"),
        ({"sex=female": 0}, [MAN | {"sex": "femle"}], 'The nearest is "female"'),
    ],
)
def test_a_file_that_does_not_suit_the_table_is_refused(defined, more, patients, said):
    with pytest.raises(bedside.InputError, match=said):
        risks(defined(PAPER | more), *patients)


def test_no_row_is_dropped_for_looking_like_a_total(tmp_path):
    (tmp_path / "paper.csv").write_text("term,coefficient\n(intercept),-1\nage,2\nsex,3\ntotal,4\n")
    assert bedside.define(tmp_path / "paper.csv").columns == ("age", "sex", "total")


def _paper(**columns):
    return bedside.define(pl.DataFrame(columns, strict=False))


def test_levels_and_centres_may_have_columns_of_their_own():
    paper = _paper(
        variable=["(intercept)", "smoker", None, "age"],
        level=[None, "1", "0", None],
        beta=["-1", "ref", "-0.5", "0.03"],
        **{"centred at": [None, None, None, 60], "Std. Err.": [0.1] * 4, "P>|z|": [0.01] * 4},
    )
    found = paper.model.predict([{"smoker": 0, "age": 70}, {"smoker": 1, "age": 60}])
    assert found.table["risk"].to_list() == pytest.approx([expit(-1.2), expit(-1)])
    assert not paper.warnings


@pytest.mark.parametrize("heading", ["sd", "per decile"])
def test_a_column_that_may_scale_the_terms_is_not_ignored_in_silence(heading):
    paper = _paper(term=["(intercept)", "age"], beta=[-1, 0.3], **{heading: [None, 10]})
    assert f'takes nothing from "{heading}"' in paper.warnings[0]


def test_a_category_before_the_terms_is_no_level():
    paper = _paper(category=[None, "Demographics"], term=["(intercept)", "age"], beta=[-1, 0.03])
    assert paper.model.predict([{"age": 50}]).table["risk"][0] == pytest.approx(expit(0.5))


def test_protective_ratios_are_no_coefficients():
    table = {"term": ["(intercept)", "age", "statin", "aspirin"], "estimate": [2.0, 0.97, 0.6, 0.5]}
    with pytest.raises(bedside.InputError, match="odds or hazard ratios"):
        _paper(**table)
    model = bedside.define(pl.DataFrame(table), scale="coefficients").model
    assert "all but 1" in model.predict([{"age": 70, "statin": 1, "aspirin": 0}]).warnings[0]


def test_a_flag_coded_1_and_2_is_questioned():
    model = _paper(term=["(intercept)", "smoker"], beta=[-1, 0.5]).model
    assert "only 1 and 2" in model.predict(pl.DataFrame({"smoker": [1, 2] * 10})).warnings[0]
    assert not model.predict(pl.DataFrame({"smoker": ["no", "yes"] * 10})).warnings


@pytest.mark.parametrize(
    ("terms", "values"),
    [
        (["sexmale", "sex[T.male]", "factor(sex)male"], [1, 0, None]),
        (["1.smoker", "smoker=yes", "smokerTRUE", "1.statin", "statin=true"], [0, 1, 1]),
        (["smoker=no", "0.statin"], [1, 0, 0]),
        (["2.stage", "as.factor(stage)2", "C(stage)[T.2]"], [1, 0, 0]),
        (["c.age#2.stage", "age:factor(stage)2"], [2, 0, 0]),
        (["c.age#c.age"], [4, 9, 1]),
    ],
)
def test_terms_as_programs_print_them(terms, values):
    patients = pl.DataFrame(
        {"sex": ["Male", "female", None], "smoker": [0, 1, 1], "statin": ["no", "yes", "yes"]}
        | {"stage": [2, 1, 3], "age": [2, 3, 1]}
    )
    for term in terms:
        model = _paper(term=["_cons", term], beta=[-1.0, 0.05]).model
        expected = [None if x is None else expit(0.05 * x - 1) for x in values]
        assert model.predict(patients).table["risk"].to_list() == pytest.approx(expected), term


@pytest.mark.parametrize("term", ["age2", "sex=F", "smoker=yes", "stageII"])
def test_a_term_that_could_mean_two_things_is_refused(term):
    patients = {"age": [2, 3], "sex": [0, 1], "smoker": [1, 2], "stage": ["II", "I"]}
    with pytest.raises(bedside.InputError):
        model = _paper(term=["_cons", term], beta=[-1.0, 0.05]).model
        model.predict(pl.DataFrame(patients | {"stageI": ["I", "II"]}))
