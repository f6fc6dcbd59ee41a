"""The procedures that are validated together, and the choice among them."""

from dataclasses import dataclass, field

import numpy as np

from bedside import splits
from bedside.learners.procedure import Procedure
from bedside.metrics.discrimination import auc
from bedside.parallel import generator
from bedside.validation.sample import Sample, losses

CHOSEN = "chosen"
EVENT_RATE = "event_rate"
CHOOSING_FOLDS = 3


@dataclass(frozen=True)
class Candidates:
    requested: dict[str, Procedure]
    baselines: dict[str, Procedure] = field(default_factory=dict)

    @property
    def procedures(self) -> dict[str, Procedure]:
        return self.requested | self.baselines

    @property
    def main(self) -> str:
        """The name under which the procedure that makes the saved model is judged."""
        return CHOSEN if len(self.requested) > 1 else next(iter(self.requested))

    @property
    def unlabelled(self) -> bool:
        return next(iter(self.requested.values())).unlabelled

    def choose(self, sample: Sample, seed: int) -> str:
        """The candidate that does best in a cross-validation of these rows alone."""
        if len(self.requested) == 1:
            return self.main
        folds = min(CHOOSING_FOLDS, splits.rarest_count(sample.y, sample.groups))
        loss = dict.fromkeys(self.requested, 0.0)
        for split in splits.stratified_folds(sample.y, folds, generator(seed), sample.groups):
            train, test = sample.take(split.train), sample.take(split.test)
            for name, procedure in self.requested.items():
                model = procedure.fit(train.features, train.y, train.groups, seed).model
                risks = model.risks(test.features)
                # Log loss would take the unlabelled for negatives; their ranking does not.
                loss[name] += (
                    -auc(test.y == 1, risks) if self.unlabelled else losses(test.y, risks).sum()
                )
        return min(loss, key=loss.__getitem__)


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
