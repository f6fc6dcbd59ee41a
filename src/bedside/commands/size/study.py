"""How many patients a study needs, before there are data."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from bedside.commands.declaration import declared, flag
from bedside.commands.shared_options import RunOptions
from bedside.commands.size import developing, validating
from bedside.commands.size.options import SizeOptions
from bedside.commands.size.plan import SizePlan
from bedside.errors import InputError, choose, in_words
from bedside.outcomes.names import KINDS
from bedside.studies.study import Study

_OF_RISKS = "prevalence auc auc_width slope_width ratio_width"
# By kind and by whether it is a validation: the calculation, and the options that it reads.
_PLANS: dict[tuple[str, bool], tuple[Callable[[SizeOptions], SizePlan], str]] = {
    ("binary", False): (developing.binary, "parameters prevalence auc r2 shrinkage"),
    ("binary", True): (validating.binary, _OF_RISKS),
    ("time-to-event", False): (
        developing.time_to_event,
        "parameters rate follow_up horizon auc r2 shrinkage",
    ),
    ("time-to-event", True): (validating.time_to_event, f"{_OF_RISKS} lost"),
    ("continuous", False): (developing.continuous, "parameters r2 mean sd shrinkage"),
    ("continuous", True): (validating.continuous, "r2 sd r2_width slope_width mean_width"),
}


@dataclass(frozen=True, kw_only=True)
class SizeStudy(SizePlan, Study):
    kind: str
    purpose: str
    """Either "develop" or "validate"."""
    parameters: int | None
    needed: int
    events: int | None


def study_size(options: SizeOptions) -> SizeStudy:
    kind = choose({name: name for name in KINDS}, options.kind, "--kind")
    purpose = "validate" if options.validate else "develop"
    if (kind, options.validate) not in _PLANS:
        raise InputError(
            f"bedside has no criteria for {kind} outcomes. As a guide, run --kind binary for each "
            "cut or pair of classes that matters, and take the largest."
        )
    calculate, names = _PLANS[kind, options.validate]
    read = {"kind", "validate", *names.split(), *declared(RunOptions)}
    if idle := [
        name for name in declared(SizeOptions) if name not in read and options.is_set(name)
    ]:
        raise InputError(
            f"To {purpose} a model of a {kind} outcome, leave out {in_words(map(flag, idle))}. "
            f"It takes {in_words(map(flag, names.split()))}. --kind and --validate choose another "
            "calculation."
        )
    plan = calculate(options)
    needed = max(criterion.needed for criterion in plan.criteria.values())
    return SizeStudy(
        **vars(plan),
        inputs=(),
        warnings=tuple(plan.doubts),
        kind=kind,
        purpose=purpose,
        parameters=options.parameters,
        needed=needed,
        events=None if plan.event_share is None else math.ceil(needed * plan.event_share - 1e-9),
    )
