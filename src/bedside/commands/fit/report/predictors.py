"""How each predictor entered the model, in words."""

from collections.abc import Iterator

from bedside.commands.fit.equation import ModelEquation
from bedside.commands.fit.result import FitStudy
from bedside.errors import in_words
from bedside.report import naming

_MOST_NAMED = 20


def handling(study: FitStudy) -> str:
    equation = study.equation
    if equation and equation.model == study.chosen:
        return " ".join(_in_equation(equation, study))
    if study.stated:
        return f"The model was given the terms of the formula {study.stated}."
    columns = study.saved.model.columns
    kinds = {
        "as numbers": len(columns.names) - len(columns.levels),
        "as categories": len(columns.levels),
        "as TF-IDF weights of the words of free text": len(columns.texts),
    }
    given = in_words(f"{count:,} {how}" for how, count in kinds.items() if count)
    return (
        f"Of the predictors, the model took {given}. Any scaling "
        "or transformation was part of the model, and so learnt from the training rows."
    )


def _in_equation(equation: ModelEquation, study: FitStudy) -> Iterator[str]:
    kept = {term.term for term in equation.terms if term.coefficient.value}
    terms = [term for term in equation.encoding.terms if term.title in kept]
    factors = dict.fromkeys(factor for term in terms for factor in term.factors)
    knots = {f.operands[0].title: len(f.knots) for f in factors if f.operation == "spline"}
    plain = [factor for factor in factors if factor.title not in knots]
    forms = {
        "Linear terms were used for": [
            naming.column(f.column) for f in plain if f.operation == "column"
        ],
        "Restricted cubic splines were used for": [
            f"{naming.term(x)} with {k} knots" for x, k in knots.items()
        ],
        "Transformed terms were": [
            naming.term(f.title) for f in plain if not f.is_leaf and f.operation != "spline"
        ],
        "Categories were coded by indicators for": [
            _category(name, equation)
            for name in (f.column for f in plain if f.operation == "level")
        ],
        "Indicators of a missing value were added for": [
            naming.column(f.column) for f in plain if f.operation == "missing"
        ],
        "The model allowed for interaction in": [
            " × ".join(map(naming.column, term.columns))
            for term in terms
            if term.factors[1:] and term.columns[1:]
        ],
    }
    for form, named in forms.items():
        if names := list(dict.fromkeys(named)):
            more = [f"{len(names) - _MOST_NAMED:,} more"] * (len(names) > _MOST_NAMED)
            yield f"{form} {in_words([*names[:_MOST_NAMED], *more])}."
    if study.chosen in ("ridge", "lasso"):
        yield "The terms were standardised for the penalty."
    yield "Coefficients are for the predictors in their own units."


def _category(name: str, equation: ModelEquation) -> str:
    """A penalised fit may give every level a term, and so have no reference."""
    reference = equation.reference.get(name)
    if not isinstance(reference, str) or any(
        t.term == f"{name} = {reference}" for t in equation.terms
    ):
        return naming.column(name)
    return f"{naming.column(name)} (reference: {naming.level(name, reference)})"
