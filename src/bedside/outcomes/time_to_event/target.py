"""Follow-up and how it ended, as data and as results.json records it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError
from bedside.metrics.survival.censoring import known_outcomes
from bedside.metrics.survival.risk_sets import EVENT, LifeTable, risk_sets, share
from bedside.studies.study import OutcomeRecord
from bedside.targets import Target

NAME = "time-to-event"
_TIE_BREAKERS = 20


@dataclass(frozen=True, kw_only=True)
class FollowUpRecord(OutcomeRecord):
    """`labels` are the values that stand for censoring, the event and any competing events."""

    time: tuple[str, ...]
    """The column of follow-up, or those of its first and last dates."""
    unit: str | None
    """Of the times and the horizon, in the plural, where the file shows it."""
    horizon: float
    censored: tuple[str, ...]
    competing: tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class EventTimes(Target):
    """`y` has the columns time and status. A prediction is the event's risk by the horizon."""

    horizon: float

    @property
    def time(self) -> Floats:
        return self.y[:, 0]

    @property
    def status(self) -> Integers:
        """0 if censored, 1 for the event and 2 for a competing event."""
        return self.y[:, 1].astype(np.int64)

    @cached_property
    def life_table(self) -> LifeTable:
        return risk_sets(self.time, self.status, self.weights)

    @property
    def strata(self) -> Integers:
        """Whether the row had the event by the horizon."""
        return self.life_table.ended(EVENT, self.horizon).astype(np.int64)

    def canonical_order(self, values: Floats) -> Integers:
        """By what the rows hold, so that their order in the file changes no fold."""
        return np.lexsort((*values[:, :_TIE_BREAKERS].T, self.status, self.time))

    def losses(self, predictions: Floats) -> Floats:
        """The Brier score, weighted for the censoring among these rows."""
        known = known_outcomes(self.life_table, self.horizon)
        return known.censoring_weights * (known.cases - predictions) ** 2

    def null_predictions(self, rows: int) -> Floats:
        known = known_outcomes(self.life_table, self.horizon)
        return np.full(rows, known.shares @ known.cases)

    @property
    def learner_settings(self) -> Mapping[str, Any]:
        return {"horizon": self.horizon}

    @property
    def imputation_terms(self) -> Floats:
        """Each cause's indicator and Nelson-Aalen hazard (White and Royston 2009)."""
        table = self.life_table
        causes = [table.events, table.competing][: 1 + table.has_competing]
        hazards = np.cumsum(share(np.transpose(causes), table.at_risk[:, None]), axis=0)
        return np.c_[np.equal.outer(self.status, np.arange(len(causes)) + 1), hazards[table.place]]

    @property
    def informative_rows(self) -> int:
        return int(np.sum(self.status == EVENT))

    def check_learnable(self) -> None:
        if not self.strata.any():
            raise InputError(
                "A training set has no event by the horizon. At least two rows (or patients, or "
                "sites) must have one: choose a later --horizon."
            )
