"""Risks over time, from each patient's hazard ratios and a baseline hazard."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from bedside.arrays import Floats, Integers
from bedside.fitted.formula import Chain, Formula, Matrix, Mean, dense, require

# Beyond this many steps, a competing-risks curve is summed over `_MERGED_STEPS` runs of them.
_MOST_STEPS = 5_000
_MERGED_STEPS = 400
_BLOCK_CELLS = 2**18
_HIGHEST_SCORE = 300.0
# A risk rounded up to 1 would drop out of the calibration slope, and so flatter the model.
_HIGHEST_RISK = 1 - 2.0**-53


@dataclass(frozen=True, eq=False)
class BaselineHazard:
    """`jumps` has a row for each of `times` and a column for each cause, at a score of 0.

    With `coarse` times many events share a step, which is then taken as a span of steady hazard.
    """

    times: Floats
    jumps: Floats
    follow_up: float
    coarse: bool = False

    def __post_init__(self) -> None:
        require(self.jumps.ndim == 2 and self.jumps.shape[:1] == self.times.shape, "steps differ")
        require(np.all(np.diff(self.times) > 0) and np.all(self.jumps >= 0), "a hazard falls")

    def cumulative(self, times: Floats) -> Floats:
        """Times by causes."""
        return self._sums[np.searchsorted(self.times, times, side="right")]

    def risks(self, ratios: Floats, times: Floats) -> Floats:
        """Rows by times, of the first cause. `ratios` is rows by causes."""
        if self.jumps.shape[1] == 1:
            return -np.expm1(-ratios * self.cumulative(times).T)
        stops = np.searchsorted(self.times, times, side="right")
        jumps, steady = self.jumps[: stops.max(initial=0)], self.coarse
        if len(self.times) > _MOST_STEPS:
            edges = np.linspace(0, len(self.times), _MERGED_STEPS + 1).astype(np.int64)
            edges = np.union1d(edges[edges < len(jumps)], stops)
            jumps, stops, steady = (
                np.diff(self._sums[edges], axis=0),
                edges.searchsorted(stops),
                True,
            )
        size = max(1, _BLOCK_CELLS // max(len(jumps), 1))
        blocks = np.split(ratios, range(size, len(ratios), size))
        return np.vstack([_incidence(block, jumps, steady)[:, stops] for block in blocks])

    @property
    def _sums(self) -> Floats:
        return np.pad(np.cumsum(self.jumps, axis=0), ((1, 0), (0, 0)))


def _incidence(ratios: Floats, jumps: Floats, steady: bool) -> Floats:
    """Each row's risk of the first cause, before any step and after each."""
    total = ratios @ jumps.T
    # A step cannot take more than all who are left, however high a patient's hazard.
    leaving = -np.expm1(-total) if steady else np.minimum(total, 1)
    own = ratios[:, :1] * jumps[:, 0] * (leaving / np.maximum(total, 1e-300))
    own[:, 1:] *= np.cumprod(1 - leaving[:, :-1], axis=1)
    return np.minimum(np.pad(np.cumsum(own, axis=1), ((0, 0), (1, 0))), 1)


@dataclass(frozen=True, eq=False)
class ProportionalHazards(Formula):
    """One column: the risk by `horizon`. `scores` give each cause's log hazard ratio.

    A row's stratum is the row of `patterns` that its terms at `strata` equal. Each has a baseline,
    and one more, of all patients together, serves a row that is in none.
    """

    scores: tuple[Formula, ...]
    baselines: tuple[BaselineHazard, ...]
    horizon: float
    strata: Integers
    patterns: Floats
    covariance: Floats | None = None
    """Of the log baseline hazard at `horizon`, and of the weights of the one linear score."""

    def __post_init__(self) -> None:
        require(self.patterns.shape == (len(self.baselines) - 1, self.strata.size), "strata differ")
        causes = {baseline.jumps.shape[1] for baseline in self.baselines}
        require(causes == {len(self.scores)}, "causes and their hazards differ")

    @classmethod
    def unstratified(
        cls, scores: tuple[Formula, ...], baseline: BaselineHazard, horizon: float
    ) -> "ProportionalHazards":
        return cls(scores, (baseline,), horizon, np.empty(0, np.int64), np.empty((0, 0)))

    def __call__(self, X: Matrix) -> Floats:
        return self.by(X, np.array([self.horizon]))

    def by(self, X: Matrix, times: Floats) -> Floats:
        """Rows by times. Past a stratum's last event, its risks stay as they are."""
        ratios = np.exp(np.minimum(np.hstack([score(X) for score in self.scores]), _HIGHEST_SCORE))
        risks, strata = np.empty((len(ratios), len(times))), self.stratum_of(X)
        for stratum in np.unique(strata):
            own = strata == stratum
            risks[own] = self.baselines[stratum].risks(ratios[own], times)
        return np.minimum(risks, _HIGHEST_RISK)

    def bounds(self, X: Floats) -> tuple[Floats, Floats]:
        """The 95% interval of each row's risk, from that of its log cumulative hazard."""
        design = np.c_[np.ones(len(X)), X]
        variance = np.sum(design @ self.covariance * design, axis=1, keepdims=True)
        factor = np.exp(np.minimum(ndtri(0.975) * np.sqrt(np.maximum(variance, 0)), _HIGHEST_SCORE))
        hazard = -np.log1p(-self(X))
        return -np.expm1(-hazard / factor), -np.expm1(-hazard * factor)

    @property
    def keeps(self) -> str:
        return "It holds no patient's row, but its baseline hazard steps at each time of an event."

    def stratum_of(self, X: Matrix) -> Integers:
        """Each row's place in `baselines`."""
        known = len(self.patterns)
        if not known:
            return np.zeros(X.shape[0], dtype=np.int64)
        together = np.vstack([self.patterns, dense(X[:, self.strata])])
        codes = np.unique(together, axis=0, return_inverse=True)[1].ravel()
        places = np.full(codes.max() + 1, known)
        places[codes[:known]] = np.arange(known)
        return places[codes[known:]]


def risks_by(formula: Formula, X: Matrix, times: Floats) -> Floats:
    """Rows by times, from a model of hazards, a mean of such models, or a repair of either."""
    match formula:
        case ProportionalHazards():
            return formula.by(X, times)
        case Mean(members, shares):
            parts = [risks_by(member, X, times) for member in members]
            return np.clip(np.tensordot(shares, parts, axes=1), 0, 1)
        case Chain(steps):
            place = next(place for place, step in enumerate(steps) if hazards_in(step))
            risks = risks_by(steps[place], Chain(steps[:place])(X), times)
            return Chain(steps[place + 1 :])(risks.reshape(-1, 1)).reshape(risks.shape)
    raise TypeError(f"{type(formula).__name__} gives no risks over time.")


def with_horizon(formula: Formula, horizon: float) -> Formula:
    match formula:
        case ProportionalHazards():
            return replace(formula, horizon=horizon, covariance=None)
        case Mean(members, shares):
            return Mean(tuple(with_horizon(member, horizon) for member in members), shares)
        case Chain(steps):
            return Chain(tuple(with_horizon(step, horizon) for step in steps))
    return formula


def hazards_in(formula: Formula) -> list[ProportionalHazards]:
    match formula:
        case ProportionalHazards():
            return [formula]
        case Mean(parts) | Chain(parts):
            return [hazards for part in parts for hazards in hazards_in(part)]
    return []
