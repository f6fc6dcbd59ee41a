"""One model from several completions of the rows, which can then fill new patients' gaps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.fitted.features import Features
from bedside.fitted.formula import logistic_equation
from bedside.fitted.imputer import ImputingModel
from bedside.learners.equation import equation_of
from bedside.learners.findings import Coefficients, Fitted
from bedside.learners.merging import is_regression, merged
from bedside.learners.rubin import RubinsRules
from bedside.learners.wald import wald_equation
from bedside.parallel import generator
from bedside.preparation.chained_equations import Completions, impute
from bedside.preparation.imputer import learn_imputer
from bedside.targets import Target

ENOUGH_TO_PREDICT = 5
"""Intervals need many completions. A mean prediction gains next to nothing from more than this."""
MOST_IMPUTING_TERMS = 300
_MOST_DRAWN = 100_000_000
_IMPUTER_CELLS = 5_000_000
# Warnings that end in the same this many characters give the same advice.
_ENDING = 40


@dataclass(frozen=True, eq=False)
class Imputation:
    """`supplied` are the draws of someone else's completions of all the rows.

    They have seen every outcome, so only the final fit uses them. Each training set makes its own.
    """

    count: int
    supplied: Floats | None = None

    def check(self, features: Features) -> None:
        flag = "--imputations" if self.supplied is None else "--imputed"
        terms = len(features.names) + sum(max(len(own) - 2, 0) for own in features.levels.values())
        if not terms:
            raise InputError(f"{flag} fills gaps in columns, and there is only --text.")
        if terms > (most := min(MOST_IMPUTING_TERMS, len(features) // 2)):
            raise InputError(
                f"{flag} predicts each column from all the others. With {len(features):,} rows it "
                f"takes up to {most:,} numbers and levels, and there are {terms:,}. Choose fewer "
                f"columns with --features, or leave out {flag}."
            )
        if self.count * (gaps := int(np.isnan(features.values).sum())) > _MOST_DRAWN:
            raise InputError(
                f"{flag} would hold {self.count:,} completions of {gaps:,} gaps, and the limit is "
                f"{_MOST_DRAWN:,} values. Use at most {_MOST_DRAWN // gaps:,} completions."
            )

    def completions(
        self, features: Features, target: Target, seed: int, final: bool
    ) -> Completions:
        if not np.isnan(features.values).any():
            return Completions(features, np.empty((1, 0)))
        if final and self.supplied is not None:
            return Completions(features, self.supplied)
        given = target.imputation_terms
        if target.weights is not None:
            # Who was sampled may depend on what is missing (Carpenter and Kenward 2013).
            given = np.c_[given, target.weights, given * target.weights[:, None]]
        count = self.count if final else min(self.count, ENOUGH_TO_PREDICT)
        return impute(features, given, count, generator(seed, 5, 0))


def pooled_fit(
    learn: Callable[[Features, bool], Fitted],
    completions: Completions,
    target: Target,
    groups: Integers | None,
    final: bool,
) -> Fitted:
    """`learn` fits one completion, with or without inference, always to the same terms."""
    fits = [learn(completions[0], final)]
    count = len(completions)
    if not is_regression(fits[0].model.formula):
        count = min(count, ENOUGH_TO_PREDICT)
    fits += [
        learn(completions[number], False)
        for number in progress.steps(range(1, count), "Pooling", count - 1)
    ]
    units = len(target) if groups is None else np.unique(groups).size
    first = completions[0]
    fitted = _pooled(fits, first, min(units, target.informative_rows)) if count > 1 else fits[0]
    model = fitted.model
    learnt_from = range(min(len(completions), max(1, _IMPUTER_CELLS // first.values.size)))
    imputer = learn_imputer(model.columns, [completions[n] for n in learnt_from], target.weights)
    return replace(
        fitted,
        model=ImputingModel(model.encoding, model.formula, model.covariance, imputer=imputer),
        completions=completions if final else None,
        fits_pooled=count,
    )


def _pooled(fits: Sequence[Fitted], complete: Features, units: int) -> Fitted:
    first = fits[0]
    coefficients = _by_rubin([each.coefficients for each in fits], units)
    covariance = coefficients.covariance if coefficients else None
    formula = merged([each.model.formula for each in fits], covariance)
    equation = first.equation if is_regression(formula) else None
    if equation and coefficients:
        equation = wald_equation(coefficients, equation.encoding, complete)
    elif equation:
        line = logistic_equation(formula)
        equation = equation_of(line, equation.encoding) if line else None
    has_intervals = first.model.covariance is not None
    return replace(
        first,
        model=replace(
            first.model, formula=formula, covariance=covariance if has_intervals else None
        ),
        notes=_once_each([note for each in fits for note in each.notes]),
        equation=equation,
        tree=None,
        method_used=next(filter(None, (each.method_used for each in fits)), None),
        coefficients=coefficients,
        competing=_by_rubin([each.competing for each in fits], units),
    )


def _once_each(notes: Sequence[str]) -> tuple[str, ...]:
    """Completions may give one warning about different terms. The fullest stands for all."""
    alike: dict[str, list[str]] = {}
    for note in notes:
        alike.setdefault(note[-_ENDING:], []).append(note)
    return tuple(max(own, key=len) for own in alike.values())


def _by_rubin(found: Sequence[Coefficients | None], units: int) -> Coefficients | None:
    known = [each for each in found if each]
    if len(known) < len(found) or len({each.values.size for each in known}) > 1:
        return None
    first, estimates = known[0], np.array([each.values for each in known])
    covariances = [each.covariance for each in known if each.covariance is not None]
    if len(covariances) < len(known):
        return Coefficients(first.intercepts, estimates.mean(axis=0))
    within = np.asarray(sum(covariances)) / len(known)
    df = first.df if np.isfinite(first.df) else max(units - np.sum(within.diagonal() > 0), 1)
    rules = RubinsRules(estimates, within, float(df))
    method = f"{first.method or 'intervals'}, pooled over {len(known)} completions by Rubin's rules"
    return Coefficients(
        first.intercepts, rules.values, rules.covariance, method, rules.complete_df, pooled=rules
    )
