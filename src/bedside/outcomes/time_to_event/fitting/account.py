"""The account of how well held-out risks at the horizon did."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bedside.errors import counted
from bedside.metrics.estimate import UNKNOWN
from bedside.outcomes import held_out_report
from bedside.outcomes.kind import Account
from bedside.outcomes.measured.report import OwnAccount
from bedside.outcomes.time_to_event.durations import duration
from bedside.outcomes.time_to_event.fitting import equation_report
from bedside.outcomes.time_to_event.fitting.measures import MEASURES
from bedside.outcomes.time_to_event.report import grids, sections, words
from bedside.report import naming
from bedside.report.document import Paragraph, Section, Setting, prefaced
from bedside.report.performance import calibration_words, sentences
from bedside.validation import scheme

NULL_PREDICTION = "observed risk"

_COX = "Cox DR. Regression models and life-tables. J R Stat Soc B 1972;34:187-220."
_FINE_GRAY = (
    "Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a competing risk. "
    "J Am Stat Assoc 1999;94:496-509."
)
_GRAMBSCH = (
    "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 1994;81:515-26."
)


def own_account(study: Any, shown: Mapping[str, Any]) -> OwnAccount:
    record, model, trained = study.outcome, study.performance, study.development_follow_up
    when, independent = duration(record.horizon, record.unit), study.patients in (None, study.n)
    tables = sections.tables(study.models, study.comparisons)
    if study.hazard_equation:
        tables["baseline_hazard"] = equation_report.baseline_table(study.hazard_equation)
    figures = sections.main_figures(shown, record, independent, study.main)
    methods = list(_methods(study))
    cited = {"Cox 1972": _COX, "Fine and Gray 1999": _FINE_GRAY, "Grambsch": _GRAMBSCH}
    return OwnAccount(
        noun="risks",
        title=f"Model of the risk by {when}",
        outcome=words.outcome_phrase(trained, record),
        participants=f" ({words.participants(trained, record)})",
        verdicts={name: _verdict(study, each, when) for name, each in shown.items()},
        lead=[sentences.usefulness(study.chosen, model) if model.auc.low > 0.5 else ""],
        figures=figures.blocks,
        detail=[
            sections.thresholds(shown),
            sections.detail(shown, record, independent, study.main),
        ],
        methods=methods,
        references=[
            *words.references(record, True, 0),
            *(reference for key, reference in cited.items() if key in " ".join(methods)),
        ],
        checklist={
            "8a": f"{words.coding(record)}. The horizon is {when}.",
            "15": f"The risk of the event by {when}, or by any other time within follow-up.",
        },
        tables=tables,
    )


def as_in_evaluate(account: Account, study: Any) -> Account:
    """The tables of performance are `evaluate`'s, so that the two can be compared."""
    titles = {key: measure.title for key, measure in MEASURES.named.items()}
    measures = sections.measures(study.models, study.comparisons, study.outcome)
    blocks = [
        Paragraph(held_out_report.legend(study, NULL_PREDICTION)),
        *measures.blocks,
        *held_out_report.optimism(study, titles),
    ]
    tested = words.follow_up(study.follow_up, study.outcome)
    if study.performance.n != study.n:
        tested = f"Among the {study.performance.n:,} tested rows, t{tested[1:]}"
    return replace(
        account,
        lead=[Setting(tested), *account.lead],
        headline=grids.headline(study.models),
        sections=[
            Section(each.title, blocks) if each.title == measures.title else each
            for each in account.sections
        ],
    )


def _verdict(study: Any, model: Any, when: str) -> str:
    if study.validation.method == scheme.LEAVE_ONE_OUT:
        # Pooling the folds biases the slope, as the warnings say.
        model = replace(model, slope=UNKNOWN)
    verdict = words.calibration_verdict(model)
    if study.sites:
        verdict = calibration_words.pooled(verdict)
    return prefaced(held_out_report.ranking(f"Its AUC at {when}", model.auc), verdict)


def _methods(study: Any) -> Iterator[str]:
    record, names = study.outcome, {*study.descriptions, *study.models}
    events = study.class_counts[record.event]
    yield f"Over all of follow-up, {counted(events, 'row')} had the event."
    if "fine-gray" in names:
        yield (
            "The subdistribution hazard (Fine and Gray 1999) was modelled with Breslow's method "
            "for ties, and a sandwich variance that allows for estimating the curve of censoring."
        )
    if names - {"fine-gray", "chosen", *list(study.models)[-1:]}:
        models = "For comparison, models" if "fine-gray" in names else "Models"
        yield (
            f"{models} of proportional hazards (Cox 1972) used all of the follow-up, with Efron's "
            "method for ties and the matching estimate of the baseline hazard."
        )
        if record.competing:
            yield (
                "The event and the competing event each had such a model, and the two were "
                "combined into the absolute risk of the event."
            )
    if strata := study.strata:
        named = " and ".join(map(naming.column, strata))
        yield f"Each stratum of {named} had a baseline hazard of its own."
    if study.proportional_hazards:
        yield "Proportional hazards were checked by a score test (Grambsch and Therneau 1994)."
    yield from words.measure_methods(record, True)
    if study.validation.repeats > 1:
        yield "ICI, E50, E90, Emax and the measures at thresholds are those of the first repeat."
