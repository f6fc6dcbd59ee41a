"""Inverse probability of censoring weights, which let those followed stand for those lost."""

from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.metrics.influence import Linearised
from bedside.metrics.survival.risk_sets import (
    CENSORED,
    EVENT,
    LifeTable,
    just_before,
    share,
    sum_after,
)


def uncensored(sets: LifeTable) -> Floats:
    """Kaplan-Meier's chance of still being followed after each time. Events leave first."""
    return np.cumprod(1 - share(sets.censored, sets.staying + sets.censored), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class KnownOutcomes:
    """Who had the event by a horizon, and the weights that make up for those not known."""

    sets: LifeTable
    horizon: float
    cases: Flags
    lost: Flags
    """Censored too early for the outcome to be known."""
    censoring_weights: Floats
    """0 for the lost. Their weighted mean is 1, and over the cases it is the observed risk."""

    @property
    def shares(self) -> Floats:
        """Each row's part of the whole, by both kinds of weight."""
        return self.censoring_weights * self.sets.weights / self.sets.weights.sum()

    def mean(self, values: Floats) -> Linearised:
        """Of a quantity that is known only for rows whose outcome is."""
        terms = self.shares * values
        value = float(terms.sum())
        weights = self.sets.weights
        return Linearised(value, self.influence(terms) - value * weights / weights.sum())

    def influence(self, terms: Floats) -> Floats:
        """The terms of a weighted sum, plus what each row does to it through the weights.

        This is the influence function of Blanche and others (2013), as in `riskRegression::Score`.
        """
        sets = self.sets
        later = share(sum_after(sets.sum_at_each_time(terms)), sets.at_risk)
        hazard = share(sets.sum_at_each_time(sets.weights * self.lost), sets.at_risk)
        expected = np.cumsum(later * hazard)
        return terms + sets.weights * (self.lost * later[sets.place] - expected[sets.place])


def known_outcomes(sets: LifeTable, horizon: float) -> KnownOutcomes:
    """Follow-up must reach the horizon; see `LifeTable.reaches`.

    A row censored exactly at the horizon counts as lost, as in R, unless no row is followed longer.
    The curve of censoring then falls to 0, and those rows are the only ones known to be free of
    the event: so it is when a study stops everyone's follow-up at the horizon.
    """
    passed = sets.passed(horizon)
    followed = np.r_[1.0, uncensored(sets)]
    if followed[passed] == 0:
        passed = int(np.argmax(followed == 0)) - 1
    lost = (sets.status == CENSORED) & (sets.place < passed)
    chance = followed[np.minimum(sets.place, passed)]
    weights = share((~lost).astype(np.float64), chance)
    return KnownOutcomes(sets, horizon, sets.ended(EVENT, horizon), lost, weights)


def uncensored_before(sets: LifeTable) -> Floats:
    """For each row, the chance of having been followed up to its time. It is never 0."""
    return just_before(uncensored(sets), 1)[sets.place]
