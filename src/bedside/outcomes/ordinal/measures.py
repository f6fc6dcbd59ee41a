"""How well the risks of ordered levels did: over all, and at each cut."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from bedside.arrays import Floats
from bedside.metrics import grades, influence
from bedside.metrics.assessment import Plan
from bedside.metrics.estimate import Estimate
from bedside.metrics.influence import Linearised
from bedside.metrics.performance import Performance
from bedside.outcomes.measured.measures import Measure, Measures
from bedside.targets import Target
from bedside.validation import held_out_measures
from bedside.validation.held_out import HeldOut


def _of_risks(target: Target, risks: Floats, wanted: Collection[str]) -> dict[str, Linearised]:
    y, weights, expected = target.y, target.weights, grades.expected_level(risks)
    ways = {
        "c": lambda: grades.concordance(y, expected, weights),
        "rps": lambda: grades.rps(y, risks, weights),
        "calibration_in_the_large": lambda: influence.mean(y - expected, weights),
    }
    return {key: ways[key]() for key in wanted}


MEASURES = Measures(
    {
        "c": Measure(
            "c-index", in_headline=True, guide=0.5, compared=True, ranks=True, lowest=0, highest=1
        ),
        "rps": Measure("RPS", in_headline=True, compared=True, lowest=0, highest=1),
        "calibration_in_the_large": Measure(
            "Observed − expected level", 2, in_headline=True, guide=0
        ),
    },
    _of_risks,
    loss="rps",
)


@dataclass(frozen=True, kw_only=True)
class GradePerformance:
    n: int
    c: Estimate
    rps: Estimate
    calibration_in_the_large: Estimate
    """Observed less expected level, each level counting as one step."""
    cuts: dict[str, Performance]
    """For each level but the lowest: that level or above, as an event."""


def at_each_cut(
    held: HeldOut, name: str, labels: Sequence[str], plan: Plan
) -> dict[str, Performance]:
    """A cut that every tested row falls on one side of has no measures."""
    own = replace(held, risks={name: held.risks[name]}, panel_risks={name: held.panel_risks[name]})
    y = held.y[held.tested]
    return {
        labels[cut]: held_out_measures.judge(own.any_of(range(cut, len(labels))), plan).models[name]
        for cut in range(y.min() + 1, y.max() + 1)
    }
