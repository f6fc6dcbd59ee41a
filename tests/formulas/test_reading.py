import polars as pl
import pytest

from bedside import InputError
from bedside.fitted.expressions import Expression
from bedside.studies.features import read_features
from bedside.studies.formulas.arithmetic import read_term
from bedside.studies.formulas.reading import read_formula
from bedside.tables import read_table


@pytest.fixture(scope="module")
def terms(cohort):
    table = read_table(cohort)

    def terms(text):
        read = read_formula(
            text, table, ["died"], taken={"died": "--outcome"}, others=lambda: ["age", "crp"]
        )
        stated = read.specification
        features = read_features(table, stated.columns, read.categorical, (), read.references)
        return stated.encoding(features).term_names()

    return terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("died ~ AGE + age", ["age"]),
        ("age*C(sex, ref='male')", ["age", "sex = female", "age:sex = female"]),
        ("relevel(factor(stage), ref = 3)", ["stage = 1", "stage = 2"]),
        ("age:factor(sex, female)", ["age:sex = female", "age:sex = male"]),
        ("(age + crp + stage)^2 - age:crp - stage", ["age", "crp", "age:stage", "crp:stage"]),
        (". - crp", ["age"]),
        ("age + age^2 + I(age**3)", ["age", "age^2", "age^3"]),
        ("crp^-0.5 + sqrt(crp) + ln(crp)", ["crp^(-0.5)", "sqrt(crp)", "log(crp)"]),
        ("rcs(age, c(40, 60, 80))", ["age", "age'"]),
        (
            "base excess + `Hb (g/dL)` + log(Hb (g/dL))",
            ["base excess", "Hb (g/dL)", "log(`Hb (g/dL)`)"],
        ),
        ("age > 65 + sex=MALE", ["age > 65", "sex = male"]),
    ],
)
def test_a_formula_makes_these_terms(terms, text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("text", "at", "words"),
    [
        ("age + log(cpr)", "cpr", '"crp"'),
        ("age + factor(sex, 'mael')", "'mael'", 'The nearest is "male"'),
        ("age + lgo(crp)", "lgo", "Did you mean log()?"),
        ("rcs(age,4 + sex", "(age", "never closed"),
        ("rcs(age,2)", "2", "from 3 to 7"),
        ("age + + crp", "+ crp", "A column or a number"),
        ("crp + log(sex)", "sex", "is a category"),
        ("age + died", "died", "--outcome"),
        ("age - 1", "1", "intercept"),
        ("age / crp", "/", "I(a / b)"),
        ("score ~ age", "score", 'The outcome is "died"'),
        ("Surv(days, died) ~ age", "Surv", "--time"),
        ("age; print(1)", ";", "cannot stand here"),
        ("age + eval('crp')", "eval", "no function"),
    ],
)
def test_a_mistake_is_shown_at_its_place(terms, text, at, words):
    with pytest.raises(InputError) as caught:
        terms(text)
    assert words in str(caught.value)
    assert f"▶{at}" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("age + " * 2000, "10,000"),
        ("(" * 3000 + "age" + ")" * 3000, "nested 12 deep"),
        ("log(" * 14 + "age" + ")" * 14, "nested 12 deep"),
        ("I(" + "-" * 3000 + "age)", "nested 12 deep"),
        ("I(age" + "^2" * 3000 + ")", "nested 12 deep"),
        ("I(age" + "+1-1" * 2000 + ")", "nested 12 deep"),
        ("*".join(f"I(age + {n})" for n in range(40)), "1,000 terms"),
        (":".join(f"rcs(age + {n}, 7)" for n in range(30)), "1,000 terms"),
    ],
    ids=range(8),
)
def test_a_formula_past_a_limit_is_refused(terms, text, words):
    with pytest.raises(InputError, match=words):
        terms(text)


def test_a_terms_name_reads_back_as_that_term(fit):
    stated = fit("rcs(age,4)*sex + I(-(crp - 2)^2/3):factor(stage) + log(Hb (g/dL))").equation
    for term in stated.encoding.terms:
        assert read_term(term.title, "line 2", stated.knots) == term
    assert read_term("age:sex=male", "").factors[1] == Expression("level", (), "sex", "male")


def test_a_logarithm_of_zero_names_its_line(fit, cohort, tmp_path):
    zero = cohort.with_columns(cohort["crp"].clone().scatter(7, 0))
    zero[2, "died"] = None
    zero.write_csv(path := tmp_path / "zero.csv")
    words = r'zero.csv, line 9, column "crp": "log\(crp\)" is undefined.*log\(crp \+ 1\)'
    with pytest.raises(InputError, match=words):
        fit("log(crp)", data=path)
    with pytest.raises(InputError, match=words):
        fit("log(crp)", test=path)
    model = fit("log(crp)").model
    with pytest.raises(InputError, match=words):
        model.predict(path)


@pytest.mark.parametrize("outcome", ["binary", "continuous", "ordinal", "time-to-event"])
def test_a_term_that_cannot_be_estimated_is_named(fit, cohort, outcome):
    rows = cohort.filter((pl.col("sex") == "female") | (pl.col("stage") < 3))
    result = fit("factor(sex, female)*factor(stage, 1)", outcome, rows)
    assert any('cannot estimate "sex = male:stage = 3"' in text for text in result.warnings)
    assert sum("gives no weight" in text for text in result.warnings) == 1
    assert {test.term: test.df for test in result.equation.tests}["sex:stage"] == 1
    unknown = [c for c in result.equation.contrasts if c.difference.value != c.difference.value]
    assert [(c.value, c.at) for c in unknown] == [("male", {"stage": "3"}), ("3", {"sex": "male"})]


def test_with_several_classes_a_repeated_term_is_named_and_not_counted(fit, cohort):
    rows = cohort.with_columns(months=12 * pl.col("age"))
    result = fit("age", "multiclass", rows, added="months,crp", model="logistic")
    assert any('cannot estimate "months"' in text for text in result.warnings)
    assert result.added_value.test.df == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"features": "age"}, "leave out --features"),
        ({"model": "tan"}, "whole columns"),
        ({"exclude": "age"}, "named by --exclude"),
        ({"added": "age"}, "nothing to add to"),
        ({"added": "died"}, "both --outcome and --added"),
        ({"added": "crp", "model": "ridge,lasso"}, "Name one --model"),
        ({"added": "crp", "unlabelled": True}, "known negatives"),
    ],
)
def test_options_that_contradict_a_formula_are_refused(fit, options, words):
    with pytest.raises(InputError, match=words):
        fit("age", **options)
