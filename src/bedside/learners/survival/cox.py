"""Plain Cox regression, and Fine and Gray's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.errors import listing
from bedside.fitted.formula import Formula, Linear, Matrix
from bedside.learners.findings import Coefficients
from bedside.learners.logistic import MOST_TERMS
from bedside.learners.survival.base import HazardLearner
from bedside.learners.survival.cohort import Cohort
from bedside.learners.survival.penalised import tuned_line
from bedside.preparation.tuning import ridge_penalties
from bedside.solvers.cox import CoxFit, fit_hazards
from bedside.solvers.penalised_cox import RidgeCoxPath
from bedside.solvers.standardised import Standardised

# The prior of a coefficient that has no finite best value: across the term's range, a hazard
# ratio between 1/100 and 100, with 95% probability.
_PRIOR_SPREAD = np.log(100) / 1.96


class Cox(HazardLearner):
    """Maximum partial likelihood. With competing events, each cause has a model of its own.

    `coefficients_` are the event's and `competing_coefficients_` the competing event's, if any.
    Their covariance is the sandwich if `groups` or `weights` are given. `fits_` holds each cause's
    fit; it is empty if there were too many terms for one, and ridge stood in.

    >>> model = Cox(horizon=2).fit([[1], [0], [1], [0]], [[1, 1], [2, 1], [3, 1], [4, 0]])
    >>> model.predict([[0], [1]]).round(3)
    array([0.302, 0.602])
    """

    _is_plain = True

    def __init__(
        self,
        horizon: float | None = None,
        strata: Sequence[int] = (),
        ties: str = "efron",
        random_state: int = 0,
    ) -> None:
        super().__init__(horizon, strata, random_state)
        self.ties = ties

    def _learn(self, X: Matrix, cohort: Cohort) -> Formula:
        if self.ties not in ("efron", "breslow"):
            raise ValueError(f'ties must be "efron" or "breslow", not {self.ties!r}.')
        self.cohort_ = cohort = replace(cohort, ties=self.ties)
        self.fits_: list[CoxFit] = []
        self._held: dict[int, Flags] = {}
        if X.shape[1] >= min(len(X), MOST_TERMS + 1):
            lines = self._ridge_instead(X, cohort)
            found = [Coefficients((), line.weights[:, 0]) for line in lines]
        else:
            self.fits_ = [self._finite_fit(X, cohort, cause) for cause in cohort.causes]
            lines = [_line(fit.coefficients, fit.centre) for fit in self.fits_]
            found = [
                self._coefficients(fit, cohort, cause)
                for fit, cause in zip(self.fits_, cohort.causes, strict=True)
            ]
            if len(lines) > 1:
                self.method_used_ = "Cox regression of each cause's hazard"
            self.parameters_ = int(self.fits_[0].estimable.sum())
        self.coefficients_, self.competing_coefficients_ = [*found, None][:2]
        hazards = self._hazards(X, cohort, lines)
        is_simple = len(self.fits_) == 1 and cohort.strata is None and not cohort.needs_sandwich
        if is_simple and hazards.baselines[0].times[0] <= hazards.horizon:
            return replace(
                hazards, covariance=self.fits_[0].covariance_with_baseline(self._horizon)
            )
        return hazards

    def notes_on_terms(self, names: Sequence[str]) -> Iterator[str]:
        for cause, held in self._held.items():
            yield (
                f"No finite hazard ratio{' for the competing event' * (cause == 2)} fits "
                f"{listing(compress(names, held))} (monotone likelihood), as "
                "when a level has no events. A weak prior holds it between about 1/100 and 100: "
                "do not quote it, and merge rare levels or look for a leak."
            )

    def _finite_fit(self, X: Floats, cohort: Cohort, cause: int) -> CoxFit:
        sets = cohort.risk_sets(cause)
        fit = fit_hazards(X, sets)
        if not fit.infinite.any():
            return fit
        held = np.zeros(X.shape[1], dtype=bool)
        while fit.infinite.any():
            held |= fit.infinite
            fit = fit_hazards(X, sets, penalty=held * (np.ptp(X, axis=0) / _PRIOR_SPREAD) ** 2)
        self._held[cause] = held
        return fit

    def _coefficients(self, fit: CoxFit, cohort: Cohort, cause: int) -> Coefficients:
        covariance, method, likelihood = fit.covariance, "Wald intervals", fit.log_likelihood
        if cohort.needs_sandwich:
            covariance = fit.robust_covariance(cohort.groups)
            if (held := self._held.get(cause)) is not None:
                # Rows without any event leave almost no residuals, and would seem certain.
                covariance = covariance * np.outer(~held, ~held)
                covariance += fit.covariance * np.outer(held, held)
            kind = "robust (sandwich)" if cohort.groups is None else "cluster-robust"
            method = f"{kind} Wald intervals"
            # A weighted likelihood, or one of related rows, gives no valid test of its ratio.
            likelihood = np.nan
        return Coefficients((), fit.coefficients, covariance, method, log_likelihood=likelihood)

    def _ridge_instead(self, X: Floats, cohort: Cohort) -> list[Linear]:
        self.notes_.append(
            f"A plain regression cannot be fitted to {X.shape[1]:,} terms with these rows, so one "
            "with a ridge penalty stands in for it."
        )
        self.method_used_ = "proportional hazards regression with a ridge penalty"
        problem = RidgeCoxPath(Standardised(X))
        penalties = ridge_penalties(problem.X)
        return [
            tuned_line(problem, penalties, cohort, cause, self.random_state)[1]
            for cause in cohort.causes
        ]


class FineGray(Cox):
    """One model of the event's subdistribution hazard, as R's `crr`, with its sandwich."""

    def __init__(
        self, horizon: float | None = None, strata: Sequence[int] = (), random_state: int = 0
    ) -> None:
        super().__init__(horizon, strata, "breslow", random_state)

    def _learn(self, X: Matrix, cohort: Cohort) -> Formula:
        if not (cohort.status == 2).any():
            self.notes_.append("With no competing event, Fine-Gray regression is Cox regression.")
        return super()._learn(X, replace(cohort, subdistribution=True))


def _line(coefficients: Floats, centre: Floats) -> Linear:
    return Linear(coefficients[:, None], np.array([-centre @ coefficients]))
