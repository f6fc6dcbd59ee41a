"""The section on a regression's coefficients, and its equation."""

from bedside.commands.fit.model_summary import ModelEquation, Term
from bedside.commands.fit.result import FitStudy
from bedside.errors import printable
from bedside.metrics.estimate import Estimate
from bedside.report.document import Block, Code, Folded, Grid, Paragraph, Section
from bedside.report.format import ABSENT, amount, interval, p_value, places, ratio_interval

_ROWS_SHOWN_OPEN = 40


def section(study: FitStudy) -> Section:
    ratio, equation = study.kind.equation_ratio(study), study.equation
    if equation is None:
        return Section("", [])
    noun = f"{ratio or 'coefficient'}s"
    whose = (
        "This is the saved model."
        if equation.model == study.chosen
        else f'The saved model has no equation. This is "{equation.model}", from the same rows.'
    )
    grid, lines = _grid(equation, ratio), _lines(equation, study)
    code = Code("\n".join(lines))
    blocks: list[Block] = [
        Paragraph(
            f"{whose} {noun.capitalize()} describe associations, not what a treatment would change."
        ),
        grid if len(grid.rows) <= _ROWS_SHOWN_OPEN else Folded(f"{len(grid.rows)} {noun}", [grid]),
        code if len(lines) <= _ROWS_SHOWN_OPEN / 2 else Folded("The equation", [code]),
        *study.kind.equation_blocks(study),
    ]
    return Section(f"{noun.capitalize()} and equation", blocks)


def _grid(equation: ModelEquation, ratio: str | None) -> Grid:
    title = (ratio or "coefficient").capitalize()
    columns = ["Term", f"{title} (95% CI)" if equation.intervals else title]
    columns += ["Coefficient"] * bool(ratio) + ["p"] * bool(equation.intervals)
    rows = [_row(term)[: len(columns)] for term in equation.terms[equation.intercepts :]]
    shrunk = "ratios are shrunk towards 1" if ratio else "coefficients are shrunk towards 0"
    note = "For one unit of a number, with the other terms fixed. " + (
        f"A category is compared with its commonest level. The intervals are {equation.intervals}."
        if equation.intervals
        else f"The fit is penalised, so the {shrunk} and have no intervals."
    )
    return Grid(f'{title}s of "{equation.model}"', columns, rows, note)


def _row(term: Term) -> list[str]:
    value, ratios = term.coefficient.value, term.particulars.values()
    if not value:
        return [term.term, *(ABSENT for _ in ratios), "0", ABSENT]
    coefficient = amount(value) if ratios else _in_own_unit(term.coefficient)
    return [term.term, *map(ratio_interval, ratios), coefficient, p_value(term.p)]


def _lines(equation: ModelEquation, study: FitStudy) -> list[str]:
    """Several intercepts, or none, are left to the kind's own ending."""
    start = equation.terms[0].coefficient.value if equation.intercepts == 1 else 0
    lines = [f"{study.kind.words.scale} = {start:.7g}"]
    lines += [
        f"  {'+' if value > 0 else '-'} {abs(value):<12.7g} × [{printable(term.term)}]"
        for term in equation.terms[equation.intercepts :]
        if (value := term.coefficient.value)
    ]
    lines += study.kind.equation_ending(study)
    if study.imputation:
        lines += ["", "This needs every value. The model file can do without some."]
    if equation.filled_with:
        lines += ["", "Where a value is missing, its terms are taken to be:"]
        lines += [
            f"  [{printable(term)}] {fill:.7g}" for term, fill in equation.filled_with.items()
        ]
    return lines


def _in_own_unit(coefficient: Estimate) -> str:
    width = coefficient.high - coefficient.low
    return interval(
        coefficient, places(width if width > 0 else coefficient.value / 10, 2, fewest=0)
    )
