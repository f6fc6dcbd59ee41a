"""The account of how well held-out risks of an event did."""

from collections.abc import Iterator
from dataclasses import replace

from bedside.errors import listing
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.metrics.performance import Performance
from bedside.outcomes import held_out_report
from bedside.outcomes.binary.methods import measures as measure_sentences
from bedside.outcomes.binary.unlabelled_report import found_figure
from bedside.outcomes.findings import ValidatedStudy
from bedside.outcomes.held_out_report import legend
from bedside.outcomes.kind import Account
from bedside.report.document import Block, Paragraph, Section, prefaced
from bedside.report.format import decimal
from bedside.report.performance import calibration_words, figures, frames, grids, methods, subgroups
from bedside.report.performance import sections as shared
from bedside.report.performance.sentences import calibration_verdict, usefulness
from bedside.validation import scheme
from bedside.validation.candidates import EVENT_RATE

_TITLES = {
    "auc": "AUC",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
    "log_loss": "Log loss",
    "calibration_in_the_large": "Calibration-in-the-large",
    "slope": "Calibration slope",
    "intercept_with_slope": "Intercept fitted with the slope",
}


def fit_account(study: ValidatedStudy) -> Account:
    sections, detail = _sections(study)
    curves = {n: replace(m, ranking=study.roc.get(n, m.ranking)) for n, m in study.models.items()}
    tables = frames.frames(curves, study.comparisons)
    roc = tables.pop("roc").drop("threshold", "precision")
    return Account(
        title="Risk model",
        outcome=held_out_report.events_phrase(study),
        participants=held_out_report.class_counts(study),
        lead=list(_lead(study, study.performance)),
        headline=grids.headline(study.models),
        sections=sections,
        detail=detail,
        methods=list(measure_sentences(study)),
        references=methods.MEASURE_REFERENCES,
        checklist={"15": "A probability.", "23a": held_out_report.performance_item(study)},
        tables=tables | ({"roc": roc} if study.roc else {}),
    )


def _lead(study: ValidatedStudy, model: Performance) -> Iterator[str]:
    yield prefaced(held_out_report.ranking("Its AUC", model.auc), _calibration(study, model))
    yield held_out_report.against_baselines(study)
    yield _sites(study)
    yield _screening(study.reading_saved) or _useful(study, model)


def _calibration(study: ValidatedStudy, model: Performance) -> str:
    if study.validation.method == scheme.LEAVE_ONE_OUT:
        # Pooling the folds biases the slope, as the warnings say.
        model = replace(model, slope=UNKNOWN)
    verdict = calibration_verdict(model)
    return calibration_words.pooled(verdict) if study.sites else verdict


def _sites(study: ValidatedStudy) -> str:
    if not study.sites:
        return ""
    auc = study.between_sites["auc"]
    own = [(site.level, site.models[study.main].calibration_in_the_large) for site in study.sites]
    faults = [
        f"too {word} in {listing(names, 4)}"
        for word, names in (
            ("low", [name for name, shift in own if shift.low > 0]),
            ("high", [name for name, shift in own if shift.high < 0]),
        )
        if names
    ]
    parts = []
    if auc.sites:
        parts.append(
            f"Between sites, the AUC runs from {decimal(auc.lowest, 2)} to "
            f"{decimal(auc.highest, 2)}."
        )
    if faults:
        parts.append(
            f"Its risks were {' and '.join(faults)}, so a new site should check them, and repair "
            "them with bedside calibrate."
        )
    return " ".join(parts)


def _useful(study: ValidatedStudy, model: Performance) -> str:
    """A model that chance could explain has a net benefit by chance too."""
    return "" if model.auc.low <= 0.5 else usefulness(study.chosen, model)


def _screening(saved: Estimate | None) -> str:
    if saved is None:
        return ""
    return (
        f"Reading in order of risk until 95% of the events are found saves {grids.share(saved)} "
        "of the rows, beyond what reading in random order would."
    )


def _sections(study: ValidatedStudy) -> tuple[list[Section], list[Section]]:
    """Those that come before the account of the model, and the detail that follows it."""
    every = study.models
    models = {name: model for name, model in every.items() if name != EVENT_RATE}
    drawn = dict(list(models.items())[: figures.MOST_DRAWN])
    pictures: list[Block] = [
        figures.calibration(drawn),
        figures.decision(drawn),
        figures.by_outcome(drawn),
    ]
    if study.roc:
        roc = figures.roc({name: replace(drawn[name], ranking=study.roc[name]) for name in drawn})
        if study.validation.folds > 1:
            roc = replace(roc, caption=roc.caption.replace("curve.", "curve, averaged over folds."))
        pictures.insert(0, roc)
    measures = shared.measures(every, study.comparisons)
    sites = subgroups.section("Sites", models, study.sites)
    return [
        Section("Figures", pictures),
        Section(
            measures.title,
            [Paragraph(legend(study)), *measures.blocks, *held_out_report.optimism(study, _TITLES)],
        ),
        Section(sites.title, [*sites.blocks, *held_out_report.between_sites(study, _TITLES)]),
        subgroups.section("Subgroups", models, study.subgroups),
        _screening_section(study),
    ], [shared.thresholds(models), shared.detail({study.main: models[study.main]})]


def _screening_section(study: ValidatedStudy) -> Section:
    if study.found_by_reading is None or study.reading_saved is None:
        return Section("", [])
    note = (
        f" The dotted line is 95% recall, at which the work saved over sampling is "
        f"{grids.share(study.reading_saved)}."
    )
    return Section(
        "Reading saved", [found_figure({study.main: study.found_by_reading}, "events", note)]
    )
