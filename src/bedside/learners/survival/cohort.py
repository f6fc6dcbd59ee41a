"""The patients from whom hazards are learnt."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma

from bedside.arrays import Floats, Integers
from bedside.fitted.hazards import BaselineHazard
from bedside.parallel import generator
from bedside.solvers.partial_likelihood import PartialLikelihood
from bedside.solvers.risk_sets import CoxRiskSets, FineGrayRiskSets
from bedside.splits import Split, stratified_folds

# Times are coarse if the typical event is tied with more than this share of those at risk.
_COARSE = 0.03


@dataclass(frozen=True, eq=False)
class Cohort:
    """With `subdistribution`, a patient with a competing event stays at risk (Fine and Gray)."""

    time: Floats
    status: Integers
    weights: Floats
    strata: Integers | None = None
    groups: Integers | None = None
    is_weighted: bool = False
    ties: str = "efron"
    subdistribution: bool = False

    @property
    def causes(self) -> tuple[int, ...]:
        """Those that need a model of their own."""
        return (1, 2) if (self.status == 2).any() and not self.subdistribution else (1,)

    @property
    def needs_sandwich(self) -> bool:
        """Whether the inverse information is the wrong covariance."""
        return self.is_weighted or self.subdistribution or self.groups is not None

    def risk_sets(self, cause: int, rows: Integers | None = None) -> CoxRiskSets:
        """Given `rows`, the others have no weight."""
        weights = self.weights
        if rows is not None:
            weights = self.weights * np.bincount(rows, minlength=len(self.time))
        if self.subdistribution:
            return FineGrayRiskSets(self.time, self.status, weights=weights, strata=self.strata)
        event = self.status == cause
        return CoxRiskSets(self.time, event, weights=weights, strata=self.strata, ties=self.ties)

    def folds(self, cause: int, count: int, seed: int) -> list[Split]:
        """Those that have this cause's events on both sides. There may be none."""
        event = self.status == cause
        # Dealt in order of time, so that the order of the rows hardly matters.
        order = np.lexsort((self.status, self.time))
        groups = None if self.groups is None else self.groups[order]
        splits = stratified_folds(event[order], count, generator(seed), groups)
        splits = [Split(np.sort(order[train]), np.sort(order[test])) for train, test in splits]
        return [split for split in splits if event[split.train].any() and event[split.test].any()]

    def baselines(self, scores: list[Floats]) -> tuple[BaselineHazard, ...]:
        """For each stratum, and then for all patients together. Each cause has its `scores`."""
        all_sets = [self.risk_sets(cause) for cause in self.causes]
        likelihoods = map(PartialLikelihood, all_sets, scores)
        jumps = np.column_stack([likelihood.baseline() for likelihood in likelihoods])
        sets = all_sets[0]
        counts = np.column_stack([sets.ending((self.status == c) * 1.0) for c in self.causes])
        ended, at_risk = counts.sum(axis=1), sets.at_risk(np.ones(len(self.time)))
        coarse = bool(ended @ ((ended - 1) / at_risk) > _COARSE * ended.sum())
        if coarse := coarse and self.ties == "efron" and len(self.causes) > 1:
            # Efron's jump for one cause keeps the other's events at risk all through the step.
            jumps *= _per_event(ended, at_risk)[:, None] / _per_event(counts, at_risk[:, None])
        baselines = []
        for span in sets.spans:
            times, moves = sets.times[span], jumps[span].any(axis=1)
            baselines.append(
                BaselineHazard(times[moves], jumps[span][moves], float(times[-1]), coarse)
            )
        together = () if self.strata is None else replace(self, strata=None).baselines(scores)
        return (*baselines, *together)


def _per_event(events: Floats, at_risk: Floats) -> Floats:
    """The mean of 1 / at_risk, 1 / (at_risk - 1) and so on, as tied events leave one by one."""
    events = np.maximum(events, 1)
    return (digamma(at_risk + 1) - digamma(at_risk + 1 - events)) / events
