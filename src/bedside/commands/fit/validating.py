"""Choose the scheme that the options ask for, and run it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bedside import splits
from bedside.commands.fit.design import parameters
from bedside.commands.fit.options import FitOptions
from bedside.errors import InputError, listing
from bedside.learners.findings import Fitted
from bedside.metrics.assessment import Plan
from bedside.outcomes.design import Design
from bedside.outcomes.findings import Validated
from bedside.studies import lists
from bedside.validation import optimism, scheme
from bedside.validation.candidates import Candidates
from bedside.validation.held_out import HeldOut
from bedside.validation.refits import Refit, refit_all
from bedside.validation.sample import Sample
from bedside.validation.scheme import Scheme
from bedside.validation.stability import Stability, stability

_USUAL_HOLDOUT = 0.25
_USUAL_REPLICATES = 200


@dataclass(frozen=True)
class ValidationRun:
    validated: Validated
    held: HeldOut
    refits: list[Refit]
    """One for each of several training sets, whichever scheme judged the model."""
    stability: Stability
    warnings: tuple[str, ...] = ()


def choose_scheme(design: Design, options: FitOptions) -> Scheme:
    sample, method = design.sample, options.method(design.test_rows > 0)
    if method == scheme.CROSS_VALIDATION:
        return scheme.cross_validation(sample, options.folds, options.repeats)
    if method == scheme.LEAVE_ONE_OUT:
        return scheme.leave_one_out(sample)
    if method == scheme.BOOTSTRAP:
        _refuse_bootstrap(design)
        return Scheme(method, replicates=options.bootstrap or _USUAL_REPLICATES)
    if method == scheme.TEST_FILE:
        return Scheme(method, test_share=design.test_rows / len(sample))
    if method == scheme.SITES:
        return Scheme(method, len(design.site_names))
    share = _USUAL_HOLDOUT if options.holdout is None else options.holdout
    return Scheme(method, test_share=lists.proportion(share, "--holdout"))


def check_splits(design: Design, chosen: Scheme, seed: int) -> None:
    """Refuse, before any work, a hold-out or a site that leaves too little of some outcome."""
    if chosen.method not in (scheme.SITES, scheme.HOLDOUT):
        return
    sample, strata = design.sample, design.sample.strata
    count = np.unique(strata).size
    for number, (train, test) in enumerate(scheme.rounds(chosen, sample, seed)[0]):
        learnable = np.unique(strata[train]).size == count
        learnable = learnable and splits.rarest_count(strata[train], sample.units[train]) >= 3
        if chosen.method == scheme.SITES and not learnable:
            raise InputError(
                f"--site: without {listing([design.site_names[number]])}, too few patients with "
                "one of the outcomes remain to learn from. Merge sites, or leave out --site."
            )
        if chosen.method == scheme.HOLDOUT and not (
            learnable and np.unique(strata[test]).size == count
        ):
            raise InputError(
                "--holdout leaves too few patients with one of the outcomes on one side. Choose "
                "another share, or the default cross-validation, which wastes no rows."
            )


def validate(
    design: Design, chosen: Scheme, finals: Mapping[str, Fitted], plan: Plan
) -> ValidationRun:
    """`finals` are the procedures fitted on all the development rows, by name."""
    sample, candidates = design.sample, design.candidates
    if chosen.method == scheme.BOOTSTRAP:
        return _bootstrap(design, chosen, finals, plan)
    held, refits = _refit(sample, candidates, chosen, plan, "Validating")
    validated = design.kind.validate(design, held, refits, finals[candidates.main], plan)
    if len(refits) > 1:
        return ValidationRun(validated, held, refits, stability(held, candidates.main))
    several, refits = _several_refits(design, chosen, plan)
    return ValidationRun(validated, held, refits, stability(several, candidates.main))


def _refit(
    sample: Sample, candidates: Candidates, chosen: Scheme, plan: Plan, label: str
) -> tuple[HeldOut, list[Refit]]:
    rounds = scheme.rounds(chosen, sample, plan.seed)
    return refit_all(
        sample,
        candidates,
        chosen.method,
        rounds,
        seed=plan.seed,
        jobs=plan.jobs,
        importance=len(rounds[0]) > 1,
        label=label,
    )


def _several_refits(design: Design, chosen: Scheme, plan: Plan) -> tuple[HeldOut, list[Refit]]:
    """Stability and importance need folds, so a scheme that has none borrows five."""
    sample = design.sample.take(slice(scheme.development_rows(chosen, design.sample)))
    folds = scheme.cross_validation(sample, 5, 1)
    return _refit(sample, replace(design.candidates, baselines={}), folds, plan, "Refitting")


def _refuse_bootstrap(design: Design) -> None:
    sample = design.sample
    if not design.kind.bootstraps:
        reason = "needs an outcome with two known classes"
    elif sample.features.texts or parameters(sample.features) >= len(sample):
        reason = "flatters models with more terms than rows, which can remember every patient"
    else:
        return
    raise InputError(f"Bootstrap optimism correction {reason}. Use the default cross-validation.")


def _bootstrap(
    design: Design, chosen: Scheme, finals: Mapping[str, Fitted], plan: Plan
) -> ValidationRun:
    sample, kind, main = design.sample, design.kind, design.candidates.main
    apparent = {name: fitted.model.risks(sample.features) for name, fitted in finals.items()}
    corrections, held = optimism.bootstrap_optimism(
        sample,
        design.candidates,
        apparent,
        kind.resample_measures,
        chosen.replicates,
        seed=plan.seed,
        jobs=plan.jobs,
    )
    out_of_bag = kind.validate(design, held, [], finals[main], plan)
    validated, warnings = kind.corrected(out_of_bag, corrections)
    validated = replace(validated, performance=validated.models[main], optimism=corrections[main])
    refits = _several_refits(design, chosen, plan)[1]
    return ValidationRun(validated, held, refits, stability(held, main), tuple(warnings))
