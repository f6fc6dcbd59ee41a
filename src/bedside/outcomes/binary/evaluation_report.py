"""The account of an evaluation of risks or scores."""

from collections.abc import Iterator

from bedside.errors import counted
from bedside.metrics.binning import SIMULATIONS
from bedside.outcomes.findings import EvaluationStudy
from bedside.outcomes.kind import Account
from bedside.report.format import percent
from bedside.report.performance import frames, grids, methods, sections, sentences, subgroups


def account(study: EvaluationStudy) -> Account:
    assert study.event_rate is not None and study.events is not None
    figures, measures, thresholds, detail = sections.sections(study.models, study.comparisons)
    by_group = subgroups.section("Subgroups", study.models, study.subgroups)
    rate, weighted = study.event_rate, " when weighted" * (study.weighting is not None)
    references = [*methods.MEASURE_REFERENCES] if _has_risks(study) else []
    plain = study.patients is None and study.weighting is None
    references += [methods.DELONG] if plain and (study.comparisons or not study.bootstrap) else []
    return Account(
        title="Evaluation of predicted " + ("risks" if _has_risks(study) else "scores"),
        outcome=f", with {counted(study.events, 'event')} ({percent(rate.value)}{weighted}). "
        f'The event is "{study.outcome.event}" in column "{study.outcome.column}"',
        participants=f", of which {study.events:,} had the event ({percent(rate.value)}{weighted}, "
        f"95% CI {percent(rate.low)} to {percent(rate.high)})",
        lead=list(sentences.lead(study.models, study.comparisons, sentences.verdict)),
        headline=grids.headline(study.models),
        sections=[figures, measures, by_group, thresholds],
        detail=[detail],
        methods=list(_method_sentences(study)),
        references=[*references, *[methods.HOLM] * (len(study.comparisons) > 1)],
        tables=frames.frames(study.models, study.comparisons),
    )


def _has_risks(study: EvaluationStudy) -> bool:
    return any(model.is_risk for model in study.models.values())


def _method_sentences(study: EvaluationStudy) -> Iterator[str]:
    yield (
        "Discrimination was measured by the area under the ROC curve (AUC) and the step-wise area "
        "under the precision-recall curve."
    )
    if study.comparisons:
        test = "DeLong's paired test (DeLong et al. 1988)"
        test = test if study.weighting is None else "a paired z-test with a sandwich standard error"
        test = test if study.patients is None else "a paired bootstrap z-test"
        test = "a paired t-test of their placement values" if study.validation else test
        holm = ", with Holm's adjustment (Holm 1979)" if len(study.comparisons) > 1 else ""
        yield f"AUCs were compared by {test}{holm}."
    if _has_risks(study):
        yield methods.WEIGHTED_MEASURES if study.weighting else methods.MEASURES
    yield "A prediction at or above a threshold counted as positive."
    if study.prevalence is not None:
        yield (
            "Predictive values were also calculated from the likelihood ratios for a prevalence "
            f"of {100 * study.prevalence:g}%."
        )
    if study.weighting:
        yield methods.weighted_intervals(bool(study.bootstrap))
    if study.bootstrap:
        yield (
            f"The 95% intervals came from {study.bootstrap:,} bootstrap resamples of "
            f"{'rows' if study.patients is None else 'whole patients'}. They are percentiles "
            "unless stated above; a proportion that no resample could vary has Wilson's interval."
        )
    elif not study.weighting:
        resampled = (
            f"; from {SIMULATIONS} bootstrap resamples for ICI, E50, E90, Emax and the "
            "parts of the Brier score"
        )
        yield (
            "The 95% intervals are DeLong's for the AUC (DeLong et al. 1988); Wilson's for "
            f"proportions{resampled if _has_risks(study) else ''}; and otherwise normal "
            "approximations, on the log scale for ratios."
        )
    if study.validation:
        yield (
            "Across folds, however, the AUC's interval came from its placement values, on the "
            "logit scale. The ROC curve pools the folds of the first repeat."
        )
    yield "Outcomes were taken as known for everyone."
