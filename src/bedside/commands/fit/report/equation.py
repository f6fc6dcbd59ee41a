"""The section on a regression's coefficients, and its equation."""

from collections.abc import Iterator

from bedside.commands.fit.equation import ModelEquation, Term
from bedside.commands.fit.report import contrasts
from bedside.commands.fit.result import FitStudy
from bedside.errors import in_words, printable
from bedside.fitted.expressions import Expression
from bedside.report import equations, naming
from bedside.report.document import Block, Code, Folded, Grid, Paragraph, Section
from bedside.report.format import (
    ABSENT,
    amount,
    decimal,
    in_own_unit,
    interval,
    p_value,
    ratio_interval,
)

_LINES_SHOWN_OPEN = 30


def section(study: FitStudy) -> Section:
    ratio, equation = study.kind.equation_ratio(study), study.equation
    if equation is None or (study.stated and equation.model != study.chosen):
        if study.stated and study.coefficients is None:
            text = (
                f"The terms were {study.stated}. This model has no single equation in them, and so "
                "no ratios or tests of predictors. Those need a regression, and an outcome that is "
                "not several classes without an order."
            )
            return Section("Equation", [Paragraph(text)], "model")
        return Section("", [])
    noun, is_saved = f"{ratio or 'coefficient'}s", equation.model == study.chosen
    whose = (
        "This is the saved model."
        if is_saved
        else f'The saved model has no equation. This is "{equation.model}", from the same rows.'
    )
    is_whole = is_saved and not study.is_recalibrated
    if is_saved and not is_whole:
        whose = "This is the saved model before its calibrator, so predict gives other risks."
    lines = _lines(equation, study)
    code = Code("\n".join(lines))
    blocks: list[Block] = [
        Paragraph(
            f"{whose} {noun.capitalize()} describe associations, not what a treatment would change."
        ),
        *(contrasts.blocks(equation, ratio) if is_saved else ()),
        contrasts.open_if_short(_grid(equation, ratio)),
        code if len(lines) <= _LINES_SHOWN_OPEN else Folded("The equation", [code]),
        *(_for_a_spreadsheet(equation, study) if is_whole else ()),
        *study.kind.equation_blocks(study),
    ]
    return Section(
        f"{noun.capitalize()} and equation", blocks, "model" if is_saved else "supplement"
    )


def _grid(equation: ModelEquation, ratio: str | None) -> Grid:
    """Where terms bend or interact, the ratio of one term alone would mean nothing."""
    note = "For one unit of a number, with the other terms fixed."
    shrunk = "ratios are shrunk towards 1" if ratio else "coefficients are shrunk towards 0"
    if equation.curves:
        ratio, note = None, "Terms that share a column can only be read together, as above."
        note += " Primes mark the nonlinear terms of a spline." * bool(equation.knots)
    title = (ratio or "coefficient").capitalize()
    columns = ["Term", f"{title} (95% CI)" if equation.intervals else title]
    columns += ["Coefficient"] * bool(ratio) + ["p"] * bool(equation.intervals)
    rows = [_row(term, ratio)[: len(columns)] for term in equation.terms[equation.intercepts :]]
    levels = [
        f"{naming.column(name)} = {naming.level(name, own)}"
        for name, own in equation.reference.items()
        if isinstance(own, str)
    ]
    if not equation.intervals:
        note += f" The fit is penalised, so the {shrunk} and have no intervals."
    else:
        note += f" The reference is {in_words(levels)}." if levels else ""
        note += f" The intervals are {equation.intervals}."
    return Grid(f'{title}s of "{equation.model}"', columns, rows, note)


def _row(term: Term, ratio: str | None) -> list[str]:
    value, ratios = term.coefficient.value, list(term.particulars.values()) if ratio else []
    if not value:
        return [naming.term(term.term), *(ABSENT for _ in ratios), decimal(0, 0), ABSENT]
    coefficient = amount(value) if ratios else in_own_unit(term.coefficient)
    if term.particulars and not ratios:
        coefficient = interval(term.coefficient, style=amount)
    return [naming.term(term.term), *map(ratio_interval, ratios), coefficient, p_value(term.p)]


def _start(equation: ModelEquation) -> float:
    """Several intercepts, or none, are left to the kind's own ending."""
    return equation.terms[0].coefficient.value if equation.intercepts == 1 else 0


def _lines(equation: ModelEquation, study: FitStudy) -> list[str]:
    terms = ((term.term, term.coefficient.value) for term in equation.terms[equation.intercepts :])
    lines = equations.sum_lines(study.kind.equation_scale(study), _start(equation), terms)
    lines += study.kind.equation_ending(study)
    if study.imputation:
        lines += ["", "This needs every value. The model file can do without some."]
    if worked_out := list(equations.definitions(equation.encoding.terms)):
        lines += ["", "Where, in a spreadsheet's notation:", *worked_out]
    if flag := next(filter(_is_flag, equation.encoding.parts), None):
        lines += ["", f"A term such as [{printable(flag.title)}] is 1 if it is true, and 0 if not."]
    if equation.knots:
        lines += ["", "The knots are:"]
        lines += [
            f"  [{printable(name)}] {', '.join(map(equations.in_full, knots))}"
            for name, knots in equation.knots.items()
        ]
    if equation.filled_with:
        lines += ["", "Where a value is missing, these stand in for it:"]
        lines += [
            f"  [{printable(term)}] {equations.in_full(fill)}"
            for term, fill in equation.filled_with.items()
        ]
    return lines


def _is_flag(part: Expression) -> bool:
    return part.operation in ("level", "missing")


def _for_a_spreadsheet(equation: ModelEquation, study: FitStudy) -> Iterator[Block]:
    encoding, names = equation.encoding, equation.encoding.columns.names
    gaps = [name for name in names if name in study.missing and equation.filled_with]
    total = equations.cell_formula(_start(equation), equation.weights, encoding, gaps)
    if len(total) > equations.LONGEST_CELL:
        return
    formulas = {study.kind.equation_scale(study): total}
    formulas |= study.kind.spreadsheet_ending(study, equations.cell(len(names)))
    inputs = in_words(f"{name} in {equations.cell(place)}" for place, name in enumerate(names))
    blocks: list[Block] = [
        Paragraph(
            f"Put {inputs}. Spell levels as above: any other text counts as none of them. "
            "The formulas are for English settings, with decimal points and commas."
        )
    ]
    for place, (title, formula) in enumerate(formulas.items(), len(names)):
        blocks += [Paragraph(f"In {equations.cell(place)}, the {title}:"), Code(formula)]
    yield Folded("To paste into a spreadsheet", blocks)
