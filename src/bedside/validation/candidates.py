"""The procedures that are validated together, and the choice among them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from bedside import splits
from bedside.parallel import generator
from bedside.validation.sample import Sample

if TYPE_CHECKING:
    from bedside.learners.procedure import Procedure

CHOSEN = "chosen"
WITHOUT_ADDED = "without_added"
EVENT_RATE = "event_rate"
CHOOSING_FOLDS = 3
SIMPLER = "a simpler --model"


@dataclass(frozen=True)
class Candidates:
    requested: dict[str, "Procedure"]
    baselines: dict[str, "Procedure"] = field(default_factory=dict)
    null: str | None = EVENT_RATE
    """The name of the model that gives everyone the same prediction, where it has a meaning."""

    @property
    def procedures(self) -> dict[str, "Procedure"]:
        return self.requested | self.baselines

    @property
    def main(self) -> str:
        """The name under which the procedure that makes the saved model is judged."""
        return CHOSEN if len(self.requested) > 1 else next(iter(self.requested))

    def choose(self, sample: Sample, seed: int) -> str:
        """The candidate that does best in a cross-validation of these rows alone."""
        if len(self.requested) == 1:
            return self.main
        folds = min(CHOOSING_FOLDS, sample.rarest)
        loss = dict.fromkeys(self.requested, 0.0)
        for split in splits.stratified_folds(sample.strata, folds, generator(seed), sample.groups):
            train, test = sample.take(split.train), sample.take(split.test)
            for name, procedure in self.requested.items():
                model = procedure.fit(train.features, train.target, train.groups, seed).model
                loss[name] += test.target.criterion(model.risks(test.features))
        return min(loss, key=loss.__getitem__)


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
