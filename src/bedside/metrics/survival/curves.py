"""The risk of the event over time: Aalen-Johansen's estimate.

Without competing events it is one minus Kaplan-Meier's, and its standard error is Greenwood's.
"""

import math
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Z95, Estimate
from bedside.metrics.influence import Linearised, unknown
from bedside.metrics.survival.risk_sets import (
    CENSORED,
    EVENT,
    ROUNDING,
    LifeTable,
    just_before,
    share,
    sum_after,
)


@dataclass(frozen=True, eq=False)
class IncidenceCurve:
    """A step function that starts at 0. Its last time is the end of follow-up."""

    time: Floats
    risk: Floats
    low: Floats
    high: Floats

    def at(self, times: Floats) -> Floats:
        steps = np.searchsorted(self.time, times * (1 + ROUNDING), side="right")
        return np.r_[0.0, self.risk][steps]

    def thinned(self, most: int = 400) -> "IncidenceCurve":
        """With no more steps than a figure can show."""
        steps = np.flatnonzero(np.diff(self.risk, prepend=0))
        if steps.size > most:
            steps = steps[np.linspace(0, steps.size - 1, most).astype(np.int64)]
        kept = np.union1d(steps, [self.time.size - 1])
        return IncidenceCurve(self.time[kept], self.risk[kept], self.low[kept], self.high[kept])


def event_free(sets: LifeTable) -> Floats:
    """Kaplan-Meier's chance of no event of any kind, at each of the times."""
    return np.cumprod(1 - share(sets.events + sets.competing, sets.at_risk), dtype=np.float64)


def incidence(sets: LifeTable) -> Floats:
    """The risk of the event at each of the times."""
    free = event_free(sets)
    if not sets.has_competing:
        return 1 - free
    return np.cumsum(just_before(free, 1) * share(sets.events, sets.at_risk))


def observed_risk(sets: LifeTable, horizon: float) -> Linearised:
    """Unknown where follow-up ends before the horizon."""
    if not sets.reaches(horizon):
        return unknown(sets.place.size)
    if not (passed := sets.passed(horizon)):
        return Linearised(0.0, np.zeros(sets.place.size), 0, 1)
    risk = incidence(sets)
    value, last = float(risk[passed - 1]), passed - 1
    level, tilt = _derivatives(sets, risk)
    within = sets.place < passed
    influence = sets.weights * np.where(
        within, level.of_row - value * tilt.of_row, level.staying[last] - value * tilt.staying[last]
    )
    plain = math.sqrt(influence @ influence) if sets.sampling_weights is None else None
    return Linearised(value, influence, 0, 1, plain_error=plain)


def risk_estimate(risk: Linearised, units: Integers | None = None) -> Estimate:
    """With the log-log interval, which stays between 0 and 1."""
    low, high = _log_log(np.array(risk.value), np.array(risk.standard_error(units)))
    return Estimate(risk.value, float(low), float(high))


def incidence_curve(sets: LifeTable) -> IncidenceCurve:
    """With pointwise log-log intervals, for rows that are independent."""
    risk = incidence(sets)
    return IncidenceCurve(sets.times, risk, *_log_log(risk, _standard_errors(sets, risk)))


def median_follow_up(sets: LifeTable) -> Estimate:
    """By the reverse Kaplan-Meier method, with the log interval of R's `survfit`."""
    reverse = sets.with_status((sets.status == CENSORED).astype(np.int64))
    ended = incidence(reverse)
    followed = 1 - ended
    factor = np.exp(Z95 * share(_standard_errors(reverse, ended), followed))
    upper = np.where(followed > 0, followed * factor, np.nan)
    curves = followed, followed / factor, upper
    return Estimate(*(_median(sets.times, curve) for curve in curves))


@dataclass(frozen=True)
class _Derivative:
    of_row: Floats
    """Once the row's follow-up has ended."""
    staying: Floats
    """At each time, of any row that is followed beyond it."""


def _derivatives(sets: LifeTable, risk: Floats) -> tuple[_Derivative, _Derivative]:
    """The risk at t changes with a row's weight by `level` - risk(t) × `tilt`."""
    own = share(just_before(event_free(sets), 1), sets.at_risk)
    per_survivor = share(np.ones(risk.size), sets.staying + sets.censored)
    hazard = share(sets.events + sets.competing, sets.at_risk)
    tilt = -np.cumsum(hazard * per_survivor)
    level = -np.cumsum(own * share(sets.events, sets.at_risk) + risk * hazard * per_survivor)
    place = sets.place
    leaving = (sets.status != CENSORED) * per_survivor[place]
    jump = (sets.status == EVENT) * own[place] + risk[place] * leaving
    return _Derivative(level[place] + jump, level), _Derivative(tilt[place] + leaving, tilt)


def _standard_errors(sets: LifeTable, risk: Floats) -> Floats:
    """The infinitesimal jackknife at every time at once."""
    level, tilt = _derivatives(sets, risk)
    squares = sets.weights**2

    def ended(values: Floats) -> Floats:
        return np.cumsum(sets.sum_at_each_time(squares * values))

    variance = (
        ended(level.of_row**2)
        - 2 * risk * ended(level.of_row * tilt.of_row)
        + risk**2 * ended(tilt.of_row**2)
        + sum_after(sets.sum_at_each_time(squares)) * (level.staying - risk * tilt.staying) ** 2
    )
    return np.sqrt(np.maximum(variance, 0))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _log_log(risk: Floats, error: Floats) -> tuple[Floats, Floats]:
    """A risk of 0 or 1 has no interval."""
    hazard = -np.log1p(-np.where((risk > 0) & (risk < 1 - 1e-12), risk, np.nan))
    factor = np.exp(Z95 * error / ((1 - risk) * hazard))
    return -np.expm1(-hazard / factor), -np.expm1(-hazard * factor)


def _median(times: Floats, curve: Floats) -> float:
    """Where a falling curve crosses one half, or the middle of a stretch that lies on it."""
    reached, below = np.flatnonzero(curve <= 0.5 + 1e-9), np.flatnonzero(curve < 0.5 - 1e-9)
    if not reached.size:
        return math.nan
    return float(times[reached[0]] + times[below[0] if below.size else -1]) / 2
