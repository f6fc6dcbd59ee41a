"""The report of an evaluation."""

from collections.abc import Iterator

import polars as pl

from bedside.commands.evaluate.study import EvaluationStudy
from bedside.errors import counted, listing
from bedside.metrics.binning import SIMULATIONS
from bedside.report.document import Bullets, Document, Paragraph, Section
from bedside.report.format import percent
from bedside.report.performance import frames, grids, methods, sections, sentences, subgroups
from bedside.studies.risks import left_aside
from bedside.version import __version__

_MODELS_IN_THE_LEAD = 4


def document(study: EvaluationStudy) -> Document:
    figures, measures, thresholds, detail = sections.sections(study.models, study.comparisons)
    by_group = subgroups.section("Subgroups", study.models, study.subgroups)
    return Document(
        title="Evaluation of predicted " + ("risks" if _has_risks(study) else "scores"),
        subtitle=_subtitle(study),
        lead=list(filter(None, _lead(study))),
        sections=[figures, measures, by_group, thresholds, detail, _methods(study)],
        headline=grids.headline(study.models),
    )


def tables(study: EvaluationStudy) -> dict[str, pl.DataFrame]:
    found = frames.frames(study.models, study.comparisons)
    return found | ({"subgroups": subgroups.table(study.subgroups)} if study.subgroups else {})


def _has_risks(study: EvaluationStudy) -> bool:
    return any(model.is_risk for model in study.models.values())


def _subtitle(study: EvaluationStudy) -> str:
    patients = "" if study.patients is None else f" of {counted(study.patients, 'patient')}"
    aside = study.columns_left_aside
    return (
        f"{counted(study.n, 'row')}{patients} from {study.inputs[0].name}, with "
        f"{counted(study.events, 'event')} ({percent(study.event_rate.value)}). "
        f'The event is "{study.outcome.event}" in column "{study.outcome.column}". '
        f"{'Model' if len(study.models) == 1 else 'Models'}: {listing(study.models)}."
        + (f" Left aside: {left_aside(aside)}." if aside else "")
    )


def _lead(study: EvaluationStudy) -> Iterator[str]:
    models, ranked = study.models, sentences.by_auc(study.models)
    if len(models) > _MODELS_IN_THE_LEAD:
        yield f"Of {len(models)} models, these {_MODELS_IN_THE_LEAD} have the highest AUC."
    for name in models:
        if name in ranked[:_MODELS_IN_THE_LEAD]:
            yield sentences.verdict(name, models[name])
    yield sentences.comparison_sentence(models, study.comparisons)
    if risks := [name for name in models if models[name].is_risk]:
        best = min(risks, key=lambda name: models[name].brier.value)
        yield sentences.usefulness(best, models[best])


def _methods(study: EvaluationStudy) -> Section:
    references = [*methods.MEASURE_REFERENCES] if _has_risks(study) else []
    uses_delong = study.patients is None and (study.comparisons or not study.bootstrap)
    references += [methods.DELONG] if uses_delong else []
    references += [methods.HOLM] if len(study.comparisons) > 1 else []
    text = " ".join(filter(None, _method_sentences(study)))
    return Section("Methods", [Paragraph(text), Bullets(sorted(references), numbered=True)])


def _method_sentences(study: EvaluationStudy) -> Iterator[str]:
    patients = "" if study.patients is None else f" from {counted(study.patients, 'patient')}"
    yield (
        f"We evaluated {counted(len(study.models), 'model')} on {study.n:,} observations"
        f"{patients}, of which {study.events:,} had the event ({percent(study.event_rate.value)}, "
        f"95% CI {percent(study.event_rate.low)} to {percent(study.event_rate.high)})."
    )
    if study.rows_left_out:
        yield f"We excluded {study.rows_left_out:,} with a missing outcome or prediction."
    yield (
        "Discrimination was measured by the area under the ROC curve (AUC) and the step-wise area "
        "under the precision-recall curve."
    )
    if study.comparisons:
        test = "DeLong's paired test (DeLong et al. 1988)"
        test = test if study.patients is None else "a paired bootstrap z-test"
        holm = ", with Holm's adjustment (Holm 1979)" if len(study.comparisons) > 1 else ""
        yield f"AUCs were compared by {test}{holm}."
    yield methods.MEASURES if _has_risks(study) else ""
    yield "A prediction at or above a threshold counted as positive."
    if study.prevalence is not None:
        yield (
            "Predictive values were also calculated from the likelihood ratios for a prevalence "
            f"of {100 * study.prevalence:g}%."
        )
    if study.bootstrap:
        yield (
            f"The 95% intervals came from {study.bootstrap:,} bootstrap resamples of "
            f"{'rows' if study.patients is None else 'whole patients'}. They are percentiles "
            "unless stated above; a proportion that no resample could vary has Wilson's interval."
        )
    else:
        resampled = (
            f"; from {SIMULATIONS} bootstrap resamples for ICI, E50, E90, Emax and the "
            "parts of the Brier score"
        )
        yield (
            "The 95% intervals are DeLong's for the AUC (DeLong et al. 1988); Wilson's for "
            f"proportions{resampled if _has_risks(study) else ''}; and otherwise normal "
            "approximations, on the log scale for ratios."
        )
    yield f"Outcomes were taken as known for everyone. The analysis used bedside {__version__}."
