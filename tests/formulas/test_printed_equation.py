"""What the report prints, worked out as a spreadsheet would, is what `predict` gives."""

import math
import re

import pytest

from bedside.commands.fit.report import equation
from bedside.report.document import Code, Folded
from tests.formulas.spreadsheet import evaluate

AWKWARD = (
    "rcs(age,4)*sex + rcs(log(crp),3) + log2(crp + 1) + rcs(base excess,3) + I(-(age/50)^2):ward + "
    "I(2^-sqrt(crp)^0.5) + I(age - (crp - Hb (g/dL))):factor(stage) + (age > 65) + "
    "max(crp - 4, 0) + missing(Hb (g/dL)) + I(exp(-abs(base excess)) / (age * 2))"
)
COLUMNS = "age,sex,crp,base excess,Hb (g/dL),ward"
CASES = {
    "formula": {"formula": AWKWARD},
    "splines": {"features": COLUMNS, "model": "splines"},
}


def codes(blocks):
    for block in blocks:
        if isinstance(block, Folded):
            yield from codes(block.blocks)
        elif isinstance(block, Code):
            yield block.text


def by_hand(text, patient):
    """Every line that starts with a name and an equals sign, read as a formula of the others."""
    main, _, gaps = text.partition("Where a value is missing")
    fills = {name: float(fill) for name, fill in re.findall(r"\[(.*)\] (\S+)", gaps)}
    main = re.sub(r"\n +(?=[-+] )", " ", main)
    scale = main.partition(" = ")[0]
    lines = dict(re.findall(r"^ *(\[.*?\]|[^\[\n]*?) = (.*)$", main, re.MULTILINE))

    def look_up(name):
        if formula := lines.get(f"[{name}]") or lines.get(name):
            return evaluate(formula.replace(scale, f"[{scale}]"), look_up)
        if name.endswith(" is missing"):
            return float(patient[name.removesuffix(" is missing")] is None)
        column, is_level, level = name.partition(" = ")
        if patient[column] is None:
            return fills[name]
        return float(str(patient[column]) == level) if is_level else patient[column]

    return [look_up(name) for name in lines if name.startswith("risk")] or [look_up(scale)]


def in_cells(formulas, values):
    row = ["" if value is None else value for value in values]
    for formula in formulas:
        row.append(evaluate(formula, lambda cell: row[ord(cell[0]) - ord("A")]))
    return row[len(values) :]


def predicted(row):
    if "risk_severe" in row:
        return [row["risk_moderate"] + row["risk_severe"], row["risk_severe"]]
    return [row.get("risk", row.get("prediction"))]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("outcome", ["binary", "continuous", "ordinal", "time-to-event"])
def test_the_equation_reproduces_predict(fit, cohort, outcome, case):
    result = fit(outcome=outcome, **CASES[case])
    assert result.equation.model == result.chosen
    assert result.equation.knots
    text, *formulas = codes(equation.section(result).blocks)
    names = [feature.name for feature in result.model.features]
    for row in result.model.predict(cohort[:20]).table.rows(named=True):
        patient = cohort.filter(age=row["age"], crp=row["crp"]).row(0, named=True)
        expected = predicted(row)
        assert by_hand(text, patient) == pytest.approx(expected, abs=1e-8)
        cells = in_cells(formulas, [patient[name] for name in names])
        assert cells[-len(expected) :] == pytest.approx(expected, abs=1e-8)


def test_an_empty_cell_is_not_taken_for_zero(fit):
    _, *formulas = codes(equation.section(fit("age + log(crp)")).blocks)
    assert math.isnan(in_cells(formulas, [None, 3.0])[-1])


def test_the_oracle_has_excels_precedence():
    texts = "-2^2", "2^3^2", "1-2*3^2", "LOG(100)", '1+1&""="2"'
    assert [evaluate(text, None) for text in texts] == [4, 64, -17, 2, True]
