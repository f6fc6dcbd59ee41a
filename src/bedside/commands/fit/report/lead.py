"""The plain sentences that open the report, by the rules in docs/fit.md."""

from collections.abc import Iterator

from bedside.commands.fit.report import added, missing_values
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, listing
from bedside.outcomes.kind import Account
from bedside.report.document import Setting
from bedside.report.format import percent
from bedside.report.performance import grids
from bedside.validation import scheme
from bedside.validation.scheme import Scheme


def sentences(study: FitStudy, account: Account) -> Iterator[str]:
    among = f", chosen among {listing(study.descriptions)}" if len(study.descriptions) > 1 else ""
    yield Setting(
        f'The model is "{study.chosen}"{among}: {study.descriptions[study.chosen]}. '
        f"{'The whole procedure' if among or study.selection else 'It'} was judged "
        f"{how_judged(study)}."
    )
    yield added.lead(study)
    yield from account.lead
    yield missing_values.lead(study)
    if test := study.permutation_test:
        yield (
            f"Against {counted(test.permutations, 'shuffle')} of the outcome, the whole procedure "
            f"has {grids.p_phrase(test.p)}."
        )


def how_judged(study: FitStudy) -> str:
    plan, units = study.validation, "rows" if study.patients is None else "patients"
    return {
        scheme.CROSS_VALIDATION: f"by {folds_phrase(plan)}",
        scheme.LEAVE_ONE_OUT: "by leaving out one patient at a time",
        scheme.HOLDOUT: f"on a held-out {percent(plan.test_share, 0)} of the {units}",
        scheme.BOOTSTRAP: f"by bootstrap optimism correction with {plan.replicates:,} replicates",
        scheme.SITES: f"by leaving out each of {plan.folds} sites in turn",
        scheme.TEST_FILE: f"on the separate patients of {study.inputs[-1].name}",
    }[plan.method]


def folds_phrase(plan: Scheme) -> str:
    times = {1: "", 2: ", repeated twice"}.get(plan.repeats, f", repeated {plan.repeats} times")
    return f"{plan.folds}-fold cross-validation{times}"
