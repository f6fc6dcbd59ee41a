"""The rows that a model is learnt from or judged on."""

from dataclasses import dataclass

import numpy as np

from bedside import splits
from bedside.arrays import Flags, Integers
from bedside.fitted.features import Features
from bedside.targets import Target


@dataclass(frozen=True, eq=False)
class Sample:
    """No split divides a group."""

    features: Features
    target: Target
    groups: Integers | None = None
    sites: Integers | None = None

    def __len__(self) -> int:
        return len(self.target)

    @property
    def strata(self) -> Integers:
        return self.target.strata

    @property
    def rarest(self) -> int:
        """The rows, or groups, of the smallest stratum."""
        return splits.rarest_count(self.strata, self.groups)

    @property
    def units(self) -> Integers:
        """What counts as independent: each row's group, or else the row itself."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def take(self, rows: Integers | Flags | slice) -> "Sample":
        groups, sites = (None if x is None else x[rows] for x in (self.groups, self.sites))
        return Sample(self.features.take(rows), self.target.take(rows), groups, sites)
