"""Finding the regression inside a formula."""

from dataclasses import dataclass

from bedside.fitted.amounts import WithInterval
from bedside.fitted.formula import Formula, Linear, Link, SplineBasis, chain
from bedside.fitted.grades import CumulativeLogit
from bedside.fitted.hazards import ProportionalHazards


@dataclass(frozen=True)
class LinearParts:
    """A line for each cause, in the terms or in what the `basis` makes of them.

    `core` is the formula that holds the lines, if one does. The steps of `ending` follow.
    """

    basis: tuple[Formula, ...]
    lines: tuple[Linear, ...]
    core: Formula | None
    ending: tuple[Formula, ...]

    @property
    def is_whole(self) -> bool:
        """Whether it is a regression and no more, with no table or curve after it."""
        match self.ending:
            case () | (Link("logistic") | CumulativeLogit(),):
                return self.core is None or not self.ending
        return False


def linear_parts(formula: Formula) -> LinearParts | None:
    match chain(formula).steps:
        case (Linear() as line, *ending):
            return LinearParts((), (line,), None, tuple(ending))
        case (SplineBasis() as basis, Linear() as line, *ending):
            return LinearParts((basis,), (line,), None, tuple(ending))
        case (ProportionalHazards(scores) as core, *ending):
            pass
        case (WithInterval(mean) as core, *ending):
            scores = (mean,)
        case _:
            return None
    found = [parts for parts in map(linear_parts, scores) if parts and not parts.ending]
    # Each cause may have chosen its own splines.
    if len(found) < len(scores) or (len(found) > 1 and any(parts.basis for parts in found)):
        return None
    return LinearParts(found[0].basis, tuple(each.lines[0] for each in found), core, tuple(ending))
